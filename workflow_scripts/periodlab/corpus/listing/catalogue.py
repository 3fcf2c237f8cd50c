"""A manifest whose texts are at web addresses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from periodlab.corpus.formats import SUFFIXES
from periodlab.corpus.listing.rows import describe
from periodlab.corpus.listing.spreadsheets import Faults, Row, read_rows
from periodlab.corpus.manifest import COLUMNS, Text

# By the number of hexadecimal digits.
_ALGORITHMS = {64: "sha256", 128: "sha512", 40: "sha1", 32: "md5"}
_CHECKSUM_COLUMNS = (*_ALGORITHMS.values(), "checksum")


@dataclass(frozen=True)
class Link:
    # It may hold a password or a token, so show `label` in its place.
    url: str = field(repr=False)
    # As `algorithm:digits`.
    checksum: str = ""
    # Of the file's format, where the catalogue tells it.
    suffix: str = ""

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def label(self) -> str:
        return self.host + urlsplit(self.url).path.partition(";")[0]


def read_catalogue(
    path: Path, group: str = "", groups: Sequence[str] = (), group_by: str = ""
) -> list[tuple[Text, Link]]:
    faults, links = Faults(), {}
    rows = read_rows(path, dict.fromkeys([*COLUMNS, "url", *_CHECKSUM_COLUMNS]), "url", faults)
    for row in rows:
        with faults.noted():
            links[row.number] = _link(row)
    if not links:
        faults.check()
    listed = describe(
        path, [row for row in rows if row.number in links], "url", _parts, group, groups, group_by, faults
    )
    faults.check()
    return [(replace(text, sha256=""), links[row.number]) for row, text in listed]


def _parts(url: str) -> tuple[str, ...]:
    return PurePosixPath("/", unquote(Link(url).label)).parts


def _link(row: Row) -> Link:
    if "url" not in row.cells:
        return Link("")
    try:
        url = urlsplit(row.cells["url"])
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise row.error("its `url` is not a web address; give one that starts with https:// or http://")
    # Project Gutenberg's addresses go on after the format, as in `11.txt.utf-8` and `11.epub3.images`.
    names = f"{_parts(row.cells['url'])[-1]} {row.cells.get('file', '')}".lower()
    suffixes = [suffix for suffix in re.findall(r"\.[a-z]+", names) if suffix in SUFFIXES]
    return Link(url._replace(fragment="").geturl(), _checksum(row), suffixes[-1] if suffixes else "")


def _checksum(row: Row) -> str:
    for column in _CHECKSUM_COLUMNS:
        if column in row.cells:
            digits = row.cells[column].rpartition(":")[2].strip().lower()
            algorithm = _ALGORITHMS.get(len(digits))
            if not algorithm or column not in (algorithm, "checksum") or re.search("[^0-9a-f]", digits):
                raise row.error(f"its `{column}` has the wrong length or is not hexadecimal; correct or remove it")
            return f"{algorithm}:{digits}"
    return ""
