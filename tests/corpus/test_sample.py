import random
import re
import textwrap
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from periodlab.config.features import Sample
from periodlab.core.errors import Excluded
from periodlab.corpus.readers import parse_document
from periodlab.corpus.sample import Prose, sample_document, sample_file
from periodlab.corpus.text.duplicates import find_duplicates
from periodlab.corpus.text.sentences import MAX_PASSAGE_CHARACTERS
from tests.fixtures.books import FORMATS, invented_novel, write_book

SMALL = Sample(words=4_000, block_words=100)
NOVEL = invented_novel(20_000, seed=1)
PARAGRAPHS = [text for title, body in NOVEL for text in (title, *body)]
TEXT = "\n\n".join(PARAGRAPHS)


def sample(text, chosen=SMALL):
    return sample_document(parse_document(text), chosen)


def passages(sampled):
    return [passage.text for block in sampled.blocks for passage in block.passages]


def count_words(text):
    return sum(bool(re.search("[A-Za-z0-9]", token)) for token in text.split())


def wrapped(width, between="\n\n", **options):
    return between.join(textwrap.fill(paragraph, width, **options) for paragraph in PARAGRAPHS)


LAYOUTS = {
    "crlf": lambda: TEXT.replace("\n", "\r\n").encode(),
    "cr": lambda: TEXT.replace("\n", "\r").encode(),
    **{name: lambda name=name: TEXT.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")},
    "wrapped": lambda: wrapped(70).encode(),
    "narrow": lambda: wrapped(30).encode(),
    "indented": lambda: wrapped(70, "\n", initial_indent="    ").encode(),
    "double-spaced": lambda: wrapped(70).replace("\n", "\n\n").encode(),
    "line each": lambda: "\n".join(PARAGRAPHS).encode(),
    "line each, spaced chapters": lambda: "\n\n".join(f"{t}\n\n" + "\n".join(body) for t, body in NOVEL).encode(),
    "sentence each": lambda: re.sub(r"(?<=\.) ", "\n", TEXT).encode(),
    "british": lambda: TEXT.translate(str.maketrans("“”", "‘’")).replace("—", " – ").encode(),
    "typewriter": lambda: TEXT.translate(str.maketrans("“”’", '""\'')).replace("—", "--").encode(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_encoding_layout_and_house_style_give_the_identical_sample(tmp_path, layout):
    path = tmp_path / f"{layout}.TXT"
    path.write_bytes(LAYOUTS[layout]())
    assert sample_file(path, SMALL) == sample(TEXT)


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_gives_the_identical_sample(tmp_path, suffix):
    sampled, plain = sample_file(write_book(tmp_path / f"book{suffix}", NOVEL), SMALL), sample(TEXT)
    assert bool(sampled.removed.pop("page marks", 0)) == (suffix == ".pdf")
    assert sampled == plain


@settings(max_examples=40)
@given(st.integers(0, 999), st.integers(100, 5_000), st.integers(100, 3_000), st.integers(20, 400))
def test_blocks_are_whole_sentences_in_order_and_add_up(seed, length, words, block_words):
    text = "\n\n".join(text for title, body in invented_novel(length, seed) for text in (title, *body))
    sampled = sample(text, Sample(words=words, block_words=block_words, seed=seed, min_words=1))
    prose = Prose(parse_document(text)).text
    total = sum(block.words for block in sampled.blocks)
    assert sampled.words == count_words(prose)
    assert sampled.whole == (sampled.words <= words)
    assert total == sampled.words if sampled.whole else words <= total < words + 60
    at = 0
    for block in sampled.blocks:
        assert block.words == sum(count_words(passage.text) for passage in block.passages) > 0
        for passage in block.passages:
            at = prose.index(passage.text, at) + len(passage.text)
            assert re.fullmatch(r'"?[A-Z][^\n]*[.!?]"?', passage.text)
            assert [passage.text[a:b] for a, b in passage.speech] == re.findall('"[^"]*"', passage.text)
    for block, following in pairwise(sampled.blocks):
        assert round(block.offset * sampled.words) + block.words <= round(following.offset * sampled.words)


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_a_sample_reaches_every_tenth_and_follows_its_seed(seed):
    sampled = sample(TEXT, SMALL.model_copy(update={"seed": seed + 1}))
    assert {int(block.offset * 10) for block in sampled.blocks} == set(range(10))
    assert len(set(passages(sampled)) & set(passages(sample(TEXT)))) < len(passages(sampled)) / 2


@settings(max_examples=10)
@given(st.integers(0, len(PARAGRAPHS)))
def test_an_added_paragraph_changes_little(place):
    edited = [*PARAGRAPHS[:place], "This edition was set from the second, with its faults mended.", *PARAGRAPHS[place:]]
    before = set(passages(sample(TEXT)))
    assert len(before.intersection(passages(sample("\n\n".join(edited))))) > 0.9 * len(before)


def test_short_and_repeated_sentences_are_drawn_in_proportion():
    long = [text for _, body in invented_novel(6_000, seed=2) for text in body]
    document = parse_document("\n\n".join([*long, *["“No, not that.”"] * 2_000]))
    prose = Prose(document)
    drawn = [passages(sample_document(document, Sample(words=2_000, block_words=50, seed=seed))) for seed in range(100)]
    words = Counter()
    for text in (text for texts in drawn for text in texts):
        words[text == '"No, not that."'] += count_words(text)
    assert words[True] / words.total() == pytest.approx(6_000 / prose.words, abs=0.03)


def test_a_whole_text_comes_in_even_blocks_within_its_chapters(tmp_path):
    bodies = {number: NOVEL[index][1] for index, number in enumerate([1, 2, 4])}
    path = tmp_path / "novel.md"
    # A model's own headings inside a chapter do not start another.
    path.write_text(
        "".join(
            f"## Chapter {number}\n\n{body[0]}\n\nChapter 9: Night\n\n" + "\n\n".join(body[1:]) + "\n\n"
            for number, body in bodies.items()
        )
    )
    sampled = sample_file(path, Sample())
    assert sampled.whole
    assert all(180 < block.words < 320 for block in sampled.blocks)
    assert not any("Chapter" in text for text in passages(sampled))
    for number, body in bodies.items():
        words = sum(block.words for block in sampled.blocks if block.chapter == number)
        assert words == count_words(" ".join(body).replace("—", " "))


@pytest.mark.parametrize("filler", ["the mill and the weir ", "the " * 99 + "x" * 5_000 + " "])
def test_passages_stay_short_without_punctuation(filler):
    sampled = sample(filler * (500_000 // len(filler)))
    assert max(map(len, passages(sampled))) <= MAX_PASSAGE_CHARACTERS
    assert 4_000 <= sum(block.words for block in sampled.blocks) < 4_600


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b" \r\n* * *\r\n", "empty"),
        (b"CHAPTER I", "empty: it has no prose, only headings"),
        (b"The mill stood by the weir.", "too short: 6 words, and min_words is 150"),
        ("Le moulin était près de la rivière, et il y avait du vent. ".encode() * 99, "not English"),
        (b"De molen was in het dorp, en het is er nu stil. " * 99, "not English"),
        ("Мельница стояла у реки. ".encode() * 200, "not English"),
        ("水车在河边。".encode() * 200, "not English"),
        (random.Random(0).randbytes(5_000), "binary"),
        (bytes(5_000), "binary"),
        (b"%PDF-1.4 " + b"the end " * 999, "binary"),
        (TEXT.encode("mac_roman"), "unreadable: its quotes are garbled"),
        (TEXT.encode().decode("cp1252", "ignore").encode(), "unreadable: its quotes are garbled"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_text_left_out_has_its_reason(tmp_path, content, reason):
    (tmp_path / "text.txt").write_bytes(content)
    with pytest.raises(Excluded, match=f"^{reason}"):
        sample_file(tmp_path / "text.txt", Sample())


def test_copies_are_found_and_other_books_in_the_same_words_are_not():
    other = "\n\n".join(text for _, body in invented_novel(20_000, seed=3) for text in body)
    texts = [TEXT, other, other[:3_000] + "\n\n" + TEXT, wrapped(60).replace("—", "--"), other]
    sketches = [sample(text).sketch for text in texts]
    assert all(len(sketch) == 64 and max(sketch) < 2**63 for sketch in sketches)
    assert find_duplicates([*sketches, (), ()]) == {2: 0, 3: 0, 4: 1}


def test_a_phrase_that_every_text_has_makes_no_duplicates():
    numbers = random.Random(0)
    sketches = [[0, *(numbers.getrandbits(63) for _ in range(63))] for _ in range(300)]
    assert find_duplicates([*sketches, sketches[250]]) == {300: 250}
