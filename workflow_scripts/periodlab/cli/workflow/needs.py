"""What a job that calls a model must be given, by back end."""

from dataclasses import dataclass

from periodlab.cli.workflow.cluster import on_cluster
from periodlab.config.models import Device, Model, VllmModel
from periodlab.core.errors import UserError

# Few, so that a workstation has cores enough for a job on each of its GPUs.
THREADS_PER_GPU = 2
_DAY = 24 * 60


@dataclass(frozen=True)
class Needs:
    env: str
    threads: int
    mem_mb: int
    # Minutes. A job that is stopped at its limit loses only the replies in flight.
    runtime: int
    gpu: int


def needs_of(model: Model, device: Device, threads: int) -> Needs:
    if model.remote:
        # It only waits on a service, so it takes no core from the other jobs. SLURM refuses a job with none.
        return Needs("api", 1 if on_cluster() else 0, 2000, _DAY, 0)
    if isinstance(model, VllmModel):
        return Needs("vllm", min(threads, THREADS_PER_GPU * model.gpus + 1), 64_000, _DAY, model.gpus)
    if device == "cuda":
        return Needs("llm-cuda", min(threads, THREADS_PER_GPU), 48_000, _DAY, 1)
    return Needs("llm-cpu", threads, 16_000, _DAY, 0)


def require_stated_device(device: str, submitting: bool) -> None:
    if submitting and device == "auto":
        raise UserError("a cluster's GPUs cannot be seen from here; set `device: cuda` or `device: cpu` in the config")
