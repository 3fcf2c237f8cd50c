"""Word documents, read as if every tracked change were accepted."""

import re
from pathlib import Path

from periodlab.corpus.readers.markup import drop, open_archive, parse_xml, unpack, xml_member
from periodlab.corpus.text.document import HEADING

STYLES = "word/styles.xml"
# Word keeps these names in English in every language, unlike the styles' ids.
HEADING_STYLE = re.compile(r"heading ?\d|title$|subtitle$|toc |caption$", re.IGNORECASE)
CHARACTERS = {"br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-"}


def read(path: Path) -> str:
    with open_archive(path) as archive:
        links = xml_member(archive, "_rels/.rels")
        main = next(link.get("Target", "") for link in links if link.get("Type", "").endswith("/officeDocument"))
        parts = [main.lstrip("/"), *{STYLES}.intersection(archive.namelist())]
        document, *styles = map(parse_xml, unpack(archive, parts))
    w = document.tag.removesuffix("document")
    style_names = {
        style.get(f"{w}styleId"): name.get(f"{w}val", "")
        for sheet in styles
        for style in sheet.iter(f"{w}style")
        for name in style.iter(f"{w}name")
    }
    drop(document.iter(f"{w}del", f"{w}moveFrom", f"{w}txbxContent", f"{w}pPrChange", f"{w}tabs"))
    characters = {w + tag: character for tag, character in CHARACTERS.items()} | {f"{w}p": "\n\n"}
    text_tag, style_tag = f"{w}t", f"{w}pStyle"
    pieces = []
    for element in document.iter(text_tag, style_tag, *characters):
        if (tag := element.tag) == text_tag:
            pieces.append(element.text or "")
        elif tag != style_tag:
            pieces.append(characters[tag])
        elif HEADING_STYLE.match(style_names.get(style := element.get(f"{w}val", ""), style)):
            pieces.append(HEADING)
    return "".join(pieces)
