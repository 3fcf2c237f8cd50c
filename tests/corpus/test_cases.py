"""Small inputs of kinds that were once misread."""

from pathlib import Path

import pytest

from periodlab.config.corpora import Corpus
from periodlab.core.errors import Excluded, UserError
from periodlab.corpus.listing.authors import author_keys
from periodlab.corpus.listing.named import named_texts
from periodlab.corpus.listing.rows import read_listing
from periodlab.corpus.listing.sources import list_texts
from periodlab.corpus.readers import read_document
from periodlab.corpus.sample import Prose

CASES = Path(__file__).parent / "cases"
BOX = "The carrier set the box down by the gate and went back for the lamp."
EGGS = "She counted the eggs twice, and found that one of them was missing."
RAIN = "It rained until the lane was a brook, and nobody came up from the mill."
PROSE = {
    "ao3-notes/input.html": [BOX, EGGS],
    "docx-deleted-paragraph-mark/input.docx": [BOX],
    "docx-drop-cap/input.docx": [BOX],
    "early-end-marker/input.txt": [BOX, EGGS, RAIN],
    "llm-wrappers/input.txt": [BOX, EGGS],
    "ocr-split-words/input.txt": [
        "The carrier set the box down by the gate, and remembered that he had left the lamp burning in the stable. "
        f'"I shall go back for it," said he, "as soon as the rain has stopped, and not a moment before." {EGGS}'
    ],
    "page-marks-in-prose/input.html": [BOX],
    "page-number-eats-paragraph/input.html": [BOX, EGGS, RAIN],
    "page-number-eats-paragraph/input_own_line.txt": [BOX, EGGS, RAIN],
    "page-number-eats-paragraph/input_same_line.txt": [BOX, EGGS, RAIN],
    "short-lines-as-headings/input.html": [
        *(BOX, "I stopped", "dont go yet", "I held the door"),
        *("The hens come home And settle by the wall, With straw about their feet", EGGS),
    ],
    "tcp-upper-case-xml/input.xml": [BOX],
    "tei-ocr-running-heads/input.xml": [f"The carrier set the box down, and remembered the lamp in the stable. {EGGS}"],
    "tei-tokenised/input.xml": ["She sang it twice:", "the kettle on the hob is cold, and all the hens are out."],
    "wikisource-licence/input.html": [BOX],
}


def prose(path):
    return Prose(read_document(path)).text.split("\n")


@pytest.mark.parametrize("name", PROSE)
def test_the_prose_and_nothing_else_is_read(name):
    assert prose(CASES / name) == PROSE[name]


@pytest.mark.parametrize("name", ["input_refused.txt", "input_silent.txt"])
def test_valid_utf8_is_read_as_utf8(name):
    path = CASES / "utf8-taken-for-cp1252" / name
    assert prose(path) == path.read_text("utf-8").replace("∣", "").replace("—", "--").strip().split("\n\n")


def test_json_lines_are_rows_and_never_one_text(tmp_path):
    path = CASES / "jsonl-as-prose/input.jsonl"
    texts = named_texts([path], "", tmp_path)
    assert [prose(text.file) for text in texts] == [['"Wait," said she.', story] for story in (BOX, EGGS)]
    assert texts[0].labels == {"prompt": "Write about a carrier.", "model": "m"}
    (tmp_path / "renamed.txt").write_bytes(path.read_bytes())
    for file in (path, tmp_path / "renamed.txt"):
        with pytest.raises(Excluded, match=r"^data: "):
            read_document(file)


def test_a_pseudonym_is_one_author():
    assert len(set(author_keys([text.author for text in read_listing(CASES / "author-pseud/input.csv")]))) == 1


@pytest.mark.parametrize("name", ["input_date.csv", "input_eltec.tsv"])
def test_other_names_for_columns(name):
    (text,) = read_listing(CASES / "manifest-columns" / name)
    assert (text.file.name, text.author, text.year) == ("a.txt", "Author A", 1851)


@pytest.mark.parametrize("groups", [[], ["victorian"]])
def test_a_misspelt_group_is_named(groups):
    with pytest.raises(UserError, match="row 4: its group 'victorain' looks like a slip for 'victorian'"):
        read_listing(CASES / "misspelt-group-row/input.csv", groups=groups)


def test_a_stylo_folder_has_its_authors():
    texts = list_texts(Corpus(name="books", folder=CASES / "stylo-folder/books"))
    assert [text.author for text in texts] == ["Marlow", "Marlow", "Tarn"]
