"""What a user should know about this machine before a study runs on it."""

import platform
from collections.abc import Iterator

from periodlab.config.study import Study
from periodlab.core.gpus import obstacle, visible_gpus


def remarks(study: Study, on_cluster: bool = False) -> Iterator[str]:
    system = f"{platform.system()} {platform.machine()}"
    if system != "Linux x86_64":
        yield (
            f"periodlab supports Linux on x86-64, and this is {system}: the envs for local models cannot be built "
            "here, and the rest is untested. Use a Linux machine, or a hosted or served model."
        )
    has_local_models = study.adapter or study.simulation or not all(model.remote for model in study.models)
    if has_local_models and not (on_cluster and study.device != "auto"):
        yield from _device(study.device)


def _device(device: str) -> Iterator[str]:
    if not (gpus := visible_gpus()):
        if device == "cuda":
            yield f"The config has `device: cuda`, but {obstacle() or 'this machine has no NVIDIA GPU'}."
        elif cause := obstacle():
            yield f"Local models run on the CPU: {cause}."
    elif device == "cpu":
        yield "Local models run on the CPU: the config has `device: cpu`. Remove that to use this machine's GPU."
    else:
        yield f"Local models run on {'the GPU' if len(gpus) == 1 else f'{len(gpus)} GPUs'}."
