"""Times a command as a user would run it."""

import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from periodlab.layout import ROOT

RUN = ROOT / "run"
# A child starts with its parent's peak of memory, so a small go-between takes the measures.
_MEASURE = (
    "import resource, subprocess, sys, time; start = time.perf_counter(); subprocess.run(sys.argv[1:], check=True);"
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


@dataclass(frozen=True)
class Cost:
    seconds: float
    # Of the largest single process.
    peak_mb: float


def time_command(
    *command: object, cwd: Path | None = None, env: Mapping[str, str] | None = None, cap_mb: int | None = None
) -> Cost:
    """No process of the command can allocate more than `cap_mb`."""
    cap = ["prlimit", f"--data={cap_mb * 10**6}"] if cap_mb else []
    words = [sys.executable, "-c", _MEASURE, *cap, *map(str, command)]
    run = subprocess.run(words, cwd=cwd, env=env, capture_output=True, text=True)
    if run.returncode:
        raise RuntimeError(f"{command} failed:\n{run.stdout}{run.stderr}")
    seconds, kib = run.stdout.split()[-2:]
    return Cost(float(seconds), int(kib) * 1024 / 10**6)
