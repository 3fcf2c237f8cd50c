"""One row of results/benchmarks.csv."""

from dataclasses import dataclass

from benchmarks.timing import Cost

# Work that is linear and has no start-up scores 1, give or take the noise of two single runs.
LINEAR = 0.85


@dataclass(frozen=True)
class Result:
    name: str
    ours: float
    # For a budget, the budget itself.
    baseline: float
    # "s" and "MB" are costs; with any other unit, more is better.
    unit: str
    target: float | None

    @property
    def ratio(self) -> float:
        """Higher is better."""
        return self.baseline / self.ours if self.unit in ("s", "MB") else self.ours / self.baseline

    def __str__(self) -> str:
        figures = f"{self.name}: {self.ours:,.5g} against {self.baseline:,.5g} {self.unit}, {self.ratio:.2f} x"
        if self.target is None:
            return figures
        return f"{figures} (target {self.target:g}{', missed' if self.ratio < self.target else ''})"


def tenfold(name: str, small: Cost, large: Cost, limit_mb: float) -> list[Result]:
    """The rows for a stage that was run at one size and at ten times it."""
    return [
        Result(f"{name}: time, against ten times that of a tenth", large.seconds, 10 * small.seconds, "s", LINEAR),
        Result(f"{name}: memory ({small.peak_mb:,.0f} MB at a tenth)", large.peak_mb, limit_mb, "MB", 1),
    ]
