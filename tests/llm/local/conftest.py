"""Tiny models with random weights, and `generate` as the reference for what they should write."""

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from periodlab.config.models import TransformersModel
from periodlab.llm.local.backend import LocalBackend
from tests.fixtures.random_model import byte_tokenizer

SHAPE = {
    "vocab_size": 288,
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 2048,
    # Large weights, so that each token depends on its whole context.
    "initializer_range": 0.3,
    "tie_word_embeddings": False,
    "bos_token_id": None,
    "eos_token_id": None,
    "pad_token_id": None,
}


@pytest.fixture(scope="session")
def save_model(tmp_path_factory):
    def save(architecture="llama", generation=None, **settings):
        folder = tmp_path_factory.mktemp(f"tiny {architecture}")
        grouped = {} if architecture in ("gpt2", "gpt_neox") else {"num_key_value_heads": 2, "head_dim": 16}
        torch.manual_seed(0)
        network = AutoModelForCausalLM.from_config(AutoConfig.for_model(architecture, **SHAPE | grouped | settings))
        network.generation_config.update(**generation or {})
        network.save_pretrained(folder)
        byte_tokenizer().save_pretrained(folder)
        return folder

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
