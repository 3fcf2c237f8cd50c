"""Figures of the adapter study."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from periodlab.core.job import Files, run_job
from periodlab.core.tables import read_table
from periodlab.report.axes import label_rows, mark_anchors
from periodlab.report.style import COLOURS, GREY, LIGHT, MARKERS, new_figure
from periodlab.studies.adapter.evaluation.excerpts import MODERN, PERIOD, TARGETS
from periodlab.studies.period.figures.finished_tables import NotApplicable, Tables

_LOOKS = {
    PERIOD: ("Real period text", "black"),
    TARGETS: ("Real targets", "black"),
    MODERN: ("Raw modern text", GREY),
    "adapter": ("Adapter", COLOURS[0]),
    "dpo": ("Adapter + DPO", COLOURS[2]),
    "ablation": ("One-register ablation", COLOURS[3]),
    "naive": ("Naive prompt", COLOURS[1]),
}
_PANELS = {
    "position": "Position",
    "perplexity": "Perplexity",
    "length_ratio": "Length ratio",
    "copy_ratio": "Copy ratio",
    "fact_failures": "Fact failures",
    "unchanged": "Left unchanged",
    "anachronisms_per_1k": "Anachronisms\nper 1,000 words",
    "archaisms_per_1k": "Invented archaisms\nper 1,000 words",
}


def evaluation(tables: Tables) -> Figure:
    """A panel for each measure, and a row for each system."""
    rows = tables.read("evaluation")
    looks = [_LOOKS[system.removesuffix("_best")] for system in rows["system"]]
    best = rows["system"].str.endswith("_best")
    names = [f"{name}, best of {k:.0f}" if b else name for (name, _), k, b in zip(looks, rows["k"], best, strict=True)]
    figure = new_figure(2 * (0.2 * len(rows) + 0.8))
    for axes, (measure, title) in zip(figure.subplots(2, 4, sharey=True).flat, _PANELS.items(), strict=True):
        for y, (_, colour) in enumerate(looks):
            _point(axes, rows.iloc[y], measure, y, colour, "D" if best[y] else "o")
        label_rows(axes, names)
        axes.set_title(title, fontsize=8)
        axes.xaxis.set_major_locator(MaxNLocator(3))
        if measure == "position":
            mark_anchors(axes)
            axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 5]))
        elif measure == "length_ratio":
            axes.axvline(1, color=LIGHT, lw=0.8, zorder=0)
        elif measure in ("fact_failures", "unchanged", "copy_ratio"):
            axes.set(xlim=(-0.08, 1.08), xticks=[0, 0.5, 1])
            if measure != "copy_ratio":
                axes.xaxis.set_major_formatter(PercentFormatter(1))
        elif measure != "perplexity":
            top = max(1.0, axes.get_xlim()[1])
            axes.set_xlim(-0.08 * top, top)
    inputs = rows.set_index("system")["passages"][MODERN]
    note = f"{inputs:,} paragraphs, 95% intervals. Position is 0 for the mean modern author, 1 for the period's."
    figure.supxlabel(note, fontsize=8, color=GREY)
    return figure


def _point(axes: Axes, row: pd.Series, measure: str, y: float, colour: str, marker: str, label: str = "") -> None:
    axes.plot([row[f"{measure}_low"], row[f"{measure}_high"]], [y, y], color=colour, lw=1.2)
    axes.plot(row[measure], y, marker, color=colour, ms=4.5, label=label)


def judge(tables: Tables) -> Figure:
    """The perplexities of held-out period paragraphs and of modern ones."""
    passages, row = read_table(tables.files.named("passages")).dropna(subset="nll"), tables.read("judge").iloc[0]
    sides = {name: passages[passages["system"] == name] for name in (PERIOD, MODERN)}
    values = {name: np.exp(side["nll"] / side["tokens"]) for name, side in sides.items()}
    bins = np.geomspace(min(map(min, values.values())), 1.001 * max(map(max, values.values())), 30)
    figure = new_figure(2.6)
    axes = figure.subplots()
    for (name, own), colour in zip(values.items(), COLOURS, strict=False):
        label, shares = f"{_LOOKS[name][0]} ({len(own):,})", np.full(len(own), 1 / len(own))
        axes.hist(own, bins.tolist(), weights=shares, color=colour, alpha=0.55, label=label)
    axes.set(xscale="log", xlabel="Perplexity under the judge", ylabel="Share of paragraphs")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    interval = f" (95% interval {row['auc_low']:.2f} to {row['auc_high']:.2f})" if np.isfinite(row["auc_low"]) else ""
    axes.set_title(f"AUC {row['auc']:.2f}{interval}", loc="left", fontsize=9)
    axes.legend()
    return figure


def depth(tables: Tables) -> Figure:
    """How far a single sample departs from its source: by the source's register, and with a heading."""
    parts = {name: rows for name in ("register", "heading") if len(rows := _rows(tables, f"depth_by_{name}"))}
    if not parts:
        raise NotApplicable("there are no held-out pairs, and `headed` is 0")
    heights = [rows[name].nunique() * (0.12 + 0.08 * rows["system"].nunique()) for name, rows in parts.items()]
    figure = new_figure(sum(heights) + 1.3)
    panels = figure.subplots(len(parts), sharex=True, height_ratios=heights, squeeze=False)[:, 0]
    for axes, (name, rows) in zip(panels, parts.items(), strict=True):
        forms, systems = sorted(set(rows[name])), list(dict.fromkeys(rows["system"]))
        for _, row in rows.iterrows():
            label, colour = _LOOKS[row["system"]]
            y = forms.index(row[name]) + 0.8 * ((systems.index(row["system"]) + 0.5) / len(systems) - 0.5)
            _point(axes, row, "depth", y, colour, MARKERS[list(_LOOKS).index(row["system"])], label)
        label_rows(axes, [f"heading {form}" if name == "heading" else form for form in forms])
    panels[-1].set(xlim=(-0.02, 1.02), xlabel="Transformation depth (0 is a copy), with 95% intervals")
    key = {label: line for axes in panels for line, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    figure.legend(key.values(), key.keys(), loc="outside lower center", ncols=4, handletextpad=0.2)
    return figure


def training(tables: Tables) -> Figure:
    """A panel for each adapter: the loss at each step, and on held-out pairs before and after."""
    if not len(rows := _rows(tables, "training")):
        raise NotApplicable("no adapter was trained")
    figure, adapters = new_figure(2.5), rows.groupby("adapter", sort=False)
    for axes, (name, own) in zip(figure.subplots(1, len(adapters), squeeze=False)[0], adapters, strict=True):
        steps, held_out = (own[own["split"] == split] for split in ("training", "held_out"))
        axes.plot(steps["step"], steps["loss"], color=COLOURS[0], lw=0.8, label="Training batch")
        axes.plot(held_out["step"], held_out["loss"], "s", color=COLOURS[1], ms=5, label="Held-out targets")
        axes.set_xlabel("Step")
        axes.set_title(str(name), fontsize=9)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    figure.axes[0].set_ylabel("Loss")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _rows(tables: Tables, name: str) -> pd.DataFrame:
    return read_table(tables.files.named(name))


FIGURES: tuple[Callable[[Tables], Figure], ...] = (evaluation, judge, depth, training)


def plot(tables: Files, figures: Files) -> None:
    """Write each of FIGURES under its function's name, as PNG and PDF."""
    Tables(tables).plot(FIGURES, figures)


if __name__ == "__main__":
    run_job(plot)
