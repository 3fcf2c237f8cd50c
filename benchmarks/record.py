"""Runs one benchmark, and replaces its rows in the table."""

import importlib
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from periodlab.core.tables import read_cells, write_rows

COLUMNS = ("name", "ours", "baseline", "unit", "ratio", "target", "benchmark")


def record(name: str, table: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        results = importlib.import_module(f"benchmarks.{name}").run(Path(folder))
    earlier = read_cells(table) if table.exists() else []
    rows: list[dict[str, Any]] = [row for row in earlier if row["benchmark"] != name]
    for result in results:
        print(f"  {result}", flush=True)
        rows.append(asdict(result) | {"ratio": round(result.ratio, 3), "benchmark": name})
    write_rows(table, COLUMNS, rows)


if __name__ == "__main__":
    record(sys.argv[1], Path(sys.argv[2]))
