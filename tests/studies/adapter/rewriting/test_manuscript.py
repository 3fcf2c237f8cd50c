import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from periodlab.config.rewriting import Rewriting
from periodlab.corpus.readers import parse_document, read_document
from periodlab.studies.adapter.rewriting.manuscript import converted, in_place, read_manuscript

SETTINGS = Rewriting()
PROSE = (
    "The ferry was late again, so we sat on the harbour wall and watched the gulls fight over the last of our chips."
)
VERSE = "The tide goes out,\n  the mud comes in,\nAnd all the boats\n  lie down again."
MARKDOWN = f"""\
---
title: A note that stays as it is
---

# The Late Ferry

*By Author A*

{PROSE}

```python
print("this is code and it stays")
```

| boat | how late it was today |
|---|---|
| ferry | by more than an hour |

- the first thing that we did
- the second thing that we did

> The tide goes out,\\
> The mud comes in.

* * *

[^1]: A note is rewritten under its mark.
"""


def shouted(manuscript):
    return manuscript.render([passage.text.upper() for passage in manuscript.passages])


def test_markdown_keeps_all_but_its_paragraphs():
    manuscript, expected = in_place(MARKDOWN, True, SETTINGS), MARKDOWN
    changed = [PROSE, "the first thing that we did", "the second thing that we did", "The tide goes out,"]
    for text in [*changed, "The mud comes in.", "A note is rewritten under its mark."]:
        expected = expected.replace(text, text.upper())
    assert shouted(manuscript) == expected
    assert [passage.kind for passage in manuscript.passages] == ["prose", "prose", "prose", "verse", "prose"]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("byline", ["by Author A", "By Author A, 3 May 2020", "— Author A"])
def test_titles_and_bylines_never_reach_the_writer(gap, byline):
    text = gap.join(["The Late Ferry", byline, PROSE]) + f"\n\n{VERSE}\n"
    manuscript = in_place(text, False, SETTINGS)
    assert [passage.kind for passage in manuscript.passages] == ["prose", "verse"]
    assert shouted(manuscript) == text.replace(PROSE, PROSE.upper()).replace(VERSE, VERSE.upper())


@pytest.mark.parametrize("width", [60, 72, 100])
def test_wrapped_prose_is_not_verse(width):
    paragraphs = [
        f"{PROSE} {PROSE}",
        "It was a long wait, and nobody on the wall seemed to mind it as much as I did at the time.",
    ]
    manuscript = in_place("\n\n".join(textwrap.fill(text, width) for text in paragraphs), False, SETTINGS)
    assert [(passage.text, passage.kind) for passage in manuscript.passages] == [(text, "prose") for text in paragraphs]
    assert max(map(len, shouted(manuscript).split("\n"))) <= width


def test_short_slang_verse_is_verse():
    (passage,) = in_place("no cap the bus is late\nmy socks are wet, great", False, SETTINGS).passages
    assert passage.kind == "verse"


def test_a_long_paragraph_is_divided_between_sentences():
    sentence = "Mr. Dunn rowed us over, e.g. on Sundays, and never once asked for a fare."
    manuscript = in_place(" ".join([sentence] * 7), False, Rewriting(max_words=50))
    assert [passage.text for passage in manuscript.passages] == [" ".join([sentence] * n) for n in (2, 3, 2)]


def test_a_rewrite_cannot_become_markup():
    manuscript = in_place(PROSE, True, SETTINGS)
    rendered = [manuscript.render([text]) for text in ("# Late", "1850. Late", "```late", "*Late* again")]
    assert rendered == ["\\# Late", "1850\\. Late", "\\```late", "*Late* again"]


PARTS = [
    PROSE,
    VERSE,
    "CHAPTER I",
    "by Author A",
    "> ",
    "- ",
    "1. ",
    "    ",
    "\t",
    "\n",
    "\n\n",
    " ",
    "```",
    "* * *",
    "Yes.",
]


@given(st.lists(st.sampled_from(PARTS), max_size=15).map("".join), st.booleans(), st.sampled_from([10, 200]))
def test_with_no_survivor_the_document_is_unchanged(text, markdown, max_words):
    manuscript = in_place(text, markdown, Rewriting(max_words=max_words))
    assert manuscript.render([passage.text for passage in manuscript.passages]) == text
    assert (
        shouted(manuscript).upper().replace(">", "").replace("\\", "").split() == text.upper().replace(">", "").split()
    )


def test_a_converted_book_reads_back_as_it_was(tmp_path):
    book = parse_document(f"Chapter 1\n\n{PROSE} A <b> & [c].\n\n{VERSE}\n\nChapter 2\n\n- No.\n\n{PROSE}\n")
    manuscript = converted(book, True, SETTINGS)
    (tmp_path / "book.md").write_text(manuscript.render([passage.text for passage in manuscript.passages]))
    again = read_document(tmp_path / "book.md")
    assert [(text.split(), *rest) for text, *rest in again.paragraphs] == [
        (text.split(), *rest) for text, *rest in book.paragraphs
    ]


def test_html_becomes_markdown_or_text(tmp_path):
    (page := tmp_path / "page.html").write_text(
        f"<h1>The Late Ferry</h1><p>{PROSE}</p><p>The tide goes out,<br>The mud comes in.</p>"
    )
    body = f"The Late Ferry\n\n{PROSE.upper()}\n\nTHE TIDE GOES OUT,{{}}\nTHE MUD COMES IN.\n"
    assert shouted(read_manuscript(page, True, SETTINGS)) == "## " + body.format("  ")
    assert shouted(read_manuscript(page, False, SETTINGS)) == body.format("")
