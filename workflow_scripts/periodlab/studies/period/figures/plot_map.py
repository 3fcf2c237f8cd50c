"""The job that draws the study's map, and its ranking by a label."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from periodlab.core.job import Files, run_job
from periodlab.report.map import MAX_NAMED_GROUPS, Arrow, Map, Place, Rank, group_places
from periodlab.report.plotting import NotApplicable
from periodlab.report.style import ANCHORS, GROUP, MODEL, ends_of, label_rows, new_figure, plot_estimates, row_height
from periodlab.studies.period.compare.ranking import label_column
from periodlab.studies.period.figures.scored_tables import MEASURES, ScoredTables
from periodlab.studies.period.finding import FEW_WORKFLOWS, Findings, Move

COORDINATES = ["year", "strangeness_ratio"]
_SOME_REPETITION = 0.02


@dataclass(frozen=True)
class StudyTables(ScoredTables):
    # The label that texts are ranked by, and whether the config asks for that beside any conditions.
    by: str = "group"
    asked: bool = False

    def ranking_colour(self, ranking: pd.DataFrame) -> str:
        names = self.scores[label_column(self.scores, self.by)].astype(str).str.casefold()
        ranked = self.scores[names.isin(ranking["label"].str.casefold())]
        return MODEL if len(ranked) and ranked["model"].notna().all() else GROUP


def backdrop(tables: ScoredTables) -> pd.DataFrame:
    if tables.scores["year"].isna().all():
        raise NotApplicable(next(iter(tables.scores["year_note"].dropna()), "no text has a year"))
    return tables.read("backdrop")


def study_map(tables: StudyTables) -> Map:
    """An arrow for each move, the groups of any ranking, and each model that wrote outside a workflow."""
    novels, found = backdrop(tables), Findings.read(*map(tables.read, ("effects", "paired", "across_workflows")))
    groups, ranking = [], tables.read("ranking")
    if tables.asked or not found.moves:
        groups = group_places(ranking, tables.name, tables.ranking_colour(ranking))
    ranked = set(ranking["label"].str.casefold()) if groups else set()
    outside = tables.scores[tables.scores["workflow"] == ""].groupby("model")[COORDINATES].mean()
    outside = outside[~outside.index.astype(str).str.casefold().isin(ranked)].sort_values("year")
    key = "Another model" if found.moves else "A model"
    models = [
        Place(tables.name(name) * (index < MAX_NAMED_GROUPS), year, ratio, colour=MODEL, rank="minor", key=key)
        for index, (name, year, ratio) in enumerate(outside.itertuples())
    ]
    return Map(novels, groups + models, _arrows(tables, found))


def _arrows(tables: ScoredTables, found: Findings) -> list[Arrow]:
    """The leading move stands out, with its texts. Of many, the average stands for them."""
    lead, few = found.lead, len(found.moves) <= FEW_WORKFLOWS
    moves = found.moves + ([lead] if lead and not few and len(lead.workflows) > 1 else [])
    main = found.parts_of(lead) if lead and few else [lead]
    arrows, controls = list[Arrow](), dict[tuple[str, ...], Place]()
    for move in sorted(moves, key=lambda move: move not in main):
        if not all(scale in move.scales for scale in COORDINATES):
            continue
        rank: Rank = "main" if move in main and len(main) == 1 else "plain" if few and move in main else "minor"
        place = partial(_place, tables, move, rank)
        writer = tables.name(move.workflows[0]) if len(move.workflows) == 1 else f"All {move.parts} workflows"
        start, end = place(move.control, "control_mean", writer), place(move.condition, "mean", writer)
        # Colour tells the conditions apart, so a workflow is named once: among many, beside its control.
        if rank != "main" and move.workflows not in controls and len(controls) < MAX_NAMED_GROUPS:
            start, end = (start, replace(end, label=writer)) if few else (replace(start, label=writer), end)
        start = controls.setdefault(move.workflows, start)
        arrows.append(Arrow(start, end, move.clear))
    return arrows


def _place(tables: ScoredTables, move: Move, rank: Rank, condition: str, column: str, writer: str) -> Place:
    year, ratio = (move.scales[scale][column] for scale in COORDINATES)
    name = tables.name(condition)
    place = Place("", year, ratio, colour=tables.look(condition)["color"], rank=rank, key=name)
    if rank != "main":
        return place
    texts = move.texts(tables.scores, condition)[COORDINATES].dropna() if len(move.workflows) == 1 else None
    return replace(place, label=f"{writer}\n{name}", texts=() if texts is None else texts.to_numpy().tolist())


def plot_map(tables: StudyTables) -> Figure:
    return study_map(tables).draw()


def plot_map_narrow(tables: StudyTables) -> Figure:
    return study_map(tables).draw(narrow=True)


def plot_ranking(tables: StudyTables) -> Figure:
    """Each value of the label on each measure, with its interval."""
    if (every := tables.read("ranking")).empty:
        raise NotApplicable(f"no text has a {tables.by}")
    rows, colour = every.loc[ends_of(list(every.index))], tables.ranking_colour(every)
    titles = {
        name: title for name, title in (MEASURES | {"repetition": "Repetition"}).items() if rows[name].notna().any()
    }
    if not rows["repetition"].max() > _SOME_REPETITION:
        titles.pop("repetition", None)
    figure, panels = new_figure(1.0 + row_height(len(rows)) * len(rows), 1, len(titles), sharey=True)
    for axes, (measure, title) in zip(panels, titles.items(), strict=True):
        plot_estimates(axes, rows, measure, np.arange(len(rows)), color=colour)
        names = [tables.label(name, 30 if len(rows) <= 12 else 60) for name in rows["label"]]
        label_rows(axes, names, {"position": ANCHORS, "strangeness_ratio": (1,)}.get(measure, ()))
        axes.set_title(title)
        axes.tick_params(labelsize=8)
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10], integer=measure == "year"))
        if measure == "repetition":
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    cut = f" These are the first and last of {len(every):,} groups." * (len(rows) < len(every))
    figure.supxlabel("Position 0 is “{}” and 1 is “{}”.".format(*tables.ends) + cut, fontsize=8, wrap=True)
    return figure


def plot(tables: Files, labels: dict[str, str], control: str, planned: list[str], by: str, figures: Files) -> None:
    """Write `map`, `map_narrow` for phones, and `ranking`. `by` is the label that the config compares by, or ""."""
    own = StudyTables(tables, labels, control, planned, by=by or "group", asked=bool(by))
    own.plot((plot_map, plot_map_narrow, plot_ranking), figures)


if __name__ == "__main__":
    run_job(plot)
