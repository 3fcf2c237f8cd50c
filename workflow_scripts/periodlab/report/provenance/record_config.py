"""The job that records the config with every default filled in."""

import json
from pathlib import Path
from typing import Any

from periodlab.core.files import write_text
from periodlab.core.job import run_job


def record_settings(settings: dict[str, Any], record: Path) -> None:
    write_text(record, json.dumps(settings, indent=2, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    run_job(record_settings)
