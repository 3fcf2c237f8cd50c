"""Loads the frozen model that an adapter is trained on."""

from typing import Any

from transformers import AutoConfig

from periodlab.config.models import Device, TransformersModel
from periodlab.core.errors import UserError
from periodlab.llm.local.loading import ARCHITECTURES, load_weights, reading
from periodlab.llm.weights import MODEL_FILES
from periodlab.studies.adapter.training.sequence_packing import ATTENTION


def load_base(model: TransformersModel, revision: str, device: Device) -> Any:
    """Embeddings stay in bf16. In fp32, as `prepare_model_for_kbit_training` has them, they take gigabytes more."""
    with reading(model.model, revision, MODEL_FILES) as folder:
        # Others may carry state from token to token, and so from one packed example to the next.
        if (kind := AutoConfig.from_pretrained(folder, trust_remote_code=False).model_type) not in ARCHITECTURES:
            raise UserError(f"{model.model} ({kind}) cannot be trained; choose a base of {', '.join(ARCHITECTURES)}")
    network = load_weights(model, revision, device, ATTENTION)
    # PEFT names the base by this, which would otherwise be a folder in this computer's cache.
    network.name_or_path = model.model
    return network
