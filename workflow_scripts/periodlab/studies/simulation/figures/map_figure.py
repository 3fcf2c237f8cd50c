"""The UMAP figure."""

import math
import textwrap

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from periodlab.report.style import COLOURS, LIGHT, MARKERS, new_figure, not_applicable

MAX_GENRES = 14
MAX_PANELS = 21
ACROSS = 3


def genre_map(points: pd.DataFrame, groups: pd.DataFrame) -> Figure:
    """The human genres; then a panel for each generated group that has a human genre, over those books."""
    if points["x"].isna().all():
        return not_applicable("there are too few human texts to map")
    human, generated = (points[points["source"] == source] for source in ("human", "model"))
    shown = groups[(groups["level"] != "human genre") & groups["genre"].isin(human["genre"])].head(MAX_PANELS)
    lines = math.ceil(len(shown) / ACROSS)
    size = min(16.0, max(2.0, 3000 / len(points)))
    heights = [3.3, 1.9 * lines + 0.01]
    figure = new_figure(sum(heights))
    grid = figure.add_gridspec(2, height_ratios=heights)
    parts = [figure.add_subfigure(grid[index]) for index in range(2)]
    overview = parts[0].subplots()
    _backdrop(overview, points, human, size)
    for index, genre in enumerate(human["genre"].value_counts().index[:MAX_GENRES]):
        books, turn = human[human["genre"] == genre], len(COLOURS)
        marker = MARKERS[(index + index // turn) % turn]
        overview.scatter(books["x"], books["y"], size, COLOURS[index % turn], marker=marker, lw=0, label=genre)
    overview.legend(loc="center left", bbox_to_anchor=(1, 0.5), markerscale=(30 / size) ** 0.5, fontsize=8)
    overview.set_title("Human texts, to which UMAP was fitted", size=9)
    for index, group in enumerate(shown.to_dict("records")):
        axes = parts[1].add_subplot(lines, ACROSS, index + 1)
        factors = {factor: group[factor] for factor in ("genre", "prompt", "model") if pd.notna(group[factor])}
        chapters = generated[(generated[list(factors)] == pd.Series(factors)).all(axis=1)]
        books = human[human["genre"] == group["genre"]]
        _backdrop(axes, points, human, size / 2)
        axes.scatter(books["x"], books["y"], size, COLOURS[0], lw=0, label="human, same genre")
        # The smaller set lies on top.
        depth = 0.5 + (len(chapters) <= len(books))
        axes.scatter(
            chapters["x"], chapters["y"], 1.5 * size, COLOURS[1], marker="^", lw=0, zorder=depth, label="generated"
        )
        axes.set_title(textwrap.fill(group["group"], 38), size=8)
        if not index:
            parts[1].legend(loc="outside lower center", ncols=2, markerscale=(30 / size) ** 0.5)
    return figure


def _backdrop(axes: Axes, points: pd.DataFrame, human: pd.DataFrame, size: float) -> None:
    """Every panel has the same frame."""
    axes.update_datalim(points[["x", "y"]].dropna().to_numpy())
    axes.scatter(human["x"], human["y"], size, "#CCCCCC", lw=0, zorder=0)
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=LIGHT)
