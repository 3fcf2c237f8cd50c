"""The job that joins the study's corpora into one manifest, with genres under one name each.

Metadata in the shape of CONLIT's (Piper, 2022) is matched to the user's own copies of the books.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from periodlab.config.simulation import Genre, Writing
from periodlab.core.errors import UserError
from periodlab.core.job import run_job
from periodlab.corpus.formats import SUFFIXES
from periodlab.corpus.listing.paths import parts
from periodlab.corpus.listing.rows import describe
from periodlab.corpus.listing.spreadsheets import Row, read_rows
from periodlab.corpus.manifest import Text, read_manifest, write_manifest
from periodlab.layout import locate

NO_COPY = "in the metadata, but no corpus has a file of that name"

_RENAMED = {"id": "id", "category": "group", "genre": "genre", "pubdate": "year", "worktitle": "title"}


def join_corpora(corpora: Mapping[str, Sequence[Text]], genres: list[Genre], metadata: Path | None) -> list[Text]:
    """Ids gain the corpus's name. A genre that the config does not name keeps its first spelling."""
    texts = [replace(text, id=f"{name}/{text.id}") for name, listed in corpora.items() for text in listed]
    if metadata:
        human = with_metadata([text for text in texts if not text.model], locate(metadata))
        texts = [*human, *(text for text in texts if text.model)]
    named = Writing(genres=genres)
    spellings = {text.genre.casefold(): text.genre for text in reversed(texts)}
    names = {folded: named.genre(genre).name if genre else "" for folded, genre in spellings.items()}
    return [replace(text, genre=names[text.genre.casefold()]) for text in texts]


def list_books(names: list[str], manifests: list[Path], genres: list[Genre], metadata: list[Path], books: Path) -> None:
    """`metadata` is the one table, if the study has it."""
    corpora = dict(zip(names, map(read_manifest, manifests), strict=True))
    write_manifest(books, join_corpora(corpora, genres, next(iter(metadata), None)))


def with_metadata(books: Sequence[Text], table: Path) -> list[Text]:
    """A text for each row, with the file that its `ID` names in any format; then the files that no row names."""
    copies = defaultdict(list)
    for book in books:
        copies[_stem(book.file.name)].append(book)
    texts = []
    for listed in _read(table):
        found = copies.pop(_stem(listed.id), [])
        usable = [book for book in found if not book.excluded]
        if len(usable) > 1:
            raise UserError(f"{usable[0].file} and {usable[1].file} both match {listed.id} in {table}; remove one")
        book = (usable or found or [replace(listed, excluded=NO_COPY)])[0]
        texts.append(replace(listed, file=book.file, sha256=book.sha256, excluded=book.excluded))
    if all(text.excluded == NO_COPY for text in texts):
        raise UserError(f"no book is named as in the ID column of {table}, such as {texts[0].id}; rename the files")
    unlisted = (book for found in copies.values() for book in found)
    return [*texts, *(replace(book, excluded=book.excluded or f"not in {table.name}") for book in unlisted)]


def _read(table: Path) -> list[Text]:
    rows = read_rows(table, [*_RENAMED, "authorlast", "authorfirst"], "id")
    for column, heading in (("genre", "Genre"), ("authorlast", "Author_Last")):
        if rows and not any(column in row.cells for row in rows):
            raise UserError(f"{table} has nothing under `{heading}`; add that column")
    return [text for _, text in describe(table, list(map(_renamed, rows)), "id", parts, "books", ())]


def _renamed(row: Row) -> Row:
    cells = {name: row.cells[column] for column, name in _RENAMED.items() if column in row.cells}
    # CONLIT closes up names, as in `JoyceCarol`.
    given = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", row.cells.get("authorfirst", ""))
    return replace(row, cells=cells | {"author": f"{given} {row.cells.get('authorlast', '')}"})


def _stem(name: str) -> str:
    stem, dot, suffix = (folded := unicodedata.normalize("NFC", name).casefold()).rpartition(".")
    return stem if dot + suffix in SUFFIXES else folded


if __name__ == "__main__":
    run_job(list_books)
