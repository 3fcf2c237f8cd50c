import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from periodlab.config.corpora import Corpus
from periodlab.core.errors import UserError
from periodlab.corpus.fetch.collect import collect
from periodlab.corpus.listing.sources import input_files, list_texts
from periodlab.corpus.manifest import NO_FILE, Text, read_manifest, write_manifest
from periodlab.layout import PACKAGE


def fill(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("A book.")
    return folder


def test_a_folder_lists_every_file_but_hidden_and_lock_files(tmp_path):
    ignored = [".DS_Store", ".git/a.txt", "~$b.docx", ".~lock.b.docx#", "Thumbs.db", "__MACOSX/a.txt"]
    books = fill(tmp_path / "books", "a.TXT", "a.jpg", "a.pdf", "deep/er/b.docx", *ignored)
    (books / "linked").symlink_to(fill(tmp_path / "elsewhere", "c.md"))
    (books / "deep/circle").symlink_to(books)
    (books / "broken.txt").symlink_to(tmp_path / "absent")
    corpus = Corpus(name="mine", folder=books)
    assert [(text.id, text.group, text.excluded) for text in list_texts(corpus)] == [
        ("a", "mine", ""),
        ("a.jpg", "mine", "unknown file type (.jpg)"),
        ("a.pdf", "mine", ""),
        ("broken", "mine", "a broken link, or not an ordinary file"),
        ("deep/er/b", "mine", ""),
        ("linked/c", "mine", ""),
    ]
    assert input_files(corpus) == [
        books / name for name in ("a.TXT", "a.jpg", "a.pdf", "deep/er/b.docx", "linked/c.md")
    ]


def test_a_folder_without_books_is_refused(tmp_path):
    with pytest.raises(UserError, match="holds no books"):
        list_texts(Corpus(name="mine", folder=fill(tmp_path, "a.jpg")))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_collect_hashes_each_file_and_one_bad_file_costs_no_other(tmp_path):
    books = fill(tmp_path / "books", "a.txt", os.fsdecode(b"caf\xe9.txt"), "huge.txt")
    os.truncate(books / "huge.txt", 10**10)
    collect(Corpus(name="mine", folder=books, group="period"), tmp_path / "store", tmp_path / "m.csv")
    good, misnamed, huge = read_manifest(tmp_path / "m.csv")
    assert good == Text("a", books / "a.txt", "period", sha256=hashlib.sha256(b"A book.").hexdigest())
    assert "not valid UTF-8" in misnamed.excluded
    assert huge.excluded.startswith("too large")


def test_a_manifest_depends_on_itself_and_the_files_of_its_groups(tmp_path):
    (fill(tmp_path, "a.txt", "b.txt") / "m.csv").write_text("file,group\na.txt,x\nb.txt,y")
    corpus = Corpus(name="mine", manifest=tmp_path / "m.csv", groups=["y"])
    assert input_files(corpus) == [tmp_path / "m.csv", tmp_path / "b.txt"]


def test_counted_texts_are_listed_without_files(tmp_path):
    texts = [Text("a", NO_FILE, "x", "Author A", year=1847, sha256="0" * 64), Text("b", NO_FILE, "y")]
    write_manifest(tmp_path / "catalogue.csv", texts)
    corpus = Corpus(name="counted", counts=tmp_path, groups=["x"])
    with pytest.raises(UserError, match=r"has no counts\.parquet"):
        list_texts(corpus)
    (tmp_path / "counts.parquet").touch()
    assert list_texts(corpus) == texts[:1]
    assert input_files(corpus) == [tmp_path / "catalogue.csv", tmp_path / "counts.parquet"]


def test_the_starter_is_listed_without_fetching_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PERIODLAB_HOME", str(tmp_path))
    corpus = Corpus(name="starter", package=Path("resources/starter/novels.toml"))
    assert {(text.group, text.year <= 1900) for text in list_texts(corpus)} == {
        ("classics", True),
        ("chesterton", False),
    }
    assert [file.name for file in input_files(corpus)] == ["novels.toml"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ({}, "has no source"),
        ({"folder": PACKAGE, "counts": PACKAGE}, "has folder and counts"),
        ({"folder": __file__}, "is a file; `folder` takes a folder"),
        ({"manifest": PACKAGE}, "is a folder; `manifest` takes a file"),
    ],
)
def test_a_corpus_has_one_source_of_the_right_kind(sources, message):
    with pytest.raises(ValidationError, match=message):
        Corpus(name="mine", **sources)


def test_listing_needs_none_of_the_libraries_that_snakemake_lacks():
    code = "import sys, periodlab.corpus.fetch.collect, periodlab.corpus.listing.authors; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=PACKAGE.parent, text=True).split()
    assert not {
        "numpy",
        "pandas",
        "lxml",
        "openpyxl",
        "pyarrow",
        "pypdfium2",
        "pooch",
        "requests",
        "rattler",
    }.intersection(loaded)
