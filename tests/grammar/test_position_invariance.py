"""One real novel, saved in many ways, through counting to its position on the shipped scale."""

import random
import re
import textwrap
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from periodlab.config.features import Sample
from periodlab.core.files import digest
from periodlab.corpus.readers import read_document
from periodlab.corpus.sample import Prose, sample_file
from periodlab.grammar.calibration.calibrate import fit_scale
from periodlab.grammar.counts import read_counts
from periodlab.grammar.features import count_blocks
from periodlab.grammar.method import METHOD_VERSION
from periodlab.layout import RESOURCES
from tests.fixtures.books import FORMATS, write_book
from tests.fixtures.real_novels import book
from tests.fixtures.scans import DAMAGE, damaged
from tests.fixtures.synthetic import CALIBRATION


@pytest.fixture(scope="module")
def chapters():
    parts = re.split(r"\n\nChapter \d+\n\n", book("austen-persuasion"))[1:]
    assert len(parts) == 24
    return [
        (f"Chapter {n}", [" ".join(p.split()) for p in part.split("\n\n") if p.strip()])
        for n, part in enumerate(parts, 1)
    ]


@pytest.fixture(scope="module")
def text(chapters):
    return "\n\n".join(line for title, paragraphs in chapters for line in (title, *paragraphs))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, text):
    (folder := tmp_path_factory.mktemp("forms")).joinpath("clean.txt").write_text(text)
    return folder


@pytest.fixture(scope="module")
def counts_of(lists, annotate):
    return lambda path: count_blocks(sample_file(path, Sample()).blocks, lists, annotate).sum(axis=(0, 1))


@pytest.fixture(scope="module")
def clean(folder, counts_of):
    return counts_of(folder / "clean.txt")


@pytest.fixture(scope="module")
def scale():
    return fit_scale(read_counts(RESOURCES / "reference/counts.parquet"), CALIBRATION).scale


def test_encoding_line_ending_and_wrapping_change_no_count(folder, text, counts_of, clean):
    wrapped = "\n\n".join(textwrap.fill(paragraph, 66, break_on_hyphens=False) for paragraph in text.split("\n\n"))
    (folder / "saved.txt").write_text(wrapped, encoding="utf-16", newline="\r\n")
    assert np.array_equal(counts_of(folder / "saved.txt"), clean)


@pytest.mark.parametrize("marks", ["“”", "‘’"])
def test_quotes_and_dashes_hardly_move_it(folder, text, counts_of, clean, scale, marks):
    styled = re.sub(r'(?<![^\s(])"', marks[0], text.replace("'", "’")).replace('"', marks[1]).replace("--", " – ")
    (folder / "styled.txt").write_text(styled)
    assert scale.position(counts_of(folder / "styled.txt")) == pytest.approx(scale.position(clean), abs=0.02)


@pytest.mark.parametrize("suffix", FORMATS[1:])
def test_the_format_hardly_moves_it(folder, chapters, counts_of, clean, scale, suffix):
    path = write_book(folder / f"novel{suffix}", chapters)
    assert scale.position(counts_of(path)) == pytest.approx(scale.position(clean), abs=0.02)


def test_what_is_sampled_changes_only_with_the_methods_version(folder):
    """If this fails, stored counts no longer match new ones: raise METHOD_VERSION and rebuild the reference."""
    blocks = sample_file(folder / "clean.txt", Sample()).blocks
    sampled = digest([(passage.text, passage.speech) for block in blocks for passage in block.passages])
    assert (METHOD_VERSION, sampled[:16]) == (1, "6c17e7c4c6877cd2")


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sets(st.sampled_from(DAMAGE), min_size=1), st.integers(0, 23), st.integers(0, 2**32))
def test_pages_hyphens_and_chat_anywhere_keep_the_words_and_the_position(
    folder, chapters, counts_of, scale, kinds, chapter, seed
):
    paragraphs = chapters[chapter][1]
    (folder / "whole.txt").write_text("\n\n".join(paragraphs))
    (folder / "scan.txt").write_text(damaged(paragraphs, kinds, random.Random(seed)))
    whole, scan = (Counter(Prose(read_document(folder / name)).text.split()) for name in ("whole.txt", "scan.txt"))
    assert (whole & scan).total() >= 0.995 * whole.total()
    assert scan.total() <= 1.005 * whole.total()
    positions = [scale.position(counts_of(folder / name)) for name in ("whole.txt", "scan.txt")]
    assert positions[1] == pytest.approx(positions[0], abs=0.02)
