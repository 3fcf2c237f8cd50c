"""Roughly how long local models take on a CPU. Nothing has been downloaded yet, so sizes are read from names."""

import math
import re

from periodlab.cli.adapter_roles import Roles
from periodlab.cli.plan import Plan
from periodlab.config.models import Model
from periodlab.core.cpu import has_bf16, usable_cores
from periodlab.llm.lengths import USUAL_TOKENS_PER_WORD
from periodlab.studies.adapter.pairs.pair_entries import read_entries
from periodlab.studies.period.generate.briefs import briefs

# Seconds on one core with AVX-512 BF16, for each word and each billion parameters. See docs/performance.md.
WRITING, TRAINING, REWRITING = 0.019, 0.036, 0.3
# Below this many billions, a model's time no longer falls with its size.
SMALLEST = 0.3
WITHOUT_BF16 = 3
# Memory's speed is the limit beyond a few cores.
MOST_CORES = 8
# The rest of a study: parsing, statistics and figures.
OTHER_SECONDS = 150


def billions(model: Model) -> float | None:
    """A model's parameters, if its name gives them and it is not a compressed copy."""
    name = model.model.lower()
    size = re.search(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([mb])\b", name)
    if not size or re.search(r"gptq|awq|int\d|\dbit|fp[48]|w\da\d", name):
        return None
    return float(size[1]) / (1000 if size[2] == "m" else 1)


def describe(core_seconds: float, plan: Plan, cores: int | None = None) -> str:
    cores = min(cores or usable_cores(), plan.study.threads)
    minutes = math.ceil(core_seconds * (1 if has_bf16() else WITHOUT_BF16) / min(cores, MOST_CORES) / 60)
    hours = round(minutes / 60)
    amount, unit = (minutes, "minute") if minutes < 120 else (hours, "hour") if hours < 72 else (hours // 24, "day")
    return f"{amount:,} {unit}{'s' * (amount > 1)} on {cores} core{'s' * (cores > 1)}"


def _work(rate: float, model: Model, words: float) -> float:
    """NaN for a model that runs elsewhere, or whose size is unknown."""
    size = billions(model) if model.backend == "transformers" else None
    return rate * words * max(size, SMALLEST) if size else math.nan


def novels(plan: Plan) -> list[float]:
    """The core-seconds of each workflow."""
    seconds = []
    for item in plan.assignments.values():
        flow = item.workflow
        notes = {"paired": 0, "chapters": 1, "chunked": flow.passages - 1}[flow.strategy]
        words = flow.chapters * flow.words_per_chapter + notes * flow.words_per_note
        seconds.append(_work(WRITING, item.model, len(briefs(item)) * words))
    return seconds


def chapters(plan: Plan) -> float:
    assert plan.study.simulation
    return sum(
        _work(WRITING, plan.models[name], min(arm.words, arm.max_tokens / USUAL_TOKENS_PER_WORD))
        * arm.chapters
        * math.prod(len(choices) or 1 for choices in (arm.genres, arm.years, arm.events, arm.variants()))
        for arm in plan.study.simulation.design
        for name in arm.models
    )


def adapters(roles: Roles) -> float:
    adapter, inputs = roles.adapter, roles.adapter.evaluation.inputs
    _, words, made = _pairs(roles)
    evaluated = len(roles.systems) * inputs.count * (inputs.min_words + inputs.max_words) / 2
    rewritten = evaluated + sum(map(roles.words_to_rewrite, [*roles.joined, *adapter.rewriting.corpora]))
    return (
        len(roles.trained) * _work(TRAINING, roles.base, words * adapter.training.epochs)
        + (made and _work(WRITING, roles.moderniser, made * adapter.targets.max_words))
        + _work(REWRITING, roles.base, rewritten)
    )


def training_notice(roles: Roles, name: str) -> str:
    """For the user of `rewrite`: what must be trained first."""
    pairs, words, made = _pairs(roles)
    seconds = _work(TRAINING, roles.base, words * roles.adapter.training.epochs)
    duration = "Training prints the time that it will take."
    if roles.plan.device == "cpu" and math.isfinite(seconds):
        duration = f"That takes roughly {describe(seconds, roles.plan)}."
    first = f" Before that, {roles.moderniser.model} writes {made:,} of those pairs." if made else ""
    return (
        f"Unless it is stored already, the adapter `{name}` must be trained: {roles.base.model} learns "
        f"{roles.adapter.style} prose from up to {pairs:,} pairs. {duration}{first} "
        "This is done once, and goes on where it left off if you stop it."
    )


def _pairs(roles: Roles) -> tuple[int, float, int]:
    """The most training pairs, their words, and how many of them the moderniser writes."""
    adapter, targets = roles.adapter, roles.adapter.targets
    made = adapter.modernising.enabled * (targets.prose + targets.verse) * adapter.modernising.registers_per_target
    pairs, words = made, float(made * (targets.min_words + targets.max_words))
    for table in adapter.pairs:
        entries = read_entries(table.table)
        pairs += (count := min(len(entries), table.count or len(entries)))
        words += 2 * count * sum(len(entry.source.split()) for entry in entries) / len(entries)
    return pairs, words, made
