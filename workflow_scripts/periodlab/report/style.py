"""One look for every figure, fit for print and safe for colour-blind readers, and the parts that figures share."""

from collections.abc import Sequence
from typing import Any, TypeVar

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# A colour means one kind of thing in every figure. The first of each kind are Okabe and Ito's.
# Prompted conditions are warm, and a control is grey.
CONDITIONS = ("#D55E00", "#CC79A7", "#E69F00", "#882255", "#8C510A", "#999933")
GREY, LIGHT = "#666666", "#BBBBBB"
# Adapters are green, and a model's prose under no condition is violet.
ADAPTER, OTHER_ADAPTERS, MODEL = "#009E73", ("#0B5D3B", "#74C69D"), "#6A51A3"
# People's texts, and any series that is no condition, are blue or black.
GROUPS = ("#0072B2", "#000000", "#56B4E9", "#12355B")
GROUP, LIGHT_GROUP, BACKDROP = GROUPS[0], "#7FA6C4", "#A9C3D6"
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
PAGE_WIDTH, MAX_HEIGHT = 7.0, 12.0
# A figure with more rows than this shows the first and the last.
MAX_ROWS = 48
# The positions of the mean modern and the mean period author.
ANCHORS = (0, 1)

Item = TypeVar("Item")

mpl.rc("axes", titlesize=9)
mpl.rc("figure", titlesize=9, labelsize=9)
mpl.rc("axes.spines", top=False, right=False)
# Users' names are text, even with dollar signs in them.
mpl.rcParams.update({"font.size": 9, "legend.frameon": False, "pdf.fonttype": 42, "text.parse_math": False})


def new_figure(height: float, down: int = 1, across: int = 1, **options: Any) -> tuple[Figure, list[Axes]]:
    """A figure as wide as the page, and its panels in reading order. `options` are those of matplotlib's `subplots`."""
    figure = Figure(figsize=(PAGE_WIDTH, min(height, MAX_HEIGHT)), layout="constrained")
    return figure, list(figure.subplots(down, across, squeeze=False, **options).flat) if down else []


def series_look(index: int, colours: Sequence[str] = GROUPS, first_marker: int = 0) -> dict[str, Any]:
    """A colour and a marker, such that a colour that comes again has another shape."""
    return {"color": colours[index % len(colours)], "marker": MARKERS[(first_marker + index) % len(MARKERS)]}


def ends_of(items: Sequence[Item], limit: int = MAX_ROWS) -> list[Item]:
    """All of them or, of too many, the first and the last."""
    return list(items) if len(items) <= limit else [*items[: limit - limit // 2], *items[len(items) - limit // 2 :]]


def row_height(rows: int) -> float:
    """In inches: room for a name of two lines among few rows, and of one among many."""
    return 0.34 if rows <= 12 else 0.18


def lane(name: object, names: Sequence[object], width: float = 0.8) -> float:
    """How far from the middle of a row to put one of several series that share it."""
    return width * ((names.index(name) + 0.5) / len(names) - 0.5)


def plot_estimates(axes: Axes, rows: pd.DataFrame, column: str, y: Any, **look: Any) -> None:
    """A mark at each row's `column`, on a line for its interval: `low` to `high`, or `column_low` to `column_high`."""
    low, high = (rows[f"{column}_{end}" if f"{column}_{end}" in rows else end] for end in ("low", "high"))
    axes.hlines(y, low, high, color=look["color"], lw=1.1)
    axes.plot(rows[column], y, ls="", marker=look.pop("marker", "o"), ms=look.pop("ms", 4.5), **look)


def plot_guides(axes: Axes, x: Sequence[float] = (), y: Sequence[float] = ()) -> None:
    """Faint lines across the panel, behind its data."""
    for line, values in ((axes.axvline, x), (axes.axhline, y)):
        for value in values:
            line(value, color=LIGHT, lw=0.8, zorder=0)


def label_rows(axes: Axes, names: Sequence[str], guides: Sequence[float] = (), notes: Sequence[str] = ()) -> None:
    """Rows from the top down, every other one shaded, with upright `guides` and with `notes` in the right margin."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#F3F3F3", lw=0, zorder=-1)
    plot_guides(axes, guides)
    if notes:
        side = axes.secondary_yaxis("right")
        side.set_yticks(range(len(notes)), notes, fontsize=8)
        side.tick_params(length=0)
        side.spines["right"].set_visible(False)
