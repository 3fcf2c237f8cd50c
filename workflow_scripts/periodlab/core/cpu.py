"""What this machine's processor can do, found without loading torch, which takes longer than many jobs."""

from functools import cache
from pathlib import Path


@cache
def _flags() -> set[str]:
    info = Path("/proc/cpuinfo")
    return set(info.read_text().partition("\n\n")[0].split()) if info.exists() else set()


def has_bf16() -> bool:
    return "avx512_bf16" in _flags()


def fastest_precision(device: str) -> str:
    """`bf16` on a GPU, or on a CPU that has instructions for it, and otherwise `fp32`."""
    return "bf16" if device == "cuda" or has_bf16() else "fp32"


def has_amx() -> bool:
    return "amx_bf16" in _flags()
