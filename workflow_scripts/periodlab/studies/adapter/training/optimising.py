"""The optimiser's steps and checkpoints, for adapters and judges. Nothing is random, so a resumed run ends alike."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import torch

from periodlab.core.errors import UserError
from periodlab.core.locks import FORMAT_VERSION, check_version, sync
from periodlab.core.progress import Progress

WARMUP_SHARE = 0.03
MAX_GRADIENT_NORM = 1.0

Batch = TypeVar("Batch")
# A row for each step so far.
History = list[dict[str, float]]
# For each forward pass of a batch: its share of the batch's loss, and the number of tokens that it predicts.
Shares = Iterable[tuple[torch.Tensor, int]]


class Checkpoint(NamedTuple):
    """Where and how often training is saved. `weights` gives what is being trained, and `restore` takes it back."""

    path: Path
    minutes: float
    weights: Callable[[], Any]
    restore: Callable[[Any], Any]

    def resume(self, optimiser: torch.optim.Optimizer, scaler: torch.GradScaler) -> History:
        if not self.path.exists():
            return []
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
        except Exception as error:  # A damaged archive fails in many ways.
            raise UserError(f"{self.path} is damaged; delete it, and training starts again") from error
        check_version(state["version"], self.path)
        self.restore(state["weights"])
        optimiser.load_state_dict(state["optimiser"])
        # Only a run in fp16 has one, and the next may be on another kind of GPU.
        if state.get("scaler"):
            scaler.load_state_dict(state["scaler"])
        return list(state["history"])

    def save(self, optimiser: torch.optim.Optimizer, scaler: torch.GradScaler, history: History) -> None:
        """The last whole checkpoint stays until the next is on disk. With one name, kills leave no heap of drafts."""
        state = {"weights": self.weights(), "optimiser": optimiser.state_dict(), "scaler": scaler.state_dict()}
        torch.save({"version": FORMAT_VERSION, "history": history, **state}, draft := self.path.with_suffix(".draft"))
        sync(draft)
        draft.replace(self.path)


def rate_share(step: int, steps: int) -> float:
    """A step's share of the peak learning rate: a linear warm-up and decay, in which no step has 0."""
    warmup = math.ceil(WARMUP_SHARE * steps)
    return min((step + 1) / warmup, (steps - step) / (steps - warmup + 1))


def accumulate(shares: Shares, scaler: torch.GradScaler) -> tuple[float, int]:
    """Add up a batch's gradient a pass at a time, and return its loss and its tokens."""
    loss, tokens = 0.0, 0
    for share, predicted in shares:
        torch.autograd.backward(scaler.scale(share))
        loss, tokens = loss + share.item(), tokens + predicted
    return loss, tokens


def optimise(
    optimiser: torch.optim.Optimizer,
    batches: Sequence[Batch],
    forward: Callable[[Batch], Shares],
    dtype: torch.dtype,
    checkpoint: Checkpoint,
    label: str,
) -> History:
    """Take one step for each batch, which `forward` computes in `dtype`. The optimiser's learning rate is the peak."""
    peak = optimiser.defaults["lr"]
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    # In fp16, small gradients would round to 0 unless the loss were scaled up.
    scaler = torch.GradScaler(parameters[0].device.type, enabled=dtype == torch.float16)
    if history := checkpoint.resume(optimiser, scaler):
        print(f"{label}: going on from step {len(history)} of {len(batches)}", flush=True)
    progress, saved = Progress(label, len(batches), "steps"), time.monotonic()
    progress.done = resumed = len(history)
    started = saved
    while len(history) < len(batches):
        rate, scale = peak * rate_share(len(history), len(batches)), scaler.get_scale()
        for group in optimiser.param_groups:
            group["lr"] = rate
        optimiser.zero_grad()
        loss, tokens = accumulate(forward(batches[len(history)]), scaler)
        scaler.unscale_(optimiser)
        finite = torch.nn.utils.clip_grad_norm_(parameters, MAX_GRADIENT_NORM).isfinite()
        scaler.update()
        if not finite:
            # The scale was too large. The batch is taken again at the lower one, so that no example is skipped.
            if math.isfinite(loss) and 1 <= scaler.get_scale() < scale:
                continue
            advice = ", or train on a GPU with bf16, since fp16 may have overflowed" * scaler.is_enabled()
            raise UserError(f"{label} diverged at step {len(history) + 1}; lower its `learning_rate`{advice}")
        optimiser.step()
        history.append({"step": len(history) + 1, "loss": loss, "tokens": tokens, "learning_rate": rate})
        pace = (time.monotonic() - started) / (len(history) - resumed)
        minutes = math.ceil(pace * (len(batches) - len(history)) / 60)
        progress.advance(note=f"loss {loss:.3f}, about {minutes:,} min left")
        if time.monotonic() - saved >= 60 * checkpoint.minutes:
            checkpoint.save(optimiser, scaler, history)
            saved = time.monotonic()
    optimiser.zero_grad()
    return history
