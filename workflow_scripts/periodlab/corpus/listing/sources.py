"""What each kind of corpus holds, found without downloading any text or reading one through."""

from dataclasses import replace
from pathlib import Path

from periodlab.config.corpora import Corpus
from periodlab.core.errors import UserError
from periodlab.corpus.listing.attribution import with_authors
from periodlab.corpus.listing.catalogue import read_catalogue
from periodlab.corpus.listing.folder import list_folder
from periodlab.corpus.listing.package import read_package
from periodlab.corpus.listing.paths import parts
from periodlab.corpus.listing.rows import check_groups, describe, read_listing
from periodlab.corpus.listing.spreadsheets import read_rows
from periodlab.corpus.listing.stories import list_stories
from periodlab.corpus.manifest import COLUMNS, NO_FILE, Text


def list_texts(corpus: Corpus) -> list[Text]:
    """Only the texts of a folder or a manifest have a `file`; those of other corpora have `NO_FILE`."""
    return with_authors(_listed(corpus), corpus.authors, corpus.source if corpus.folder else None)


def stories_of(corpus: Corpus) -> list[tuple[Text, str]]:
    """The texts of a `table`, each with its story."""
    return list_stories(corpus.source, corpus.text, corpus.default_group, corpus.groups, corpus.group_by)


def _listed(corpus: Corpus) -> list[Text]:
    path, group = corpus.source, corpus.default_group
    if corpus.folder:
        check_groups(path, corpus.groups, {group})
        return list_folder(path, group)
    if corpus.manifest:
        return read_listing(path, group, corpus.groups, corpus.group_by)
    if corpus.table:
        return [text for text, _ in stories_of(corpus)]
    if corpus.catalogue:
        return [text for text, _ in read_catalogue(path, group, corpus.groups, corpus.group_by)]
    if corpus.package:
        return [replace(text, file=NO_FILE) for text in read_package(path, group, corpus.groups)[1]]
    catalogue, _ = _counted_files(path)
    rows = read_rows(catalogue, COLUMNS, "id")
    return [text for _, text in describe(catalogue, rows, "id", parts, group, corpus.groups, corpus.group_by)]


def input_files(corpus: Corpus) -> list[Path]:
    """The local files whose change must rerun the corpus."""
    if corpus.counts:
        return _counted_files(corpus.source)
    if corpus.table:
        return [corpus.source]
    files = [corpus.source, *(text.file for text in _listed(corpus))]
    return [file for file in dict.fromkeys(files) if file.is_file()]


def _counted_files(folder: Path) -> list[Path]:
    files = [folder / "catalogue.csv", folder / "counts.parquet"]
    for file in files:
        if not file.is_file():
            raise UserError(f"{folder} has no {file.name}; give `counts` a folder of counts that periodlab wrote")
    return files
