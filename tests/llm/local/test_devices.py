import os

import pytest
import torch
from transformers import AutoModelForCausalLM
from transformers.integrations import sdpa_attention

from periodlab.core.errors import UserError
from periodlab.core.memory import cgroup_limits
from periodlab.llm.local.devices import arithmetic, is_out_of_memory, prepare


@pytest.mark.parametrize(
    ("line", "mount", "limit", "used", "none"),
    [
        ("0::/job/step", "", "memory.max", "anon", "max"),
        ("4:memory:/job/step", "memory", "memory.limit_in_bytes", "total_rss", str(2**63 - 4096)),
    ],
)
def test_the_limit_of_an_enclosing_job_counts(tmp_path, line, mount, limit, used, none):
    (tmp_path / "membership").write_text(f"2:cpu,cpuacct:/\n{line}\n")
    for group, value in [("job", "1000"), ("job/step", none)]:
        folder = tmp_path / mount / group
        folder.mkdir(parents=True)
        (folder / limit).write_text(f"{value}\n")
        (folder / "memory.stat").write_text(f"file 600\n{used} 300\n")
    assert min(cgroup_limits(tmp_path / "membership", tmp_path)) == (1000, 300)


def test_a_system_without_cgroups(tmp_path):
    assert list(cgroup_limits(tmp_path / "absent", tmp_path)) == []


def test_the_cpu_allocators_own_error_is_recognised():
    with pytest.raises(RuntimeError) as caught:
        torch.empty(2**60, dtype=torch.uint8)
    assert is_out_of_memory(caught.value)
    assert not is_out_of_memory(RuntimeError("shapes cannot be multiplied"))


def plug_in(monkeypatch, name, capability):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: name)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    monkeypatch.setattr(sdpa_attention, "use_gqa_in_sdpa", sdpa_attention.use_gqa_in_sdpa)
    monkeypatch.delenv("TORCH_CUDNN_SDPA_DEPRIORITIZED", raising=False)


@pytest.mark.parametrize(("capability", "half", "key_heads"), [((7, 5), "fp16", 4), ((8, 0), "bf16", 2)])
def test_the_card_decides_the_arithmetic_and_the_attention(monkeypatch, llama, capability, half, key_heads):
    plug_in(monkeypatch, "card", capability)
    prepare("cuda")
    assert [arithmetic(name, "cuda") for name in ("bf16", "nf4", "fp16", "fp32")] == [half, half, "fp16", "fp32"]
    assert arithmetic("nf4", "cpu") == "bf16" and os.environ["TORCH_CUDNN_SDPA_DEPRIORITIZED"] == "1"
    seen, real = set(), torch.nn.functional.scaled_dot_product_attention

    def attend(query, key, *others, **options):
        seen.add(key.shape[1])
        return real(query, key, *others, **options)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", attend)
    AutoModelForCausalLM.from_pretrained(llama)(torch.tensor([[3, 4, 5]]))
    assert seen == {key_heads}


def test_a_card_that_torch_has_no_kernels_for_is_refused_by_name(monkeypatch):
    plug_in(monkeypatch, "Tesla V100", (7, 0))
    with pytest.raises(UserError, match=r"Tesla V100 has compute capability 7\.0.*7\.5"):
        prepare("cuda")
