"""What all settings have in common, and a walk through their types for error messages and the reference page."""

import typing
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

from periodlab.layout import locate


class Settings(BaseModel):
    """A block of the config. The docstring under each field is its entry in the reference page."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


def _existing(path: Path) -> Path:
    if not locate(path).exists():
        raise ValueError(f"{path} does not exist; give its path from the study's folder")
    return path


# Names become folder names and wildcards.
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$", max_length=80)]

# Kept as typed, so that moving a study changes no setting. Open it through `locate`.
ExistingPath = Annotated[Path, AfterValidator(_existing)]


def require_distinct(kind: str, names: Sequence[str]) -> None:
    # Names become folders, and some file systems ignore case.
    folded = [name.casefold() for name in names]
    if repeated := [name for name in names if folded.count(name.casefold()) > 1]:
        raise ValueError(f"two of `{kind}` are named {repeated[0]}; rename one")


def settings_in(annotation: object) -> Iterator[type[Settings]]:
    """The blocks of settings that a field's type can hold, through lists and unions."""
    if typing.get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, Settings):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from settings_in(argument)


def blocks(root: type[Settings], path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], type[Settings]]]:
    """Every block under `root`, with the keys that lead to it."""
    yield path, root
    for name, field in root.model_fields.items():
        for block in settings_in(field.annotation):
            yield from blocks(block, (*path, name))
