"""Modernising real paragraphs, against `generate` on the same prompts for replies of the same lengths."""

import time
from pathlib import Path

from benchmarks.device import DEVICE
from benchmarks.result import Result
from benchmarks.training import real_pairs
from periodlab.config.adapter import Modernising
from periodlab.config.models import TransformersModel
from periodlab.llm.client import Client
from periodlab.llm.request import Conversation, Message, Request
from periodlab.studies.adapter.pairs.moderniser import Moderniser, list_tasks
from periodlab.studies.adapter.records import Target
from tests.fixtures.novel_writing import PlainGenerate

MODEL = TransformersModel(name="modernising", backend="transformers", model="HuggingFaceTB/SmolLM2-135M-Instruct")
SETTINGS = Modernising(retries=0)
# Against one call at a time, and against a fixed batch.
TARGETS = {"cpu": (10.0, 1.5), "cuda": (20.0, 2.0)}
SIZES = (96, 8)
MAX_WORDS = 80

Asked = list[tuple[Request, int]]


def run(workdir: Path) -> list[Result]:
    pairs = real_pairs(MAX_WORDS, max(SIZES), workdir)
    targets = [Target(str(number), "", "", "adapter", "prose", pair.text) for number, pair in enumerate(pairs)]
    return [result for size in SIZES for result in compare(targets[:size], workdir / str(size))]


def compare(targets: list[Target], workdir: Path) -> list[Result]:
    # The plans, then the passages: each request with the length of its reply.
    steps: list[Asked] = [[], []]

    def recorded(talk: Conversation[object]) -> Conversation[None]:
        request = next(talk)
        for step in steps:
            completion = yield request
            step.append((request, completion.completion_tokens or 0))
            try:
                request = talk.send(completion)
            except StopIteration:
                return

    with Client(MODEL, workdir / "completions", DEVICE) as client:
        client.complete([Request((Message("user", "Hello."),), SETTINGS.sampling, 2, 0)])
        moderniser, started = Moderniser(SETTINGS, MODEL), time.perf_counter()
        client.run(recorded(moderniser.modernise(task)) for task in list_tasks(targets, SETTINGS))
        ours = sum(tokens for step in steps for _, tokens in step) / (time.perf_counter() - started)

    plain = PlainGenerate(MODEL, DEVICE)

    def speed(batches: list[Asked]) -> float:
        started = time.perf_counter()
        for batch in batches:
            plain.write([request.messages for request, _ in batch], [tokens for _, tokens in batch], SETTINGS.sampling)
        return sum(tokens for batch in batches for _, tokens in batch) / (time.perf_counter() - started)

    # The baselines take a sample of each step, in the order of the seeds, which is random.
    steps = [sorted(step, key=lambda asked: asked[0].seed) for step in steps]
    baselines = {
        "one call at a time": [[asked] for step in steps for asked in step[:: max(1, len(targets) // 16)]],
        "a fixed batch": [step[:32] for step in steps],
    }
    return [
        Result(f"modernising {len(targets)} on {DEVICE}, against {name}", ours, speed(batches), "tokens/s", target)
        for (name, batches), target in zip(baselines.items(), TARGETS[DEVICE], strict=True)
    ]
