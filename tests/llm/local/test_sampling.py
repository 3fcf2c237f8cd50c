import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from transformers import (
    GenerationConfig,
    RepetitionPenaltyLogitsProcessor,
    TemperatureLogitsWarper,
    TopKLogitsWarper,
    TopPLogitsWarper,
)

from periodlab.config.models import Sampling
from periodlab.core.errors import UserError
from periodlab.llm.local.sampling import Decoding, Row, distribution, draw, extend, resolve, uniform

VOCABULARY = 300
DECODINGS = st.builds(
    Decoding,
    temperature=st.sampled_from([0, 0.05, 0.7, 1.0, 1.9]),
    top_p=st.sampled_from([0.013, 0.79, 0.923, 1.0]),
    top_k=st.sampled_from([0, 1, 20, 50, 10_000]),
    repetition_penalty=st.sampled_from([0.8, 1.0, 1.05, 2.0]),
)


def reference(scores, history, settings):
    if settings.temperature == 0:
        return torch.eye(VOCABULARY)[scores.argmax(1)]
    scores = TemperatureLogitsWarper(settings.temperature)(history, scores)
    if settings.top_k:
        scores = TopKLogitsWarper(settings.top_k)(history, scores)
    return TopPLogitsWarper(settings.top_p)(history, scores).softmax(1)


@given(st.lists(DECODINGS, min_size=1, max_size=4), st.integers(0, 1000), st.sampled_from([1e-6, 1 / 16, 4]))
def test_each_row_gets_the_distribution_of_transformers(settings, seed, grain):
    """A coarse `grain` makes ties, as bf16 does."""
    torch.manual_seed(seed)
    logits = (torch.randn(len(settings), VOCABULARY) * 3 / grain).round() * grain
    history = torch.randint(VOCABULARY, (len(settings), 80))
    tokens, probabilities = distribution(logits, history, settings)
    ours = torch.zeros_like(logits).scatter(1, tokens, probabilities)
    for row, decoding in enumerate(settings):
        alone = slice(row, row + 1)
        scores = RepetitionPenaltyLogitsProcessor(decoding.repetition_penalty)(history[alone], logits[alone])
        expected = reference(scores, history[alone], decoding)
        # Where top-p cuts through a tie, transformers keeps arbitrary members of it, so equal scores count as one.
        level = scores[0].unique(return_inverse=True)[1]
        torch.testing.assert_close(level.bincount(ours[row]), level.bincount(expected[0]), atol=1e-5, rtol=0)
        torch.testing.assert_close(ours[row].sort().values, expected[0].sort().values, atol=1e-5, rtol=0)
        assert decoding.temperature or ours[row].argmax() == expected.argmax()
        by_itself = distribution(logits[alone], history[alone], [decoding])
        assert draw(*by_itself, [0.37]) == draw(tokens[alone], probabilities[alone], [0.37])


def test_draws_follow_the_probabilities():
    probabilities, count = torch.tensor([0.0, 0.1, 0.0, 0.2, 0.7, 0.0]), 5000
    numbers = [uniform(seed, attempt, index) for seed in range(50) for attempt in range(2) for index in range(50)]
    assert len(set(numbers)) == count
    drawn = draw(torch.arange(6).expand(count, 6), probabilities.expand(count, 6), numbers)
    assert stats.chisquare(np.bincount(drawn)[[1, 3, 4]], [500, 1000, 3500]).pvalue > 0.01
    assert draw(torch.arange(6).expand(2, 6), probabilities.expand(2, 6), [0, 1 - 2**-48]) == [1, 4]


def test_unset_settings_come_from_the_model_and_then_from_transformers():
    qwen = GenerationConfig(do_sample=True, temperature=0.6, top_p=0.95, top_k=20)
    assert resolve(Sampling(temperature=0, top_p=0.8), qwen) == Decoding(0, 0.8, 20, 1.0)
    assert resolve(Sampling(), GenerationConfig(do_sample=False)) == Decoding(1.0, 1.0, 50, 1.0)


def test_broken_weights_are_reported():
    with pytest.raises(UserError, match="not a number"):
        distribution(torch.full((1, VOCABULARY), torch.nan), torch.zeros(1, 1).long(), [Decoding()])


def test_a_favoured_word_wins_a_close_choice_once_and_for_its_own_row():
    rows = [
        Row("", np.zeros(6, np.int32), 1, 1, Decoding(temperature=0), 0, 0, favoured=favoured, favour=2)
        for favoured in ([[2, 3], [4]], [])
    ]
    for _ in range(5):
        extend(rows, torch.tensor([[0, 5, 4, 3.5, 2]] * 2), set())
    assert [row.tokens[1:].tolist() for row in rows] == [[2, 3, 1, 1, 1], [1] * 5]
