"""What each rule of a run takes. Snakemake looks at a long job's memory only twice a minute, and so misses peaks."""

import ast
import csv
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks.timing import RUN, Cost, time_command

_LOOK_SECONDS = 0.2


@dataclass
class Usage:
    # Processor seconds by process, which jobs that share the cores change less than they do the clock's.
    times: dict[int, float] = field(default_factory=dict)
    # Of its largest process, and what the rule asks a cluster for.
    peak_mb: float = 0.0
    asked_mb: float = 0.0

    @property
    def cost(self) -> Cost:
        return Cost(sum(self.times.values()), self.peak_mb)


def run_study(study: Path, targets: list[str], cap_mb: int) -> dict[str, Usage]:
    """By rule."""
    logs, usage = study / "results/logs", dict[str, Usage]()
    with _watching(logs, usage):
        time_command(RUN, *targets, "--benchmark-extended", cwd=study, cap_mb=cap_mb)
    for path in (logs / "usage").rglob("*.tsv"):
        (job,) = csv.DictReader(path.read_text().splitlines(), delimiter="\t")
        usage.setdefault(job["rule_name"], Usage()).asked_mb = ast.literal_eval(job["resources"])["mem_mb"]
    return usage


@contextmanager
def _watching(logs: Path, usage: dict[str, Usage]) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_LOOK_SECONDS):
            for process in psutil.Process().children(recursive=True):
                # A process may end meanwhile, or be no job. A job's standard error is its rule's log.
                with suppress(OSError, ValueError, IndexError, psutil.Error):
                    log = Path(f"/proc/{process.pid}/fd/2").readlink().relative_to(logs)
                    kib = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]
                    rule = usage.setdefault(log.parts[0].removesuffix(".log"), Usage())
                    rule.peak_mb = max(rule.peak_mb, int(kib) * 1024 / 10**6)
                    rule.times[process.pid] = sum(process.cpu_times()[:2])

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
