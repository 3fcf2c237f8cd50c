"""Figures of where texts lie on the scale, and of what puts them there."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from periodlab.core.job import Files, run_job
from periodlab.report.axes import label_rows, mark_anchors
from periodlab.report.style import COLOURS, GREY, new_figure
from periodlab.stats.populations import KEYS
from periodlab.studies.period.figures.finished_tables import NotApplicable, Tables
from periodlab.studies.period.figures.scale_checks import balance, c_sweep, calibration_uncertainty, delta, variants

_TOP_FEATURES = 12
_PANELS_ACROSS = 4


def scale(tables: Tables) -> Figure:
    """Every text, and the mean of each human group and of each workflow's conditions."""
    scores, means = tables.scores, tables.read("means").query("variant == 'primary' and subset == 'all'")
    mean = dict(zip(means[KEYS].itertuples(index=False, name=None), means["position"], strict=True))
    best = means[means["workflow"] != ""].groupby("workflow")["position"].max()
    workflows = list(best.sort_values(ascending=False, kind="stable").index)
    lanes = int(means[means["workflow"] != ""].groupby("workflow").size().to_numpy().max(initial=1))
    heights = [0.34 * len(tables.groups), lanes * (0.24 if len(workflows) <= 8 else 0.13) * len(workflows)]
    figure = new_figure(sum(heights) + 1.5)
    shown = heights[: 2 if workflows else 1]
    panels = figure.subplots(len(shown), sharex=True, height_ratios=shown, squeeze=False)[:, 0]

    texts = dict(list(scores.groupby(KEYS)))
    for row, group in enumerate(tables.groups):
        key = (group, "", "")
        _strip(panels[0], texts[key], mean[key], row, 0.6, COLOURS[0], "D")
    label_rows(panels[0], [tables.label(group) for group in tables.groups])
    for row, workflow in enumerate(workflows):
        keys = [key for condition in tables.conditions if (key := ("", workflow, condition)) in mean]
        for lane, key in enumerate(keys):
            look, y = tables.look("", key[2]), row + 0.84 * ((lane + 0.5) / len(keys) - 0.5)
            _strip(panels[1], texts[key], mean[key], y, 0.5 / lanes, look["color"], look["marker"])
    if workflows:
        label_rows(panels[1], [tables.label(workflow) for workflow in workflows])
        panels[0].spines["bottom"].set_visible(False)
        panels[0].tick_params(bottom=False)
    for axes in panels:
        mark_anchors(axes)

    ends = tables.read("calibration").iloc[0]
    top = panels[0].secondary_xaxis("top")
    top.set_xticks([0, 1], [tables.label(str(ends[side]), 22) for side in ("modern", "period")])
    top.spines["top"].set_visible(False)
    panels[-1].set_xlabel("Position (small marks are texts, large ones are means)")
    far = Line2D([], [], ls="", marker="x", color=GREY, label="Far outside the calibration")
    tables.legend(figure, scores[scores["workflow"] != ""], *[far] * bool(scores["outside"].any()))
    return figure


def _strip(axes: Axes, texts: pd.DataFrame, mean: float, y: float, spread: float, colour: str, marker: str) -> None:
    x, outside = texts["position"].to_numpy(), texts["outside"].to_numpy(bool)
    # The golden ratio scatters neighbours evenly, and the same way each time.
    ys = y + spread * ((0.5 + x.argsort().argsort() * 0.618) % 1 - 0.5)
    axes.plot(x[~outside], ys[~outside], ".", color=colour, ms=5, alpha=0.5, mew=0)
    axes.plot(x[outside], ys[outside], "x", color=colour, ms=3, alpha=0.7, mew=0.7)
    axes.plot(mean, y, marker, color=colour, ms=6.5, mec="black", mew=0.6, zorder=3)


def drift(tables: Tables) -> Figure:
    """Mean position from start to end, with a panel for the human groups and one for each workflow."""
    means = tables.read("drift_means")
    workflows = sorted(set(means["workflow"]))
    across = min(_PANELS_ACROSS, len(workflows))
    down = -(-len(workflows) // across)
    figure = new_figure(1.2 + max(1.25 * down, 2.0))
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for axes, workflow in zip(panels, workflows, strict=False):
        for _, line in means[means["workflow"] == workflow].groupby(KEYS):
            look = tables.look(line["group"].iloc[0], line["condition"].iloc[0])
            axes.plot(line["offset"], line["position"], ms=3.5, lw=1, **look)
            axes.fill_between(line["offset"], line["low"], line["high"], color=look["color"], alpha=0.15, lw=0)
        axes.set_title(tables.label(workflow, 24) if workflow else "Human groups", fontsize=8)
        axes.set_xticks([0, 0.5, 1])
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    for axes in panels[len(workflows) :]:
        axes.remove()
    figure.supylabel("Position", fontsize=9)
    figure.suptitle("From the start of a text to its end (bands are confidence intervals)", fontsize=9)
    tables.legend(figure, means)
    return figure


def feature_moves(tables: Tables) -> Figure:
    """For each condition, averaged over workflows: what it moves, and what it leaves on the modern side."""
    moves = tables.read("feature_moves")
    sets = [(name, moves[moves["condition"] == name]) for name in tables.conditions if name != tables.control]
    if not sets:
        calibrating = set(tables.scores["group"][tables.scores["side"].notna()])
        humans = moves[moves["condition"] == ""]
        sets = [(name, humans[humans["group"] == name]) for name in tables.groups if name not in calibrating]
    if not sets:
        raise NotApplicable("there are no texts besides the calibration's and the control's")
    figure = new_figure(2.9 * len(sets))
    for (name, rows), (left, right) in zip(sets, figure.subplots(len(sets), 2, squeeze=False), strict=True):
        compared = rows.dropna(subset="shift")
        mean = (compared if len(compared) else rows).groupby("feature").mean(numeric_only=True)
        if len(compared):
            moved, baseline, against = mean["shift"], mean["control_rate"], tables.control
        else:
            moved, baseline, against = mean["contribution"], mean["modern_rate"], "modern prose"
        _bars(left, moved, mean["rate"] > baseline, [COLOURS[0], COLOURS[1]])
        left.set_title(f"{tables.label(name, 24)}:\nwhat moves it", loc="left", fontsize=9)
        left.set_xlabel(f"Change in position from\n{tables.label(against, 24)}")
        _bars(right, mean["gap"][mean["still_modern"] >= 0.5], mean["gap"] > 0, [GREY, GREY])
        right.set_title("What is still modern", loc="left", fontsize=9)
        right.set_xlabel("SDs from the\nperiod's mean rate")
    return figure


def _bars(axes: Axes, values: pd.Series, more: pd.Series, colours: list[str]) -> None:
    top = values.sort_values(key=np.abs, ascending=False, kind="stable").head(_TOP_FEATURES)
    axes.barh(range(len(top)), top, color=[colours[int(value < 0)] for value in top], height=0.7)
    label_rows(axes, [f"{'more' if more[name] else 'less'} {name}" for name in top.index])
    axes.axvline(0, color="black", lw=0.6)
    axes.locator_params(axis="x", nbins=4)


FIGURES: tuple[Callable[[Tables], Figure], ...] = (
    scale,
    variants,
    calibration_uncertainty,
    c_sweep,
    balance,
    drift,
    feature_moves,
    delta,
)


def plot(tables: Files, labels: dict[str, str], control: str, figures: Files) -> None:
    """Write each of FIGURES under its function's name, as PNG and PDF."""
    Tables(tables, labels, control).plot(FIGURES, figures)


if __name__ == "__main__":
    run_job(plot)
