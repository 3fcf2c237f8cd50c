"""The Fightin' Words figure."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from periodlab.report.style import COLOURS, GREY, LIGHT, new_figure, not_applicable

MAX_PANELS = 3
NAMED_WORDS = 12


def lexical(words: pd.DataFrame, groups: pd.DataFrame) -> Figure:
    """The largest generated groups. Words are named in the margin, where none can hide another."""
    compared = groups[groups["group"].isin(words["group"])]
    shown = compared.sort_values("texts", ascending=False, kind="stable").head(MAX_PANELS)
    if shown.empty:
        return not_applicable("no generated group has human books of its genre, or no word reaches min_count")
    figure = new_figure(0.3 + 3.3 * len(shown))
    for axes, name in zip(figure.subplots(len(shown), squeeze=False)[:, 0], shown["group"], strict=True):
        table = words[words["group"] == name]
        table = table.assign(uses=table["human_count"] + table["model_count"])
        axes.scatter(table["uses"], table["z"], 5, LIGHT, lw=0, rasterized=True)
        _name(axes, table[table["z"] > 0].head(NAMED_WORDS), "human", COLOURS[0], 0.98)
        _name(axes, table[table["z"] < 0].tail(NAMED_WORDS), "model", COLOURS[1], 0.46)
        reach = 1.08 * max(1, table["z"].abs().max())
        axes.axhline(0, color=GREY, lw=0.8)
        axes.set(xscale="log", ylim=(-reach, reach), xlabel="Uses on both sides", ylabel="← generated    z    human →")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.tick_params(which="minor", labelbottom=False)
        axes.set_title(f"{name}, against human {table['genre'].iloc[0]}", size=9)
    figure.suptitle("After each word: the share of that side's texts that use it", fontsize=8, color=GREY)
    return figure


def _name(axes: Axes, table: pd.DataFrame, side: str, colour: str, top: float) -> None:
    axes.scatter(table["uses"], table["z"], 10, colour, lw=0)
    for height, word in zip(np.linspace(top, top - 0.44, NAMED_WORDS), table.to_dict("records"), strict=False):
        axes.annotate(
            f"{word['word'][:20]}  {word[f'{side}_spread']:.0%}",
            (word["uses"], word["z"]),
            (1.02, height),
            textcoords="axes fraction",
            color=colour,
            size=7,
            va="center",
            arrowprops={"arrowstyle": "-", "color": colour, "lw": 0.3, "alpha": 0.4, "relpos": (0, 0.5)},
        )
