"""Writes docs/config.md from the settings' types: `python -m periodlab.config.reference > docs/config.md`."""

import json
import typing
from collections.abc import Iterator
from pathlib import Path
from types import NoneType, UnionType

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from periodlab.config.base import Settings, blocks, settings_in
from periodlab.config.calibration import Calibration, Variant
from periodlab.config.study import Study

# Listed here and not on the fields, where a change of mind would change code hashes and so discard stored counts.
ESSENTIAL = {
    "corpora.manifest": "Which texts do I already have?",
    "period.calibration.period": "Which of them stand for the period?",
    "period.calibration.modern": "Which stand for modern prose?",
    "models.model": "Which language model writes?",
    "models.backend": "Does it run on my machine or at a service?",
    "period.conditions.prompts": "What style is it told to write in?",
    "period.control": "Which instruction are the others compared with?",
    "period.workflows.premises": "What are the stories about?",
    "period.workflows.chapters": "How many chapters has each story?",
    "period.workflows.words_per_chapter": "How long is a chapter?",
    "features.sample.min_words": "How short a text is still measured?",
    "budget.max_cost": "How much may a run spend?",
}

_OPENING = """\
# Config reference

A study is described by the `config.yaml` in its folder. Most studies need only these twelve settings, which are starred
below. A name such as `period.control` means `control`, indented under `period`.

{essential}

The rest of this page lists every setting, with its default in brackets. The [glossary](glossary.md) explains the terms.

Paths start from the study's folder. One that starts with `resources/` and is not there means the file that periodlab
ships. An unknown or repeated key is an error. A value is read as it was typed: `4.10` and `no` stay text where text is
wanted, `010` is ten, and `yes`, `1:30` or `0x10` for a number is an error.

`--configfile` names other files to use, and nothing of the starter's config is added to them. A later file adds to an
earlier one's sections but replaces its lists, and `--config key=value` comes last.

<!-- Generated from the settings' docstrings by `python -m periodlab.config.reference`. -->
"""
_WORDS = {str: "text", int: "integer", float: "number", bool: "true or false", Path: "path"}


def reference_page() -> str:
    essential = "\n".join(
        f"- {question} {_link(f'`{key}`', key.rpartition('.')[0])}" for key, question in ESSENTIAL.items()
    )
    kinds: dict[str, list[type[Settings]]] = {}
    for block, places in _places().items():
        kinds.setdefault(places[0], []).append(block)
    sections = (line for place, found in kinds.items() for line in _section(place, found))
    return "\n".join([_OPENING.format(essential=essential), *sections])


def _places() -> dict[type[Settings], list[str]]:
    """Where each block can stand. It is described once, at the first of them."""
    places: dict[type[Settings], list[str]] = {}
    for path, block in blocks(Study):
        places.setdefault(block, []).append(".".join(path))
    return places


def _section(place: str, kinds: list[type[Settings]]) -> Iterator[str]:
    yield f"## `{place}`\n" if place else "## Top level\n"
    if len(kinds) > 1:
        yield from _by_backend(place, kinds)
        return
    if place:
        yield f"{_sentences(kinds[0].__doc__)}{_shape(place)}\n"
    if entries := list(_entries(place, kinds[0])):
        yield from [*entries, ""]


def _by_backend(place: str, kinds: list[type[Settings]]) -> Iterator[str]:
    """A setting that several back ends share is listed once, under all their names."""
    takers: dict[str, list[str]] = {}
    choices = []
    for kind in kinds:
        backend = kind.model_fields["backend"]
        choices.append(f"  - {_type(backend.annotation)}: {_sentences(backend.description)}")
        for entry in _entries(place, kind, skip={"backend"}):
            takers.setdefault(entry, []).append(_type(backend.annotation))
    yield f"{_sentences(Study.model_fields[place].description)}{_shape(place)}\n"
    yield from [f"- {_key(place, 'backend')} (required): One of these.", *choices]
    for names in dict.fromkeys(map(tuple, takers.values())):
        if len(names) < len(kinds):
            yield f"\nWith {' or '.join(names)}:\n"
        yield from (entry for entry, its in takers.items() if tuple(its) == names)
    yield ""


def _entries(place: str, block: type[Settings], skip: typing.Container[str] = ()) -> Iterator[str]:
    places, as_in_calibration = _places(), []
    for name, field in block.model_fields.items():
        inner = next(settings_in(field.annotation), None)
        if name in skip or (inner and _has_own_heading(f"{place}.{name}".lstrip("."), places[inner])):
            continue
        if block is Variant and name in Calibration.model_fields and not inner:
            as_in_calibration.append(f"`{name}`")
            continue
        note = _block_note(field, places[inner][0]) if inner else _note(field)
        yield f"- {_key(place, name)} ({note}): {_sentences(field.description)}"
    if as_in_calibration:
        yield f"- {', '.join(as_in_calibration)}: As in {_link('the main calibration', places[Calibration][0])}."


def _has_own_heading(key: str, places: list[str]) -> bool:
    """A block with several uses also gets an entry at each, to say what it is for there."""
    return places[0] == key and (len(places) == 1 or "." not in key)


def _shape(place: str) -> str:
    """What a heading does not show: that its block is one of a list, is required, or may be left out."""
    *path, name = place.split(".")
    field = next(block for at, block in blocks(Study) if list(at) == path).model_fields[name]
    if typing.get_origin(field.annotation) is list:
        return " This is a list, so you may give several."
    if len(_places()[next(settings_in(field.annotation))]) > 1:
        return ""
    return (
        " This section is required." if field.is_required() else " This section is optional." * (field.default is None)
    )


def _key(place: str, name: str) -> str:
    return f"★ **`{name}`**" if f"{place}.{name}" in ESSENTIAL else f"`{name}`"


def _link(text: str, place: str) -> str:
    return f"[{text}](#{place.replace('.', '')})"


def _sentences(docstring: str | None) -> str:
    return " ".join((docstring or "").split())


def _note(field: FieldInfo) -> str:
    """The default, and the type where the default does not show it."""
    kind, default = _type(field.annotation), _default(field)
    if not default:
        return kind
    if default == "required":
        return f"{kind}; required"
    others = [choice for choice in kind.split(", ") if choice != default]
    return f"{default}; or {', '.join(others)}" if kind.startswith("`") else default


def _block_note(field: FieldInfo, described_at: str) -> str:
    kind = "list of " * (typing.get_origin(field.annotation) is list) + _link("these settings", described_at)
    return "; ".join(filter(None, [kind, _default(field)]))


def _type(annotation: object) -> str:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return _type(arguments[0])
    if origin is typing.Literal:
        return ", ".join(f"`{value}`" for value in arguments)
    if origin in (typing.Union, UnionType):
        return " or ".join(dict.fromkeys(_type(argument) for argument in arguments if argument is not NoneType))
    if origin in (list, tuple):
        return f"list of {choices}" if (choices := _type(arguments[0])).startswith("`") else "list"
    return "mapping" if origin is dict else _WORDS[typing.cast(type, annotation)]


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = _as_typed(field.get_default(call_default_factory=True))
    return "" if value in (None, "", [], {}) else f"`{_yaml(value)}`"


def _as_typed(value: object) -> object:
    if isinstance(value, list | tuple):
        return list(map(_as_typed, value))
    if isinstance(value, Settings):
        given = value.model_dump(mode="json", exclude_unset=True)
        return given["name"] if list(given) == ["name"] else given
    return to_jsonable_python(value)


def _yaml(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_yaml(item)}" for key, item in value.items()) + "}"
    return value if isinstance(value, str) and value.isprintable() else json.dumps(value)


if __name__ == "__main__":
    print(reference_page(), end="")
