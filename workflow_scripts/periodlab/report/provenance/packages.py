"""The job that records which packages an env resolved to."""

import json
import sys
from importlib.metadata import distributions
from pathlib import Path

from periodlab.core.job import run_job
from periodlab.core.tables import write_rows


def record_packages(table: Path) -> None:
    records = (json.loads(path.read_bytes()) for path in Path(sys.prefix, "conda-meta").glob("*.json"))
    rows = [{"installer": "conda", **record} for record in records]
    rows += [
        {"installer": "pip", "name": package.name, "version": package.version}
        for package in distributions()
        if (package.read_text("INSTALLER") or "").strip() == "pip"
    ]
    write_rows(table, ["name", "version", "build", "installer"], sorted(rows, key=lambda row: row["name"]))


if __name__ == "__main__":
    run_job(record_packages)
