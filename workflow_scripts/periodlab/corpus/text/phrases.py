"""The words of a text, each with a hash of the phrase that starts there.

A hash depends on letters and digits alone, so it marks the same place in every edition and format of a book.
"""

import string

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

# About seven words: long enough for different books to share few phrases.
PHRASE_LETTERS = 32
ALPHANUMERIC = (string.ascii_letters + string.digits).encode()
OTHER = bytes(set(range(256)).difference(ALPHANUMERIC))
IS_ALPHANUMERIC = bytes(code in ALPHANUMERIC for code in range(256))


def mix(values: Hashes) -> Hashes:
    """The finaliser of SplitMix64."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def index_words(text: str) -> tuple[NDArray[np.intp], Hashes]:
    """The offset and the hash of each word: what stands between spaces and has a Latin letter or a digit."""
    data = text.encode("ascii", "replace")
    spaces = np.frombuffer(b" " + data, np.uint8) <= ord(" ")
    starts = np.flatnonzero(spaces[:-1] & ~spaces[1:])
    lengths = np.add.reduceat(np.frombuffer(data.translate(IS_ALPHANUMERIC), np.uint8), starts, dtype=np.int32)
    starts, lengths = starts[lengths > 0], lengths[lengths > 0]
    letters = data.translate(None, OTHER).lower() + bytes(PHRASE_LETTERS)
    # The eight letters from each position, read as one number.
    eights: Hashes = np.ndarray((len(letters) - 7,), "<u8", letters, strides=(1,))
    first_letters = np.cumsum(lengths) - lengths
    hashes = np.zeros(len(starts), np.uint64)
    for skip in range(0, PHRASE_LETTERS, 8):
        hashes = mix(hashes ^ eights[first_letters + skip])
    return starts, hashes


def lowest(hashes: Hashes, count: int) -> tuple[int, ...]:
    """The `count` lowest distinct hashes, cut to 63 bits."""
    few = np.unique(np.partition(hashes, 4 * count)[: 4 * count]) if len(hashes) > 4 * count else hashes[:0]
    distinct = few if len(few) >= count else np.unique(hashes)
    return tuple((distinct[:count] >> np.uint64(1)).tolist())
