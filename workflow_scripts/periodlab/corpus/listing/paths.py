"""From a path as somebody typed it to the file, and to an id."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from periodlab.corpus.formats import SUFFIXES


class Finder:
    """Finds files under `root` whatever the separators, and the case and Unicode form of their names."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[Path, dict[str, list[str]]] = {}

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

    def neighbours(self, path: Path) -> list[str]:
        return [name for names in self._listing(path.parent).values() for name in names]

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
        for index in clashes:
            ids[index] = choices[index].pop(0)


def _ids(path: Sequence[str]) -> list[str]:
    names = [unicodedata.normalize("NFC", part) for part in path if part not in ("/", "~", "..")] or ["text"]
    starts = range(len(names) - 1, -1, -1) if path and path[0] in ("/", "~") else [0]
    # A book keeps its id when a cover picture of the same name is put beside it.
    name = PurePosixPath(names[-1])
    stem = name.stem if name.suffix.lower() in SUFFIXES else name.name
    return ["/".join([*names[start:-1], last]) for start in starts for last in (stem, names[-1])]
