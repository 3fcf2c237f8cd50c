"""How a text is sampled and counted."""

from pathlib import Path

from pydantic import Field

from periodlab.config.base import ExistingPath, Settings


class Sample(Settings):
    """Which words of a text are measured."""

    words: int = Field(20_000, ge=100)
    """Words sampled from each text. A shorter text is used whole."""
    block_words: int = Field(250, ge=20)
    """The size of the blocks of whole sentences that make up a sample."""
    seed: int = 0
    """Decides which blocks are drawn."""
    min_words: int = Field(150, ge=1)
    """A text with fewer words is left out. Unless you set this, a calibration takes no text under 500 words."""


class Features(Settings):
    """What is counted. Counts made with different settings are never mixed."""

    sample: Sample = Sample()
    """Which words of a text are measured."""
    lists: ExistingPath = Path("resources/features.toml")
    """The function words, parts of speech, dependencies and aggregates."""
