"""TEI in any version, the Text Creation Partnership's upper-case XML, and XHTML saved as .xml."""

import re
from itertools import pairwise

from periodlab.core.errors import Excluded
from periodlab.corpus.readers.html import html_text
from periodlab.corpus.readers.markup import Element, drop, flatten, parse_xml, set_aside, text_of, without_controls
from periodlab.corpus.text.removal import Removed

PARAGRAPHS = (
    *("p", "ab", "lg", "div", "item", "sp", "row", "opener", "closer", "salute", "signed", "dateline"),
    *(f"div{depth}" for depth in range(8)),
)
HEADINGS = ("head", "trailer", "speaker")
UNSEEN = ("teiheader", "header", "temphead", "idg", "del", "gap", "facsimile", "standoff", "rdg", "figdesc")
# Stands where a word was split between lines or pages.
JOIN = "\ufdd2"
# Stands between two tokens that have no space between them.
GLUE = "\ufdd3"
QUOTATION_MARKS = tuple("\"'“‘")
_CLOSES = re.compile(r"[.,;:!?)\]”’…-]+|n['’]t|['’](?:s|d|m|ll|re|ve)", re.IGNORECASE)
_OPENS = re.compile(r"[(\[“‘-]")


def xml_text(source: str, removed: Removed) -> str:
    source = without_controls(source).lstrip()
    root = parse_xml(source.encode(), "utf-8")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag == "html":
        return html_text(source, removed)
    if next(root.iter("text"), None) is None:
        raise Excluded(f"unreadable: XML whose root is <{root.tag}>, and not TEI with a <text>")
    drop(root.iter(*UNSEEN))
    # Of two readings, keep the editor's corrected or regularised one.
    drop(
        reading
        for choice in root.iter("choice")
        for reading in choice.iterchildren("sic", "orig", "expan")
        if len(choice) > 1
    )
    set_aside(root.iter("front", "back"), "front and back matter", removed)
    set_aside(root.iter("note", "figure"), "notes", removed)
    set_aside(root.iter("fw"), "page marks", removed)
    references = (ref for ref in root.iter("ref") if ref.get("target", "").startswith("#"))
    set_aside((ref for ref in references if re.fullmatch(r"\W*(?:\d{1,3}|[a-z]|)\W*", text_of(ref))), "notes", removed)
    _space_tokens(root)
    for speech in root.iter("said", "q"):
        # These tags often stand in for the quotation marks.
        if speech.find(".//p") is None and not text_of(speech).lstrip(f" \n\t{GLUE}").startswith(QUOTATION_MARKS):
            speech.text, speech.tail = f"“{GLUE}" + (speech.text or ""), f"{GLUE}”" + (speech.tail or "")
    for mark in root.iter("lb", "pb"):
        if mark.get("break") == "no":
            mark.tag, mark.text, mark.tail = "span", JOIN, (mark.tail or "").lstrip()
    for cell in root.iter("cell"):
        cell.tail = " " + (cell.tail or "")
    text = "".join(part.strip(" ") for part in flatten(root, PARAGRAPHS, HEADINGS, ["l", "lb"]).split(GLUE))
    return "".join(part.rstrip().removesuffix("-") for part in text.split(JOIN))


def _space_tokens(root: Element) -> None:
    """Where each word has its own tag, the spaces between the tags are often missing, or only lay out the XML."""
    tokens = [token for token in root.iter("w", "pc") if token.find(".//w") is None]
    neighbours = [(token, following) for token, following in pairwise(tokens) if token.getnext() is following]
    spaced = [bool(token.tail) for token, following in neighbours if following.tag == "w" == token.tag]
    closed = [not token.tail for token, following in neighbours if following.text in (",", ".", ":", ";")]
    if 2 * sum(spaced) >= len(spaced) and 2 * sum(closed) >= len(closed):
        return
    in_speech, paragraph = False, None
    for token in tokens:
        text, join = text_of(token).strip(), token.get("join", "")
        closes, opens = bool(_CLOSES.fullmatch(text)), bool(_OPENS.fullmatch(text))
        if text == '"':
            holder = next(token.iterancestors(*PARAGRAPHS), None)
            in_speech, paragraph = not in_speech or holder is not paragraph, holder
            closes, opens = not in_speech, in_speech
        drop([token])
        before = GLUE if closes or join in ("left", "both") else " "
        token.text = before + text + (GLUE if opens or join in ("right", "both") else " " * (not token.tail))
