import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from periodlab.core.errors import UserError
from periodlab.llm.remote import batch_api as backend
from tests.fixtures.fake_openai import Drop, HttpError
from tests.llm.novels import ask, batch, chapter_of, complete, write

CREATE = ("POST", "/v1/batches")


def waves(api):
    return [sorted(chapter_of(line["body"]) for line in api.lines(made)) for made in api.batches.values()]


def once(call, error):
    """A hook that fails the first such call."""
    errors = [error]

    def hook(*seen):
        if seen == call and errors:
            raise errors.pop()

    return hook


def submit_and_quit(api, store, premises, chapters=1):
    """Leaves a batch running whose id the job never learnt."""
    api.after = once(CREATE, Drop())
    with pytest.raises(UserError):
        write(batch(api, retries=0), store, premises, chapters)


def test_chapter_k_of_every_novel_goes_in_one_batch(api, tmp_path):
    texts = write(batch(api), tmp_path, "abcde", 2)
    assert waves(api) == [[f"{premise}/{number}" for premise in "abcde"] for number in range(2)]
    assert [[text.split()[0] for text in novel] for novel in texts] == [[f"{p}/0", f"{p}/1"] for p in "abcde"]
    assert not list(tmp_path.rglob("batches/*.json"))


@pytest.mark.parametrize(("limit", "value"), [("MAX_REQUESTS", 2), ("MAX_BYTES", 600)])
def test_a_wave_is_split_at_the_limits(api, tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(backend, limit, value)
    write(batch(api), tmp_path, "abcde", 1)
    assert waves(api) == [["a/0", "b/0"], ["c/0", "d/0"], ["e/0"]]


def test_an_expired_batch_keeps_its_finished_part(api, tmp_path):
    api.fate = lambda _: ("expired", 3) if len(api.batches) == 1 else ("completed", 9)
    write(batch(api), tmp_path, "abcde", 1)
    assert [len(wave) for wave in waves(api)] == [5, 2]
    assert sorted(map(chapter_of, api.billed)) == waves(api)[0]


def test_a_cancelled_batch_stops_the_run_and_keeps_its_finished_part(api, tmp_path):
    api.fate = lambda _: ("cancelled", 3) if len(api.batches) == 1 else ("completed", 9)
    with pytest.raises(UserError, match=r"2 of 5 .* cancelled"):
        write(batch(api), tmp_path, "abcde", 1)
    write(batch(api), tmp_path, "abcde", 1)
    assert [len(wave) for wave in waves(api)] == [5, 2]


def test_a_request_that_keeps_failing_is_resent_a_bounded_number_of_times(api, tmp_path):
    def fail(_):
        raise HttpError(500, "Overloaded.")

    api.reply = fail
    with pytest.raises(UserError, match="Overloaded"):
        write(batch(api, retries=2), tmp_path, "a")
    assert waves(api) == [["a/0"]] * 3


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("error", [Drop(), HttpError(500), HttpError(429)])
def test_a_failed_create_makes_one_batch_whether_or_not_it_took_effect(api, tmp_path, side, error):
    setattr(api, side, once(CREATE, error))
    write(batch(api), tmp_path, "a", 1)
    assert len(api.batches) == 1


def test_a_batch_that_is_listed_late_is_waited_for(api, tmp_path):
    submit_and_quit(api, tmp_path, "a")
    late, api.batches = api.batches, {}
    api.after = lambda *_: api.batches.update(late)
    write(batch(api), tmp_path, "a", 1)
    assert len(api.batches) == 1


def test_a_lost_batch_is_found_pages_down_the_list_though_the_study_has_changed(api, tmp_path):
    submit_and_quit(api, tmp_path, "abc")
    others = {f"other{n}": {"id": f"other{n}", "created_at": time.time(), "metadata": None} for n in range(150)}
    api.batches |= {name: other | {"status": "completed"} for name, other in others.items()}
    write(batch(api), tmp_path, "bcd", 1)
    write(batch(api), tmp_path, "abcd", 1)
    api.batches = {name: made for name, made in api.batches.items() if name not in others}
    assert waves(api) == [["a/0", "b/0", "c/0"], ["d/0"]]


def test_shards_leave_each_others_batches_alone(api, tmp_path):
    submit_and_quit(api, tmp_path, "ab")
    (theirs,) = api.batches.values()
    write(batch(api), tmp_path, "cd", 1)
    assert theirs["status"] == "validating"
    write(batch(api), tmp_path, "ab", 1)
    assert waves(api) == [["a/0", "b/0"], ["c/0", "d/0"]]


def test_parallel_jobs_with_requests_in_common_buy_them_once(api, tmp_path):
    start = threading.Barrier(3)

    def shard(premises):
        start.wait()
        return write(batch(api), tmp_path, premises)

    with ThreadPoolExecutor(3) as pool:
        first, second, third = pool.map(shard, ["ax", "bx", "cx"])
    assert first[1] == second[1] == third[1]
    assert sum(map(len, waves(api))) == len(api.billed) == 12


def test_a_wave_larger_than_the_accounts_queue_goes_in_parts(api, tmp_path):
    api.max_queued_requests = 3
    write(batch(api, retries=0), tmp_path, "abcdefghij", 2)
    assert len(api.billed) == 20


def test_a_batch_that_the_account_lacks_is_not_bought_again_unasked(api, tmp_path):
    api.after = lambda *call: call == CREATE and api.batches.clear()
    for _ in range(2):
        with pytest.raises(UserError, match=r"use the key that sent it, or delete .*\.json"):
            write(batch(api), tmp_path, "a")
    assert [call[:2] for call in api.calls].count(CREATE) == 1


def test_unicode_line_separators_stay_inside_a_result(api, tmp_path):
    api.reply = lambda _: "One\u2028two\x85three\nfour."
    assert complete(batch(api), tmp_path, ask("a"))[0].text == "One\u2028two\x85three\nfour."
