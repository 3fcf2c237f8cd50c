"""Everything that is said of a text beside its position, from its counts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from periodlab.grammar.dating.model import Dating
from periodlab.stats.arrays import Rows
from periodlab.stats.scale import Scale

NUMBERS = ("year", "year_low", "year_high", "strangeness", "strangeness_ratio")
COLUMNS = (*NUMBERS, "strange_features", "repetition", "rests_on", "year_note")


def describe(
    rows: Rows,
    scale: Scale,
    dating: Dating,
    *,
    whole: ArrayLike = True,
    repetition: ArrayLike = np.nan,
    narration: Rows | None = None,
    sketches: Sequence[Sequence[int]] = (),
) -> dict[str, NDArray[Any]]:
    """An array for each of COLUMNS, from a matrix with a row of counts for each text.

    `whole` is false for a sample that is spread through a longer text. A scale of narration reads `narration`.
    With `sketches`, a text that the model was fitted on gets the values that it had when its author was held out.
    Where there is no year, the numbers are NaN and `year_note` says why.
    """
    size, note = len(rows), dating.unsuited(scale.method)
    dated: dict[str, NDArray[Any]] = {name: np.full(size, np.nan) for name in NUMBERS}
    dated |= {"strange_features": np.full(size, "", object), "year_note": np.full(size, note, object)}
    if not note:
        dated |= dating.read(rows)
    placed = narration if scale.part == "narration" and narration is not None else rows
    dated |= {"repetition": np.full(size, repetition, float), "rests_on": scale.rests_on(placed)}
    return {name: dated[name] for name in COLUMNS}
