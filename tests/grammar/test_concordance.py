import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from periodlab.config.features import Features, Sample
from periodlab.corpus.readers import parse_document
from periodlab.corpus.sample import sample_document
from periodlab.corpus.text.normalise import normalise
from periodlab.corpus.text.original import Original
from periodlab.grammar.concordance import Concordance
from periodlab.grammar.feature_examples import EXAMPLES
from periodlab.grammar.feature_names import example, example_parts
from periodlab.grammar.measure_texts import count_sample
from tests.fixtures.real_novels import book


def concordance(text, **sample):
    document = parse_document(text)
    counted = count_sample(sample_document(document, Sample(min_words=1, **sample)), Features())
    return Concordance(document, counted.hits, counted.offsets), counted.counts


def test_every_features_lines_are_its_count_and_the_books_own_words(lists):
    text = book("carroll-alice")[:60_000]
    found, counts = concordance(text, words=4_000)
    source = " ".join(text.split())
    sentences = set()
    for column, feature in enumerate(lists.names(), 1):
        lines = found.lines(feature)
        assert [sum(line.voice == voice for line in lines) for voice in ("narration", "speech")] == list(
            counts[:, :, column].sum(axis=0)
        )
        assert all(line.hit and line.hit in line.sentence for line in lines)
        if feature.startswith("word:") and feature[5:] not in ("can", "will", "shall", "not"):
            assert all(line.hit.lower().startswith(feature[5:]) for line in lines)
        sentences |= {line.sentence for line in lines} | {line.left + line.hit + line.right for line in lines[:2]}
    assert len(sentences) > 300 and all(sentence in source for sentence in sentences)
    assert all(excerpt.text in source for excerpt in found.excerpts())


def test_each_example_is_marked_where_its_brackets_are():
    for feature in EXAMPLES:
        hit = example_parts(feature)[1]
        assert any(hit in line.hit for line in concordance(example(feature))[0].lines(feature)), feature


def test_a_line_keeps_the_spelling_and_punctuation_that_counting_changed():
    text = "Preface\n\nSo far, so good.\n\nCHAPTER IX.\n\nThe Gale\n\nHe ſat down.\n\n"
    text += "It rained to-day—and how! ‘’Tis _upon_ us,’ she said;\n‘I can’t stay…’\n"
    found, _ = concordance(text)
    (line,) = found.lines("word:upon")
    assert (line.left, line.hit, line.voice) == ("It rained to-day—and how! ‘’Tis _", "upon", "speech")
    assert line.sentence == "‘’Tis _upon_ us,’ she said; ‘I can’t stay…’"
    assert re.fullmatch(r"CHAPTER IX. The Gale, paragraph 2 \(\d\d%\)", str(line.place))
    hits = {word: [line.hit for line in found.lines(f"word:{word}")] for word in ("it", "is", "can", "and", "down")}
    assert hits == {"it": ["It", "Tis"], "is": ["Tis"], "can": ["can’t"], "and": ["and"], "down": ["down"]}


def test_a_paragraph_that_comes_again_is_found_where_it_was_sampled():
    found, _ = concordance(
        "\n\n".join(["She laid the letter upon the table and went out."] * 200), words=500, block_words=50
    )
    places = [line.place.paragraph for line in found.lines("word:upon")]
    assert len(set(places)) == len(places) == 50 and max(places) > 150


WORDS = [
    "'tis",
    "’Twas",
    "to-day",
    "e'er",
    "can’t",
    "ſhe",
    "“It",
    "is”",
    "it",
    "—",
    "word¹",
    "d'ye",
    "_very_",
    "ﬁne",
    "do n't",
]


@given(*[st.lists(st.sampled_from(WORDS), max_size=3)] * 2)
def test_a_word_is_found_again_among_respelt_ones(before, after):
    source = " ".join(["They", "came", *before, "upon", *after, "at", "last"])
    normalised = normalise(source)
    original = Original(source, normalised)
    assert original.text[slice(*original.words(at := normalised.index("upon"), at + 4))] == "upon"


@pytest.mark.parametrize(("source", "normalised"), [("¹", "..."), ("", "a b"), ("a b", ""), ("¹ ² ³", "a")])
def test_sides_that_share_no_word_still_give_a_place(source, normalised):
    original = Original(source, normalised)
    start, end = original.words(0, len(normalised))
    assert 0 <= start <= end <= len(source) and original.cut(0) == 0
