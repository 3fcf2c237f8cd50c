"""The job that plots the adapter beside the period study's prompts."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from periodlab.core.job import Files, run_job
from periodlab.report.map import Arrow, Map, group_places
from periodlab.report.plotting import NotApplicable
from periodlab.report.style import GREY, label_rows, lane, new_figure, plot_estimates
from periodlab.stats.verdicts import CLEAR
from periodlab.studies.period.figures.plot_map import backdrop
from periodlab.studies.period.figures.plot_scale import plot_scale
from periodlab.studies.period.figures.scored_tables import ScoredTables


def joined_map(tables: ScoredTables) -> Map:
    """An arrow from the control novels to their rewrites, and to the same stories under each prompt."""
    novels, rows = backdrop(tables), tables.read("arrival").rename(columns={"condition": "label"})
    places = {
        name: replace(place, colour=tables.look(name)["color"])
        for name, place in zip(rows["label"], group_places(rows, tables.name), strict=True)
    }
    if not (start := places.pop(tables.control, None)):
        raise NotApplicable("no control novel was scored")
    effects = tables.read("effects").query("scale == 'position'")
    clear = set(effects["condition"][(effects["control"] == tables.control) & effects["verdict"].isin(CLEAR)])
    return Map(novels, [start], [Arrow(start, end, name in clear) for name, end in places.items()])


def plot_map(tables: ScoredTables) -> Figure:
    return joined_map(tables).draw()


def plot_map_narrow(tables: ScoredTables) -> Figure:
    return joined_map(tables).draw(narrow=True)


def plot_gains(tables: ScoredTables) -> Figure:
    """Each condition's paired gain over the control, by workflow."""
    rows = tables.results("paired", "difference")
    if (rows := rows[(rows["scale"] == "position") & (rows["control"] == tables.control)]).empty:
        raise NotApplicable("no novel was scored under two conditions")
    workflows, conditions = sorted(set(rows["workflow"])), sorted(set(rows["condition"]))
    figure, (axes,) = new_figure(1.2 + 0.18 * len(workflows) * len(conditions))
    shares = tables.scores.groupby(["workflow", "condition"])["share_rewritten"].mean().to_dict()
    for (workflow, condition), row in rows.groupby(["workflow", "condition"]):
        y, share = workflows.index(workflow) + lane(condition, conditions, 0.9), shares[workflow, condition]
        plot_estimates(axes, row, "difference", y, **tables.look(condition))
        note = f"n = {row['pairs'].item():.0f}" + (f", {share:.0%} of words rewritten" if np.isfinite(share) else "")
        axes.text(1.01, y, note, transform=axes.get_yaxis_transform(), va="center", fontsize=8, color=GREY)
    label_rows(axes, [tables.label(name) for name in workflows], [0])
    axes.set_xlabel(f"Gain in position over {tables.label(tables.control)}, with confidence intervals")
    tables.legend(figure, rows.assign(group=""))
    return figure


def plot(tables: Files, labels: dict[str, str], control: str, planned: list[str], adapter: str, figures: Files) -> None:
    """Write `map`, `map_narrow`, `scale` and `gains`. `adapter` is the condition of the rewrites."""
    own = ScoredTables(tables, labels, control, planned, adapter)
    own.plot((plot_map, plot_map_narrow, plot_scale, plot_gains), figures)


if __name__ == "__main__":
    run_job(plot)
