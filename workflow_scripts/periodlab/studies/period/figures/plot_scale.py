"""The job that plots where texts lie on the scale, what puts them there, and how far the scale can be trusted."""

import math
import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from periodlab.core.job import Files, run_job
from periodlab.report.plotting import NotApplicable
from periodlab.report.style import ANCHORS, COLOURS, GREY, label_rows, lane, new_figure, plot_estimates, plot_guides
from periodlab.studies.period.compare.populations import KEYS
from periodlab.studies.period.figures.scored_tables import FEW_WORKFLOWS, ScoredTables

_TOP_FEATURES = 12
_PANELS_ACROSS = 4


def plot_scale(tables: ScoredTables) -> Figure:
    """Every text, and the mean of each human group and of each workflow's conditions."""
    scores, means = tables.scores, tables.read("means").query("variant == 'primary' and subset == 'all'")
    mean, texts = means.set_index(KEYS)["position"].to_dict(), dict(list(scores.groupby(KEYS)))
    by_workflow = means[means["workflow"] != ""].groupby("workflow")["position"]
    workflows = list(by_workflow.max().sort_values(ascending=False, kind="stable").index)
    lanes = max(by_workflow.size(), default=1)
    heights = [0.34 * len(tables.groups)]
    heights += [lanes * (0.24 if len(workflows) <= 8 else 0.13) * len(workflows)] if workflows else []
    figure, panels = new_figure(sum(heights) + 1.5, len(heights), sharex=True, height_ratios=heights)

    for row, group in enumerate(tables.groups):
        _strip(panels[0], texts[group, "", ""], mean[group, "", ""], row, 0.6, color=COLOURS[0], marker="D")
    for row, workflow in enumerate(workflows):
        keys = [key for condition in tables.conditions if (key := ("", workflow, condition)) in mean]
        for key in keys:
            _strip(panels[1], texts[key], mean[key], row + lane(key, keys, 0.84), 0.5 / lanes, **tables.look(key[2]))
    for axes, names in zip(panels, (tables.groups, workflows), strict=False):
        label_rows(axes, [tables.label(name) for name in names], ANCHORS)
    panels[0].spines["bottom"].set_visible(not workflows)
    panels[0].tick_params(bottom=not workflows)

    ends, top = tables.read("calibration").iloc[0], panels[0].secondary_xaxis("top")
    top.set_xticks(ANCHORS, [tables.label(ends[side], 22) for side in ("modern", "period")])
    top.spines["top"].set_visible(False)
    panels[-1].set_xlabel("Position (small marks are texts, large ones are means)")
    far = Line2D([], [], ls="", marker="x", color=GREY, label="Far outside the calibration")
    tables.legend(figure, scores[scores["workflow"] != ""], *[far] * bool(scores["outside"].any()))
    return figure


def _strip(axes: Axes, texts: pd.DataFrame, mean: float, y: float, spread: float, color: str, marker: str) -> None:
    x, outside = texts["position"].to_numpy(), texts["outside"].to_numpy(bool)
    # The golden ratio scatters neighbours evenly, and the same way each time.
    ys = y + spread * ((0.5 + x.argsort().argsort() * 0.618) % 1 - 0.5)
    axes.plot(x[~outside], ys[~outside], ".", color=color, ms=5, alpha=0.5, mew=0)
    axes.plot(x[outside], ys[outside], "x", color=color, ms=3, alpha=0.7, mew=0.7)
    axes.plot(mean, y, marker, color=color, ms=6.5, mec="black", mew=0.6, zorder=3)


def plot_drift(tables: ScoredTables) -> Figure:
    """Mean position from start to end, with a panel for the human groups and one for each workflow."""
    means = tables.results("drift_means", "position")
    workflows = means.groupby("workflow")
    down = math.ceil(len(workflows) / _PANELS_ACROSS)
    figure, panels = new_figure(1.2 + max(1.25 * down, 2.0), down, min(_PANELS_ACROSS, len(workflows)), sharey=True)
    for axes, (workflow, own) in zip(panels, workflows, strict=False):
        for names, line in own.groupby(["condition", "group"]):
            look = tables.look(*names)
            axes.plot(line["offset"], line["position"], ms=3.5, lw=1, **look)
            axes.fill_between(line["offset"], line["low"], line["high"], color=look["color"], alpha=0.15, lw=0)
        axes.set_title(tables.label(workflow, 24) if workflow else "Human groups", fontsize=8)
        axes.set_xticks([0, 0.5, 1], ["0%", "50%", "100%"])
    for axes in panels[len(workflows) :]:
        axes.remove()
    figure.supylabel("Position")
    figure.suptitle("From the start of a text to its end (bands are confidence intervals)")
    tables.legend(figure, means)
    return figure


def plot_feature_moves(tables: ScoredTables) -> Figure:
    """For each condition, averaged over workflows: what it moves, and what it leaves on the modern side."""
    moves = tables.read("feature_moves")
    sets = [(name, moves[moves["condition"] == name]) for name in tables.conditions if name != tables.control]
    if not sets:
        calibrating = set(tables.scores["group"][tables.scores["side"].notna()])
        humans = moves[moves["condition"] == ""]
        sets = [(name, humans[humans["group"] == name]) for name in tables.groups if name not in calibrating]
    if not sets:
        raise NotApplicable("there are no texts besides the calibration's and the control's")
    figure, panels = new_figure(2.9 * len(sets), len(sets), 2)
    for (name, rows), left, right in zip(sets, panels[::2], panels[1::2], strict=True):
        compared = rows.dropna(subset="shift")
        mean = (compared if len(compared) else rows).groupby("feature").mean(numeric_only=True)
        if len(compared):
            moved, baseline, against = mean["shift"], mean["control_rate"], tables.control
        else:
            moved, baseline, against = mean["contribution"], mean["modern_rate"], "modern prose"
        _bars(left, moved, mean["rate"] > baseline, [COLOURS[0], COLOURS[1]])
        left.set_title(f"{tables.label(name, 24)}:\nwhat moves it", loc="left")
        left.set_xlabel(f"Change in position from\n{tables.label(against, 24)}")
        _bars(right, mean["gap"][mean["still_modern"] >= 0.5], mean["gap"] > 0, [GREY, GREY])
        right.set_title("What is still modern", loc="left")
        right.set_xlabel("SDs from the\nperiod's mean rate")
    return figure


def _bars(axes: Axes, values: pd.Series, more: pd.Series, colours: list[str]) -> None:
    top = values.sort_values(key=np.abs, ascending=False, kind="stable").head(_TOP_FEATURES)
    axes.barh(range(len(top)), top, color=[colours[int(value < 0)] for value in top], height=0.7)
    label_rows(axes, [f"{'more' if more[name] else 'less'} {name}" for name in top.index], [0])
    axes.locator_params(axis="x", nbins=4)


def plot_variants(tables: ScoredTables) -> Figure:
    """Each calibration's author-level AUC, and where it puts the groups and conditions."""
    validation = tables.read("calibration").query("level == 'author'")
    means = tables.read("means").query("subset == 'all'")
    variants, lanes = list(validation["variant"]), ["", *tables.conditions]
    figure, (axes,) = new_figure(1.4 + max(0.3, 0.13 * len(lanes)) * len(variants))
    for (condition, group), points in means.groupby(["condition", "group"]):
        y = points["variant"].map(variants.index) + lane(condition, lanes)
        size = {"ms": 3, "alpha": 0.5, "mew": 0} if points["workflow"].nunique() > FEW_WORKFLOWS else {"ms": 5}
        axes.plot(points["position"], y, ls="", **size, **tables.look(condition, group))
    notes = [f"AUC {auc:.4f}" if pd.notna(auc) else "not applicable" for auc in validation["auc"]]
    label_rows(axes, [textwrap.fill(name, 34) for name in variants], ANCHORS, notes)
    axes.set_xlabel("Mean position on each variant's own scale (a mark for each workflow)")
    tables.legend(figure, means)
    return figure


def plot_calibration_uncertainty(tables: ScoredTables) -> Figure:
    """Intervals from resampling the calibration's authors."""
    table = tables.results("calibration_uncertainty", "estimate")
    rows, kinds = table.groupby(["group", "workflow"], sort=False), table.groupby("kind", sort=False)
    names = [tables.label(group or workflow) for (group, workflow), _ in rows]
    figure, panels = new_figure(1.4 + max(0.26, 0.12 * len(tables.conditions)) * len(names), 1, len(kinds), sharey=True)
    for axes, (kind, own) in zip(panels, kinds, strict=True):
        for (condition, group), points in own.groupby(["condition", "group"]):
            y = rows.ngroup()[points.index] + (lane(condition, tables.conditions) if condition else 0)
            plot_estimates(axes, points, "estimate", y, **tables.look(condition, group))
        label_rows(axes, names, [0])
        axes.set_xlabel(_quantity(tables, kind))
    figure.suptitle("Intervals from resampling the calibration's authors")
    tables.legend(figure, table)
    return figure


def plot_c_sweep(tables: ScoredTables) -> Figure:
    """Validation, positions and differences against the penalty."""
    sweep = tables.read("c_sweep")
    kinds, validation = list(sweep.groupby("kind", sort=False)), sweep.drop_duplicates("c")
    figure, panels = new_figure(3.3, 1, 1 + len(kinds), sharex=True)
    panels[0].plot(validation["c"], validation["auc"], color="black", marker=".")
    panels[0].set(xscale="log", ylabel="Author-level AUC", ylim=(min(0.9, validation["auc"].min() - 0.01), 1.005))
    panels[0].set_xticks(validation["c"][::2], [f"{c:g}" for c in validation["c"][::2]])
    panels[0].minorticks_off()
    weight = {"lw": 0.5, "alpha": 0.5, "ms": 0} if len(tables.workflows) > FEW_WORKFLOWS else {"lw": 1, "ms": 3}
    for axes, (kind, own) in zip(panels[1:], kinds, strict=True):
        for (group, _, condition), line in own.groupby(KEYS):
            look = tables.look(condition, group) | (weight if condition else {"ms": 4})
            axes.plot(line["c"], line["estimate"], **look)
        plot_guides(axes, y=[0])
        axes.set_ylabel(_quantity(tables, kind))
    for axes in panels:
        axes.axvline(sweep["c"][sweep["chosen"]].iloc[0], color=GREY, ls=":", lw=0.8)
        axes.set_xlabel("C (dotted: in use)")
    tables.legend(figure, sweep.dropna(subset="kind"))
    return figure


def _quantity(tables: ScoredTables, kind: object) -> str:
    return "Mean position" if kind == "position" else f"Gain on {tables.label(tables.control)}"


def plot_balance(tables: ScoredTables) -> Figure:
    """The calibration's own texts against what else differs between its sides."""
    texts = tables.scores[tables.scores["side"].notna()]
    titles = {"year": "Year", "words": "Words", "dialogue": "Share of dialogue"}
    measures = [name for name in titles if texts[name].notna().any()]
    figure, panels = new_figure(3.0, 1, len(measures), sharey=True)
    for measure, axes in zip(measures, panels, strict=True):
        _scatter(axes, tables, texts, measure, "position")
        axes.set_xlabel(titles[measure])
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=measure != "dialogue"))
        axes.xaxis.set_major_formatter({"year": "{x:.0f}", "words": "{x:,.0f}", "dialogue": "{x:.0%}"}[measure])
    panels[0].set_ylabel("Position, out of fold")
    tables.legend(figure, texts)
    return figure


def plot_delta(tables: ScoredTables) -> Figure:
    """Each text's position against its position by Burrows' Delta."""
    if (texts := tables.scores.dropna(subset="delta")).empty:
        raise NotApplicable("Burrows' Delta needs function words whose rates vary")
    figure, (axes,) = new_figure(4.2)
    _scatter(axes, tables, texts, "position", "delta")
    plot_guides(axes, ANCHORS)
    axes.set(xlabel="Position", ylabel="Position by Burrows' Delta")
    axes.set_title(f"Spearman's ρ = {texts['position'].corr(texts['delta'], 'spearman'):.2f}", loc="left")
    tables.legend(figure, texts)
    return figure


def _scatter(axes: Axes, tables: ScoredTables, texts: pd.DataFrame, x: str, y: str) -> None:
    for names, points in texts.groupby(["condition", "group"]):
        axes.plot(points[x], points[y], ls="", ms=3.5, mew=0.6, alpha=0.7, **tables.look(*names))
    plot_guides(axes, y=ANCHORS)


_CHECKS = (plot_variants, plot_calibration_uncertainty, plot_c_sweep, plot_balance, plot_delta)
FIGURES = (plot_scale, plot_drift, plot_feature_moves, *_CHECKS)


def plot(tables: Files, labels: dict[str, str], control: str, figures: Files) -> None:
    """Write each of FIGURES, with `labels` in place of the names that they stand for."""
    ScoredTables(tables, labels, control).plot(FIGURES, figures)


if __name__ == "__main__":
    run_job(plot)
