"""Entailment both ways, a sentence at a time: one score for a paragraph hides a single added or dropped fact."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from periodlab.config.models import Device
from periodlab.config.rewriting import Entailment
from periodlab.core.progress import Progress
from periodlab.corpus.text.normalise import COMMON_CHARACTERS
from periodlab.corpus.text.sentences import SENTENCE_END
from periodlab.llm.scores import Scores
from periodlab.llm.weights import Weights, find_weights

if TYPE_CHECKING:
    from periodlab.studies.adapter.facts.classifier import Classifier

# In words. Together they fit the usual window of 512 tokens, with room for rare words.
MAX_CLAIM, MAX_PREMISE = 80, 220
# A shorter sentence, such as "Alas!", says nothing on its own and is joined to its neighbour.
MIN_CLAIM = 5

_CLAIM_END = re.compile(rf"{SENTENCE_END.pattern}|; |(?<=\w\w\w)[.!?] (?=[a-z])")
_TYPOGRAPHY = str.maketrans(COMMON_CHARACTERS)


@dataclass(frozen=True)
class Claim:
    """A sentence of one text, with as much of the other text as it is tested against."""

    text: str
    premise: str
    of_rewrite: bool

    @property
    def familiarity(self) -> float:
        """The share of its longer words that the premise has."""
        own, other = (set(re.findall(r"\w{4,5}", text.lower())) for text in (self.text, self.premise))
        return len(own & other) / (len(own) + 1)


@dataclass(frozen=True)
class Doubt:
    """A claim that the other text does not entail with enough probability."""

    claim: str
    of_rewrite: bool
    probability: float


def claims_of(text: str, other: str, of_rewrite: bool) -> list[Claim]:
    """Every word of `text` is in one claim. A long `other` gives the words around the same relative place."""
    text, premise = " ".join(text.translate(_TYPOGRAPHY).split()), other.translate(_TYPOGRAPHY).split()
    sentences: list[list[str]] = [[]]
    for start, end in pairwise([0, *(match.end() for match in _CLAIM_END.finditer(text)), len(text)]):
        words = text[start:end].split()
        if min(len(sentences[-1]), len(words)) < MIN_CLAIM:
            sentences[-1] += words
        else:
            sentences.append(words)
    claims, before, total = [], 0, sum(map(len, sentences))
    for sentence in sentences:
        parts = -(-len(sentence) // MAX_CLAIM)
        for part in range(parts):
            words = sentence[part * len(sentence) // parts : (part + 1) * len(sentence) // parts]
            middle = round((before + len(words) / 2) / total * len(premise))
            first = max(0, min(middle - MAX_PREMISE // 2, len(premise) - MAX_PREMISE))
            claims.append(Claim(" ".join(words), " ".join(premise[first : first + MAX_PREMISE]), of_rewrite))
            before += len(words)
    return claims


def claims_between(source: str, rewrite: str) -> list[Claim]:
    return [*claims_of(rewrite, source, True), *claims_of(source, rewrite, False)]


class Entailer:
    """Tests claims against their premises, and loads the classifier only for one that the store lacks."""

    def __init__(self, settings: Entailment, store: Path, device: Device) -> None:
        self.settings, self._store, self._device = settings, store, device

    def doubts(self, pairs: Sequence[tuple[str, str]]) -> list[Doubt | None]:
        """For each pair, a claim that falls below its threshold. The least familiar are tried first."""
        waiting = {
            index: sorted(claims_between(*pair), key=lambda claim: -claim.familiarity)
            for index, pair in enumerate(pairs)
            if pair[0] != pair[1]
        }
        doubts: list[Doubt | None] = [None] * len(pairs)
        progress = Progress("entailment", len(pairs), "pairs")
        while waiting := {index: claims for index, claims in waiting.items() if claims and not doubts[index]}:
            progress.done = len(pairs) - len(waiting)
            progress.advance(0)
            turn = {index: claims.pop() for index, claims in waiting.items()}
            for (index, claim), probability in zip(turn.items(), self.probabilities([*turn.values()]), strict=True):
                # Written so that NaN fails.
                if not probability >= (self.settings.supported if claim.of_rewrite else self.settings.covered):
                    doubts[index] = Doubt(claim.text, claim.of_rewrite, probability)
        return doubts

    def probabilities(self, claims: Sequence[Claim]) -> list[float]:
        items = [(claim.premise, claim.text) for claim in claims]
        return self._scores.of(items, lambda new: self._classifier.entailments(new))

    @cached_property
    def _weights(self) -> Weights:
        return find_weights(self.settings.weights, self._store)[0]

    @cached_property
    def _scores(self) -> Scores[float]:
        return Scores(self._store, ["entailment", self._weights.revision, self.settings.precision])

    @cached_property
    def _classifier(self) -> "Classifier":
        from periodlab.studies.adapter.facts.classifier import Classifier

        return Classifier(self.settings, self._weights.commit, self._device)
