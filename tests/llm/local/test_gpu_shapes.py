import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from tests.fixtures.gpu_stages import SHAPES, STAGES, speed
from tests.fixtures.random_model import save_random_model

TINY = {"vocab_size": 2048, "hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2}
TINY |= {"num_attention_heads": 8}


@pytest.mark.parametrize(
    ("name", "billions"), [("Qwen3-14B", 14.8), ("Qwen3-8B", 8.2), ("Llama-3.1-8B", 8.0), ("GPT-NeoX 1.4B", 1.4)]
)
def test_each_shape_has_the_published_size(name, billions):
    with torch.device("meta"):
        network = AutoModelForCausalLM.from_config(AutoConfig.for_model(**SHAPES[name]))
    assert round(network.num_parameters() / 1e9, 1) == billions


@pytest.mark.parametrize("stage", STAGES, ids=lambda stage: f"{stage.measure.__name__} {stage.shape}")
def test_each_stage_runs_at_a_tiny_shape(stage, tmp_path):
    assert speed(stage._replace(tokens=4), SHAPES[stage.shape] | TINY, tmp_path / "model", "cpu") > 0


def test_a_random_models_replies_read_back_as_the_same_tokens(tmp_path):
    save_random_model(AutoConfig.for_model(**SHAPES["Qwen3-8B"] | TINY), tmp_path, "cpu")
    tokenizer, ids = AutoTokenizer.from_pretrained(tmp_path), [300, 2047, 301]
    assert tokenizer.encode(tokenizer.decode(ids), add_special_tokens=False) == ids
