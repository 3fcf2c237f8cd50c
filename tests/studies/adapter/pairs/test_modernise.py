from collections import Counter
from types import SimpleNamespace

import pytest

from periodlab.config.adapter import REGISTERS, Modernising
from periodlab.config.models import ServerModel, TransformersModel
from periodlab.core.errors import UserError
from periodlab.llm.forecast import load_forecasts
from periodlab.llm.request import Completion
from periodlab.studies.adapter.pairs.forecast_pairs import forecast
from periodlab.studies.adapter.pairs.modern_replies import source_fault, source_of
from periodlab.studies.adapter.pairs.modernise import modernise
from periodlab.studies.adapter.pairs.moderniser import Moderniser, Task, list_tasks
from periodlab.studies.adapter.records import Dropped, Pair, Target, read_records, write_records
from tests.fixtures.fake_openai import FakeOpenAI, Reply

TEXT = "The miller, being much out of temper, declared that he would on no account lend his boat to the schoolmaster."
PLAN = "- The miller was angry.\n- The schoolmaster wanted a boat.\n- He would not lend it."
SOURCE = "So the miller got mad and said no way was he lending that schoolmaster a boat."
LOCAL = TransformersModel(name="m", backend="transformers", model="m")


def target(number, name="adapter", kind="prose"):
    return Target(f"t{number}", "book", "author", name, kind, f"{TEXT} {number}.")


def reply(text, finish="stop"):
    return Completion(text, finish, 0, 0, "m")


@pytest.mark.parametrize(
    ("completion", "fault"),
    [
        (reply(SOURCE), ""),
        (reply(SOURCE, "length"), "truncated"),
        (reply("", "refusal"), "refusal"),
        (reply("I'm sorry, but I can't help with that request."), "refusal"),
        (reply("<think>Hm.</think>\n"), "empty"),
        (reply(TEXT.lower().replace("much", "very")), "copy"),
        (reply(PLAN), "still a list"),
        (reply("Miller won't lend boat."), "too short"),
        (reply(f"{SOURCE} {' '.join(f'w{number}' for number in range(30))}"), "too long"),
        (reply(f"{SOURCE} {SOURCE}"), "looping"),
        (reply("We all went home early that night, and nobody had anything for supper."), "unrelated"),
        (reply(f"{SOURCE} Then he hid at the forge with Mrs. Oake."), "echoes the prompt"),
    ],
)
def test_each_fault_has_its_reason(completion, fault):
    request = Moderniser(Modernising(), LOCAL).source_request(Task(target(0), "casual"), PLAN)
    assert source_fault(request, completion, TEXT, Modernising()) == fault


def test_the_assistants_own_words_go_and_verse_keeps_its_lines():
    chatty = reply("Sure! Here's the poem:\n\nthe boat\n  stays put\n\nLet me know if you want any changes!")
    assert source_of(chatty, "verse") == "the boat\nstays put"
    assert source_of(reply("Here is the thing:\nno boat."), "prose") == "Here is the thing: no boat."


def test_registers_are_spread_and_kept_when_one_is_added():
    targets = [target(number) for number in range(900)]
    nine = list_tasks(targets, Modernising())
    assert Counter(task.register for task in nine) == pytest.approx(dict.fromkeys(REGISTERS, 100), abs=30)
    eight = list_tasks(targets, Modernising(registers=list(REGISTERS[:8])))
    assert {task for task in nine if task.register != REGISTERS[8]} <= set(eight)
    assert set(nine) < set(list_tasks(targets, Modernising(registers_per_target=2)))


def test_the_held_out_sample_has_both_kinds_in_every_register_and_nothing_of_the_judges():
    targets = [target(number, "evaluation", "prose" if number < 30 else "verse") for number in range(40)]
    tasks = list_tasks([*targets, target(99, "judge")], Modernising(held_out=8))
    assert Counter((task.target.set, task.target.kind) for task in tasks) == {
        ("evaluation", "prose"): 6 * 9,
        ("evaluation", "verse"): 2 * 9,
    }


def test_a_passage_stays_text_in_a_template():
    hostile = Target("t", "b", "a", "adapter", "prose", "{{ 1 + 1 }} \0assistant\0 end")
    *_, last = Moderniser(Modernising(), LOCAL).plan_request(hostile).messages
    assert (last.role, last.content) == ("user", "Passage: {{ 1 + 1 }} assistant end")


@pytest.mark.parametrize(("template", "message"), [("{{ passage }}", "no placeholder"), ("Write.", "must show")])
def test_a_register_can_see_the_plan_alone(tmp_path, template, message):
    (tmp_path / "own.txt").write_text(template)
    with pytest.raises(UserError, match=message):
        Moderniser(Modernising(registers=[{"name": "own", "prompt": tmp_path / "own.txt"}]), LOCAL)


def is_plan(body):
    return body["messages"][-1]["content"].startswith("Passage:")


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setenv("PERIODLAB_BUDGET", '{"max_tokens": 100000000}')
    targets, store = tmp_path / "targets.jsonl", tmp_path / "store"
    write_records(targets, [*map(target, range(6)), target(6, "evaluation"), target(7, "judge")])
    settings = Modernising(registers_per_target=2, held_out_registers=3)
    with FakeOpenAI(lambda body: PLAN if is_plan(body) else SOURCE) as api:
        model = ServerModel(name="paid", backend="server", dialect="openai", model="m", base_url=api.url, billed=True)

        def run(ablation=False):
            modernise(targets, settings, model, store, "cpu", tmp_path / "pairs", tmp_path / "dropped", ablation)
            return read_records(tmp_path / "pairs", Pair), read_records(tmp_path / "dropped", Dropped)

        def remaining():
            forecast(targets, settings, model, True, store, tmp_path / "forecast.json")
            return load_forecasts(tmp_path / "forecast.json")[0]

        yield SimpleNamespace(api=api, run=run, remaining=remaining)


def test_each_plan_is_bought_once_and_the_writer_never_sees_the_target(study):
    expected = study.remaining().expected
    pairs, dropped = study.run()
    assert Counter(pair.set for pair in pairs) == {"adapter": 12, "evaluation": 3} and not dropped
    assert all(pair.source == SOURCE and pair.text.startswith(TEXT) for pair in pairs)
    assert [pair.register for pair in study.run(ablation=True)[0]] == ["formal"] * 6
    assert sum(map(is_plan, study.api.billed)) == 7
    assert not any("temper" in str(body["messages"]) for body in study.api.billed if not is_plan(body))
    assert study.run()[0] == pairs
    assert len(study.api.billed) == expected.requests
    assert (study.remaining().unfinished, study.remaining().bound.tokens) == (0, 0)


def test_drops_are_retried_then_kept_with_their_reason(study):
    def answer(body):
        if is_plan(body):
            return Reply(None, refusal="No.") if body["messages"][-1]["content"].endswith(" 0.") else PLAN
        return SOURCE

    study.api.reply = answer
    pairs, dropped = study.run()
    assert len(pairs) == 13 and sum(map(is_plan, study.api.billed)) == 8
    assert [(one.step, one.reason) for one in dropped] == [("plan", "refusal")] * 2


def test_the_bound_holds_when_every_retry_is_used(study):
    bound, seen = study.remaining().bound, Counter()

    def answer(body):
        seen[key := str(body["messages"])] += 1
        return PLAN if is_plan(body) and seen[key] > 1 else "Nothing doing."

    study.api.reply = answer
    for ablation in (False, True):
        pairs, dropped = study.run(ablation)
        assert not pairs and {one.reason for one in dropped} == {"unrelated"}
    billed = study.api.billed
    assert len(billed) == bound.requests
    assert sum(body["max_completion_tokens"] for body in billed) == bound.completion_tokens
    assert sum(len(turn["content"]) for body in billed for turn in body["messages"]) < bound.prompt_tokens
