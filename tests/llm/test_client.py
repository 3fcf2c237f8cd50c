import json
import os
import subprocess
import sys

import pytest

from periodlab.core.errors import UserError
from periodlab.core.files import digest
from periodlab.layout import ROOT
from periodlab.llm.budget import Usage
from periodlab.llm.client import Client
from periodlab.llm.keys import identify, request_key
from periodlab.llm.remote.server import ServerBackend
from periodlab.llm.request import Completion
from periodlab.llm.store import Store
from tests.fixtures.fake_openai import HttpError
from tests.llm.novels import ask, batch, chapter_of, complete, model, novel, server, write

both = pytest.mark.parametrize("backend", [server, batch])


@both
def test_a_rerun_from_a_moved_store_makes_no_call_and_needs_no_key(api, tmp_path, backend, monkeypatch):
    settings = backend(api, api_key_env="NOVEL_KEY")
    monkeypatch.setenv("NOVEL_KEY", "a-key-for-the-fake")
    texts = write(settings, tmp_path / "store", "abc")
    assert [text.split()[0] for text in texts[1]] == ["b/0", "b/1", "b/2"]
    monkeypatch.delenv("NOVEL_KEY")
    api.calls.clear()
    moved = (tmp_path / "store").rename(tmp_path / "moved store")
    for path in moved.rglob("*"):
        path.touch()
    assert write(settings, moved, "abc") == texts
    assert api.calls == []


@both
def test_adding_a_premise_generates_only_its_novel(api, tmp_path, backend):
    texts = write(backend(api), tmp_path, "ac")
    api.billed.clear()
    with Client(backend(api), tmp_path) as client:
        assert client.run(map(novel, "abc"))[::2] == texts
    assert list(map(chapter_of, api.billed)) == ["b/0", "b/1", "b/2"]
    assert (client.new, client.replayed) == (Usage(3, 11, 6), Usage(6, 22, 12))


@pytest.mark.parametrize("backend", ["transformers", "vllm"])
def test_a_rerun_imports_no_model_library(tmp_path, backend):
    settings = model(backend=backend, model="maker/novelist", revision="a" * 40)
    identity = identify(settings, tmp_path)
    store = Store(tmp_path, identity, settings.context_tokens)
    store.put(request_key(digest(identity), ask("Begin.")), Completion("Rain.", "stop", 1, 1, "maker/novelist"), {})
    store.close()
    script = (
        "import sys, pathlib; from tests.llm.novels import *;"
        "(done,) = complete(MODEL.validate_json(sys.argv[1]), pathlib.Path(sys.argv[2]), ask('Begin.'));"
        "print(done.text, done.revision, *{'torch', 'transformers', 'huggingface_hub', 'openai'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, settings.model_dump_json(), tmp_path]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "workflow_scripts")])}
    assert subprocess.check_output(command, env=environment, text=True).split() == ["Rain.", "a" * 40]


@both
def test_equal_requests_are_asked_once_and_a_retry_anew(api, tmp_path, backend):
    first, same, retry = complete(backend(api), tmp_path, ask("a"), ask("a"), ask("a", attempt=1))
    assert first == same != retry
    assert len(api.billed) == len({body["seed"] for body in api.billed}) == 2


def test_an_answer_is_on_disk_with_its_settings_before_it_is_used(api, tmp_path):
    def look():
        completion = yield ask("a", temperature=0.5)
        (file,) = tmp_path.rglob("*.records")
        return completion, json.loads(file.read_text().split(" ", 4)[4])

    with Client(server(api), tmp_path) as client:
        ((completion, record),) = client.run([look()])
    request = {"sampling": {"temperature": 0.5}, "max_tokens": 50, "spare_tokens": 0, "seed": 1, "attempt": 0}
    assert record == {"request": request, "completion": vars(completion)}


@both
def test_one_failure_costs_no_other_work_and_is_not_stored(api, tmp_path, backend):
    reply = api.reply

    def reject_one(body):
        if chapter_of(body) == "b/1":
            raise HttpError(400, "Malformed.")
        return reply(body)

    api.reply = reject_one
    with pytest.raises(UserError, match=r"1 of 3 could not be finished: .* 400: Malformed"):
        write(backend(api), tmp_path, "abc")
    api.calls.clear()
    with Client(backend(api), tmp_path) as client:
        replays = client.replay(map(novel, "abc"))
    assert [(len(replay.keys), replay.result is None) for replay in replays] == [(3, False), (1, True), (3, False)]
    assert replays[1].pending.messages[0].content.startswith("b/1")
    assert api.calls == []
    api.reply, api.billed = reply, []
    write(backend(api), tmp_path, "abc")
    assert list(map(chapter_of, api.billed)) == ["b/1", "b/2"]


def test_a_conversation_that_gives_up_lets_the_others_finish(api, tmp_path):
    def give_up():
        yield ask("doomed")
        raise UserError("the plan is unusable")

    with Client(server(api), tmp_path) as client, pytest.raises(UserError, match="the plan is unusable"):
        client.run([give_up(), novel("a")])
    assert len(api.billed) == 4


@both
def test_overflow_is_replayed_until_the_context_is_raised(api, tmp_path, backend):
    requests, api.context = (ask("short"), ask("long " * 400)), 300
    short, long = complete(backend(api, context_tokens=300), tmp_path, *requests)
    assert (short.finish, long.finish) == ("stop", "overflow")
    api.context = 1000
    assert complete(backend(api, context_tokens=300), tmp_path, *requests) == [short, long]
    again, long = complete(backend(api, context_tokens=1000), tmp_path, *requests)
    assert (again, long.finish, len(api.billed)) == (short, "stop", 2)


def test_a_setting_that_would_be_dropped_is_refused_before_any_call(api, tmp_path):
    with pytest.raises(UserError, match="top_k"):
        complete(server(api), tmp_path, ask("a", top_k=20))
    assert api.calls == []


def test_a_request_that_the_back_end_turns_away_lets_the_others_finish(api, tmp_path, monkeypatch):
    submit = ServerBackend.submit

    def choosy(backend, key, request):
        if request.messages[0].content.startswith(("b/0", "a/2")):
            raise UserError("the chat template rejects it")
        submit(backend, key, request)

    monkeypatch.setattr(ServerBackend, "submit", choosy)
    with pytest.raises(UserError, match=r"2 of 2 .* chat template"):
        write(server(api), tmp_path, "ab")
    assert list(map(chapter_of, api.billed)) == ["a/0", "a/1"]
