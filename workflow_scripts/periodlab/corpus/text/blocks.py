"""A sample of normalised prose, as the measures receive it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Passage:
    """Whole sentences from one paragraph, on one line. It is parsed as a unit."""

    text: str
    # Ordered, disjoint character spans of direct speech; the rest is narration.
    speech: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True)
class Block:
    """Consecutive passages: the unit of sampling and of resampling."""

    passages: tuple[Passage, ...]
    words: int
    # The share of the text's words that come before this block.
    offset: float
    # Counted from 1; all of a text without headings is chapter 1.
    chapter: int


@dataclass(frozen=True)
class SampledText:
    blocks: tuple[Block, ...]
    words: int
    # True when the text was too short to sample and all of it is here.
    whole: bool
    # Hashes by which copies of one text are recognised, whatever their format.
    sketch: tuple[int, ...]
