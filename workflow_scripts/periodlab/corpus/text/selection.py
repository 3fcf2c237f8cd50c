"""Cutting a text into blocks and drawing some, by its content rather than by counting from its start.

A fresh random sample would move a novel's position by more than a change of format may. So the cuts and the draw
come from hashes of the wording nearby: a preface or a missed heading changes only the blocks that it touches.
The blocks tile the text and each has the same chance, so every word has the same chance too.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from periodlab.core.files import stable_number
from periodlab.corpus.text.phrases import Hashes, mix

MAX_STRATA = 10


def even_cuts(start: int, end: int, size: int) -> list[int]:
    """The first word of each of the equal parts, of about `size` words, from `start` to `end`."""
    parts = max(1, round((end - start) / size))
    return [start + (end - start) * part // parts for part in range(parts)]


def _lowest_nearby(hashes: Hashes, reach: int) -> list[int]:
    """The words whose hash is the lowest within `reach` words on both sides."""
    edge = np.full(reach, np.iinfo(np.uint64).max, np.uint64)
    # By doubling, least[i] becomes the minimum of the `reach` values from i on.
    least, span = np.concatenate([edge, hashes, edge]), 1
    while span < reach:
        step = min(span, reach - span)
        least, span = np.minimum(least[:-step], least[step:]), span + step
    found: list[int] = np.flatnonzero((hashes < least[: len(hashes)]) & (hashes <= least[reach + 1 :])).tolist()
    return found


def cut_and_key(hashes: Hashes, size: int, seed: int) -> tuple[list[int], list[int]]:
    """The first word of each block, and the block's key in the draw."""
    cuts: list[int] = []
    names: list[tuple[int, int]] = []
    # A repeated phrase gets a new key each time, or a model's loop would be drawn always or never.
    seen: Counter[int] = Counter()
    for start, end in pairwise(sorted({0, *_lowest_nearby(hashes, size * 3 // 5), len(hashes)})):
        phrase = int(hashes[start])
        for cut in even_cuts(start, end, size):
            cuts.append(cut)
            names.append((phrase, seen[phrase]))
            seen[phrase] += 1
    phrases, repeats = np.array(names, np.uint64).T
    return cuts, mix(mix(phrases ^ np.uint64(stable_number(seed))) + repeats).tolist()


def draw_order(cuts: Sequence[int], keys: Sequence[int], words: int, wanted: int) -> list[int]:
    """Blocks by rising key, except that each tenth of the text first gets half of its share of the `wanted` blocks.

    Full quotas would spread the sample more evenly, but then any shift of the tenths would change it.
    """
    strata = max(1, min(MAX_STRATA, wanted // 2))
    quota = wanted // (2 * strata)
    taken: Counter[int] = Counter()
    first: list[int] = []
    rest: list[int] = []
    for block in sorted(range(len(keys)), key=keys.__getitem__):
        stratum = cuts[block] * strata // words
        taken[stratum] += 1
        (first if taken[stratum] <= quota else rest).append(block)
    return first + rest
