"""The job that pins a model and downloads it, for compute nodes that have no network."""

import json
from pathlib import Path

from periodlab.config.models import Model, WeightsModel
from periodlab.core.files import write_text
from periodlab.core.job import run_job
from periodlab.llm.weights import ADAPTER_FILES, MODEL_FILES, find_weights, local_folder


def fetch(model: Model, store: Path, record: Path, offline_jobs: bool = False) -> None:
    """Pin the model's revision in the store, download weights that are newly pinned, and record what they are.

    Weights that were pinned before may never be needed, so they are fetched only for `offline_jobs`.
    """
    facts = {"model": model.model, "revision": model.revision or ""}
    if isinstance(model, WeightsModel):
        base, adapter = find_weights(model, store, download=True)
        if offline_jobs:
            local_folder(base, MODEL_FILES)
            local_folder(adapter, ADAPTER_FILES)
        facts["revision"] = base.revision
        if model.adapter:
            facts |= {"adapter": model.adapter, "adapter_revision": adapter.revision}
    write_text(record, json.dumps(facts, indent=2) + "\n")


if __name__ == "__main__":
    run_job(fetch)
