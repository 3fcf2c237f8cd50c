"""OpenDocument text, as LibreOffice saves it, read as if every tracked change were accepted."""

import re
from pathlib import Path

from periodlab.corpus.readers.markup import drop, flatten, open_archive, set_aside, xml_member
from periodlab.corpus.text.removal import Removed

TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
HEADING_STYLE = re.compile("Title|Subtitle|Heading.*")


def read(path: Path, removed: Removed) -> str:
    with open_archive(path) as archive:
        body = next(xml_member(archive, "content.xml").iter(f"{OFFICE}text"))
    drop(body.iter(f"{TEXT}tracked-changes", f"{OFFICE}annotation", f"{OFFICE}binary-data"))
    set_aside(body.iter(f"{TEXT}note", "{*}frame"), "notes", removed)
    set_aside(body.iter(f"{TEXT}table-of-content"), "contents", removed)
    for space in body.iter(f"{TEXT}s", f"{TEXT}tab"):
        space.text = " "
    for paragraph in body.iter(f"{TEXT}p"):
        if HEADING_STYLE.fullmatch(paragraph.get(f"{TEXT}style-name", "")):
            paragraph.tag = f"{TEXT}h"
    return flatten(body, [f"{TEXT}p"], [f"{TEXT}h"], [f"{TEXT}line-break"])
