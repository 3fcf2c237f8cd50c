"""Numbers and lists as a sentence gives them, on a page or in a terminal."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Sentence:
    # The answer, which a page sets in bold, and what follows it.
    head: str
    rest: str

    def __str__(self) -> str:
        return self.head + self.rest


def paragraphs(texts: Iterable[str]) -> str:
    """For a terminal or a text file."""
    return "\n".join(textwrap.fill(text, 100, break_on_hyphens=False) + "\n" for text in texts)


def decimal(value: float, places: int = 2, sign: str = "") -> str:
    """With a true minus, and no sign before a zero."""
    return f"{value:{sign if round(value, places) else ''}z,.{places}f}".replace("-", "−")


def signed(value: float, places: int = 2) -> str:
    return decimal(value, places, "+")


def percent(share: float) -> str:
    return f"{decimal(100 * share, 0)}%"


def counted(count: float, one: str, many: str = "") -> str:
    return f"{decimal(count, 0)} {one if count == 1 else many or one + 's'}"


def listed(items: Iterable[object]) -> str:
    *first, last = map(str, items)
    return f"{', '.join(first)} and {last}" if first else last


def interval(low: float, high: float, confidence: float, places: int = 2) -> str:
    return f"{100 * confidence:g}% interval {decimal(low, places)} to {decimal(high, places)}"


def p_value(p: float, comparisons: int = 1, bound: bool = False) -> str:
    """`p` is already adjusted for the comparisons. `bound` says that the true one may be smaller."""
    number = "< 0.0001" if p < 0.0001 else f"{'≤' if bound else '='} {p:.2g}"
    return f"p {number}" + (f", allowing for {comparisons:,} comparisons" if comparisons > 1 else "")
