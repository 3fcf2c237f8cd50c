"""Nothing is bought in vain or past the budget. Each test counts what the fake service billed."""

import fcntl
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from errno import ENOLCK

import pytest

from periodlab.config.models import Budget
from periodlab.core.errors import UserError
from periodlab.core.files import digest
from periodlab.llm.budget import upper_bound
from periodlab.llm.client import Client, replay
from periodlab.llm.keys import identify, request_key
from periodlab.llm.request import Completion
from periodlab.llm.store import Store
from periodlab.report.provenance.token_totals import stored_tokens
from tests.fixtures.fake_openai import Drop, HttpError, Reply
from tests.llm.novels import ask, batch, chapter_of, complete, novel, server, write

BOUND = upper_bound(ask("a")).tokens


@pytest.fixture(params=[server, batch])
def paid(request, api):
    return lambda **settings: request.param(api, billed=True, **settings)


@pytest.fixture(autouse=True)
def new_run(tmp_path_factory, monkeypatch):
    """Starts a run. Jobs that follow without another call are its jobs, or a cluster's retries of them."""

    def start(max_tokens=10**7, **limits):
        monkeypatch.setenv("PERIODLAB_RUN", str(tmp_path_factory.mktemp("runs") / "not yet made"))
        monkeypatch.setenv("PERIODLAB_BUDGET", Budget(max_tokens=max_tokens, **limits).model_dump_json())

    start()
    return start


def retrying(prompt, **settings):
    for attempt in range(3):
        if text := (yield replace(ask(prompt, attempt=attempt), **settings)).text:
            break
    return text


def run(model, store, prompts, **settings):
    with Client(model, store) as client:
        return client.run(retrying(str(prompt), **settings) for prompt in prompts)


def store_as_released(model, root, request, text, finish="stop"):
    identity = identify(model, root)
    store = Store(root, identity, model.context_tokens)
    settings = {"sampling": {}, "max_tokens": 50, "seed": 1, "attempt": request.attempt}
    store.put(request_key(digest(identity), request), Completion(text, finish, 1, 50, "novelist"), settings)
    store.close()


PARTS = [{"type": "reasoning", "text": "Hm."}, {"type": "text", "text": "Rain "}, {"type": "text", "text": "fell."}]


@pytest.mark.parametrize(
    ("choice", "rest", "finish", "tokens"),
    [
        ({"finish_reason": None}, {}, "stop", (1, 2)),
        ({"finish_reason": "end_turn"}, {"model": None, "system_fingerprint": 7}, "stop", (1, 2)),
        ({"finish_reason": "MAX_TOKENS"}, {}, "length", (1, 2)),
        ({"finish_reason": "insufficient_system_resource"}, {}, "length", (1, 2)),
        ({"finish_reason": None}, {"usage": {"prompt_tokens": "1", "completion_tokens": 50}}, "length", (1, 50)),
        ({"message": {"content": PARTS}}, {}, "stop", (1, 2)),
        ({"message": None, "text": "Rain fell."}, {}, "stop", (1, 2)),
        ({}, {"usage": None}, "stop", (None, None)),
        ({}, {"usage": {"prompt_tokens": None, "completion_tokens": None}}, "stop", (None, None)),
        ({}, {"usage": {"prompt_tokens": 0, "completion_tokens": 0}}, "stop", (None, None)),
        ({}, {"usage": {"prompt_tokens": 1, "completion_tokens": 2, "total_tokens": 33}}, "stop", (1, 32)),
    ],
)
def test_a_reply_with_text_is_bought_once_whatever_its_envelope(api, paid, tmp_path, choice, rest, finish, tokens):
    api.reply, api.tamper = lambda _: "Rain fell.", lambda sent: (sent["choices"][0].update(choice), sent.update(rest))
    for _ in range(2):
        (got,) = complete(paid(), tmp_path, ask("a"))
        assert (got.text, got.finish, (got.prompt_tokens, got.completion_tokens)) == ("Rain fell.", finish, tokens)
    assert len(api.billed) == 1
    (totals,) = stored_tokens(tmp_path)
    assert (totals["requests"], totals["unknown_usage"]) == (1, None in tokens)


@pytest.mark.parametrize(("reported", "bought"), [(True, 6), (False, 3)])
def test_unknown_usage_is_charged_at_its_upper_bound(api, paid, tmp_path, new_run, reported, bought):
    new_run(3 * BOUND)
    api.tamper = lambda sent: reported or sent.pop("usage")
    for prompt in "abcdef":
        with suppress(UserError):
            complete(paid(), tmp_path, ask(prompt))
    assert len(api.billed) == bought


@pytest.mark.parametrize("loss", [Drop(), HttpError(504)])
def test_every_resend_counts_also_in_a_retried_job(api, tmp_path, new_run, loss):
    def lose(*_):
        raise loss

    new_run(3 * BOUND)
    api.after = lose
    for _ in range(2):
        with pytest.raises(UserError, match="the budget allows"):
            complete(server(api, billed=True), tmp_path, ask("a"))
    assert len(api.billed) == 3


def test_a_rate_limit_costs_nothing(api, paid, tmp_path, new_run):
    refusals = [HttpError(429)] * 3

    def reply(_):
        if refusals:
            raise refusals.pop()
        return "Rain."

    new_run(BOUND)
    api.reply = reply
    assert complete(paid(), tmp_path, ask("a"))[0].text == "Rain."


@pytest.mark.parametrize("locks", [True, False])
@pytest.mark.parametrize("limit", [{"max_tokens": 3000}, {"max_tokens": None, "max_cost": 0.006}])
def test_parallel_jobs_that_lose_their_stores_share_one_cap(api, paid, tmp_path, new_run, monkeypatch, locks, limit):
    def no_locks(*_):
        raise OSError(ENOLCK, "No locks")

    def job(name):
        with pytest.raises(UserError, match="the budget allows"):
            for _ in range(100):
                write(paid(input_price=2, output_price=2), tmp_path / name, name, 2)
                shutil.rmtree(tmp_path / name)

    new_run(**limit)
    api.reply = lambda _: "word " * 49
    if not locks:
        monkeypatch.setattr(fcntl, "flock", no_locks)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(job, "abcd"))
    assert 1500 < api.billed_tokens <= 3000


def test_a_batch_that_a_retried_job_collects_is_charged_once(api, tmp_path, new_run):
    def fail_download(_, path):
        if path.endswith("/content"):
            raise Drop

    new_run(BOUND + 10)
    model, api.before = batch(api, billed=True, retries=0), fail_download
    with pytest.raises(UserError, match="will find batch_"):
        complete(model, tmp_path, ask("a"))
    with pytest.raises(UserError, match="the budget allows"):
        complete(model, tmp_path, ask("b"))
    api.before = lambda *_: None
    complete(model, tmp_path, ask("a"))
    complete(model, tmp_path, ask("b"))
    assert list(map(chapter_of, api.billed)) == ["a", "b"]


def test_outside_a_run_nothing_is_bought_without_a_budget(api, paid, tmp_path, monkeypatch):
    monkeypatch.delenv("PERIODLAB_RUN")
    complete(paid(), tmp_path, ask("a"))
    monkeypatch.delenv("PERIODLAB_BUDGET")
    complete(paid(), tmp_path, ask("a"))
    with pytest.raises(UserError, match="set PERIODLAB_BUDGET"):
        complete(paid(), tmp_path, ask("b"))
    assert len(api.billed) == 1


def test_null_content_is_not_stored_and_not_bought_nine_times(api, paid, tmp_path):
    api.reply = lambda body: None if chapter_of(body) == "b" else "Rain."
    with pytest.raises(UserError, match=r"1 of 2 .* without content"):
        run(paid(), tmp_path, "ab")
    api.reply = lambda _: "Snow."
    assert run(paid(), tmp_path, "ab") == ["Rain.", "Snow."]
    assert sorted(map(chapter_of, api.billed)) == ["a", *"bbbb"]


def test_a_null_that_follows_from_the_seed_does_not_block_the_study(api, paid, tmp_path):
    api.reply = lambda body: None if body["seed"] == ask("a").stream_seed else "Rain."
    for _ in range(2):
        assert run(paid(), tmp_path, "a") == ["Rain."]
    assert len(api.billed) == 2


def test_a_null_after_thoughts_is_an_empty_answer(api, paid, tmp_path):
    api.reply, api.tamper = lambda _: None, lambda sent: sent["choices"][0]["message"].update(reasoning="Hm.")
    for _ in range(2):
        assert complete(paid(), tmp_path, ask("a"))[0].empty
    assert len(api.billed) == 1


def test_a_silent_filter_can_be_taken_for_a_refusal(api, paid, tmp_path):
    api.reply = lambda _: None
    with pytest.raises(UserError, match="set null_is_refusal"):
        complete(paid(), tmp_path, ask("a"))
    for _ in range(2):
        assert complete(paid(null_is_refusal=True), tmp_path, ask("a"))[0].finish == "refusal"
    assert len(api.billed) == 3 + 1


def test_a_stored_null_is_asked_again_unless_a_retry_made_up_for_it(api, paid, tmp_path):
    for prompt, texts in (("lost", ["", "", ""]), ("mended", ["", "Snow."])):
        for attempt, text in enumerate(texts):
            store_as_released(paid(), tmp_path, ask(prompt, attempt=attempt), text)
    assert [bool(one.pending) for one in replay(paid(), tmp_path, map(retrying, ["lost", "mended"]))] == [True, False]
    api.reply = lambda _: "Rain."
    for _ in range(2):
        assert run(paid(), tmp_path, ["lost", "mended"]) == ["Rain.", "Snow."]
    assert len(api.billed) == 1


def test_a_model_that_chose_to_say_nothing_is_not_asked_at_every_run(api, paid, tmp_path):
    api.reply = lambda body: "" if chapter_of(body) == "b" else "Rain."
    for _ in range(2):
        assert run(paid(), tmp_path, "ab") == ["Rain.", ""]
    assert len(api.billed) == 1 + 3


@pytest.mark.parametrize(("name", "wasted"), [("gpt-5.5", 0), ("unheard-of", 8)])
def test_a_model_that_reasons_unasked_gets_its_allowance(api, paid, tmp_path, name, wasted):
    api.thinks, api.reply = 500, lambda _: "Rain."
    for _ in range(2):
        assert run(paid(model=name), tmp_path, range(30), spare_tokens=1000) == ["Rain."] * 30
    assert sorted(body["max_completion_tokens"] for body in api.billed) == [50] * wasted + [1050] * 30


def test_the_allowance_leaves_stored_text_and_other_models_alone(api, paid, tmp_path):
    store_as_released(paid(model="gpt-5.5"), tmp_path, ask("kept"), "Snow.")
    store_as_released(paid(model="gpt-5.5"), tmp_path, ask("thought"), "", "length")
    api.reply = lambda _: "Rain."
    assert run(paid(model="gpt-5.5"), tmp_path, ["kept", "thought"], spare_tokens=1000) == ["Snow.", "Rain."]
    run(paid(model="gpt-4.1"), tmp_path, "a", spare_tokens=1000)
    assert [body["max_completion_tokens"] for body in api.billed] == [1050, 50]


def test_a_cap_that_is_reported_as_an_error_is_a_cut_off_reply(api, paid, tmp_path):
    def reply(_):
        raise HttpError(400, "Could not finish the message because max_tokens or model output limit was reached.")

    api.reply = reply
    assert complete(paid(), tmp_path, ask("a"))[0] == Completion("", "length", None, None, "novelist")


@pytest.mark.parametrize(
    ("reply", "message"),
    [(Reply(""), "8 replies were empty"), (Reply(None, "length"), "raise thinking"), (Reply("It", "length"), "8 cut")],
)
def test_useless_first_replies_stop_the_run_and_its_retries(api, paid, tmp_path, new_run, reply, message):
    api.reply = lambda _: reply
    for _ in range(2):
        with pytest.raises(UserError, match=message):
            run(paid(), tmp_path, range(100))
    assert len(api.billed) == 8
    new_run()
    api.reply = lambda _: "Rain."
    texts = run(paid(), tmp_path, range(100))
    # Text that was paid for is kept, and an empty reply is not.
    assert texts.count("Rain.") == len(api.billed) - 8 == (92 if reply.text else 100)
    assert next(stored_tokens(tmp_path))["requests"] == len(api.billed)


def test_a_job_too_small_for_a_trial_does_not_end_well_with_nothing(api, paid, tmp_path):
    api.reply = lambda _: ""
    with pytest.raises(UserError, match="3 replies were empty"):
        run(paid(), tmp_path, "a")


def test_the_trial_costs_a_good_study_one_small_batch(api, tmp_path):
    write(batch(api, billed=True), tmp_path, range(20), 2)
    assert [len(api.lines(made)) for made in api.batches.values()] == [8, 20, 12]


@pytest.mark.parametrize("kept_lines", [0, 1])
def test_an_incomplete_download_is_downloaded_again(api, tmp_path, kept_lines):
    whole = {}

    def spoil_once(_, path):
        if path.endswith("/content"):
            name = path.split("/")[-2]
            spoilt = b"".join(api.files[name].splitlines(True)[:kept_lines])
            api.files[name] = whole[name] if name in whole else (whole.setdefault(name, api.files[name]), spoilt)[1]

    api.before = spoil_once
    assert len(write(batch(api, billed=True), tmp_path, "abc", 1)) == len(api.billed) == 3
    assert whole and len(api.batches) == 1


def test_a_lines_error_is_shown(api, tmp_path):
    def time_out(_):
        raise Drop

    api.reply = time_out
    with pytest.raises(UserError, match=r"\(request_timeout\): The request timed out"):
        write(batch(api, retries=1), tmp_path, "a")


def test_a_cancelled_batch_ends_the_runs_buying_and_the_next_run_goes_on(api, tmp_path, new_run):
    api.fate = lambda _: ("cancelled", 2) if len(api.batches) == 1 else ("completed", 99)
    for premises in ("abcde", "abcde", "another shard"):
        with pytest.raises(UserError, match="cancelled"):
            write(batch(api, billed=True), tmp_path, premises, 2)
    assert (len(api.batches), len(api.billed)) == (1, 2)
    new_run()
    write(batch(api, billed=True), tmp_path, "abcde", 2)
    assert len(api.billed) == 10


def test_a_long_outage_does_not_end_the_wait_for_a_batch(api, tmp_path):
    outage = [Drop()] * 20

    def look(method, path):
        if method == "GET" and outage:
            raise outage.pop()

    api.before = look
    with Client(batch(api, billed=True, retries=1), tmp_path) as client:
        client.run([novel("a", 1)])
    assert (outage, len(api.billed)) == ([], 1)
