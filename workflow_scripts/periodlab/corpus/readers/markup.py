"""What HTML, TEI, EPUB and docx share: safe parsing, and turning a tree into plain text."""

import re
from collections.abc import Collection, Iterable
from html.entities import html5

from lxml import etree

from periodlab.core.limits import MAX_TAGS, check_size
from periodlab.corpus.text.document import HEADING

Element = etree._Element
# Stands for a line break until the source's own line breaks, which mean nothing, have become spaces.
BREAK = "\ufdd1"
NAMED_ENTITY = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos);)(\w{1,40};)")
CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def without_controls(source: str) -> str:
    """Form feeds and the like survive in converted books, and lxml refuses text that has one."""
    return CONTROL.sub(lambda match: " " * match[0].isspace(), source)


def parse_xml(data: bytes, encoding: str | None = None) -> Element:
    """Load no DTD and expand none of the file's entities. HTML's names, such as `&mdash;`, are understood."""
    check_size(data.count(b"<") - data.count(b"</"), MAX_TAGS, "tags")
    data = NAMED_ENTITY.sub(lambda match: b"".join(b"&#%d;" % ord(c) for c in html5.get(match[1].decode(), "")), data)
    parser = etree.XMLParser(
        encoding=encoding,
        resolve_entities=False,
        no_network=True,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    root = etree.fromstring(data, parser)
    etree.strip_elements(root, etree.Entity, with_tail=False)
    return root


def drop(elements: Iterable[Element]) -> None:
    for element in list(elements):
        element.clear(keep_tail=True)  # type: ignore[call-arg]


def flatten(root: Element, paragraphs: Collection[str], headings: Collection[str], lines: Collection[str]) -> str:
    """The text under `root`, given the tags that make paragraphs, headings and lines."""
    for heading in root.iter(*headings):
        # A heading is one paragraph, whatever is inside it.
        for inner in heading.iterdescendants(*paragraphs, *headings, *lines):
            inner.tag, inner.tail = "span", " " + (inner.tail or "")
        heading.text = HEADING + (heading.text or "")
    for element in root.iter(*paragraphs, *headings):
        element.text = 2 * BREAK + (element.text or "")
        element.tail = 2 * BREAK + (element.tail or "")
    for element in root.iter(*lines):
        element.tail = BREAK + (element.tail or "")
    text = etree.tostring(root, method="text", encoding="unicode", with_tail=False)
    lines = text.replace("\n", " ").replace("\t", " ").split(BREAK)
    return re.sub("\n\n\n+", "\n\n", "\n".join(map(str.strip, lines)))
