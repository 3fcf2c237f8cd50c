"""A text as every reader returns it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from periodlab.corpus.text.removal import Removed, account

# Readers pass on plain text with blank lines between paragraphs, and put this before what the source calls a heading.
HEADING = "\ufdd0"


class Paragraph(NamedTuple):
    # As the source spells it, with the source's line breaks.
    text: str
    heading: bool
    # Counted from 1.
    chapter: int


@dataclass(frozen=True)
class Document:
    paragraphs: tuple[Paragraph, ...]
    # All that the source has and `body` lacks, the headings included.
    removed: Removed = field(default_factory=Removed, compare=False)

    @property
    def body(self) -> list[Paragraph]:
        return [paragraph for paragraph in self.paragraphs if not paragraph.heading]

    def account(self) -> dict[str, Any]:
        return account(self.removed.words(), sum(len(paragraph.text.split()) for paragraph in self.body))
