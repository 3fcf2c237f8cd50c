"""Real processes, killed at random moments while the service misbehaves."""

import json
import multiprocessing
import random
import signal
import threading
from collections import Counter

import pytest

from periodlab.llm.client import Client
from tests.fixtures.fake_openai import Drop, HttpError
from tests.llm.novels import batch, chapter_of, job, novel, server

KILLS, PREMISES = 20, "abcdef"
CREATE = ("POST", "/v1/batches")

# Forked from a process that has imported the SDK, which would otherwise take most of the time.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["openai.resources.batches", "openai.resources.files", "httpcore2", "pytest"])


class Saboteur:
    """Fails calls at random, and kills the job when its planned call comes."""

    def __init__(self, api, seed):
        self.random, self.faults = random.Random(seed), Counter()
        self.process, self.plan, self.calls = None, None, 0
        api.before, api.after = lambda *call: self.meet("before", call), lambda *call: self.meet("after", call)

    def meet(self, side, call):
        self.calls += side == "before"
        if self.plan and (delay := self.plan(side, call)) is not None:
            self.plan = None
            if not delay:
                self.process.kill()
                raise Drop
            # Somewhere in the job's own work: parsing, storing, or writing a ticket.
            threading.Timer(delay, self.process.kill).start()
        elif self.random.random() < 0.08:
            fault = self.random.choice([429, 500, "drop"] if side == "before" else [500, "drop"])
            self.faults[fault] += 1
            raise Drop if fault == "drop" else HttpError(fault)

    def run(self, plan, *arguments):
        self.process, self.plan, self.calls = PROCESSES.Process(target=job, args=arguments), plan, 0
        self.process.start()
        self.process.join(120)
        self.process.kill()
        return self.process.exitcode

    def plans(self, seed):
        moments = random.Random(seed)
        for _ in range(KILLS):
            number, when = moments.randint(1, 9), moments.choice(["before", "after"])
            delay = moments.choice([0, moments.uniform(0.001, 0.01)])
            yield lambda side, _, n=number, w=when, d=delay: d if self.calls >= n and side == w else None


def stored_chapters(settings, store, chapters):
    """`premise/number` -> text, for all that a rerun would replay."""
    texts = {}
    with Client(settings, store) as client:
        for premise, reach in zip(PREMISES, client.replay(novel(p, chapters) for p in PREMISES), strict=True):
            (done,) = client.replay([novel(premise, len(reach.keys))])
            texts |= {text.split()[0]: text for text in done.result}
    return texts


def kill_and_resume(api, saboteur, plans, settings, tmp_path, chapters):
    store, out = tmp_path / "store", tmp_path / "novels.json"
    stored, exits = {}, []
    for plan in [*plans, None]:
        billed = len(api.billed)
        exits.append(saboteur.run(plan, settings.model_dump_json(), store, PREMISES, chapters, out))
        assert not stored.keys() & set(map(chapter_of, api.billed[billed:])), "a stored answer was asked for again"
        now = stored_chapters(settings, store, chapters)
        assert stored.items() <= now.items(), "a stored answer was lost or changed"
        stored = now
    assert exits == [-signal.SIGKILL] * len(plans) + [0]
    assert json.loads(out.read_text()) == [[stored[f"{p}/{n}"] for n in range(chapters)] for p in PREMISES]
    assert saboteur.faults.keys() == {429, 500, "drop"}


@pytest.mark.parametrize("seed", [1])
def test_batches_survive_kills_and_nothing_is_bought_twice(api, tmp_path, seed):
    saboteur, chapters = Saboteur(api, seed), 30
    plans = list(saboteur.plans(seed))
    # The batch exists and the job has not heard of it; and the ticket exists and the batch never will.
    for place, when in ((0, "after"), (7, "before"), (14, "after")):
        plans.insert(place, lambda side, call, when=when: 0 if (side, call) == (when, CREATE) else None)
    api.fate = lambda made: ("expired", 3) if list(api.batches).index(made["id"]) % 7 == 1 else ("completed", 99)

    kill_and_resume(api, saboteur, plans, batch(api, poll_seconds=0.02), tmp_path, chapters)

    assert sorted(map(chapter_of, api.billed)) == sorted(f"{p}/{n}" for p in PREMISES for n in range(chapters))
    counts = [made["request_counts"] for made in api.batches.values()]
    expired = sum(count["failed"] for count in counts)
    assert expired > 0
    assert sum(count["total"] for count in counts) == len(api.billed) + expired, "a batch was created twice"


@pytest.mark.parametrize("seed", [1])
def test_a_server_run_survives_kills(api, tmp_path, seed):
    saboteur = Saboteur(api, seed)
    kill_and_resume(api, saboteur, list(saboteur.plans(seed)), server(api, concurrency=3), tmp_path, 50)
