"""Tiny models with random weights, and pairs that they can learn."""

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from periodlab.config.models import TransformersModel
from tests.fixtures.random_model import byte_tokenizer
from tests.llm.local.conftest import SHAPE


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    def save(architecture="qwen3", **settings):
        folder = tmp_path_factory.mktemp(f"tiny {architecture}")
        grouped = {} if architecture in ("gpt2", "gpt_neox") else {"num_key_value_heads": 2, "head_dim": 16}
        torch.manual_seed(0)
        config = AutoConfig.for_model(architecture, **SHAPE | grouped | {"initializer_range": 0.1} | settings)
        AutoModelForCausalLM.from_config(config).save_pretrained(folder)
        byte_tokenizer().save_pretrained(folder)
        return TransformersModel(name="tiny", backend="transformers", model=str(folder), precision="fp32")

    return save


@pytest.fixture(scope="session")
def model(tiny):
    return tiny()
