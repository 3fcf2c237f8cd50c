import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM, GPTNeoXConfig

from periodlab.config.models import TransformersModel
from periodlab.llm.local.likelihood import windows
from periodlab.llm.perplexity import Judge
from tests.fixtures.random_model import byte_tokenizer

WINDOW = 32


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("judge")
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    config = GPTNeoXConfig(vocab_size=258, max_position_embeddings=WINDOW, initializer_range=0.3, **shape)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    byte_tokenizer().save_pretrained(folder)
    return TransformersModel(name="judge", backend="transformers", model=str(folder), precision="fp32")


@given(st.integers(1, 200), st.integers(2, 40))
def test_windows_score_every_token_once_with_half_a_window_behind_it(length, size):
    parts = list(windows(0, list(range(length)), size))
    assert [token for part in parts for token in part.ids[-part.scored :]] == list(range(1, length))
    assert all(part.scored < len(part.ids) <= size for part in parts)
    assert all(len(part.ids) - part.scored >= size / 2 for part in parts[1:])


@torch.inference_mode()
def test_a_batch_gives_the_models_own_loss_on_each_passage(model, tmp_path):
    texts = [
        "A",
        "The lamp was lit.",
        "The fire was out!?",
        "It rained all week, and the road to the mill lay under water until Sunday.",
    ]
    network, tokenizer = AutoModelForCausalLM.from_pretrained(model.model), byte_tokenizer()
    for text, score in zip(texts, Judge(model, tmp_path).scores(texts), strict=True):
        total = 0.0
        for _, ids, scored in windows(0, tokenizer.encode(text), WINDOW):
            labels = [-100] * (len(ids) - scored) + ids[-scored:]
            total += scored * network(torch.tensor([ids]), labels=torch.tensor([labels])).loss.item()
        assert score.tokens == len(text)
        assert score.perplexity == pytest.approx(math.exp(total / len(text)), rel=1e-4)


def test_typography_changes_nothing(model, tmp_path):
    forms = ["“Don’t go—it is _late_.”", '"Don\'t go--it is\nlate."', '"Don\'t  go -- it is *late*."']
    assert len(set(Judge(model, tmp_path).perplexities(forms))) == 1


def test_special_tokens_are_text_and_nothing_ranks_last(model, tmp_path):
    marked, empty = Judge(model, tmp_path).scores(["</s>", " "])
    assert (marked.tokens, empty.perplexity) == (4, math.inf)


def test_a_second_run_loads_no_model(model, tmp_path, monkeypatch):
    first = Judge(model, tmp_path).perplexities(["One.", "Two, three."])
    monkeypatch.delattr("periodlab.llm.local.likelihood.load_scorer")
    assert Judge(model, tmp_path).perplexities(["Two, three.", "One."]) == first[::-1]


def test_a_gpu_without_bf16_judges_in_fp16(model, tmp_path, t4):
    half, texts = Judge(model.model_copy(update={"precision": "bf16"}), tmp_path), ["The lamp was lit."]
    assert half.perplexities(texts) == pytest.approx(Judge(model, tmp_path).perplexities(texts), rel=0.01)
    assert half._scorer.network.dtype == torch.float16
