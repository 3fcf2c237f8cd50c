"""From the rows of a table that a person made to texts: years, labels, groups, ids and files."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from periodlab.core.errors import UserError
from periodlab.corpus.listing.paths import Finder, ids_from_paths, parts
from periodlab.corpus.listing.spreadsheets import Row, read_rows, suggestion
from periodlab.corpus.manifest import COLUMNS, NO_FILE, Text

# Texts are grouped and paired by these, so two spellings of a value would split it.
_LABELS = ("group", "genre", "workflow", "condition", "pair", "premise", "replicate", "persona", "wording", "model")
_FREE_TEXT = {*_LABELS, "author", "title", "sha256"}
_NO_YEAR = {"", "na", "nan", "nd", "none", "null", "unknown", "undated"}

Listed = list[tuple[Row, Text]]


def read_listing(path: Path, group: str = "", groups: Sequence[str] = ()) -> list[Text]:
    """The texts of a user's manifest. Every file must exist, unless its row says why it is `excluded`."""
    finder = Finder(path.parent)
    listed = describe(path, read_rows(path, COLUMNS, "file"), "file", parts, group, groups)
    return [replace(text, file=_file(row, finder)) for row, text in listed]


def describe(
    path: Path, rows: list[Row], source: str, split: Callable[[str], Sequence[str]], group: str, groups: Sequence[str]
) -> Listed:
    """Each row of `groups` with its text, which has no file yet. A missing id is made from `split` of its `source`."""
    if not rows:
        raise UserError(f"{path} lists no texts; add a row for each")
    for row in rows:
        if source not in row.cells and not ("id" in row.cells and _excluded(row)):
            raise row.error(f"its `{source}` is empty; fill it in or delete the row")
    made = iter(ids_from_paths([split(row.cells[source]) for row in rows if "id" not in row.cells]))
    records: list[dict[str, Any]] = []
    first_rows: dict[str, int] = {}
    for row in rows:
        record = {column: " ".join(cell.split()) for column, cell in row.cells.items() if column in _FREE_TEXT}
        record.setdefault("group", group)
        if "condition" in record and "model" in record:
            record.setdefault("workflow", record["model"])
        name = row.cells.get("id") or next(made)
        if (first := first_rows.setdefault(name, row.number)) != row.number:
            raise row.error(f"{name!r} is also in row {first}; delete one of the rows, or give each its own `id`")
        records.append(record | {"id": name, "file": NO_FILE, "excluded": _excluded(row)})
    for column in _LABELS:
        _unify_spellings(records, column, groups if column == "group" else [])
    wanted = check_groups(path, groups, {record["group"] for record in records})
    return [
        (row, Text(**record, year=_year(row)))
        for row, record in zip(rows, records, strict=True)
        if record["group"] in wanted
    ]


def check_groups(path: Path, groups: Sequence[str], present: set[str]) -> set[str]:
    """The groups to keep: `groups`, which must all be `present`, or else every one."""
    for name in groups:
        if name not in present:
            known = ", ".join(sorted(present))
            raise UserError(f"{path} has no group {name!r}{suggestion(name, present)}; choose `groups` from {known}")
    return set(groups) or present


def _unify_spellings(records: list[dict[str, Any]], column: str, preferred: Sequence[str]) -> None:
    """Give values that differ only in case or spacing one spelling: the config's, or else the commonest."""
    uses = Counter(record[column] for record in records if column in record)
    # A column of whole numbers with a gap in it comes out of pandas as 1.0, 2.0 and so on.
    whole = all(re.fullmatch(r"\d+([.,]0+)?", value) for value in uses)
    tidy = {value: re.split("[.,]", value)[0] if whole else value for value in uses}
    spellings: dict[str, str] = {}
    for value in [*preferred, *(tidy[value] for value, _ in uses.most_common())]:
        spellings.setdefault(_fold(value), value)
    chosen = {value: spellings[_fold(tidy[value])] for value in uses}
    for record in records:
        if column in record:
            record[column] = chosen[record[column]]


def _fold(label: str) -> str:
    return "".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")


def _excluded(row: Row) -> str:
    """The column holds a reason, but people also fill it with yes and no."""
    cell = row.cells.get("excluded", "")
    if cell.casefold() in ("no", "n", "false", "0", "0.0", "-"):
        return ""
    return f"marked in {row.table.name}" if cell.casefold() in ("yes", "y", "true", "1", "1.0", "x") else cell


def _year(row: Row) -> int | None:
    cell = row.cells.get("year", "")
    if re.sub(r"\W", "", cell.casefold()) in _NO_YEAR:
        return None
    if number := re.fullmatch(r"([12]?)(?:(?<=\d)[,.'’\s])?(\d{3})(?:[.,]0+)?", cell):
        return int(number[1] + number[2])
    date = re.sub(r"[T ]\d\d?:\d\d.*", "", cell)
    years = re.findall(r"(?<!\d)[12]\d{3}(?![\ds]|['’]s)", date)
    span = re.search(r"\d{4}\s*[-‐-―/]\s*(1[3-9]|[2-9]\d)$", date)
    if len(years) != 1 or span:
        raise row.error(f"{cell!r} is not one year; give a year such as 1847, or leave the cell empty")
    return int(years[0])


def _file(row: Row, finder: Finder) -> Path:
    typed = row.cells.get("file", "")
    try:
        file = finder.find(typed) if typed else NO_FILE
        if file.is_file() or _excluded(row):
            return file
        if re.match("https?://", typed):
            raise row.error("its `file` is a URL; name the column `url`, and give the table as a `catalogue`")
        if file.is_dir():
            raise row.error(f"{typed!r} is a folder; give a row to each file, or give the corpus as a `folder`")
        near = suggestion(file.name, finder.neighbours(file))
    except OSError as error:
        raise row.error(f"{typed[:200]!r} cannot be opened ({error.strerror}); correct the path") from error
    raise row.error(f"{typed!r} does not exist{near}; give its path from the manifest's folder")
