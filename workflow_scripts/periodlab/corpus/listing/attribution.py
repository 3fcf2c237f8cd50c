"""Finds the authors of files that no table describes: in their metadata, their names or their subfolders."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from periodlab.config.corpora import AuthorSource
from periodlab.corpus.formats import FORMATS
from periodlab.corpus.listing.authors import OWN_AUTHOR, author_keys
from periodlab.corpus.listing.metadata import OFFICE_FORMATS, stated_author
from periodlab.corpus.manifest import NO_FILE, Text

# The label that says where a text's author was found.
FOUND_IN = "author found in"

# What opens a title, or names a kind of text, where an author might stand.
_NOT_A_NAME = re.compile(
    r".*\d.*|.|the|an|in|on|of|my|our|mrs?|(?:story|storie|novel|book|text|chapter|part|volume|vol|draft|sample|file|doc"
    r"|test|train|validation|output|corpus|other)s?|old|new|early|late|modern|recent|period|misc|txt|epub|pdf",
    re.IGNORECASE,
)


def with_authors(texts: list[Text], source: AuthorSource, folder: Path | None = None) -> list[Text]:
    """Fill in the authors that are missing. Subfolders count only under a `folder`."""
    if source == "all_different":
        keys = author_keys([text.author for text in texts])
        return [text if key else replace(text, author=OWN_AUTHOR) for text, key in zip(texts, keys, strict=True)]
    lacking = [text for text in texts if not (text.author or text.excluded) and text.file != NO_FILE]
    files = [text.file for text in lacking]
    if source == "auto":
        source, names = _likeliest(files, folder, alone=not any(text.author for text in texts))
    else:
        names = _FINDERS[source](files, folder)
    labels = {FOUND_IN: source.replace("_", " ")}
    found = {
        text.id: replace(text, author=name, labels=labels) for text, name in zip(lacking, names, strict=True) if name
    }
    return [found.get(text.id, text) for text in texts]


def _likeliest(files: Sequence[Path], folder: Path | None, alone: bool) -> tuple[AuthorSource, list[str]]:
    """One source for all the files if there is one, since two sources would spell an author in two ways."""
    office = [FORMATS.get(file.suffix.lower()) in OFFICE_FORMATS for file in files]
    stated = ["" if is_office else stated_author(file) for file, is_office in zip(files, office, strict=True)]
    if all(stated) or not alone:
        return "metadata", stated
    names = _from_names(files, folder)
    # Titles such as Jane_Eyre and The_Way_We_Live_Now differ in their number of words, and seldom in how they begin.
    regular = all(len(re.split("_+", file.stem)) == 2 for file in files) or 3 * len(set(names)) <= 2 * len(names)
    if regular and _are_people(names):
        return "file_names", names
    if _are_people(names := _from_subfolders(files, folder)):
        return "subfolders", names
    saved_by = [stated_author(file) if is_office else "" for file, is_office in zip(files, office, strict=True)]
    # A name on most of the files is that of whoever made them.
    trusted = all(2 * saved_by.count(name) <= max(2, sum(office)) for name in set(saved_by) - {""})
    return "metadata", [name or (saver if trusted else "") for name, saver in zip(stated, saved_by, strict=True)]


def _are_people(names: Sequence[str]) -> bool:
    return all(names) and len(set(names)) > 1 and not any(map(_NOT_A_NAME.fullmatch, names))


def _from_metadata(files: Sequence[Path], _: Path | None) -> list[str]:
    return list(map(stated_author, files))


def _from_names(files: Sequence[Path], _: Path | None) -> list[str]:
    """`Author_Title`, as stylo names its files."""
    return [match[1].strip() if (match := re.match(r"([^_]+)_.*[^\W\d_]", file.stem)) else "" for file in files]


def _from_subfolders(files: Sequence[Path], folder: Path | None) -> list[str]:
    """The first subfolder that not all of the files share."""
    paths = [file.parts[len(folder.parts) : -1] if folder else () for file in files]
    shared = next((depth for depth, names in enumerate(zip(*paths, strict=False)) if len(set(names)) > 1), 0)
    return [path[shared].replace("_", " ") if path else "" for path in paths]


_FINDERS = {"metadata": _from_metadata, "file_names": _from_names, "subfolders": _from_subfolders}
