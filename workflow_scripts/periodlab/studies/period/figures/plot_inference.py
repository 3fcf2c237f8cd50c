"""The job that plots what a condition does: its effects, its pairs, its transfer between workflows and its markers."""

import math
import textwrap
from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from periodlab.core.job import Files, run_job
from periodlab.grammar.feature_names import example, plain_name, word_of
from periodlab.report.plotting import NotApplicable
from periodlab.report.style import (
    GREY,
    GROUP,
    LIGHT,
    MARKERS,
    MAX_ROWS,
    ends_of,
    label_rows,
    lane,
    new_figure,
    plot_estimates,
)
from periodlab.stats.verdicts import CLEAR
from periodlab.studies.period.figures.scored_tables import MEASURES, ScoredTables
from periodlab.studies.period.finding import FEW_WORKFLOWS

_TOP_MARKERS = 30
_MAX_PANELS = 24
_POSITION = "scale == 'position'"
_SCOPES = {"all": "In all workflows", "at least two": "In at least two", "majority": "In most"}


def plot_effects(tables: ScoredTables) -> Figure:
    """Each workflow's change in position, year and strangeness, with its interval, and then their mean."""
    rows, across = (
        tables.results("effects", "difference", "variant == 'primary'"),
        _across(tables, "variant == 'primary'"),
    )
    measures = [measure for measure in MEASURES if measure in set(rows["scale"])]
    order = rows.query(_POSITION).sort_values("difference", ascending=False).groupby("condition")["workflow"]
    shown = {condition: ends_of(list(names), MAX_ROWS // len(order)) for condition, names in order}
    figure, panels = _stack(rows, [len(names) + 1 for names in shown.values()], len(measures), 0.3, apart=True)
    for index, (condition, names) in enumerate(shown.items()):
        own, mean = (table[table["condition"] == condition] for table in (rows[rows["workflow"].isin(names)], across))
        own = pd.concat([own.assign(y=own["workflow"].map(names.index)), mean.assign(y=len(names))])
        labels = [tables.label(name, 24 if len(names) <= 12 else 60) for name in names] + ["All workflows"] * (
            len(mean) > 0
        )
        for axes, measure in zip(panels[index * len(measures) :], measures, strict=False):
            points, colour = own[own["scale"] == measure], tables.look(condition)["color"]
            for clear, part in points.groupby(points["verdict"].isin(CLEAR)):
                plot_estimates(axes, part, "difference", part["y"], color=colour, mfc=colour if clear else "white")
            label_rows(axes, labels, [0])
            axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        _title(panels[index * len(measures)], tables, condition, _part(len(names), len(order.get_group(condition))))
    for axes, measure in zip(panels[-len(measures) :], measures, strict=True):
        axes.set_xlabel(f"Change in {MEASURES[measure].lower()}")
    marks = {f"A clear change{_level(rows)}": GREY, "No clear change": "white"}
    key = [Line2D([], [], color=GREY, marker="o", ms=4.5, mfc=fill, label=name) for name, fill in marks.items()]
    figure.legend(handles=key, loc="outside upper center", ncols=2)
    return figure


def plot_effects_by_variant(tables: ScoredTables) -> Figure:
    """The gain in position under each calibration: a panel for each workflow or, if they are many, one for all."""
    rows, across = tables.results("effects", "difference", _POSITION), _across(tables, _POSITION)
    variants, workflows = list(rows["variant"].unique()), sorted(set(rows["workflow"]))
    few, groups = len(workflows) <= FEW_WORKFLOWS, rows.groupby("condition")
    width = len(workflows) if few else 1
    figure, panels = _stack(rows, [len(variants) + 1] * len(groups), width)
    for index, (condition, own) in enumerate(groups):
        look = tables.look(condition)
        for axes, workflow in zip(panels[index * width : (index + 1) * width], workflows, strict=False):
            if few:
                shown = own[own["workflow"] == workflow]
                axes.set_title(f"{tables.label(workflow, 20)}\n{tables.label(condition, 20)}")
            else:
                axes.plot(own["difference"], own["variant"].map(variants.index), "|", c=look["color"], alpha=0.7, ms=9)
                shown, look = across[across["condition"] == condition], {"color": "black"}
                _title(axes, tables, condition, "\n(a stroke for each workflow, a dot for their mean)")
            plot_estimates(axes, shown, "difference", [variants.index(name) for name in shown["variant"]], **look)
            label_rows(axes, [textwrap.fill(name, 30) for name in variants], [0])
            axes.locator_params(axis="x", nbins=3 if width > 2 else 6)
    for axes in panels[-width:]:
        axes.set_xlabel(textwrap.fill(f"Gain in position{_level(rows, across)}", 60 // width + 3))
    return figure


def plot_pairs(tables: ScoredTables) -> Figure:
    """A line for each pair, from its control text to its treated one. Few workflows leave room for every measure."""
    rows = tables.results("pairs", "difference")
    every = list(rows.groupby(["condition", "workflow"]))
    sets = every[:_MAX_PANELS]
    measures = [name for name in MEASURES if name in set(rows["scale"])][: None if len(sets) <= FEW_WORKFLOWS else 1]
    across = min(len(sets), 4)
    down = len(measures) * math.ceil(len(sets) / across)
    figure, panels = new_figure(
        3.2 if down == 1 else 1.75 * down + 0.3, down, across, sharey="row" if measures[1:] else True
    )
    for index, (axes, (measure, ((condition, workflow), own))) in enumerate(
        zip(panels, product(measures, sets), strict=False)
    ):
        own = own[own["scale"] == measure]
        rose = own["difference"] > 0
        # An earlier year goes with a higher position.
        solid = own["difference"] < 0 if measure == "year" else rose
        for which, colour, dashes in ((solid, tables.look(condition)["color"], "-"), (~solid, GREY, "--")):
            ends = own.loc[which, ["control_score", "score"]].T
            axes.plot([0, 1], ends, color=colour, ls=dashes, lw=0.8, marker=".", ms=4, alpha=0.7)
        axes.set_xticks([0, 1], [tables.label(name, 11 if across > 2 else 20) for name in (tables.control, condition)])
        axes.set(xlim=(-0.3, 1.3), ylabel="" if index % across else MEASURES[measure])
        heading = f"{tables.label(workflow, 24)}\n" * (measure == "position")
        axes.set_title(f"{heading}{solid.sum()} of {len(own)} {'fall' if measure == 'year' else 'rise'}", fontsize=8)
    for axes in panels[len(sets) * len(measures) :]:
        axes.remove()
    if len(sets) < len(every):
        figure.suptitle("Pairs" + _part(len(sets), len(every)))
    return figure


def plot_transfer(tables: ScoredTables) -> Figure:
    """How well a classifier of conditions, trained on one workflow, ranks the texts of another."""
    rows = tables.results("transfer", "auc")
    if rows["train"].nunique() > FEW_WORKFLOWS:
        return _transfer_grid(tables, rows[rows["features"] == "raw"])
    groups = rows.groupby("condition")
    figure, panels = _stack(rows, groups.size() // 2, 2, extra=0.5)
    for left, right, (condition, own) in zip(panels[::2], panels[1::2], groups, strict=True):
        raw, centred = (own[own["features"] == kind] for kind in ("raw", "centred"))
        names = [" → ".join(tables.label(name, 24) for name in pair) for pair in raw[["train", "test"]].to_numpy()]
        for axes, metric, notes in ((left, "auc", []), (right, "balanced_accuracy", _p_labels(raw))):
            plot_estimates(axes, raw, metric, range(len(raw)), color=tables.look(condition)["color"])
            axes.plot(centred[metric], range(len(raw)), "D", color="black", mfc="none", ms=6, mew=0.7)
            label_rows(axes, names, [0.5], notes)
            axes.set(xticks=[0, 0.5, 1], xticklabels=["0", "0.5", "1"], xlim=(-0.04, 1.04))
        _title(left, tables, condition)
    left.set_xlabel("AUC")
    right.set_xlabel("Balanced accuracy")
    raw_key = Line2D([], [], color=GREY, marker="o", ms=4, label=f"Raw features{_level(rows)}; p is for AUC")
    centred_key = Line2D([], [], color="black", marker="D", mfc="none", ls="", label="Centred (transductive)")
    figure.legend(handles=[raw_key, centred_key], loc="outside upper center", ncols=2)
    return figure


def _transfer_grid(tables: ScoredTables, rows: pd.DataFrame) -> Figure:
    groups = list(rows.groupby("condition"))[:2]
    part = _part(len(groups), rows["condition"].nunique())
    figure, panels = new_figure(sum(2.6 + 0.14 * own["train"].nunique() for _, own in groups), len(groups))
    for axes, (condition, own) in zip(panels, groups, strict=True):
        auc, p = (own.pivot(index="train", columns="test", values=name) for name in ("auc", "p"))
        image = axes.imshow(auc, cmap="RdBu", vmin=0, vmax=1)
        trained, tested = np.nonzero(p.to_numpy() < 0.05)
        axes.scatter(tested, trained, s=7, color="white", edgecolors="black", linewidths=0.4)
        axes.set_xticks(range(len(auc)), [tables.label(name, 40) for name in auc.columns], rotation=90, fontsize=7)
        axes.set_yticks(range(len(auc)), [tables.label(name, 40) for name in auc.index], fontsize=7)
        axes.set(xlabel="Tested on", ylabel="Trained on", facecolor=LIGHT)
        _title(axes, tables, condition, part)
        figure.colorbar(image, ax=axes, shrink=0.6, label="AUC (a dot: p < 0.05)")
    _caveats(figure, rows)
    return figure


def plot_markers(tables: ScoredTables) -> Figure:
    """The features that best tell the two sides apart, and what each condition does to them."""
    if (stable := tables.read("markers").query("stable")).empty:
        raise NotApplicable("no feature is a stable marker")
    top = stable.sort_values("hedges_g", key=np.abs).tail(_TOP_MARKERS).sort_values("hedges_g", ascending=False)
    features, shifts = list(top["feature"]), tables.read("marker_shifts").dropna(subset="hedges_g")
    shifts = shifts[shifts["feature"].isin(features)]
    figure, panels = new_figure(1.3 + 0.17 * len(top), 1, 1 if shifts.empty else 2, sharey=True)
    panels[0].barh(range(len(top)), top["hedges_g"], color=GROUP, height=0.7)
    zero, one = (tables.label(end, 22) for end in tables.ends)
    panels[0].set_xlabel(f"More in {zero} ←  → More in {one}" if shifts.empty else f"{one}\nagainst {zero} (g)")
    panels[0].set_title(f"The strongest {len(top)} of {len(stable)}", loc="left")
    for condition, own in shifts.groupby("condition"):
        y = own["feature"].map(features.index) + lane(condition, sorted(set(shifts["condition"])), 0.7)
        name, look = tables.label(condition), {"color": tables.look(condition)["color"], "ls": ""}
        if len(tables.workflows) > FEW_WORKFLOWS:
            panels[1].plot(own["hedges_g"], y, marker="|", alpha=0.7, label=name, **look)
            continue
        for workflow, points in own.groupby("workflow"):
            look |= {"marker": MARKERS[tables.workflows.index(str(workflow))], "ms": 4, "mfc": "none"}
            panels[1].plot(points["hedges_g"], y[points.index], label=f"{tables.label(workflow)}: {name}", **look)
    if not shifts.empty:
        panels[1].set_xlabel(f"Against {tables.label(tables.control)} (g)")
        panels[1].set_title("A mark for each workflow", loc="left")
        figure.legend(loc="outside lower center", ncols=2)
    for axes in panels:
        # A word is its own example, and two panels leave no room for any.
        examples = [textwrap.shorten(example(name), 44, placeholder="…") * (not word_of(name)) for name in features]
        label_rows(axes, list(map(plain_name, features)), [0], examples if shifts.empty else ())
    return figure


def plot_marker_alignment(tables: ScoredTables) -> Figure:
    """The share of stable markers that move toward position 1, against what relabelling gives."""
    rows = tables.results("marker_alignment", "share")
    groups = rows.groupby("condition")
    figure, panels = _stack(rows, groups.size().clip(upper=MAX_ROWS // len(groups)))
    for axes, (condition, every) in zip(panels, groups, strict=True):
        own = every.head(MAX_ROWS // len(groups))
        y = range(len(own))
        axes.hlines(y, own["null_low"] / own["markers"], own["null_high"] / own["markers"], color=LIGHT, lw=5)
        axes.plot(own["share"], y, "o", ms=5, color=tables.look(condition)["color"])
        names = [_SCOPES.get(scope) or tables.label(name) for scope, name in own[["scope", "workflow"]].to_numpy()]
        label_rows(axes, names, notes=_p_labels(own))
        _title(axes, tables, condition, _part(len(own), len(every)))
    axes.set_xlim(-0.02, 1.02)
    axes.set_xlabel(f"Markers that move toward {tables.label(tables.ends[1])}\n(grey: the range under random labels)")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _across(tables: ScoredTables, where: str) -> pd.DataFrame:
    """With the interval that goes with the verdict: that of these workflows on other premises."""
    rows = tables.read("across_workflows").dropna(subset="difference").query(where)
    return rows.assign(low=rows["premise_low"], high=rows["premise_high"])


def _stack(
    rows: pd.DataFrame, sizes: Iterable[int], across: int = 1, extra: float = 0.0, apart: bool = False
) -> tuple[Figure, list[Axes]]:
    """A line of panels for each condition, tall enough for its number of rows, above the caveats of `rows`.

    The panels of a line have one x axis, unless they are `apart`.
    """
    heights = [(0.27 if size <= 13 else 0.17) * size + 0.2 for size in sizes]
    height = 0.8 + extra + sum(heights) + 0.4 * len(heights)
    figure, panels = new_figure(
        height, len(heights), across, sharex="col" if apart else True, sharey="row", height_ratios=heights
    )
    _caveats(figure, rows)
    return figure, panels


def _p_labels(rows: pd.DataFrame) -> list[str]:
    return [
        "not tested" if pd.isna(p) else f"p {'≤' if floor and not exact else '='} {p:.2g}{' (floor)' if floor else ''}"
        for p, floor, exact in rows[["p", "p_floor", "p_exact"]].to_numpy()
    ]


def _level(*tables: pd.DataFrame) -> str:
    levels = [level for table in tables for level in table["confidence"].dropna()]
    return f", with {100 * levels[0]:g}% interval" if levels else ""


def _part(shown: int, total: int) -> str:
    return f" ({shown} of {total}; the table has all)" if shown < total else ""


def _title(axes: Axes, tables: ScoredTables, condition: object, detail: str = "") -> None:
    axes.set_title(f"{tables.label(condition, 40)} against {tables.label(tables.control, 40)}{detail}", loc="left")


def _caveats(figure: Figure, rows: pd.DataFrame) -> None:
    """A figure travels without its table, so it repeats the notes that change what it shows."""
    notes, lines = rows["note"].astype(str), []
    if (lone := notes.str.contains("on one premise")).any():
        subject = "These results" if lone.all() else "Some of these results"
        lines.append(f"{subject} rest on one premise, which cannot be told from the condition.")
    if notes.str.contains("shared premises").any():
        lines.append("Workflows share premises, so transfer to new premises may be lower.")
    if lines:
        figure.supxlabel("\n".join(lines), fontsize=8, color=GREY)


FIGURES = (plot_effects, plot_effects_by_variant, plot_pairs, plot_transfer, plot_markers, plot_marker_alignment)


def plot(tables: Files, labels: dict[str, str], control: str, planned: list[str], figures: Files) -> None:
    """Write each of FIGURES, with `labels` in place of the names that they stand for."""
    ScoredTables(tables, labels, control, planned).plot(FIGURES, figures)


if __name__ == "__main__":
    run_job(plot)
