"""Word documents, read as if every tracked change were accepted."""

import re
from pathlib import Path

from periodlab.corpus.readers.markup import drop, open_archive, parse_xml, set_aside, unpack, xml_member
from periodlab.corpus.text.document import HEADING
from periodlab.corpus.text.removal import Removed

STYLES = "word/styles.xml"
NOTES = ("word/footnotes.xml", "word/endnotes.xml")
# Word keeps these names in English in every language, unlike the styles' ids.
HEADING_STYLE = re.compile(r"heading ?\d|title$|subtitle$|toc |caption$", re.IGNORECASE)
CHARACTERS = {"br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-"}


def read(path: Path, removed: Removed) -> str:
    with open_archive(path) as archive:
        links = xml_member(archive, "_rels/.rels")
        main = next(link.get("Target", "") for link in links if link.get("Type", "").endswith("/officeDocument"))
        parts = [main.lstrip("/"), *{STYLES}.intersection(archive.namelist())]
        document, *styles = map(parse_xml, unpack(archive, parts))
        for notes in map(parse_xml, unpack(archive, [name for name in NOTES if name in archive.namelist()])):
            for paragraph in notes.iter("{*}p"):
                removed.add("notes", "".join(map(str, paragraph.itertext("{*}t"))))
    w = document.tag.removesuffix("document")
    style_names = {
        style.get(f"{w}styleId"): name.get(f"{w}val", "")
        for sheet in styles
        for style in sheet.iter(f"{w}style")
        for name in style.iter(f"{w}name")
    }
    # A paragraph runs into the next if its mark was deleted, or if it is only the next one's large first letter.
    marks = [mark.getparent() for mark in document.iter(f"{w}del", f"{w}moveFrom")]
    settings = [mark.getparent() for mark in marks if mark is not None and mark.tag == f"{w}rPr"]
    settings += [
        frame.getparent() for frame in document.iter(f"{w}framePr") if frame.get(f"{w}dropCap", "none") != "none"
    ]
    running_on = {setting.getparent() for setting in settings if setting is not None}
    drop(document.iter(f"{w}del", f"{w}moveFrom", f"{w}pPrChange", f"{w}tabs", "{*}Fallback"))
    set_aside(document.iter(f"{w}txbxContent"), "notes", removed)
    characters = {w + tag: character for tag, character in CHARACTERS.items()}
    paragraph_tag, text_tag, style_tag = f"{w}p", f"{w}t", f"{w}pStyle"
    pieces = [""]
    # Where the current paragraph starts among the pieces, and whether it runs on.
    start, runs_on = 0, False
    for element in document.iter(paragraph_tag, text_tag, style_tag, *characters):
        if (tag := element.tag) == text_tag:
            pieces.append(element.text or "")
        elif tag == paragraph_tag:
            if not runs_on:
                start = len(pieces)
                pieces.append("\n\n")
            runs_on = element in running_on
        elif tag != style_tag:
            pieces.append(characters[tag])
        elif not runs_on and HEADING_STYLE.match(style_names.get(style := element.get(f"{w}val", ""), style)):
            pieces[start] += HEADING
    return "".join(pieces)
