"""However requests are batched, cached or split, each gets the reply that it would get alone."""

import random
from dataclasses import replace

import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from transformers import AutoModelForCausalLM, AutoTokenizer

from periodlab.config.models import Sampling
from periodlab.core.errors import UserError
from periodlab.llm.local import graphs
from periodlab.llm.local.attention import SlotCache, spans
from periodlab.llm.request import Message, Request

GREEDY = Sampling(temperature=0)


def ask(text, length=12, sampling=GREEDY, seed=0):
    return Request((Message("user", text),), sampling, length, seed)


def varied(count, seed=0):
    """Requests of many lengths and settings, which share prefixes of many lengths."""
    chance = random.Random(seed)
    letter = "".join(chance.choices("abcdefgh ", k=700))
    settings = [GREEDY, Sampling(), Sampling(temperature=0.7, top_p=0.8, top_k=20, repetition_penalty=1.05)]
    return [
        ask(
            letter[: chance.choice([5, 90, 300, 700])] + "?" * (index % 3),
            chance.randint(1, 25),
            chance.choice(settings),
            index,
        )
        for index in range(count)
    ]


@pytest.fixture(scope="module")
def alone(llama, start, answer):
    backend = start(llama)

    def alone(request):
        backend.batch.clear()
        return answer(backend, [request])[0]

    return alone


def count_tokens(backend):
    """A list that gains the number of tokens in each pass of the model."""
    passes = []
    backend.batch.network.get_input_embeddings().register_forward_hook(lambda _, ids, __: passes.append(ids[0].numel()))
    return passes


def test_a_prompt_of_several_chunks_agrees_with_generate(llama, alone, generate):
    request = ask("".join(random.Random(0).choices("abcdefgh ", k=1300)))
    expected = generate(AutoModelForCausalLM.from_pretrained(llama), AutoTokenizer.from_pretrained(llama), request)
    assert alone(request).text == expected


@pytest.mark.parametrize("limits", [{}, {"max_batch": 3}, {"batch_tokens": 1600}, {"batch_tokens": 256}])
def test_neighbours_and_limits_change_no_reply(llama, start, alone, limits):
    backend, requests, answers = start(llama, **limits), varied(24), {}
    arriving = list(enumerate(requests))
    while len(answers) < len(requests):
        for index, request in arriving[:4]:
            backend.submit(str(index), request)
        del arriving[:4]
        answers.update(backend.collect())
        cache = backend.batch.cache
        assert cache.slots <= limits.get("max_batch", len(requests))
        assert cache.slots == 1 or cache.slots * cache.width <= limits.get("batch_tokens", len(requests) * 768)
    assert [answers[str(index)] for index in range(len(requests))] == [alone(request) for request in requests]


def test_replicates_and_retries_differ_by_default(llama, start, answer):
    first = ask("Begin.", 20, Sampling())
    replies = answer(start(llama), [first, first, replace(first, seed=1), replace(first, attempt=1)])
    assert replies[0] == replies[1]
    assert len({reply.text for reply in replies}) == 3


def test_a_shared_prompt_is_read_once_and_a_finished_row_costs_nothing(llama, start, answer):
    backend = start(llama)
    passes = count_tokens(backend)
    replies = answer(backend, [ask("word " * 50, length, Sampling(), length) for length in (2, 5, 20)])
    assert sum(passes) == replies[0].prompt_tokens - 1 + sum(reply.completion_tokens for reply in replies)


def test_short_prompts_are_read_in_one_pass(llama, start, answer, alone):
    backend, requests = start(llama), [ask(letter * 20, 1) for letter in "abcdef"]
    passes = count_tokens(backend)
    assert answer(backend, requests) == [alone(request) for request in requests]
    assert len(passes) == 2


def test_rows_read_their_common_start_together(llama, start, answer, alone):
    requests = [ask("word " * 60 + "?" * extra, 9, Sampling(), extra) for extra in (0, 1, 40)]
    assert answer(start(llama), requests) == [alone(request) for request in requests]
    groups = spans([400, 410, 420, 30, 40, 900, 900], [300, 290, 5, 5, 5, 899])
    assert [(group.slots, group.length, group.common) for group in groups] == [
        (range(3), 420, 290),
        (range(3, 5), 40, 0),
        (range(5, 7), 900, 899),
    ]


def test_a_sequel_passes_a_long_queue_and_reuses_its_context(llama, start, alone):
    backend = start(llama, max_batch=2)
    for index in range(8):
        backend.submit(f"{index}", ask(f"{index} " * 100, 3 if index else 30))
    [(key, first)] = backend.collect()
    sequel = Request(
        (Message("user", f"{key} " * 100), Message("assistant", first.text), Message("user", "On.")), GREEDY, 2, 0
    )
    passes = count_tokens(backend)
    backend.submit("sequel", sequel)
    assert list(backend.collect()) == [("sequel", alone(sequel))]
    assert sum(passes) < 50


def test_any_stop_token_ends_a_reply(save_model, start, answer):
    backend = start(save_model())
    [free] = answer(backend, [ask("Begin.")])
    row = backend.batch.rows[0]
    reply = row.tokens[row.prompt_length :].tolist()
    [stopped] = answer(start(save_model(generation={"eos_token_id": [287, reply[4]]})), [ask("Begin.")])
    assert (free.finish, free.completion_tokens) == ("length", 12)
    assert (stopped.finish, stopped.completion_tokens) == ("stop", reply.index(reply[4]) + 1)
    assert stopped.text == backend.chat.tokenizer.decode(reply[: reply.index(reply[4])], skip_special_tokens=True)


@pytest.mark.parametrize(("window", "context"), [(256, 8192), (2048, 256)])
def test_overflow(save_model, start, answer, window, context):
    backend = start(save_model(max_position_embeddings=window), context_tokens=context)
    fits, over = answer(backend, [ask("a" * 235, 4), ask("a" * 235, 5)])
    assert (fits.finish, fits.prompt_tokens + fits.completion_tokens) == ("length", 256)
    assert (over.finish, over.text, over.prompt_tokens, over.completion_tokens) == ("overflow", "", 252, 0)


def test_a_cache_that_does_not_fit_is_split(llama, start, answer, alone, monkeypatch):
    backend, requests, blank = start(llama), [*varied(10), ask("a" * 1800)], SlotCache._blank

    def scarce(cache, like):
        if cache.slots * cache.width > 1600:
            raise torch.OutOfMemoryError
        return blank(cache, like)

    expected = [alone(request) for request in requests[:-1]]
    monkeypatch.setattr(SlotCache, "_blank", scarce)
    *replies, hopeless = answer(backend, requests)
    assert replies == expected
    assert isinstance(hopeless, UserError) and "out of memory on one request" in str(hopeless)


@pytest.mark.parametrize("failing", [{2}, {12}, {9, 20}])
def test_running_out_of_memory_within_a_pass_loses_nothing(llama, start, answer, alone, failing):
    backend, requests = start(llama), varied(8)
    passes = count_tokens(backend)

    def fail(*_):
        if len(passes) in failing:
            raise torch.OutOfMemoryError

    backend.batch.network.model.layers[1].register_forward_pre_hook(fail)
    assert answer(backend, requests) == [alone(request) for request in requests]
    assert len(passes) > max(failing) and backend.batch.cache.slots < 8


def test_a_recorded_step_can_be_replayed(llama, start, answer, alone, monkeypatch):
    """A trace stands in for a CUDA graph: it too fixes every size and address, and forbids reading values."""
    recorded = []

    def trace(forward, example):
        recorded.append(example.shape[1])
        return make_fx(forward)(example)

    monkeypatch.setattr(graphs, "record", trace)
    backend, requests = start(llama, max_batch=10), varied(14)
    backend.batch._replayer.enabled = True
    assert answer(backend, requests) == [alone(request) for request in requests]
    assert backend.batch._replayer.enabled and set(recorded) == {8, 10}


def refuse(forward, example):
    raise RuntimeError("operation not permitted when stream is capturing")


@pytest.mark.parametrize("record", [refuse, lambda forward, _: lambda inputs: forward(inputs) + 1])
def test_a_bad_recording_is_given_up(llama, start, answer, alone, monkeypatch, caplog, record):
    monkeypatch.setattr(graphs, "record", record)
    backend = start(llama)
    backend.batch._replayer.enabled = True
    assert answer(backend, [ask("Begin.")]) == [alone(ask("Begin."))]
    assert caplog.text.count("without CUDA graphs") == 1
