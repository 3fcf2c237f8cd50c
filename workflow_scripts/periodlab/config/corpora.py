"""Where a study's existing texts come from."""

from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from periodlab.config.base import ExistingPath, Name, Settings
from periodlab.layout import locate

KINDS = ("folder", "manifest", "table", "catalogue", "package", "counts")

AuthorSource = Literal["auto", "metadata", "file_names", "subfolders", "all_different"]


class Corpus(Settings):
    """One source of texts. Give exactly one of `folder`, `manifest`, `table`, `catalogue`, `package` and `counts`."""

    name: Name
    """Names the corpus in results."""
    folder: ExistingPath | None = None
    """A folder of books, searched at every depth."""
    manifest: ExistingPath | None = None
    """A CSV, TSV or xlsx table with a `file` column."""
    table: ExistingPath | None = None
    """A CSV, TSV, xlsx, JSON, JSONL or Parquet table with a story in each row."""
    catalogue: ExistingPath | None = None
    """A manifest with a `url` column in place of `file`."""
    package: ExistingPath | None = None
    """A TOML file that names a conda package and lists books inside it, such as `resources/starter/novels.toml`."""
    counts: ExistingPath | None = None
    """A folder with the `counts.parquet` and `catalogue.csv` of texts that were counted earlier."""
    text: str = ""
    """The column of a `table` that holds the stories. Needed only if several could be meant."""
    authors: AuthorSource = "auto"
    """Where to find authors that no table names. `all_different` says that each such text has an author of its own."""
    group_by: str = ""
    """The column that holds the groups, in place of `group`."""
    group: str = ""
    """The group of texts that state none. Unset, it is the corpus's name."""
    groups: list[str] = []
    """Keep only these groups. Unset, all are kept."""

    @property
    def source(self) -> Path:
        """The folder or file of whichever kind is given."""
        return locate(next(path for kind in KINDS if (path := getattr(self, kind))))

    @property
    def default_group(self) -> str:
        return self.group or self.name

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        given = [kind for kind in KINDS if getattr(self, kind) is not None]
        if len(given) != 1:
            found = " and ".join(given) or "no source"
            raise ValueError(f"corpus {self.name} has {found}; give exactly one of {', '.join(KINDS)}")
        kind, path = given[0], getattr(self, given[0])
        if self.text and not self.table:
            raise ValueError(f"corpus {self.name} has `text`, which names a column of a `table`; remove it")
        if self.group_by and kind in ("folder", "package"):
            raise ValueError(f"corpus {self.name} has `group_by`, but a {kind} has no columns; remove it")
        sources = ["auto", "all_different", *(["metadata", "file_names"] if kind in ("folder", "manifest") else [])]
        if self.authors not in sources and kind != "folder":
            raise ValueError(f"a {kind} cannot take `authors: {self.authors}`; use one of {', '.join(sources)}")
        if kind in ("folder", "counts"):
            if not locate(path).is_dir():
                raise ValueError(f"{path} is a file; `{kind}` takes a folder, and `manifest` takes a table of files")
        elif locate(path).is_dir():
            raise ValueError(f"{path} is a folder; `{kind}` takes a file, and `folder` takes a folder of books")
        return self
