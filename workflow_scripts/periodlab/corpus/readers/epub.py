"""EPUB 2 and 3."""

import posixpath
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from periodlab.core.decoding import decode
from periodlab.core.errors import Excluded
from periodlab.corpus.readers.html import html_text
from periodlab.corpus.readers.markup import open_archive, unpack, xml_member
from periodlab.corpus.text.removal import Removed

ENCRYPTION = "META-INF/encryption.xml"


def read(path: Path, removed: Removed) -> str:
    with open_archive(path) as archive:
        container = xml_member(archive, "META-INF/container.xml")
        package_name = next(container.iter("{*}rootfile")).get("full-path", "")
        package = xml_member(archive, package_name)
        pages = {
            item.get("id"): posixpath.normpath(
                posixpath.join(posixpath.dirname(package_name), unquote(item.get("href", "")))
            )
            for item in package.iter("{*}item")
            if "html" in item.get("media-type", "html") and "nav" not in item.get("properties", "").split()
        }
        spine = [entry.get("idref") for entry in package.iter("{*}itemref") if entry.get("linear") != "no"]
        names = list(dict.fromkeys(pages[key] for key in spine if key in pages))
        aside = [
            key for entry in package.iter("{*}itemref") if (key := entry.get("idref")) in pages and key not in spine
        ]
        if ENCRYPTION in archive.namelist():
            locked = xml_member(archive, ENCRYPTION).iter("{*}CipherReference")
            if {unquote(entry.get("URI", "")) for entry in locked}.intersection(names):
                raise Excluded("unreadable: the EPUB is locked with DRM")
        for page in unpack(archive, [pages[key] for key in dict.fromkeys(aside) if pages[key] in archive.namelist()]):
            with suppress(Excluded):
                removed.add("front and back matter", html_text(decode(page), removed))
        return "\n\n".join(html_text(decode(page), removed) for page in unpack(archive, names))
