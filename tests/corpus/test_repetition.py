import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from periodlab.corpus.text.repetition import repetition
from periodlab.llm.replies.faults import repeated_words

WORDS = ["a", "ab", "mill", "notwithstanding", "notwithstood", "circumstance", "circumstance's", "circumstantia"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=14), min_size=1, max_size=3), st.data())
def test_it_agrees_with_a_plain_loop(phrases, data):
    words = [word for phrase in data.draw(st.lists(st.sampled_from(phrases), max_size=6)) for word in phrase]
    assert repetition(" ".join(words)) == pytest.approx(repeated_words(words) / max(len(words), 1))


def test_case_and_punctuation_do_not_hide_a_loop():
    line = "the mill stood by the weir and the wheel went round"
    assert repetition(f'{line}.\n"{line.title().replace(" And", ", -- and")}!"') == 0.5
