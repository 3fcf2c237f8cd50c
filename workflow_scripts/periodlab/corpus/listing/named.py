"""The texts in what a user names on the command line: files, folders, tables of stories and manifests."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from periodlab.core.errors import UserError
from periodlab.corpus.formats import SUFFIXES, TABLES
from periodlab.corpus.listing import records
from periodlab.corpus.listing.folder import list_folder
from periodlab.corpus.listing.paths import Finder
from periodlab.corpus.listing.rows import listed_files
from periodlab.corpus.listing.spreadsheets import Row, known_columns
from periodlab.corpus.listing.stories import read_labelled_rows, saved, stories_in
from periodlab.corpus.manifest import NO_FILE, Text


def named_texts(paths: Sequence[Path], column: str, scratch: Path) -> list[Text]:
    """Each text's `id` is its path, or its table's and its row, as `stories.csv:7`. Rows become files in `scratch`."""
    if column and not any(path.suffix.lower() in TABLES for path in paths):
        raise UserError("--text names a column, and no table was given; name the table, or leave out --text")
    return [text for path in paths for text in _texts(path, column, scratch)]


def _texts(path: Path, column: str, scratch: Path) -> Iterator[Text]:
    if path.is_dir():
        for text in list_folder(path):
            yield replace(text, id=str(path / text.id if text.file == NO_FILE else text.file))
    elif path.suffix.lower() not in TABLES:
        yield Text(str(path), path)
    elif _lists_files(path, rows := read_labelled_rows(path)) and not column:
        for row, text in listed_files(path):
            yield replace(text, id=text.id if text.file == NO_FILE else str(text.file), labels=row.labels)
    else:
        column, stories = stories_in(path, rows, column)
        print(f"{path}: {len(stories):,} rows, read from the column `{column}`", file=sys.stderr)
        for story in stories:
            excluded = "" if story.cells else f"empty: its `{column}` is empty"
            text = Text(f"{path}:{story.number}", NO_FILE, excluded=excluded, labels=story.labels)
            yield saved(text, story.cells.get("text", ""), scratch)


def _lists_files(path: Path, rows: list[Row]) -> bool:
    """Whether a table is a manifest. One of stories may also say which file each came from."""
    headings = known_columns(rows[0].labels, ["file"])
    if path.suffix.lower() in records.SUFFIXES or not headings:
        return False
    if all(len(cell) < 1_000 for row in rows[:20] for cell in row.labels.values()):
        typed, finder = rows[0].labels[next(iter(headings))], Finder(path.parent)
        return Path(typed).suffix.lower() in SUFFIXES or (len(typed) < 250 and bool(finder.with_a_suffix(typed)))
    return False
