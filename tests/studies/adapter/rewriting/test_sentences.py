import pytest
from hypothesis import given
from hypothesis import strategies as st

from periodlab.studies.adapter.rewriting.candidates import Candidate, Passage, content_words
from periodlab.studies.adapter.rewriting.outcomes import Outcome, summary
from periodlab.studies.adapter.rewriting.selector import Choice
from periodlab.studies.adapter.rewriting.sentences import pieces_of


def outcome(text, *candidates):
    pieces = pieces_of(Passage(text), by_sentence=True)
    choices = [Choice(piece.passage, [Candidate(*one)]) for piece, one in zip(pieces, candidates, strict=True)]
    return Outcome(Passage(text), list(zip(pieces, choices, strict=True)))


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Li left at 3 p.m. today.", "We stayed behind to clean. Never again."],
        ['"Is it far?" the girl asked.', "Nobody gave her an answer."],
        ["See [part one. Then part two](a.md) for more.", "It is *long. Very long indeed* and dull."],
    ],
)
def test_where_a_paragraph_is_divided(sentences):
    assert [piece.original for piece in pieces_of(Passage(" ".join(sentences)), True)] == sentences


@given(
    st.lists(
        st.sampled_from(["We all went home.", "No!", '"Come', 'here now."', "(so", "it is.)", ">", "*", "a"]),
        min_size=1,
    )
)
def test_no_character_is_lost(words):
    text = " ".join(words)
    assert " ".join(piece.original for piece in pieces_of(Passage(text), True)) == text


def test_verse_and_the_model_cards_paragraphs_stay_whole():
    text = "The tide went out today. The mud came in again."
    for passage, by_sentence in ((Passage(text, "verse"), True), (Passage(text), False)):
        assert [piece.passage for piece in pieces_of(passage, by_sentence)] == [passage]


def test_a_speech_keeps_its_marks_and_a_failed_sentence_its_words():
    source = "“I can’t stay here. It’s much too cold. Ann’s dog is waiting.”"
    found = outcome(
        source, ("I cannot stay here.", "chosen"), ("It is hot.", "unsupported"), ("Ann's dog waits.", "chosen")
    )
    assert [choice.passage.text for choice in found.choices][::2] == ["I can't stay here.", "Ann's dog is waiting."]
    assert found.text == "“I cannot stay here. It’s much too cold. Ann’s dog waits.”"
    assert found.first_sample == "“I cannot stay here. It is hot. Ann’s dog waits.”"
    assert found.words_rewritten == 8


def test_the_summary_tells_copies_and_failures_from_rewrites():
    outcomes = [
        outcome("So it is.", one) for one in (("Thus it is.", "chosen"), ("So, it is.", "chosen"), ("x", "name"))
    ]
    assert outcomes[1].text == "So it is."
    assert summary(outcomes) == (
        "1 of 3 passages rewritten; passages whose best candidate was a copy: 1; "
        "passages with no survivor: 1 (candidates: 1 name)"
    )


def test_grammar_and_contractions_are_not_content():
    assert content_words("Vi didn't get the 2 keys, so I'll try Ann's.") == ("Vi", " 2", " keys", " try", " Ann's")
