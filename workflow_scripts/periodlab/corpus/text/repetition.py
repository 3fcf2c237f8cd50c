"""How much of a text says again what it has said."""

import numpy as np

from periodlab.corpus.text.phrases import IS_ALPHANUMERIC, OTHER, Hashes, mix

RUN_WORDS = 10
# Above this share, a text's other scores describe its loop.
LOOPING = 0.2


def repetition(text: str) -> float:
    """The share of the words that lie in a run of ten which came earlier. Case and punctuation are ignored."""
    words = _word_hashes(text)
    runs = np.zeros(max(len(words) - RUN_WORDS + 1, 0), np.uint64)
    for shift in range(RUN_WORDS):
        runs = runs * np.uint64(0x9E3779B97F4A7C15) + words[shift : shift + len(runs)]
    # Sorting values is much quicker than sorting places, and most texts have few runs to place.
    ordered = np.sort(runs)
    recurring = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    if not len(recurring):
        return 0.0
    starts = np.flatnonzero(np.isin(runs, recurring))
    again = np.delete(starts, np.unique(runs[starts], return_index=True)[1])
    return float(np.minimum(np.diff(again), RUN_WORDS).sum() + RUN_WORDS) / len(words)


def _word_hashes(text: str) -> Hashes:
    data = text.encode("ascii", "replace")
    spaces = np.frombuffer(b" " + data, np.uint8) <= ord(" ")
    starts = np.flatnonzero(spaces[:-1] & ~spaces[1:])
    lengths = np.add.reduceat(np.frombuffer(data.translate(IS_ALPHANUMERIC), np.uint8), starts, dtype=np.int32)
    lengths = lengths[lengths > 0]
    letters = data.translate(None, OTHER).lower() + bytes(8)
    eights: Hashes = np.ndarray((len(letters) - 7,), "<u8", letters, strides=(1,))
    unused = (8 * (8 - np.minimum(lengths, 8))).astype(np.uint64)
    return mix(mix(eights[np.cumsum(lengths) - lengths] << unused) + lengths.astype(np.uint64))
