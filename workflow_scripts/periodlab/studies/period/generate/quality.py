"""One row for each novel: what was asked for, what was delivered, and what went wrong on the way."""

from dataclasses import fields
from typing import get_args

from periodlab.llm.replies.faults import repeated_words, words_in
from periodlab.studies.period.generate.assignments import Labels
from periodlab.studies.period.generate.novel import Event, Novel, Status

COUNTS = (
    "requested_words",
    "delivered_words",
    "requested_passages",
    *(f"{status}_passages" for status in get_args(Status)),
    *get_args(Event),
)
COLUMNS = (*(field.name for field in fields(Labels)), "model", "seed", *COUNTS, "repetition", "excluded")


def quality_row(novel: Novel) -> dict[str, object]:
    words = words_in([paragraph for passage in novel.passages for paragraph in passage.paragraphs])
    statuses = [passage.status for passage in novel.passages]
    return {
        **vars(novel.labels),
        "model": novel.model,
        # In hexadecimal with a prefix, or a spreadsheet would round it.
        "seed": hex(novel.seed),
        "requested_words": novel.requested_words,
        "delivered_words": len(words),
        "requested_passages": novel.requested_passages,
        **{f"{status}_passages": statuses.count(status) for status in get_args(Status)},
        **{event: novel.tally[event] for event in get_args(Event)},
        "repetition": round(repeated_words(words) / len(words), 4) if words else None,
        "excluded": novel.excluded,
    }
