"""Models with random weights, made without the network."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast

from periodlab.config.models import Device

TEMPLATE = (
    "<s>{% for message in messages %}{{ message.role }}:{{ message.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}assistant:{% endif %}"
)


def byte_tokenizer() -> Any:
    """One token for each byte. Like Llama's, it adds BOS, has a template that does so too, and has no pad token."""
    entries = ["<s>", "</s>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    core = Tokenizer(models.BPE({entry: number for number, entry in enumerate(entries)}, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 0)])
    return PreTrainedTokenizerFast(tokenizer_object=core, bos_token="<s>", eos_token="</s>", chat_template=TEMPLATE)


def save_random_model(config: Any, folder: Path, device: Device) -> None:
    """Write bf16 weights a tensor at a time, so that the model never has to fit in memory."""
    config.save_pretrained(folder)
    tokenizer = byte_tokenizer()
    # Every id needs a text that reads back as that id, or earlier chapters would not fill the context.
    tokenizer.add_tokens([f"[{number}]" for number in range(len(tokenizer), config.vocab_size)])
    tokenizer.save_pretrained(folder)
    with torch.device("meta"):
        shapes = {name: weight.shape for name, weight in AutoModelForCausalLM.from_config(config).named_parameters()}
    generator = torch.Generator(device).manual_seed(0)
    for name, shape in shapes.items():
        weight = torch.ones(shape, dtype=torch.bfloat16, device=device)
        if len(shape) > 1:
            weight.normal_(std=config.initializer_range, generator=generator)
        save_file({name: weight.cpu()}, folder / f"{name}.safetensors", {"format": "pt"})
    index = {"metadata": {}, "weight_map": {name: f"{name}.safetensors" for name in shapes}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
