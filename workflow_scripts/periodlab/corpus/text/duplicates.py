"""Recognising copies of one text from their sketches."""

from collections import defaultdict
from collections.abc import Sequence

SKETCH_SIZE = 64
# Formats of one book share nearly all of their phrases, and revised editions many; two books share almost none.
MIN_RESEMBLANCE = 0.3
# A phrase that many different texts share is a commonplace. Capping its list keeps the search linear.
MAX_HOLDERS = 20


def resemblance(first: Sequence[int], second: Sequence[int]) -> float:
    """Estimate the Jaccard index of two sets from the lowest hashes of each (Broder, 1997)."""
    lowest = sorted({*first, *second})[:SKETCH_SIZE]
    return len(set(first).intersection(second, lowest)) / len(lowest)


def find_duplicates(sketches: Sequence[Sequence[int]]) -> dict[int, int]:
    """Map the index of each copy to the index of the first text of its kind."""
    holders: defaultdict[int, list[int]] = defaultdict(list)
    copies: dict[int, int] = {}
    for index, sketch in enumerate(sketches):
        candidates = sorted({other for value in sketch for other in holders[value]})
        for other in candidates:
            if resemblance(sketch, sketches[other]) >= MIN_RESEMBLANCE:
                copies[index] = other
                break
        else:
            for value in sketch:
                if len(holders[value]) < MAX_HOLDERS:
                    holders[value].append(index)
    return copies
