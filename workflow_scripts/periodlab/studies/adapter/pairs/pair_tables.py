"""The job that reads the pairs that were made elsewhere, and cuts their targets from the study's books."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from periodlab.config.adapter import AuthorSet, PairTable
from periodlab.core.errors import Excluded, UserError
from periodlab.core.job import run_job
from periodlab.corpus.readers import read_document
from periodlab.studies.adapter.pairs.books import Book
from periodlab.studies.adapter.pairs.locators import cut, passage_id
from periodlab.studies.adapter.pairs.pair_entries import Entry, read_entries
from periodlab.studies.adapter.pairs.partition import read_partition
from periodlab.studies.adapter.records import Pair, write_records


def read_pair_tables(tables: list[PairTable], partition: Path, pairs: Path) -> None:
    """A pair belongs to the set of its book, so that no adapter learns from an author who judges or tests it."""
    books = {book.id: book for book in read_partition(partition)}
    write_records(pairs, [pair for table in tables for pair in _pairs_of(table, books)])


def _pairs_of(settings: PairTable, books: dict[str, Book]) -> list[Pair]:
    entries = read_entries(settings.table)
    sets: dict[str, AuthorSet] = {"": "adapter", **{name: book.set for name, book in books.items()}}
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
    targets: dict[tuple[str, str], str] = {}
    for name, locators in wanted.items():
        # Its pairs are then counted as not found.
        with suppress(Excluded):
            targets |= {(name, key): text for key, text in cut(read_document(books[name].file), locators).items()}
    return targets


if __name__ == "__main__":
    run_job(read_pair_tables)
