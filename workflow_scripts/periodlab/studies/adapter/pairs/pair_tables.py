"""The job that reads the pairs that were made elsewhere, and cuts their targets from the study's books."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from periodlab.config.adapter import AuthorSet, Kind, PairTable
from periodlab.core.errors import Excluded, UserError
from periodlab.core.files import stable_number
from periodlab.core.job import run_job
from periodlab.corpus.listing.spreadsheets import Row, read_rows
from periodlab.corpus.readers import read_document
from periodlab.layout import locate
from periodlab.studies.adapter.pairs.books import Book
from periodlab.studies.adapter.pairs.locators import LOCATOR, cut, passage_id
from periodlab.studies.adapter.pairs.partition import read_partition
from periodlab.studies.adapter.pairs.passages import tidy
from periodlab.studies.adapter.records import Pair, write_records

COLUMNS = ("source", "target", "locator", "book", "kind", "register")


@dataclass(frozen=True)
class Entry:
    """A row of a table of pairs. It has its `target`, or else a `book` and a `locator`."""

    source: str
    target: str
    locator: str
    book: str
    kind: Kind
    register: str


def read_entries(table: Path) -> list[Entry]:
    entries = [_entry(row) for row in read_rows(locate(table), COLUMNS, "source") if row.cells]
    if not entries:
        raise UserError(f"{table} has no pairs; give it a row for each, with a `source` and a `target`")
    return list(dict.fromkeys(entries))


def _entry(row: Row) -> Entry:
    source, target, locator, book, named, register = (row.cells.get(name, "") for name in COLUMNS)
    kinds: dict[str, Kind] = {"": "prose"} | {kind: kind for kind in get_args(Kind)}
    if not (kind := kinds.get(named.casefold())):
        raise row.error(f"its `kind` is {named!r}; write prose or verse")
    if not source:
        raise row.error("its `source` is empty; fill it in, or remove the row")
    if not (target or (book and LOCATOR.fullmatch(locator := locator.lower()))):
        raise row.error("it has no `target`; give the period text, or a `book` and a `locator` that finds it there")
    return Entry(tidy(source, kind), tidy(target, kind), locator, book, kind, register.casefold() or "unnamed")


def read_pair_tables(tables: list[PairTable], partition: Path, pairs: Path) -> None:
    """A pair belongs to the set of its book, so that no adapter learns from an author who judges or tests it."""
    books = {book.id: book for book in read_partition(partition)}
    write_records(pairs, [pair for table in tables for pair in _pairs_of(table, books)])


def _pairs_of(settings: PairTable, books: dict[str, Book]) -> list[Pair]:
    entries = sorted(read_entries(settings.table), key=lambda entry: stable_number(entry.source, entry.locator))
    sets: dict[str, AuthorSet] = {"": "adapter"} | {name: book.set for name, book in books.items()}
    targets = _cut_targets([entry for entry in entries if sets.get(entry.book, "judge") != "judge"], books)
    found: dict[AuthorSet, list[Pair]] = {"adapter": [], "evaluation": []}
    lost: Counter[str] = Counter()
    for entry in entries:
        if (name := sets.get(entry.book)) is None:
            lost[f"from {entry.book}, which is not among the study's books"] += 1
        elif name == "judge":
            lost["by the judge's authors"] += 1
        elif text := entry.target or targets.get((entry.book, entry.locator)):
            found[name].append(Pair(passage_id(text), name, entry.kind, entry.register, entry.source, text))
        else:
            lost[f"not found in {entry.book}"] += 1
    training, held_out = found["adapter"][: settings.count], found["evaluation"][: settings.held_out]
    why = ", ".join(f"{count:,} {reason}" for reason, count in lost.most_common(5))
    account = f"{len(training):,} pairs to train on and {len(held_out):,} held out{why and f' (left out: {why})'}"
    if not training:
        raise UserError(
            f"{settings.table} gives {account}; add its books to `adapter.corpora`, or change `adapter.books.seed`"
        )
    print(f"{settings.table.name}: {account}")
    return training + held_out


def _cut_targets(entries: Sequence[Entry], books: dict[str, Book]) -> dict[tuple[str, str], str]:
    wanted = defaultdict(list)
    for entry in entries:
        if not entry.target:
            wanted[entry.book].append((entry.locator, entry.kind))
    targets = {}
    for name, locators in wanted.items():
        # Its pairs are then counted as not found.
        with suppress(Excluded):
            targets |= {(name, key): text for key, text in cut(read_document(books[name].file), locators).items()}
    return targets


if __name__ == "__main__":
    run_job(read_pair_tables)
