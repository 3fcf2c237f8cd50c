"""From the rows of a table that a person made to texts: years, labels, groups, ids and files."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from periodlab.core.errors import UserError
from periodlab.corpus.listing.paths import Finder, ids_from_paths, parts
from periodlab.corpus.listing.spreadsheets import MISSING, Faults, Row, column_named, read_rows, suggestion
from periodlab.corpus.manifest import COLUMNS, NO_FILE, Text

# Texts are grouped and paired by these, so two spellings of a value would split it.
_LABELS = ("group", "genre", "workflow", "condition", "pair", "premise", "replicate", "persona", "wording", "model")
_FREE_TEXT = {*_LABELS, "author", "title", "sha256"}
_NO_YEAR = {"", "na", "nan", "nd", "none", "null", "unknown", "undated"}

Listed = list[tuple[Row, Text]]


def read_listing(path: Path, group: str = "", groups: Sequence[str] = (), group_by: str = "") -> list[Text]:
    """The texts of a user's manifest. Every file must exist, unless its row says why it is `excluded`."""
    return [text for _, text in listed_files(path, group, groups, group_by)]


def listed_files(path: Path, group: str = "", groups: Sequence[str] = (), group_by: str = "") -> Listed:
    """As `read_listing`, with each text's row."""
    finder, faults = Finder(path.parent), Faults()
    rows = read_rows(path, COLUMNS, "file", faults)
    listed = []
    for row, text in describe(path, rows, "file", parts, group, groups, group_by, faults):
        with faults.noted():
            listed.append((row, replace(text, file=_file(row, finder, bool(text.excluded)))))
    faults.check()
    return listed


def describe(
    path: Path,
    rows: list[Row],
    source: str,
    split: Callable[[str], Sequence[str]],
    group: str,
    groups: Sequence[str],
    group_by: str = "",
    faults: Faults | None = None,
) -> Listed:
    """Each row of `groups` with its text, which has no file yet. A missing id is made from `split` of its `source`.

    With `faults`, what is wrong with the rows is left there for the caller to raise.
    """
    if not rows:
        raise UserError(f"{path} lists no texts; add a row for each")
    found = faults or Faults()
    if group_by:
        with found.noted():
            rows = _grouped_by(column_named(path, group_by, rows), rows)
    filled = []
    for row in rows:
        if source in row.cells or ("id" in row.cells and _excluded(row)):
            filled.append(row)
        else:
            found.add(row.error(f"its `{source}` is empty; fill it in or delete the row"))
    records = _records(filled, source, split, group, found)
    for column in _LABELS:
        unify_spellings(records, column, groups if column == "group" else [])
    sizes = Counter(record["group"] for record in records)
    wanted = set(groups) or set(sizes)
    with found.noted():
        check_groups(path, groups, set(sizes))
    slips = _misspelt_groups(sizes, groups)
    listed = []
    for row, record in zip(filled, records, strict=True):
        name = record["group"]
        if name in slips:
            advice = "correct it or, if both are meant, list both under `groups`"
            found.add(row.error(f"its group {name!r} looks like a slip for {slips[name]!r}; {advice}"))
        # A row that may have been meant to stay is not dropped in silence.
        if name not in wanted and "group" not in row.cells:
            record["excluded"] = record["excluded"] or f"it has no group in row {row.number} of {path.name}"
        elif name not in wanted and sizes[name] == 1 and get_close_matches(name, wanted, cutoff=0.7):
            record["excluded"] = record["excluded"] or f"its group {name!r}, in row {row.number}, is not in `groups`"
        elif name not in wanted:
            continue
        year = None
        with found.noted():
            year = _year(row) if name in wanted else None
        listed.append((row, Text(**record, year=year)))
    if faults is None:
        found.check()
    return listed


def _grouped_by(column: str, rows: list[Row]) -> list[Row]:
    regrouped = []
    for row in rows:
        cells = row.cells | {"group": row.labels.get(column, "")}
        if cells["group"] in ("", *MISSING):
            del cells["group"]
        regrouped.append(replace(row, cells=cells))
    return regrouped


def _records(
    rows: list[Row], source: str, split: Callable[[str], Sequence[str]], group: str, faults: Faults
) -> list[dict[str, Any]]:
    """The fields of each row's text, but for its year."""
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
            faults.add(row.error(f"{name!r} is also in row {first}; delete one of the rows, or give each its own `id`"))
        records.append(record | {"id": name, "file": NO_FILE, "excluded": _excluded(row)})
    return records


def _misspelt_groups(sizes: Counter[str], groups: Sequence[str]) -> dict[str, str]:
    """Each group of a row or two whose name is one keystroke from that of a larger one, with that one."""
    # Two words are one keystroke apart if dropping at most a letter from each makes them the same.
    larger = {form: name for name, size in reversed(sizes.most_common()) if size > 1 for form in _less_a_letter(name)}
    return {
        name: larger[form]
        for name, size in sizes.items()
        if size <= 2 and name not in groups
        for form in _less_a_letter(name)
        if form in larger and sizes[larger[form]] >= (2 if size == 1 else 10) and _is_slip(name, larger[form])
    }


def _less_a_letter(name: str) -> list[str]:
    bare = re.sub(r"[\W_]", "", name.casefold())
    return [bare, *(bare[:at] + bare[at + 1 :] for at in range(len(bare)))] if 5 <= len(bare) <= 60 else []


def _is_slip(name: str, other: str) -> bool:
    """`1850s` and `1860s`, or `set A` and `set B`, are meant to differ."""
    marks = [
        re.findall(r"\d+|\b(?:[a-z]|[ivx]+)\b|\++$", re.sub("_|(?<=[a-z])(?=[A-Z])", " ", text).lower())
        for text in (name, other)
    ]
    return marks[0] == marks[1]


def check_groups(path: Path, groups: Sequence[str], present: set[str]) -> set[str]:
    """The groups to keep: `groups`, which must all be `present`, or else every one."""
    for name in groups:
        if name not in present:
            known = ", ".join(sorted(present))
            raise UserError(f"{path} has no group {name!r}{suggestion(name, present)}; choose `groups` from {known}")
    return set(groups) or present


def unify_spellings(records: list[dict[str, Any]], column: str, preferred: Sequence[str]) -> None:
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
    # In a table of our scores, `year` is the one that the grammar resembles.
    cell = row.labels.get("published", "") if "year_low" in row.labels else row.cells.get("year", "")
    year = year_in(cell)
    if year is None and re.sub(r"\W", "", cell.casefold()) not in _NO_YEAR:
        raise row.error(f"{cell!r} is not one year; give a year such as 1847, or leave the cell empty")
    return year


def year_in(cell: str) -> int | None:
    """The one year that a number or a date gives."""
    if number := re.fullmatch(r"([12]?)(?:(?<=\d)[,.'’\s])?(\d{3})(?:[.,]0+)?", cell):
        return int(number[1] + number[2])
    date = re.sub(r"[T ]\d\d?:\d\d.*", "", cell)
    years = re.findall(r"(?<!\d)[12]\d{3}(?![\ds]|['’]s)", date)
    span = re.search(r"\d{4}\s*[-‐-―/]\s*(1[3-9]|[2-9]\d)$", date)
    return int(years[0]) if len(years) == 1 and not span else None


def _file(row: Row, finder: Finder, excluded: bool) -> Path:
    typed = row.cells.get("file", "")
    try:
        file = finder.find(typed) if typed else NO_FILE
        if file.is_file() or excluded:
            return file
        if re.match("https?://", typed):
            raise row.error("its `file` is a URL; name the column `url`, and give the table as a `catalogue`")
        if len(books := finder.with_a_suffix(typed)) == 1:
            return books[0]
        if books:
            choices = " or ".join(os.path.relpath(book, finder.root) for book in books[:3])
            raise row.error(f"{typed!r} may be {choices}; give its whole path, or move the manifest beside its files")
        if file.is_dir():
            raise row.error(f"{typed!r} is a folder; give a row to each file, or give the corpus as a `folder`")
        near = finder.hint(file)
    except OSError as error:
        raise row.error(f"{typed[:200]!r} cannot be opened ({error.strerror}); correct the path") from error
    raise row.error(f"{typed!r} does not exist{near}; give its path from the manifest's folder")
