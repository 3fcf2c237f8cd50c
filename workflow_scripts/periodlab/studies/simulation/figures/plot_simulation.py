"""The job that plots the simulation study: similarities, contrasts, openings, the UMAP map and distinctive words."""

import math
import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from periodlab.core.job import Files, run_job
from periodlab.report.plotting import NotApplicable, Tables
from periodlab.report.style import GREY, GROUP, LIGHT, MODEL, label_rows, lane, new_figure, plot_estimates, series_look

MAX_ROWS = 28
MAX_CELLS = 20
MAX_GENRES = 14
MAX_MAPS, MAPS_ACROSS = 12, 3
MAX_WORD_PANELS = 3
NAMED_WORDS = 12
_MEASURES = {
    "within": "Difference in\nwithin-group similarity",
    "to human": "Difference in similarity\nto the human genre",
    "separation": "Separation of\nthe two groups",
}
_QUESTIONS = ("source", "prompt", "event", "date", "period", "same biography", "unmasked", "same author")


def plot_similarity(tables: Tables) -> Figure:
    """Each group's likeness to itself and to the human books of its genre, whole and at each matched length."""
    groups, table = _main_groups(tables), tables.read("similarity")
    if groups.empty:
        raise NotApplicable("no genre has two texts")
    own_genre = groups.set_index("group")["genre"].map(_human_names(groups))
    within = table[table["kind"] == "within"]
    across = table[(table["kind"] == "across") & (table["first"] == table["second"].map(own_genre))]
    figure, panels = new_figure(1.2 + 0.3 * len(groups), 1, 2, sharey=True)
    rows, lengths = list(groups["group"]), list(table["length"].astype(str).unique())
    for axes, points in zip(panels, (within, across), strict=True):
        _by_length(axes, points.assign(row=points["second"]), "apart", rows, lengths)
    panels[0].set_xlabel("Similarity within the group\n(higher is less varied)")
    panels[1].set_xlabel("Similarity to the human\nbooks of its genre")
    return _label_panels(figure, rows)


def plot_genres(tables: Tables) -> Figure:
    """Each generated group against every human genre."""
    groups, table = _main_groups(tables), tables.read("similarity")
    human, generated = _human_names(groups), groups[groups["level"] != "human genre"]
    if not human or generated.empty:
        raise NotApplicable("it needs human genres and generated texts")
    across = table[(table["kind"] == "across") & (table["length"].astype(str) == "whole")]
    cells = across.pivot(index="second", columns="first", values="mean")
    values = cells.reindex(index=generated["group"], columns=list(human.values())).to_numpy(float)
    figure, (axes,) = new_figure(1.6 + 0.27 * len(generated))
    axes.imshow(values, cmap="Blues", aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        weight = "bold" if value == values[row].max() else "normal"
        colour = "white" if value > values.min() + 0.6 * np.ptp(values) else "black"
        axes.text(column, row, f"{value:.3f}", ha="center", va="center", color=colour, weight=weight, size=7)
        if list(human)[column] == generated["genre"].iloc[row]:
            axes.add_patch(Rectangle((column - 0.47, row - 0.44), 0.94, 0.88, fill=False, ec="black", lw=1.5))
    axes.set_xticks(range(len(human)), list(human), rotation=30, ha="right")
    axes.set_yticks(range(len(generated)), [textwrap.fill(name, 44) for name in generated["group"]], size=8)
    axes.set_xlabel("Human genre")
    figure.suptitle("Mean similarity. Bold: the nearest genre. Outlined: the genre asked for.")
    return figure


def plot_contrasts(tables: Tables) -> Figure:
    """The differences that the design asks about, with their intervals."""
    table, groups = tables.read("contrasts"), _main_groups(tables)
    names = (groups if groups["alone"].all() else groups[~groups["alone"]])["group"].tolist()
    table = table[table["first"].map(lambda first: first in names or first.rpartition(" (")[0] in names).astype(bool)]
    table = pd.concat([table[table["question"] == question] for question in _QUESTIONS]).dropna(subset="low")
    if table.empty:
        raise NotApplicable("no two groups have three authors or biographies each")
    table["row"] = [_versus(first, second) for first, second in zip(table["first"], table["second"], strict=True)]
    # Where there are too many, each question keeps its first few.
    rows = table.drop_duplicates("row")
    shown = rows[rows.groupby("question").cumcount().rank(method="first") <= MAX_ROWS]["row"].tolist()
    lengths = list(tables.read("similarity")["length"].astype(str).unique())
    measures = [measure for measure in _MEASURES if measure in set(table["measure"])]
    figure, panels = new_figure(1.3 + 0.36 * len(shown), 1, len(measures), sharey=True)
    for axes, measure in zip(panels, measures, strict=True):
        _by_length(axes, table[table["measure"] == measure], "difference", shown, lengths)
        axes.set_xlabel(_MEASURES[measure], size=8)
    if len(shown) < len(rows):
        figure.supxlabel(f"{len(shown)} of {len(rows)} comparisons; contrasts.csv has all", size=8, color=GREY)
    return _label_panels(figure, shown, (0,))


def plot_openings(tables: Tables) -> Figure:
    """How like an opening is to its book, to the rest of it, and to other books."""
    if (table := tables.read("openings")).empty:
        raise NotApplicable("no human text is twice as long as an opening")
    names, sizes = list(dict.fromkeys(table["genre"])), table["tokens"].unique()
    figure, panels = new_figure(1.3 + 0.25 * len(names), 1, len(sizes), sharex=True, sharey=True)
    kinds = {"to_whole": "its whole book", "to_rest": "the rest of its book", "to_others": "other books of its genre"}
    for axes, size in zip(panels, sizes, strict=True):
        points = table[table["tokens"] == size]
        for index, (column, label) in enumerate(kinds.items()):
            axes.plot(points[column], points["genre"].map(names.index), ls="", ms=5, label=label, **series_look(index))
        axes.set_xlabel(f"Similarity of the\nfirst {size:,} tokens")
    return _label_panels(figure, names)


def _main_groups(tables: Tables) -> pd.DataFrame:
    """Each human genre, followed by the generated groups of that genre: its cells, or their pool if they are many."""
    groups = tables.read("groups").dropna(subset="genre")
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


def _by_length(axes: Axes, points: pd.DataFrame, column: str, rows: list[str], lengths: list[str]) -> None:
    """Each point on its `row`, with a lane and a look for each length of text."""
    for index, length in enumerate(lengths):
        part = points[(points["length"].astype(str) == length) & points["row"].isin(rows)]
        y = part["row"].map(rows.index).astype(float) + lane(length, lengths, 0.7)
        label = "whole texts" if length == "whole" else f"first {int(length):,} tokens"
        plot_estimates(axes, part, column, y, ms=3.5, label=label, **series_look(index))


def _label_panels(figure: Figure, rows: list[str], guides: tuple[float, ...] = ()) -> Figure:
    """Name the rows that the panels share, and give the key to their series."""
    for axes in figure.axes:
        label_rows(axes, ["\n".join(textwrap.fill(line, 60) for line in row.split("\n")) for row in rows], guides)
        axes.tick_params(labelsize=7)
        axes.locator_params(axis="x", nbins=4)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def plot_map(tables: Tables) -> Figure:
    """The human genres; then a panel for each generated group that has a human genre, over those books."""
    points, groups = tables.read("projection"), _main_groups(tables)
    if points["x"].isna().all():
        raise NotApplicable("there are too few human texts to map")
    human, generated = (points[points["source"] == source] for source in ("human", "model"))
    shown = groups[(groups["level"] != "human genre") & groups["genre"].isin(human["genre"])].head(MAX_MAPS)
    lines, size = math.ceil(len(shown) / MAPS_ACROSS), min(16.0, max(2.0, 3000 / len(points)))
    heights = [3.3, 1.9 * lines + 0.01]
    figure, _ = new_figure(sum(heights), down=0)
    grid = figure.add_gridspec(2, height_ratios=heights)
    top, bottom = (figure.add_subfigure(grid[index]) for index in range(2))
    overview = top.subplots()
    for index, genre in enumerate(human["genre"].value_counts().index[:MAX_GENRES]):
        books = human[human["genre"] == genre]
        overview.scatter(books["x"], books["y"], size, lw=0, label=genre, **series_look(index))
    overview.legend(loc="center left", bbox_to_anchor=(1, 0.5), markerscale=(30 / size) ** 0.5, fontsize=8)
    overview.set_title("Human texts, to which UMAP was fitted")
    for index, group in enumerate(shown.to_dict("records")):
        axes = bottom.add_subplot(lines, MAPS_ACROSS, index + 1)
        factors = {factor: group[factor] for factor in ("genre", "prompt", "model") if pd.notna(group[factor])}
        own = generated[(generated[list(factors)] == pd.Series(factors)).all(axis=1)]
        books = human[human["genre"] == group["genre"]]
        axes.scatter(books["x"], books["y"], size, GROUP, lw=0, label="human, same genre")
        # The smaller set lies on top.
        depth = 0.5 + (len(own) <= len(books))
        axes.scatter(own["x"], own["y"], 1.5 * size, MODEL, marker="^", lw=0, zorder=depth, label="generated")
        axes.set_title(textwrap.fill(group["group"], 38), size=8)
        if not index:
            bottom.legend(loc="outside lower center", ncols=2, markerscale=(30 / size) ** 0.5)
    # Every panel has the same frame and backdrop.
    for axes in figure.axes:
        axes.update_datalim(points[["x", "y"]].dropna().to_numpy())
        axes.scatter(human["x"], human["y"], size if axes is overview else size / 2, "#CCCCCC", lw=0, zorder=0)
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color=LIGHT)
    return figure


def plot_lexical(tables: Tables) -> Figure:
    """Fightin' Words for the largest generated groups. Words are named in the margin, where none can hide another."""
    words, groups = tables.read("lexical"), _main_groups(tables).sort_values("texts", ascending=False, kind="stable")
    if (shown := groups["group"][groups["group"].isin(words["group"])].head(MAX_WORD_PANELS)).empty:
        raise NotApplicable("no generated group has human books of its genre, or no word reaches min_count")
    figure, panels = new_figure(0.3 + 3.3 * len(shown), len(shown))
    for axes, name in zip(panels, shown, strict=True):
        table = words[words["group"] == name].assign(uses=lambda own: own["human_count"] + own["model_count"])
        axes.scatter(table["uses"], table["z"], 5, LIGHT, lw=0, rasterized=True)
        _name_words(axes, table[table["z"] > 0].head(NAMED_WORDS), "human", GROUP, 0.98)
        _name_words(axes, table[table["z"] < 0].tail(NAMED_WORDS), "model", MODEL, 0.46)
        reach = 1.08 * max(1, table["z"].abs().max())
        axes.axhline(0, color=GREY, lw=0.8)
        axes.set(xscale="log", ylim=(-reach, reach), xlabel="Uses on both sides", ylabel="← generated    z    human →")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.tick_params(which="minor", labelbottom=False)
        axes.set_title(f"{name}, against human {table['genre'].iloc[0]}")
    figure.suptitle("After each word: the share of that side's texts that use it", fontsize=8, color=GREY)
    return figure


def _name_words(axes: Axes, table: pd.DataFrame, side: str, colour: str, top: float) -> None:
    axes.scatter(table["uses"], table["z"], 10, colour, lw=0)
    line = {"arrowstyle": "-", "color": colour, "lw": 0.3, "alpha": 0.4, "relpos": (0, 0.5)}
    for height, word in zip(np.linspace(top, top - 0.44, NAMED_WORDS), table.to_dict("records"), strict=False):
        text, at = f"{word['word'][:20]}  {word[f'{side}_spread']:.0%}", (word["uses"], word["z"])
        axes.annotate(text, at, (1.02, height), "data", "axes fraction", line, color=colour, size=7, va="center")


def plot(tables: Files, figures: Files) -> None:
    """Write the figures `similarity`, `genres`, `contrasts`, `openings`, `map` and `lexical`."""
    Tables(tables).plot((plot_similarity, plot_genres, plot_contrasts, plot_openings, plot_map, plot_lexical), figures)


if __name__ == "__main__":
    run_job(plot)
