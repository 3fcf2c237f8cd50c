"""Loads a model, if it is one that the slot cache serves exactly."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig
from transformers.utils import logging

from periodlab.config.models import Device, TransformersModel
from periodlab.core.errors import UserError
from periodlab.layout import locate
from periodlab.llm.local.attention import ATTENTION
from periodlab.llm.local.memory import is_out_of_memory
from periodlab.llm.local.packing import pack
from periodlab.llm.weights import ADAPTER_FILES, MODEL_FILES, Weights, local_folder

# A test compares each of these with `generate`. Others may keep state, or shape attention, in ways we cannot see.
ARCHITECTURES = (
    *("gemma", "gemma3_text", "gpt2", "gpt_neox", "granite", "llama", "mistral"),
    *("olmo2", "olmo3", "phi3", "qwen2", "qwen3", "smollm3"),
)
ELSEWHERE = "run it with `backend: vllm` or `backend: server`"


def read_window(model: TransformersModel, revision: str) -> int:
    """The most tokens that a prompt and its reply may hold. Refuses a model before its weights are fetched."""
    with reading(model.model, revision, ["config.json"]) as folder:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    if config.model_type not in ARCHITECTURES:
        raise UserError(f"`backend: transformers` does not serve {model.model} ({config.model_type}); {ELSEWHERE}")
    window: int = min(model.context_tokens, config.max_position_embeddings)
    rope = getattr(config, "rope_parameters", None) or {}
    # Past this length, LongRoPE encodes every position anew, for the whole batch.
    if rope.get("rope_type") == "longrope" and window > (limit := rope["original_max_position_embeddings"]):
        raise UserError(
            f"{model.model} changes its position encoding after {limit} tokens; "
            f"set `context_tokens: {limit}`, or {ELSEWHERE}"
        )
    return window


def load_tokenizer(model: TransformersModel, revision: str) -> Any:
    with reading(model.model, revision, MODEL_FILES) as folder:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    if not tokenizer.chat_template:
        raise UserError(f"{model.model} has no chat template; choose an instruction-tuned model")
    return tokenizer


def precision_options(precision: str) -> dict[str, Any]:
    """What `from_pretrained` needs for bf16, fp32 or nf4."""
    options: dict[str, Any] = {"dtype": torch.float32 if precision == "fp32" else torch.bfloat16}
    if precision == "nf4":
        options["quantization_config"] = BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=torch.bfloat16
        )
    return options


def load_weights(model: TransformersModel, revision: str, device: Device, attention: str | None = None) -> Any:
    if device == "cuda" and not torch.cuda.is_available():
        raise UserError("`device` is cuda, but this job sees no CUDA GPU; give it one, or set `device: cpu`")
    logging.disable_progress_bar()
    with reading(model.model, revision, MODEL_FILES) as folder:
        network, report = AutoModelForCausalLM.from_pretrained(
            folder,
            device_map=device,
            attn_implementation=attention,
            trust_remote_code=False,
            use_safetensors=True,
            output_loading_info=True,
            **precision_options(model.precision),
        )
        # transformers would fill them with random numbers.
        if report["missing_keys"]:
            raise ValueError(f"it has no weights for {min(report['missing_keys'])}")
    return network


def load_network(model: TransformersModel, revision: str, adapter_revision: str, device: Device) -> Any:
    network = load_weights(model, revision, device, ATTENTION)
    if model.adapter:
        network = _adapt(network, model.adapter, adapter_revision)
    if device == "cpu":
        pack(network)
    return network.eval()


def _adapt(network: Any, adapter: str, revision: str) -> Any:
    """Apply the adapter unmerged: merging would round much of it away in bf16, and more in NF4."""
    from peft import PeftConfig, PeftModel

    with reading(adapter, revision, ADAPTER_FILES) as folder, warnings.catch_warnings():
        config = PeftConfig.from_pretrained(folder)
        # The other kinds act on the prompt, through a wrapper that the batch does not call.
        if config.peft_type != "LORA" or config.alora_invocation_tokens:
            raise UserError(f"{adapter} is not a plain LoRA or DoRA adapter; serve it, and use `backend: server`")
        warnings.filterwarnings("error", ".*missing adapter keys")
        return PeftModel.from_pretrained(network, folder, torch_device=str(network.device)).get_base_model()


@contextmanager
def reading(name: str, revision: str, files: list[str]) -> Iterator[str]:
    """Gives the folder to load from, and explains failures. Given a hub id, transformers would ask the network."""
    folder = local_folder(Weights(name if revision else str(locate(Path(name))), revision), files)
    try:
        yield str(folder)
    except (OSError, ValueError, RuntimeError, MemoryError, SafetensorError, UserWarning) as error:
        if is_out_of_memory(error):
            raise UserError(f"{name} does not fit in memory; set `precision: nf4`, or give the job more") from error
        cause = str(error).strip().partition("\n")[0][:200]
        raise UserError(
            f"Cannot load {name} ({cause}); check that its files are whole and belong together, or {ELSEWHERE}"
        ) from error
