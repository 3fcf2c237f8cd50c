import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from itertools import count

import huggingface_hub
import pytest

from periodlab.config.models import Sampling
from periodlab.core import sources
from periodlab.core.errors import UserError
from periodlab.core.files import digest
from periodlab.llm import weights
from periodlab.llm.client import Client
from periodlab.llm.fetch import fetch
from periodlab.llm.keys import identify, request_key
from periodlab.llm.request import Message
from tests.fixtures.gguf_model import SMOL
from tests.llm.novels import ask, model, novel

REQUEST = ask("Begin at the harbour — “at once”.", temperature=0.7, top_k=20)
LOCAL = {"backend": "transformers", "model": "maker/novelist", "revision": "a" * 40}
SERVER = {"backend": "server", "dialect": "vllm", "base_url": "http://node1:8000/v1"}
OPENAI = {"backend": "server", "dialect": "openai"}


@pytest.fixture
def key(tmp_path):
    return lambda settings, request=REQUEST: request_key(digest(identify(model(**settings), tmp_path)), request)


@pytest.fixture
def moving_hub(monkeypatch):
    """A hub whose main branch moves on at every look. Returns the downloads made."""
    commits, downloads = count(1), []
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: f"snapshots/{next(commits):040}/config")
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda name, **_: downloads.append(name) or name)
    return downloads


def test_keys_never_change_between_releases(key):
    assert key(LOCAL) == "ef804e9c82a15e7ae447c9f9815971e9bafabef67b0c9c7516443e2a1d2f84b7"
    assert key(OPENAI) == "819ab208db486f90533afe9925285d777e52209945dd0e88e99c699f5e2207f9"


def test_a_setting_added_later_keeps_old_keys_while_it_is_unset(key):
    class Later(Sampling):
        min_p: float | None = None

    assert key(LOCAL, replace(REQUEST, sampling=Later(temperature=0.7, top_k=20))) == key(LOCAL)


def test_everything_that_decides_an_answer_is_in_the_key(key, moving_hub):
    text = REQUEST.messages[0].content
    changes = [{"seed": 2}, {"attempt": 1}, {"max_tokens": 51}, {"messages": (Message("system", text),)}]
    changes += [{"messages": (Message("user", text[:5]), Message("user", text[5:]))}]
    for setting in ({"temperature": 0}, {"top_p": 0.9}, {"top_k": 21}, {"repetition_penalty": 1.05}):
        changes.append({"sampling": REQUEST.sampling.model_copy(update=setting)})
    models = [LOCAL, SERVER, OPENAI, OPENAI | {"effort": "low"}, OPENAI | {"base_url": "https://other.invalid/v1"}]
    models += [LOCAL | {"backend": "vllm"}, LOCAL | {"precision": "nf4"}, LOCAL | {"adapter": "maker/adapter"}]
    for change in ({"model": "maker/other"}, {"revision": "b" * 40}, {"thinking": True}):
        models += [LOCAL | change, SERVER | change]
    keys = [key(LOCAL, replace(REQUEST, **change)) for change in changes] + [key(settings) for settings in models]
    assert len(set(keys)) == len(keys)


def test_nothing_else_is_in_the_key(key):
    common = {"name": "renamed", "context_tokens": 999, "input_price": 2}
    assert key(LOCAL | common | {"max_batch": 2, "batch_tokens": 512}) == key(LOCAL)
    moved = {"base_url": "http://node2:9000", "concurrency": 2, "api_key_env": "OTHER", "retries": 1, "billed": False}
    assert key(SERVER | common | moved) == key(SERVER)
    assert key({"backend": "openai_batch"}) == key(OPENAI)


def test_jobs_that_race_pin_one_commit_and_keep_it_when_the_hub_moves_on(tmp_path, moving_hub):
    settings = model(backend="transformers", model="maker/novelist")
    with ThreadPoolExecutor(8) as pool:
        revisions = set(pool.map(lambda _: identify(settings, tmp_path)["revision"], range(8)))
    assert revisions == {identify(settings, tmp_path)["revision"]}


def test_fetch_downloads_only_what_it_has_just_pinned(tmp_path, moving_hub):
    settings = model(backend="vllm", model="maker/novelist", adapter="maker/adapter")
    for _ in range(2):
        fetch(settings, tmp_path, tmp_path / "record.json")
        record = json.loads((tmp_path / "record.json").read_text())
        assert (int(record["revision"]), int(record["adapter_revision"])) == (1, 2)
        assert moving_hub == ["maker/novelist", "maker/adapter"]


def test_an_interrupted_download_leaves_no_pin(tmp_path, moving_hub, monkeypatch):
    def cut(*_, **__):
        raise ConnectionError("connection reset\nby peer")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", cut)
    with pytest.raises(UserError, match=r"maker/novelist is not a folder.*\(connection reset\)"):
        fetch(model(backend="vllm", model="maker/novelist"), tmp_path, tmp_path / "record.json")
    assert not list(tmp_path.glob("pins/*"))


@pytest.mark.parametrize(("kind", "refusal"), [("own", "code of its own"), ("t5", "not a causal"), ("mistral3", "")])
def test_a_model_that_cannot_be_loaded_is_refused_before_its_download(tmp_path, moving_hub, monkeypatch, kind, refusal):
    (config := tmp_path / "config.json").write_text(json.dumps({"model_type": kind}))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: config)
    with pytest.raises(UserError, match=refusal) if refusal else nullcontext():
        fetch(model(backend="transformers", model="maker/novelist"), tmp_path, tmp_path / "record.json", causal=True)
    assert moving_hub == ([] if refusal else ["maker/novelist"])


def test_that_check_needs_no_torch(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gemma2"}')
    script = "import sys, pathlib; sys.modules['torch'] = None; from periodlab.llm.fetch import _require_loadable as f;"
    subprocess.run(
        [sys.executable, "-c", script + "f('m', True, pathlib.Path('config.json'))"], cwd=tmp_path, check=True
    )


def test_an_embedding_models_modules_are_fetched_and_its_other_copies_are_not(tmp_path):
    settings = model(backend="transformers", model="sentence-transformers/all-MiniLM-L6-v2")
    folder = weights.local_folder(weights.find_weights(settings, tmp_path)[0], weights.MODEL_FILES)
    assert [path.parent.name for path in folder.glob("*/*")] == ["1_Pooling"]


def test_fetch_leaves_a_real_model_ready_for_a_node_without_network(tmp_path):
    fetch(model(backend="transformers", model=SMOL), tmp_path, tmp_path / "record.json")
    commit = json.loads((tmp_path / "record.json").read_text())["revision"]
    assert len(commit) == 40
    for name in ("model.safetensors", "tokenizer.json", "generation_config.json"):
        assert huggingface_hub.hf_hub_download(SMOL, name, revision=commit, local_files_only=True)


def test_replay_of_a_model_never_used_asks_no_hub_and_writes_nothing(tmp_path, moving_hub):
    with Client(model(backend="transformers", model="maker/novelist"), tmp_path) as client:
        (replay,) = client.replay([novel("harbour")])
    assert (replay.keys, replay.pending) == ([], next(novel("harbour")))
    assert not list(tmp_path.iterdir())


def test_a_folder_is_known_by_its_content_and_hashed_once(tmp_path, key, monkeypatch):
    folder, moved = tmp_path / "model", tmp_path / "elsewhere"
    folder.mkdir()
    (folder / "config.json").write_text("{}")
    with pytest.raises(UserError, match="no weights"):
        key(LOCAL | {"model": str(folder)})
    (folder / "model.safetensors").write_bytes(bytes(2 << 20))
    monkeypatch.setattr(sources, "_SETTLED", 0)
    first = key(LOCAL | {"model": str(folder)})
    shutil.copytree(folder, moved)
    (moved / "README.md").write_text("Notes.")
    assert key(LOCAL | {"model": str(moved)}) == first

    hashed, file_digest = [], sources.file_digest
    monkeypatch.setattr(sources, "file_digest", lambda path: hashed.append(path.name) or file_digest(path))
    assert key(LOCAL | {"model": str(moved)}) == first
    assert hashed == ["config.json"]
    (folder / "model.safetensors").write_bytes(b"\1" * (2 << 20))
    assert key(LOCAL | {"model": str(folder)}) != first
