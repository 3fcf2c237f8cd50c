import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from periodlab.corpus.manifest import COLUMNS, NO_FILE, Text, read_manifest, write_manifest

awkward = st.text("ab ,;\"'=+-@\t\r\n\\\ufeffé", max_size=6)
cells = st.one_of(awkward, st.text(max_size=6), st.sampled_from(["NA", "1847.0", "false", "'=x"]))
names = st.text("ab ,\"'=-\\é\n", min_size=1, max_size=5)
texts = st.builds(
    Text,
    **{column: cells for column in COLUMNS if column not in ("file", "year")},
    file=st.lists(names, max_size=3).map(lambda parts: Path(*parts)),
    year=st.none() | st.integers(-3000, 3000),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("a study")


@given(st.lists(texts, max_size=2), st.sampled_from([".", "results"]))
@example([Text("a", NO_FILE, title="one\rtwo", premise="x" * 200_000)], ".")
def test_every_field_survives_a_round_trip(folder, rows, place):
    rows = [text if text.file == NO_FILE else replace(text, file=folder / text.file) for text in rows]
    write_manifest(folder / place / "manifest.csv", rows)
    assert read_manifest(folder / place / "manifest.csv") == rows


def test_formulas_stay_text(tmp_path):
    write_manifest(tmp_path / "m.csv", [Text("a", NO_FILE, title="=1+1", author="@home")])
    assert ",'@home,'=1+1," in (tmp_path / "m.csv").read_text()


def test_a_moved_study_finds_its_own_books_and_those_outside_it(tmp_path, monkeypatch):
    (tmp_path / "study").mkdir()
    monkeypatch.chdir(tmp_path / "study")
    rows = [Text("own", Path("books/a.txt")), Text("outside", tmp_path / "library" / "b.txt")]
    write_manifest(Path("results/m.csv"), rows)
    assert read_manifest(Path("results/m.csv")) == rows
    moved = shutil.move(tmp_path / "study", tmp_path / "deeper" / "study")
    assert [text.file for text in read_manifest(moved / "results/m.csv")] == [moved / "books/a.txt", rows[1].file]
