"""From a path as somebody typed it to the file, and to an id."""

import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from periodlab.corpus.formats import SUFFIXES
from periodlab.corpus.listing.spreadsheets import suggestion


class Finder:
    """Finds files under `root` whatever the separators, and the case and Unicode form of their names."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[Path, dict[str, list[str]]] = {}
        self._hints = 0

    def find(self, typed: str) -> Path:
        """The file, or else the path as far as it leads."""
        path = Path(*parts(typed))
        if path.parts[:1] == ("~",):
            path = Path.home().joinpath(*path.parts[1:])
        found = self.root / path
        if not found.exists():
            found = self.root
            for part in path.parts:
                matches = [] if (found / part).exists() else self._listing(found).get(_fold(part), [])
                same_case = [name for name in matches if unicodedata.normalize("NFC", name) == part]
                found /= same_case[0] if same_case else matches[0] if len(matches) == 1 else part
        # After a symbolic link, `..` does not lead where it seems to.
        return found.parent.resolve() / found.name if ".." in found.parts else found

    def with_a_suffix(self, typed: str) -> list[Path]:
        """The books that a name without a suffix may mean: those at that place, or else those in any subfolder."""
        path = self.find(typed)
        if path.suffix.lower() in SUFFIXES:
            return []
        listing = self._listing(path.parent)
        beside = [
            path.parent / name for suffix in sorted(SUFFIXES) for name in listing.get(_fold(path.name + suffix), [])
        ]
        return beside or (self._books.get(_fold(path.name), []) if path.parent == self.root else [])

    def hint(self, path: Path) -> str:
        """The file that a missing one may be a slip for. Each search reads a whole folder, so only the first few do."""
        self._hints += 1
        neighbours = (name for names in self._listing(path.parent).values() for name in names)
        return suggestion(path.name, neighbours) if self._hints <= 30 else ""

    @cached_property
    def _books(self) -> dict[str, list[Path]]:
        books: dict[str, list[Path]] = {}
        for folder, subfolders, names in os.walk(self.root):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            for file in (Path(folder, name) for name in sorted(names)):
                if file.suffix.lower() in SUFFIXES:
                    books.setdefault(_fold(file.stem), []).append(file)
        return books

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            self._listings[folder] = {}
            for entry in folder.iterdir() if folder.is_dir() else ():
                self._listings[folder].setdefault(_fold(entry.name), []).append(entry.name)
        return self._listings[folder]


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def parts(typed: str) -> tuple[str, ...]:
    # Windows's "Copy as path" adds quotes.
    bare = typed[1:-1] if typed[:1] == typed[-1:] == '"' else typed
    return PurePosixPath(bare.replace("\\", "/")).parts


def ids_from_paths(paths: Sequence[Sequence[str]]) -> list[str]:
    """A relative path without its suffix, or an absolute one's stem. Paths that would clash keep more."""
    choices = [_ids(path) for path in paths]
    ids = [choice.pop(0) for choice in choices]
    while True:
        uses = Counter(ids)
        clashes = [index for index, name in enumerate(ids) if uses[name] > 1 and choices[index]]
        if not clashes:
            return ids
        # A PDF of a book, put beside it, does not change the book's id either.
        copies = {ids[index] for index in clashes if _is_copy(paths[index])}
        originals = {ids[index] for index in clashes if not _is_copy(paths[index])}
        shared = copies & originals
        for index in [index for index in clashes if _is_copy(paths[index]) or ids[index] not in shared]:
            ids[index] = choices[index].pop(0)


def _is_copy(path: Sequence[str]) -> bool:
    return bool(path) and path[-1].lower().endswith((".pdf", ".odt", ".rtf"))


def _ids(path: Sequence[str]) -> list[str]:
    names = [unicodedata.normalize("NFC", part) for part in path if part not in ("/", "~", "..")] or ["text"]
    starts = range(len(names) - 1, -1, -1) if path and path[0] in ("/", "~") else [0]
    # A book keeps its id when a cover picture of the same name is put beside it.
    name = PurePosixPath(names[-1])
    stem = name.stem if name.suffix.lower() in SUFFIXES else name.name
    return ["/".join([*names[start:-1], last]) for start in starts for last in (stem, names[-1])]
