"""The simulation's jobs on vectors and words, at one size and at ten times it, each under its rule's memory."""

from pathlib import Path

from benchmarks.jobs import time_job
from benchmarks.result import Result, tenfold
from benchmarks.similarity import JOBS, similarity, words
from benchmarks.timing import Cost
from periodlab.cli.envs import interpreter

CAP_MB = 8000


def _costs(folder: Path, times: int) -> dict[str, Cost]:
    """The simulation paper's 6,554 texts in 4,096 dimensions, and 30 million words."""
    tables = similarity(folder, times, CAP_MB)
    files = {"texts": folder / "texts.csv", "vectors": sorted(folder.glob("*.npz")), "table": folder / "projection.csv"}
    projection = time_job(f"{JOBS}.projection", interpreter("umap"), CAP_MB, **files)
    return {"similarity tables": tables, "UMAP": projection, "word counts": words(folder / "words", 30 * times, CAP_MB)}


def run(workdir: Path) -> list[Result]:
    small, large = (_costs(workdir / str(times), times) for times in (1, 10))
    return [row for name in small for row in tenfold(name, small[name], large[name], CAP_MB)]
