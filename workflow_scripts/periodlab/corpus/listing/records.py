"""The rows of a JSON, JSON Lines or Parquet file, with every value as text."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from periodlab.core.decoding import decode
from periodlab.core.errors import Excluded, UserError

SUFFIXES = (".json", ".jsonl", ".ndjson", ".parquet")

# Each row's number, and its filled cells by column.
Records = dict[int, dict[str, str]]


def read_records(path: Path, max_bytes: int) -> Records:
    """A nested key becomes a column such as `meta.model`, and a chat's turns one such as `messages.assistant`."""
    try:
        values = _parquet(path, max_bytes) if path.suffix.lower() == ".parquet" else _json(path)
        return {number: cells for number, value in values if (cells := _flat(value))}
    except (Excluded, RecursionError) as error:
        raise UserError(f"{path} is not readable JSON; save it again as UTF-8, with a record for each story") from error


def _parquet(path: Path, max_bytes: int) -> Iterator[tuple[int, Any]]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            if sum(group.total_byte_size for group in groups) > max_bytes:
                raise UserError(f"{path} unpacks to over {max_bytes // 10**6} MB; split it into several tables")
            return enumerate(file.read(use_threads=False).to_pylist(), 1)
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"{path} is not a readable Parquet file; save it again") from error


def _json(path: Path) -> Iterator[tuple[int, Any]]:
    """One value or many in a row, whatever the suffix says. Those of JSON Lines are numbered by their line."""
    text, decoder = decode(path.read_bytes()), json.JSONDecoder(strict=False)
    values: list[tuple[int, Any]] = []
    line, counted, at = 1, 0, 0
    while True:
        while text[at : at + 1].isspace():
            at += 1
        if at == len(text):
            return enumerate(_listed(values[0][1]), 1) if len(values) == 1 else iter(values)
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise UserError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}); mend or delete it") from error
        values.append((line, value))


def _listed(value: Any) -> list[Any]:
    """The records in the shapes that programs save a table in."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    parts = list(value.values())
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]
    if parts and all(isinstance(part, dict) for part in parts):
        # pandas saves a table by column, with each row's number as a key.
        if all(key.isdigit() for part in parts for key in part):
            return [{column: cells.get(key) for column, cells in value.items()} for key in parts[0]]
        return [{"id": key} | part for key, part in value.items()]
    lists = [part for part in parts if isinstance(part, list) and part]
    if len(lists) == len(parts) > 1 and len(set(map(len, lists))) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]
    tables = [part for part in lists if isinstance(part[0], dict) and _speaker(part[0]) is None]
    if len(tables) == 1 or len(lists) == len(parts) == 1:
        return list((tables or lists)[0]) if tables or isinstance(lists[0][0], str) else [value]
    if len(parts) > 2 and all(isinstance(part, str) and len(part) > 500 for part in parts):
        return [{"id": key, "text": part} for key, part in value.items()]
    return [value]


def _speaker(value: dict[str, Any]) -> str | None:
    return next(
        (str(value[key]) for key in ("role", "from") if key in value and {"content", "value"} & set(value)), None
    )


def _flat(record: Any) -> dict[str, str]:
    cells: defaultdict[str, list[str]] = defaultdict(list)

    def visit(name: str, value: Any) -> None:
        if isinstance(value, dict) and (speaker := _speaker(value)):
            visit(f"{name}.{speaker}", value.get("content", value.get("value")))
        elif isinstance(value, dict):
            for key, inner in value.items():
                visit(f"{name}.{key}", inner)
        elif isinstance(value, list):
            for inner in value:
                visit(name, inner)
        # NaN is unequal to itself.
        elif value is not None and value == value and not isinstance(value, bytes) and (text := str(value).strip()):
            cells[name[1:] or "text"].append(text.encode(errors="replace").decode())

    visit("", record)
    return {name: "\n\n".join(parts) for name, parts in cells.items()}
