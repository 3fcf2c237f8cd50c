"""How often the simulation's tests reject a true null at the 5% level: `python -m benchmarks.similarity_errors`."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.result import Result
from periodlab.stats.arrays import Indices
from periodlab.studies.simulation.compare.similarity import Similarities
from periodlab.studies.simulation.compare.text_groups import Group

# The unit of each text in the first group and in the second.
Scene = Callable[[np.random.Generator], tuple[Indices, Indices]]

SCENES: dict[str, Scene] = {
    "6 books against 10": lambda rng: (np.arange(6), np.arange(6, 16)),
    "books against chapters": lambda rng: (np.arange(40), rng.integers(40, 70, 150)),
    "dated against undated": lambda rng: (rng.integers(0, 40, 200), rng.integers(0, 40, 35)),
    "20 matched pairs": lambda rng: (np.arange(20), np.arange(20)),
}
# Embeddings share one strong direction, and vary most along a few others.
SPREAD = 0.15 / np.sqrt(np.arange(1, 129))
TRIALS = 1000


def rejection_rates(scene: Scene, trials: int) -> dict[str, float]:
    """Both groups come from one population, in which a unit explains a third of a text's variation."""
    rng = np.random.default_rng(0)
    p: dict[str, list[float]] = {name: [] for name in ("within", "to human", "separation", "same biography")}
    for _ in range(trials):
        one, other = scene(rng)
        start = max(one.max(), other.max()) + 1
        # Then 30 human books, and 80 chapters whose 20 biographies have no effect.
        units = np.concatenate([one, other, start + np.arange(30), start + 30 + rng.integers(0, 20, 80)])
        effects = rng.normal(size=(units.max() + 1, len(SPREAD)))[units]
        effects[-80:] = rng.normal(size=(80, len(SPREAD)))
        vectors = 0.055 + SPREAD * (effects + np.sqrt(2) * rng.normal(size=effects.shape))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        parts = np.split(np.arange(len(units)), np.cumsum([len(one), len(other), 30]))
        first, second, human, idle = groups = [Group("", "", rows) for rows in parts]
        found = Similarities(vectors.astype(np.float32), np.ones(len(units), bool), units, groups)
        p["within"].append((found.apart(first, first) - found.apart(second, second)).p())
        p["to human"].append((found.apart(first, human) - found.apart(second, human)).p())
        p["separation"].append(found.separation_test(first, second, 199, rng).p)
        p["same biography"].append((found.together(idle) - found.apart(idle, idle)).p())
    return {name: float(np.mean(np.array(values) <= 0.05)) for name, values in p.items()}


def run(workdir: Path) -> list[Result]:
    return [
        Result(f"false positives: {name}, {measure}", 100 * rate, 5, "%", None)
        for name, scene in SCENES.items()
        for measure, rate in rejection_rates(scene, TRIALS).items()
    ]


if __name__ == "__main__":
    print(*run(Path()), sep="\n")
