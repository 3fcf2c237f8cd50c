"""p-values that say how they were made."""

from dataclasses import dataclass
from typing import Self

from periodlab.stats.arrays import Floats


@dataclass(frozen=True)
class PValue:
    p: float
    resamples: int
    # Every arrangement was tried.
    exact: bool
    # The test could not have given a smaller p.
    floor: bool

    @classmethod
    def from_null(cls, null: Floats, observed: float, *, exact: bool, sides: int, tolerance: float = 1e-12) -> Self:
        """scipy's rule. One side is the upper tail; two sides double the smaller tail.

        Random resamples count the observed arrangement once more, so that p is never 0.
        """
        tails = [(null >= observed - tolerance).sum(), (null <= observed + tolerance).sum()]
        hits, total = int(min(tails[:sides])) + (not exact), len(null) + (not exact)
        return cls(min(1.0, sides * hits / total), len(null), exact, hits == 1)

    def __str__(self) -> str:
        source = f"all {self.resamples:,} arrangements" if self.exact else f"{self.resamples:,} resamples"
        if not self.floor:
            return f"{self.p:.3g} ({source})"
        return f"{'' if self.exact else '≤ '}{self.p:.3g} (floor of {source})"

    def columns(self, name: str = "p") -> dict[str, object]:
        return dict(zip(p_columns(name), (self.p, self.resamples, self.exact, self.floor, str(self)), strict=True))


def p_columns(name: str = "p") -> list[str]:
    """The headings under which a table gives a PValue."""
    return [name, f"{name}_resamples", f"{name}_exact", f"{name}_floor", f"{name}_text"]
