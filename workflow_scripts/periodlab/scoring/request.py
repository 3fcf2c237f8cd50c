"""What the command asks of the job that scores."""

from dataclasses import dataclass, field
from pathlib import Path

from periodlab.scoring.outputs import Outputs


@dataclass(frozen=True)
class Request:
    outputs: Outputs = field(default_factory=Outputs)
    # The columns of a table that hold the stories, the label to compare by, and the premise.
    text: str = ""
    by: str = ""
    pair: str = ""
    # The features whose lines are wanted, by their keys, and any words to be sought.
    lines: list[str] = field(default_factory=list)
    # Count every word of a long text, not a sample.
    whole: bool = False
    # The words that are later than the scale's period, where a list is known to suit it.
    lexicon: Path | None = None
