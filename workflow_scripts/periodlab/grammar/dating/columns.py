"""Everything that is said of a text beside its position, from its counts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from periodlab.core.array_cache import Arrays
from periodlab.grammar.dating.model import NUMBERS, Dating
from periodlab.stats.arrays import Rows
from periodlab.stats.scale import Scale

__all__ = ["COLUMNS", "NUMBERS", "describe"]

COLUMNS = (*NUMBERS, "strange_features", "repetition", "rests_on", "year_note")
# Under this, the earliest and the latest texts are dated over 15 years too near the middle.
_SHORT_TOKENS = 750


def describe(
    rows: Rows,
    scale: Scale,
    dating: Dating,
    *,
    whole: ArrayLike = True,
    repetition: ArrayLike = np.nan,
    narration: Rows | None = None,
    sketches: Sequence[Sequence[int]] = (),
) -> Arrays:
    """An array for each of COLUMNS, from a matrix with a row of counts for each text.

    `whole` is false for a sample that is spread through a longer text. A scale of narration reads `narration`.
    With `sketches`, a text that the model was fitted on gets the values that it had when its author was held out.
    Where there is no year, the numbers are NaN and `year_note` says why.
    """
    size = len(rows)
    if reason := dating.unsuited(scale.method):
        found: Arrays = {name: np.full(size, np.nan) for name in NUMBERS}
        found |= {"strange_features": np.full(size, "", object), "year_note": np.full(size, reason, object)}
    else:
        found = dating.read(rows, whole) | {"year_note": _notes(rows, dating)}
        novel = dating.recognise(sketches)
        known = np.flatnonzero(novel >= 0)
        for name in (*NUMBERS, "strange_features"):
            found[name][known] = dating.novels[name][novel[known]]
        found["year_note"][known[np.isfinite(found["year"][known])]] = ""
    placed = narration if scale.part == "narration" and narration is not None else rows
    found |= {"repetition": np.full(size, repetition, float), "rests_on": scale.rests_on(placed)}
    return {name: found[name] for name in COLUMNS}


def _notes(rows: Rows, dating: Dating) -> np.ndarray:
    notes = np.full(len(rows), "", object)
    if len(dating.curves) > 1:
        notes[~dating.has_extras(rows)] = "counted by an earlier release, so the year rests on fewer features"
    notes[rows[:, 0] < _SHORT_TOKENS] = "so short a text is dated too near the middle years; go by the interval"
    notes[rows[:, 0] < dating.min_tokens] = f"no year: that takes at least {dating.min_tokens:,} words"
    return notes
