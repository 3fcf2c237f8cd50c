import zipfile

import pytest

from periodlab.config.corpora import Corpus
from periodlab.core.errors import UserError
from periodlab.corpus.listing.authors import OWN_AUTHOR, require_known_authors
from periodlab.corpus.listing.metadata import stated_author
from periodlab.corpus.listing.sources import list_texts
from tests.fixtures.books import write_pdf

GUTENBERG = (
    "The Project Gutenberg eBook of The Mill\n\nTitle: The Mill\n\nAuthor: {}\n\n" + "It rained — again. " * 2_000
)


def authors(folder, names, content="It rained.", **settings):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content.format(name[0].upper() + ". Tarn"))
    return [text.author for text in list_texts(Corpus(name="books", folder=folder, **settings))]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("a.txt", GUTENBERG.format("Émile Tarn").encode(code)) for code in ("utf-8", "utf-16", "cp1252")),
        ("a.md", '---\ntitle: The Mill\nauthor: "Émile Tarn"\n---\nIt rained.'),
        ("a.html", '<head><meta name="author" content="&Eacute;mile Tarn"></head>'),
        ("a.xml", "<TEI><titleStmt><title/><author ref='x'><name>Émile Tarn</name><idno>7</idno></author></titleStmt>"),
        ("a.epub", {"book/a.opf": '<dc:creator opf:role="ill">Ann</dc:creator><dc:creator>Émile Tarn</dc:creator>'}),
        ("a.docx", {"docProps/core.xml": "<dc:creator>Émile Tarn</dc:creator>"}),
        ("a.odt", {"meta.xml": "<meta:initial-creator>Émile Tarn</meta:initial-creator>"}),
    ],
    ids=lambda value: str(value)[:8],
)
def test_a_file_names_its_author(tmp_path, name, content):
    if isinstance(content, dict):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr(*content.popitem())
    else:
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    assert stated_author(tmp_path / name) == "Émile Tarn"


@pytest.mark.parametrize(
    ("names", "found"),
    [
        (["Marlow_The_Old_Lamp.txt", "Marlow_Eggs.txt", "Tarn_Mill.txt"], ["Marlow", "Marlow", "Tarn"]),
        (["gothic/marlow_lamp.txt", "sea/marlow_eggs.txt", "sea/tarn_mill.txt"], ["marlow", "marlow", "tarn"]),
        (["all/Ann_Tarn/1.txt", "all/Ann_Tarn/late/2.txt", "all/Marlow/1.txt"], ["Ann Tarn", "Ann Tarn", "Marlow"]),
        (["Jane_Eyre.txt", "Bleak_House.txt", "Far_from_the_Madding_Crowd.txt"], [""] * 3),
        (["The_Mill.txt", "Marlow_Lamp.txt"], [""] * 2),
        (["story_1.txt", "tale_2.txt"], [""] * 2),
        (["1850s/a.txt", "1860s/b.txt"], [""] * 2),
        (["Marlow/a.txt", "Tarn/b.txt", "c.txt"], [""] * 3),
    ],
)
def test_names_and_subfolders_count_only_if_all_the_files_follow_them(tmp_path, names, found):
    assert authors(tmp_path, names) == found


def test_metadata_comes_first_unless_the_corpus_says_otherwise(tmp_path):
    names = ["Marlow_Lamp.txt", "Quill_Mill.txt"]
    assert authors(tmp_path, names, GUTENBERG) == ["M. Tarn", "Q. Tarn"]
    assert authors(tmp_path, names, GUTENBERG, authors="file_names") == ["Marlow", "Quill"]
    assert authors(tmp_path, names, GUTENBERG, authors="all_different") == [OWN_AUTHOR] * 2


@pytest.mark.parametrize(("stated", "found"), [("ABC", "ABC"), ("AAA", "")])
def test_whoever_saved_all_the_files_is_not_their_author(tmp_path, stated, found):
    for number, name in enumerate(stated):
        write_pdf(tmp_path / f"{number}.pdf", [], name)
    assert "".join(authors(tmp_path, [])) == found


def test_a_manifest_without_authors_takes_those_of_its_files(tmp_path):
    authors(tmp_path, ["a.txt", "b.txt"], GUTENBERG)
    (tmp_path / "list.csv").write_text("file,author\na.txt,\nb.txt,Marlow")
    assert [text.author for text in list_texts(Corpus(name="books", manifest=tmp_path / "list.csv"))] == [
        "A. Tarn",
        "Marlow",
    ]


@pytest.mark.parametrize("names", [["Tarn", "Marlow", ""], ["Tarn", "Marlow", "unknown"], ["Tarn", "Anon.", "Anon."]])
def test_a_calibration_asks_for_unknown_authors(names):
    with pytest.raises(UserError, match=r"authors of \d of the 3 period texts are unknown.*`authors: all_different`"):
        require_known_authors("period", list("abc"), names)


@pytest.mark.parametrize("name", ["Anonymous", OWN_AUTHOR])
def test_a_text_that_counts_as_its_own_author_is_noted(name):
    assert require_known_authors("period", list("abc"), ["Tarn", "Marlow", name]) == [
        "1 of the period texts name no author, and each counts as its own"
    ]
