"""The job that draws each set's targets from its books.

Books take turns, and each offers its passages in the order of a hash of their words. So no long book swamps the rest,
a higher count keeps every earlier target, and a new book displaces only as many as it brings.
"""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, get_args

from periodlab.config.adapter import AuthorSet, Kind, Targets
from periodlab.core.errors import Excluded, UserError
from periodlab.core.job import run_job
from periodlab.core.progress import Progress
from periodlab.core.tables import write_rows
from periodlab.corpus.readers import read_document
from periodlab.corpus.text.duplicates import MIN_RESEMBLANCE, SKETCH_SIZE
from periodlab.corpus.text.removal import write_accounts
from periodlab.studies.adapter.pairs.books import Book
from periodlab.studies.adapter.pairs.locators import passage_id
from periodlab.studies.adapter.pairs.partition import read_partition
from periodlab.studies.adapter.pairs.passages import candidates, is_sound, tidy
from periodlab.studies.adapter.records import Target, write_records

# Two passages that start or end with this many of the same letters are editions of one.
EDGE_LETTERS = 50
_NOT_LETTERS = re.compile(r"[\W_]+")


class Drawn(NamedTuple):
    turn: int
    lot: bytes
    target: Target


class Pool:
    """The `size` earliest distinct passages so far, in memory that does not grow with the corpus."""

    def __init__(self, size: int) -> None:
        self.size, self.last_turn = size, size - 1
        self._drawn: list[Drawn] = []

    def offer(self, passages: Iterator[Drawn]) -> None:
        self._drawn += (drawn for _, drawn in zip(range(self.last_turn + 1), passages, strict=False))
        if len(self._drawn) > 2 * self.size:
            self._drawn = self.best(set())
            if len(self._drawn) == self.size:
                self.last_turn = self._drawn[-1].turn

    def best(self, seen: set[str]) -> list[Drawn]:
        """`seen` holds the edges of passages that are already taken, and gains those of these."""
        kept: list[Drawn] = []
        for drawn in sorted(self._drawn, key=lambda drawn: (drawn.turn, drawn.lot, drawn.target.book)):
            letters = _letters(drawn.target.text)
            edges = {letters[:EDGE_LETTERS], letters[-EDGE_LETTERS:]}
            if len(kept) < self.size and seen.isdisjoint(edges):
                kept.append(drawn)
                seen |= edges
        return kept


def draw_targets(partition: Path, settings: Targets, targets: Path, books: Path, removed: Path) -> None:
    """Write the targets of all three sets, each set in the order of the draw, and what each book gave."""
    listed = read_partition(partition)
    pools = {
        (name, kind): Pool(_wanted(settings, name, kind)) for name in get_args(AuthorSet) for kind in get_args(Kind)
    }
    left_out, accounts = {}, []
    progress = Progress("targets", len(listed), "books")
    # How each book's first passages open, and in which set. A copy under another name offers the same ones first.
    owners: dict[str, AuthorSet] = {}
    for book in sorted(listed, key=lambda book: get_args(AuthorSet).index(book.set)):
        try:
            document = read_document(book.file)
            accounts.append({"id": book.id} | document.account())
            for kind, printed in candidates(document, settings).items():
                lots = sorted((_lot(text, settings.seed), text) for text in set(printed))
                sketch = [_letters(text)[:EDGE_LETTERS] for _, text in lots[:SKETCH_SIZE]]
                if sum(owners.get(start, book.set) != book.set for start in sketch) > MIN_RESEMBLANCE * len(sketch):
                    raise Excluded("a copy of a book in another set")
                owners |= dict.fromkeys(sketch, book.set)
                pools[book.set, kind].offer(_passages(book, kind, lots))
        except Excluded as error:
            left_out[book.id] = str(error)
        progress.advance()
    seen: set[str] = set()
    chosen = [drawn.target for pool in pools.values() for drawn in pool.best(seen)]
    _report(chosen, settings, left_out, books)
    counts = Counter((target.book, target.kind) for target in chosen)
    rows = (
        {"id": book.id, "set": book.set, "excluded": left_out.get(book.id)}
        | {kind: counts[book.id, kind] for kind in get_args(Kind)}
        for book in listed
    )
    write_rows(books, ("id", "set", *get_args(Kind), "excluded"), rows)
    write_accounts(removed, accounts)
    write_records(targets, chosen)


def _wanted(settings: Targets, name: AuthorSet, kind: Kind) -> int:
    own: int = getattr(settings, kind)
    return own if name == "adapter" else math.ceil(getattr(settings, name) * own / (settings.prose + settings.verse))


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).lower()


def _lot(text: str, seed: int) -> bytes:
    """From the opening alone, which is quick, and the same in editions that differ further on."""
    return hashlib.sha256(f"{seed} {_letters(text[: 2 * EDGE_LETTERS])[: EDGE_LETTERS // 2]}".encode()).digest()


def _passages(book: Book, kind: Kind, lots: Iterable[tuple[bytes, str]]) -> Iterator[Drawn]:
    turn = 0
    for number, original in lots:
        if is_sound(original, text := tidy(original, kind)):
            yield Drawn(turn, number, Target(passage_id(text), book.id, book.author_key, book.set, kind, text))
            turn += 1


def _report(chosen: list[Target], settings: Targets, left_out: dict[str, str], books: Path) -> None:
    if left_out:
        name, reason = min(left_out.items())
        print(f"targets: {len(left_out)} of the books are left out, such as {name} ({reason}); {books} lists them")
    counts = Counter((target.set, target.kind) for target in chosen)
    for name in get_args(AuthorSet):
        if not any(counts[name, kind] for kind in get_args(Kind)):
            raise UserError(
                f"the books of the {name} set hold no usable passage of {settings.min_words} to {settings.max_words} "
                "words that another set lacks; add books, widen `adapter.targets`, or change `adapter.books.seed`"
            )
    for kind in get_args(Kind):
        if (found := counts["adapter", kind]) < (wanted := getattr(settings, kind)):
            print(f"targets: the adapter's books hold {found:,} of the {wanted:,} {kind} passages asked for")


if __name__ == "__main__":
    run_job(draw_targets)
