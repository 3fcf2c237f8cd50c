"""A study's finished tables, and the names and looks that their figures share."""

import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from periodlab.core.job import Files
from periodlab.core.tables import NOT_APPLICABLE, read_table
from periodlab.report.style import COLOURS, GREY, MARKERS, not_applicable, save
from periodlab.stats.populations import KEYS, population_keys


class NotApplicable(Exception):
    """The tables cannot support this figure. The message is the reason."""


@dataclass(frozen=True)
class Tables:
    files: Files
    # Display names of groups, workflows and conditions.
    labels: Mapping[str, str] = field(default_factory=dict)
    control: str = ""

    def read(self, name: str) -> pd.DataFrame:
        table = read_table(self.files.named(name))
        reasons = [str(note) for note in table.get("note", [""])]
        if all(reason.startswith(NOT_APPLICABLE) for reason in reasons):
            raise NotApplicable(reasons[0].removeprefix(NOT_APPLICABLE))
        return table.fillna(dict.fromkeys(set(KEYS) & set(table), ""))

    def plot(self, functions: Iterable[Callable[[Self], Figure]], figures: Files) -> None:
        """Write each figure under its function's name, or in its place the reason that there is none."""
        for function in functions:
            try:
                figure = function(self)
            except NotApplicable as reason:
                figure = not_applicable(str(reason))
            save(figure, figures, function.__name__)

    @cached_property
    def scores(self) -> pd.DataFrame:
        scores = self.read("scores").dropna(subset="position")
        return scores.assign(**population_keys(scores))

    @cached_property
    def groups(self) -> list[str]:
        """The human groups, from the period down."""
        means = self.scores[self.scores["workflow"] == ""].groupby("group")["position"].mean()
        return list(means.sort_values(ascending=False).index)

    @cached_property
    def workflows(self) -> list[str]:
        return sorted(set(self.scores["workflow"]) - {""})

    @cached_property
    def conditions(self) -> list[str]:
        return sorted(set(self.scores["condition"]) - {""}, key=lambda name: (name != self.control, name))

    def label(self, name: str, width: int = 34) -> str:
        return textwrap.fill(self.labels.get(name, name) or "No group", width, max_lines=2, placeholder=" ...")

    def look(self, group: str, condition: str) -> dict[str, Any]:
        """Conditions keep their colours across figures, the control's being grey; human groups are hollow."""
        if condition and condition == self.control:
            return {"color": GREY, "marker": "o"}
        if condition:
            index = [name for name in self.conditions if name != self.control].index(condition)
            return {"color": COLOURS[(index + 1) % len(COLOURS)], "marker": _marker(index + 1)}
        index = self.groups.index(group)
        return {"color": COLOURS[-index % len(COLOURS)], "marker": _marker(index), "markerfacecolor": "none"}

    def legend(self, figure: Figure, shown: pd.DataFrame, *extra: Line2D) -> None:
        """A key to the human groups and conditions that have rows in `shown`."""
        humans, conditions = set(shown["group"][shown["condition"] == ""]), set(shown["condition"])
        entries = [(name, "") for name in self.groups if name in humans]
        entries += [("", name) for name in self.conditions if name in conditions]
        handles = [Line2D([], [], ls="", label=self.label(g or c), **self.look(g, c)) for g, c in entries] + [*extra]
        if handles:
            texts = [str(handle.get_label()) for handle in handles]
            figure.legend(handles, texts, loc="outside lower center", ncols=min(3, len(handles)), handletextpad=0.2)


def _marker(index: int) -> str:
    # Shifted on each round, so that a colour that comes again has another shape.
    return MARKERS[(index + index // len(COLOURS)) % len(MARKERS)]
