"""The tables of texts that were placed on the scale, and the names and looks that their figures share."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from periodlab.report.plotting import Tables
from periodlab.report.style import COLOURS, GREY, series_look
from periodlab.studies.period.compare.populations import KEYS, keyed

# With more workflows than this, a figure summarises them rather than telling them apart.
FEW_WORKFLOWS = 4


@dataclass(frozen=True)
class ScoredTables(Tables):
    # Display names of groups, workflows and conditions.
    labels: Mapping[str, str]
    control: str

    def read(self, name: str) -> pd.DataFrame:
        return super().read(name).fillna(dict.fromkeys(KEYS, ""))

    @cached_property
    def scores(self) -> pd.DataFrame:
        return keyed(self.read("scores").dropna(subset="position"))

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
        """The control first."""
        return sorted(set(self.scores["condition"]) - {""}, key=lambda name: (name != self.control, name))

    def label(self, name: object, width: int = 34) -> str:
        shown = self.labels.get(str(name), str(name))
        return textwrap.fill(shown or "No group", width, max_lines=2, placeholder=" ...")

    def look(self, condition: object, group: object = "") -> dict[str, Any]:
        """Conditions keep their colours across figures, the control's being grey; human groups are hollow."""
        if not condition:
            index = self.groups.index(str(group))
            return series_look(index) | {"color": COLOURS[-index % len(COLOURS)], "markerfacecolor": "none"}
        if condition == self.control:
            return {"color": GREY, "marker": "o"}
        return series_look([name for name in self.conditions if name != self.control].index(str(condition)) + 1)

    def legend(self, figure: Figure, shown: pd.DataFrame, *extra: Line2D) -> None:
        """A key to the human groups and conditions that have rows in `shown`."""
        humans, conditions = set(shown["group"][shown["condition"] == ""]), set(shown["condition"])
        entries = [("", name) for name in self.groups if name in humans]
        entries += [(name, "") for name in self.conditions if name in conditions]
        handles = [Line2D([], [], ls="", label=self.label(c or g), **self.look(c, g)) for c, g in entries] + [*extra]
        if handles:
            texts = [str(handle.get_label()) for handle in handles]
            figure.legend(handles, texts, loc="outside lower center", ncols=min(3, len(handles)), handletextpad=0.2)
