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
from periodlab.corpus.text.repetition import LOOPING
from periodlab.grammar.feature_names import plain_name
from periodlab.report.plotting import NotApplicable
from periodlab.report.style import (
    ANCHORS,
    GREY,
    GROUP,
    LIGHT,
    MAX_ROWS,
    MODEL,
    ends_of,
    label_rows,
    lane,
    new_figure,
    plot_estimates,
    plot_guides,
    row_height,
)
from periodlab.studies.period.compare.populations import KEYS
from periodlab.studies.period.figures.scored_tables import ScoredTables
from periodlab.studies.period.finding import FEW_WORKFLOWS

_TOP_FEATURES = 12
_CUT = "\nOnly the first and the last are shown"
_MAX_FEATURE_PANELS = 4
_PANELS_ACROSS, _MAX_PANELS = 4, 28


def plot_scale(tables: ScoredTables) -> Figure:
    """Every text, and the mean of each group and of each workflow's conditions."""
    scores, means = tables.scores, tables.read("means").query("variant == 'primary' and subset == 'all'")
    mean, texts = means.set_index(KEYS)["position"].to_dict(), dict(list(scores.groupby(KEYS)))
    by_workflow = means[means["workflow"] != ""].groupby("workflow")["position"]
    workflows = ends_of(list(by_workflow.max().sort_values(ascending=False, kind="stable").index), MAX_ROWS // 2)
    groups, lanes = ends_of(tables.groups, MAX_ROWS - len(workflows)), max(by_workflow.size(), default=1)
    heights = [row_height(len(groups)) * len(groups)]
    heights += [lanes * (0.24 if len(workflows) <= 8 else 0.11) * len(workflows)] if workflows else []
    figure, panels = new_figure(sum(heights) + 1.5, len(heights), sharex=True, height_ratios=heights)

    for row, group in enumerate(groups):
        colour = MODEL if group in tables.model_groups else GROUP
        _strip(panels[0], texts[group, "", ""], mean[group, "", ""], row, 0.6, color=colour, marker="D")
    for row, workflow in enumerate(workflows):
        keys = [key for condition in tables.conditions if (key := ("", workflow, condition)) in mean]
        for key in keys:
            _strip(panels[1], texts[key], mean[key], row + lane(key, keys, 0.84), 0.5 / lanes, **tables.look(key[2]))
    for axes, names in zip(panels, (groups, workflows), strict=False):
        label_rows(axes, _row_names(tables, names), ANCHORS)
    panels[0].spines["bottom"].set_visible(not workflows)
    panels[0].tick_params(bottom=not workflows)

    top = panels[0].secondary_xaxis("top")
    top.set_xticks(ANCHORS, [tables.label(end, 18) for end in tables.ends])
    top.spines["top"].set_visible(False)
    cut = len(groups) + len(workflows) < len(tables.groups) + len(tables.workflows)
    panels[-1].set_xlabel("Position (small marks are texts, large ones are means)" + _CUT * cut)
    loop = Line2D([], [], ls="", marker="x", color=GREY, label="A text that repeats itself")
    tables.legend(figure, scores[scores["workflow"] != ""], *[loop] * bool((scores["repetition"] > LOOPING).any()))
    return figure


def _row_names(tables: ScoredTables, names: list[str]) -> list[str]:
    """Many rows leave each name one line."""
    return [tables.label(name) if len(names) <= 12 else textwrap.shorten(tables.name(name), 60) for name in names]


def _strip(axes: Axes, texts: pd.DataFrame, mean: float, y: float, spread: float, color: str, marker: str) -> None:
    x, loops = texts["position"].to_numpy(), (texts["repetition"] > LOOPING).to_numpy()
    # The golden ratio scatters neighbours evenly, and the same way each time.
    ys = y + spread * ((0.5 + x.argsort().argsort() * 0.618) % 1 - 0.5)
    axes.plot(x[~loops], ys[~loops], ".", color=color, ms=5, alpha=0.5, mew=0)
    axes.plot(x[loops], ys[loops], "x", color=color, ms=3, alpha=0.7, mew=0.7)
    axes.plot(mean, y, marker, color=color, ms=6.5, mec="black", mew=0.6, zorder=3)


def plot_drift(tables: ScoredTables) -> Figure:
    """Mean position from start to end, with a panel for the groups and one for each workflow."""
    means = tables.results("drift_means", "position")
    every = list(means.groupby("workflow"))
    workflows = ends_of(every, _MAX_PANELS)
    down = math.ceil(len(workflows) / _PANELS_ACROSS)
    figure, panels = new_figure(1.2 + max(1.25 * down, 2.0), down, min(_PANELS_ACROSS, len(workflows)), sharey=True)
    for axes, (workflow, own) in zip(panels, workflows, strict=False):
        for names, line in own.groupby(["condition", "group"]):
            look = tables.look(*names)
            axes.plot(line["offset"], line["position"], ms=3.5, lw=1, **look)
            if len(own.groupby(["condition", "group"])) <= FEW_WORKFLOWS:
                axes.fill_between(line["offset"], line["low"], line["high"], color=look["color"], alpha=0.15, lw=0)
        axes.set_title(tables.label(workflow, 24) if workflow else "Groups", fontsize=8)
        axes.set_xticks([0, 0.5, 1], ["0%", "50%", "100%"])
    for axes in panels[len(workflows) :]:
        axes.remove()
    figure.supylabel("Position")
    figure.suptitle("From the start of a text to its end (any bands are intervals)" + _CUT * (len(every) > _MAX_PANELS))
    tables.legend(figure, means)
    return figure


def plot_feature_moves(tables: ScoredTables) -> Figure:
    """For each condition, averaged over workflows: what it moves, and what it leaves on the side of position 0."""
    moves = tables.read("feature_moves")
    sets = [(name, moves[moves["condition"] == name]) for name in tables.conditions if name != tables.control]
    if not sets:
        calibrating = set(tables.scores["group"][tables.scores["side"].notna()])
        own = moves[moves["condition"] == ""]
        # With no other group, the side at 1 shows what sets it apart from the side at 0.
        names = [name for name in tables.groups if name not in calibrating] or tables.groups[:1]
        sets = [(name, own[own["group"] == name]) for name in names]
    (zero, one), every, sets = tables.ends, len(sets), ends_of(sets, _MAX_FEATURE_PANELS)
    figure, panels = new_figure(2.9 * len(sets), len(sets), 2)
    if len(sets) < every:
        figure.supxlabel(f"The first and last of {every}; feature_moves.csv has all", fontsize=8, color=GREY)
    for (name, rows), left, right in zip(sets, panels[::2], panels[1::2], strict=True):
        compared = rows.dropna(subset="shift")
        mean = (compared if len(compared) else rows).groupby("feature").mean(numeric_only=True)
        if len(compared):
            moved, baseline, against = mean["shift"], mean["control_rate"], tables.control
        else:
            moved, baseline, against = mean["contribution"], mean["modern_rate"], zero
        colour = (
            tables.look(name)["color"] if name in tables.conditions else MODEL if name in tables.model_groups else GROUP
        )
        _bars(left, moved, mean["rate"] > baseline, [colour, LIGHT])
        left.set_title(f"{tables.label(name, 24)}:\nwhat moves it", loc="left")
        left.set_xlabel(f"Change in position from\n{tables.label(against, 24)}")
        _bars(right, mean["gap"][mean["still_modern"] >= 0.5], mean["gap"] > 0, [GREY, GREY])
        right.set_title(f"What stays like\n{tables.label(zero, 20)}", loc="left")
        right.set_xlabel(f"Standard deviations from\n{tables.label(one, 20)}", loc="right")
    return figure


def _bars(axes: Axes, values: pd.Series, more: pd.Series, colours: list[str]) -> None:
    top = values.sort_values(key=np.abs, ascending=False, kind="stable").head(_TOP_FEATURES)
    axes.barh(range(len(top)), top, color=[colours[int(value < 0)] for value in top], height=0.7)
    label_rows(axes, [f"{'more' if more[name] else 'fewer'} {plain_name(name)}" for name in top.index], [0])
    axes.tick_params(labelsize=8)
    axes.locator_params(axis="x", nbins=3)
    if top.empty:
        axes.set_xticks([])
        axes.text(0.5, 0.5, "Nothing", transform=axes.transAxes, ha="center", color=GREY, backgroundcolor="white")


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
    order = table.groupby(["group", "workflow"])["estimate"].transform("max")
    table = table.assign(generated=table["workflow"] != "", order=-order).sort_values(
        ["generated", "order"], kind="stable"
    )
    row = table.groupby(["group", "workflow"], sort=False).ngroup()
    table = table[row.isin(ends_of(range(row.max() + 1)))]
    rows, kinds = table.groupby(["group", "workflow"], sort=False), table.groupby("kind", sort=False)
    names = _row_names(tables, [str(group or workflow) for (group, workflow), _ in rows])
    height = max(row_height(len(names)), 0.1 * len(tables.conditions))
    figure, panels = new_figure(1.4 + height * len(names), 1, len(kinds), sharey=True)
    for axes, (kind, own) in zip(panels, kinds, strict=True):
        for (condition, group), points in own.groupby(["condition", "group"]):
            y = rows.ngroup()[points.index] + (lane(condition, tables.conditions) if condition else 0)
            look = tables.look(condition) if condition else {"color": MODEL if group in tables.model_groups else GROUP}
            plot_estimates(axes, points, "estimate", y, **look)
        label_rows(axes, names, [0])
        axes.set_xlabel(_quantity(tables, kind))
    figure.suptitle("Intervals from resampling the calibration's authors" + _CUT * bool(len(names) <= row.max()))
    tables.legend(figure, table[table["condition"] != ""])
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
    titles = {"published": "Year of publication", "words": "Words", "dialogue": "Share of dialogue"}
    measures = [name for name in titles if texts[name].notna().any()]
    figure, panels = new_figure(3.0, 1, len(measures), sharey=True)
    for measure, axes in zip(measures, panels, strict=True):
        _scatter(axes, tables, texts, measure, "position")
        axes.set_xlabel(titles[measure])
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=measure != "dialogue"))
        axes.xaxis.set_major_formatter({"published": "{x:.0f}", "words": "{x:,.0f}", "dialogue": "{x:.0%}"}[measure])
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


def plot(tables: Files, labels: dict[str, str], control: str, planned: list[str], figures: Files) -> None:
    """Write each of FIGURES, with `labels` in place of the names that they stand for."""
    ScoredTables(tables, labels, control, planned).plot(FIGURES, figures)


if __name__ == "__main__":
    run_job(plot)
