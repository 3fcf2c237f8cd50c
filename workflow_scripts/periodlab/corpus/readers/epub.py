"""EPUB 2 and 3."""

import posixpath
from pathlib import Path
from urllib.parse import unquote

from periodlab.core.decoding import decode
from periodlab.core.errors import Excluded
from periodlab.corpus.readers.html import html_text
from periodlab.corpus.readers.markup import open_archive, unpack, xml_member

ENCRYPTION = "META-INF/encryption.xml"


def read(path: Path) -> str:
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
        if ENCRYPTION in archive.namelist():
            locked = xml_member(archive, ENCRYPTION).iter("{*}CipherReference")
            if {unquote(entry.get("URI", "")) for entry in locked}.intersection(names):
                raise Excluded("unreadable: the EPUB is locked with DRM")
        return "\n\n".join(html_text(decode(page, probes=1)) for page in unpack(archive, names))
