"""The job that draws the simulation study's figures from its tables."""

import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from periodlab.core.job import Files, run_job
from periodlab.core.tables import read_table
from periodlab.report.style import COLOURS, GREY, MARKERS, new_figure, not_applicable, save
from periodlab.studies.simulation.figures.lexical_figure import lexical
from periodlab.studies.simulation.figures.map_figure import genre_map

Read = Callable[[str], pd.DataFrame]

MAX_ROWS = 40
MAX_CELLS = 20
_MEASURES = {
    "within": "Difference in\nwithin-group similarity",
    "to human": "Difference in similarity\nto the human genre",
    "separation": "Separation of\nthe two groups",
}
_QUESTIONS = ("source", "prompt", "event", "date", "period", "same biography", "unmasked", "same author")


def similarity(read: Read) -> Figure:
    """Each group's likeness to itself and to the human books of its genre, whole and at each matched length."""
    groups, table = _main_groups(read), read("similarity")
    if groups.empty:
        return not_applicable("no genre has two texts")
    own_genre = groups.set_index("group")["genre"].map(_human_names(groups))
    within = table[table["kind"] == "within"]
    across = table[(table["kind"] == "across") & (table["first"] == table["second"].map(own_genre))]
    figure = new_figure(1.2 + 0.3 * len(groups))
    panels = figure.subplots(1, 2, sharey=True)
    lengths = list(dict.fromkeys(table["length"]))
    for axes, points in zip(panels, (within, across), strict=True):
        _dots(axes, points.assign(row=points["second"], value=points["apart"]), groups["group"].tolist(), lengths)
    panels[0].set_xlabel("Similarity within the group\n(higher is less varied)")
    panels[1].set_xlabel("Similarity to the human\nbooks of its genre")
    _legend(figure)
    return figure


def genres(read: Read) -> Figure:
    """Each generated group against every human genre."""
    groups, table = _main_groups(read), read("similarity")
    human, generated = _human_names(groups), groups[groups["level"] != "human genre"]
    if not human or generated.empty:
        return not_applicable("it needs human genres and generated texts")
    across = table[(table["kind"] == "across") & (table["length"].astype(str) == "whole")]
    cells = across.pivot(index="second", columns="first", values="mean")
    values = cells.reindex(index=generated["group"], columns=list(human.values())).to_numpy(float)
    figure = new_figure(1.6 + 0.27 * len(generated))
    axes = figure.subplots()
    axes.imshow(values, cmap="Blues", aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        weight = "bold" if value == values[row].max() else "normal"
        colour = "white" if value > values.min() + 0.6 * np.ptp(values) else "black"
        axes.text(column, row, f"{value:.3f}", ha="center", va="center", color=colour, weight=weight, size=7)
        if list(human)[column] == generated["genre"].iloc[row]:
            axes.add_patch(Rectangle((column - 0.47, row - 0.44), 0.94, 0.88, fill=False, ec=COLOURS[1], lw=1.5))
    axes.set_xticks(range(len(human)), list(human), rotation=30, ha="right")
    axes.set_yticks(range(len(generated)), [textwrap.fill(name, 44) for name in generated["group"]], size=8)
    axes.set_xlabel("Human genre")
    figure.suptitle("Mean similarity. Bold: the nearest genre. Outlined: the genre asked for.", fontsize=9)
    return figure


def contrasts(read: Read) -> Figure:
    """The differences that the design asks about, with their intervals."""
    table, groups = read("contrasts"), _main_groups(read)
    names = (groups if groups["alone"].all() else groups[~groups["alone"]])["group"].tolist()
    table = table[table["first"].map(lambda first: first in names or first.rpartition(" (")[0] in names).astype(bool)]
    table = pd.concat([table[table["question"] == question] for question in _QUESTIONS]).dropna(subset="low")
    if table.empty:
        return not_applicable("no two groups have three authors or biographies each")
    table["row"] = [_versus(first, second) for first, second in zip(table["first"], table["second"], strict=True)]
    # Where there are too many, each question keeps its first few.
    rows = table.drop_duplicates("row")
    shown = rows[rows.groupby("question").cumcount().rank(method="first") <= MAX_ROWS]["row"].tolist()
    lengths = list(dict.fromkeys(read("similarity")["length"].astype(str)))
    measures = [measure for measure in _MEASURES if measure in set(table["measure"])]
    figure = new_figure(1.3 + 0.36 * len(shown))
    for axes, measure in zip(figure.subplots(1, len(measures), sharey=True, squeeze=False)[0], measures, strict=True):
        points = table[table["measure"] == measure]
        _dots(axes, points.assign(value=points["difference"]), shown, lengths)
        axes.axvline(0, color=GREY, lw=0.8, zorder=0)
        axes.set_xlabel(_MEASURES[measure], size=8)
    if len(shown) < len(rows):
        figure.supxlabel(f"{len(shown)} of {len(rows)} comparisons; contrasts.csv has all", size=8, color=GREY)
    _legend(figure)
    return figure


def openings(read: Read) -> Figure:
    """How like an opening is to its book, to the rest of it, and to other books."""
    table = read("openings")
    if table.empty:
        return not_applicable("no human text is twice as long as an opening")
    names, sizes = list(dict.fromkeys(table["genre"])), table["tokens"].unique()
    figure = new_figure(1.3 + 0.25 * len(names))
    panels = figure.subplots(1, len(sizes), sharex=True, sharey=True, squeeze=False)[0]
    kinds = {"to_whole": "its whole book", "to_rest": "the rest of its book", "to_others": "other books of its genre"}
    for axes, size in zip(panels, sizes, strict=True):
        points = table[table["tokens"] == size]
        for index, (column, label) in enumerate(kinds.items()):
            y = points["genre"].map(names.index)
            axes.plot(points[column], y, ls="", ms=5, color=COLOURS[index], marker=MARKERS[index], label=label)
        axes.set_xlabel(f"Similarity of the\nfirst {size:,} tokens")
        _label_rows(axes, names)
    _legend(figure)
    return figure


def _main_groups(read: Read) -> pd.DataFrame:
    """Each human genre, followed by the generated groups of that genre: its cells, or their pool if they are many."""
    groups = read("groups").dropna(subset="genre")
    cells = groups[groups["level"] == "cell"]
    cell_count = groups["genre"].map(cells["genre"].value_counts()).fillna(0)
    pooled = (groups["level"] == "genre") & ((cell_count == 0) | (len(cells) > MAX_CELLS))
    by_cell = (groups["level"] == "cell") & ~groups["genre"].isin(groups["genre"][pooled])
    shown = groups[(groups["level"] == "human genre") | pooled | by_cell]
    both = shown["genre"].isin(groups["genre"][groups["level"] == "human genre"]) & shown["genre"].duplicated(False)
    return shown.assign(alone=~both).sort_values(["alone", "genre"], kind="stable").head(MAX_ROWS)


def _human_names(groups: pd.DataFrame) -> dict[str, str]:
    human = groups[groups["level"] == "human genre"]
    return dict(zip(human["genre"], human["group"], strict=True))


def _versus(first: str, second: str) -> str:
    """The second name without what it shares with the first."""
    stem = first.rpartition(" (")[0]
    return f"{first}\nagainst {second.removeprefix(stem).strip('( )') if stem else second}"


def _dots(axes: Axes, points: pd.DataFrame, rows: list[str], lengths: list[str]) -> None:
    for index, length in enumerate(lengths):
        part = points[(points["length"].astype(str) == str(length)) & points["row"].isin(rows)]
        y = part["row"].map(rows.index).astype(float) + 0.7 * ((index + 0.5) / len(lengths) - 0.5)
        axes.hlines(y, part["low"], part["high"], lw=1, color=COLOURS[index % len(COLOURS)])
        axes.plot(part["value"], y, ls="", ms=3.5, **_look(index, length))
    _label_rows(axes, rows)


def _look(index: int, length: str) -> dict[str, Any]:
    label = "whole texts" if length == "whole" else f"first {int(length):,} tokens"
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)], "label": label}


def _label_rows(axes: Axes, rows: list[str]) -> None:
    axes.set_yticks(range(len(rows)), ["\n".join(textwrap.fill(s, 60) for s in row.split("\n")) for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.tick_params(labelsize=7)
    axes.locator_params(axis="x", nbins=4)
    axes.grid(axis="y", color="#EEEEEE")
    axes.set_axisbelow(True)


def _legend(figure: Figure) -> None:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)


def plot(tables: Files, figures: Files) -> None:
    def read(name: str) -> pd.DataFrame:
        return read_table(tables.named(name))

    for figure in (similarity, genres, contrasts, openings):
        save(figure(read), figures, figure.__name__)
    shown = _main_groups(read)
    save(genre_map(read("projection"), shown), figures, "map")
    save(lexical(read("lexical"), shown), figures, "lexical")


if __name__ == "__main__":
    run_job(plot)
