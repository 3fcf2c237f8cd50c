import csv
import random
from contextlib import nullcontext
from itertools import count

import pytest

from periodlab.config.models import Budget
from periodlab.core.errors import UserError
from periodlab.llm import forecast as totals
from periodlab.llm.budget import upper_bound
from periodlab.studies.period.generate.forecast_novels import forecast_novels
from periodlab.studies.period.generate.novel import load_novels
from periodlab.studies.period.generate.strategies import drafts
from periodlab.studies.period.generate.write_novels import write
from tests.fixtures.fake_openai import FakeOpenAI, HttpError, Reply
from tests.studies.period.generate.scripted import all_requests, assign, converse, prose, words_asked

PAID = {"name": "m", "backend": "openai_batch", "model": "paid", "input_price": 2, "output_price": 10}
STRATEGIES = ["chapters", "paired", "chunked"]


def estimate(assignments, budget, store, table, enforce=True):
    forecast_novels(assignments, store, table.with_suffix(".json"))
    totals.estimate([table.with_suffix(".json")], budget, table, enforce)


def look(assignment, folder):
    estimate([assignment], Budget(), folder / "store", folder / "estimate.csv", enforce=False)
    with (folder / "estimate.csv").open() as lines:
        (row,) = csv.DictReader(lines)
    return {name: float(value) for name, value in row.items() if value[:1].isdigit()}


def wasteful(retries, seed):
    """A model whose tokens are bytes. It fills every reply, and uses every retry and continuation."""
    letters, notes, turn = random.Random(seed), count(1), count(1)

    def reply(request):
        prompt = request.messages[-1].content
        note = "plan the novel" in prompt or prompt.startswith("Summarise")
        if next(notes) % (retries + 1) if note else request.attempt < retries:
            return "", "length"
        words = words_asked(prompt) // 3
        width = (request.max_tokens - 3) // words - 1
        text = " ".join("".join(letters.choices("abcdefg", k=width)) for _ in range(words))
        return f"{text}{next(turn) % 10}.".capitalize(), "length"

    return reply


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("limits", [{}, {"context_words": 60}, {"context_tokens": 2500}])
def test_the_bound_holds_for_the_worst_model(strategy, limits, tmp_path):
    model = PAID | {"context_tokens": limits.get("context_tokens", 100_000)}
    settings = {"chapters": 6, "parts": 2, "words_per_chapter": 200, "tokens_per_word": 8, "premise_count": 2}
    assignment = assign(model=model, strategy=strategy, context_words=limits.get("context_words"), **settings)
    runs = [converse(draft, wasteful(2, index)) for index, draft in enumerate(drafts(assignment))]
    assert not any(run.novel.excluded for run in runs)
    requests = [request for run in runs for request in run.requests]
    bound = look(assignment, tmp_path)
    assert bound["max_requests"] == len(requests) + 5 * len(runs), "all but the overflows were used"
    assert 1 <= bound["max_completion_tokens"] / sum(request.max_tokens for request in requests) < 1.5
    assert 1 <= bound["max_prompt_tokens"] / sum(upper_bound(request).prompt_tokens for request in requests) < 8


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_expectation_is_near_a_good_run(strategy, tmp_path):
    assignment = assign(model=PAID, strategy=strategy, chapters=5, words_per_chapter=300)
    requests, row = all_requests(assignment), look(assignment, tmp_path)
    assert row["expected_requests"] == len(requests)
    words = sum(len(message.content.split()) for request in requests for message in request.messages)
    assert row["expected_prompt_tokens"] == pytest.approx(1.3 * words, rel=0.3)
    assert row["max_cost"] == pytest.approx((2 * row["max_prompt_tokens"] + 10 * row["max_completion_tokens"]) / 1e6)


def test_the_cap_is_on_the_bound_and_on_paid_models_alone(tmp_path, capsys):
    paid, table = assign(model=PAID), tmp_path / "estimate.csv"
    row = look(paid, tmp_path)
    assert "at most:" in capsys.readouterr().out
    tokens = int(row["max_prompt_tokens"] + row["max_completion_tokens"])
    estimate([paid, assign()], Budget(max_tokens=tokens), tmp_path / "store", table)
    estimate([assign()], Budget(), tmp_path / "store", table)
    estimate([], Budget(), tmp_path / "store", table)
    for budget in [Budget(), Budget(max_tokens=2 * tokens - 1), Budget(max_cost=row["max_cost"] * 1.9)]:
        with pytest.raises(UserError, match="the budget allows"):
            estimate([paid, assign(model=PAID, seed=1)], budget, tmp_path / "store", table)


@pytest.mark.parametrize(("strategy", "stored"), [("chapters", 3), ("paired", 2), ("chunked", 4)])
def test_stored_work_is_not_counted(strategy, stored, tmp_path, monkeypatch):
    monkeypatch.setenv("PERIODLAB_BUDGET", Budget(max_tokens=10**6).model_dump_json())

    def reply(body):
        prompt = body["messages"][-1]["content"]
        if broken and "chapter 3 of" in prompt:
            raise HttpError(400)
        return prose(words_asked(prompt), body)

    with FakeOpenAI(reply) as api:
        model = PAID | {"backend": "server", "dialect": "openai", "base_url": api.url, "billed": True}
        assignment, broken = assign(model=model, strategy=strategy, parts=1), True
        before = look(assignment, tmp_path)
        with pytest.raises(UserError):
            write(assignment, 0, tmp_path / "store", "cpu", tmp_path / "novels.json")
        part_way = look(assignment, tmp_path)
        assert (part_way["expected_requests"], before["expected_requests"]) == (2, 2 + 2 * stored)
        assert part_way["max_completion_tokens"] == 2 * 5 * 250
        broken = False
        write(assignment, 0, tmp_path / "store", "cpu", tmp_path / "novels.json")
    assert len(api.billed) == before["expected_requests"]
    assert look(assignment, tmp_path)["max_requests"] == 0
    estimate([assignment], Budget(), tmp_path / "store", tmp_path / "estimate.csv")


def test_a_model_that_reasons_by_default_gets_its_allowance_within_the_bound(tmp_path):
    with FakeOpenAI(lambda body: prose(words_asked(body["messages"][-1]["content"]), body)) as api:
        api.thinks = 3000
        assignment = assign(model=PAID | {"model": "gpt-5.5", "base_url": api.url, "poll_seconds": 0.005})
        bound = look(assignment, tmp_path)
        write(assignment, 0, tmp_path / "store", "cpu", tmp_path / "novels.json")
    assert [body["max_completion_tokens"] for body in api.billed] == [8250] * 6
    assert bound["max_completion_tokens"] == 6 * 5 * 8250
    assert [novel.excluded for novel in load_novels(tmp_path / "novels.json")] == ["", ""]


@pytest.mark.parametrize(("words", "billed"), [(0, 8), (10, 8), (100, 40 * 3)])
def test_a_study_stops_only_if_its_first_replies_are_cut_off_too_soon_to_keep(words, billed, tmp_path, monkeypatch):
    monkeypatch.setenv("PERIODLAB_BUDGET", Budget(max_tokens=10**7).model_dump_json())
    with FakeOpenAI(lambda body: Reply(prose(words, body), "length")) as api:
        model = PAID | {"base_url": api.url, "billed": True, "effort": "none", "poll_seconds": 0.005}
        with pytest.raises(UserError, match="cut off; raise") if billed == 8 else nullcontext():
            write(assign(model=model, premise_count=20), 0, tmp_path, "cpu", tmp_path / "novels.json")
    assert len(api.billed) == billed
