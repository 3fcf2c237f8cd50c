"""Numbers that a model gave to texts, kept in the store by content: one JSON Lines file for each writer."""

import json
import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from periodlab.core.files import digest
from periodlab.core.locks import FORMAT_VERSION, check_version

# The most work that a killed job loses.
ITEMS_PER_LINE = 512

Item = TypeVar("Item")
# Anything that JSON can hold.
Value = TypeVar("Value")


class Scores(Generic[Value]):
    """`identity` is all that decides a score apart from the item. Of two scores for one item, the older file's wins."""

    def __init__(self, store: Path, identity: object) -> None:
        self._folder = store / "scores" / digest(identity)[:16]
        self._file = self._folder / f"{time.time_ns()}-{uuid.uuid4().hex}.jsonl"
        self._known: dict[str, Value] = {}
        for path in sorted(self._folder.glob("*.jsonl"), reverse=True):
            with path.open("rb") as lines:
                for line in lines:
                    try:
                        record = json.loads(line)
                    except ValueError:  # Its writer was killed, or is still at work.
                        continue
                    check_version(record["version"], path)
                    self._known |= record["scores"]

    def of(self, items: Sequence[Item], compute: Callable[[list[Item]], Iterable[Value]]) -> list[Value]:
        """Items are anything that JSON can hold. `compute` is called only for new ones, each of them once."""
        keys = [digest(item)[:32] for item in items]
        new = [entry for entry in dict(zip(keys, items, strict=True)).items() if entry[0] not in self._known]
        for start in range(0, len(new), ITEMS_PER_LINE):
            chunk = dict(new[start : start + ITEMS_PER_LINE])
            scores = dict(zip(chunk, compute(list(chunk.values())), strict=True))
            self._folder.mkdir(parents=True, exist_ok=True)
            with self._file.open("a", encoding="utf-8") as stream:
                stream.write(json.dumps({"version": FORMAT_VERSION, "scores": scores}) + "\n")
            self._known |= scores
        return [self._known[key] for key in keys]
