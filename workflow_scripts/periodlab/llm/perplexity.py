"""Perplexity under a causal model, remembered in the store so that a passage is scored once and always alike."""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from periodlab.config.models import Device, TransformersModel
from periodlab.corpus.text.normalise import normalise
from periodlab.llm.scores import Scores
from periodlab.llm.weights import find_weights

if TYPE_CHECKING:
    from periodlab.llm.local.likelihood import Scorer

# Change it when the same tokens would be scored in another way.
METHOD = "perplexity 1"


class Score(NamedTuple):
    # The negative log-likelihood in nats, summed over the tokens.
    nll: float
    tokens: int

    @property
    def perplexity(self) -> float:
        """Infinite for an empty passage, which must never rank first."""
        return math.exp(self.nll / self.tokens) if self.tokens else math.inf


class Judge:
    """Passages are normalised first, so that typography is not taken for period. The model loads only if needed."""

    def __init__(self, model: TransformersModel, store: Path, device: Device = "cpu") -> None:
        self.model, self.device = model, device
        self._weights, _ = find_weights(model, store)
        self._stored = Scores[tuple[float, int]](
            store, [METHOD, self._weights.revision, model.precision, model.context_tokens]
        )

    def perplexities(self, texts: Sequence[str]) -> list[float]:
        return [score.perplexity for score in self.scores(texts)]

    def scores(self, texts: Sequence[str]) -> list[Score]:
        passages = [normalise(text) for text in texts]
        return [Score(*pair) for pair in self._stored.of(passages, lambda new: self._scorer.score(new))]

    @cached_property
    def _scorer(self) -> "Scorer":
        from periodlab.llm.local.likelihood import load_scorer

        return load_scorer(self.model, self._weights.commit, self.device)
