"""Figures of the adapter beside the period study's prompts."""

import numpy as np
from matplotlib.figure import Figure

from periodlab.core.job import Files, run_job
from periodlab.report.axes import label_rows
from periodlab.report.style import GREY, new_figure
from periodlab.studies.period.figures.finished_tables import NotApplicable, Tables
from periodlab.studies.period.figures.plot_scale import scale


def gains(tables: Tables) -> Figure:
    """Each condition's paired gain over the control, by workflow."""
    rows = tables.read("paired").dropna(subset="difference")
    rows = rows[(rows["scale"] == "position") & (rows["control"] == tables.control)]
    if rows.empty:
        raise NotApplicable("no novel was scored under two conditions")
    workflows, conditions = sorted(set(rows["workflow"])), sorted(set(rows["condition"]))
    figure = new_figure(1.2 + 0.2 * len(workflows) * len(conditions))
    axes, shares = figure.subplots(), tables.scores.groupby(["workflow", "condition"])["share_rewritten"].mean()
    for _, row in rows.iterrows():
        lane = (conditions.index(row["condition"]) + 0.5) / len(conditions) - 0.5
        y, look = workflows.index(row["workflow"]) + 0.9 * lane, tables.look("", row["condition"])
        axes.plot([row["low"], row["high"]], [y, y], color=look["color"], lw=1.2)
        axes.plot(row["difference"], y, ms=5, **look)
        share = shares[row["workflow"], row["condition"]]
        note = f"n = {row['pairs']:.0f}" + (f", {share:.0%} of words rewritten" if np.isfinite(share) else "")
        axes.text(1.01, y, note, transform=axes.get_yaxis_transform(), va="center", fontsize=8, color=GREY)
    label_rows(axes, [tables.label(name) for name in workflows])
    axes.axvline(0, color=GREY, lw=0.8)
    axes.set_xlabel(f"Gain in position over {tables.label(tables.control)}, with confidence intervals")
    tables.legend(figure, rows.assign(group=""))
    return figure


def plot(tables: Files, labels: dict[str, str], control: str, figures: Files) -> None:
    """Write `scale` and `gains`, as PNG and PDF."""
    Tables(tables, labels, control).plot((scale, gains), figures)


if __name__ == "__main__":
    run_job(plot)
