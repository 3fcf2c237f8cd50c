"""Looking up 100,000 finished requests, from opening the store to the last text."""

import random
import time
from pathlib import Path

from benchmarks.result import Result
from periodlab.config.models import Sampling, TransformersModel
from periodlab.core.files import digest
from periodlab.llm.client import Client
from periodlab.llm.keys import identify, request_key, request_settings
from periodlab.llm.request import Completion, Message, Request
from periodlab.llm.store import END, SUFFIX, Store, encode

REQUESTS, WRITERS, BUDGET_SECONDS = 100_000, 20, 5.0
PROMPT_CHARACTERS, REPLY_CHARACTERS = 2000, 1500
MODEL = TransformersModel(name="bench", backend="transformers", model="maker/novelist", revision="0" * 40)


def run(workdir: Path) -> list[Result]:
    chance, root = random.Random(0), workdir / "store"
    letters = "".join(chance.choices("etaoinshrdlu ,.\n“”", weights=[30] * 12 + [80, 5, 4, 1, 1, 1], k=200_000))

    def text(length: int) -> str:
        start = chance.randrange(len(letters) - length)
        return letters[start : start + length]

    sampling = Sampling(temperature=0.7, top_p=0.8, top_k=20, repetition_penalty=1.05)
    requests = [Request((Message("user", text(PROMPT_CHARACTERS)),), sampling, 512, seed) for seed in range(REQUESTS)]
    answers = [Completion(text(REPLY_CHARACTERS), "stop", 500, 375, MODEL.model) for _ in requests]

    # Written in bulk, since syncing each record would take far longer than what is measured.
    identity = identify(MODEL, root)
    folder = Store(root, identity, MODEL.context_tokens).folder
    folder.mkdir(parents=True, exist_ok=True)
    for writer in range(WRITERS):
        records = (
            encode(request_key(digest(identity), requests[index]), answers[index], request_settings(requests[index]))
            for index in range(writer, REQUESTS, WRITERS)
        )
        (folder / f"{writer}{SUFFIX}").write_bytes(b"".join(records) + END)

    started = time.perf_counter()
    with Client(MODEL, root) as client:
        found = client.complete(requests)
    seconds = time.perf_counter() - started
    assert found == answers and client.new.requests == 0
    return [Result("store: look up 100,000 finished requests", seconds, BUDGET_SECONDS, "s", 1.0)]
