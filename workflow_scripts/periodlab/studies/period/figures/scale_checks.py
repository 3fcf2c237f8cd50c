"""Figures of how far the scale can be trusted."""

import textwrap

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from periodlab.report.axes import label_rows, mark_anchors, note_rows
from periodlab.report.style import GREY, LIGHT, new_figure
from periodlab.stats.populations import KEYS
from periodlab.studies.period.figures.finished_tables import NotApplicable, Tables


def variants(tables: Tables) -> Figure:
    """Each calibration's author-level AUC, and where it puts the groups and conditions."""
    validation = tables.read("calibration").query("level == 'author'")
    means = tables.read("means").query("subset == 'all'")
    row = {name: index for index, name in enumerate(validation["variant"])}
    lanes = {name: (index + 1.5) / (len(tables.conditions) + 1) for index, name in enumerate(tables.conditions)}
    lanes[""] = 0.5 / (len(tables.conditions) + 1)
    figure = new_figure(1.4 + max(0.3, 0.13 * len(lanes)) * len(row))
    axes = figure.subplots()
    for _, points in means.groupby(["group", "condition"]):
        group, condition = points["group"].iloc[0], points["condition"].iloc[0]
        y = points["variant"].map(row) + 0.8 * (lanes[condition] - 0.5)
        crowded = points["workflow"].nunique() > 4
        size = {"ms": 3, "alpha": 0.5, "mew": 0} if crowded else {"ms": 5}
        axes.plot(points["position"], y, ls="", **size, **tables.look(group, condition))
    label_rows(axes, [textwrap.fill(name, 34) for name in row])
    mark_anchors(axes)
    note_rows(axes, [f"AUC {auc:.4f}" if pd.notna(auc) else "not applicable" for auc in validation["auc"]])
    axes.set_xlabel("Mean position on each variant's own scale (a mark for each workflow)")
    tables.legend(figure, means)
    return figure


def calibration_uncertainty(tables: Tables) -> Figure:
    """Intervals from resampling the calibration's authors."""
    table = tables.read("calibration_uncertainty")
    names = list(dict.fromkeys(zip(table["group"], table["workflow"], strict=True)))
    kinds = list(dict.fromkeys(table["kind"]))
    lanes = {name: (index + 0.5) / len(tables.conditions) - 0.5 for index, name in enumerate(tables.conditions)}
    figure = new_figure(1.4 + max(0.26, 0.12 * len(lanes)) * len(names))
    panels = figure.subplots(1, len(kinds), sharey=True, squeeze=False)[0]
    for axes, kind in zip(panels, kinds, strict=True):
        for point in table[table["kind"] == kind].to_dict("records"):
            y = names.index((point["group"], point["workflow"])) + 0.8 * lanes.get(point["condition"], 0)
            look = tables.look(point["group"], point["condition"])
            axes.plot([point["low"], point["high"]], [y, y], color=look["color"], lw=1)
            axes.plot(point["estimate"], y, ms=4, **look)
        label_rows(axes, [tables.label(group or workflow) for group, workflow in names])
        axes.axvline(0, color=LIGHT, lw=0.8, zorder=0)
        axes.set_xlabel("Mean position" if kind == "position" else f"Gain on {tables.label(tables.control)}")
    figure.suptitle("Intervals from resampling the calibration's authors", fontsize=9)
    tables.legend(figure, table)
    return figure


def c_sweep(tables: Tables) -> Figure:
    """Validation, positions and differences against the penalty."""
    sweep = tables.read("c_sweep")
    kinds = list(dict.fromkeys(sweep["kind"].dropna()))
    figure = new_figure(3.3)
    panels = figure.subplots(1, 1 + len(kinds), sharex=True, squeeze=False)[0]
    validation = sweep.drop_duplicates("c")
    panels[0].plot(validation["c"], validation["auc"], color="black", marker=".")
    panels[0].set(xscale="log", ylabel="Author-level AUC", ylim=(min(0.9, validation["auc"].min() - 0.01), 1.005))
    panels[0].set_xticks(validation["c"][::2], [f"{c:g}" for c in validation["c"][::2]])
    panels[0].minorticks_off()
    weight = {"lw": 0.5, "alpha": 0.5, "ms": 0} if len(tables.workflows) > 4 else {"lw": 1, "ms": 3}
    for axes, kind in zip(panels[1:], kinds, strict=True):
        for _, line in sweep[sweep["kind"] == kind].groupby(KEYS):
            group, condition = line["group"].iloc[0], line["condition"].iloc[0]
            axes.plot(
                line["c"], line["estimate"], **tables.look(group, condition), **(weight if condition else {"ms": 4})
            )
        axes.axhline(0, color=LIGHT, lw=0.8, zorder=0)
        axes.set_ylabel("Mean position" if kind == "position" else f"Gain on {tables.label(tables.control)}")
    for axes in panels:
        axes.axvline(sweep["c"][sweep["chosen"]].iloc[0], color=GREY, ls=":", lw=0.8)
        axes.set_xlabel("C (dotted: in use)")
    tables.legend(figure, sweep.dropna(subset="kind"))
    return figure


def balance(tables: Tables) -> Figure:
    """The calibration's own texts against what else differs between its sides."""
    texts = tables.scores[tables.scores["side"].notna()]
    titles = {"year": "Year", "words": "Words", "dialogue": "Share of dialogue"}
    measures = [name for name in titles if texts[name].notna().any()]
    figure = new_figure(3.0)
    panels = dict(zip(measures, figure.subplots(1, len(measures), sharey=True, squeeze=False)[0], strict=True))
    for measure, axes in panels.items():
        _scatter(axes, tables, texts, measure, "position")
        mark_anchors(axes, vertical=False)
        axes.set_xlabel(titles[measure])
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=measure != "dialogue"))
    panels["words"].xaxis.set_major_formatter("{x:,.0f}")
    panels["dialogue"].xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panels[measures[0]].set_ylabel("Position, out of fold")
    tables.legend(figure, texts)
    return figure


def delta(tables: Tables) -> Figure:
    """Each text's position against its position by Burrows' Delta."""
    texts = tables.scores.dropna(subset="delta")
    if texts.empty:
        raise NotApplicable("Burrows' Delta needs function words whose rates vary")
    figure = new_figure(4.2)
    axes = figure.subplots()
    _scatter(axes, tables, texts, "position", "delta")
    mark_anchors(axes)
    mark_anchors(axes, vertical=False)
    rank = texts["position"].rank().corr(texts["delta"].rank())
    axes.set(xlabel="Position", ylabel="Position by Burrows' Delta")
    axes.set_title(f"Spearman's ρ = {rank:.2f}", loc="left", fontsize=9)
    tables.legend(figure, texts)
    return figure


def _scatter(axes: Axes, tables: Tables, texts: pd.DataFrame, x: str, y: str) -> None:
    for _, points in texts.groupby(["condition", "group"]):
        look = tables.look(points["group"].iloc[0], points["condition"].iloc[0])
        axes.plot(points[x], points[y], ls="", ms=3.5, mew=0.6, alpha=0.7, **look)
