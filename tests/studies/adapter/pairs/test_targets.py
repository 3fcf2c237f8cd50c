import csv
import textwrap
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from periodlab.config.adapter import Targets
from periodlab.core.errors import UserError
from periodlab.core.tables import write_rows
from periodlab.corpus.readers import parse_document
from periodlab.studies.adapter.pairs.partition import COLUMNS
from periodlab.studies.adapter.pairs.passages import candidates, is_sound, tidy
from periodlab.studies.adapter.pairs.targets import draw_targets
from periodlab.studies.adapter.records import Target, read_records
from tests.fixtures.books import invented_novel, write_book

PROSE = (
    "The carrier had promised to call for the trunk to-day, but the lane was so deep in water that he turned back at "
    "the ford; and 'tis my belief that he was glad of the excuse."
)
COUPLET = "The tide is out, the boats are in,\nAnd all the evening's nets begin."


def passages(text, **settings):
    found = candidates(parse_document(text), Targets(**settings))
    tidied = [(kind, one, tidy(one, kind)) for kind, printed in found.items() for one in printed]
    return [(kind, text) for kind, printed, text in tidied if is_sound(printed, text)]


@given(st.integers(40, 120))
def test_prose_keeps_its_spelling_under_any_wrapping(width):
    printed = PROSE.replace("'", "’").replace("glad", "_glad_")
    assert passages(f"CHAPTER I\n\nTHE FORD\n\n{textwrap.fill(printed, width, break_on_hyphens=False)}") == [
        ("prose", PROSE)
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("the lane", "tlie lane"),
        ("water", "wa1er"),
        ("water", "waTer"),
        ("water", "wa- ter"),
        ("water", "w^ter"),
        ("water", "w a t e r"),
        ("in water", "in     water"),
        ("the ford", "1841 1842 1843 1844"),
        ("The carrier", "the carrier"),
        ("The carrier", '"The carrier'),
        ("The carrier", "'The carrier"),
        ("excuse.", "excuse, as follows:"),
        (PROSE, PROSE.upper()),
        (PROSE, "Le voiturier avait promis de venir chercher la malle ce matin. " * 5),
    ],
)
def test_debris_tables_and_fragments_are_left_out(old, new):
    assert passages(PROSE.replace(old, new)) == []


def test_short_verse_stays_with_its_lines():
    long_line = "I count the gulls and the ropes and the stones of\n      the pier,\nAnd I count them again.    40"
    assert passages(f"EVENING\n\n{COUPLET}\n\n{long_line}") == [
        ("verse", COUPLET),
        (
            "verse",
            "I count the gulls and the ropes and the stones of the pier,\nAnd I count them again.",
        ),
    ]


def test_long_verse_is_divided_after_a_sentence():
    assert passages("\n".join([COUPLET] * 5), min_words=10, max_words=30) == [
        *[("verse", f"{COUPLET}\n{COUPLET}")] * 2,
        ("verse", COUPLET),
    ]


def test_a_novels_epigraph_is_no_target():
    assert {kind for kind, _ in passages("\n\n".join([COUPLET, PROSE, PROSE]))} == {"prose"}


@pytest.fixture
def draw(tmp_path):
    def draw(books, **settings):
        """Each book is its set, the seed of its text, and its suffix."""
        rows = [
            {
                "id": f"book{number}",
                "set": name,
                "file": write_book(tmp_path / f"{number}{suffix}", invented_novel(3000 * (1 + seed % 2), seed)),
            }
            for number, (name, seed, suffix) in enumerate(books)
        ]
        write_rows(tmp_path / "partition.csv", COLUMNS, [*rows, {"id": "lost", "set": "judge", "file": "lost.txt"}])
        settings = Targets(**{"verse": 0, "judge": 5, "evaluation": 5} | settings)
        draw_targets(
            tmp_path / "partition.csv",
            settings,
            *(tmp_path / name for name in ("targets.jsonl", "books.csv", "removed.csv")),
        )
        return read_records(tmp_path / "targets.jsonl", Target)

    return draw


BOOKS = [("judge", 8, ".md"), ("evaluation", 9, ".md"), *(("adapter", seed, ".md") for seed in range(4))]


def ids(targets, name="adapter"):
    return [target.id for target in targets if target.set == name]


def test_long_and_short_books_give_alike_and_an_unread_one_is_listed(draw, tmp_path):
    targets = draw(BOOKS, prose=20)
    assert Counter(target.book for target in targets) == {f"book{number}": 5 for number in range(6)}
    rows = list(csv.DictReader((tmp_path / "books.csv").read_text().splitlines()))
    assert [row["id"] for row in rows if row["excluded"]] == ["lost"]


def test_a_higher_count_or_a_new_book_keeps_all_that_it_can(draw):
    first = ids(draw(BOOKS, prose=20))
    assert ids(draw(BOOKS, prose=60))[:20] == first
    assert len(set(first) & set(ids(draw([*BOOKS, ("adapter", 5, ".md")], prose=20)))) == 16


def test_the_order_and_format_of_books_change_nothing(draw):
    others = [(name, seed, ".epub") for name, seed, _ in reversed(BOOKS)]
    assert [target.text for target in draw(others, prose=7)] == [target.text for target in draw(BOOKS, prose=7)]


def test_a_copy_of_a_book_gives_nothing_more(draw):
    targets = draw([*BOOKS, ("evaluation", 0, ".epub"), ("adapter", 1, ".html")], prose=100, evaluation=1000)
    assert len({target.text for target in targets}) == len(targets)
    assert {target.book for target in targets if target.set == "evaluation"} == {"book1"}


def test_a_set_without_passages_is_an_error(draw):
    with pytest.raises(UserError, match="evaluation set"):
        draw([BOOKS[0], ("evaluation", 0, ".txt"), BOOKS[2]], prose=1000)
