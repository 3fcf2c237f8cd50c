"""The optimiser's steps, for adapters and judges. Nothing in them is random, so a resumed run ends alike."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

from periodlab.core.errors import UserError
from periodlab.core.progress import Progress
from periodlab.studies.adapter.training.checkpoint import Checkpoint, History

WARMUP_SHARE = 0.03
MAX_GRADIENT_NORM = 1.0

Batch = TypeVar("Batch")


def rate_share(step: int, steps: int) -> float:
    """Up in a line and down in a line. No step has a rate of 0, which matters in a short run."""
    warmup = math.ceil(WARMUP_SHARE * steps)
    return min((step + 1) / warmup, (steps - step) / (steps - warmup + 1))


def descend(
    optimiser: torch.optim.Optimizer,
    batches: Sequence[Batch],
    gradient: Callable[[Batch], tuple[float, int]],
    checkpoint: Checkpoint,
    label: str,
) -> History:
    """`gradient` adds up a batch's, and returns its loss and tokens. The optimiser's own rate is the peak."""
    peak = optimiser.defaults["lr"]
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    if history := checkpoint.resume(optimiser):
        print(f"{label}: going on from step {len(history)} of {len(batches)}", flush=True)
    progress = Progress(label, len(batches), "steps")
    progress.done = len(history)
    for batch in batches[len(history) :]:
        rate = peak * rate_share(len(history), len(batches))
        for group in optimiser.param_groups:
            group["lr"] = rate
        loss, tokens = gradient(batch)
        if not torch.nn.utils.clip_grad_norm_(parameters, MAX_GRADIENT_NORM).isfinite():
            raise UserError(f"{label} diverged at step {len(history) + 1}; lower its `learning_rate`")
        optimiser.step()
        optimiser.zero_grad()
        history.append({"step": len(history) + 1, "loss": loss, "tokens": tokens, "learning_rate": rate})
        progress.advance(note=f"loss {loss:.3f}")
        checkpoint.save_if_due(optimiser, history)
    return history
