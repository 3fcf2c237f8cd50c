"""Trains an adapter by likelihood or by DPO, and adds it and its losses to the store."""

import random
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from periodlab.config.adapter import Training
from periodlab.config.models import Device
from periodlab.core.locks import write_note
from periodlab.llm.local.devices import arithmetic, if_out_of_memory
from periodlab.llm.local.loading import load_chat
from periodlab.studies.adapter.training.examples import ChatExample, Example, tokenise
from periodlab.studies.adapter.training.lora_model import LoraModel
from periodlab.studies.adapter.training.optimising import Checkpoint, History, Shares, optimise
from periodlab.studies.adapter.training.sequence_packing import passes
from periodlab.studies.adapter.training.training_run import TrainingRun

OUT_OF_MEMORY = "training ran out of memory; lower `adapter.training.pass_tokens`, or set `recompute: true`"


class DirectPreference:
    """The mean of -log sigmoid(beta (gain of the chosen reply - gain of the rejected one)) (Rafailov et al., 2023).

    A gain is the log-probability less what it was for `lora` when this was made.
    """

    def __init__(self, lora: LoraModel, examples: Sequence[Example], beta: float) -> None:
        self._reference, self._beta = lora.score(examples), beta

    def total(self, examples: Sequence[Example], log_probabilities: Tensor) -> Tensor:
        chosen, rejected = (log_probabilities - torch.stack([self._reference[one] for one in examples])).unbind(1)
        return -logsigmoid(self._beta * (chosen - rejected)).sum()


@if_out_of_memory(f"{OUT_OF_MEMORY}, and it goes on from its last checkpoint")
def finetune(run: TrainingRun, held_out: list[ChatExample], device: Device, label: str) -> None:
    """Train the adapter unless the store has it, and record the held-out loss without it and with it."""
    chat, checkpoint = load_chat(run.model, run.base.commit), run.folder / "checkpoint.pt"
    lora = LoraModel(run.model, run.base.commit, run.settings, device, run.start)
    unseen = tokenise(held_out, chat, lora.max_tokens)
    before = lora.loss(unseen)
    if run.record.exists():
        lora.load(run.folder)
    else:
        examples = tokenise(run.examples, chat, lora.max_tokens)
        if too_long := len(run.examples) - len(examples):
            print(
                f"{label}: {too_long:,} of {len(run.examples):,} pairs pass {lora.max_tokens} tokens, and are left out"
            )
        dpo = DirectPreference(lora, examples, run.beta) if run.beta else None
        steps = fit(lora, examples, checkpoint, label, dpo)
        lora.save(run.folder)
        record = {"pairs": len(examples), "too_long": too_long, "steps": steps}
        write_note(run.record, record | {"arithmetic": arithmetic(run.settings.precision, device)})
    checkpoint.unlink(missing_ok=True)
    write_note(run.held_out_record(held_out), {"pairs": len(unseen), "before": before, "after": lora.loss(unseen)})


def batches(examples: Sequence[Example], settings: Training) -> list[list[Example]]:
    """The examples of each step, shuffled anew for each epoch."""
    shuffler, steps = random.Random(settings.seed), []
    for _ in range(settings.epochs):
        order = shuffler.sample(examples, len(examples))
        steps += [order[start : start + settings.batch_size] for start in range(0, len(order), settings.batch_size)]
    return steps


def fit(
    lora: LoraModel, examples: Sequence[Example], checkpoint: Path, label: str, dpo: DirectPreference | None = None
) -> History:
    """Train, from the checkpoint if there is one, and return a row for each step."""
    settings = lora.settings
    optimiser = torch.optim.AdamW(lora.parameters, settings.learning_rate, weight_decay=0, fused=True)
    saving = Checkpoint(checkpoint, settings.checkpoint_minutes, lora.weights, lora.restore)
    return optimise(optimiser, batches(examples, settings), partial(shares, lora, dpo=dpo), lora.dtype, saving, label)


def shares(lora: LoraModel, batch: Sequence[Example], dpo: DirectPreference | None = None) -> Shares:
    """The batch's loss, a pass at a time: that of `dpo`, or the mean negative log-likelihood of a reply's token."""
    count = len(batch) if dpo else sum(example.reply_tokens for example in batch)
    for group in passes(batch, lora.settings.pass_tokens):
        scores = lora.log_probabilities(group)
        total = dpo.total(group, scores) if dpo else -scores.sum()
        yield total / count, sum(example.reply_tokens for example in group)
