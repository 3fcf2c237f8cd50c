"""The job that joins the study's corpora into one manifest, with genres under one name each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from periodlab.config.simulation import Genre, Writing
from periodlab.core.job import run_job
from periodlab.corpus.manifest import Text, read_manifest, write_manifest
from periodlab.layout import locate
from periodlab.studies.simulation.write.conlit import with_metadata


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


if __name__ == "__main__":
    run_job(list_books)
