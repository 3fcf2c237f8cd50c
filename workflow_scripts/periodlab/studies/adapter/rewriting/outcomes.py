"""What became of each passage: its text, its sentences' candidates, and a summary of many."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from periodlab.studies.adapter.rewriting.candidates import Candidate, Passage, count_words
from periodlab.studies.adapter.rewriting.selector import Choice
from periodlab.studies.adapter.rewriting.sentences import Piece, with_quotes_of

FATE_COLUMNS = (
    "passage",
    "sentence",
    "kind",
    "candidate",
    "fate",
    "detail",
    "relative_perplexity",
    "source",
    "rewrite",
)


@dataclass(frozen=True)
class Outcome:
    passage: Passage
    # Its sentences, or itself whole, each with its choice.
    parts: list[tuple[Piece, Choice]]

    @property
    def choices(self) -> list[Choice]:
        return [choice for _, choice in self.parts]

    @property
    def texts(self) -> list[tuple[str, str]]:
        """Each part as it was and as it is now."""
        return [
            (piece.original, self._framed(piece, choice.text) if choice.changed else piece.original)
            for piece, choice in self.parts
        ]

    @property
    def text(self) -> str:
        return " ".join(text for _, text in self.texts)

    @property
    def changed(self) -> bool:
        return any(choice.changed for choice in self.choices)

    @property
    def has_survivor(self) -> bool:
        return any(choice.chosen for choice in self.choices)

    @property
    def words_rewritten(self) -> int:
        return sum(count_words(choice.passage.text) for choice in self.choices if choice.changed)

    @property
    def first_sample(self) -> str:
        """Each part's first candidate, whatever its fate."""
        return " ".join(self._framed(piece, choice.candidates[0].text) for piece, choice in self.parts)

    @property
    def candidates(self) -> list[Candidate]:
        return [candidate for choice in self.choices for candidate in choice.candidates]

    def _framed(self, piece: Piece, text: str) -> str:
        return with_quotes_of(self.passage.text, f"{piece.before}{text}{piece.after}")


def fate_rows(outcomes: Sequence[Outcome]) -> Iterator[dict[str, object]]:
    """A row of FATE_COLUMNS for every candidate. Passages, sentences and candidates are counted from 1."""
    for place, outcome in enumerate(outcomes, 1):
        for sentence, choice in enumerate(outcome.choices, 1):
            facts = {"passage": place, "sentence": sentence, "kind": choice.passage.kind, "source": choice.passage.text}
            for number, candidate in enumerate(choice.candidates, 1):
                yield facts | vars(candidate) | {"candidate": number, "rewrite": candidate.text}


def summary(outcomes: Sequence[Outcome]) -> str:
    """One sentence on what was rewritten, and on why the rest was not."""
    choices = [choice for outcome in outcomes for choice in outcome.choices]
    text = f"{sum(outcome.changed for outcome in outcomes):,} of {len(outcomes):,} passages rewritten"
    if in_sentences := len(choices) > len(outcomes):
        text += f" ({sum(choice.changed for choice in choices):,} of {len(choices):,} sentences)"
    unit = "sentences" if in_sentences else "passages"
    if copies := sum(bool(choice.chosen) and not choice.changed for choice in choices):
        text += f"; {unit} whose best candidate was a copy: {copies:,}"
    if left := [choice for choice in choices if not choice.chosen]:
        fates = Counter(candidate.fate for choice in left for candidate in choice.candidates)
        why = ", ".join(f"{count:,} {fate}" for fate, count in fates.most_common())
        text += f"; {unit} with no survivor: {len(left):,} (candidates: {why})"
    return text
