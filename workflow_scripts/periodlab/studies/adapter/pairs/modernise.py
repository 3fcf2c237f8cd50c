"""The job that makes a modern source for each target."""

from pathlib import Path

from periodlab.config.adapter import Modernising
from periodlab.config.models import Device, Model
from periodlab.core.job import run_job
from periodlab.llm.client import Client
from periodlab.studies.adapter.pairs.moderniser import Moderniser, list_tasks
from periodlab.studies.adapter.records import Dropped, Pair, Target, read_records, write_records


def modernise(
    targets: Path,
    settings: Modernising,
    model: Model,
    store: Path,
    device: Device,
    pairs: Path,
    unusable: Path,
    ablation: bool = False,
) -> None:
    """Write the pairs, and the replies that made none. `ablation` takes the first register alone."""
    tasks = list_tasks(read_records(targets, Target), settings, ablation)
    with Client(model, store, device, "ablation's pairs" if ablation else "pairs") as client:
        outcomes = client.run(map(Moderniser(settings, model).modernise, tasks))
    write_records(pairs, (outcome for outcome in outcomes if isinstance(outcome, Pair)))
    write_records(unusable, (outcome for outcome in outcomes if isinstance(outcome, Dropped)))


if __name__ == "__main__":
    run_job(modernise)
