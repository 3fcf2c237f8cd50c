"""Removing what the makers of an e-text added: licences, credits, notes and markers.

No pattern here depends on where lines break.
"""

import re
from itertools import groupby, pairwise

from periodlab.corpus.text.document import HEADING
from periodlab.corpus.text.removal import Removed

_GUTENBERG = r"(?i:OF\s+(?:TH(?:E|IS)\s+)?(?:COPYRIGHTED\s+)?PROJECT\s+GUTENBERG)"
LICENCE_MARKER = re.compile(
    rf"[*ES](?:(?P<start>(?<=S)TART\s+{_GUTENBERG}(?:[^*]{{0,400}}\*+|[^\n]*))"
    rf"|(?P<end>(?<=E)(?:ND|nd)\s+{_GUTENBERG}[^\n]{{0,300}}(?:\n[^\n]{{1,100}}(?=\n\n|\s*\Z))?)"
    r"|(?P<small_print>(?<=\*)END\W{0,3}THE\s+SMALL\s+PRINT(?:(?s:.{0,200}?)END\*|[^\n]*)))"
)
CREATIVE_COMMONS = re.compile(
    r"Creative\s+Commons\s+Corporation\s.{0,30}is\s+not\s+a\s+law\s+firm(?:(?!law\s+firm).){0,30000}?"
    r"may\s+be\s+contacted\s+at\s+\S*creativecommons\.org\S*",
    re.DOTALL,
)
_LICENCE_WORD = re.compile(r"gutenberg|\be-?(?:text|book)|small print|public domain|donat(?:e|ion)", re.IGNORECASE)
# No licence goes on for so many words without naming itself.
LONGEST_STRETCH_OF_LICENCE = 800
_INSIDE_BRACKETS = r"(?:[^\[\]]{1,20000}+|\[[^\[\]]{0,2000}+\]){0,50}+"
_APPARATUS = (
    r"(?i:(?:illustration|footnote|sidenote|frontispiece|decoration|blank\s+page)s?\b|(?:picture|image)(?=\s*[:\d\]])|greek:"
    r"|(?:transcriber|editor|redactor|proofreader)\W?s?\W?\s+note|editorial\s+note)"
)
_PAGE = r"(?i:pg|page|p)\.?\s*[\divxlc]{1,8}"
# Square brackets and braces have a pattern each, since one that starts with a literal is far quicker to search for.
NOTES = (
    re.compile(rf"\[(?:[\s_*]{{0,3}}{_APPARATUS}{_INSIDE_BRACKETS}|[A-Z]|[*†]+)\]"),
    re.compile(r"\{(?:[A-Z]|[*†]+)\}"),
)
# A bare number may be a note's or a page's.
NUMBERS = (re.compile(rf"\[ ?(?:\d{{1,4}}|{_PAGE}) ?\]"), re.compile(rf"\{{(?:\d{{1,4}}|{_PAGE})\}}"))
NUMBER = re.compile(r"\[(\d{1,4})\]")
CREDIT = re.compile(
    r"project\s+gutenberg|gutenberg\.(?:org|net)|distributed\s+proofread|pgdp\.net|archive\.org"
    r"|^\W*(?:this\s+)?(?:e-?(?:text|book)|file|html\s+version)\s+(?:was\s+)?(?:prepared|produced|created|by)\b"
    r"|^\W*(?:produced|prepared|scanned|transcribed|typed|digiti[sz]ed|proofread|proofed)\s+(?:and\s+\w+\s+)?by\s+(?-i:[A-Z]|an\s)"
    r"(?![^.]{0,300}\b(?:was|were|had)\b)"
    r"|^\W*transcribed\s+from\s+the\b|\be-?text\s*#\s*\d",
    re.IGNORECASE,
)
# Credits are sought only this many paragraphs from either end, since a story may mention Project Gutenberg.
EDGE_WITH_LICENCE, EDGE_WITHOUT = 25, 2
NOTE_LABEL = re.compile(rf"[\W_{HEADING}]{{0,200}}(?:original\s+)?transcriber\W?s?\W?\s+(?:note|comment)s?", re.I)
NOTE_TOPIC = re.compile(
    r"spelling|hyphenat|typographic|typos?\b|punctuation|printer|italic|underscore|\be-?(?:text|book)|\berrat"
    r"|\boriginal\s+(?:text|book|document|edition)|\bp(?:age|g?\.)\s*\d|changed\s+to|\bcorrect(?:ed|ions)\b"
    r"|should\s+(?:\w+\s+)?(?:be|read)\s+\W|numbering|copyright|footnote|illustration",
    re.IGNORECASE,
)


def between_licences(text: str, removed: Removed) -> str:
    """The book or books in a Project Gutenberg file. Any other text is returned whole."""
    if not any(word in text for word in ("utenberg", "UTENBERG", "SMALL PRINT")):
        return text
    markers = list(LICENCE_MARKER.finditer(text))
    if not markers:
        return text
    books: list[str] = []
    for before, after in pairwise([None, *markers, None]):
        stretch = text[before.end() if before else 0 : after.start() if after else None].rstrip("* \n")
        opened, closed = before and before.lastgroup, after and after.lastgroup
        # Some years' files have the small print after the book.
        is_book = opened == "start" or (opened == "small_print" and not books) or (not opened and closed == "end")
        books += [stretch] if is_book else _prose_among(stretch, removed)
        if after:
            removed.add("licence", after[0])
    return "\n\n".join(books)


def _prose_among(licence: str, removed: Removed) -> list[str]:
    """What cannot be part of a licence, although the markers say so: one may stand too early, or be missing."""
    if not _LICENCE_WORD.search(licence):
        return [licence] if licence.strip() else []
    prose = []
    paragraphs = licence.split("\n\n" if licence.count("\n\n") > 3 else "\n")
    for legal, run in groupby(paragraphs, lambda paragraph: bool(_LICENCE_WORD.search(paragraph))):
        text = "\n\n".join(run)
        if legal or len(text.split()) <= LONGEST_STRETCH_OF_LICENCE:
            removed.add("licence", text)
        else:
            prose.append(text)
    return prose


def without_insertions(paragraphs: list[str], removed: Removed) -> list[str]:
    """Drop bracketed illustrations, notes, note numbers and page numbers."""
    if not any("[" in paragraph or "{" in paragraph for paragraph in paragraphs):
        return paragraphs
    notes = _numbered_notes(paragraphs)
    # A bracket may hold several paragraphs.
    text = "\n\n".join(removed.add("notes", text) if index in notes else text for index, text in enumerate(paragraphs))
    annotated = notes or "[Footnote" in text
    for pattern in (*NOTES, *NUMBERS):
        text = removed.cut("notes" if annotated or pattern in NOTES else "page marks", pattern, text)
    return [paragraph for chunk in text.split("\n\n") if (paragraph := chunk.strip())]


def _numbered_notes(paragraphs: list[str]) -> set[int]:
    """The paragraphs that open with a number which the text above has cited. Page numbers look alike, but are not."""
    notes = set()
    waiting: set[str] = set()
    citations = 0
    for index, paragraph in enumerate(paragraphs):
        for number in NUMBER.finditer(paragraph) if "[" in paragraph else ():
            if number.start() and not (index in notes and paragraph[number.start() - 1] == "\n"):
                waiting.add(number[1])
                citations += 1
            elif number[1] in waiting:
                waiting.remove(number[1])
                notes.add(index)
    # Where pages are numbered afresh in each volume, a few seem to be cited.
    return notes if 2 * len(waiting) <= citations and 3 * len(notes) >= citations else set()


def without_credits(paragraphs: list[str], had_licence: bool, removed: Removed) -> list[str]:
    """Drop producers' credits and transcribers' notes."""
    edge = EDGE_WITH_LICENCE if had_licence else EDGE_WITHOUT
    closing_pages = max(0.9 * len(paragraphs), len(paragraphs) - 250)
    kept = []
    in_note = False
    for index, paragraph in enumerate(paragraphs):
        label = NOTE_LABEL.match(paragraph) if "ranscriber" in paragraph or "RANSCRIBER" in paragraph else None
        if label and index > closing_pages and len(paragraph[label.end() :].split()) <= 1:
            # A closing section of notes, which quotes the book too freely to be told by its words.
            removed.add("notes", "\n\n".join(paragraphs[index:]))
            break
        # An opening note may run straight into the story, so it lasts only while it speaks of editing.
        in_note = bool(label or (in_note and len(paragraph) < 3_000 and NOTE_TOPIC.search(paragraph)))
        at_edge = not edge <= index < len(paragraphs) - edge
        if in_note:
            removed.add("notes", paragraph)
        elif at_edge and len(paragraph) < 1_500 and CREDIT.search(paragraph):
            removed.add("credits", paragraph)
        else:
            kept.append(paragraph)
    return kept
