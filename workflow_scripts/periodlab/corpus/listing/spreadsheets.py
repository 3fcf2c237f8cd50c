"""The rows of a CSV, TSV or xlsx table, as people really save them."""

import csv
import difflib
import io
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from periodlab.core.decoding import decode
from periodlab.core.errors import Excluded, UserError
from periodlab.core.tables import unescape
from periodlab.corpus.listing.xlsx import UNCALCULATED, Sheet, read_sheets

MAX_BYTES = 50_000_000

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50
_OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")
_FORMULA_ERRORS = {UNCALCULATED, "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#SPILL!"}
# What R, pandas, databases and failed look-ups write in an empty cell.
_MISSING = {"NA", "<NA>", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL"}
_MAY_SPELL_MISSING = ("id", "file", "title", "group")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
# Ignoring an `Author name` column would change the results, where ignoring a `Gutenberg id` would not.
_DECISIVE = ("author", "group", "file", "url")


@dataclass(frozen=True)
class Row:
    table: Path
    # As a spreadsheet counts them.
    number: int
    # The known columns that are filled in.
    cells: dict[str, str]

    def error(self, cause: str) -> UserError:
        return UserError(f"{self.table}, row {self.number}: {cause}")


def read_rows(path: Path, columns: Collection[str], required: str) -> list[Row]:
    """The rows under the header, which is the row that has `required` and the most of `columns`."""
    try:
        sheet = _read_sheet(path, columns, required)
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}); check its path and permissions") from error
    if not sheet:
        raise UserError(f"{path} is empty; it needs a header with a `{required}` column, then a row for each text")
    start = max(islice(sheet, _HEADER_WITHIN), key=lambda number: _fit(sheet[number], columns, required))
    header = sheet[start]
    names = _column_names(Row(path, start, {}), header, columns, required)
    rows = []
    for number, cells in sheet.items():
        if number <= start or cells == header:
            continue
        row = Row(path, number, {name: unescape(cells[index]) for index, name in names.items() if index in cells})
        for name, cell in list(row.cells.items()):
            if cell in _FORMULA_ERRORS:
                raise row.error(f"its `{name}` is a formula without a value ({cell}); mend it and save the table again")
            if cell in _MISSING and name not in _MAY_SPELL_MISSING:
                del row.cells[name]
        # In a workbook this is a note in the margin. In a CSV, every cell after the stray separator has moved.
        if max(cells) > max(header) and not _is_workbook(path):
            raise row.error("it has more cells than the header; quote any cell that holds the separator")
        rows.append(row)
    return rows


def suggestion(name: str, known: Iterable[str]) -> str:
    """` (did you mean 'x'?)`, or nothing when no known name is near."""
    spellings = {other.casefold(): other for other in known}
    near = difflib.get_close_matches(name.casefold(), spellings, n=1)
    return f" (did you mean {spellings[near[0]]!r}?)" if near else ""


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def _read_sheet(path: Path, columns: Collection[str], required: str) -> Sheet:
    def fit(rows: Iterable[dict[int, str]]) -> tuple[bool, int]:
        return max((_fit(cells, columns, required) for cells in islice(rows, _HEADER_WITHIN)), default=(False, 0))

    if path.suffix.lower() in _OTHER_WORKBOOKS:
        raise UserError(f"{path} is in a format that periodlab does not read; save it as xlsx or CSV")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is over {MAX_BYTES // 10**6} MB; a table lists the texts and does not hold them")
    if _is_workbook(path):
        sheets = {name: dict(_tidy(sheet.items())) for name, sheet in read_sheets(path).items()}
        lists = [name for name, sheet in sheets.items() if fit(sheet.values())[0]]
        if len(lists) > 1:
            raise UserError(f"{path} has a `{required}` column in the sheets {', '.join(lists)}; hide all but one")
        return max(sheets.values(), key=lambda sheet: (fit(sheet.values()), len(sheet)), default={})
    try:
        text = decode(path.read_bytes())
    except Excluded as error:
        raise UserError(
            f"{path} is not text in one encoding; save it as CSV UTF-8, or as xlsx and name it so"
        ) from error
    declared = re.match(r'"?sep=(.)"?[^\w\n]*\n', text, re.IGNORECASE)
    separator = max(
        declared[1] if declared else _SEPARATORS,
        key=lambda candidate: fit(cells for _, cells in _tidy(_split(path, text, candidate, strict=False))),
    )
    return dict(_tidy(_split(path, text, separator, strict=True)))


def _split(path: Path, text: str, separator: str, strict: bool) -> Iterator[tuple[int, dict[int, str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, dict(enumerate(cells))
    except csv.Error as error:
        cause = 'a quotation mark is unmatched; put the whole cell in quotes, and write "" for each one inside it'
        raise Row(path, number + 1, {}).error(cause) from error


def _tidy(rows: Iterable[tuple[int, dict[int, str]]]) -> Iterator[tuple[int, dict[int, str]]]:
    """Drop padding, invisible marks, empty cells and empty rows."""
    for number, cells in rows:
        if tidy := {index: text for index, cell in cells.items() if (text := _tidy_cell(cell))}:
            yield number, tidy


def _tidy_cell(cell: str) -> str:
    return (cell if cell.isascii() else unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))).strip()


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]+", "", cell.casefold())


def _fit(cells: dict[int, str], columns: Collection[str], required: str) -> tuple[bool, int]:
    """How much a row looks like the header."""
    known = {_heading(cell) for cell in cells.values()}.intersection(columns)
    return required in known, len(known)


def _column_names(row: Row, header: dict[int, str], columns: Collection[str], required: str) -> dict[int, str]:
    names = {index: _heading(cell) for index, cell in header.items() if _heading(cell) in columns}
    absent = [column for column in columns if column not in names.values()]
    for index, cell in header.items():
        if list(names.values()).count(names.get(index, "")) > 1:
            raise row.error(f"two columns are named `{names[index]}`; remove or rename one")
        if index not in names and (meant := _near_miss(cell, absent)):
            raise row.error(f"unknown column {cell!r}; did you mean `{meant}`? Rename it, to that or to something else")
    if required in absent:
        raise row.error(f"the header has no `{required}` column; add one, and a header if the table has none")
    return names


def _near_miss(cell: str, absent: list[str]) -> str:
    heading = _heading(cell)
    near = difflib.get_close_matches(heading, absent, n=1, cutoff=0.8)
    near += [column for column in absent if sorted(column) == sorted(heading)]
    near += [column for column in absent if column in _DECISIVE and heading in (f"{column}name", f"{column}id")]
    return near[0] if near else ""
