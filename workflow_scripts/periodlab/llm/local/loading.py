"""Loads a model's config, chat template, weights and adapter, and explains what stops it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoTokenizer,
    BitsAndBytesConfig,
    GenerationConfig,
)

from periodlab.config.models import Device, TransformersModel, WeightsModel
from periodlab.core.errors import UserError
from periodlab.layout import locate
from periodlab.llm.local.chat_template import Chat
from periodlab.llm.local.devices import dtype_of, if_out_of_memory, prepare
from periodlab.llm.weights import ADAPTER_FILES, ELSEWHERE, MODEL_FILES, Weights, local_folder

# Tests compare each of these, under our own attention, with the library's. Others may keep state, or shape attention,
# in ways that we cannot see, so they run as the library runs them, in padded batches.
ARCHITECTURES = (
    *("gemma", "gemma3_text", "gpt2", "gpt_neox", "granite", "llama", "mistral"),
    *("olmo2", "olmo3", "phi3", "qwen2", "qwen3", "smollm3"),
)


def load_config(model: WeightsModel, commit: str) -> Any:
    """`commit` is a hub commit, or empty for a folder, as everywhere in this module."""
    with reading(model.model, commit, ["config.json"]) as folder:
        return AutoConfig.from_pretrained(folder, trust_remote_code=False)


def window_of(config: Any, wanted: int) -> int:
    """`wanted` tokens, or as many as the model has positions for. Recurrent models have no such limit."""
    limit = getattr(config.get_text_config(), "max_position_embeddings", None) or 0
    return min(wanted, limit) if limit > 0 else wanted


def switches_encoding(config: Any, window: int) -> bool:
    """Whether the model has LongRoPE, which encodes a whole batch's positions anew once one row is long enough."""
    rope = getattr(config.get_text_config(), "rope_parameters", None) or {}
    return rope.get("rope_type") == "longrope" and window > rope["original_max_position_embeddings"]


def is_tested(config: Any, window: int) -> bool:
    """Whether our own attention gives this model's own results on up to `window` tokens."""
    return config.model_type in ARCHITECTURES and not switches_encoding(config, window)


def load_tokenizer(name: str, commit: str) -> Any:
    with reading(name, commit, MODEL_FILES) as folder:
        # Mistral's own tokenizer, which transformers prefers where it is installed, takes no chat template.
        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False, mistral_format=False)


def load_chat(model: WeightsModel, commit: str) -> Chat:
    """The model's chat template and stop tokens, without its weights."""
    tokenizer = load_tokenizer(model.model, commit)
    with reading(model.model, commit, MODEL_FILES) as folder:
        if (Path(folder) / "generation_config.json").exists():
            return Chat(model, tokenizer, GenerationConfig.from_pretrained(folder))
    return Chat(model, tokenizer, GenerationConfig.from_model_config(load_config(model, commit)))


def precision_options(precision: str, device: str = "cpu") -> dict[str, Any]:
    """The arguments of `from_pretrained` that give a precision on a device."""
    options: dict[str, Any] = {"dtype": dtype_of(precision, device)}
    if precision == "nf4":
        options["quantization_config"] = BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=options["dtype"]
        )
    return options


def language_model_class(config: Any) -> Any:
    """Some language models, such as Mistral Small, are listed only with the vision tower that we leave unused."""
    return AutoModelForCausalLM if type(config) in MODEL_FOR_CAUSAL_LM_MAPPING else AutoModelForImageTextToText


def load_weights(
    model: TransformersModel, commit: str, device: Device, attention: str | None = None, auto_class: Any = None
) -> Any:
    """The network, as a language model unless `auto_class` names another of transformers' kinds."""
    prepare(device)
    auto_class = auto_class or language_model_class(load_config(model, commit))
    with reading(model.model, commit, MODEL_FILES) as folder:
        network, report = auto_class.from_pretrained(
            folder,
            device_map=device,
            attn_implementation=attention,
            trust_remote_code=False,
            use_safetensors=True,
            output_loading_info=True,
            **precision_options(model.precision, device),
        )
        # transformers would fill them with random numbers.
        if report["missing_keys"]:
            raise ValueError(f"it has no weights for {min(report['missing_keys'])}")
    return network


def apply_adapter(network: Any, adapter: str, commit: str) -> Any:
    """Apply the adapter unmerged: merging would round much of it away in bf16, and more in NF4."""
    from peft import PeftConfig, PeftModel

    with reading(adapter, commit, ADAPTER_FILES) as folder, warnings.catch_warnings():
        config = PeftConfig.from_pretrained(folder)
        # The other kinds act on the prompt, through a wrapper that the batch does not call.
        if config.peft_type != "LORA" or config.alora_invocation_tokens:
            raise UserError(f"{adapter} is not a plain LoRA or DoRA adapter; serve it, and use `backend: server`")
        warnings.filterwarnings("error", ".*missing adapter keys")
        return PeftModel.from_pretrained(network, folder, torch_device=str(network.device)).get_base_model()


@contextmanager
def reading(name: str, commit: str, files: list[str]) -> Iterator[str]:
    """Gives the folder to load from, and explains failures. Given a hub id, transformers would ask the network."""
    folder = local_folder(Weights(name if commit else str(locate(Path(name))), commit), files)
    try:
        with if_out_of_memory(f"{name} does not fit in memory; give the job more, or choose a smaller `precision`"):
            yield str(folder)
    except (OSError, ValueError, RuntimeError, SafetensorError, UserWarning) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise UserError(
            f"Cannot load {name} ({cause}); check that its files are whole and belong together, or {ELSEWHERE}"
        ) from error
