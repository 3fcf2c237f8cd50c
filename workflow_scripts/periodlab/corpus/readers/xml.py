"""TEI, in version P5 or without a namespace, and XHTML saved as .xml."""

from pathlib import Path

from periodlab.core import decoding as plain
from periodlab.core.errors import Excluded
from periodlab.corpus.readers.html import html_text
from periodlab.corpus.readers.markup import drop, flatten, parse_xml, without_controls

PARAGRAPHS = ("p", "ab", "lg", "div", "item", "sp", "row", "opener", "closer", "salute", "signed", "dateline")
HEADINGS = ("head", "trailer", "speaker")
NOT_PROSE = ("teiHeader", "front", "back", "note", "figure", "fw", "del", "gap", "facsimile", "standOff", "rdg")
# Stands where a word was split between lines or pages.
JOIN = "\ufdd2"
QUOTATION_MARKS = tuple("\"'“‘")


def read(path: Path) -> str:
    source = without_controls(plain.read(path)).lstrip()
    root = parse_xml(source.encode(), "utf-8")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag == "html":
        return html_text(source)
    if root.find(".//text") is None:
        raise Excluded(f"unreadable: XML whose root is <{root.tag}>, and not TEI with a <text>")
    drop(root.iter(*NOT_PROSE))
    # Of two readings, keep the editor's corrected or regularised one.
    drop(
        reading
        for choice in root.iter("choice")
        for reading in choice.iterchildren("sic", "orig", "expan")
        if len(choice) > 1
    )
    drop(note for note in root.iter("ref") if note.get("target", "").startswith("#") and len(note.text or "") < 4)
    for speech in root.iter("said", "q"):
        # These tags often stand in for the quotation marks.
        spoken = "".join(map(str, speech.itertext())).lstrip()
        if speech.find(".//p") is None and not spoken.startswith(QUOTATION_MARKS):
            speech.text, speech.tail = "“" + (speech.text or "").lstrip(), "”" + (speech.tail or "")
    for mark in root.iter("lb", "pb"):
        if mark.get("break") == "no":
            mark.tag, mark.text, mark.tail = "span", JOIN, (mark.tail or "").lstrip()
    text = flatten(root, PARAGRAPHS, HEADINGS, ["l", "lb"])
    return "".join(part.rstrip().removesuffix("-") for part in text.split(JOIN))
