"""What a job must be given: its env, cores, memory, time and GPUs."""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from periodlab.config.models import Device, Model, VllmModel
from periodlab.layout import ROOT

# Few, so that a workstation has cores enough for a job on each of its GPUs.
THREADS_PER_GPU = 2
_DAY = 24 * 60


def limits(gpu: int, mem_mb: int | Callable[..., int] = 4000, runtime: int = 120) -> dict[str, Any]:
    """A rule's resources. `runtime` is in minutes; a job that is stopped there goes on from what it has stored."""
    # A job's GPUs must be on one node.
    return {"gpu": gpu, "mem_mb": mem_mb, "runtime": runtime, "nodes": 1}


@dataclass(frozen=True)
class Needs:
    env: str
    threads: int
    resources: dict[str, Any]

    @property
    def conda(self) -> str:
        return str(ROOT / "envs" / f"{self.env}.yaml")


def needs_of(model: Model | None, device: Device, threads: int) -> Needs:
    """What a job needs to call that model."""
    if not model or model.remote:
        # It only waits on a service, so it takes no core from the other jobs.
        return Needs("api", 0, limits(0, 2000, _DAY))
    if isinstance(model, VllmModel):
        return Needs("vllm", min(threads, THREADS_PER_GPU * model.gpus + 1), limits(model.gpus, 64_000, _DAY))
    if device == "cuda":
        return Needs("llm-cuda", min(threads, THREADS_PER_GPU), limits(1, 48_000, _DAY))
    return Needs("llm-cpu", threads, limits(0, 16_000, _DAY))


def by_wildcards(choose: Callable[[Any], Needs]) -> SimpleNamespace:
    """`conda`, `threads` and `resources` for a rule whose model depends on its wildcards."""

    def resource(name: str) -> Callable[[Any], Any]:
        return lambda wildcards: choose(wildcards).resources[name]

    return SimpleNamespace(
        conda=lambda wildcards: choose(wildcards).conda,
        threads=lambda wildcards: choose(wildcards).threads,
        resources={name: resource(name) for name in limits(0)},
    )
