from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from periodlab.studies.adapter.facts.names import changed_literal, changed_name, read_not_names
from periodlab.studies.adapter.facts.numbers import changed_number, mentions

NOT_NAMES = read_not_names(Path("resources/gate/not_names.txt"))
UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()  # noqa: E501, SIM905
TENS = "- - twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905


def spell(number, backwards):
    for size, name in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if number >= size:
            count, rest = divmod(number, size)
            tail = f"{' and' * (rest < 100)} {spell(rest, backwards)}" if rest else ""
            return f"{spell(count, backwards)} {name}{tail}"
    tens, unit = divmod(number, 10)
    if number < 20 or not unit:
        return UNITS[number] if number < 20 else TENS[tens]
    return f"{UNITS[unit]}-and-{TENS[tens]}" if backwards else f"{TENS[tens]}-{UNITS[unit]}"


@given(st.integers(2, 999) | st.integers(2, 10**9 - 2), st.booleans())
def test_a_number_in_words_equals_its_figures_and_no_other(number, backwards):
    words = f"There were {spell(number, backwards)} of them."
    assert changed_number(f"There were {number:,} of them.", words) == ""
    assert changed_number(f"There were {number + 1} of them.", words)


@given(st.integers(0, 23), st.integers(1, 59))
def test_a_time_in_words_equals_its_figures_and_no_other(hour, minutes):
    side, count, near = ("past", minutes, hour) if minutes <= 30 else ("to", 60 - minutes, hour + 1)
    words = f"at {spell(count, True)} minutes {side} {spell(near % 12 or 12, False)}"
    assert changed_number(f"at {hour}:{minutes:02}", words) == ""
    assert changed_number(f"at {(hour + 1) % 24}:{minutes:02}", words)


@given(
    st.lists(
        st.sampled_from(
            [
                *UNITS[:7],
                *[
                    "twenty",
                    "and",
                    "a",
                    "half",
                    "past",
                    "to",
                    "hundred",
                    "score",
                    "of",
                    "12",
                    "3:05",
                    "1,000",
                    *("XIV", "DID", "I", "V", "$", "pm", "minus", "per", "night"),
                    "٣",
                    "²",
                    ".",
                    "-",
                    "k",
                    "o",
                ],
            ]
        )
    )
)
def test_any_text_agrees_with_itself(words):
    text = " ".join(words)
    assert changed_number(text, text) == changed_name(text, text, NOT_NAMES) == ""
    assert all(mention.readings for mention in mentions(text))


@pytest.mark.parametrize(
    ("source", "rewrite"),
    [
        ("at 8:30", "at half-past eight"),
        ("at 8.30pm", "at eight thirty"),
        ("at 20:00", "at eight o'clock"),
        ("at 12:45", "at a quarter to one"),
        ("at 12", "at noon"),
        ("aged 70", "aged threescore and ten"),
        ("6 eggs", "half a dozen eggs"),
        ("two weeks", "a fortnight"),
        ("in 1984", "in nineteen eighty-four"),
        ("in 1905", "in nineteen hundred and five"),
        ("on the 21st", "on the one-and-twentieth"),
        ("2.5 miles", "two and a half miles"),
        ("2½ miles", "2.5 miles"),
        ("2.5 million", "two million five hundred thousand"),
        ("$40k", "forty thousand dollars"),
        ("between 5 and 20", "between five and twenty"),
        ("5 to 10 days", "from five to ten days"),
        ("2 times", "twice"),
        ("it cost 6p", "it cost sixpence"),
        ("nobody came", "no one came, one supposes, at first"),
        ("at 6 a.m.", "at six o'clock next morning"),
        ("at 11pm", "at eleven at night"),
        ("at 2 AM", "at two o'clock at night"),
        ("at 20:33", "at 8.33 p.m."),
        ("it was -5 outside", "it was five degrees below zero"),
        ("a balance of -$20", "a balance of minus twenty dollars"),
        ("pages 5-10--3 of them torn", "pages five to ten, three of them torn"),
        ("20 bucks, or 5%", "$20, or five per cent"),
        ("3 morning trains", "three trains"),
        ("Henry VIII", "Henry the Eighth"),
        ("Henry V, act IV", "Henry the Fifth, the fourth act"),
        ("in MDCCCLI", "in 1851"),
        ("Tom and I left DC with a CD and an X-ray", "We left the capital"),
        ("the score was close", "it was a near thing"),
    ],
)
def test_numbers_that_agree(source, rewrite):
    assert changed_number(source, rewrite) == changed_number(rewrite, source) == ""


@pytest.mark.parametrize(
    ("source", "rewrite", "detail"),
    [
        ("at 20:33", "in twenty minutes and thirty-three seconds", "adds twenty"),
        ("at 7:15", "at a quarter to seven", "adds quarter to seven"),
        ("a dozen", "half a dozen", "adds half a dozen"),
        ("an office far off", "an office 21 miles off", "adds 21"),
        ("9 points", "some points", "drops 9"),
        ("3.5 miles", "35 miles", "adds 35"),
        ("at 6 a.m.", "at 6 p.m.", "adds 6 (pm)"),
        ("at 1pm", "at one in the morning", "adds one (am)"),
        ("at 8:30 PM", "at half-past eight in the morning", "adds half past eight (am)"),
        ("at 20:00", "at 8 am", "adds 8 (am)"),
        ("from 9 am to 5 pm", "from nine at night to five in the morning", "adds nine (pm)"),
        ("it was -5", "it was five degrees", "adds five"),
        ("it was 5", "it was −5", "adds minus 5"),
        ("it was -1", "it was one degree", "drops minus 1"),
        ("$40", "forty pounds", "adds forty (pound)"),
        ("three weeks", "three days", "adds three (day)"),
        ("Henry VIII", "Henry VII", "adds 7"),
        ("World War II", "World War I", "drops 2"),
        ("Louis XIV", "Louis the Sixteenth", "adds sixteenth"),
    ],
)
def test_numbers_that_differ(source, rewrite, detail):
    assert changed_number(source, rewrite) == detail


@pytest.mark.parametrize(
    ("source", "rewrite", "detail"),
    [
        ("We are sorry.", "DEAR GORDON,--We are sorry.", "adds GORDON"),
        ("The baker came.", "Mr. Bunn came.", "adds Bunn"),
        ("I met Ann in York.", "I met Ann there.", "drops York"),
        ("So said Henry VIII.", "So said Henry the Eighth.", ""),
        ("I met Martin.", "I met Martha.", "adds Martha"),
        ("i met zoe on sat", "On Saturday I met Zoë.", ""),
        ("It was Ann's dog, I'm told.", "The dog belonged to Ann, Sir, thank Heaven.", ""),
        ("It is SO cold, OMG.", 'She said, "How cold it is!" Truly it was.', ""),
        ("rain on the roof\nall night", "Rain on the slates\nDescends all night", ""),
    ],
)
def test_names(source, rewrite, detail):
    assert changed_name(source, rewrite, NOT_NAMES) == detail


def test_links_code_and_tags_come_through_unchanged():
    source = "See [the map](maps/a.png) and `walk()`.[^1]"
    assert changed_literal(source, "Consult [the chart](maps/a.png), and `walk()`.[^1]") == ""
    assert changed_literal(source, "Consult the chart, and `walk()`.[^1]") == "drops ](maps/a.png"
    assert changed_literal("Hello there.", "Good <b>day</b>.") == "adds </b>"
