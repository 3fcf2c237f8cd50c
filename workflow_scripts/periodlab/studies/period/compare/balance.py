"""What else differs between a calibration's two sides: year, length, dialogue and genre."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from periodlab.config.calibration import Calibration
from periodlab.core.errors import UserError
from periodlab.core.tables import NOT_APPLICABLE
from periodlab.grammar.calibration.sides import Sides, choose_sides
from periodlab.grammar.counts import Counts
from periodlab.stats.arrays import Floats, ratio, squares

_COLUMNS = [
    "variant",
    "measure",
    "genre",
    "period",
    "modern",
    "period_sd",
    "modern_sd",
    "difference",
    "missing",
    "note",
]


def balance_table(counts: Counts, calibrations: Mapping[str, Calibration]) -> pd.DataFrame:
    """One set of rows for each different choice of texts, under the first variant that makes it."""
    rows: list[dict[str, Any]] = []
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
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"missing": "Int64"})


def _measures(texts: pd.DataFrame, sides: Sides) -> Iterator[dict[str, Any]]:
    for measure in ("year", "words", "dialogue"):
        yield {"measure": measure} | _compare(texts[measure].to_numpy(np.float64, na_value=np.nan), sides)
    genres = texts["genre"].str.strip().str.casefold()
    # With no genre at all, one row still says so.
    for genre in sorted(set(genres) - {""}) or [""]:
        row = {"measure": "genre"} | _compare(np.where(genres == "", np.nan, genres == genre), sides)
        if "note" in row:
            yield row
            return
        yield row | {"genre": genre}


def _compare(values: Floats, sides: Sides) -> dict[str, Any]:
    """Means and SDs of author means, and the standardised difference, (a - b) / sqrt((sd_a^2 + sd_b^2) / 2)."""
    known = ~np.isnan(values)
    means = ratio(sides.unit_means(np.nan_to_num(values)), sides.unit_means(known.astype(float)))
    row: dict[str, Any] = {"missing": (~known).sum()}
    for name, side in (("period", sides.period), ("modern", ~sides.period)):
        authors = means[side & ~np.isnan(means)]
        if len(authors) < 2:
            return {
                "missing": row["missing"],
                "note": f"{NOT_APPLICABLE}known for fewer than two authors on the {name} side",
            }
        row |= {name: authors.mean(), f"{name}_sd": float(np.sqrt(squares(authors) / (len(authors) - 1)))}
    pooled = np.sqrt((row["period_sd"] ** 2 + row["modern_sd"] ** 2) / 2)
    return row | {"difference": float(ratio(row["period"] - row["modern"], pooled))}
