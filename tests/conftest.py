import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture
def t4(monkeypatch):
    """Has the CPU pass for a GPU without bf16, so that the fp16 paths really run."""
    from transformers.integrations import sdpa_attention

    monkeypatch.setattr(sdpa_attention, "use_gqa_in_sdpa", sdpa_attention.use_gqa_in_sdpa)
    for module in ("llm.local.backend", "studies.adapter.training.sequence_packing", "llm.local.devices"):
        monkeypatch.setattr(f"periodlab.{module}.before_ampere", lambda _: True)


def pytest_addoption(parser):
    parser.addoption("--history-steps", type=int, default=8, help="the length of the random history of a study")
    parser.addoption("--history-seed", type=int, default=1)
