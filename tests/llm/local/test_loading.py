"""Every model that loads must write what `generate` writes; one that cannot must be refused."""

import gc
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from huggingface_hub import get_session, snapshot_download
from peft import LoraConfig, PeftModel, PromptTuningConfig, get_peft_model
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig

from periodlab.config.models import Sampling
from periodlab.core.errors import UserError
from periodlab.llm.local.cpu_linear import PackedLinear, WideningLinear
from periodlab.llm.local.loading import ARCHITECTURES, language_model_class
from periodlab.llm.local.padded_batch import PaddedBatch
from periodlab.llm.request import Message, Request
from periodlab.llm.weights import MODEL_FILES
from tests.fixtures.random_model import UNTESTED

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MIXED = {"sliding_window": 12, "layer_types": ["sliding_attention", "full_attention"]}
LONGROPE = {
    "rope_type": "longrope",
    "rope_theta": 10000.0,
    "original_max_position_embeddings": 1024,
    "short_factor": [1.0] * 8,
    "long_factor": [4.0] * 8,
}
VARIANTS = [
    ("gemma3_text", MIXED),
    ("olmo3", MIXED),
    ("qwen2", MIXED | {"use_sliding_window": True}),
    ("qwen3", MIXED | {"use_sliding_window": True}),
    ("smollm3", MIXED | {"use_sliding_window": True, "no_rope_layer_interval": 2}),
    ("mistral", {"sliding_window": 12}),
    ("phi3", {"sliding_window": 12}),
    ("granite", {"attention_multiplier": 0.1, "logits_scaling": 4.0, "residual_multiplier": 0.5}),
    ("gpt2", {"scale_attn_by_inverse_layer_idx": True}),
    ("llama", {"rope_parameters": {"rope_type": "dynamic", "rope_theta": 10000.0, "factor": 2.0}}),
    ("qwen3", {"rope_parameters": {"rope_type": "yarn", "rope_theta": 10000.0, "factor": 4.0}}),
]
REQUESTS = [
    Request((Message("user", text),), Sampling(temperature=0, repetition_penalty=penalty), length, seed=0)
    for text, penalty, length in [
        ("Describe a harbour.", 1.0, 14),
        ("Describe a harbour at dawn, as the boats go out." + " Take care." * 3, 1.3, 8),
        ("Name a bird.", 1.05, 11),
    ]
]


@pytest.fixture
def agrees(answer, generate):
    def agrees(backend, reference, requests=REQUESTS):
        tokenizer = AutoTokenizer.from_pretrained(reference.name_or_path)
        expected = [generate(reference.eval(), tokenizer, request) for request in requests]
        assert [completion.text for completion in answer(backend, requests)] == expected
        assert any(expected)
        return expected

    return agrees


@pytest.mark.parametrize(("architecture", "settings"), [*((name, {}) for name in ARCHITECTURES), *VARIANTS])
def test_each_architecture_agrees_with_generate(save_model, start, agrees, architecture, settings):
    folder = save_model(architecture, **settings)
    agrees(start(folder, max_batch=2), AutoModelForCausalLM.from_pretrained(folder))


def test_a_real_model_loads_without_the_network_and_agrees_with_generate(start, agrees, monkeypatch):
    folder = snapshot_download(SMOL, allow_patterns=MODEL_FILES, ignore_patterns="*/*")
    asked = []

    def unreachable(_, request, **__):
        asked.append(request.url)
        raise ConnectionError

    monkeypatch.setattr(type(get_session()), "send", unreachable)
    backend = start(SMOL, Path(folder).name)
    assert SMOL not in str(asked)
    agrees(backend, AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("graphs", [False, True])
def test_a_gpu_agrees_with_generate(llama, start, agrees, graphs, caplog):
    agrees(start(llama, device="cuda", cuda_graphs=graphs), AutoModelForCausalLM.from_pretrained(llama).cuda())
    assert "without CUDA graphs" not in caplog.text


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no GPU")
def test_cuda_without_a_gpu(llama, start):
    with pytest.raises(UserError, match="no CUDA GPU"):
        start(llama, device="cuda")


def save_adapter(base, folder, **settings):
    torch.manual_seed(1)
    config = LoraConfig(r=4, target_modules="all-linear", init_lora_weights=False, **settings)
    get_peft_model(AutoModelForCausalLM.from_pretrained(base), config).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("settings", [{}, {"use_dora": True}, {"modules_to_save": ["lm_head"]}])
def test_an_adapter_agrees_with_peft(llama, start, agrees, answer, tmp_path, settings):
    adapter = save_adapter(llama, tmp_path, **settings)
    reference = PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained(llama), adapter)
    adapted = agrees(start(llama, adapter=adapter), reference)
    assert adapted != [completion.text for completion in answer(start(llama), REQUESTS)]


@pytest.mark.parametrize("adapted", [False, True])
def test_nf4_agrees_with_bitsandbytes(llama, start, agrees, tmp_path, adapted):
    adapter = save_adapter(llama, tmp_path) if adapted else None
    backend = start(llama, precision="nf4", adapter=adapter)
    layers = [layer for layer in backend.batch.network.modules() if type(layer).__name__ == "Linear4bit"]
    kinds = {(layer.weight.quant_type, layer.compute_dtype) for layer in layers if hasattr(layer, "compute_dtype")}
    assert kinds == {("nf4", torch.bfloat16)}
    nf4 = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=torch.bfloat16)
    reference = AutoModelForCausalLM.from_pretrained(llama, quantization_config=nf4, dtype="bfloat16", device_map="cpu")
    # Short replies, since rounding in bf16 may turn a near tie.
    short = [Request(request.messages, request.sampling, 3, 0) for request in REQUESTS]
    agrees(backend, PeftModel.from_pretrained(reference, adapter) if adapted else reference, short)


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="needs an x86 CPU")
def test_bf16_without_its_instructions_is_still_bf16(llama, start, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True})
    head = start(llama, precision="bf16").batch.network.lm_head
    assert isinstance(head, PackedLinear) and head.packed.dtype == torch.float32
    inputs = torch.randn(5, 64).bfloat16()
    torch.testing.assert_close(head(inputs), AutoModelForCausalLM.from_pretrained(llama).bfloat16().lm_head(inputs))


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="needs an x86 CPU")
def test_without_room_for_fp32_the_weights_are_widened_at_each_step(llama, start, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True})
    monkeypatch.setattr("periodlab.llm.local.cpu_linear.free_bytes", lambda _: 1000)
    monkeypatch.setattr("periodlab.llm.local.cpu_linear.OUTPUTS_AT_ONCE", 50)
    head = start(llama, precision="bf16").batch.network.lm_head
    assert isinstance(head, WideningLinear)
    reference = AutoModelForCausalLM.from_pretrained(llama).bfloat16().lm_head
    for inputs in torch.randn(1, 6, 64).bfloat16().split([1, 5], dim=1):
        torch.testing.assert_close(head(inputs), reference(inputs))


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="needs an x86 CPU")
def test_packed_weights_are_not_also_held_in_their_file(save_model, start):
    folder = save_model("qwen2")
    backend = start(folder)
    gc.collect()
    assert isinstance(backend.batch.network.lm_head, PackedLinear)
    assert str(folder) not in Path("/proc/self/maps").read_text()


@pytest.mark.parametrize("architecture", UNTESTED)
def test_any_other_architecture_writes_in_a_batch_what_it_writes_alone(save_model, start, agrees, architecture):
    folder = save_model(architecture)
    backend = start(folder)
    assert isinstance(backend.batch, PaddedBatch)
    agrees(backend, language_model_class(AutoConfig.from_pretrained(folder)).from_pretrained(folder))


def test_a_padded_batch_samples_as_the_slots_do(save_model, start, answer, monkeypatch):
    """GPT-2 fails past its last position, which the long prompt would reach beside the long reply."""
    folder = save_model(
        "gpt2", {"eos_token_id": list(range(100, 110)), "min_new_tokens": 9}, max_position_embeddings=128
    )
    requests = [replace(one, sampling=Sampling(top_p=0.9), seed=seed) for seed in (1, 2) for one in REQUESTS]
    requests.append(replace(requests[2], max_tokens=95))
    expected = answer(start(folder), requests)
    assert {reply.finish for reply in expected} == {"stop", "length"}
    monkeypatch.setattr("periodlab.llm.local.loading.ARCHITECTURES", ())
    backend, sizes = start(folder), []

    def fail_once(_, inputs):
        if len(inputs[0]) > 1:
            sizes.append(len(inputs[0]))
        if len(inputs[0]) > 1 and len(sizes) == 5:
            raise torch.OutOfMemoryError

    backend.batch.network.get_input_embeddings().register_forward_pre_hook(fail_once)
    assert answer(backend, requests) == expected
    assert isinstance(backend.batch, PaddedBatch) and len(sizes) > 5


def test_longrope_past_its_switch_is_not_changed_by_a_long_neighbour(save_model, start, agrees):
    folder = save_model("phi3", rope_parameters=LONGROPE, original_max_position_embeddings=1024)
    reference = AutoModelForCausalLM.from_pretrained(folder)
    agrees(start(folder, context_tokens=1024), reference)
    agrees(start(folder), reference, [*REQUESTS, replace(REQUESTS[0], messages=(Message("user", "ab " * 350),))])


@pytest.mark.parametrize(("architecture", "precision"), [("llama", "bf16"), ("llama", "nf4"), ("gemma2", "bf16")])
def test_a_gpu_without_bf16_computes_in_fp16_and_says_so(
    save_model, start, agrees, answer, t4, architecture, precision
):
    folder = save_model(architecture)
    backend = start(folder, precision=precision)
    assert backend.batch.network.dtype == torch.float16
    nf4 = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=torch.float16)
    options = {"quantization_config": nf4} if precision == "nf4" else {}
    reference = AutoModelForCausalLM.from_pretrained(folder, dtype="float16", device_map="cpu", **options)
    agrees(backend, reference, [replace(request, max_tokens=3) for request in REQUESTS])
    assert answer(backend, REQUESTS[:1])[0].model == f"{folder} (in fp16)"


def test_a_models_own_code_is_not_run(start, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(UserError, match="Cannot load"):
        start(tmp_path)
    assert not (tmp_path / "ran").exists()


def drop_one_tensor(path):
    save_file(dict(sorted(load_file(path).items())[1:]), path, {"format": "pt"})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: drop_one_tensor(folder / "model.safetensors"), "no weights for lm_head"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut short"), "Cannot load"),
        (lambda folder: (folder / "chat_template.jinja").unlink(), "no chat template"),
    ],
)
def test_a_damaged_model_is_refused(llama, start, tmp_path, damage, message):
    damage(folder := shutil.copytree(llama, tmp_path / "copy"))
    with pytest.raises(UserError, match=message):
        start(folder)


def test_an_adapter_that_would_not_act_is_refused(llama, save_model, start, tmp_path):
    drop_one_tensor(f"{save_adapter(llama, tmp_path / 'partial')}/adapter_model.safetensors")
    save_adapter(save_model(intermediate_size=64), tmp_path / "foreign")
    for name in ("partial", "foreign"):
        with pytest.raises(UserError, match=f"Cannot load .*{name}"):
            start(llama, adapter=str(tmp_path / name))
    PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2).save_pretrained(tmp_path / "prompt")
    with pytest.raises(UserError, match="not a plain LoRA"):
        start(llama, adapter=str(tmp_path / "prompt"))
