import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from periodlab.core import limits
from periodlab.core.errors import Excluded
from periodlab.corpus.formats import SUFFIXES
from periodlab.corpus.readers import parse_document, read_document
from tests.fixtures.books import write_book, write_docx

STORY = ["The mill stood by the weir.", "“Who is there?” said Ann."]
BOOK = "CHAPTER I.\n\n" + "\n\n".join(STORY)
LICENCE = "Anyone may copy this Project Gutenberg file.\n\nIt comes with no warranty at all.\n\n"


def body(document):
    return [" ".join(paragraph.text.split()) for paragraph in document.body]


def headings(document):
    return [" ".join(paragraph.text.split()) for paragraph in document.paragraphs if paragraph.heading]


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return read_document(tmp_path / name)

    return read


SMALL_PRINT = "*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*Ver.04.29.93*END*"
GUTENBERG = [
    ("*** START OF THE PROJECT GUTENBERG EBOOK THE MILL ***", "*** END OF THE PROJECT GUTENBERG EBOOK THE MILL ***"),
    ("*** START OF THIS PROJECT GUTENBERG EBOOK THE MILL (OF\n3) ***", "End of Project Gutenberg's The Mill"),
    ("***START OF THE PROJECT\nGUTENBERG EBOOK, THE MILL***", "***END OF THE PROJECT\nGUTENBERG EBOOK, THE MILL***"),
    (SMALL_PRINT, "End of The Project Gutenberg Etext of The Mill"),
    ("*END THE SMALL PRINT! FOR PUBLIC DOMAIN EBOOKS*Ver.02/11/02*END*", "End of this Project Gutenberg Etext"),
    ("*** START OF THE PROJECT GUTENBERG EBOOK 9 ***", f"*** END OF THE PROJECT GUTENBERG EBOOK 9 ***\n{SMALL_PRINT}"),
]


@pytest.mark.parametrize(("start", "end"), GUTENBERG)
@pytest.mark.parametrize("suffix", [".txt", ".html", ".epub"])
def test_gutenberg_licences_and_credits_go(tmp_path, start, end, suffix):
    text = f"{LICENCE}{start}\n\nProduced by Author A and others.\n\n{BOOK}\n\n{end}\n\n{LICENCE}"
    path = write_book(tmp_path / f"book{suffix}", [("", text.strip().split("\n\n"))])
    assert body(read_document(path)) == STORY


def test_volumes_joined_in_one_file_all_stay():
    start, end = GUTENBERG[0]
    assert body(parse_document(f"{LICENCE}{start}\n\n{BOOK}\n\n{end}\n\n{LICENCE}" * 2)) == STORY * 2


def test_notes_and_markers_go_and_the_authors_brackets_stay():
    text = (
        "Transcriber's Note:\n\nSpelling is as printed.\n\nThe mill[1] stood {12}by [Pg 4]the weir [or near it].\n\n"
        "[Illustration: THE MILL.\n\nSee [2] below.]\n\n[Footnote 1: It has since burnt.]\n\n[2] So has\nthe weir.\n\n"
        + "It rained.\n\n" * 30
        + "TRANSCRIBER’S NOTES\n\nIn one place, mill was will."
    )
    assert body(parse_document(text)) == ["The mill stood by the weir [or near it].", *["It rained."] * 30]


def test_a_story_may_mention_project_gutenberg():
    paragraphs = [*STORY, "Prepared by Ann, the file went to Project Gutenberg.", *STORY]
    assert body(parse_document("\n\n".join(paragraphs))) == paragraphs


def test_headings_are_told_from_short_paragraphs():
    titles = ["THE MILL", "Contents", "I. The Weir . . . 1", "Chapter Twenty-One: Home", "The Long Road.", "XIV."]
    prose = ["Chapter two was dull.", "“NO!”", "Silence.", "He shook his head", "Part of it fell.", "I.e. it fell."]
    document = parse_document("\n\n".join([*titles, *prose]))
    assert (headings(document), body(document)) == (titles, prose)


def test_chapters_are_counted_past_the_contents():
    first = "It rained on the mill and on the weir. " * 9
    text = (
        f"CONTENTS\n\nCHAPTER I.\n\nCHAPTER II.\n\nCHAPTER I.\n{first}\n\nA SIGN\n\nIt fell.\n\nCHAPTER II.\n\nIt rose."
    )
    assert [(p.text[:7], p.chapter) for p in parse_document(text).body] == [
        ("It rain", 1),
        ("It fell", 1),
        ("It rose", 2),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("verse.txt", "The wheel goes round,\nthe water down.\n\nIt rained."),
        ("verse.md", "> The wheel goes round,\\\n> the water down.\n\nIt rained."),
        ("verse.html", "<p>The wheel\ngoes round,<br/>\n the water down.<p>It rained."),
        ("verse.xml", "<TEI><text><lg><l>The wheel goes round,</l>\n<l>the water down.</l></lg></text></TEI>"),
    ],
)
def test_verse_keeps_its_lines(read, name, content):
    assert read(name, content).body[0].text == "The wheel goes round,\nthe water down."


@pytest.mark.parametrize("indent", ["    ", ""])
def test_wrapped_dialogue_without_blank_lines_keeps_its_paragraphs(indent):
    paragraphs = ["“Who?”", "“Ann.”", "“Why?”", "She did not say, but went on down to the\nmill."] * 9
    text = f"THE MILL\n\n{indent}Chapter 1: The Way to the Weir\n" + "\n".join(
        indent + paragraph for paragraph in paragraphs
    )
    assert [paragraph.text for paragraph in parse_document(text).body] == paragraphs


@pytest.mark.parametrize("suffix", [".html", ".xml", ".epub"])
def test_control_characters_do_not_cost_the_book(tmp_path, suffix):
    path = write_book(tmp_path / f"book{suffix}", [("Chapter 1", ["The mill\x0cstood by the\x1a weir."])])
    assert body(read_document(path)) == STORY[:1]


def test_markdown(read):
    document = read(
        "story.md",
        "---\ntitle: The Mill\n---\nIt begins, at last.\n===\n\n<!-- revise -->\n![a mill](mill.png)\n\n"
        "    The [mill](http://example.org/) stood by the <i>weir</i>.[^1]\n---\n\n```python\nx = 1\n```\n\n"
        "### She asks, at last. {#asks}\n&ldquo;Who is there?&rdquo; said Ann\\.\n\n[^1]: It has since burnt.\n",
    )
    assert (headings(document), body(document)) == (["It begins, at last.", "She asks, at last."], STORY)


def test_xhtml(read):
    document = read(
        "story.xhtml",
        '<?xml version="1.0" encoding="utf-8"?><html><head><title/><style>p {}</style></head><body>'
        "<nav><p>Go on.</p></nav><hgroup><h2>I</h2><p>It begins.</p></hgroup>"
        '<p>The <span epub:type="pagebreak"/>m<i>ill</i> stood<a class="fnanchor">1</a> by the weir.</p></body></html>'
        '<div>“Who is there?” <span class="pagenum">7</span>said Ann.</div><aside role="doc-footnote">A note.</aside>',
    )
    assert (headings(document), body(document)) == (["I It begins."], STORY)


def test_tei(read):
    document = read(
        "story.xml",
        '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><p>A header.</p></teiHeader><text><front><p>A preface.</p>'
        "</front><body><head>It begins.</head><p>The <choice><sic>mil</sic><corr>mill</corr></choice> sto-\n"
        '<lb break="no"/>od<note><p>A note.</p></note> by the <pb/>weir.</p>'
        "<p><said>Who is there?</said> said&nbsp;Ann."
        "</p></body></text></TEI>",
    )
    assert (headings(document), body(document)) == (["It begins."], STORY)


def test_docx_accepts_tracked_changes(tmp_path):
    write_docx(
        tmp_path / "story.docx",
        '<w:p><w:pPr><w:pStyle w:val="berschrift1"/></w:pPr><w:r><w:t>It begins.</w:t></w:r></w:p>'
        "<w:p><w:r><w:t>The </w:t></w:r><w:del><w:r><w:delText>barn</w:delText></w:r></w:del>"
        "<w:ins><w:r><w:t>mill</w:t></w:r></w:ins><w:r><w:tab/><w:t>stood by the weir.</w:t></w:r></w:p>",
    )
    document = read_document(tmp_path / "story.docx")
    assert (headings(document), body(document)) == (["It begins."], STORY[:1])


def test_entities_are_never_expanded(tmp_path, read):
    (tmp_path / "private.txt").write_text("private")
    declarations = f'<!ENTITY a.b SYSTEM "{(tmp_path / "private.txt").as_uri()}"><!ENTITY c.d "inner">'
    document = read("story.xml", f"<!DOCTYPE TEI [{declarations}]><TEI><text><p>It &a.b;&c.d;fell.</p></text></TEI>")
    assert body(document) == ["It fell."]


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "large.txt").open("wb") as stream:
        stream.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(Excluded, match=r"^too large: 50,000,001 bytes, and the limit is 50,000,000"):
        read_document(tmp_path / "large.txt")


@pytest.mark.parametrize("suffix", [".epub", ".docx"])
def test_unpacked_size_counts(tmp_path, suffix):
    path = write_book(tmp_path / f"large{suffix}", [("Chapter 1", ["a" * limits.MAX_BYTES])])
    assert path.stat().st_size < limits.MEGABYTE
    with pytest.raises(Excluded, match=r"^too large: .* bytes of unpacked text"):
        read_document(path)


def test_a_locked_epub_says_so(tmp_path):
    path = write_book(tmp_path / "locked.epub", [("Chapter 1", STORY)])
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("META-INF/encryption.xml", '<e><CipherReference URI="book/page%200.xhtml"/></e>')
    with pytest.raises(Excluded, match="DRM"):
        read_document(path)


@pytest.mark.parametrize("name", ["missing.txt", "broken.epub", "broken.docx", "broken.xml", "other.xml"])
def test_a_broken_file_is_unreadable(tmp_path, name):
    if name != "missing.txt":
        (tmp_path / name).write_text("<data/>" if name == "other.xml" else "<TEI><text>")
    with pytest.raises(Excluded, match=r"^unreadable: "):
        read_document(tmp_path / name)


FRAGMENTS = [*"\n\n[]*#<>'\" .\ufdd0\x0c", "\n\n", "<h1>", "<p>", "CHAPTER I", "Contents", "it", *GUTENBERG[0]]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join), st.sampled_from(sorted(SUFFIXES)))
def test_any_file_is_read_or_left_out(tmp_path_factory, content, suffix):
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    path.write_text(content, encoding="utf-8")
    try:
        assert all(paragraph.text.strip() and paragraph.chapter >= 1 for paragraph in read_document(path).paragraphs)
    except Excluded as reason:
        assert str(reason).startswith(("unreadable: ", "binary: "))
