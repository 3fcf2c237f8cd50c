"""Tells a live run from what a killed run left behind, and keeps runs from building one env at once."""

import logging
import os
import shutil
import socket
import subprocess
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

from periodlab.core.locks import lock
from periodlab.layout import user_home

# Holds a folder for each run that is under way.
RUNS = Path(".snakemake/periodlab/runs")
# After a run on a cluster, it holds the name of the login node.
_MARKER = Path(".snakemake/periodlab.alive")
_LOCKS = Path(".snakemake/locks")


def announce_run(on_cluster: bool) -> None:
    """Hold a shared lock that the system drops when this process ends, however it ends."""
    _MARKER.parent.mkdir(exist_ok=True)
    marker = os.open(_MARKER, os.O_CREAT | os.O_RDWR, 0o666)
    lock(marker, shared=True)
    if not any(_LOCKS.glob("*")):
        _MARKER.write_text(socket.gethostname() if on_cluster else "")


def clear_dead_run(*leftovers: Path) -> list[str]:
    """Remove Snakemake's lock and `leftovers`, if no run is alive. Returns the SLURM jobs that have outlived one."""
    with suppress(OSError, subprocess.SubprocessError), _MARKER.open("r+") as marker, _MARKER.open("r+") as again:
        # Where a file can be locked twice, locks do not work, and say nothing of who is alive.
        if not lock(marker, wait=False) or lock(again, wait=False):
            return []
        if any(_LOCKS.glob("*")) and (login_node := marker.read()):
            # Some clusters keep each node's file locks to that node.
            if login_node != socket.gethostname():
                return []
            if jobs := _slurm_jobs():
                return jobs
        for folder in (*leftovers, RUNS, _LOCKS):
            shutil.rmtree(folder, ignore_errors=True)
    return []


def _slurm_jobs() -> list[str]:
    if not shutil.which("squeue"):
        return []
    listing = subprocess.check_output(["squeue", "--me", "--noheader", "--format=%i\t%k\t%Z"], text=True, timeout=60)
    jobs = (line.split("\t", 2) for line in listing.splitlines())
    # The executor's comment sets its jobs apart from the user's own in that folder.
    return [job for job, comment, folder in jobs if comment.startswith("rule_") and Path(folder) == Path.cwd()]


@cache
def reserve_envs(logger: logging.Logger) -> None:
    """Keep other runs from the shared envs until this one's are built: Snakemake deletes one that is half built."""
    from snakemake_interface_logger_plugins.common import LogEvent

    user_home().mkdir(parents=True, exist_ok=True)
    reservation = (user_home() / "envs.lock").open("w")
    notice = threading.Timer(5, print, ["Waiting for another run to build its environments"], {"flush": True})
    notice.start()
    lock(reservation)
    notice.cancel()

    def release_when_built(record: logging.LogRecord) -> bool:
        # The count of jobs is the first thing that follows the envs. Unlike `onstart`, it reaches a module too.
        if getattr(record, "event", None) == LogEvent.RUN_INFO:
            reservation.close()
        return True

    logger.addFilter(release_when_built)
