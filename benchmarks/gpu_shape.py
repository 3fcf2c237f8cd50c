"""The NF4 path at Qwen3-14B's shape, with random weights. Needs a CUDA GPU and 30 GB in the temporary folder."""

from pathlib import Path
from typing import Any

import torch
from transformers import Qwen3Config

from benchmarks.novel_writing import Novel, PlainGenerate, plan_novels, representatives, through_client
from benchmarks.random_model import save_random_model
from benchmarks.result import Result
from periodlab.config.models import Device, TransformersModel

QWEN3_14B = {
    "vocab_size": 151936,
    "hidden_size": 5120,
    "intermediate_size": 17408,
    "num_hidden_layers": 40,
    "num_attention_heads": 40,
    "num_key_value_heads": 8,
    "head_dim": 128,
    "max_position_embeddings": 40960,
    "rope_parameters": {"rope_type": "default", "rope_theta": 1e6},
    "tie_word_embeddings": False,
}


def speeds(shape: dict[str, Any], device: Device, novels: list[Novel], workdir: Path) -> tuple[float, float, int]:
    """Our tokens per second, those of one `generate` call at a time, and our peak of GPU memory in bytes."""
    save_random_model(Qwen3Config(**shape), workdir / "model", device)
    model = TransformersModel(name="gpu_shape", backend="transformers", model=str(workdir / "model"), precision="nf4")
    ours = through_client(model, device, novels, workdir / "store")
    peak = torch.cuda.max_memory_reserved() if device == "cuda" else 0
    return ours, PlainGenerate(model, device).speed([[novel] for novel in representatives(novels)]), peak


def run(workdir: Path) -> list[Result]:
    if not torch.cuda.is_available():
        print("  skipped: there is no CUDA GPU")
        return []
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    ours, baseline, peak = speeds(QWEN3_14B, "cuda", plan_novels(), workdir)
    name, capacity = f"Qwen3-14B's shape in NF4 on {torch.cuda.get_device_name()}", torch.cuda.mem_get_info()[1]
    return [
        Result(f"{name}, against one call at a time", ours, baseline, "tokens/s", None),
        Result(f"{name}, peak memory", peak / 2**20, capacity / 2**20, "MB", None),
    ]
