"""Finds this machine's NVIDIA GPUs, and gives parallel jobs different ones."""

import os
import platform
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from periodlab.core.locks import lock

# What CUDA 13 and the builds of torch and vLLM for it need.
MIN_DRIVER, MIN_CAPABILITY = 580, 7.5
# Cards before Ampere, such as Colab's T4, have no bf16 arithmetic.
BF16_CAPABILITY = 8.0
_PCI_DEVICES = Path("/sys/bus/pci/devices")
_PATIENCE = 30
_OLD_DRIVER = f"is too old for CUDA 13; install version {MIN_DRIVER} or later"


class _Card(NamedTuple):
    """A line of the driver's listing. A figure that the driver does not give is empty."""

    number: str
    uuid: str
    driver: str
    capability: str

    @property
    def fault(self) -> str:
        if self.driver and int(self.driver.partition(".")[0]) < MIN_DRIVER:
            return f"NVIDIA driver {self.driver} {_OLD_DRIVER}"
        return too_old(f"GPU {self.number}", float(self.capability or "inf"))


def too_old(card: str, capability: float) -> str:
    """Why a card of this compute capability cannot be used; empty if it can."""
    needed = f"periodlab needs {MIN_CAPABILITY} or more, as from the T4 on"
    return f"{card} has compute capability {capability}, and {needed}" if capability < MIN_CAPABILITY else ""


def _ask_driver() -> tuple[list[_Card], str]:
    """The machine's cards, and what went wrong if there is a card but no listing."""
    if not shutil.which("nvidia-smi"):
        # NVIDIA's vendor number, and the class of display controllers.
        cards = (path for path in _PCI_DEVICES.glob("*") if (path / "vendor").read_text().startswith("0x10de"))
        present = any((card / "class").read_text().startswith("0x03") for card in cards)
        return [], "there is an NVIDIA card but no nvidia-smi; install NVIDIA's driver" if present else ""
    command = ["nvidia-smi", "--query-gpu=index,uuid,driver_version,compute_cap", "--format=csv,noheader"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, timeout=_PATIENCE)
    except subprocess.TimeoutExpired:
        return [], f"the NVIDIA driver did not answer in {_PATIENCE} s; check it with nvidia-smi"
    if listing.returncode:
        complaint = (listing.stdout + listing.stderr).strip().partition("\n")[0]
        if "compute_cap" in complaint:
            return [], f"the NVIDIA driver {_OLD_DRIVER}"
        return [], f"nvidia-smi failed ({complaint})"
    lines = re.findall(r"^(\d+), ([^,\s]+)(?:, ([\d.]+))?(?:, ([\d.]+))?", listing.stdout, re.MULTILINE)
    return [_Card(*line) for line in lines], ""


def _allowed(cards: list[_Card]) -> list[_Card]:
    """The cards that CUDA_VISIBLE_DEVICES names by number or UUID, and the slices (MIG) that it names."""
    if (allowed := os.environ.get("CUDA_VISIBLE_DEVICES")) is None or not cards:
        return cards
    found = []
    for name in map(str.strip, allowed.split(",")):
        if name.startswith("MIG-"):
            found.append(_Card(name, name, cards[0].driver, ""))
        found += [card for card in cards if name == card.number or (name[:4] == "GPU-" and card.uuid.startswith(name))]
    return found


def obstacle() -> str:
    """Why a GPU in this machine cannot be used; empty if one can, or there is none."""
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        return "an Apple GPU is used only through a server, such as Ollama"
    cards, fault = _ask_driver()
    if not cards:
        return fault
    if not (allowed := _allowed(cards)):
        return f"CUDA_VISIBLE_DEVICES is '{os.environ['CUDA_VISIBLE_DEVICES']}', which hides every GPU"
    return allowed[0].fault if all(card.fault for card in allowed) else ""


def _usable() -> list[_Card]:
    return [card for card in _allowed(_ask_driver()[0]) if not card.fault]


def visible_gpus() -> list[str]:
    """The UUIDs of the GPUs that this process may use, less any whose card or driver is too old."""
    return [card.uuid for card in _usable()]


def gpus_lack_bf16() -> bool:
    """Whether any of those GPUs has no bf16, found without starting CUDA in this process."""
    return any(float(card.capability or "inf") < BF16_CAPABILITY for card in _usable())


def claim_gpus(count: int) -> None:
    """Wait for `count` GPUs that no other job of ours holds, and hide the rest from CUDA until this process ends."""
    gpus = visible_gpus()
    while gpus:
        held: dict[str, int] = {}
        for gpu in gpus:
            path = Path(tempfile.gettempdir()) / f"periodlab-{os.getuid()}-{gpu.replace('/', '-')}.lock"
            descriptor = os.open(path, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)
            if lock(descriptor, wait=False):
                held[gpu] = descriptor
            else:
                os.close(descriptor)
            if len(held) == min(count, len(gpus)):
                os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(held)
                return
        for descriptor in held.values():
            os.close(descriptor)
        time.sleep(1)
