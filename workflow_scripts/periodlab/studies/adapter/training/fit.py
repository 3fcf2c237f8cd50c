"""Trains an adapter: the order of its examples, and the gradient of each batch."""

import random
from collections.abc import Sequence
from pathlib import Path

import torch

from periodlab.config.adapter import Training
from periodlab.studies.adapter.training.checkpoint import Checkpoint
from periodlab.studies.adapter.training.descent import descend
from periodlab.studies.adapter.training.examples import Example
from periodlab.studies.adapter.training.objectives import Objective
from periodlab.studies.adapter.training.sequence_packing import passes
from periodlab.studies.adapter.training.student import Student


def batches(examples: Sequence[Example], settings: Training) -> list[list[Example]]:
    shuffler, steps = random.Random(settings.seed), []
    for _ in range(settings.epochs):
        order = shuffler.sample(examples, len(examples))
        steps += [order[start : start + settings.batch_size] for start in range(0, len(order), settings.batch_size)]
    return steps


def fit(
    student: Student, examples: Sequence[Example], objective: Objective, checkpoint: Path, label: str
) -> list[dict[str, float]]:
    """Train, from the checkpoint if there is one, and return a row for each step."""
    settings = student.settings
    optimiser = torch.optim.AdamW(student.parameters, settings.learning_rate, weight_decay=0, fused=True)

    def gradient(batch: list[Example]) -> tuple[float, int]:
        return accumulate(student, batch, objective), sum(example.reply_tokens for example in batch)

    saving = Checkpoint(checkpoint, settings.checkpoint_minutes, student.weights, student.restore)
    return descend(optimiser, batches(examples, settings), gradient, saving, label)


def accumulate(student: Student, batch: Sequence[Example], objective: Objective) -> float:
    """Add up the batch's gradient, and return its loss."""
    weight, loss = sum(map(objective.weight, batch)), 0.0
    for group in passes(batch, student.settings.pass_tokens):
        share = objective.total(group, student.log_probabilities(group)) / weight
        torch.autograd.backward(share)
        loss += share.item()
    return loss
