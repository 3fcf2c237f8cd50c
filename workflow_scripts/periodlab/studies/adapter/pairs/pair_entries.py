"""The rows of a table of pairs that were made elsewhere."""

from dataclasses import dataclass
from pathlib import Path

from periodlab.config.adapter import Kind
from periodlab.core.errors import UserError
from periodlab.corpus.listing.spreadsheets import Row, read_rows
from periodlab.layout import locate
from periodlab.studies.adapter.pairs.locators import LOCATOR
from periodlab.studies.adapter.pairs.passages import tidy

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
    kinds: dict[str, Kind] = {"": "prose", "prose": "prose", "verse": "verse"}
    if not (kind := kinds.get(named.casefold())):
        raise row.error(f"its `kind` is {named!r}; write prose or verse")
    if not source:
        raise row.error("its `source` is empty; fill it in, or remove the row")
    if not (target or (book and LOCATOR.fullmatch(locator := locator.lower()))):
        raise row.error("it has no `target`; give the period text, or a `book` and a `locator` that finds it there")
    return Entry(tidy(source, kind), tidy(target, kind), locator, book, kind, register.casefold() or "unnamed")
