"""The job that plots the adapter study: its systems, its judge, the depth of its rewrites and its training."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from periodlab.core.job import Files, run_job
from periodlab.report.plotting import NotApplicable, Tables
from periodlab.report.style import (
    ADAPTER,
    ANCHORS,
    GREY,
    GROUP,
    MARKERS,
    MODEL,
    OTHER_ADAPTERS,
    label_rows,
    lane,
    new_figure,
    plot_estimates,
)
from periodlab.studies.adapter.evaluation.excerpts import MODERN, PERIOD, TARGETS

_LOOKS = {
    PERIOD: ("Real period text", GROUP),
    TARGETS: ("Real targets", GROUP),
    MODERN: ("Raw modern text", GREY),
    "adapter": ("Adapter", ADAPTER),
    "dpo": ("Adapter + DPO", OTHER_ADAPTERS[0]),
    "ablation": ("One-register ablation", OTHER_ADAPTERS[1]),
    "naive": ("Naive prompt", MODEL),
}
_PANELS = {
    "position": "Position",
    "year": "Year",
    "strangeness_ratio": "Strangeness",
    "perplexity": "Perplexity",
    "length_ratio": "Length ratio",
    "copy_ratio": "Copy ratio",
    "fact_failures": "Fact failures",
    "unchanged": "Left unchanged",
    "anachronisms_per_1k": "Anachronisms\nper 1,000 words",
    "archaisms_per_1k": "Invented archaisms\nper 1,000 words",
}


def plot_evaluation(tables: Tables) -> Figure:
    """A panel for each measure, and a row for each system."""
    rows = tables.read("evaluation")
    looks = [_LOOKS[system.removesuffix("_best")] for system in rows["system"]]
    best = rows["system"].str.endswith("_best")
    names = [f"{name}, best of {k:.0f}" if b else name for (name, _), k, b in zip(looks, rows["k"], best, strict=True)]
    figure, panels = new_figure(3 * (0.17 * len(rows) + 0.7), 3, 4, sharey=True)
    shown = {measure: title for measure, title in _PANELS.items() if rows[measure].notna().any()}
    for axes in panels[len(shown) :]:
        axes.remove()
    for axes, (measure, title) in zip(panels, shown.items(), strict=False):
        for y, (_, colour) in enumerate(looks):
            plot_estimates(axes, rows.iloc[[y]], measure, y, color=colour, marker="D" if best[y] else "o")
        label_rows(axes, names, {"position": ANCHORS, "strangeness_ratio": (1,), "length_ratio": (1,)}.get(measure, ()))
        axes.set_title(title, fontsize=8)
        axes.xaxis.set_major_locator(MaxNLocator(2 if measure == "year" else 3))
        if measure == "position":
            axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 5]))
        elif measure in ("fact_failures", "unchanged", "copy_ratio"):
            axes.set(xlim=(-0.08, 1.08), xticks=[0, 0.5, 1])
            if measure != "copy_ratio":
                axes.xaxis.set_major_formatter(PercentFormatter(1))
        elif measure.endswith("_per_1k"):
            top = max(1.0, axes.get_xlim()[1])
            axes.set_xlim(-0.08 * top, top)
    inputs = rows.set_index("system")["passages"][MODERN]
    note = f"{inputs:,} paragraphs, 95% intervals. Each system's paragraphs are measured as one text."
    figure.supxlabel(note, fontsize=8, color=GREY)
    return figure


def plot_judge(tables: Tables) -> Figure:
    """The perplexities of held-out period paragraphs and of modern ones."""
    passages, row = tables.read("passages").dropna(subset="nll"), tables.read("judge").iloc[0]
    sides = {name: passages[passages["system"] == name] for name in (PERIOD, MODERN)}
    values = {name: np.exp(side["nll"] / side["tokens"]) for name, side in sides.items()}
    bins = np.geomspace(min(map(min, values.values())), 1.001 * max(map(max, values.values())), 30)
    figure, (axes,) = new_figure(2.6)
    for name, own in values.items():
        label, shares = f"{_LOOKS[name][0]} ({len(own):,})", np.full(len(own), 1 / len(own))
        axes.hist(own, bins.tolist(), weights=shares, color=_LOOKS[name][1], alpha=0.55, label=label)
    axes.set(xscale="log", xlabel="Perplexity under the judge", ylabel="Share of paragraphs")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    interval = f" (95% interval {row['auc_low']:.2f} to {row['auc_high']:.2f})" if np.isfinite(row["auc_low"]) else ""
    axes.set_title(f"AUC {row['auc']:.2f}{interval}", loc="left")
    axes.legend()
    return figure


def plot_depth(tables: Tables) -> Figure:
    """How far a single sample departs from its source: by the source's register, and with a heading."""
    parts = {name: rows for name in ("register", "heading") if len(rows := tables.read(f"depth_by_{name}"))}
    if not parts:
        raise NotApplicable("there are no held-out pairs, and `headed` is 0")
    heights = [rows[name].nunique() * (0.12 + 0.08 * rows["system"].nunique()) for name, rows in parts.items()]
    figure, panels = new_figure(sum(heights) + 1.3, len(parts), sharex=True, height_ratios=heights)
    for axes, (name, rows) in zip(panels, parts.items(), strict=True):
        forms, systems = sorted(set(rows[name])), list(rows["system"].unique())
        for system in systems:
            own, (label, colour) = rows[rows["system"] == system], _LOOKS[system]
            y, marker = own[name].map(forms.index) + lane(system, systems), MARKERS[list(_LOOKS).index(system)]
            plot_estimates(axes, own, "depth", y, color=colour, marker=marker, label=label)
        label_rows(axes, [f"heading {form}" if name == "heading" else form for form in forms])
    panels[-1].set(xlim=(-0.02, 1.02), xlabel="Transformation depth (0 is a copy), with 95% intervals")
    key = {label: line for axes in panels for line, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    figure.legend(key.values(), key.keys(), loc="outside lower center", ncols=4, handletextpad=0.2)
    return figure


def plot_training(tables: Tables) -> Figure:
    """A panel for each adapter: the loss at each step, and on held-out pairs before and after."""
    if (rows := tables.read("training")).empty:
        raise NotApplicable("no adapter was trained")
    figure, panels = new_figure(2.5, 1, rows["adapter"].nunique())
    for axes, (name, own) in zip(panels, rows.groupby("adapter", sort=False), strict=True):
        steps, held_out = (own[own["split"] == split] for split in ("training", "held_out"))
        axes.plot(steps["step"], steps["loss"], color=ADAPTER, lw=0.8, label="Training batch")
        axes.plot(held_out["step"], held_out["loss"], "s", color="black", ms=5, label="Held-out targets")
        axes.set(xlabel="Step", title=name)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    panels[0].set_ylabel("Loss")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def plot(tables: Files, figures: Files) -> None:
    """Write the figures `evaluation`, `judge`, `depth` and `training`."""
    Tables(tables).plot((plot_evaluation, plot_judge, plot_depth, plot_training), figures)


if __name__ == "__main__":
    run_job(plot)
