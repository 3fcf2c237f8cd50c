"""Tells a live run's lock from the one that a killed run left behind."""

import fcntl
import os
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

from periodlab.cli.workflow.cluster import on_cluster

# After a run on a cluster, it holds the name of the login node.
_MARKER = Path(".snakemake/periodlab.alive")
_LOCKS = Path(".snakemake/locks")


def announce_run() -> None:
    """Hold a shared lock that the system drops when this process ends, however it ends."""
    with suppress(OSError):  # A file system without locks: `clear_stale_lock` then clears nothing.
        _MARKER.parent.mkdir(exist_ok=True)
        fcntl.flock(os.open(_MARKER, os.O_CREAT | os.O_RDWR, 0o666), fcntl.LOCK_SH)
        if not any(_LOCKS.glob("*")):
            _MARKER.write_text(socket.gethostname() if on_cluster() else "")


def clear_stale_lock(study: Path) -> list[str]:
    """Remove Snakemake's lock, if nothing of its run is alive. Returns the SLURM jobs that have outlived the run."""
    with suppress(OSError, subprocess.SubprocessError), (study / _MARKER).open("r+") as marker:
        fcntl.flock(marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if any((study / _LOCKS).glob("*")) and (login_node := marker.read()):
            # Some clusters keep each node's file locks to that node.
            if login_node != socket.gethostname():
                return []
            if jobs := _slurm_jobs(study):
                return jobs
        shutil.rmtree(study / _LOCKS)
    return []


def _slurm_jobs(study: Path) -> list[str]:
    if not shutil.which("squeue"):
        return []
    listing = subprocess.check_output(["squeue", "--me", "--noheader", "--format=%i\t%k\t%Z"], text=True, timeout=60)
    jobs = (line.split("\t", 2) for line in listing.splitlines())
    # The executor's comment sets its jobs apart from the user's own in that folder.
    return [job for job, comment, folder in jobs if comment.startswith("rule_") and Path(folder) == study.resolve()]
