"""Speed and peak GPU memory at the shapes of the presets' models, with random weights, and the hours that follow.

Needs a CUDA GPU and 35 GB in the temporary folder, and no network. Loading is not timed.
"""

import gc
from pathlib import Path

import torch

from benchmarks.device import DEVICE
from benchmarks.result import Result
from tests.fixtures.gpu_stages import SHAPES, STAGES, speed


def run(workdir: Path) -> list[Result]:
    if DEVICE != "cuda":
        print("  skipped: there is no CUDA GPU, or this env's torch cannot use it; try --env llm-cuda")
        return []
    results, capacity = [], torch.cuda.mem_get_info()[1] / 10**6
    for stage in STAGES:
        gc.collect()
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        rate = speed(stage, SHAPES[stage.shape], workdir / "model", DEVICE)
        name = f"{stage.preset} preset, {stage.measure.__name__} at {stage.shape} on {torch.cuda.get_device_name()}"
        limit, target = (stage.budget_mb, 1) if stage.budget_mb else (capacity, None)
        results += [
            Result(f"{name}, at {rate:,.0f} tokens/s, against a day", stage.total / rate, 24 * 3600, "s", None),
            Result(f"{name}, peak memory", torch.cuda.max_memory_reserved() / 10**6, limit, "MB", target),
        ]
    return results
