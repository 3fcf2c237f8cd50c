"""What this machine's processor can do, found without loading torch, which takes longer than many jobs."""

import os
from functools import cache
from pathlib import Path


@cache
def has_bf16() -> bool:
    info = Path("/proc/cpuinfo")
    return info.exists() and "avx512_bf16" in info.read_text().split()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def fastest_precision(device: str) -> str:
    """`bf16` on a GPU, or on a CPU that has instructions for it, and otherwise `fp32`."""
    return "bf16" if device == "cuda" or has_bf16() else "fp32"
