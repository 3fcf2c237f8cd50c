"""The job that fetches the adapter study's books and records the set of each."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from periodlab.config.adapter import Books
from periodlab.config.calibration import Side
from periodlab.config.corpora import Corpus
from periodlab.core.job import run_job
from periodlab.core.tables import read_cells, write_rows
from periodlab.corpus.fetch.obtain import fetch_texts
from periodlab.studies.adapter.pairs.books import Book, choose_books, divide, scale_authors

COLUMNS = [field.name for field in fields(Book)]


def make_partition(
    corpora: list[Corpus], settings: Books, scale_corpora: list[Corpus], side: Side, store: Path, partition: Path
) -> None:
    """Divide the books by author into the adapter's, the judge's and the evaluation set."""
    chosen = choose_books(corpora, settings)
    fetched = {
        (corpus.name, text.id): text
        for corpus in corpora
        for text in fetch_texts(corpus, [text for name, text in chosen if name == corpus.name], store)
    }
    rows = []
    for (corpus, listed), book in zip(
        chosen, divide(chosen, settings, scale_authors(scale_corpora, side)), strict=True
    ):
        text = fetched[corpus, listed.id]
        if text.excluded:
            print(f"partition: {book.id} is left out: {text.excluded}")
        else:
            rows.append(vars(replace(book, file=text.file, sha256=text.sha256)))
    write_rows(partition, COLUMNS, rows)


def read_partition(path: Path) -> list[Book]:
    """A book's `file` is given from the study's folder."""
    rows: list[dict[str, Any]] = read_cells(path)
    for row in rows:
        row.update(file=Path(row["file"]), year=int(row["year"]) if row["year"] else None)
    return [Book(**row) for row in rows]


if __name__ == "__main__":
    run_job(make_partition)
