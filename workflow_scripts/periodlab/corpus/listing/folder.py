"""The texts in a folder."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from periodlab.core.errors import UserError
from periodlab.corpus.formats import IS_A_TABLE, SUFFIXES, TABLES
from periodlab.corpus.listing.paths import ids_from_paths
from periodlab.corpus.manifest import NO_FILE, Text

# What file managers and archivers leave behind, and hide on their own systems.
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx", "icon\r"}


def list_folder(folder: Path, group: str = "") -> list[Text]:
    """Every file at any depth, apart from hidden and lock files. One that cannot be a book is `excluded`."""
    try:
        files = list(_walk(folder, {folder.resolve()}))
    except OSError as error:
        raise UserError(f"{error.filename} cannot be listed ({error.strerror}); make it readable or move it") from error
    ids = ids_from_paths([[_printable(part) for part in file.parts[len(folder.parts) :]] for file in files])
    if clashes := [name for name, uses in Counter(ids).items() if uses > 1]:
        raise UserError(f"{folder} has two files named {clashes[0]!r}, with accents stored in two ways; rename one")
    texts = [_text(name, file, group) for name, file in zip(ids, files, strict=True)]
    if all(text.excluded for text in texts):
        advice = f"put in files that end in {', '.join(sorted(SUFFIXES))}, or name a table of stories by itself"
        raise UserError(f"{folder} holds no books; {advice}")
    return sorted(texts, key=lambda text: text.id)


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")) or path.suffix == ".lock" or path.name.lower() in _SYSTEM_FILES:
            continue
        if not path.is_dir():
            yield path
        # Links are followed, and may lead in a circle.
        elif path.resolve() not in seen:
            yield from _walk(path, seen | {path.resolve()})


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def _text(name: str, file: Path, group: str) -> Text:
    if _printable(str(file)) != str(file):
        return Text(name, NO_FILE, group, excluded="its name is not valid UTF-8; rename it")
    if not file.is_file():
        return Text(name, NO_FILE, group, excluded="a broken link, or not an ordinary file")
    if file.suffix.lower() in TABLES:
        return Text(name, file, group, excluded=IS_A_TABLE)
    if file.suffix.lower() not in SUFFIXES:
        return Text(name, file, group, excluded=f"unknown file type ({file.suffix or 'no suffix'})")
    return Text(name, file, group)
