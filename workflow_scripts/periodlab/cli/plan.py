"""A study's settings, with what they come to on this machine."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from periodlab.config.corpora import Corpus
from periodlab.config.generation import Assignment
from periodlab.config.models import Device, Model, WeightsModel
from periodlab.config.study import Period, Study
from periodlab.core.errors import UserError
from periodlab.core.files import digest
from periodlab.core.gpus import visible_gpus
from periodlab.corpus.fetch.obtain import download_round
from periodlab.corpus.listing.sources import input_files, list_texts
from periodlab.corpus.manifest import Text
from periodlab.layout import locate
from periodlab.llm.weights import own_files


@dataclass(frozen=True)
class Listing:
    """A corpus as it stood when the run began."""

    texts: list[Text]
    # The local files that decide it.
    files: list[Path]
    # Changes when a text comes or goes, and when a download is to be tried again.
    state: str


class LocalPart(NamedTuple):
    """A local model in one role, for its trial. `host` is the model whose env and GPUs the real job is given."""

    model: Model
    host: Model


def list_corpus(corpus: Corpus, store: Path) -> Listing:
    texts = list_texts(corpus)
    state = digest([[(text.id, text.excluded) for text in texts], download_round(corpus, store)])
    return Listing(texts, input_files(corpus), state)


class Plan:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.models = {model.name: model for model in study.models}
        self.corpora = {corpus.name: corpus for corpus in study.corpora}
        self.listings = {corpus.name: list_corpus(corpus, study.store) for corpus in study.corpora}
        self.texts = {name: listing.texts for name, listing in self.listings.items()}
        self.assignments: dict[str, Assignment] = {item.workflow.name: item for item in study.assignments()}
        self.feature_lists = locate(study.features.lists)

    @cached_property
    def device(self) -> Device:
        return ("cuda" if visible_gpus() else "cpu") if self.study.device == "auto" else self.study.device

    @property
    def period(self) -> Period:
        if not self.study.period:
            raise UserError("the config has no `period` section, and so no scale; add one with a `calibration`")
        return self.study.period

    @cached_property
    def calibration_groups(self) -> list[str]:
        """Those that the main scale names, and those that its years take in."""
        sides = (self.period.calibration.period, self.period.calibration.modern)
        texts = (text for listed in self.texts.values() for text in listed)
        held = {text.group for text in texts for side in sides if side.holds(text.group, text.year, text.generated)}
        return list(dict.fromkeys([*self.period.calibration.groups(), *sorted(held)]))

    @cached_property
    def calibration_corpora(self) -> list[Corpus]:
        """The corpora that the main scale needs."""
        return self._corpora_of(self.calibration_groups)

    @cached_property
    def dating_corpora(self) -> list[Corpus]:
        """The corpora that the model of the year needs: none for the shipped one."""
        return self._corpora_of(self.period.dating.groups if self.period.dating else [])

    def _corpora_of(self, groups: list[str]) -> list[Corpus]:
        return [item for name, item in self.corpora.items() if set(groups) & {text.group for text in self.texts[name]}]

    def files_of(self, corpora: Iterable[Corpus]) -> list[Path]:
        return [file for corpus in corpora for file in self.listings[corpus.name].files]

    @property
    def labels(self) -> dict[str, str]:
        conditions = self.study.period.conditions if self.study.period else []
        return {condition.name: condition.label for condition in conditions if condition.label} | self.study.labels


def weight_files(model: Model) -> list[Path]:
    """The files of a model and its adapter, where they are folders of the user's."""
    return own_files(model.model, model.adapter) if isinstance(model, WeightsModel) else []
