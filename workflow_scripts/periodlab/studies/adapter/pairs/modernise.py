"""The job that makes a modern source for each target."""

from collections import Counter
from pathlib import Path

from periodlab.config.adapter import Modernising
from periodlab.config.models import Device, Model
from periodlab.core.errors import UserError
from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.llm.client import Client
from periodlab.studies.adapter.pairs.moderniser import Dropped, Moderniser, list_tasks
from periodlab.studies.adapter.records import Pair, Target, read_records, write_records


def modernise(
    targets: Path,
    settings: Modernising,
    model: Model,
    store: Path,
    device: Device,
    pairs: Path,
    dropped: Path,
    ablation: bool = False,
) -> None:
    """Write the pairs, and count by reason those that were dropped. `ablation` takes the first register alone."""
    tasks = list_tasks(read_records(targets, Target), settings, ablation)
    label = "ablation's pairs" if ablation else "pairs"
    with Client(model, store, device, label) as client:
        outcomes = client.run(map(Moderniser(settings, model).modernise, tasks))
    kept = [outcome for outcome in outcomes if isinstance(outcome, Pair)]
    losses = [(task, outcome) for task, outcome in zip(tasks, outcomes, strict=True) if isinstance(outcome, Dropped)]
    reasons = Counter(loss.reason for _, loss in losses)
    why = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
    if empty := {task.target.set for task in tasks} - {pair.set for pair in kept}:
        raise UserError(
            f"{model.name} made no usable pair for the {min(empty)} set ({why}); "
            "choose a stronger `adapter.modernising.model`, or raise the number of targets"
        )
    print(f"{label}: kept {len(kept):,} of {len(tasks):,}" + (f" (dropped: {why})" if why else ""))
    columns = ("set", "kind", "register", "step", "reason")
    rows: dict[tuple[str, ...], list[Dropped]] = {}
    for task, loss in losses:
        rows.setdefault((task.target.set, task.target.kind, task.register, loss.step, loss.reason), []).append(loss)
    write_rows(
        dropped,
        (*columns, "count", "example"),
        (
            dict(zip(columns, cells, strict=True)) | {"count": len(alike), "example": alike[0].reply}
            for cells, alike in sorted(rows.items())
        ),
    )
    write_records(pairs, kept)


if __name__ == "__main__":
    run_job(modernise)
