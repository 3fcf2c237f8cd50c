"""From the table of factors to the chapters that it asks for, and the authors whose biographies they draw."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from periodlab.config.simulation import Arm, Event, Genre, Part, Writing
from periodlab.core.files import digest, stable_number
from periodlab.corpus.listing.authors import author_keys
from periodlab.corpus.manifest import Text
from periodlab.studies.simulation.write.list_books import NO_COPY


@dataclass(frozen=True)
class Order:
    """One chapter to write."""

    arm: Arm
    prompt: str
    without: Part | None
    genre: Genre
    model: str
    year: int | None
    replicate: int
    event: Event | None

    def has(self, part: Part) -> bool:
        return self.arm.style == "complex" and part != self.without

    @property
    def place(self) -> list[object]:
        """What the two chapters of a pair share. Nothing else in the design can change it."""
        return [self.prompt, self.genre.name, self.model, self.year, self.replicate]

    @property
    def pair(self) -> str:
        return digest(self.place)[:12]

    @property
    def id(self) -> str:
        return f"{self.prompt}-{self.pair}" + (f"-{self.event.name}" if self.event else "")

    def seed(self, study_seed: int) -> int:
        return stable_number(study_seed, self.id)

    def draw(self, study_seed: int, authors: Sequence[str]) -> str:
        """An author at random, the same for every prompt and model, so that they are compared like for like."""
        salt = repr((study_seed, self.genre.name, self.year, self.replicate))
        return min(authors, key=lambda author: _lot(salt, author))


def orders(writing: Writing, model: str) -> Iterator[Order]:
    for arm in writing.design:
        if model in arm.models:
            years: Sequence[int | None] = arm.years or [None]
            events: Sequence[Event | None] = arm.events or [None]
            factors = product(arm.variants().items(), arm.genres, years, range(1, arm.chapters + 1), events)
            for (prompt, without), genre, year, replicate, event in factors:
                yield Order(arm, prompt, without, writing.genre(genre), model, year, replicate, event)


def authors_by_genre(writing: Writing, books: Sequence[Text]) -> dict[str, list[str]]:
    """The real authors of each genre that draws biographies, each under one spelling. A copy is not needed."""
    human = [book for book in books if not book.model and book.excluded in ("", NO_COPY)]
    keys = author_keys([book.author for book in human])
    names: dict[str, str] = {}
    uses = Counter(zip(keys, (book.author for book in human), strict=True))
    for key, name in sorted(uses, key=lambda spelling: (-uses[spelling], -len(spelling[1]), spelling)):
        names.setdefault(key, name)
    present = defaultdict(set)
    for book, key in zip(human, keys, strict=True):
        if key:
            present[book.genre.casefold()].add(names[key])
    genres = [writing.genre(name).name for arm in writing.design if arm.style == "complex" for name in arm.genres]
    limit = writing.biographies.per_genre if writing.biographies else None
    return {
        genre: sorted(sorted(present[genre.casefold()], key=lambda name: _lot(str(writing.seed), name))[:limit])
        for genre in genres
    }


def _lot(salt: str, author: str) -> bytes:
    """The lowest lot wins, so one more author changes only the draws that they win, and the rest stay in the store."""
    return hashlib.blake2b(f"{salt}\n{author}".encode(), digest_size=8).digest()
