"""What this machine's processor can do, found without loading torch, which takes longer than many jobs."""

from functools import cache
from pathlib import Path


@cache
def _flags() -> set[str]:
    info = Path("/proc/cpuinfo")
    return set(info.read_text().partition("\n\n")[0].split()) if info.exists() else set()


def has_bf16() -> bool:
    return "avx512_bf16" in _flags()


def has_amx() -> bool:
    return "amx_bf16" in _flags()
