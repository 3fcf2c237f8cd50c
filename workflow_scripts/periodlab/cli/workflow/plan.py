"""A checked study: its sources, its device, and what each of its jobs needs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from periodlab.cli.workflow.needs import Needs, needs_of
from periodlab.config.corpora import Corpus
from periodlab.config.generation import Assignment
from periodlab.config.models import Device, Model, WeightsModel
from periodlab.config.study import Period, Study
from periodlab.core.errors import UserError
from periodlab.core.files import digest
from periodlab.core.gpus import visible_gpus
from periodlab.corpus.listing.sources import input_files
from periodlab.corpus.manifest import Text
from periodlab.layout import locate
from periodlab.llm.weights import own_files


@dataclass(frozen=True)
class Plan:
    study: Study
    corpora: dict[str, Corpus]
    texts: dict[str, list[Text]]
    assignments: dict[str, Assignment]

    @cached_property
    def device(self) -> Device:
        return ("cuda" if visible_gpus() else "cpu") if self.study.device == "auto" else self.study.device

    @property
    def period(self) -> Period:
        if not self.study.period:
            raise UserError("the config has no `period` section, and so no scale; add one with a `calibration`")
        return self.study.period

    @property
    def groups(self) -> set[str]:
        return {text.group for listed in self.texts.values() for text in listed}

    def corpora_with(self, groups: Iterable[str]) -> list[Corpus]:
        wanted = set(groups)
        return [corpus for name, corpus in self.corpora.items() if wanted & {text.group for text in self.texts[name]}]

    @cached_property
    def calibration_corpora(self) -> list[Corpus]:
        """The corpora that the main scale needs."""
        return self.corpora_with(self.period.calibration.groups())

    @property
    def feature_lists(self) -> Path:
        return locate(self.study.features.lists)

    def scale_inputs(self) -> list[Path]:
        return [self.feature_lists, *(file for corpus in self.calibration_corpora for file in input_files(corpus))]

    def listing_digest(self, corpus: str) -> str:
        return listing_digest(self.texts[corpus])

    def model(self, name: str) -> Model:
        return next(model for model in self.study.models if model.name == name)

    def model_files(self, name: str) -> list[Path]:
        model = self.model(name)
        return own_files(model.model, model.adapter) if isinstance(model, WeightsModel) else []

    def needs(self, model: Model) -> Needs:
        return needs_of(model, self.device, self.study.threads)

    def labels(self) -> dict[str, str]:
        conditions = self.study.period.conditions if self.study.period else []
        return {condition.name: condition.label for condition in conditions if condition.label} | self.study.labels


def listing_digest(texts: Iterable[Text]) -> str:
    """Changes when a corpus's texts come or go."""
    return digest([(text.id, text.excluded) for text in texts])
