"""A user's table of sources and rewrites."""

from dataclasses import dataclass
from pathlib import Path

from periodlab.core.errors import UserError
from periodlab.corpus.listing.spreadsheets import read_rows
from periodlab.layout import locate

_FAITHFUL = ("", "none", "no", "false", "0", "ok", "faithful", "-")


@dataclass(frozen=True)
class LabelledPair:
    # As a spreadsheet counts them.
    row: int
    source: str
    rewrite: str
    # `none` for a faithful pair; empty in a table without labels.
    fault: str


def read_pairs(path: Path) -> list[LabelledPair]:
    rows = read_rows(locate(path), ("source", "rewrite", "fault"), "source")
    if not any("rewrite" in row.cells for row in rows):
        raise UserError(f"{path} has no rewrites; it needs the columns `source` and `rewrite`, and a row for each pair")
    labelled = any("fault" in row.cells for row in rows)
    pairs = []
    for row in rows:
        if missing := [name for name in ("source", "rewrite") if name not in row.cells]:
            raise row.error(f"its `{missing[0]}` is empty; fill it in, or remove the row")
        fault = " ".join(row.cells.get("fault", "").casefold().split())
        label = "none" if labelled and fault in _FAITHFUL else fault
        pairs.append(LabelledPair(row.number, row.cells["source"], row.cells["rewrite"], label))
    return pairs
