"""The rows that the evaluation's jobs hand to each other."""

from dataclasses import dataclass
from typing import Literal

PERIOD, MODERN = "period", "modern"
# The base model under the naive prompt. The other writers are the adapters, by their names.
NAIVE = "naive"
# The real targets of the held-out pairs, beside the adapters' attempts at them.
TARGETS = "targets"

# `table` is a row of evaluation.csv; the others serve the judge's test and the two tables of depth.
Trial = Literal["table", "judge", "register", "heading"]


@dataclass(frozen=True)
class Excerpt:
    """A real paragraph. `spare` is modern and period-compatible, but only tests the judge."""

    id: str
    role: Literal["period", "input", "spare"]
    book: str
    author_key: str
    text: str
    # A modern paragraph's group in its corpus, such as a genre.
    group: str = ""


@dataclass(frozen=True)
class Output:
    """What one system made of one source."""

    trial: Trial
    system: str
    id: str
    source: str
    text: str
    # The source's register, or whether its heading was `attached` or `removed`.
    form: str = ""
    fact_failure: bool | None = None
    # No candidate but a copy survived, so the text is the source.
    unchanged: bool | None = None
    # The share of its samples that ended before the cap on tokens.
    stopped: float | None = None


def system_name(writer: str, selected: bool) -> str:
    """What the table calls a writer's single sample or, if `selected`, its best of k."""
    stem = {"main": "adapter", "formal": "ablation"}.get(writer, writer)
    return f"{stem}_best" if selected else stem
