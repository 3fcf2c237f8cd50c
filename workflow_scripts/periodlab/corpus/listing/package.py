"""A list of books that are inside a conda package."""

import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import StringConstraints, ValidationError

from periodlab.config.base import Name, Settings
from periodlab.core.errors import UserError
from periodlab.core.files import digest
from periodlab.corpus.listing.paths import parts
from periodlab.corpus.listing.rows import describe
from periodlab.corpus.listing.spreadsheets import Row, suggestion
from periodlab.corpus.manifest import COLUMNS, Text


class Package(Settings):
    channel: str
    name: Name
    version: Name
    subdir: Name
    sha256: Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]
    root: str
    """The path inside the package from which `folders` and the texts' files are given."""
    folders: list[Name]
    """Kept whole; the rest of the package is thrown away."""
    files: int
    """How many files `folders` hold, so that unpacking can stop at the last."""

    @property
    def folder_name(self) -> str:
        return f"{self.name}-{self.version}-{digest([self.sha256, self.root, sorted(self.folders), self.files])[:12]}"

    def keeps(self, member: PurePosixPath) -> bool:
        """Whether a path from `root` lies in `folders`."""
        return len(member.parts) > 1 and member.parts[0] in self.folders and ".." not in member.parts


class _List(Settings):
    package: Package
    texts: list[dict[str, str]]


def read_package(path: Path, group: str = "", groups: Sequence[str] = ()) -> tuple[Package, list[Text]]:
    """The package and its texts, whose `file` is their path from the package's `root`."""
    try:
        content = _List.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        fault = error.errors()[0]
        raise UserError(f"{path}: correct `{'.'.join(map(str, fault['loc']))}` ({fault['msg']})") from error
    except ValueError as error:
        raise UserError(f"{path} is not valid TOML ({error}); correct it") from error
    rows = [Row(path, number, cells) for number, cells in enumerate(content.texts, 1)]
    for row in rows:
        if unknown := sorted(row.cells.keys() - COLUMNS):
            raise row.error(f"unknown key {unknown[0]!r}{suggestion(unknown[0], COLUMNS)}; correct or remove it")
        if not content.package.keeps(PurePosixPath(row.cells.get("file", ""))):
            raise row.error(f"its `file` must lie in one of the package's `folders`: {content.package.folders}")
    listed = describe(path, rows, "file", parts, group, groups)
    return content.package, [replace(text, file=Path(row.cells["file"])) for row, text in listed]
