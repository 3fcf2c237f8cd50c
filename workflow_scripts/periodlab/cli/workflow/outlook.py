"""What a study's first run will download, how long it will take, and whether this machine can hold its models."""

import math
import os
from collections.abc import Collection, Iterator
from pathlib import Path

from periodlab.cli import durations
from periodlab.cli.adapter_roles import Roles
from periodlab.cli.checks.simulation_checks import simulation_parts
from periodlab.cli.plan import Plan
from periodlab.cli.workflow.needs import needs_of
from periodlab.config.models import TransformersModel, WeightsModel
from periodlab.core.errors import UserError
from periodlab.core.memory import total_memory
from periodlab.layout import RESOURCES, ROOT, locate
from periodlab.llm.weights import pin_file

# Beside its weights, a job holds torch, one more copy of the vocabulary's vectors, and the replies under way.
SPARE_GB = 3
BYTES_PER_PARAMETER = {"fp32": 4, "bf16": 2, "fp16": 2, "nf4": 0.6}


class Outlook:
    """It speaks only of models that are new to the store. For any other, the store may hold every answer."""

    def __init__(self, plan: Plan, studies: Collection[str]) -> None:
        self.plan, self.studies = plan, studies
        self.roles = Roles(plan) if "adapter" in studies else None
        workflows = plan.assignments if "period" in studies else self.roles.joined if self.roles else []
        parts = [
            *(self.roles.local_parts().values() if self.roles else []),
            *(simulation_parts(plan).values() if "simulation" in studies else []),
        ]
        models = [*(plan.assignments[name].model for name in workflows), *(part.model for part in parts)]
        self.models = [
            model for model in models if isinstance(model, WeightsModel) and not locate(Path(model.model)).is_dir()
        ]
        self.new = [item for item in self.models if not pin_file(item.model, item.revision, plan.study.store).exists()]

    def require_memory(self) -> None:
        for model in self.new if self.plan.device == "cpu" else []:
            if isinstance(model, TransformersModel) and (size := durations.billions(model)):
                needed, total = size * BYTES_PER_PARAMETER[model.precision] + SPARE_GB, total_memory() / 1e9
                if size >= 1 and needed > total:
                    raise UserError(
                        f"{model.model} needs about {needed:.0f} GB of memory, and this machine allows {total:.1f}. "
                        "Choose a smaller model, or run the small starter by adding "
                        f"`--configfile {RESOURCES / 'presets/small.yaml'}`"
                    )

    def notice(self, envs: Path | None, cores: int | None) -> Iterator[str]:
        """`envs` is the folder of built environments. `cores` is None on a cluster, whose speed is unknown."""
        if not self.new:
            return
        if downloads := [*self._software(envs), *self._weights()]:
            yield "This run downloads, once for all your studies:" + "".join(f"\n  {item}" for item in downloads)
        if cores and self.plan.device == "cpu" and self.new == self.models:
            yield from self._time(cores)

    def _software(self, envs: Path | None) -> Iterator[str]:
        built = {path.with_suffix(".yaml").read_bytes() for path in envs.glob("*.env_setup_done")} if envs else set()
        names = {"api", "nlp", "stats", *(needs_of(model, self.plan.device, 1).env for model in self.new)}
        if envs and any((ROOT / "envs" / f"{name}.yaml").read_bytes() not in built for name in names):
            size = "more than 4" if names & {"llm-cuda", "vllm"} else "up to 4"
            yield f"its software, which takes {size} GB of disk and a few minutes to set up"

    def _weights(self) -> Iterator[str]:
        home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "huggingface"
        cache = Path(os.environ.get("HF_HUB_CACHE") or Path(home) / "hub").expanduser()
        for name, model in {model.model: model for model in self.new}.items():
            if not any((cache / f"models--{name.replace('/', '--')}").glob("snapshots/*/*.safetensors")):
                size = durations.billions(model)
                yield f"the model {name}" + (f", about {2 * size:.1f} GB" if size else "")

    def _time(self, cores: int) -> Iterator[str]:
        novels = durations.novels(self.plan) if "period" in self.studies else []
        total = sum(novels) + durations.OTHER_SECONDS * len(self.studies)
        total += durations.adapters(self.roles) if self.roles else 0
        total += durations.chapters(self.plan) if "simulation" in self.studies else 0
        if math.isfinite(total):
            yield f"After any set-up, the run takes roughly {durations.describe(total, self.plan, cores)}."
            if novels and novels[0] < 0.7 * total and total > 1000:
                yield f"The first finding comes after roughly {durations.describe(novels[0], self.plan, cores)}."
            yield "You may stop it at any time: the same command goes on from there."
