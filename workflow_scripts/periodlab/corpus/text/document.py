"""A text as every reader returns it."""

from dataclasses import dataclass
from typing import NamedTuple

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

    @property
    def body(self) -> list[Paragraph]:
        return [paragraph for paragraph in self.paragraphs if not paragraph.heading]
