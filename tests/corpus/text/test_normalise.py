import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from periodlab.corpus.text.normalise import normalise, normalise_paragraphs
from periodlab.corpus.text.quotes import speech_spans


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("He was kind,--and dull.", "He was kind, -- and dull."),
        ("kind—and; kind – and; kind - and; kind–and; kind-and so", "kind -- and; " * 4 + "kind -- and so"),
        ("“I say—” he began; “—no.”", '"I say --" he began; "-- no."'),
        ('"I say - " he began.', '"I say --" he began.'),
        ("Mr. B—— left in 1820–21, at -5 degrees.", "Mr. B -- left in 1820-21, at -5 degrees."),
        ("a good-\nnatured mother-in-law, bread-and-butter", "a good-natured mother-in-law, bread-and-butter"),
        ("“B-but - ” he said, \x1b[31mred\x1b[0m.", '"B-but --" he said, red.'),
        ("Well…so . . . so....", "Well ... so ... so ..."),
        ("It was _very_ **odd**, and *un*kind.", "It was very odd, and unkind."),
        ("To-day, to-morrow, up-stairs, good-by, a to-do", "Today, tomorrow, upstairs, goodbye, a to-do"),
        ("I could n't, sha'n't, ca'n't, did'nt; it 's so", "I couldn't, shan't, can't, didn't; it's so"),
        ("I can’t, shan’t and won’t. DON’T!", "I can't, shan't and won't. don't!"),
        ("He a'n't, ha'n't and wa'n't; I durstn't.", "He ain't, haven't and wasn't; I durst n't."),
        ("'Tis so, 't was so, and 'twouldn't do.", "It is so, it was so, and it wouldn't do."),
        ("o'er, ne'er, whate'er, e'en so, d'ye see", "over, never, whatever, even so, do ye see"),
        ("‘’Tis late,’ said Ann.", '"It is late," said Ann.'),
        ("'Tis late,' said Ann.", '"It is late," said Ann.'),
        ("'I'm goin' to the boys' 'ut,' said Ann.", "\"I'm goin' to the boys' 'ut,\" said Ann."),
        ("The boys' dog bit 'em in '48.", "The boys' dog bit 'em in '48."),
        ("‘He said “no” to me,’ said Ann.", "\"He said 'no' to me,\" said Ann."),
        ("''Pears so,' said Ann, 'to me.'", '"\'Pears so," said Ann, "to me."'),
        ("'Come here', she said, 'now'.", '"Come here", she said, "now".'),
        ("``Come here,'' she said.", '"Come here," she said.'),
        ('"What?"said he,"no."', '"What?" said he, "no."'),
        ("The ﬁne\u00a0cafe\u0301 was ſo dam\u00adp.", "The fine café was so damp."),
    ],
)
def test_spelling(source, expected):
    assert normalise(source) == expected


def speech(*paragraphs):
    text = normalise_paragraphs(paragraphs)
    return [text[start:end] for start, end in speech_spans(text)]


def test_speech_leaves_out_narration_and_quoted_names():
    assert speech("‘Row,’ said the mate of the ‘Swift’, ‘or sink.’") == ['"Row,"', '"or sink."']


@pytest.mark.parametrize(("opening", "closing"), ["“”", "‘’", '""', "''"])
def test_speech_runs_over_paragraphs(opening, closing):
    assert speech(f"{opening}One.", f"{opening}Two.{closing} She sat.", "Night fell.") == ['"One.', '"Two."']
    assert speech(f"{opening}One.", "Two.", f"Three.{closing} She sat.") == ['"One.\nTwo.\nThree."']


def test_a_lost_paragraph_break_does_not_turn_the_rest_into_speech():
    assert speech('"One. "Two." She sat. "Three."')[-1] == '"Three."'


def test_spacy_finds_every_word_and_negative():
    import spacy

    text = normalise("‘I sha’n’t,—can’t…_won’t_;—’tisn’t fair,’ said he,—‘you durstn’t to-day—DON’T!’")
    tokens = [token.text for token in spacy.blank("en")(text)]
    assert tokens.count("n't") == 6
    assert [token for token in tokens if token.isalpha()] == (
        ["I", "sha", "ca", "wo", "it", "is", "fair", "said", "he", "you", "durst", "today", "do"]
    )


# Paragraphs are drawn with placeholders: <> for outer quotes, {} for inner ones, ^ for apostrophes and ~ for dashes.
WORDS = [
    "the",
    "mill",
    "Ann",
    "was",
    "can^t",
    "shan^t",
    "boys^ hats",
    "goin^ on",
    "^em",
    "well-kept",
    "so~so",
    "to-day",
]
phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=6).map(" ".join)
sentences = st.builds("Then {}{}".format, phrases, st.sampled_from([".", "!", "?", "~", "..."]))
speeches = st.one_of(
    st.builds("<{}>".format, sentences),
    st.builds("<Oh, {},> said Ann, <and {}.>".format, phrases, phrases),
    st.builds("<He said, {{{}}} and {}.>".format, sentences, phrases),
)
paragraphs = st.lists(st.one_of(sentences, speeches), min_size=1, max_size=4).map(" ".join)
quote_styles = st.sampled_from(["“”‘’’", "‘’“”’", "\"\"'''", "''\"\"'"])
dash_styles = st.sampled_from(["—", "--", " -- ", " – ", " - ", " — ", "---", "―"])


def typeset(paragraph, quotes="“”‘’’", dash="—"):
    return paragraph.translate(str.maketrans("<>{}^", quotes)).replace("~", dash)


@given(paragraphs, quote_styles, dash_styles, st.integers(15, 80))
def test_house_style_and_wrapping_make_no_difference(paragraph, quotes, dash, width):
    assert normalise(textwrap.fill(typeset(paragraph, quotes, dash), width)) == normalise(typeset(paragraph))


@given(paragraphs, quote_styles, dash_styles)
def test_grammar_survives_and_a_second_pass_changes_nothing(paragraph, quotes, dash):
    text = normalise(typeset(paragraph, quotes, dash))
    assert text.count("n't") == paragraph.count("n^t")
    assert len(speech_spans(text)) == paragraph.count("<")
    assert not re.search(r"\w--|--\w", text)
    assert normalise(text) == text


@given(st.lists(st.text(st.one_of(st.sampled_from("'\"‘’“”`-—. ,(_\n\rbB"), st.characters(codec="utf-8")))))
def test_any_text_gives_one_tidy_line_for_each_paragraph(source):
    text = normalise_paragraphs(source)
    assert text.count("\n") == max(0, len(source) - 1)
    assert all(line == " ".join(line.split()) for line in text.split("\n"))
    edges = [edge for span in speech_spans(text) for edge in span]
    assert edges == sorted(edges)
