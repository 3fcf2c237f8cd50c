"""Tiny models with random weights, and `generate` as the reference for what they should write."""

import pytest

from periodlab.config.models import TransformersModel
from periodlab.llm.local.backend import LocalBackend
from tests.fixtures.random_model import save_tiny_model


@pytest.fixture(scope="session")
def save_model(tmp_path_factory):
    def save(architecture="llama", generation=None, **settings):
        return save_tiny_model(tmp_path_factory.mktemp(f"tiny {architecture}"), architecture, generation, **settings)

    return save


@pytest.fixture(scope="session")
def llama(save_model):
    return save_model()


@pytest.fixture(scope="session")
def start():
    def start(folder, revision="", device="cpu", **settings):
        model = TransformersModel(
            name="m", backend="transformers", model=str(folder), **{"precision": "fp32"} | settings
        )
        return LocalBackend(model, revision, "", device)

    return start


@pytest.fixture(scope="session")
def answer():
    def answer(backend, requests):
        for index, request in enumerate(requests):
            backend.submit(str(index), request)
        answers = {}
        while len(answers) < len(requests):
            answers.update(backend.collect())
        return [answers[str(index)] for index in range(len(requests))]

    return answer


@pytest.fixture(scope="session")
def generate():
    def generate(network, tokenizer, request):
        messages = [vars(message) for message in request.messages]
        inputs = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, enable_thinking=False, return_tensors="pt"
        )
        output = network.generate(
            **inputs.to(network.device),
            do_sample=False,
            max_new_tokens=request.max_tokens,
            repetition_penalty=request.sampling.repetition_penalty,
            eos_token_id=tokenizer.eos_token_id,
            pad_token_id=tokenizer.eos_token_id,
        )
        return tokenizer.decode(output[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)

    return generate
