"""Times one of the rules' jobs in a process of its own, start-up included."""

import sys
from pathlib import Path

from benchmarks.timing import Cost, time_command
from tests.fixtures.jobs import job_command, job_environment

THREADS = 2


def time_job(module: str, python: Path | str = sys.executable, cap_mb: int | None = None, **options: object) -> Cost:
    return time_command(*job_command(module, python, **options), env=job_environment(THREADS), cap_mb=cap_mb)
