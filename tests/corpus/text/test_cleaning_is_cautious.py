"""What looks like furniture and is prose stays; what goes is accounted for; what is corrupt gets no number."""

import random
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from periodlab.core.decoding import decode
from periodlab.core.errors import Excluded
from periodlab.corpus.readers import parse_document, read_document
from periodlab.corpus.sample import Prose
from periodlab.corpus.text.removal import account, warning, write_accounts
from tests.fixtures.books import invented_novel, write_book, write_docx, write_odt, write_pages
from tests.fixtures.real_novels import book
from tests.fixtures.scans import DAMAGE, damaged

STORY = [
    "The mill stood by the weir, and had stood there for a long while.",
    "It rained on it all through the night.",
] * 3
START, END = (f"*** {word} OF THE PROJECT GUTENBERG EBOOK THE MILL ***" for word in ("START", "END"))


def body(document):
    return [" ".join(paragraph.text.split()) for paragraph in document.body]


@pytest.mark.parametrize(
    "lines",
    [
        ["I ran", "Nothing", "the door again", "No one came"],
        ["COME AT ONCE. FATHER IS ILL.", "I AM NOT AFRAID", "WHO GOES THERE?"],
        ["On the door was written:", "NO HAWKERS", "and below it a name."],
        ["## Ann (private): Did you hear from the miller at all?"],
        ["[Ann]: Who is there?", "She wrote [sic](as she always did) in the margin."],
        ["::: The next morning it was dry."],
        ["[Imagine the scene: a mill, a weir.]"],
        ["Here is the story as he told it:", "This chapter begins with a death.", "I have written this chapter twice."],
        ["Do you want me to continue?", "Of course."],
        ["She tried ROOM 101 and then ROOM 102 before she slept."],
        ["He said <hello> and <think> nothing of it."],
    ],
    ids=lambda lines: lines[0][:20],
)
def test_prose_that_looks_like_furniture_stays(tmp_path, lines):
    text = "\n\n".join([*STORY, *lines, *STORY])
    path = tmp_path / ("story.txt" if re.search("[#<]", text) else "story.md")
    path.write_text(text)
    document = read_document(path)
    assert (body(document), document.removed.words()) == ([*STORY, *lines, *STORY], {})


def test_a_text_in_capitals_stays():
    paragraphs = ["THE MILL STOOD BY THE WEIR ALL WINTER", "RAIN ON THE ROOF, RAIN ON THE ROAD."] * 20
    assert body(parse_document("\n\n".join(paragraphs))) == paragraphs


def test_pages_numbered_afresh_in_each_volume_are_no_notes():
    first = [f"It rained [{page}] on the mill." for page in range(1, 11)]
    second = ["[4] She went down.", *(f"It rained [{page}] on the weir." for page in range(5, 11))]
    assert "She went down." in body(parse_document("\n\n".join(first + second)))


def test_a_book_after_an_end_marker_stays_and_its_licence_goes():
    rest = [text for _, paragraphs in invented_novel(1_000, 0) for text in paragraphs]
    text = "\n\n".join([START, *STORY, END, *rest, "Project Gutenberg gives no warranty.", "Copy it freely."])
    assert body(parse_document(text)) == [*STORY, *rest]


def test_classes_that_only_lay_out_a_page_remove_nothing(tmp_path):
    paragraphs = "".join(f'<p class="pagebreak">{text}</p>' for text in STORY * 20)
    (tmp_path / "a.html").write_text(f'<body class="with toc"><p><img alt="T">he end came.</p>{paragraphs}</body>')
    assert body(read_document(tmp_path / "a.html")) == ["The end came.", *STORY * 20]


def test_a_saved_wikisource_page_loses_the_site(tmp_path):
    page = f'<div>Log in or search.</div><div><div class="mw-parser-output"><p>{STORY[0]}</div><p>Privacy policy.</div>'
    (tmp_path / "a.html").write_text(page)
    document = read_document(tmp_path / "a.html")
    assert (body(document), document.removed.words()) == (STORY[:1], {"site matter": 6})


def test_a_deleted_heading_does_not_take_the_next_paragraph(tmp_path):
    deleted = '<w:pPr><w:pStyle w:val="berschrift1"/><w:rPr><w:del/></w:rPr></w:pPr>'
    deleted += "<w:del><w:r><w:delText>Old</w:delText></w:r></w:del>"
    write_docx(tmp_path / "a.docx", f"<w:p>{deleted}</w:p><w:p><w:r><w:t>{STORY[0]}</w:t></w:r></w:p>")
    assert body(read_document(tmp_path / "a.docx")) == STORY[:1]


def test_odt_loses_notes_and_deletions(tmp_path):
    changes = "<text:tracked-changes><text:p>A barn stood there.</text:p></text:tracked-changes>"
    note = "<text:note><text:p>Since burnt.</text:p></text:note>"
    write_odt(tmp_path / "a.odt", f"{changes}<text:h>It begins.</text:h><text:p>The<text:s/>mill{note} stood.</text:p>")
    document = read_document(tmp_path / "a.odt")
    assert (body(document), document.removed.words()) == (["The mill stood."], {"notes": 2, "headings": 2})


def test_rtf_under_any_name_keeps_the_words_between_links(tmp_path):
    link = r'{\field{\*\fldinst{HYPERLINK "http://example.org/"}}{\fldrslt %s}}'
    (tmp_path / "a.doc").write_text(
        rf"{{\rtf1\ansi The {link % 'mill'} by the {link % 'weir'} isn\'92t old.\par It fell.}}"
    )
    assert body(read_document(tmp_path / "a.doc")) == ["The mill by the weir isn’t old.", "It fell."]


def test_a_pdf_loses_its_heads_and_numbers_and_keeps_its_paragraphs(tmp_path):
    novel = invented_novel(3_500, 1)
    document = read_document(write_book(tmp_path / "a.pdf", novel))
    assert body(document) == [text for _, paragraphs in novel for text in paragraphs]
    assert list(document.removed.words()) == ["page marks", "headings"]


def test_rtf_loses_deleted_and_hidden_text(tmp_path):
    changes = r"{\rtlch\fcs1 \deleted\revauthdel1 barn}{\revised\revauth1 mill}{\v  (index)}{\vertalt  stood}"
    (tmp_path / "a.rtf").write_text(rf"{{\rtf1\ansi The {changes}.}}")
    assert body(read_document(tmp_path / "a.rtf")) == ["The mill stood."]


def test_a_pdf_in_columns_keeps_its_paragraphs_and_loses_its_footnote(tmp_path):
    lines = ["The mill stood by the old weir.", "It rained on it all the night,", "and the lane became a brook."]
    page = [(left, 700 - 14 * row, 10, line) for left in (72, 320) for row, line in enumerate(lines)]
    page.insert(3, (72, 600, 8, "1 The mill has since burnt."))
    write_pages(tmp_path / "a.pdf", [page])
    document = read_document(tmp_path / "a.pdf")
    assert (body(document), document.removed.words()) == ([" ".join(lines * 2)], {"notes": 6})


def test_a_head_spread_across_the_page_goes_and_a_name_is_not_cut_from_its_title():
    page = "Tarn, who had been at the mill all day.\nThey talked of the weir until dark with Mr.\n"
    heads = [f"\fMarlow{' ' * 50}-{number}-{' ' * 50}A tale of the mill\n\n" for number in (2, 3, 4)]
    document = parse_document("It was " + "".join(page + head for head in heads) + "Tarn.")
    assert " ".join(body(document)).split() == f"It was {page * 3} Tarn.".split()
    assert sum(paragraph.count("Mr. Tarn") for paragraph in body(document)) == 3


@pytest.mark.parametrize("head", ["{} | A tale of the mill", "{}\nTHE CARRIER"])
def test_heads_that_cut_no_sentence_go_too(head):
    pages = [[head.format(page), *STORY] for page in range(11, 15)]
    assert body(parse_document("\n\n".join(sum(pages, STORY)))) == STORY * 5


def test_a_repeated_line_after_page_numbers_is_no_head():
    pages = [[f"[{page}] She does not answer.", *STORY] for page in range(11, 15)]
    assert body(parse_document("\n\n".join(sum(pages, STORY)))).count("She does not answer.") == 4


def test_a_models_loop_beside_page_numbers_is_no_head():
    loop = ["She did not say anything, but the way that she held the book felt like a kind of promise to him."] * 200
    assert body(parse_document(damaged(loop, {"numbers"}, random.Random(0)))) == loop


def test_a_refrain_under_a_stanzas_number_is_no_head():
    stanzas = [f"{number}\nDown to the Mill!\nThe wheel is still." for number in range(1, 5)]
    document = parse_document("\n\n".join([*STORY, "Down to the Mill", *stanzas]))
    assert body(document).count("Down to the Mill! The wheel is still.") == 4


def test_prose_at_the_very_top_is_neither_a_title_page_nor_a_credit():
    for lines in (["THE DOOR WAS OPEN", "I RAN"], ["Prepared by Mrs Tarn's cook, the dinner was cold."]):
        assert body(parse_document("\n\n".join(["THE MILL", *lines, *STORY]))) == [*lines, *STORY]


def test_a_creative_commons_licence_is_not_prose():
    licence = "Creative Commons Corporation (CC) is not a law firm.\n\nIt may be contacted at creativecommons.org."
    document = parse_document("\n\n".join([*STORY, licence]))
    assert (body(document), list(document.removed.words())) == (STORY, ["licence"])


def test_a_pdf_of_pictures_says_so(tmp_path):
    with pytest.raises(Excluded, match="run OCR on it first"):
        read_document(write_book(tmp_path / "a.pdf", []))


def test_tokens_with_their_own_spacing_keep_it(tmp_path):
    tokens = "<w>I</w> <w>do</w><w>n't</w> <w>know</w><pc>,</pc> <w>gon</w><w>na</w> <w>ask</w> <w>her</w><pc>.</pc>"
    quoted = '<pc>"</pc><w>I</w><w>do</w><w>n\'t</w><pc>,</pc><pc>"</pc><w>said</w><w>she</w><pc>.</pc>'
    for source, text in ((tokens, "I don't know, gonna ask her."), (quoted, '"I don\'t," said she.')):
        (tmp_path / "a.xml").write_text(f"<TEI><text><p>{source}</p></text></TEI>")
        assert body(read_document(tmp_path / "a.xml")) == [text]


def test_a_compound_keeps_its_hyphen_and_a_split_word_loses_it():
    text = (
        "The mill-race ran, and a good-\nnatured man remem-\nbered the mill-\nrace, the good-\nness and the wa¬\nter."
    )
    assert Prose(parse_document(text)).text == (
        "The mill-race ran, and a good-natured man remembered the mill-race, the goodness and the water."
    )


def test_a_models_thoughts_and_sign_off_go(tmp_path):
    opening, offer = "<think>A mill, then.</think>Certainly! Here is your story:", "Would you like me to continue?"
    (tmp_path / "a.md").write_text(f"{opening} {STORY[0]}\n\n{STORY[1]} {offer}")
    document = read_document(tmp_path / "a.md")
    assert (body(document), document.removed.words()) == (STORY[:2], {"chat": 14})


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.sets(st.sampled_from(DAMAGE)), st.integers(0, 2**32))
def test_every_letter_is_kept_or_accounted_for(kinds, seed):
    paragraphs = ["CONTENTS", "CHAPTER I.", *invented_novel(600, seed)[0][1], "[Illustration: A mill.]", "THE END"]
    text = f"An etext.\n\n{START}\n\n{damaged(paragraphs, kinds, random.Random(seed))}\n\n{END}\n\nAn ebook."
    text = re.sub("</?story>", "", text)
    document = parse_document(text)
    pieces = [*body(document), *(piece for _, piece in document.removed.pieces)]
    assert Counter(filter(str.isalnum, "".join(pieces))) == Counter(filter(str.isalnum, text))


def test_only_a_real_loss_beyond_a_licence_is_reported(tmp_path, capsys):
    assert not warning(account({"licence": 3_000, "headings": 20}, 1_000))
    rows = [{"id": "a"} | account({"headings": 4}, 50), {"id": "b"} | account({"licence": 3_000, "notes": 100}, 900)]
    write_accounts(tmp_path / "removed.csv", rows)
    assert capsys.readouterr().out.splitlines()[1:] == ["  b: 10% of its words were removed (licence 3,000; notes 100)"]
    assert (tmp_path / "removed.csv").read_text().splitlines()[2] == 'b,100,0.1,"licence 3,000; notes 100"'


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda text: re.sub(r"s(?=[a-z])", "f", text), "the long s was read as f"),
        (lambda text: re.sub(r"h(?=[a-z].{0,5}s)", "li", text), "OCR misread common words"),
        (lambda text: re.sub(r"(?<=[a-z])l(?=[a-z])", "1", text), "words are misshapen"),
    ],
)
def test_a_corrupt_scan_gets_no_number(corrupt, message):
    text = book("austen-persuasion")[5_000:25_000]
    with pytest.raises(Excluded, match=f"^corrupt: .*{message}"):
        parse_document(corrupt(text))
    assert "said" in Prose(parse_document(re.sub(r"s(?=[a-z])", "ſ", text))).text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\u2028\u2029\ufeff")) | st.text("ab ∣•“é\n"))
def test_valid_utf8_is_always_read_as_utf8(text):
    for opening in ("", '<meta charset="windows-1252">', "GIF89a"):
        assert decode(f"{opening}{text}".encode()) == opening + text


@pytest.mark.parametrize("first", ["“Who is there?” said Ann.", "It rained on the mill,\nand on the weir."])
@pytest.mark.parametrize("label", ["Chapter 1", "PART TWO: THE WEIR", "IV."])
def test_a_heading_does_not_take_a_paragraph_on_the_next_line(label, first):
    document = parse_document("\n\n".join([f"{label}\n{first}", *STORY]))
    assert [paragraph.text for paragraph in document.body] == [first, *STORY]
