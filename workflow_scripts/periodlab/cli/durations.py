"""Tells the user of `rewrite` what must be trained first, and about how long that takes."""

import math
import os
import re

from periodlab.cli.adapter_roles import Roles
from periodlab.studies.adapter.pairs.pair_entries import read_entries

# For each word of a pair and each billion parameters, on one core with AVX-512 BF16. See docs/rewriting.md.
CORE_SECONDS = 0.036
# The cache is the limit beyond a few cores.
MOST_CORES = 8


def training_notice(roles: Roles, name: str) -> str:
    adapter = roles.adapter
    pairs, words = 0, 0.0
    for table in adapter.pairs:
        entries = read_entries(table.table)
        pairs += (count := min(len(entries), table.count or len(entries)))
        words += 2 * count * sum(len(entry.source.split()) for entry in entries) / len(entries)
    first = ""
    if adapter.modernising.enabled:
        made = (adapter.targets.prose + adapter.targets.verse) * adapter.modernising.registers_per_target
        pairs, words = pairs + made, words + made * (adapter.targets.min_words + adapter.targets.max_words)
        first = f" Before that, {roles.moderniser.model} writes {made:,} of those pairs."
    return (
        f"Unless it is stored already, the adapter `{name}` must be trained: {roles.base.model} learns "
        f"{adapter.style} prose from up to {pairs:,} pairs. {_duration(roles, words * adapter.training.epochs)}{first} "
        "This is done once, and goes on where it left off if you stop it."
    )


def _duration(roles: Roles, words: float) -> str:
    """Nothing has been downloaded yet, so the base's size is read from its name."""
    size = re.search(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([mb])\b", roles.base.model.lower())
    if roles.plan.device != "cpu" or not size:
        return "Training prints the time that it will take."
    cores = min(MOST_CORES, roles.plan.study.threads, os.cpu_count() or 1)
    minutes = math.ceil(CORE_SECONDS * words * float(size[1]) / (1000 if size[2] == "m" else 1) / cores / 60)
    time = f"{minutes} minute{'s' * (minutes > 1)}" if minutes < 120 else f"{minutes // 60:,} hours"
    return f"That takes about {time} on {cores} core{'s' * (cores > 1)} of a recent processor; an old one is slower."
