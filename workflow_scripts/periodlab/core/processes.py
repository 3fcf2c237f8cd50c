"""How our processes start and end."""

import atexit
import ctypes
import gc
import multiprocessing
import signal
import sys
from concurrent.futures import ProcessPoolExecutor

_PR_SET_PDEATHSIG = 1


def die_with_parent() -> None:
    """On Linux, end this process when the thread that started it ends, even by `kill -9`.

    Otherwise a job could outlive a killed run, and buy the same tokens as the run that resumes it.
    """
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def forked_pool(workers: int) -> ProcessPoolExecutor:
    """Workers that share what this process has loaded, and end with it."""
    return ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), die_with_parent)


def collect_garbage_seldom() -> None:
    """Large libraries leave a million lasting objects, which Python would search again and again, and last at exit."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
