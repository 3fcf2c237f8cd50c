"""Removing what the makers of an e-text added: licences, credits, notes and markers.

No pattern here depends on where lines break.
"""

import re

from periodlab.corpus.text.document import HEADING

_GUTENBERG = r"(?i:OF\s+(?:TH(?:E|IS)\s+)?(?:COPYRIGHTED\s+)?PROJECT\s+GUTENBERG)"
LICENCE_MARKER = re.compile(
    rf"[*ES](?:(?P<start>(?<=S)TART\s+{_GUTENBERG}(?:[^*]{{0,400}}\*+|[^\n]*))"
    rf"|(?P<end>(?<=E)(?:ND|nd)\s+{_GUTENBERG})"
    r"|(?P<small_print>(?<=\*)END\W{0,3}THE\s+SMALL\s+PRINT(?:(?s:.{0,200}?)END\*|[^\n]*)))"
)
_INSIDE_BRACKETS = r"(?:[^\[\]]{1,20000}+|\[[^\[\]]{0,2000}+\]){0,50}+"
_APPARATUS = (
    r"(?i:illustration|footnote|sidenote|frontispiece|picture|image|decoration|blank\s+page|greek:"
    r"|(?:transcriber|editor|redactor|proofreader)\W?s?\W?\s+note|editorial\s+note)"
)
_NOTE_NUMBER = r"(?:\d{1,4}|[A-Z]|[*†]+|(?:Pg|[Pp]age|p\.)\s*[\divxlc]{1,8})"
INSERTIONS = [
    # A note's own text: a paragraph that opens with its number.
    re.compile(r"\[(?<=\n\n\[)\d{1,4}\]\s(?:[^\n]++|\n(?!\n))*+"),
    re.compile(rf"\[(?:[\s_*]{{0,3}}{_APPARATUS}{_INSIDE_BRACKETS}|{_NOTE_NUMBER})\]"),
    re.compile(rf"\{{{_NOTE_NUMBER}\}}"),
]
CREDIT = re.compile(
    r"project\s+gutenberg|gutenberg\.(?:org|net)|distributed\s+proofread|pgdp\.net|archive\.org"
    r"|^\W*(?:this\s+)?(?:e-?(?:text|book)|file|html\s+version)\s+(?:was\s+)?(?:prepared|produced|created|by)\b"
    r"|^\W*(?:produced|prepared|scanned|transcribed|typed|digiti[sz]ed|proofread|proofed)\s+(?:and\s+\w+\s+)?by\s+(?-i:[A-Z]|an\s)"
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


def between_licences(text: str) -> str:
    """The book or books in a Project Gutenberg file. Any other text is returned whole."""
    if not any(word in text for word in ("utenberg", "UTENBERG", "SMALL PRINT")):
        return text
    books: list[str] = []
    # None while in a licence. Until a marker says otherwise, the book is taken to start at once.
    start: int | None = 0
    marker = None
    for marker in LICENCE_MARKER.finditer(text):
        if marker.lastgroup == "end":
            if start is not None:
                books.append(text[start : marker.start()].rstrip("* \n"))
            start = None
        # Some years' files have the small print after the book.
        elif marker.lastgroup == "start" or not start:
            if start:
                books.append(text[start : marker.start()].rstrip("* \n"))
            start = marker.end()
    if start is not None and not (books and marker and marker.lastgroup == "small_print"):
        books.append(text[start:])
    return "\n\n".join(books)


def without_insertions(paragraphs: list[str]) -> list[str]:
    """Drop bracketed illustrations, notes, note numbers and page numbers."""
    # A bracket may hold several paragraphs.
    text = "\n\n".join(paragraphs)
    for pattern in INSERTIONS:
        text = pattern.sub("", text)
    return [paragraph for chunk in text.split("\n\n") if (paragraph := chunk.strip())]


def without_credits(paragraphs: list[str], had_licence: bool) -> list[str]:
    """Drop producers' credits and transcribers' notes."""
    edge = EDGE_WITH_LICENCE if had_licence else EDGE_WITHOUT
    closing_pages = max(0.9 * len(paragraphs), len(paragraphs) - 250)
    kept = []
    in_note = False
    for index, paragraph in enumerate(paragraphs):
        label = NOTE_LABEL.match(paragraph) if "ranscriber" in paragraph or "RANSCRIBER" in paragraph else None
        if label and index > closing_pages and len(paragraph[label.end() :].split()) <= 1:
            # A closing section of notes, which quotes the book too freely to be told by its words.
            break
        # An opening note may run straight into the story, so it lasts only while it speaks of editing.
        in_note = bool(label or (in_note and len(paragraph) < 3_000 and NOTE_TOPIC.search(paragraph)))
        at_edge = not edge <= index < len(paragraphs) - edge
        if not in_note and not (at_edge and len(paragraph) < 1_500 and CREDIT.search(paragraph)):
            kept.append(paragraph)
    return kept
