"""llama.cpp and Ollama themselves, with a real model."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from functools import partial

import httpx2
import pytest

from periodlab.cli.envs import interpreter
from periodlab.core.errors import UserError
from periodlab.llm.budget import upper_bound
from tests.fixtures.gguf_model import smol_gguf
from tests.llm.novels import ask, complete, model

STORY = "Write a story about a lighthouse."


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command, health, log, environment=None):
    with (
        log.open("wb") as stream,
        subprocess.Popen(command, stdout=stream, stderr=stream, env=environment) as process,
        httpx2.Client(trust_env=False) as http,
    ):
        try:
            for _ in range(1200):
                assert process.poll() is None, log.read_text()
                with suppress(httpx2.TransportError):
                    if http.get(health).is_success:
                        break
                time.sleep(0.1)
            yield
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = ["llama-server", "-m", smol_gguf(), "--port", str(port), "-c", "512", "-np", "1", "-t", "1"]
    with running(command, f"{url}/health", tmp_path_factory.mktemp("llama") / "log"):
        yield partial(model, backend="server", dialect="llama.cpp", base_url=url, model=smol_gguf().stem)


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    home, url = tmp_path_factory.mktemp("ollama"), f"http://127.0.0.1:{free_port()}"
    environment = os.environ | {"HOME": str(home), "OLLAMA_MODELS": str(home), "OLLAMA_HOST": url}
    environment["OLLAMA_NO_CLOUD"] = "1"
    (home / "Modelfile").write_text(f'FROM "{smol_gguf()}"\nPARAMETER num_thread 1\n')
    program = interpreter("ollama").with_name("ollama")
    with running([program, "serve"], url, home / "log", environment):
        subprocess.run([program, "create", "smol"], cwd=home, env=environment, check=True, capture_output=True)
        yield partial(model, backend="server", dialect="ollama", base_url=url, model="smol")


@pytest.fixture(params=["llama", "ollama"])
def real(request):
    return partial(request.getfixturevalue(request.param), context_tokens=256, concurrency=1, retries=1)


def texts(settings, store, *requests):
    return [completion.text for completion in complete(settings, store, *requests)]


def test_a_reply_comes_with_its_finish_and_token_counts(real, tmp_path):
    question = ask("What is the capital of France? Answer in one word.", 40, temperature=0)
    whole, cut = complete(real(), tmp_path, question, ask(STORY, 5, temperature=0))
    assert "Paris" in whole.text
    assert (whole.finish, cut.finish, cut.completion_tokens) == ("stop", "length", 5)
    assert 10 < whole.prompt_tokens <= upper_bound(question).prompt_tokens


def test_the_seed_and_top_k_take_effect(real, tmp_path):
    hot = partial(ask, STORY, 10, temperature=2)
    greedy, narrow, first, other, retry = texts(
        real(), tmp_path / "a", hot(temperature=0), hot(top_k=1), hot(), hot(seed=2), hot(attempt=1)
    )
    assert narrow == greedy
    assert len({greedy, first, other, retry}) == 4
    assert texts(real(), tmp_path / "b", hot()) == [first]


def test_the_penalty_takes_effect_and_reaches_back_past_64_tokens(llama, tmp_path):
    def capital(city, **sampling):
        prompt = f"We left {city}. " + "Rain fell on a town. " * 12 + "Name France's capital city."
        return ask(prompt, 8, temperature=0, **sampling)

    requests = capital("Paris"), capital("Paris", repetition_penalty=3), capital("Rome", repetition_penalty=3)
    assert ["Paris" in text for text in texts(llama(context_tokens=256), tmp_path, *requests)] == [True, False, True]


def test_what_does_not_fit_is_an_overflow_and_never_cut(real, tmp_path):
    completions = complete(real(), tmp_path, ask("sheep " * 300, 5), ask("sheep " * 200, 60), ask("sheep " * 200, 2))
    assert [(done.finish, done.text) for done in completions[:2]] == [("overflow", "")] * 2
    assert completions[2].finish != "overflow"
    assert completions[2].prompt_tokens > 200


@pytest.mark.parametrize(
    ("settings", "message"), [({"model": "other"}, "`model`"), ({"context_tokens": 9000}, "lower context_tokens")]
)
def test_a_server_that_differs_from_the_config_is_refused(real, tmp_path, settings, message):
    with pytest.raises(UserError, match=message):
        complete(real(**settings), tmp_path, ask(STORY))
