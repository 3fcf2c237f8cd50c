"""The rows that the study's jobs hand to each other, as JSON Lines."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from periodlab.config.adapter import AuthorSet, Kind
from periodlab.core.files import atomic

Record = TypeVar("Record")


@dataclass(frozen=True)
class Target:
    """A real passage. Prose is on one line, and verse has its line breaks."""

    # A hash of its letters.
    id: str
    # Its `id` in partition.csv.
    book: str
    author_key: str
    set: AuthorSet
    kind: Kind
    text: str


@dataclass(frozen=True)
class Pair:
    """A target's `text`, and the modern `source` that was written from its plan."""

    target: str
    set: AuthorSet
    kind: Kind
    register: str
    source: str
    text: str


@dataclass(frozen=True)
class Dropped:
    """A modernisation that made no pair."""

    set: AuthorSet
    kind: Kind
    register: str
    # "plan", "passage" or "fact gate".
    step: str
    reason: str
    reply: str


@dataclass(frozen=True)
class Preference:
    kind: Kind
    source: str
    chosen: str
    rejected: str


@dataclass(frozen=True)
class Delivered:
    """One passage of a user's document, sentence by sentence, before and after."""

    sources: list[str]
    texts: list[str]

    @property
    def kept(self) -> list[str]:
        return [source for source, text in zip(self.sources, self.texts, strict=True) if source == text]


def write_records(path: Path, records: Iterable[object]) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        stream.writelines(json.dumps(vars(record), ensure_ascii=False) + "\n" for record in records)


def read_records(path: Path, kind: type[Record]) -> list[Record]:
    with path.open(encoding="utf-8", newline="\n") as lines:
        return [kind(**json.loads(line)) for line in lines]
