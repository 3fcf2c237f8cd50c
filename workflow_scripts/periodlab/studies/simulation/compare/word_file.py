"""A file of word counts that is written and read one text at a time.

Each text is three arrays in NumPy's format: its id, the words that no earlier text had, and a row each of word
numbers and counts.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np
from numpy.typing import NDArray

from periodlab.core.files import atomic


class WordCountWriter:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._numbers: dict[str, int] = {}

    @classmethod
    @contextmanager
    def open(cls, path: Path) -> Iterator[Self]:
        with atomic(path) as scratch, scratch.open("wb") as stream:
            yield cls(stream)

    def add(self, name: str, counts: Mapping[str, int]) -> None:
        new = [word for word in counts if word not in self._numbers]
        self._numbers.update({word: number for number, word in enumerate(new, len(self._numbers))})
        for text in (name, " ".join(new)):
            np.save(self._stream, np.frombuffer(text.encode(), np.uint8))
        np.save(self._stream, np.array([[self._numbers[word] for word in counts], list(counts.values())], np.int32))


def read_word_counts(path: Path) -> Iterator[tuple[str, list[str], NDArray[np.int32], NDArray[np.int32]]]:
    """Each text's id, the words that it adds to the vocabulary, its words' numbers, and their counts."""
    with path.open("rb") as stream:
        while stream.peek(1):
            name, new = (np.load(stream).tobytes().decode() for _ in range(2))
            numbers, counts = np.load(stream)
            yield name, new.split(), numbers, counts
