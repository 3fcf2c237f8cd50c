"""The peak of GPU memory when the training job runs at Qwen3-8B's shape, with random weights and default settings.

Needs a CUDA GPU and 17 GB in the temporary folder.
"""

import json
import random
from pathlib import Path
from typing import Any

import torch
from transformers import Qwen3Config

from benchmarks.gpu_shape import QWEN3_14B
from benchmarks.random_model import save_random_model
from benchmarks.result import Result
from periodlab.adapter.instructions import Instruction
from periodlab.adapter.records import Pair, write_records
from periodlab.adapter.training.train import train
from periodlab.config.adapter import AuthorSet, Training
from periodlab.config.models import Device, TransformersModel

QWEN3_8B = QWEN3_14B | {"hidden_size": 4096, "intermediate_size": 12288, "num_hidden_layers": 36}
QWEN3_8B["num_attention_heads"] = 32
LIMIT_MB = 16e9 / 2**20
# What the byte tokenizer's template, a one-letter instruction and a short source take.
PROMPT_TOKENS = 32


def train_at_shape(shape: dict[str, Any], settings: Training, device: Device, workdir: Path) -> dict[str, Any]:
    """Two steps on the worst pairs: of the greatest length, and nearly all target. Returns the job's record."""
    save_random_model(Qwen3Config(**shape), workdir / "model", device)
    model = TransformersModel(name="shape", backend="transformers", model=str(workdir / "model"))
    draw = random.Random(0)

    def pair(number: int, name: AuthorSet) -> Pair:
        text = "".join(draw.choices("abcdefgh", k=settings.max_tokens - PROMPT_TOKENS))
        return Pair(str(number), name, "prose", "formal", str(number), text)

    pairs, record = workdir / "pairs.jsonl", workdir / "record.json"
    write_records(
        pairs, [*(pair(number, "adapter") for number in range(2 * settings.batch_size)), pair(0, "evaluation")]
    )
    store, folder = workdir / "store", workdir / "adapter"
    train("main", pairs, pairs, model, Instruction("P", "V"), "random", settings, store, device, folder, record)
    return dict(json.loads(record.read_bytes()))


def run(workdir: Path) -> list[Result]:
    if not torch.cuda.is_available():
        print("  skipped: there is no CUDA GPU")
        return []
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    if train_at_shape(QWEN3_8B, Training(), "cuda", workdir)["training"]["too_long"]:
        raise AssertionError("some pairs were left out, so the peak would be too low")
    name = f"Training at Qwen3-8B's shape in NF4 on {torch.cuda.get_device_name()}, peak memory"
    return [Result(name, torch.cuda.max_memory_reserved() / 2**20, LIMIT_MB, "MB", 1)]
