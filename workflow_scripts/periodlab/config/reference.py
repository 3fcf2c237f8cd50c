"""Writes docs/config.md from the settings' types: `python -m periodlab.config.reference > docs/config.md`."""

import json
import typing
from collections.abc import Iterator
from pathlib import Path
from types import NoneType, UnionType

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from periodlab.config.base import Settings, blocks, settings_in
from periodlab.config.study import Study

_OPENING = """\
# Config reference

Generated from the typed settings by `python -m periodlab.config.reference`.

A study runs on the `config.yaml` in its folder, or on the files given with `--configfile`. Nothing of the starter's
config is added to them. Of several files, later mappings add to earlier ones and lists replace them; `--config
key=value` comes last. Paths start from the study's folder. One that starts with `resources/` and is not there means
the file that periodlab ships. An unknown or repeated key is an error. A value is read as it was typed: `4.10` and `no`
stay text where text is wanted, `010` is ten, and `yes`, `1:30` or `0x10` for a number is an error.
"""
_WORDS = {str: "text", int: "integer", float: "number", bool: "true or false", Path: "path"}


def reference_page() -> str:
    places: dict[type[Settings], list[str]] = {}
    for path, block in blocks(Study):
        places.setdefault(block, []).append(".".join(path))
    return "\n".join([_OPENING, *(line for block, paths in places.items() for line in _section(block, paths))])


def _section(block: type[Settings], paths: list[str]) -> Iterator[str]:
    backend = block.model_fields.get("backend")
    title = f"`{paths[0]}`" if paths[0] else "Top level"
    yield f"## {title}{f' with `backend: {typing.get_args(backend.annotation)[0]}`' if backend else ''}\n"
    also = f" Also at {', '.join(f'`{path}`' for path in dict.fromkeys(paths[1:]))}." if paths[1:] else ""
    yield f"{' '.join((block.__doc__ or '').split())}{also}\n"
    yield "| Key | Type | Default | Meaning |\n|---|---|---|---|"
    for name, field in block.model_fields.items():
        meaning = " ".join((field.description or "").split()).replace("|", "\\|")
        yield f"| `{name}` | {_type(field.annotation)} | {_default(field)} | {meaning} |"
    yield ""


def _type(annotation: object) -> str:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return _type(arguments[0])
    if origin is typing.Literal:
        return ", ".join(f"`{value}`" for value in arguments)
    if origin in (typing.Union, UnionType):
        return " or ".join(dict.fromkeys(_type(argument) for argument in arguments if argument is not NoneType))
    if origin in (list, tuple):
        return f"list ({_type(arguments[0])})"
    if origin is dict:
        return f"mapping ({_type(arguments[1])})"
    return "block" if any(settings_in(annotation)) else _WORDS[typing.cast(type, annotation)]


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    value = _as_typed(value)
    if value in (None, "", [], {}):
        return ""
    return f"`{value if isinstance(value, str) and value.isprintable() else json.dumps(value)}`"


def _as_typed(value: object) -> object:
    if isinstance(value, list):
        return list(map(_as_typed, value))
    return (
        value.model_dump(mode="json", exclude_unset=True) if isinstance(value, Settings) else to_jsonable_python(value)
    )


if __name__ == "__main__":
    print(reference_page(), end="")
