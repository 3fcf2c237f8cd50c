"""Finds this machine's NVIDIA GPUs, and gives parallel jobs different ones."""

import fcntl
import os
import platform
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

_PCI_DEVICES = Path("/sys/bus/pci/devices")
_PATIENCE = 30


def _ask_driver() -> tuple[dict[str, str], str]:
    """Each GPU's UUID by its index, and what went wrong if there is a card but no listing."""
    if not shutil.which("nvidia-smi"):
        # NVIDIA's vendor number, and the class of display controllers.
        cards = (path for path in _PCI_DEVICES.glob("*") if (path / "vendor").read_text().startswith("0x10de"))
        present = any((card / "class").read_text().startswith("0x03") for card in cards)
        return {}, "there is an NVIDIA card but no nvidia-smi; install NVIDIA's driver" if present else ""
    command = ["nvidia-smi", "--query-gpu=index,uuid", "--format=csv,noheader"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, timeout=_PATIENCE)
    except subprocess.TimeoutExpired:
        return {}, f"the NVIDIA driver did not answer in {_PATIENCE} s; check it with nvidia-smi"
    if listing.returncode:
        complaint = (listing.stdout + listing.stderr).strip().partition("\n")[0]
        return {}, f"nvidia-smi failed ({complaint})"
    return dict(re.findall(r"^(\d+), (\S+)$", listing.stdout, re.MULTILINE)), ""


def obstacle() -> str:
    """Why a GPU in this machine cannot be used; empty if one can, or there is none."""
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        return "an Apple GPU is used only through a server, such as Ollama"
    by_index, fault = _ask_driver()
    if by_index and not visible_gpus():
        return f"CUDA_VISIBLE_DEVICES is '{os.environ['CUDA_VISIBLE_DEVICES']}', which hides every GPU"
    return fault


def visible_gpus() -> list[str]:
    """The UUIDs of the GPUs that this process may use."""
    by_index = _ask_driver()[0]
    if (allowed := os.environ.get("CUDA_VISIBLE_DEVICES")) is None or not by_index:
        return list(by_index.values())
    names = [name.strip() for name in allowed.split(",")]
    return [by_index.get(name, name) for name in names if name in by_index or name.startswith(("GPU-", "MIG-"))]


def claim_gpus(count: int) -> None:
    """Wait for `count` GPUs that no other job of ours holds, and hide the rest from CUDA until this process ends."""
    gpus = visible_gpus()
    while gpus:
        held: dict[str, int] = {}
        for gpu in gpus:
            path = Path(tempfile.gettempdir()) / f"periodlab-{os.getuid()}-{gpu.replace('/', '-')}.lock"
            descriptor = os.open(path, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                held[gpu] = descriptor
            except BlockingIOError:
                os.close(descriptor)
            if len(held) == min(count, len(gpus)):
                os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(held)
                return
        for descriptor in held.values():
            os.close(descriptor)
        time.sleep(1)
