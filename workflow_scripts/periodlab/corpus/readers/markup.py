"""What the formats that are markup share: safe unpacking and parsing, and turning a tree into plain text."""

import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from html.entities import html5
from pathlib import Path

from lxml import etree

from periodlab.core.limits import MAX_ARCHIVE_BYTES, MAX_BYTES, MAX_TAGS, check_size
from periodlab.corpus.text.document import HEADING
from periodlab.corpus.text.removal import Kind, Removed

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


def set_aside(elements: Iterable[Element], kind: Kind, removed: Removed) -> None:
    """Drop elements that a reader of the book would see, and account for their words."""
    chosen = dict.fromkeys(elements)
    for element in [element for element in chosen if not any(map(chosen.__contains__, element.iterancestors()))]:
        removed.add(kind, " ".join(map(str, element.itertext())))
        drop([element])


def text_of(element: Element) -> str:
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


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
    lines = text_of(root).replace("\n", " ").replace("\t", " ").split(BREAK)
    return re.sub("\n\n\n+", "\n\n", "\n".join(map(str.strip, lines)))


@contextmanager
def open_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    check_size(path.stat().st_size, MAX_ARCHIVE_BYTES, "bytes")
    with zipfile.ZipFile(path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), MAX_ARCHIVE_BYTES, "bytes unpacked")
        yield archive


def unpack(archive: zipfile.ZipFile, names: Sequence[str]) -> Iterator[bytes]:
    members = [archive.getinfo(name) for name in names]
    check_size(sum(member.file_size for member in members), MAX_BYTES, "bytes of unpacked text")
    for member in members:
        # The formats allow only these methods, and only these stop at the size that a member declares.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("its compression is not deflate")
        with archive.open(member) as stream:
            yield stream.read(member.file_size)


def xml_member(archive: zipfile.ZipFile, name: str) -> Element:
    return parse_xml(next(unpack(archive, [name])))
