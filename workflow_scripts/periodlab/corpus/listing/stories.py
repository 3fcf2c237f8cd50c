"""A table that holds the texts themselves, one in each row. Its other columns are their labels."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median

from periodlab.core.errors import UserError
from periodlab.core.files import digest, write_text
from periodlab.corpus.listing import records
from periodlab.corpus.listing.paths import parts
from periodlab.corpus.listing.rows import describe, year_in
from periodlab.corpus.listing.spreadsheets import MISSING, Faults, Row, column_named, known_columns, read_sheet
from periodlab.corpus.manifest import COLUMNS, Text

MAX_BYTES = 500_000_000
# A longer label, such as a prompt, is cut.
LONGEST_LABEL = 300
MIN_MEDIAN_WORDS = 5

_STORY = re.compile(r"story|stories|text|novel|chapter|passage|completion|response|output|generation|assistant|gpt")
_NOT_STORY = re.compile(
    r"prompt|instruction|premise|system|\buser|\.human$|question|title|summary|synopsis|outline|plan\b|reasoning|thinking"
    r"|description|notes?\b|comment|feedback|tags|licen[cs]e"
)
_DESCRIBING = [column for column in COLUMNS if column not in ("file", "sha256")]


def stories_in(path: Path, rows: list[Row], column: str) -> tuple[str, list[Row]]:
    """The column that holds the stories, and the rows. A row's story is its cell `text`, if it has one."""
    column = column_named(path, column, rows) if column else _story_column(path, rows)
    stories = []
    for row in rows:
        labels = {name: _label(cell) for name, cell in row.labels.items() if name != column and cell not in MISSING}
        story = row.labels.get(column, "")
        # Some programs keep a story on one line by spelling out its line breaks.
        story = story if "\n" in story else story.replace("\\r", "").replace("\\n", "\n")
        stories.append(Row(path, row.number, {} if story in ("", *MISSING) else {"text": story}, labels))
    return column, stories


def list_stories(path: Path, column: str, group: str, groups: Sequence[str], group_by: str) -> list[tuple[Text, str]]:
    """Each text, which has no file yet, with its story. Columns named as a manifest's mean what they do there."""
    column, rows = stories_in(path, read_labelled_rows(path), column)
    known = known_columns(dict.fromkeys(name for row in rows for name in row.labels), _DESCRIBING)
    described = [{known[name]: cell for name, cell in row.labels.items() if name in known} for row in rows]
    # An `id` is often the prompt's, and a `date` need not be a year.
    has_ids = len({cells.get("id") for cells in described} - {None}) == len(rows)
    for row, cells in zip(rows, described, strict=True):
        cells["id"] = cells["id"] if has_ids else f"{path.stem}-{row.number}"
        if "year" in cells and year_in(cells["year"]) is None and "year" not in map(str.lower, row.labels):
            del cells["year"]
        if "text" not in row.cells:
            cells["excluded"] = f"empty: its `{column}` is empty"
    renamed = [replace(row, cells=cells) for row, cells in zip(rows, described, strict=True)]
    stories = {row.number: row.cells.get("text", "") for row in rows}
    return [
        (replace(text, labels={"row": str(row.number)} | row.labels), stories[row.number])
        for row, text in describe(path, renamed, "id", parts, group, groups, group_by)
    ]


def saved(text: Text, story: str, folder: Path) -> Text:
    """The text with its story as a file in `folder`, so that every later step reads it as it reads any other."""
    if text.excluded:
        return text
    file = folder / f"{digest(story)}.md"
    if not file.exists():
        write_text(file, story)
    return replace(text, file=file)


def read_labelled_rows(path: Path) -> list[Row]:
    """The rows of a table in any format, with all their cells as `labels`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is over {MAX_BYTES // 10**6} MB; split it into several tables")
        is_records = path.suffix.lower() in records.SUFFIXES
        cells = records.read_records(path, MAX_BYTES) if is_records else _under_the_header(path)
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}); check its path and permissions") from error
    if not cells:
        raise UserError(f"{path} holds no stories; it needs a header, then a row for each")
    return [Row(path, number, {}, labels) for number, labels in cells.items()]


def _under_the_header(path: Path) -> records.Records:
    sheet = read_sheet(path, lambda rows: _header(rows)[0], "stories")
    if not sheet:
        return {}
    _, place = _header(sheet.values())
    if place is None:
        raise UserError(f"{path} has no header; add a first row that names each column")
    start, header = list(sheet.items())[place]
    names: dict[int, str] = {}
    for index, name in header.items():
        names[index] = f"{name} ({index + 1})" if name in names.values() else name
    rows = {number: cells for number, cells in sheet.items() if number > start and cells != header}
    faults = Faults()
    for number, cells in rows.items():
        if max(cells) > max(header) and path.suffix.lower() not in (".xlsx", ".xlsm"):
            faults.add(Row(path, number, {}).error("it has more cells than the header; put each story in quotes"))
    faults.check()
    return {number: {names[index]: cells[index] for index in names if index in cells} for number, cells in rows.items()}


def _header(rows: Iterable[dict[int, str]]) -> tuple[tuple[bool, int], int | None]:
    """How well the rows make a table of stories, and which of them is its header."""
    top = list(islice(rows, 50))
    fits = []
    for place, cells in enumerate(top[:10]):
        if all(len(cell) <= 60 and len(cell.split()) <= 6 for cell in cells.values()):
            below = top[place + 1 :]
            within = sum(max(row) <= max(cells) for row in below) >= 0.8 * len(below)
            holds_prose = any(cell.count(" ") >= MIN_MEDIAN_WORDS for row in below for cell in row.values())
            # In a table of one column, a title is as short as the header under it.
            fits.append((within, holds_prose, max(cells), -place if max(cells) else place))
        elif len(cells) > 1 or fits:
            break
    if not fits:
        return (False, 0), None
    within, holds_prose, last, place = max(fits)
    return (within and holds_prose, last + 1), abs(place)


def _story_column(path: Path, rows: list[Row]) -> str:
    examined = rows[:: len(rows) // 200 + 1]
    names = dict.fromkeys(name for row in examined for name in row.labels)
    words = {name: median(len(row.labels[name].split()) for row in examined if name in row.labels) for name in names}
    prose = [name for name in names if words[name] >= MIN_MEDIAN_WORDS]
    if not prose:
        raise UserError(
            f"{path} has no column of prose among {', '.join(names)}; to list files, give it as a `manifest`"
        )
    likely = [name for name in prose if not _NOT_STORY.search(name.lower())]
    longest = max(words[name] for name in prose)
    meant = [name for name in likely if _STORY.search(name.lower()) or words[name] >= longest / 10]
    # A column of any name that is far longer may still be the one.
    if len(meant) == 1 and (words[meant[0]] >= longest / 2 or _STORY.search(meant[0].lower())):
        return meant[0]
    choices = ", ".join(f"`{name}` ({words[name]:,.0f} words)" for name in (meant if len(meant) > 1 else prose))
    raise UserError(f"{path} has prose in {choices}; name the column of stories with --text, or as `text`")


def _label(cell: str) -> str:
    label = " ".join(cell.split())
    return label if len(label) <= LONGEST_LABEL else f"{label[:LONGEST_LABEL]}… {digest(label)[:8]}"
