"""The account of what cleaning takes out of a text. Nothing is removed without an entry in it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from periodlab.core.tables import write_rows

Kind = Literal[
    "licence", "credits", "front and back matter", "contents", "headings", "notes", "page marks", "site matter", "chat",
    "code",
]  # fmt: skip

# Users are told of a text that loses more than this share of its words, not counting a licence.
NOTABLE_SHARE = 0.03
# A title alone is over that share of a very short text.
NOTABLE_WORDS = 10
COLUMNS = ("removed_words", "removed_share", "removed_as")
_WORD = re.compile(r"[^\W_][^\s—]*")


@dataclass
class Removed:
    pieces: list[tuple[Kind, str]] = field(default_factory=list)

    def add(self, kind: Kind, text: str) -> str:
        """Returns nothing, as a string, so that it can stand in the place of what went."""
        if text := text.strip():
            self.pieces.append((kind, text))
        return ""

    def cut(self, kind: Kind, pattern: re.Pattern[str], text: str, replacement: str = "") -> str:
        return pattern.sub(lambda match: self.add(kind, match[0]) + replacement, text)

    def words(self) -> dict[str, int]:
        """The number of words of each kind, the most first."""
        words: Counter[str] = Counter()
        for kind, text in self.pieces:
            words[kind] += len(_WORD.findall(text))
        return dict((+words).most_common())


def itemised(removed: Mapping[str, int]) -> str:
    """Such as `licence 2,950; headings 84`."""
    return "; ".join(f"{kind} {words:,}" for kind, words in removed.items())


def account(removed: Mapping[str, int], kept_words: int) -> dict[str, Any]:
    """One text's cells under `COLUMNS`. The number and the share leave out any licence."""
    words = sum(words for kind, words in removed.items() if kind != "licence")
    return dict(zip(COLUMNS, (words, words / max(1, words + kept_words), itemised(removed)), strict=True))


def warning(cells: Mapping[Any, Any]) -> str:
    """What to tell the user of a text with this account, if anything."""
    words, share, kinds = (cells.get(column) or 0 for column in COLUMNS)
    notable = share > NOTABLE_SHARE and words >= NOTABLE_WORDS
    return f"{share:.0%} of its words were removed ({kinds})" if notable else ""


def warnings(rows: Iterable[Mapping[Any, Any]]) -> list[str]:
    """A line for each text that lost much, the worst first."""
    ranked = sorted(filter(warning, rows), key=lambda row: -row["removed_share"])
    return [f"{row['id']}: {warning(row)}" for row in ranked]


def write_accounts(path: Path, rows: list[dict[Any, Any]]) -> None:
    """Save each text's `id` and account, and say which lost much."""
    write_rows(path, ("id", *COLUMNS), rows)
    if lines := warnings(rows):
        print(f"Cleaning took over {NOTABLE_SHARE:.0%} of the words from {len(lines)} of the texts; {path} lists all")
        print(*(f"  {line}" for line in lines[:5]), sep="\n")
