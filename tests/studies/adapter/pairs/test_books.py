from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from periodlab.config.adapter import Books
from periodlab.config.calibration import Side
from periodlab.config.corpora import Corpus
from periodlab.core.errors import UserError
from periodlab.corpus.manifest import Text
from periodlab.studies.adapter.pairs.books import choose_books, divide
from periodlab.studies.adapter.pairs.partition import make_partition, read_partition


def shelf(authors, group="novels", corpus="books"):
    return [(corpus, Text(f"{group}{number}", Path("x"), group, author)) for number, author in enumerate(authors)]


def authors(count):
    return [f"Author {number}x" for number in range(count)]


def sets_of(books):
    return {book.author_key: book.set for book in books}


@given(st.integers(3, 12), st.integers(0, 4), st.integers())
def test_every_set_gets_novelists_and_the_adapter_a_poet(novelists, poets, seed):
    chosen = shelf(authors(novelists)) + shelf([f"Poet {number}x" for number in range(poets)], "verse")
    books = divide(chosen, Books(seed=seed), [])
    assert {book.set for book in books if book.group == "novels"} == {"adapter", "judge", "evaluation"}
    assert not poets or "adapter" in {book.set for book in books if book.group == "verse"}


def test_spellings_of_an_author_share_a_set_and_books_without_one_stand_alone():
    books = divide(shelf(["Eliot, George", "george ELIOT", "", "Anonymous", *authors(5)]), Books(), [])
    assert (books[0].author_key, books[0].set) == (books[1].author_key, books[1].set)
    assert [book.author_key for book in books[2:4]] == ["book:novels2", "book:novels3"]


def test_shares_hold_and_new_books_move_nobody():
    few, many = (sets_of(divide(shelf(authors(count)), Books(), [])) for count in (100, 1000))
    assert few.items() <= many.items()
    assert Counter(many.values()) == pytest.approx({"adapter": 700, "judge": 200, "evaluation": 100}, abs=40)


def test_half_of_the_scales_authors_stay_outside_the_adapter():
    inverted = [f"{number}x, Author" for number in range(41)]
    books = divide(shelf(authors(41)), Books(), inverted)
    assert sum(book.set == "adapter" for book in books) == 20


def test_too_few_authors_are_refused():
    with pytest.raises(UserError, match="three authors"):
        divide(shelf(["Author A", "A, Author", "Author B"]), Books(), [])
    with pytest.raises(UserError, match="calibration_share"):
        divide(shelf(authors(3)), Books(calibration_share=1), authors(3))


def test_an_id_in_two_corpora_stays_two_books():
    books = divide(shelf(["", "", ""], corpus="one") + shelf([""], corpus="two"), Books(), [])
    assert [book.id for book in books] == ["one/novels0", "novels1", "novels2", "two/novels0"]


@pytest.fixture
def pg19(tmp_path):
    rows = {
        "train/11": "Stories by the Sea by Author A,1850",
        "train/12": '"Hush" and Other Tales by Author B,1860',
        "train/13": '"An Unclosed Title by Author C,1870',
        "validation/14": "A Weekly Paper by Various,1880",
        "test/15": "Odds, Ends,1901",
        "train/16": "Too Late by Author A,1902",
    }
    lines = [f"{name.split('/')[1]},{row},http://example.org/{name}" for name, row in rows.items()]
    (tmp_path / "metadata.csv").write_text("\r\n".join([*lines, "", "99,Not Here by Author D,1850,x"]), "utf-8-sig")
    for name in rows:
        (file := tmp_path / f"{name}.txt").parent.mkdir(exist_ok=True)
        file.write_text(name)
    return Corpus(name="pg19", folder=tmp_path)


def test_pg19_is_read_within_a_range_of_years(pg19, tmp_path):
    table = tmp_path / "partition.csv"
    make_partition([pg19], Books(years=(1837, 1901)), [], Side(groups=["old"]), tmp_path / "store", table)
    books = read_partition(table)
    assert [(book.id, book.author, book.year) for book in books] == [
        *(("11", "Author A", 1850), ("12", "Author B", 1860), ("13", "Author C", 1870)),
        *(("14", "", 1880), ("15", "", 1901)),
    ]
    assert books[0].title == "Stories by the Sea"
    assert books[3].file.read_text() == "validation/14"
    assert len({book.sha256 for book in books}) == 5


def test_more_books_keep_those_already_chosen(pg19):
    three, five = ({text.id for _, text in choose_books([pg19], Books(max_books=count))} for count in (3, 5))
    assert len(three) == 3 and three < five


def test_faults_in_a_listing_are_named(pg19, tmp_path):
    with pytest.raises(UserError, match="no book has a year"):
        choose_books([pg19], Books(years=(1600, 1700)))
    (tmp_path / "metadata.csv").write_text("11,A Title,soon,x")
    with pytest.raises(UserError, match="row 1"):
        choose_books([pg19], Books())
