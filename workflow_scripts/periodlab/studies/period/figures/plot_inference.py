"""The job that plots what a condition does: its effects, its pairs, its transfer between workflows and its markers."""

import math
import textwrap
from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from periodlab.core.job import Files, run_job
from periodlab.report.plotting import NotApplicable
from periodlab.report.style import COLOURS, GREY, LIGHT, MARKERS, label_rows, lane, new_figure, plot_estimates
from periodlab.studies.period.figures.scored_tables import FEW_WORKFLOWS, ScoredTables

_TOP_MARKERS = 30
_POSITION = "scale == 'position'"
_SCOPES = {"all": "In all workflows", "at least two": "In at least two", "majority": "In most"}


def plot_effects(tables: ScoredTables) -> Figure:
    """Each workflow's gain in position on the main scale, with its interval and test, and then their mean."""
    main = f"variant == 'primary' and {_POSITION}"
    rows, across = tables.results("effects", "difference", main), _across(tables, main)
    groups = rows.sort_values("difference", ascending=False).groupby("condition")
    figure, panels = _stack(rows, pd.concat([rows, across]).groupby("condition").size())
    for axes, (condition, own) in zip(panels, groups, strict=True):
        mean = across[across["condition"] == condition]
        plot_estimates(axes, own, "difference", range(len(own)), **tables.look(condition))
        plot_estimates(axes, mean, "difference", [len(own)] * len(mean), color="black")
        sizes = [("g", g) for g in own["hedges_g"]] + [("dz", dz) for dz in mean["dz"]]
        tests = zip(sizes, _p_labels(own) + _p_labels(mean), strict=True)
        notes = [f"{name} = {size:z.2f}, {p}" if np.isfinite(size) else p for (name, size), p in tests]
        label_rows(axes, [*map(tables.label, own["workflow"]), *["Across workflows"] * len(mean)], [0], notes)
        _title(axes, tables, condition)
    panels[-1].set_xlabel(f"Gain in position{_level(rows, across)}")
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
    """A line for each pair, from its control text to its treated one."""
    groups = tables.results("pairs", "difference", _POSITION).groupby(["condition", "workflow"])
    down, across = math.ceil(len(groups) / 4), min(len(groups), 4)
    figure, panels = new_figure(3.2 if down == 1 else 1.7 * down, down, across, sharey=True)
    for axes, ((condition, workflow), own) in zip(panels, groups, strict=False):
        rose = own["difference"] > 0
        for which, colour, dashes in ((rose, tables.look(condition)["color"], "-"), (~rose, GREY, "--")):
            ends = own.loc[which, ["control_score", "score"]].T
            axes.plot([0, 1], ends, color=colour, ls=dashes, lw=0.8, marker=".", ms=4, alpha=0.7)
        axes.set_xticks([0, 1], [tables.label(name, 11 if across > 2 else 20) for name in (tables.control, condition)])
        axes.set_xlim(-0.3, 1.3)
        axes.set_title(f"{tables.label(workflow, 22)}\n{rose.sum()} of {len(own)} rise", fontsize=8)
    for axes in panels[len(groups) :]:
        axes.remove()
    figure.supylabel("Position")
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
    groups = rows.groupby("condition")
    figure, panels = new_figure((2.6 + 0.15 * groups["train"].nunique()).sum(), len(groups))
    for axes, (condition, own) in zip(panels, groups, strict=True):
        auc, p = (own.pivot(index="train", columns="test", values=name) for name in ("auc", "p"))
        image = axes.imshow(auc, cmap="RdBu", vmin=0, vmax=1)
        trained, tested = np.nonzero(p.to_numpy() < 0.05)
        axes.scatter(tested, trained, s=7, color="white", edgecolors="black", linewidths=0.4)
        axes.set_xticks(range(len(auc)), [tables.label(name, 40) for name in auc.columns], rotation=90, fontsize=7)
        axes.set_yticks(range(len(auc)), [tables.label(name, 40) for name in auc.index], fontsize=7)
        axes.set(xlabel="Tested on", ylabel="Trained on", facecolor=LIGHT)
        _title(axes, tables, condition)
        figure.colorbar(image, ax=axes, shrink=0.6, label="AUC (a dot: p < 0.05)")
    _caveats(figure, rows)
    return figure


def plot_markers(tables: ScoredTables) -> Figure:
    """The strongest stable markers of the period, and what each condition does to them."""
    if (stable := tables.read("markers").query("stable")).empty:
        raise NotApplicable("no feature is a stable marker")
    top = stable.sort_values("hedges_g", key=np.abs).tail(_TOP_MARKERS).sort_values("hedges_g", ascending=False)
    features, shifts = list(top["feature"]), tables.read("marker_shifts").dropna(subset="hedges_g")
    shifts = shifts[shifts["feature"].isin(features)]
    figure, panels = new_figure(1.3 + 0.17 * len(top), 1, 1 if shifts.empty else 2, sharey=True)
    panels[0].barh(range(len(top)), top["hedges_g"], color=COLOURS[0], height=0.7)
    panels[0].set_xlabel("Period against modern authors (g)")
    panels[0].set_title(f"The strongest {len(top)} of {len(stable)} stable markers", loc="left")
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
        label_rows(axes, features, [0])
    return figure


def plot_marker_alignment(tables: ScoredTables) -> Figure:
    """The share of stable markers that move toward the period, against what relabelling gives."""
    rows = tables.results("marker_alignment", "share")
    groups = rows.groupby("condition")
    figure, panels = _stack(rows, groups.size())
    for axes, (condition, own) in zip(panels, groups, strict=True):
        y = range(len(own))
        axes.hlines(y, own["null_low"] / own["markers"], own["null_high"] / own["markers"], color=LIGHT, lw=5)
        axes.plot(own["share"], y, "o", ms=5, color=tables.look(condition)["color"])
        names = [_SCOPES.get(scope) or tables.label(name) for scope, name in own[["scope", "workflow"]].to_numpy()]
        label_rows(axes, names, notes=_p_labels(own))
        _title(axes, tables, condition)
    axes.set_xlim(-0.02, 1.02)
    axes.set_xlabel("Stable markers that move toward the period\n(grey: the range under random labels)")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _across(tables: ScoredTables, where: str) -> pd.DataFrame:
    return tables.read("across_workflows").dropna(subset="difference").query(where)


def _stack(rows: pd.DataFrame, sizes: Iterable[int], across: int = 1, extra: float = 0.0) -> tuple[Figure, list[Axes]]:
    """A line of panels for each condition, tall enough for its number of rows, above the caveats of `rows`."""
    heights = [0.24 * size + 0.2 for size in sizes]
    height = 0.8 + extra + sum(heights) + 0.4 * len(heights)
    figure, panels = new_figure(height, len(heights), across, sharex=True, sharey="row", height_ratios=heights)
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


def plot(tables: Files, labels: dict[str, str], control: str, figures: Files) -> None:
    """Write each of FIGURES, with `labels` in place of the names that they stand for."""
    ScoredTables(tables, labels, control).plot(FIGURES, figures)


if __name__ == "__main__":
    run_job(plot)
