"""Gives listed texts their files and hashes, downloading those that are not here."""

import uuid
from dataclasses import replace
from pathlib import Path

from periodlab.config.corpora import Corpus
from periodlab.core.errors import Excluded
from periodlab.core.files import digest, file_digest, write_text
from periodlab.core.limits import MAX_ARCHIVE_BYTES, check_size
from periodlab.corpus.listing.catalogue import read_catalogue
from periodlab.corpus.listing.package import read_package
from periodlab.corpus.listing.sources import stories_of
from periodlab.corpus.listing.stories import saved
from periodlab.corpus.manifest import NO_FILE, Text


def fetch_texts(corpus: Corpus, texts: list[Text], store: Path) -> list[Text]:
    """`texts` are some or all of the corpus's. No other is downloaded."""
    downloads = store / "downloads"
    if corpus.catalogue:
        from periodlab.corpus.fetch.download import download_texts

        entries = read_catalogue(corpus.source, corpus.default_group, corpus.groups, corpus.group_by)
        links = {text.id: link for text, link in entries}
        wanted = [(text, links[text.id]) for text in texts]
        texts = download_texts(wanted, downloads)
        if any(text.excluded != listed.excluded for text, (listed, _) in zip(texts, wanted, strict=True)):
            write_text(_round_file(corpus, store), uuid.uuid4().hex)
    elif corpus.package:
        from periodlab.corpus.fetch.unpack import copy_texts

        package, listed = read_package(corpus.source, corpus.default_group, corpus.groups)
        files = {text.id: text.file for text in listed}
        texts = copy_texts(package, [replace(text, file=files[text.id]) for text in texts], downloads)
    elif corpus.table:
        stories = {text.id: story for text, story in stories_of(corpus)}
        texts = [saved(text, stories[text.id], store / "stories") for text in texts]
    return [hashed(text) for text in texts]


def download_round(corpus: Corpus, store: Path) -> str:
    """Changes after each attempt in which a server refused a file, so that the next run asks for it again."""
    return file.read_text() if (file := _round_file(corpus, store)).exists() else ""


def _round_file(corpus: Corpus, store: Path) -> Path:
    return store / "downloads/refused" / f"{digest([corpus.name, str(corpus.catalogue)])[:32]}.round"


def hashed(text: Text) -> Text:
    if text.excluded or text.file == NO_FILE:
        return text
    try:
        check_size(text.file.stat().st_size, MAX_ARCHIVE_BYTES, "bytes")
        return replace(text, sha256=file_digest(text.file))
    except Excluded as error:
        return replace(text, sha256="", excluded=str(error))
    except OSError as error:
        return replace(text, sha256="", excluded=f"cannot be read ({error.strerror})")
