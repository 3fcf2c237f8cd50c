"""A file of word counts that is written and read one text at a time.

Each text is three arrays in NumPy's format: its id, the words that no earlier text had, and a row each of word
numbers and counts.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray


def write_word_counts(stream: BinaryIO, numbers: dict[str, int], name: str, counts: Mapping[str, int]) -> None:
    """Add one text to the file. `numbers` is the file's vocabulary so far, and gains this text's new words."""
    new = [word for word in counts if word not in numbers]
    numbers.update({word: number for number, word in enumerate(new, len(numbers))})
    for text in (name, " ".join(new)):
        np.save(stream, np.frombuffer(text.encode(), np.uint8))
    np.save(stream, np.array([[numbers[word] for word in counts], list(counts.values())], np.int32))


def read_word_counts(path: Path) -> Iterator[tuple[str, list[str], NDArray[np.int32], NDArray[np.int32]]]:
    """Each text's id, the words that it adds to the vocabulary, its words' numbers, and their counts."""
    with path.open("rb") as stream:
        while stream.peek(1):
            name, new = (np.load(stream).tobytes().decode() for _ in range(2))
            numbers, counts = np.load(stream)
            yield name, new.split(), numbers, counts
