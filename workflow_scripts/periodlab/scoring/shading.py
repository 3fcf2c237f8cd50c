"""A text's position along its length.

One passage says little, so each is averaged with its neighbours. An average would smear the very thing that a reader
looks for, so the text is first cut where its position changes by more than chance, and no average crosses a cut.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from periodlab.grammar.hits import PASSAGE, SPEECH, Hits
from periodlab.stats.arrays import PER_TOKENS, Floats, Rows
from periodlab.stats.scale import Scale

WINDOW_WORDS = 1_500
# What a cut must save in squared standard errors. Novels vary from scene to scene, which should seldom be enough.
_PENALTY = 10.0
_LEAST_STRETCH = 200
# Bounds the search, which is quadratic.
_MOST_CUTS = 2_000


class Stretch(NamedTuple):
    # Passages.
    first: int
    end: int
    position: float


@dataclass(frozen=True)
class Shading:
    # For each passage.
    positions: Floats
    stretches: list[Stretch]
    # Half the width of a 95% interval for one window.
    doubt: float


def shade(hits: Hits, total: Rows, scale: Scale) -> Shading:
    """`total` is the text's row of counts, of the part that the scale reads."""
    read = (hits.tokens[hits.token, SPEECH] == 0) | (scale.part == "all")
    passage, column = hits.tokens[hits.token[read], PASSAGE], hits.column[read]
    tokens = np.bincount(passage, column == 0, len(hits.passages))
    # A position is linear in the rates, so that of any run of passages is a ratio of two sums.
    weights = np.append(scale.position(np.eye(1, len(total))), scale.slopes * PER_TOKENS)
    sums = np.bincount(passage, weights[column], len(hits.passages))
    doubt = float(scale.half_width(total[None] * WINDOW_WORDS / total[0])[0])
    runs = list(pairwise(_cuts(sums, tokens, (doubt / 1.96) ** 2 * WINDOW_WORDS)))
    return Shading(
        np.concatenate([_running_mean(sums[first:end], tokens[first:end]) for first, end in runs]),
        [Stretch(first, end, sums[first:end].sum() / tokens[first:end].sum()) for first, end in runs],
        doubt,
    )


def _cuts(sums: Floats, tokens: Floats, variance: float) -> list[int]:
    """Optimal partitioning: the stretches whose means leave the least squared error, with a penalty for each cut."""
    places = np.linspace(0, len(sums), min(len(sums), _MOST_CUTS) + 1).round().astype(int)
    total, words = (np.append(0, np.cumsum(values))[places] for values in (sums, tokens))
    best, before = np.zeros(len(places)), np.zeros(len(places), int)
    for end in range(1, len(places)):
        lengths = words[end] - words[:end]
        gains = best[:end] + (total[end] - total[:end]) ** 2 / np.maximum(lengths, 1) - _PENALTY * variance
        gains[lengths < _LEAST_STRETCH] = -np.inf
        best[end], before[end] = gains.max(), gains.argmax()
    chosen = [len(places) - 1]
    while chosen[-1]:
        chosen.append(before[chosen[-1]])
    return [int(places[at]) for at in reversed(chosen)]


def _running_mean(sums: Floats, tokens: Floats) -> Floats:
    """Over a window around each passage, moved inwards at the ends so that none rests on fewer words."""
    words, total = np.append(0, np.cumsum(tokens)), np.append(0, np.cumsum(sums))
    width = min(WINDOW_WORDS, words[-1])
    start = np.clip((words[:-1] + words[1:] - width) / 2, 0, words[-1] - width)
    return np.asarray((np.interp(start + width, words, total) - np.interp(start, words, total)) / width)
