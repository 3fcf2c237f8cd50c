"""The job that writes one shard of a workflow's novels."""

from pathlib import Path

from periodlab.config.generation import Assignment
from periodlab.config.models import Device
from periodlab.core.job import run_job
from periodlab.llm.client import Client
from periodlab.studies.period.generate.novel import Novel, save_novels
from periodlab.studies.period.generate.strategies import drafts, write_novel


def write(assignment: Assignment, shard: int, store: Path, device: Device, novels: Path) -> None:
    """Write the novels of one shard, counted from 0, asking the model only for what the store lacks."""
    workflow = assignment.workflow
    if not 0 <= shard < workflow.shards:
        raise ValueError(f"shards are counted from 0 to {workflow.shards - 1}, not {shard}")
    label = f"{workflow.name} novels" + (f", shard {shard + 1} of {workflow.shards}" if workflow.shards > 1 else "")
    with Client(assignment.model, store, device, label) as client:
        written: list[Novel] = client.run(map(write_novel, drafts(assignment, shard)))
    save_novels(novels, written)


if __name__ == "__main__":
    run_job(write)
