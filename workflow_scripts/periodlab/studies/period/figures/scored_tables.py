"""The tables of texts that were placed on the scale, and the names and looks that their figures share."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from periodlab.report.plotting import Tables
from periodlab.report.style import ADAPTER, CONDITIONS, GREY, GROUPS, LIGHT_GROUP, MODEL, series_look
from periodlab.studies.period.compare.populations import KEYS, keyed

# With more groups than this, only those that set the scale have a look of their own.
FEW_GROUPS = 12
# What an axis calls each measure.
MEASURES = {"position": "Position", "year": "Year", "strangeness_ratio": "Strangeness"}


@dataclass(frozen=True)
class ScoredTables(Tables):
    # Display names of groups, workflows and conditions.
    labels: Mapping[str, str]
    control: str
    # Every condition of the period study, so that tables with only some of them give each the same colour.
    planned: Sequence[str] = ()
    # The condition that is the adapter's rewrites.
    adapter: str = ""

    def read(self, name: str) -> pd.DataFrame:
        return super().read(name).fillna(dict.fromkeys(KEYS, ""))

    @cached_property
    def scores(self) -> pd.DataFrame:
        return keyed(self.read("scores").dropna(subset="position"))

    @cached_property
    def ends(self) -> tuple[str, str]:
        """What the user calls positions 0 and 1."""
        row = self.read("calibration").iloc[0]
        return str(row["modern"]), str(row["period"])

    @cached_property
    def groups(self) -> list[str]:
        """The groups of texts under no condition, from position 1 down."""
        means = self.scores[self.scores["workflow"] == ""].groupby("group")["position"].mean()
        return list(means.sort_values(ascending=False).index)

    @cached_property
    def model_groups(self) -> set[str]:
        """Those whose texts all name the model that wrote them."""
        return set(self.groups) - set(self.scores["group"][self.scores["model"].isna()])

    @cached_property
    def distinct_groups(self) -> list[str]:
        calibrating = set(self.scores["group"][self.scores["side"].notna()])
        ordered = sorted(self.groups, key=lambda name: name not in calibrating)
        return [name for name in ordered if len(ordered) <= FEW_GROUPS or name in calibrating][:FEW_GROUPS]

    @cached_property
    def workflows(self) -> list[str]:
        return sorted(set(self.scores["workflow"]) - {""})

    @cached_property
    def conditions(self) -> list[str]:
        """The control first."""
        return sorted(set(self.scores["condition"]) - {""}, key=lambda name: (name != self.control, name))

    def name(self, key: object) -> str:
        return self.labels.get(str(key), str(key)) or "No group"

    def label(self, key: object, width: int = 34) -> str:
        return textwrap.fill(self.name(key), width, max_lines=2, placeholder=" ...")

    def look(self, condition: object, group: object = "") -> dict[str, Any]:
        """A condition has one colour in every figure, the control's being grey. A group is hollow, and takes none."""
        if not condition:
            own = {"color": LIGHT_GROUP, "marker": "."}
            if group in self.distinct_groups:
                own = series_look(self.distinct_groups.index(str(group)), GROUPS) | {"markerfacecolor": "none"}
            return own | ({"color": MODEL} if group in self.model_groups else {})
        if condition in (self.control, self.adapter):
            return {"color": GREY, "marker": "o"} if condition == self.control else {"color": ADAPTER, "marker": "D"}
        prompted = sorted({*self.planned, *self.conditions} - {self.control, self.adapter})
        return series_look(prompted.index(str(condition)), CONDITIONS, first_marker=1)

    def legend(self, figure: Figure, shown: pd.DataFrame, *extra: Line2D) -> None:
        """A key to the groups and conditions that have rows in `shown`."""
        groups, conditions = set(shown["group"][shown["condition"] == ""]), set(shown["condition"])
        key = {self.label(name, 28): self.look("", name) for name in self.distinct_groups if name in groups}
        for name in (name for name in self.groups if name in groups and name not in self.distinct_groups):
            key["Other groups" + " by models" * (name in self.model_groups)] = self.look("", name)
        key |= {self.label(name, 28): self.look(name) for name in self.conditions if name in conditions}
        handles = [Line2D([], [], ls="", label=name, **look) for name, look in key.items()] + [*extra]
        if handles:
            texts = [str(handle.get_label()) for handle in handles]
            figure.legend(handles, texts, loc="outside lower center", ncols=min(3, len(handles)), handletextpad=0.2)
