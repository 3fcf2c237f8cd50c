"""The starter from an empty store, once its environments are built: its time, and how much of that is Snakemake's."""

import csv
from pathlib import Path

from benchmarks.result import Result
from benchmarks.timing import RUN, time_command


def run(workdir: Path) -> list[Result]:
    time_command(RUN, "--conda-create-envs-only", cwd=workdir)
    first, second = (time_command(RUN, cwd=workdir).seconds for _ in range(2))
    spans = _spans(workdir)
    finding = (workdir / "results/novels/paired/finding.txt").stat().st_mtime
    # No job can spend longer on entering its env and starting Python than the quickest takes in all.
    overhead = first - _covered(spans) + len(spans) * min(end - start for start, end in spans)
    return [
        Result("the starter", first, 25 * 60, "s", 1),
        Result("the starter's first finding", finding - min(start for start, _ in spans), 10 * 60, "s", 1),
        Result("the starter, Snakemake's and the envs' share", overhead, 0.15 * first, "s", 1),
        Result("the starter again, with nothing to do", second, 5, "s", 1),
    ]


def _spans(study: Path) -> list[tuple[float, float]]:
    """When each job started and ended. Snakemake writes a job's usage as the job ends."""
    spans = []
    for path in (study / "results/logs/usage").rglob("*.tsv"):
        (usage,) = csv.DictReader(path.read_text().splitlines(), delimiter="\t")
        spans.append(((end := path.stat().st_mtime) - float(usage["s"]), end))
    return spans


def _covered(spans: list[tuple[float, float]]) -> float:
    """The time during which at least one job ran."""
    busy = reached = 0.0
    for start, end in sorted(spans):
        busy, reached = busy + max(0, end - max(start, reached)), max(reached, end)
    return busy
