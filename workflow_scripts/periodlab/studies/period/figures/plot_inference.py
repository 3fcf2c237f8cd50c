"""Figures of what a condition does: its effects, its pairs, its transfer between workflows and its markers."""

import math
import textwrap
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from periodlab.config.calibration import PRIMARY
from periodlab.core.job import Files, run_job
from periodlab.core.tables import read_table
from periodlab.report.axes import label_rows, note_rows
from periodlab.report.style import COLOURS, GREY, LIGHT, MARKERS, new_figure
from periodlab.studies.period.figures.finished_tables import NotApplicable, Tables

# With more workflows than this, a figure summarises them rather than giving each a panel.
_FEW = 4
_TOP_MARKERS = 30
_ACROSS = "Across workflows"


def effects(tables: Tables) -> Figure:
    """Each workflow's gain in position on the main scale, with its interval and test."""
    rows = _results(tables, "effects", "difference", variant=PRIMARY, scale="position")
    across = _across(tables).query("variant == @PRIMARY")
    blocks = [
        pd.concat([own.sort_values("difference", ascending=False), across[across["condition"] == condition]])
        for condition, own in rows.groupby("condition")
    ]
    figure, panels = _stack([len(block) for block in blocks])
    for (axes,), block in zip(panels, blocks, strict=True):
        _intervals(axes, block, "difference", ["low", "high"], tables.look("", block["condition"].iloc[0])["color"])
        label_rows(axes, [tables.label(name) for name in block["workflow"]])
        sizes = [f"dz = {dz:.2f}" if np.isfinite(dz) else "" for dz in block["dz"]]
        sizes = [f"g = {g:.2f}" if np.isfinite(g) else dz for g, dz in zip(block["hedges_g"], sizes, strict=True)]
        note_rows(axes, [", ".join(filter(None, parts)) for parts in zip(sizes, _p_labels(block), strict=True)])
        axes.axvline(0, color=GREY, lw=0.8)
        _title(axes, tables, block)
    panels[-1][0].set_xlabel(f"Gain in position{_level(rows, across)}")
    _caveats(figure, rows)
    return figure


def effects_by_variant(tables: Tables) -> Figure:
    """The gain in position under each calibration."""
    rows, across = _results(tables, "effects", "difference", scale="position"), _across(tables)
    variants = list(dict.fromkeys(rows["variant"]))
    workflows = sorted(set(rows["workflow"]))
    few = len(workflows) <= _FEW
    figure, panels = _stack([len(variants) + 1] * rows["condition"].nunique(), len(workflows) if few else 1)
    for line, (condition, own) in zip(panels, rows.groupby("condition"), strict=True):
        colour = tables.look("", str(condition))["color"]
        if few:
            for axes, workflow in zip(line, workflows, strict=True):
                block = own[own["workflow"] == workflow].set_index("variant").reindex(variants)
                _intervals(axes, block, "difference", ["low", "high"], colour)
                axes.set_title(f"{tables.label(workflow, 20)}\n{tables.label(str(condition), 20)}", fontsize=9)
        else:
            line[0].plot(own["difference"], own["variant"].map(variants.index), "|", color=colour, alpha=0.7, ms=9)
            block = across[across["condition"] == condition].set_index("variant").reindex(variants)
            _intervals(line[0], block, "difference", ["low", "high"], "black")
            _title(line[0], tables, own, "a stroke for each workflow, a dot for their mean")
        for axes in line:
            label_rows(axes, [textwrap.fill(name, 30) for name in variants])
            axes.axvline(0, color=GREY, lw=0.8)
            axes.locator_params(axis="x", nbins=3 if len(line) > 2 else 6)
    for axes in panels[-1]:
        axes.set_xlabel(textwrap.fill(f"Gain in position{_level(rows, across)}", 60 // len(panels[-1]) + 3))
    _caveats(figure, rows)
    return figure


def pairs(tables: Tables) -> Figure:
    """A line for each pair, from its control text to its treated one."""
    groups = _results(tables, "pairs", "difference", scale="position").groupby(["condition", "workflow"])
    columns = min(len(groups), 4)
    lines = math.ceil(len(groups) / columns)
    figure = new_figure(3.2 if lines == 1 else 1.7 * lines)
    panels = figure.subplots(lines, columns, sharey=True, squeeze=False)
    for axes, (_, own) in zip(panels.flat, groups, strict=False):
        workflow, condition, control = own[["workflow", "condition", "control"]].iloc[0]
        rose = own["difference"] > 0
        for which, colour, dashes in ((rose, tables.look("", condition)["color"], "-"), (~rose, GREY, "--")):
            ends = own.loc[which, ["control_score", "score"]].T
            axes.plot([0, 1], ends, color=colour, ls=dashes, lw=0.8, marker=".", ms=4, alpha=0.7)
        axes.set_xticks([0, 1], [tables.label(name, 11 if columns > 2 else 20) for name in (control, condition)])
        axes.set_xlim(-0.3, 1.3)
        axes.set_title(f"{tables.label(workflow, 22)}\n{rose.sum()} of {len(own)} rise", fontsize=8)
    for axes in panels.flat[len(groups) :]:
        axes.remove()
    figure.supylabel("Position", fontsize=9)
    return figure


def transfer(tables: Tables) -> Figure:
    """How well a classifier of conditions, trained on one workflow, ranks the texts of another."""
    rows = _results(tables, "transfer", "auc")
    if rows["train"].nunique() > _FEW:
        return _transfer_grid(tables, rows[rows["features"] == "raw"])
    groups = rows.groupby("condition")
    figure, panels = _stack([len(own) // 2 for _, own in groups], 2, extra=0.5)
    for (left, right), (condition, own) in zip(panels, groups, strict=True):
        raw, centred = (own[own["features"] == kind] for kind in ("raw", "centred"))
        colour = tables.look("", str(condition))["color"]
        for axes, metric in ((left, "auc"), (right, "balanced_accuracy")):
            _intervals(axes, raw, metric, [f"{metric}_low", f"{metric}_high"], colour)
            axes.plot(centred[metric], range(len(raw)), "D", color="black", mfc="none", ms=6, mew=0.7)
            names = zip(raw["train"], raw["test"], strict=True)
            label_rows(axes, [f"{tables.label(train, 24)} → {tables.label(test, 24)}" for train, test in names])
            axes.axvline(0.5, color=GREY, lw=0.8)
            axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
            axes.set_xlim(-0.04, 1.04)
        note_rows(right, _p_labels(raw))
        _title(left, tables, own)
    left.set_xlabel("AUC")
    right.set_xlabel("Balanced accuracy")
    keys = [
        Line2D([], [], color=GREY, marker="o", ms=4, label=f"Raw features{_level(rows)}; p is for AUC"),
        Line2D([], [], color="black", marker="D", mfc="none", ls="", label="Centred (transductive)"),
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=2)
    _caveats(figure, rows)
    return figure


def markers(tables: Tables) -> Figure:
    """The strongest stable markers of the period, and what each condition does to them."""
    stable = tables.read("markers").query("stable")
    if stable.empty:
        raise NotApplicable("no feature is a stable marker")
    top = stable.sort_values("hedges_g", key=np.abs).tail(_TOP_MARKERS).sort_values("hedges_g", ascending=False)
    features = list(top["feature"])
    shifts = _optional(tables, "marker_shifts", "hedges_g")
    shifts = shifts[shifts["feature"].isin(features)]
    figure = new_figure(1.3 + 0.17 * len(top))
    panels = figure.subplots(1, 1 if shifts.empty else 2, sharey=True, squeeze=False)[0]
    panels[0].barh(range(len(top)), top["hedges_g"], color=COLOURS[0], height=0.7)
    panels[0].set_xlabel("Period against modern authors (g)")
    panels[0].set_title(f"The strongest {len(top)} of {len(stable)} stable markers", loc="left", fontsize=9)
    for lane, (condition, own) in enumerate(shifts.groupby("condition")):
        y = own["feature"].map(features.index) + 0.7 * ((lane + 0.5) / shifts["condition"].nunique() - 0.5)
        name, look = tables.label(str(condition)), {"color": tables.look("", str(condition))["color"], "ls": ""}
        if len(tables.workflows) > _FEW:
            panels[1].plot(own["hedges_g"], y, marker="|", alpha=0.7, label=name, **look)
            continue
        for workflow, points in own.groupby("workflow"):
            look |= {"marker": MARKERS[tables.workflows.index(str(workflow))], "ms": 4, "mfc": "none"}
            panels[1].plot(points["hedges_g"], y[points.index], label=f"{tables.label(str(workflow))}: {name}", **look)
    if not shifts.empty:
        panels[1].set_xlabel(f"Against {tables.label(tables.control)} (g)")
        panels[1].set_title("A mark for each workflow", loc="left", fontsize=9)
        figure.legend(loc="outside lower center", ncols=2)
    for axes in panels:
        label_rows(axes, features)
        axes.axvline(0, color=GREY, lw=0.8)
    return figure


def marker_alignment(tables: Tables) -> Figure:
    """The share of stable markers that move toward the period, against what relabelling gives."""
    rows = _results(tables, "marker_alignment", "share")
    groups = rows.groupby("condition")
    figure, panels = _stack([len(own) for _, own in groups])
    for (axes,), (condition, own) in zip(panels, groups, strict=True):
        y = range(len(own))
        axes.hlines(y, own["null_low"] / own["markers"], own["null_high"] / own["markers"], color=LIGHT, lw=5)
        axes.plot(own["share"], y, "o", ms=5, color=tables.look("", str(condition))["color"])
        scopes = {"all": "In all workflows", "at least two": "In at least two", "majority": "In most"}
        label_rows(axes, [scopes.get(s) or tables.label(w) for s, w in zip(own["scope"], own["workflow"], strict=True)])
        note_rows(axes, _p_labels(own))
        _title(axes, tables, own)
    axes.set(
        xlim=(-0.02, 1.02), xlabel="Stable markers that move toward the period\n(grey: the range under random labels)"
    )
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    _caveats(figure, rows)
    return figure


def _transfer_grid(tables: Tables, rows: pd.DataFrame) -> Figure:
    groups = rows.groupby("condition")
    figure = new_figure(sum(2.6 + 0.15 * own["train"].nunique() for _, own in groups))
    for axes, (_, own) in zip(figure.subplots(len(groups), squeeze=False).flat, groups, strict=True):
        auc, p = (own.pivot(index="train", columns="test", values=name) for name in ("auc", "p"))
        image = axes.imshow(auc, cmap="RdBu", vmin=0, vmax=1)
        axes.scatter(*np.nonzero(p.to_numpy() < 0.05)[::-1], s=7, color="white", edgecolors="black", linewidths=0.4)
        axes.set_xticks(range(len(auc)), [tables.label(name, 40) for name in auc.columns], rotation=90, fontsize=7)
        axes.set_yticks(range(len(auc)), [tables.label(name, 40) for name in auc.index], fontsize=7)
        axes.set(xlabel="Tested on", ylabel="Trained on", facecolor=LIGHT)
        _title(axes, tables, own)
        figure.colorbar(image, ax=axes, shrink=0.6, label="AUC (a dot: p < 0.05)")
    _caveats(figure, rows)
    return figure


def _results(tables: Tables, name: str, needed: str, **chosen: str) -> pd.DataFrame:
    rows = _optional(tables, name, needed)
    for column, value in chosen.items():
        rows = rows[rows[column] == value]
    if rows.empty:
        # Raises with the table's own reason, where it has one.
        tables.read(name)
        raise NotApplicable(f"{name}.csv has no results to draw")
    return rows


def _optional(tables: Tables, name: str, needed: str) -> pd.DataFrame:
    """The rows that have a `needed`. One that could not be tested may still have an estimate."""
    return read_table(tables.files.named(name)).dropna(subset=needed)


def _across(tables: Tables) -> pd.DataFrame:
    return _optional(tables, "across_workflows", "difference").query("scale == 'position'").assign(workflow=_ACROSS)


def _stack(rows: Sequence[int], columns: int = 1, extra: float = 0.0) -> tuple[Figure, list[list[Axes]]]:
    """A line of panels for each condition, as tall as its rows need."""
    heights = [0.24 * count + 0.2 for count in rows]
    figure = new_figure(0.8 + extra + sum(heights) + 0.4 * len(rows))
    grid = figure.subplots(len(rows), columns, sharex=True, sharey="row", squeeze=False, height_ratios=heights)
    return figure, grid.tolist()


def _intervals(axes: Axes, rows: pd.DataFrame, estimate: str, limits: list[str], colour: str) -> None:
    colours = ["black" if name == _ACROSS else colour for name in rows.get("workflow", [""] * len(rows))]
    axes.hlines(range(len(rows)), rows[limits[0]], rows[limits[1]], colors=colours, lw=1.2)
    axes.scatter(rows[estimate], range(len(rows)), s=18, c=colours, zorder=3)


def _p_labels(rows: pd.DataFrame) -> list[str]:
    labels = []
    for p, floor, exact in rows[["p", "p_floor", "p_exact"]].to_numpy():
        label = f"p {'≤' if floor and not exact else '='} {p:.2g}{' (floor)' if floor else ''}"
        labels.append("not tested" if pd.isna(p) else label)
    return labels


def _level(*tables: pd.DataFrame) -> str:
    levels = [level for table in tables for level in table["confidence"].dropna()]
    return f", with {100 * levels[0]:g}% interval" if levels else ""


def _title(axes: Axes, tables: Tables, rows: pd.DataFrame, detail: str = "") -> None:
    condition, control = (tables.label(rows[column].iloc[0], 40) for column in ("condition", "control"))
    axes.set_title(f"{condition} against {control}" + (detail and f"\n({detail})"), loc="left", fontsize=9)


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


FIGURES: tuple[Callable[[Tables], Figure], ...] = (
    effects,
    effects_by_variant,
    pairs,
    transfer,
    markers,
    marker_alignment,
)


def plot(tables: Files, labels: dict[str, str], control: str, figures: Files) -> None:
    """Write each of FIGURES under its function's name, as PNG and PDF."""
    Tables(tables, labels, control).plot(FIGURES, figures)


if __name__ == "__main__":
    run_job(plot)
