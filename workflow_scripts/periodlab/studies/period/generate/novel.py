"""A novel as it is written: its passages, and a tally of what they took."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from periodlab.core.files import write_text
from periodlab.studies.period.generate.briefs import Labels

# `trimmed`: long enough, but its last reply broke off, so it ends at the last whole sentence.
Status = Literal["complete", "trimmed", "failed"]
Event = Literal[
    "requests",
    "continuations",
    "retries",
    "truncations",
    "refusals",
    "empty",
    "loops",
    "short",
    "overflows",
    "trimmed_notes",
    "failed_notes",
    "removed_words",
    "prompt_tokens",
    "completion_tokens",
    "unknown_usage",
]


@dataclass(frozen=True)
class Passage:
    chapter: int
    status: Status
    # Empty if the passage failed.
    paragraphs: list[str]


@dataclass
class Novel:
    labels: Labels
    seed: int
    requested_words: int
    requested_passages: int
    # The models that answered, or else the one that was asked.
    models: list[str] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    tally: Counter[Event] = field(default_factory=Counter)
    excluded: str = ""

    @property
    def model(self) -> str:
        return " + ".join(sorted(self.models))


def save_novels(path: Path, novels: list[Novel]) -> None:
    write_text(path, TypeAdapter(list[Novel]).dump_json(novels).decode())


def load_novels(path: Path) -> list[Novel]:
    return TypeAdapter(list[Novel]).validate_json(path.read_bytes())
