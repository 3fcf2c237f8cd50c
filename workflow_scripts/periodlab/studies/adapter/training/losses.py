"""The job that tabulates how each adapter's training went."""

import json
from pathlib import Path

from periodlab.core.job import run_job
from periodlab.core.tables import write_rows


def tabulate(records: list[Path], training: Path, summary: Path) -> None:
    """One row for each step and each held-out loss, and one row for each adapter."""
    steps, adapters = [], []
    for record in (json.loads(path.read_bytes()) for path in records):
        name, history, held_out = {"adapter": record["name"]}, record["training"]["steps"], record["held_out"]
        steps += [
            name | {"split": "held_out", "step": 0, "loss": held_out["before"]},
            *(name | {"split": "training"} | step for step in history),
            name | {"split": "held_out", "step": len(history), "loss": held_out["after"]},
        ]
        totals = {"steps": len(history), "tokens": sum(step["tokens"] for step in history)}
        adapters.append(name | record["training"] | totals | {f"held_out_{key}": held_out[key] for key in held_out})
    write_rows(training, ("adapter", "split", "step", "loss", "tokens", "learning_rate"), steps)
    columns = ("adapter", "pairs", "too_long", "steps", "tokens", "held_out_pairs", "held_out_before", "held_out_after")
    write_rows(summary, columns, adapters)


if __name__ == "__main__":
    run_job(tabulate)
