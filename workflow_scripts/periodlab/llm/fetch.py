"""The job that pins a model and downloads it, for compute nodes that have no network."""

import json
import os
from functools import partial
from importlib import import_module
from pathlib import Path

from periodlab.config.models import Model, WeightsModel
from periodlab.core.errors import UserError
from periodlab.core.files import write_text
from periodlab.core.job import run_job
from periodlab.llm.weights import ADAPTER_FILES, ELSEWHERE, MODEL_FILES, find_weights, local_folder


def fetch(model: Model, store: Path, record: Path, offline_jobs: bool = False, causal: bool = False) -> None:
    """Pin the model's revision in the store, download weights that are newly pinned, and record what they are.

    Weights that were pinned before may never be needed, so they are fetched only for `offline_jobs`.
    `causal` says that it is to write or judge text, unlike a classifier or an embedding model.
    """
    facts = {"model": model.model, "revision": model.revision or ""}
    if isinstance(model, WeightsModel):
        check = partial(_require_loadable, model.model, causal) if model.backend == "transformers" else None
        base, adapter = find_weights(model, store, download=True, check=check)
        if offline_jobs:
            local_folder(base, MODEL_FILES)
            local_folder(adapter, ADAPTER_FILES)
        facts["revision"] = base.revision
        if model.adapter:
            facts |= {"adapter": model.adapter, "adapter_revision": adapter.revision}
    write_text(record, json.dumps(facts, indent=2) + "\n")


def _require_loadable(name: str, causal: bool, config: Path) -> None:
    """Refuse, before its weights are downloaded, a model for which transformers has no code."""
    # It would say that this env has no torch.
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
    # By its full name: asked for this module, the package would insist on torch.
    tables = import_module("transformers.models.auto.modeling_auto")
    kind = json.loads(config.read_bytes()).get("model_type")
    if kind not in tables.CONFIG_MAPPING_NAMES:
        raise UserError(f"{name} ({kind}) needs code of its own, which is never run; choose another, or {ELSEWHERE}")
    writers = tables.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES | tables.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES
    if causal and kind not in writers:
        raise UserError(f"{name} ({kind}) is not a causal language model; choose another")


if __name__ == "__main__":
    run_job(fetch)
