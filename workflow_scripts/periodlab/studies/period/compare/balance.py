"""What else differs between a calibration's two sides: year, length, dialogue and genre."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from periodlab.config.calibration import Calibration
from periodlab.core.errors import UserError
from periodlab.core.tables import NOT_APPLICABLE, Row
from periodlab.grammar.calibration.sides import Sides, choose_sides
from periodlab.grammar.counts import Counts
from periodlab.stats.arrays import ratio, squares

_COLUMNS = "variant measure genre period modern period_sd modern_sd difference missing note"


def balance_table(counts: Counts, calibrations: Mapping[str, Calibration]) -> pd.DataFrame:
    """One set of rows for each different choice of texts, under the first variant that makes it."""
    rows: list[Row] = []
    seen = set()
    for name, calibration in calibrations.items():
        try:
            sides = choose_sides(counts, calibration)
        except UserError as error:
            rows.append({"variant": name, "note": f"{NOT_APPLICABLE}{error}"})
            continue
        choice = (sides.rows.tobytes(), sides.period.tobytes())
        if choice not in seen:
            seen.add(choice)
            rows += [{"variant": name} | row for row in _measures(counts.texts.iloc[sides.rows], sides)]
    return pd.DataFrame(rows, columns=_COLUMNS.split()).astype({"missing": "Int64"})


def _measures(texts: pd.DataFrame, sides: Sides) -> list[Row]:
    rows = [{"measure": name} | _compare(texts[name].astype(float), sides) for name in ("year", "words", "dialogue")]
    genres = texts["genre"].str.strip().str.casefold()
    # With no genre at all, one row still says so.
    for genre in sorted(set(genres) - {""}) or [""]:
        row = {"measure": "genre"} | _compare((genres == genre).astype(float).mask(genres == ""), sides)
        if "note" in row:
            return [*rows, row]
        rows.append(row | {"genre": genre})
    return rows


def _compare(values: pd.Series, sides: Sides) -> Row:
    """Means and SDs of author means, and the standardised difference, (a - b) / sqrt((sd_a^2 + sd_b^2) / 2)."""
    row: Row = {"missing": values.isna().sum()}
    authors = values.groupby(sides.unit).mean()
    a, b = (authors[side].dropna().to_numpy() for side in (sides.period, ~sides.period))
    if min(len(a), len(b)) < 2:
        side = 1 if len(a) < 2 else 0
        return row | {"note": f"{NOT_APPLICABLE}known for fewer than two authors on the side at {side}"}
    sds = np.sqrt([squares(own) / (len(own) - 1) for own in (a, b)])
    row |= {"period": a.mean(), "modern": b.mean(), "period_sd": sds[0], "modern_sd": sds[1]}
    return row | {"difference": float(ratio(a.mean() - b.mean(), np.sqrt((sds**2).mean())))}
