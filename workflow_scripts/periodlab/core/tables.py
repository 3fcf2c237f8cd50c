"""CSV output in which text stays text when a spreadsheet opens it."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from periodlab.core.files import atomic

if TYPE_CHECKING:
    import pandas as pd

# Opens the `note` of a row that has no result.
NOT_APPLICABLE = "not applicable: "

Row = dict[str, object]

_NAME_COLUMNS = (
    *("id", "corpus", "group", "author", "title", "genre", "workflow", "condition", "control", "pair", "premise"),
    *("replicate", "wording", "persona", "variant", "train", "test", "model", "reference", "control_id"),
    *("label", "first", "second"),
)
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

# No cell is too long to read: the size of a user's table is limited instead.
csv.field_size_limit(2**31 - 1)


def escape(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(map(escape, columns))
        writer.writerows([escape(row.get(column)) for column in columns] for row in rows)


def read_cells(path: Path) -> list[dict[str, str]]:
    """The rows that `write_rows` wrote, as text, without pandas."""
    with path.open(encoding="utf-8", newline="") as lines:
        return [{column: unescape(cell) for column, cell in row.items()} for row in csv.DictReader(lines)]


def write_table(path: Path, table: pd.DataFrame) -> None:
    cells = table.astype(object).where(table.notna(), None)
    columns = [str(column) for column in table.columns]
    write_rows(path, columns, (dict(zip(columns, row, strict=True)) for row in cells.to_numpy()))


def read_table(path: Path) -> pd.DataFrame:
    """Read back a table of ours. Names stay text, even `NA`, `None` or `1847`."""
    import pandas as pd

    table = pd.read_csv(path, dtype=dict.fromkeys(_NAME_COLUMNS, "str"), keep_default_na=False, na_values=[""])
    for column in (name for name in table.columns if table[name].dtype == "str"):
        table[column] = table[column].map(unescape, na_action="ignore")
    return table
