"""Tokens per second on 32 and on 4 novels of 3 uneven chapters, on a GPU if there is one."""

from pathlib import Path

from benchmarks.device import DEVICE
from benchmarks.result import Result
from periodlab.config.models import Device, Sampling, TransformersModel
from periodlab.llm.client import Client
from periodlab.llm.request import Request
from tests.fixtures.novel_writing import PlainGenerate, plan_novels, representatives, through_client

MODEL = TransformersModel(name="generation", backend="transformers", model="HuggingFaceTB/SmolLM2-135M-Instruct")
# Against one call at a time, and against a fixed batch.
TARGETS = {"cpu": (5.0, 1.5), "cuda": (20.0, 2.0)}


def check_same_text(device: Device, store: Path) -> None:
    """Greedy and in fp32, since sampled texts differ by design and bf16 rounds differently in each batch."""
    model, greedy = MODEL.model_copy(update={"precision": "fp32"}), Sampling(temperature=0)
    prompts = [novel.messages([]) for novel in plan_novels()[:4]]
    with Client(model, store, device) as client:
        ours = [reply.text for reply in client.complete(Request(prompt, greedy, 16, 0) for prompt in prompts)]
    assert ours == PlainGenerate(model, device).write(prompts, [16] * len(prompts), greedy)


def run(workdir: Path) -> list[Result]:
    check_same_text(DEVICE, workdir / "check")
    novels, plain = plan_novels(), PlainGenerate(MODEL, DEVICE)
    alone, results = plain.speed([[novel] for novel in representatives(novels)]), []
    for some in (novels, novels[::8]):
        ours = through_client(MODEL, DEVICE, some, workdir / str(len(some)))
        baselines = {"one call at a time": alone, "a fixed batch": plain.speed([some])}
        results += [
            Result(f"{len(some)} novels on {DEVICE}, against {name}", ours, baseline, "tokens/s", target)
            for (name, baseline), target in zip(baselines.items(), TARGETS[DEVICE], strict=True)
        ]
    return results
