"""The manifest that stages hand to each other: a row for each text, whoever wrote it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from periodlab.core.tables import read_cells, write_rows

# The `file` of a text that is not on this machine: it is yet to be downloaded, or only its counts are kept.
NO_FILE = Path()


@dataclass(frozen=True)
class Text:
    id: str
    file: Path
    group: str = ""
    author: str = ""
    title: str = ""
    year: int | None = None
    genre: str = ""
    workflow: str = ""
    condition: str = ""
    pair: str = ""
    premise: str = ""
    replicate: str = ""
    persona: str = ""
    wording: str = ""
    model: str = ""
    sha256: str = ""
    # Why an earlier stage gave up on this text. It stays in the manifest, so that it is listed and its pair goes too.
    excluded: str = ""
    # What else is known of it, such as the other columns of a table of stories.
    labels: dict[str, str] = field(default_factory=dict, hash=False)

    @property
    def generated(self) -> bool:
        return bool(self.model or self.workflow)


COLUMNS = tuple(column.name for column in fields(Text) if column.name != "labels")
# Opens the name of each label's column, in manifests and in counts.
LABEL = "label:"


def write_manifest(path: Path, texts: Iterable[Text]) -> None:
    rows = [vars(text) | {"file": _file_cell(text.file, path)} | label_cells(text) for text in texts]
    write_rows(path, [*COLUMNS, *dict.fromkeys(name for row in rows for name in row if name.startswith(LABEL))], rows)


def label_cells(text: Text) -> dict[str, str]:
    return {LABEL + name: value for name, value in text.labels.items()}


def read_manifest(path: Path) -> list[Text]:
    """Exactly the texts that `write_manifest` was given."""
    return [_text(row, path) for row in read_cells(path)]


def _file_cell(file: Path, manifest: Path) -> str:
    if file == NO_FILE:
        return ""
    # Books outside the study stay where they are when the study moves.
    if file.is_absolute() and not manifest.is_absolute() and not file.is_relative_to(Path.cwd()):
        return str(file)
    return os.path.relpath(file, manifest.parent)


def _text(fields: dict[str, Any], manifest: Path) -> Text:
    fields["file"] = Path(os.path.normpath(manifest.parent / fields["file"])) if fields["file"] else NO_FILE
    fields["year"] = int(fields["year"]) if fields["year"] else None
    labels = {name.removeprefix(LABEL): fields.pop(name) for name in list(fields) if name.startswith(LABEL)}
    return Text(**fields, labels={name: value for name, value in labels.items() if value})


def generated_texts(manifests: Iterable[Path]) -> dict[tuple[str, str], Text]:
    """The texts that may be quoted and published, by corpus and id: those that name the `model` that wrote them."""
    listed = ((manifest.parent.name, text) for manifest in manifests for text in read_manifest(manifest))
    return {(corpus, text.id): text for corpus, text in listed if text.model and text.file.is_file()}
