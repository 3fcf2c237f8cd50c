"""Whether the opening of a book stands for the book."""

from collections.abc import Iterator, Sequence

import numpy as np

from periodlab.stats.arrays import Floats, Indices
from periodlab.stats.jackknife import mean_of_pairs
from periodlab.studies.simulation.compare.text_groups import Group
from periodlab.studies.simulation.embed.vectors import Vectors

_BLOCK_ROWS = 512


def check_openings(
    whole: Vectors, opening: Vectors, rest: Vectors, units: Indices, genres: Sequence[Group], confidence: float
) -> Iterator[dict[str, object]]:
    """A row for each genre, on its books that have a rest. Other books are those of the genre by other authors."""
    for genre in genres:
        if not len(rows := genre.rows[rest.present[genre.rows]]):
            continue
        first, after, unit = opening.values[rows], rest.values[rows], units[rows]
        to_whole, to_rest = (np.einsum("ij,ij->i", first, other, dtype=float) for other in (whole.values[rows], after))
        row: dict[str, object] = {"genre": genre.genre, "books": len(rows)}
        for name, values in (("to_whole", to_whole), ("to_rest", to_rest)):
            row |= {name: values.mean(), f"{name}_sd": values.std(ddof=1) if len(rows) > 1 else np.nan}
        if len(set(unit)) > 1:
            row |= _against_others(first, after, unit, to_rest, confidence)
        yield row


def _against_others(
    first: np.ndarray, after: np.ndarray, unit: Indices, to_rest: Floats, confidence: float
) -> dict[str, object]:
    by_opening, by_rest, pairs, best = np.zeros((4, len(unit)))
    for start in range(0, len(unit), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        other, products = unit[block, None] != unit, (first[block] @ after.T).astype(float)
        by_opening[block], pairs[block] = (products * other).sum(axis=1), other.sum(axis=1)
        by_rest += (products * other).sum(axis=0)
        best[block] = np.where(other, products, -np.inf).max(axis=1)

    def by_unit(values: Floats) -> Floats:
        return np.asarray(np.bincount(unit, values), float)

    books = by_unit(np.ones(len(unit)))
    own = mean_of_pairs(to_rest.sum(), len(unit), by_unit(to_rest), books, books > 0)
    others = mean_of_pairs(by_opening.sum(), pairs.sum(), by_unit(by_opening + by_rest), by_unit(2 * pairs), books > 0)
    low, high = (own - others).interval(confidence)
    lead = {"lead": own.value - others.value, "low": low, "high": high}
    return {"to_others": others.value, **lead, "finds_own_book": (to_rest > best).mean()}
