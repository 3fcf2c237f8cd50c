"""From config files to a checked `Study`, or to one line that names the fault."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import reduce
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from periodlab.config.base import blocks
from periodlab.config.study import Study
from periodlab.core.decoding import decode
from periodlab.core.errors import Excluded, UserError
from periodlab.layout import ROOT

STARTER = ROOT / "config.yaml"
USING_STARTER = "There is no config.yaml here, so the starter's is used"
_SHAPES = {"list_type": "a list, such as [a, b]", "tuple_type": "a pair, such as [1837, 1900]"}


def default_config() -> Path:
    """The config in the current folder, or else the starter's, unless another was plainly meant."""
    if (own := Path("config.yaml")).exists():
        return own
    for misnamed in Path().iterdir():
        if re.fullmatch(r"config\.(ya?ml)?(\.?txt)?", misnamed.name.lower()) and _is_study(misnamed):
            raise UserError(f"there is no config.yaml here; rename {misnamed}, or name it with --configfile")
    for parent in Path.cwd().parents:
        if parent != ROOT and _is_study(parent / own):
            raise UserError(f"this folder is inside the study in {parent}; run from there, or name it with --directory")
    return STARTER


def _is_study(path: Path) -> bool:
    with suppress(OSError, Excluded):
        return bool(re.search("^(period|simulation):", decode(path.read_bytes()), re.MULTILINE))
    return False


def load_study(
    files: Sequence[Path], overrides: Mapping[str, Any] | None = None, parent_files: Sequence[Path] = ()
) -> Study:
    """Merge as Snakemake does: later mappings add to earlier ones, and lists replace them.

    `overrides` may hold Snakemake's own reading of `files`, which gives way to ours. In a module they come from the
    parent workflow, whose config files are `parent_files`.
    """
    added = _beyond(overrides, reduce(_merge, map(_read_as_snakemake, files), {})) if overrides else {}
    settings: Any = reduce(_merge, (*map(_read, files), added), {})
    source = ", ".join(map(str, files)) or "config"
    try:
        study = Study.model_validate(settings)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, and is the more useful report.
        first = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
        raise UserError(f"{source}: {_describe(first, settings)}") from error
    misread = {pair for path in parent_files for pair in _misread(path)}
    for key, given, taken in _leaves(added, study.model_dump()):
        retyped = isinstance(given, bool) and not isinstance(taken, bool)
        if retyped or (isinstance(given, float) and isinstance(taken, str)) or (key, given) in misread:
            raise UserError(
                f"{source}: YAML read `{key}` as {given}, which may not be what was typed; put it in quotes"
            )
    return study


class _Loader(yaml.SafeLoader):
    """Leaves each value as the text that was typed, for its setting to interpret, and refuses a repeated key.

    YAML by itself reads 4.10 as 4.1, 010 as 8, 1:30 as 90 and `no` as false, and keeps the last of two keys.
    """

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        tag: str = super().resolve(kind, value, implicit)
        changes = tag.endswith((":bool", ":int", ":float", ":timestamp", ":value"))
        return self.DEFAULT_SCALAR_TAG if changes and not re.fullmatch(r"0|-?[1-9][0-9]*", value) else tag

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in keys[:index]:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` is set twice", problem_mark=key.start_mark)
        return node


def _read_as_snakemake(path: Path, loader: Any = yaml.SafeLoader) -> Any:
    """With `yaml.BaseLoader`, each value is left as text."""
    with suppress(OSError, ValueError, yaml.YAMLError):
        return yaml.load(path.read_text(encoding="utf-8"), loader)
    return {}


def _beyond(layer: Any, base: Any) -> Any:
    """What `layer` adds to `base`."""
    if not (isinstance(base, Mapping) and isinstance(layer, Mapping)):
        return layer
    return {key: _beyond(value, base.get(key)) for key, value in layer.items() if key not in base or value != base[key]}


def _leaves(first: Any, second: Any, key: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each plain value of `first`, with its key and the value that `second` has in its place."""
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        for name in first.keys() & second.keys():
            yield from _leaves(first[name], second[name], name)
    elif isinstance(first, list) and isinstance(second, list | tuple):
        for pair in zip(first, second, strict=False):
            yield from _leaves(*pair, key)
    elif isinstance(first, str | int | float):
        yield key, first, second


def _misread(path: Path) -> Iterator[tuple[str, Any]]:
    """The keys and values of the numbers that YAML took as octal, hexadecimal, binary or base 60."""
    for key, value, text in _leaves(_read_as_snakemake(path), _read_as_snakemake(path, yaml.BaseLoader)):
        if not isinstance(value, str) and re.match(r"[-+]?(0[\dxb_]|.*:)", str(text)):
            yield key, value


def _read(path: Path) -> Mapping[str, Any]:
    try:
        settings = yaml.load(decode(path.read_bytes()).replace("\N{NO-BREAK SPACE}", " "), _Loader)
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}); check its path") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"{path}{line}: {error.problem}; check the indentation and quotes there") from error
    except (yaml.YAMLError, Excluded) as error:
        raise UserError(f"{path} is not plain text; save it as UTF-8 text") from error
    if not isinstance(settings, dict):
        raise UserError(f"{path} holds no settings; it needs lines of the form `key: value`")
    return settings


def _merge(base: Any, layer: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(layer, Mapping)):
        return layer
    return {**base, **{key: _merge(base.get(key), value) for key, value in layer.items()}}


def _describe(error: ErrorDetails, settings: Any) -> str:
    place, keys, value = "", [], settings
    absent = error["loc"][-1] if error["type"] == "missing" else None
    for step in error["loc"]:
        if isinstance(value, list) and isinstance(step, int):
            value = value[step]
            place += f"[{value.get('name', step + 1) if isinstance(value, dict) else step + 1}]"
        elif isinstance(value, Mapping) and (step in value or step == absent):
            value = value.get(step)
            place += f".{step}"
            keys.append(str(step))
    place = place.lstrip(".")
    if error["type"] == "extra_forbidden":
        # In braces, a comma in a value starts a key that has none.
        advice = "put a value that has a comma in quotes" if error["input"] is None else _suggestion(keys)
        return f"unknown key `{place}`; {advice}"
    if error["type"] == "missing":
        return f"`{place}` is missing; add it"
    if error["type"] == "value_error":
        return f"{place}{place and ': '}{error['ctx']['error']}"
    if error["type"] == "string_pattern_mismatch":
        return f"`{place}` is {error['input']!r}; use only letters, digits, `_`, `-` and `.`"
    if shape := _SHAPES.get(error["type"]):
        return f"`{place}` takes {shape}; put its values in square brackets, or each on a line after a dash"
    shown = "" if isinstance(error["input"], dict) else f" is {error['input']!r}"
    return f"`{place}`{shown}: {error['msg'][0].lower()}{error['msg'][1:]}"


def _suggestion(keys: list[str]) -> str:
    *parents, key = keys
    everywhere = [(path, name) for path, block in blocks(Study) for name in block.model_fields]
    here = list(dict.fromkeys(name for path, name in everywhere if list(path) == parents and name != key))
    homes = [path for path, name in everywhere if name == key and list(path) != parents]
    # One level off is a slip of indentation.
    nearby = [path for path in homes if list(path[:-1]) == parents or list(path) == parents[:-1]]
    if not nearby and (close := get_close_matches(key.lower(), here, n=1, cutoff=0.7)):
        return f"did you mean `{close[0]}`?"
    for path in [*nearby, *homes]:
        return f"it belongs under `{'.'.join(path)}`" if path else "it belongs at the top level"
    return f"remove it, or use one of {', '.join(here)}"
