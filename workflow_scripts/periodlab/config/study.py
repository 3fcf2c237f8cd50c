"""The whole config of a study."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from periodlab.config.adapter import Adapter
from periodlab.config.base import Settings, require_distinct
from periodlab.config.calibration import Calibration, Variant
from periodlab.config.corpora import Corpus
from periodlab.config.dating import Refit
from periodlab.config.features import Features
from periodlab.config.generation import Assignment, Condition, Workflow
from periodlab.config.inference import Comparison, Inference
from periodlab.config.models import Budget, Model
from periodlab.config.simulation import Simulation


class Period(Settings):
    """The period study: novels written under several conditions, placed on a scale of human novels."""

    calibration: Calibration
    """The two groups of human texts that define the scale."""
    variants: list[Variant] = []
    """Further calibrations that test the first."""
    dating: Refit | None = None
    """Your own dated books for the year and strangeness. Unset, the shipped model gives them."""
    conditions: list[Condition] = []
    """The arms of the experiment."""
    control: str = ""
    """The condition that every other is compared with."""
    workflows: list[Workflow] = []
    """The models that write, and how."""
    compare: Comparison | None = None
    """A comparison of the texts by one of their labels."""
    inference: Inference = Inference()
    """Tests and intervals."""

    def comparison(self) -> Comparison:
        return self.compare or Comparison()

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        for kind in ("variants", "conditions", "workflows"):
            require_distinct(kind, [item.name for item in getattr(self, kind)])
        return self


class Study(Settings):
    """The top level of the config."""

    corpora: list[Corpus] = []
    """The texts that exist before the study runs."""
    models: list[Model] = []
    """The language models that the study may call."""
    features: Features = Features()
    """How texts are sampled and counted."""
    period: Period | None = None
    """The period study."""
    adapter: Adapter | None = None
    """The adapter study, which measures on the period study's scale."""
    simulation: Simulation | None = None
    """The simulation study."""
    labels: dict[str, str] = {}
    """What figures call a group, a workflow or a condition, by its name."""
    budget: Budget = Budget()
    """The most that a run may buy from paid services."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where local models run. `auto` looks for an NVIDIA GPU on this machine; a cluster needs it stated."""
    threads: int = Field(16, ge=1)
    """The most cores that one job asks for. A local run never gives it more than `--cores`."""
    count_shards: int = Field(1, ge=1, le=1000)
    """The number of jobs that share the parsing of each corpus and of each workflow's novels."""
    results: Path = Path("results")
    """The folder for outputs. It is safe to delete."""
    store: Path = Path("store")
    """The folder for costly work: completions, counts and downloads. Keep it."""

    def stored_corpora(self) -> list[str]:
        """The names of those that are counts without their texts."""
        return [corpus.name for corpus in self.corpora if corpus.counts]

    def assignments(self) -> list[Assignment]:
        if not (period := self.period):
            return []
        return [Assignment.resolve(workflow, period.conditions, self.models) for workflow in period.workflows]

    @field_validator("period")
    @classmethod
    def _with_floor(cls, period: Period | None, info: ValidationInfo) -> Period | None:
        """Whoever asks for short texts by name may calibrate on them too."""
        sample = info.data.get("features", Features()).sample
        if period and "min_words" in sample.model_fields_set - period.calibration.model_fields_set:
            calibration = period.calibration.model_copy(update={"min_words": sample.min_words})
            return period.model_copy(update={"calibration": calibration})
        return period

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (self.period or self.simulation):
            raise ValueError("there is no study to run; add a `period` or a `simulation` section")
        if self.adapter and not self.period:
            raise ValueError("`adapter` measures on the period study's scale; add `period` with a `calibration`")
        require_distinct("corpora", [corpus.name for corpus in self.corpora])
        require_distinct("models", [model.name for model in self.models])
        if self.store.resolve().is_relative_to(self.results.resolve()):
            raise ValueError("`store` is inside `results`, which is meant to be deleted freely; move it out")
        known = [corpus.name for corpus in self.corpora] + [item.workflow.name for item in self.assignments()]
        for name in self.period.compare.corpora if self.period and self.period.compare else []:
            if name not in known:
                raise ValueError(f"`period.compare.corpora` names {name}, which is not one of {', '.join(known)}")
        return self
