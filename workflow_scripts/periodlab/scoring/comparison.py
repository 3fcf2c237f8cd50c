"""Hands `--by` to the ranking and the map that a study uses. Only it needs pandas and matplotlib at every run."""

from collections.abc import Sequence

import pandas as pd

from periodlab.grammar.dating.model import Dating
from periodlab.scoring.labels import Grouping
from periodlab.scoring.scored import COLUMNS, Scored
from periodlab.studies.period.compare.ranking import Ranking, rank


def compare(scored: Sequence[Scored], grouping: Grouping) -> Ranking:
    columns = dict(grouping.columns)
    # Nobody calls a model a prefix.
    by = "group" if grouping.by.strip().casefold() in ("prefix", "suffix") else grouping.by
    labels = {f"label:{by}": columns.pop("label")}
    return rank(pd.DataFrame([one.cells for one in scored], columns=COLUMNS).assign(**columns, **labels), by)


def group_map(ranking: Ranking, dating: Dating) -> str:
    from periodlab.report.map import Map, group_places

    places = group_places(ranking.groups)
    alt = f"Each {ranking.by} among real novels, by year and strangeness. The table has the figures."
    return Map(pd.DataFrame(dating.backdrop()), places).html(alt) if any(place.known for place in places) else ""
