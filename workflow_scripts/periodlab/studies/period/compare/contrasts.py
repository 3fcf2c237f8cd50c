"""The comparisons that a table of texts allows: each condition against the control, within each workflow."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from threadpoolctl import threadpool_limits

from periodlab.core.files import stable_number
from periodlab.core.tables import NOT_APPLICABLE, Row
from periodlab.stats.arrays import Flags, Floats, Indices
from periodlab.stats.design import Design, mean_difference
from periodlab.studies.period.compare.populations import under_study

ONE_PREMISE = NOT_APPLICABLE + "the texts rest on one premise, so there is no test or interval"
DESIGN_COLUMNS = ["id", "workflow", "condition", "pair", "premise"]

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Contrast:
    """One workflow's texts under `condition` and `control`, in order of id. Their index finds their values."""

    workflow: str
    condition: str
    control: str
    texts: pd.DataFrame

    @property
    def names(self) -> Row:
        return {"workflow": self.workflow, "condition": self.condition, "control": self.control}

    @cached_property
    def treated(self) -> Flags:
        return (self.texts["condition"] != self.control).to_numpy()

    @cached_property
    def design(self) -> Design:
        return Design(premise_clusters(self.texts), self.treated)

    @property
    def obstacle(self) -> str:
        """Why nothing can be compared, or ""."""
        if not self.workflow:
            return "no text has a workflow and a condition"
        if self.treated.all():
            return f"{self.workflow} has no scored text under the control, {self.control}"
        if not self.treated.any():
            return f"{self.workflow} has no scored text under {self.condition or 'a condition besides the control'}"
        return ""

    @property
    def caveat(self) -> str:
        """Says so if a condition's texts are all on one premise, which cannot then be told from the condition."""
        return ONE_PREMISE if self.design.clusters == 1 else _lone_premise(self.design, self)

    def take(self, values: Floats) -> Floats:
        return np.asarray(values[self.texts.index])

    def difference(self, values: Floats) -> Floats:
        return mean_difference(self.design.labels, self.design.cell_means(self.take(values)))

    def keeping(self, kept: Flags) -> "Contrast":
        """Without the texts that `kept`, a flag for every text of the study, leaves out."""
        inside = kept[self.texts.index]
        return self if inside.all() else replace(self, texts=self.texts[inside])

    def rng(self, seed: int, purpose: str) -> np.random.Generator:
        return stream(seed, purpose, self.workflow, self.condition, self.control)


def find_contrasts(texts: pd.DataFrame, control: str) -> list[Contrast]:
    """In order of name. There is always one, so that a table can say why it has no results."""
    texts = texts[DESIGN_COLUMNS].reset_index(drop=True).fillna("")
    studied = texts[under_study(texts)].sort_values("id")
    found = [
        Contrast(str(workflow), condition, control, own[own["condition"].isin([condition, control])])
        for workflow, own in studied.groupby("workflow")
        for condition in sorted(set(own["condition"]) - {control}) or [""]
    ]
    return found or [Contrast("", "", control, studied)]


def by_condition(contrasts: Sequence[Contrast]) -> dict[str, list[Contrast]]:
    """Each condition's contrasts. With no condition there is one entry, named "", so that a table can say why."""
    names = sorted({contrast.condition for contrast in contrasts} - {""}) or [""]
    return {name: [contrast for contrast in contrasts if contrast.condition == name] for name in names}


def premise_clusters(texts: pd.DataFrame) -> Indices:
    """Number the groups of texts that share a premise, or a pair within a workflow. A text with neither is alone."""
    links = [(row, row) for row in range(len(texts))]
    for columns in (["premise"], ["pair", "workflow"]):
        first: dict[tuple[str, ...], int] = {}
        values = zip(*(texts[column].tolist() for column in columns), strict=True)
        links += [(row, first.setdefault(key, row)) for row, key in enumerate(values) if key[0]]
    graph = coo_array((np.ones(len(links)), tuple(np.array(links).T)))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def joint_differences(
    contrasts: Sequence[Contrast], values: Floats, count: int, rng: np.random.Generator
) -> tuple[Design, Iterator[Floats]]:
    """The pooled design, and batches of (workflows, relabellings, outcomes) mean differences under its null.

    A premise is relabelled in all its workflows at once: what it does to one model's prose it may do to all.
    """
    pooled = _pool(contrasts) if len(contrasts) > 1 else contrasts[0].design
    cells = np.split(pooled.cell, np.cumsum([len(contrast.texts) for contrast in contrasts]))
    parts = [
        (own[contrast.design.first_member], contrast.design.cell_means(contrast.take(values)))
        for own, contrast in zip(cells, contrasts, strict=False)
    ]
    return pooled, (
        np.stack([mean_difference(labels[:, own], means) for own, means in parts])
        for labels in pooled.relabellings(count, rng)
    )


def joint_caveat(contrasts: Sequence[Contrast], pooled: Design) -> str:
    """Agreement between workflows is easily overread when they all wrote on one premise, or may have."""
    if lone := _lone_premise(pooled, contrasts[0]):
        return lone
    unrecorded = not any((contrast.texts["premise"] != "").any() for contrast in contrasts)
    if unrecorded and all(contrast.caveat for contrast in contrasts):
        return "rests on one premise in each workflow, counted as different ones because `premise` is empty"
    return ""


def stream(seed: int, *names: str) -> np.random.Generator:
    """Random numbers that depend on the seed and these names alone."""
    return np.random.default_rng(stable_number(seed, *names))


def gather(function: Callable[[Item], list[Outcome]], items: Iterable[Item], threads: int) -> list[Outcome]:
    """Join the function's lists in order. BLAS gets one thread, since its sums depend on how many it has."""
    # MKL's limit holds only in the thread that sets it.
    with threadpool_limits(1), ThreadPoolExecutor(threads, initializer=threadpool_limits, initargs=(1,)) as pool:
        return [outcome for outcomes in pool.map(function, items) for outcome in outcomes]


def _lone_premise(design: Design, contrast: Contrast) -> str:
    cells = {contrast.condition: design.n_treated, contrast.control: design.n_control}
    lone = [name for name, count in cells.items() if count == 1]
    return f"rests on one premise under {' and '.join(lone)}" if lone else ""


def _pool(contrasts: Sequence[Contrast]) -> Design:
    """A nested premise trades labels only with premises of the same workflows, so that each keeps both conditions."""
    texts = pd.concat([contrast.texts for contrast in contrasts])
    cluster = premise_clusters(texts)
    written = np.zeros((cluster.max() + 1, len(contrasts)), np.bool_)
    written[cluster, texts["workflow"].factorize()[0]] = True
    # A few lost texts should not set a premise apart from the rest.
    written[written.mean(axis=1) > 0.75] = True
    family = np.unique(written, axis=0, return_inverse=True)[1]
    return Design(cluster, np.concatenate([contrast.treated for contrast in contrasts]), family[cluster])
