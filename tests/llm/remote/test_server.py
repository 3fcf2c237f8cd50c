import logging
import socket
import threading
import time
import traceback
from email.utils import formatdate

import pytest

from periodlab.core.errors import UserError
from periodlab.llm.remote.api import _retry_after
from tests.fixtures.fake_openai import HttpError, Reply
from tests.llm.novels import ask, batch, chapter_of, complete, model, server, write

KEY = "sk-test-0123456789abcdef"
PAPER = {"temperature": 0.7, "top_p": 0.8, "top_k": 20, "repetition_penalty": 1.05}


def failing(*arguments, **options):
    def fail(*_):
        raise HttpError(*arguments, **options)

    return fail


@pytest.fixture
def vllm(api):
    """The fake, with the routes that vLLM adds."""
    api.fields = None
    api.routes["/v1/models"] = lambda _: {"data": [{"id": "novelist", "max_model_len": 8192}]}
    api.routes["/tokenize"] = lambda body: {"count": len(body["messages"][0]["content"].split())}
    return api


def test_as_many_requests_are_in_flight_as_the_config_says_and_no_more(api, tmp_path):
    together, flying, peaks = threading.Barrier(3, timeout=30), set(), []

    def reply(body):
        flying.add(chapter_of(body))
        together.wait()
        time.sleep(0.02)
        peaks.append(len(flying))
        flying.remove(chapter_of(body))
        return "Rain."

    api.reply = reply
    write(server(api, concurrency=3), tmp_path, "abcdefghi", 1)
    assert max(peaks) == 3


def test_a_slow_reply_does_not_hold_up_other_novels(api, tmp_path):
    finished = threading.Event()

    def reply(body):
        if chapter_of(body) == "b/2":
            finished.set()
        return str(chapter_of(body) != "a/0" or finished.wait(30))

    api.reply = reply
    assert write(server(api), tmp_path, "ab")[0][0] == "True"


def test_retry_after_is_obeyed(api, tmp_path):
    times = []

    def limit(*_):
        times.append(time.monotonic())
        if len(times) == 1:
            raise HttpError(429, headers={"Retry-After": "0.3"})

    api.before = limit
    complete(server(api), tmp_path, ask("a"))
    assert times[1] - times[0] >= 0.3
    assert 90 < _retry_after({"retry-after": formatdate(time.time() + 100, usegmt=True)}) <= 100


@pytest.mark.parametrize(
    ("fault", "calls"),
    [(failing(401), 1), (failing(404), 1), (failing(429, code="insufficient_quota"), 1), (failing(503), 16)],
)
def test_a_service_that_is_out_is_not_asked_for_every_request(api, tmp_path, fault, calls):
    api.before = fault
    with pytest.raises(UserError, match="100 of 100"):
        write(server(api, concurrency=1, retries=1), tmp_path, range(100))
    assert len(api.calls) == calls


def test_a_server_that_is_not_running_is_named(api, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(UserError, match=f"cannot reach {address}"):
            write(model(backend="server", dialect="llama.cpp", base_url=address), tmp_path, "a")


@pytest.mark.parametrize("bad", [b"<html>Gateway</html>", b'{"choices": [{"mess', {"choices": []}, "interrupted"])
def test_a_broken_reply_is_asked_for_again(api, tmp_path, bad):
    def route(body):
        del api.routes["/v1/chat/completions"]
        half = {"choices": [{"message": {"content": ""}, "finish_reason": "insufficient_system_resource"}]}
        return half if bad == "interrupted" else bad

    api.routes["/v1/chat/completions"] = route
    assert complete(server(api), tmp_path, ask("a"))[0].text.startswith("a ")


@pytest.mark.parametrize(
    ("reply", "thinking", "text", "finish"),
    [
        (Reply(None, refusal="No."), False, "No.", "refusal"),
        (Reply("It began", "content_filter"), False, "It began", "refusal"),
        (Reply(None, "length"), False, "", "length"),
        (Reply("Rain \ud83d", "length"), False, "Rain ?", "length"),
        (Reply("<think>Plan.</think>\n\nRain."), False, "Rain.", "stop"),
        (Reply("<think>Plan, and", "length"), False, "", "length"),
        (Reply("Plan.</think>\n\nRain", "length"), True, "Rain", "length"),
        (Reply("Plan, and", "length"), True, "", "length"),
    ],
)
def test_replies_are_read_without_their_thoughts(vllm, tmp_path, reply, thinking, text, finish):
    vllm.reply = lambda _: reply
    (completion,) = complete(server(vllm, "vllm", thinking=thinking), tmp_path, ask("a"))
    assert (completion.text, completion.finish) == (text, finish)


@pytest.mark.parametrize("thinking", [False, True])
def test_a_thought_that_the_template_opens_is_never_prose(vllm, tmp_path, thinking):
    vllm.routes["/tokenize"] = lambda _: {"count": 1, "tokens": [7]}
    vllm.routes["/detokenize"] = lambda body: {"prompt": "assistant\n<think>\n" * (body["tokens"] == [7])}
    vllm.reply = lambda _: Reply("Okay, the user wants chapter one", "length")
    if thinking:
        assert complete(server(vllm, "vllm", thinking=True), tmp_path, ask("a"))[0].text == ""
    else:
        with pytest.raises(UserError, match="set `thinking: true`"):
            complete(server(vllm, "vllm"), tmp_path, ask("a"))
    assert len(vllm.billed) == thinking


def test_a_model_without_a_jinja_template_is_sent_no_options_for_one(vllm, tmp_path):
    def reply(body):
        if "chat_template_kwargs" in body:
            raise HttpError(400, "chat_template is not supported for Mistral tokenizers.")
        return "Rain."

    vllm.reply = reply
    assert write(server(vllm, "vllm"), tmp_path, "ab", 2) == [["Rain."] * 2] * 2


def test_a_filtered_prompt_is_a_refusal(api, tmp_path):
    api.reply = failing(400, code="invalid_prompt")
    assert complete(server(api), tmp_path, ask("a"))[0].finish == "refusal"


SEED = ask("a").stream_seed


@pytest.mark.parametrize(
    ("settings", "sampling", "sent"),
    [
        ({"effort": "low"}, {}, {"max_completion_tokens": 50, "seed": SEED, "reasoning_effort": "low"}),
        ({}, {"temperature": 0}, {"max_completion_tokens": 50, "seed": SEED, "temperature": 0}),
        ({"dialect": "deepseek"}, {"top_p": 0.8}, {"max_tokens": 50, "top_p": 0.8, "thinking": {"type": "disabled"}}),
        (
            {"dialect": "vllm"},
            PAPER,
            PAPER | {"max_tokens": 50, "seed": SEED, "chat_template_kwargs": {"enable_thinking": False}},
        ),
    ],
)
def test_each_dialect_gets_its_own_spelling(vllm, tmp_path, settings, sampling, sent):
    complete(server(vllm, **settings), tmp_path, ask("a", **sampling))
    assert vllm.billed == [{"model": "novelist", "messages": [{"role": "user", "content": "a"}], **sent}]


@pytest.mark.parametrize("counts", [True, False])
def test_a_reply_that_vllm_would_cut_short_is_an_overflow(vllm, tmp_path, counts):
    if not counts:
        del vllm.routes["/tokenize"]
    fits, over = complete(server(vllm, "vllm", context_tokens=300), tmp_path, ask("a " * 250), ask("a " * 251))
    assert (fits.finish, over.finish, over.text, over.prompt_tokens) == ("stop", "overflow", "", 251)
    assert len(vllm.billed) == 1 + (not counts)


@pytest.mark.parametrize("backend", [server, batch])
def test_the_openai_key_and_the_proxy_are_not_used_for_a_local_server(api, tmp_path, monkeypatch, backend):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("http_proxy", api.url.removesuffix("/v1").replace("//", "//proxy:word@"))
    complete(backend(api), tmp_path, ask("a"))
    assert not any(KEY in str(headers) or "Proxy-Authorization" in headers for *_, headers in api.calls)


@pytest.mark.parametrize("backend", [server, batch])
def test_a_key_that_the_server_echoes_reaches_no_file_log_or_error(api, tmp_path, monkeypatch, caplog, backend):
    def echo(body):
        if chapter_of(body).isdigit():
            raise HttpError(int(chapter_of(body)), f"Bad call with {KEY}.")
        return f"You sent {KEY}." if chapter_of(body) == "text" else Reply(None, KEY)

    caplog.set_level(logging.INFO)
    monkeypatch.setenv("NOVEL_KEY", f"{KEY}\n")
    api.key, api.reply = KEY, echo
    settings = backend(api, api_key_env="NOVEL_KEY", retries=1)
    seen = complete(settings, tmp_path, ask("text"))[0].text
    for prompt in ("400", "401", "500", "finish"):
        with pytest.raises(UserError) as error:
            complete(settings, tmp_path, ask(prompt))
        seen += "".join(traceback.format_exception(error.value))
    seen += caplog.text + "".join(path.read_text() for path in tmp_path.rglob("*.*"))
    assert "Bad call with [key]" in seen
    assert KEY not in seen


def test_a_placeholder_key_is_not_cut_out_of_a_novel(api, tmp_path, monkeypatch):
    monkeypatch.setenv("NOVEL_KEY", "empty")
    api.reply = lambda _: "The house was empty."
    assert complete(server(api, api_key_env="NOVEL_KEY"), tmp_path, ask("a"))[0].text == "The house was empty."


@pytest.mark.parametrize(("value", "message"), [("", "is not set"), ("“sk-one two”", "characters that no key has")])
def test_a_missing_or_mangled_key_is_named(api, tmp_path, monkeypatch, value, message):
    monkeypatch.setenv("NOVEL_KEY", value)
    with pytest.raises(UserError, match=f"NOVEL_KEY, which .*{message}"):
        complete(server(api, api_key_env="NOVEL_KEY"), tmp_path, ask("a"))
