"""The handling of the server's process, with a server of another kind standing in as `vllm`."""

import json
import os
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import pytest

from periodlab.core.errors import UserError
from periodlab.layout import ROOT
from tests.fixtures.random_model import TEMPLATE, save_tiny_model
from tests.llm.novels import ask, complete, model

STAND_IN = """#!{python}
import json, os, signal, subprocess, sys, time
sys.path.insert(0, {root!r})
from tests.fixtures.fake_openai import FakeOpenAI

def option(name):
    return sys.argv[sys.argv.index(name) + 1]

mood = os.environ.get("MOOD")
# Like an engine that is stuck on the GPU, this child does not heed a polite signal.
worker = subprocess.Popen(["sh", "-c", "trap '' TERM; exec sleep 600"])
print(json.dumps({{"pids": [os.getpid(), worker.pid], "arguments": sys.argv[1:]}}), flush=True)
if mood == "crash":
    sys.exit("CUDA out of memory")
if mood == "slow":
    time.sleep(600)

def reply(body):
    print("asked", flush=True)
    time.sleep(600 * (mood == "busy"))
    return os._exit(1) if mood == "die" else body["model"]

names = [option("--served-model-name")]
if "--enable-lora" in sys.argv:
    names.append(json.loads(option("--lora-modules"))["name"])
api = FakeOpenAI(reply, port=int(option("--port")))
api.fields = None
api.before = lambda _, path: setattr(api, "key", path.startswith("/v1") and os.environ["VLLM_API_KEY"])
api.routes = {{"/health": lambda _: b"", "/v1/models": lambda _: {{"data": [{{"id": name}} for name in names]}}}}
with api:
    time.sleep(600)
"""
QWEN = {"backend": "vllm", "model": "maker/novelist", "revision": "a" * 40}


@pytest.fixture(autouse=True)
def snapshot(tmp_path, monkeypatch):
    """What the hub's cache holds for that commit."""
    folder = save_tiny_model(tmp_path / "snapshot", "qwen3")
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: folder)
    return folder


@pytest.fixture(autouse=True)
def stand_in(tmp_path, monkeypatch):
    (tmp_path / "vllm").write_text(STAND_IN.format(python=sys.executable, root=str(ROOT)))
    (tmp_path / "vllm").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr("periodlab.llm.remote.api.FIRST_PAUSE", 0.002)


def log(store):
    return "".join(path.read_text() for path in store.glob("logs/vllm-*.log"))


def soon(condition):
    return any(condition() or time.sleep(0.05) for _ in range(600))


def assert_ended(store):
    def alive(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
        except (FileNotFoundError, ProcessLookupError):
            return False

    started = json.loads(log(store).splitlines()[0])
    assert soon(lambda: not any(map(alive, started["pids"])))
    return started["arguments"]


def test_the_server_serves_the_pinned_model_and_its_adapter_and_ends_with_the_job(tmp_path, snapshot):
    adapter = tmp_path / "my adapter, r=24"
    adapter.mkdir()
    (adapter / "adapter_config.json").write_text('{"r": 8, "rank_pattern": {"q_proj": 24}}')
    (adapter / "adapter_model.safetensors").write_bytes(b"")
    (completion,) = complete(model(**QWEN, adapter=str(adapter), precision="nf4"), tmp_path, ask("a"))
    arguments = assert_ended(tmp_path)
    after = dict(pairwise(arguments))
    assert json.loads(after["--lora-modules"]) == {"name": completion.text, "path": str(adapter)}
    assert completion.text != after["--served-model-name"]
    assert completion.revision == "a" * 40
    expected = {
        "serve": str(snapshot),
        "--tokenizer-mode": "hf",
        "--dtype": "bfloat16",
        "--host": "127.0.0.1",
        "--max-model-len": "8192",
    }
    assert after.items() >= (expected | {"--max-lora-rank": "32", "--quantization": "bitsandbytes"}).items()
    assert "--no-trust-remote-code" in arguments


@pytest.mark.parametrize(
    ("mood", "message"), [("crash", "stopped before"), ("slow", "not ready in 2 s"), ("die", "no whole reply")]
)
def test_a_server_that_fails_points_to_its_log_and_leaves_nothing_running(tmp_path, monkeypatch, mood, message):
    monkeypatch.setenv("MOOD", mood)
    with pytest.raises(UserError, match=rf"{message}.*vllm-writer-.*\.log"):
        complete(model(**QWEN, startup_seconds=2 if mood == "slow" else 60), tmp_path, ask("a"))
    assert_ended(tmp_path)


def test_the_server_and_its_workers_end_when_the_job_is_killed(tmp_path, snapshot):
    script = (
        "import sys, pathlib; from tests.llm.novels import *;"
        "complete(MODEL.validate_json(sys.argv[1]), pathlib.Path(sys.argv[2]), ask('a'))"
    )
    environment = os.environ | {"MOOD": "busy", "PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'workflow_scripts'}"}
    command = [sys.executable, "-c", script, model(backend="vllm", model=str(snapshot)).model_dump_json(), tmp_path]
    with subprocess.Popen(command, env=environment) as job:
        asked = soon(lambda: "asked" in log(tmp_path))
        job.kill()
    assert asked
    assert_ended(tmp_path)


def install_driver(folder, version, capability):
    (folder / "nvidia-smi").write_text(f"#!/bin/sh\necho '0, GPU-aaa, {version}, {capability}'\n")
    (folder / "nvidia-smi").chmod(0o755)


def test_a_t4_is_served_in_fp16_and_the_answer_says_so(tmp_path):
    install_driver(tmp_path, "580.82.07", 7.5)
    (completion,) = complete(model(**QWEN), tmp_path, ask("a"))
    assert dict(pairwise(assert_ended(tmp_path)))["--dtype"] == "float16"
    assert completion.model == "maker/novelist (in fp16)"


def test_no_server_starts_for_a_template_that_opens_a_thought_or_on_an_old_driver(tmp_path, snapshot):
    (snapshot / "chat_template.jinja").write_text(TEMPLATE + "<think>")
    with pytest.raises(UserError, match="`thinking: true`"):
        complete(model(**QWEN), tmp_path, ask("a"))
    install_driver(tmp_path, "550.54.15", 8.0)
    with pytest.raises(UserError, match=r"driver 550\.54\.15 is too old"):
        complete(model(**QWEN, thinking=True), tmp_path, ask("a"))
    assert not log(tmp_path)
