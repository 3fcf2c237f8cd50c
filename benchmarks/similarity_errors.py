"""How often the simulation's tests reject a true null at the 5% level: `python -m benchmarks.similarity_errors`."""

from pathlib import Path

from benchmarks.result import Result
from tests.fixtures.simulated_embeddings import SCENES, rejection_rates

TRIALS = 1000


def run(workdir: Path) -> list[Result]:
    return [
        Result(f"false positives: {name}, {measure}", 100 * rate, 5, "%", None)
        for name, scene in SCENES.items()
        for measure, rate in rejection_rates(scene, TRIALS).items()
    ]


if __name__ == "__main__":
    print(*run(Path()), sep="\n")
