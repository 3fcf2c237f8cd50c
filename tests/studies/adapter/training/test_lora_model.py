"""Packed passes against transformers and trl, one example at a time."""

import copy
from functools import partial

import pytest
import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import DPOConfig, DPOTrainer

from periodlab.config.adapter import Training
from periodlab.core.errors import UserError
from periodlab.llm.local.loading import ARCHITECTURES
from periodlab.studies.adapter.training.examples import Example
from periodlab.studies.adapter.training.finetuning import DirectPreference, fit, shares
from periodlab.studies.adapter.training.lora_model import LoraModel
from periodlab.studies.adapter.training.optimising import accumulate
from periodlab.studies.adapter.training.sequence_packing import pack
from tests.fixtures.plain_training import plain_training
from tests.fixtures.random_model import UNTESTED

# They share starts of several lengths, one is the start of another, and two are the same.
EXAMPLES = [
    Example((0, 5, 6, 7), ((8, 9, 10, 1),)),
    Example((0, 5, 6, 7), ((8, 9, 10, 1),)),
    Example((0, 5, 6, 7, 8), ((9, 1),)),
    Example((0, 5, 20, 21, 22, 23, 24), (tuple(range(30, 45)),)),
    Example((3,), ((1,),)),
    Example((0, 5, 6, 50), ((60, 61, 1),)),
]


def lora_of(model, **settings):
    settings = Training(**{"rank": 4, "precision": model.precision} | settings)
    return LoraModel(model, "", settings, "cpu")


def backward(lora, examples, dpo=None):
    return accumulate(shares(lora, examples, dpo), torch.GradScaler("cpu", enabled=False))[0]


def perturb(lora):
    """A new adapter changes nothing, and half of it has no gradient."""
    for parameter in lora.parameters:
        torch.nn.init.normal_(parameter, std=0.02)
    return lora


def alone(lora):
    """The same weights under transformers' own attention."""
    plain = copy.deepcopy(lora.model).eval()
    if lora._packs:
        plain.get_base_model().set_attn_implementation("eager")
    return plain


@pytest.mark.filterwarnings("ignore:fan_in_fan_out")
@pytest.mark.parametrize("architecture", [*ARCHITECTURES, *UNTESTED])
def test_loss_and_gradient_are_those_of_each_target_alone(tiny, architecture):
    windowed = {"sliding_window": 4} if architecture in ("mistral", "gemma3_text", "olmo3") else {}
    lora = perturb(lora_of(tiny(architecture, **windowed)))
    plain, tokens, expected = alone(lora), sum(example.reply_tokens for example in EXAMPLES), 0
    for example in EXAMPLES:
        (reply,) = example.replies
        labels = torch.tensor([[-100] * len(example.prompt) + list(reply)])
        expected += plain(input_ids=torch.tensor([example.prompt + reply]), labels=labels).loss * len(reply) / tokens
    expected.backward()
    assert backward(lora, EXAMPLES) == pytest.approx(expected.item(), rel=1e-5)
    gradients = [parameter.grad for parameter in plain.parameters() if parameter.requires_grad]
    torch.testing.assert_close([parameter.grad for parameter in lora.parameters], gradients, rtol=1e-3, atol=1e-5)


def test_a_shared_start_is_computed_once_and_nothing_is_padded():
    assert len(pack(EXAMPLES, torch.device("cpu")).tokens) == 7 + 19 + 1 + 3


def test_smaller_passes_and_recomputing_leave_the_gradient_as_it_is(model):
    loras = [perturb(lora_of(model)), perturb(lora_of(model, recompute=True))]
    loras[1].settings = loras[1].settings.model_copy(update={"pass_tokens": 10})
    for lora in loras:
        backward(lora, EXAMPLES)
    torch.testing.assert_close(*([parameter.grad for parameter in lora.parameters] for lora in loras))


def test_training_ends_where_transformers_trainer_does(model, tmp_path):
    lora = lora_of(model, batch_size=3, epochs=2, learning_rate=0.003)
    before = lora.loss(EXAMPLES)
    fit(lora, EXAMPLES, tmp_path / "checkpoint", "test")
    tokenizer = AutoTokenizer.from_pretrained(model.model)
    _, weights = plain_training(model, tokenizer, EXAMPLES, lora.settings, "cpu", tmp_path)
    assert lora.loss(EXAMPLES) < before - 0.3
    torch.testing.assert_close(lora.weights(), weights, rtol=0, atol=1e-4)


def test_nf4_trains_on_after_a_held_out_pass(model, tmp_path):
    lora = lora_of(model.model_copy(update={"precision": "nf4"}), learning_rate=0.003)
    assert sum(type(layer).__module__ == "bitsandbytes.nn.modules" for layer in lora.model.modules()) == 14
    losses = [lora.loss(EXAMPLES)]
    for _ in range(3):
        fit(lora, EXAMPLES, tmp_path / "checkpoint", "test")
        losses.append(lora.loss(EXAMPLES))
    assert losses == sorted(set(losses), reverse=True)


def test_the_dpo_loss_is_trls(model, tmp_path):
    rows = [
        {"prompt": "ab", "chosen": "old words", "rejected": "new"},
        {"prompt": "ac", "chosen": "x", "rejected": "xy"},
    ]
    tokenizer = AutoTokenizer.from_pretrained(model.model)
    examples = [
        Example(
            tuple(tokenizer.encode(row["prompt"])),
            tuple((*tokenizer.encode(row[side], add_special_tokens=False), 1) for side in ("chosen", "rejected")),
        )
        for row in rows
    ]
    lora = lora_of(model)
    objective = DirectPreference(lora, examples, beta=0.3)
    ours = backward(perturb(lora), examples, objective)
    trainer = DPOTrainer(
        alone(lora).merge_and_unload(),
        AutoModelForCausalLM.from_pretrained(model.model),
        DPOConfig(str(tmp_path), beta=0.3, use_cpu=True, bf16=False, disable_tqdm=True),
        train_dataset=Dataset.from_list(rows),
        eval_dataset=Dataset.from_list(rows),
        processing_class=tokenizer,
    )
    assert ours == pytest.approx(trainer.evaluate()["eval_loss"], rel=1e-4)
    assert ours != pytest.approx(0.693, abs=0.005)


def test_a_misspelt_layer_is_refused(model):
    with pytest.raises(UserError, match="no layer named v_prog"):
        lora_of(model, modules=["q_proj", "v_prog"])


@pytest.mark.parametrize(("architecture", "precision"), [("qwen3", "nf4"), ("qwen3", "bf16"), ("mixtral", "nf4")])
def test_a_gpu_without_bf16_learns_in_fp16_what_fp32_learns(tiny, tmp_path, t4, architecture, precision):
    model, gains = tiny(architecture), []
    for name, dtype in ((precision, torch.float16), ("fp32", torch.float32)):
        lora = lora_of(model, precision=name, learning_rate=0.003, epochs=4, recompute=True)
        before = lora.loss(EXAMPLES)
        fit(lora, EXAMPLES, tmp_path / "checkpoint", "test")
        assert lora.model.dtype == dtype
        gains.append(before - lora.loss(EXAMPLES))
    assert gains[1] > 0.05 and gains[0] == pytest.approx(gains[1], rel=0.2 if precision == "nf4" else 0.02)


def test_fp16_takes_a_batch_again_at_a_lower_scale_and_keeps_that_scale(model, tmp_path, monkeypatch):
    def train():
        lora = lora_of(model, precision="fp16", epochs=3, checkpoint_minutes=0)
        return fit(lora, EXAMPLES, tmp_path / "checkpoint", "test")

    monkeypatch.setattr(torch, "GradScaler", partial(torch.GradScaler, init_scale=2.0**24))
    assert [step["step"] for step in train()] == [1, 2, 3]
    assert 2**8 < torch.load(tmp_path / "checkpoint")["scaler"]["scale"] < 2**24


def test_fp16_that_overflows_at_any_scale_stops(model, tmp_path):
    lora = lora_of(model, precision="fp16")
    lora.model.get_output_embeddings().weight.data.fill_(60_000)
    with pytest.raises(UserError, match=r"diverged at step 1.*fp16"):
        fit(lora, EXAMPLES, tmp_path / "checkpoint", "test")
