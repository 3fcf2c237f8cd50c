"""How much of this machine's memory a job may use."""

from collections.abc import Iterator
from pathlib import Path

import psutil

# For each version of cgroups: its mount, its limit, and the entry of memory.stat that cannot be reclaimed.
CGROUPS = {"": ("", "memory.max", "anon"), "memory": ("memory", "memory.limit_in_bytes", "total_rss")}


def total_memory() -> int:
    return min([int(psutil.virtual_memory().total), *(limit for limit, _ in cgroup_limits())])


def free_memory() -> int:
    return min([int(psutil.virtual_memory().available), *(limit - used for limit, used in cgroup_limits())])


def cgroup_limits(
    membership: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")
) -> Iterator[tuple[int, int]]:
    """Each limit that a scheduler or a container has put on this process or on a group above it, and its use."""
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controller, name = line.split(":", 2)
        if controller not in CGROUPS:
            continue
        mount, limit_file, used = CGROUPS[controller]
        group = Path(name.lstrip("/"))
        for folder in (root / mount / ancestor for ancestor in (group, *group.parents)):
            if (folder / limit_file).exists() and (limit := (folder / limit_file).read_text().strip()) != "max":
                usage = dict(entry.split() for entry in (folder / "memory.stat").read_text().splitlines())
                yield int(limit), int(usage.get(used, 0))
