"""The rows of a CSV, TSV or xlsx table, as people really save them."""

import csv
import difflib
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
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
MISSING = {"NA", "<NA>", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL"}
_MAY_SPELL_MISSING = ("id", "file", "title", "group")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
# Ignoring an `Author name` column would change the results, where ignoring a `Gutenberg id` would not.
_DECISIVE = ("author", "group", "file", "url")
# What bibliographies and published corpora call our columns, the likeliest first. Our own name always wins.
_OTHER_NAMES = {
    "file": ("filename", "filepath", "path", "fname", "files"),
    "url": ("link", "address"),
    "author": ("authorname", "authors", "creator", "writer", "authorid"),
    "title": ("booktitle", "worktitle"),
    "group": ("groupname",),
    "year": (
        *("referenceyear", "publicationyear", "yearofpublication", "pubyear", "yearpublished", "firstpublished"),
        *("firstedition", "publicationdate", "pubdate", "published", "date"),
    ),
}
_MOST_FAULTS_SHOWN = 30


@dataclass(frozen=True)
class Row:
    table: Path
    # As a spreadsheet counts them.
    number: int
    # The known columns that are filled in.
    cells: dict[str, str]
    # Every cell that is filled in, under its heading as the table spells it.
    labels: dict[str, str] = field(default_factory=dict)

    def error(self, cause: str) -> UserError:
        return UserError(f"{self.table}, row {self.number}: {cause}")


@dataclass
class Faults:
    """Gathers what is wrong with a table, so that one round of editing mends it all."""

    messages: list[str] = field(default_factory=list)

    def add(self, error: UserError) -> None:
        self.messages.append(str(error))

    @contextmanager
    def noted(self) -> Iterator[None]:
        """A UserError raised inside is added, and the work goes on after the block."""
        try:
            yield
        except UserError as error:
            self.add(error)

    def check(self) -> None:
        if len(self.messages) == 1:
            raise UserError(self.messages[0])
        if self.messages:
            ordered = sorted(self.messages, key=lambda text: int((re.findall(r", row (\d+):", text) or ["0"])[0]))
            more = [f"and {len(ordered) - _MOST_FAULTS_SHOWN} more"] * (len(ordered) > _MOST_FAULTS_SHOWN)
            raise UserError("\n  ".join([f"{len(ordered)} things need mending:", *ordered[:_MOST_FAULTS_SHOWN], *more]))


def read_rows(path: Path, columns: Collection[str], required: str, faults: Faults | None = None) -> list[Row]:
    """The rows under the header, which is the row that has `required` and the most of `columns`.

    With `faults`, whatever does not stop the reading is left there for the caller to raise.
    """

    def likeness(cells: dict[int, str]) -> tuple[bool, int]:
        known = known_columns(cells.values(), columns).values()
        return required in known, len(known)

    def fit(rows: Iterable[dict[int, str]]) -> tuple[bool, int]:
        return max(map(likeness, islice(rows, _HEADER_WITHIN)), default=(False, 0))

    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is over {MAX_BYTES // 10**6} MB; if it holds the texts, give it as a `table`")
        sheet = read_sheet(path, fit, f"a `{required}` column")
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}); check its path and permissions") from error
    if not sheet:
        raise UserError(f"{path} is empty; it needs a header with a `{required}` column, then a row for each text")
    found = faults or Faults()
    start = max(islice(sheet, _HEADER_WITHIN), key=lambda number: likeness(sheet[number]))
    header = sheet[start]
    names = _column_names(Row(path, start, {}), header, columns, required, found)
    rows = []
    for number, cells in sheet.items():
        if number <= start or cells == header:
            continue
        labels = {name: unescape(cells[index]) for index, name in header.items() if index in cells}
        row = Row(
            path, number, {name: unescape(cells[index]) for index, name in names.items() if index in cells}, labels
        )
        for name, cell in list(row.cells.items()):
            if cell in _FORMULA_ERRORS:
                found.add(row.error(f"its `{name}` is a formula without a value ({cell}); mend it and save again"))
            if cell in MISSING and name not in _MAY_SPELL_MISSING:
                del row.cells[name]
        # In a workbook this is a note in the margin. In a CSV, every cell after the stray separator has moved.
        if max(cells) > max(header) and not _is_workbook(path):
            found.add(row.error("it has more cells than the header; quote any cell that holds the separator"))
        elif _FORMULA_ERRORS.isdisjoint(row.cells.values()):
            rows.append(row)
    if faults is None or not rows:
        found.check()
    return rows


def known_columns(headings: Iterable[str], columns: Collection[str]) -> dict[str, str]:
    """Which of `columns` each heading means, for those that mean one."""
    spelt = {plain_heading(cell): cell for cell in headings if len(cell) < 100}
    meant = {column: [name for name in (column, *_OTHER_NAMES.get(column, ())) if name in spelt] for column in columns}
    return {spelt[names[0]]: column for column, names in meant.items() if names}


def column_named(path: Path, typed: str, rows: list[Row]) -> str:
    """The heading that the user means by `typed`, as the table spells it."""
    headings = dict.fromkeys(name for row in rows for name in row.labels)
    if found := [typed] * (typed in headings) or list(known_columns(headings, [plain_heading(typed)])):
        return found[0]
    raise UserError(f"{path} has no column {typed!r}{suggestion(typed, headings)}; it has {', '.join(headings)}")


def suggestion(name: str, known: Iterable[str]) -> str:
    """` (did you mean 'x'?)`, or nothing when no known name is near."""
    spellings = {other.casefold(): other for other in known}
    near = difflib.get_close_matches(name.casefold(), spellings, n=1)
    return f" (did you mean {spellings[near[0]]!r}?)" if near else ""


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def read_sheet(path: Path, fit: Callable[[Iterable[dict[int, str]]], tuple[bool, int]], sought: str) -> Sheet:
    """`fit` says whether rows have what is `sought`, and how well. It chooses the sheet, or the separator."""
    if path.suffix.lower() in _OTHER_WORKBOOKS:
        raise UserError(f"{path} is in a format that periodlab does not read; save it as xlsx or CSV")
    if _is_workbook(path):
        sheets = {name: dict(_tidy(sheet.items())) for name, sheet in read_sheets(path).items()}
        lists = [name for name, sheet in sheets.items() if fit(sheet.values())[0]]
        if len(lists) > 1:
            raise UserError(f"{path} has {sought} in the sheets {', '.join(lists)}; hide all but one")
        return max(sheets.values(), key=lambda sheet: (fit(sheet.values()), len(sheet)), default={})
    try:
        text = decode(path.read_bytes())
    except Excluded as error:
        raise UserError(
            f"{path} is not text in one encoding; save it as CSV UTF-8, or as xlsx and name it so"
        ) from error
    declared = re.match(r'"?sep=(.)"?[^\w\n]*\n', text, re.IGNORECASE)
    separator = max(
        declared[1] if declared else "\t" * (path.suffix.lower() == ".tsv") + _SEPARATORS,
        key=lambda candidate: fit(cells for _, cells in _tidy(_split(path, text[:1_000_000], candidate, strict=False))),
    )
    rows = _tidy(_split(path, text, separator, strict=True))
    return dict(islice(rows, bool(declared), None))


def _split(path: Path, text: str, separator: str, strict: bool) -> Iterator[tuple[int, dict[int, str]]]:
    lines = (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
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


def plain_heading(cell: str) -> str:
    return re.sub(r"[\W_]+", "", cell.casefold())


def _column_names(
    row: Row, header: dict[int, str], columns: Collection[str], required: str, faults: Faults
) -> dict[int, str]:
    known = known_columns(header.values(), columns)
    names = {index: known[cell] for index, cell in header.items() if cell in known}
    absent = [column for column in columns if column not in known.values()]
    headings = [plain_heading(cell) for cell in header.values()]
    for cell in known:
        if headings.count(plain_heading(cell)) > 1:
            faults.add(row.error(f"two columns are named `{plain_heading(cell)}`; remove or rename one"))
    for index, cell in header.items():
        if index not in names and (meant := _near_miss(cell, absent)):
            faults.add(
                row.error(f"unknown column {cell!r}; did you mean `{meant}`? Rename it, to that or to something else")
            )
            # Read as if it were, so that its cells are checked in the same round.
            names[index] = meant
            absent.remove(meant)
    if required in absent:
        advice = "add one, and a header if the table has none"
        advice += "; if the table holds the stories themselves, give it as a `table`" * (required == "file")
        faults.add(row.error(f"the header has no `{required}` column; {advice}"))
        faults.check()
    return names


def _near_miss(cell: str, absent: list[str]) -> str:
    heading = plain_heading(cell)
    near = difflib.get_close_matches(heading, absent, n=1, cutoff=0.8)
    near += [column for column in absent if sorted(column) == sorted(heading)]
    near += [column for column in absent if column in _DECISIVE and heading in (f"{column}name", f"{column}id")]
    return near[0] if near else ""
