"""Packed passes against transformers and trl, one example at a time."""

import copy

import pytest
import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import DPOConfig, DPOTrainer

from benchmarks.training import plain_training
from periodlab.config.adapter import Training
from periodlab.core.errors import UserError
from periodlab.llm.local.loading import ARCHITECTURES
from periodlab.studies.adapter.training.base_model import load_base
from periodlab.studies.adapter.training.examples import Example
from periodlab.studies.adapter.training.fit import accumulate, fit
from periodlab.studies.adapter.training.objectives import DirectPreference, Likelihood
from periodlab.studies.adapter.training.sequence_packing import pack
from periodlab.studies.adapter.training.student import Student

# They share starts of several lengths, one is the start of another, and two are the same.
EXAMPLES = [
    Example((0, 5, 6, 7), ((8, 9, 10, 1),)),
    Example((0, 5, 6, 7), ((8, 9, 10, 1),)),
    Example((0, 5, 6, 7, 8), ((9, 1),)),
    Example((0, 5, 20, 21, 22, 23, 24), (tuple(range(30, 45)),)),
    Example((3,), ((1,),)),
    Example((0, 5, 6, 50), ((60, 61, 1),)),
]
MODULES = {"gpt2": ["c_attn"], "gpt_neox": ["query_key_value"], "phi3": ["qkv_proj"]}


def student_of(model, **settings):
    settings = Training(**{"rank": 4, "precision": model.precision} | settings)
    return Student(load_base(model, "", "cpu"), settings)


def perturb(student):
    """A new adapter changes nothing, and half of it has no gradient."""
    for parameter in student.parameters:
        torch.nn.init.normal_(parameter, std=0.02)
    return student


def alone(student):
    """The same weights under transformers' own attention."""
    plain = copy.deepcopy(student.model).eval()
    plain.get_base_model().set_attn_implementation("eager")
    return plain


@pytest.mark.filterwarnings("ignore:fan_in_fan_out")
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_loss_and_gradient_are_those_of_each_target_alone(tiny, architecture):
    windowed = {"sliding_window": 4} if architecture in ("mistral", "gemma3_text", "olmo3") else {}
    modules = MODULES.get(architecture, Training().modules)
    student = perturb(student_of(tiny(architecture, **windowed), modules=modules))
    plain, tokens, expected = alone(student), sum(example.reply_tokens for example in EXAMPLES), 0
    for example in EXAMPLES:
        (reply,) = example.replies
        labels = torch.tensor([[-100] * len(example.prompt) + list(reply)])
        expected += plain(torch.tensor([example.prompt + reply]), labels=labels).loss * len(reply) / tokens
    expected.backward()
    assert accumulate(student, EXAMPLES, Likelihood()) == pytest.approx(expected.item(), rel=1e-5)
    gradients = [parameter.grad for parameter in plain.parameters() if parameter.requires_grad]
    torch.testing.assert_close([parameter.grad for parameter in student.parameters], gradients, rtol=1e-3, atol=1e-5)


def test_a_shared_start_is_computed_once_and_nothing_is_padded():
    assert len(pack(EXAMPLES, torch.device("cpu")).tokens) == 7 + 19 + 1 + 3


def test_smaller_passes_and_recomputing_leave_the_gradient_as_it_is(model):
    students = [perturb(student_of(model)), perturb(student_of(model, recompute=True))]
    students[1].settings = students[1].settings.model_copy(update={"pass_tokens": 10})
    for student in students:
        accumulate(student, EXAMPLES, Likelihood())
    torch.testing.assert_close(*([parameter.grad for parameter in student.parameters] for student in students))


def test_training_ends_where_transformers_trainer_does(model, tmp_path):
    student = student_of(model, batch_size=3, epochs=2, learning_rate=0.003)
    before = student.loss(EXAMPLES)
    fit(student, EXAMPLES, Likelihood(), tmp_path / "checkpoint", "test")
    tokenizer = AutoTokenizer.from_pretrained(model.model)
    _, weights = plain_training(model, tokenizer, EXAMPLES, student.settings, "cpu", tmp_path)
    assert student.loss(EXAMPLES) < before - 0.3
    torch.testing.assert_close(student.weights(), weights, rtol=0, atol=1e-4)


def test_nf4_trains_on_after_a_held_out_pass(model, tmp_path):
    student = student_of(model.model_copy(update={"precision": "nf4"}), learning_rate=0.003)
    assert sum(type(layer).__module__ == "bitsandbytes.nn.modules" for layer in student.model.modules()) == 14
    losses = [student.loss(EXAMPLES)]
    for _ in range(3):
        fit(student, EXAMPLES, Likelihood(), tmp_path / "checkpoint", "test")
        losses.append(student.loss(EXAMPLES))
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
    student = student_of(model)
    objective = DirectPreference(student, examples, beta=0.3)
    ours = accumulate(perturb(student), examples, objective)
    trainer = DPOTrainer(
        alone(student).merge_and_unload(),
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
        student_of(model, modules=["q_proj", "v_prog"])


def test_a_model_that_is_not_known_to_pack_exactly_is_refused(tiny):
    with pytest.raises(UserError, match="cannot be trained"):
        student_of(tiny("stablelm"))
