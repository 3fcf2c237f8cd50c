"""The zip file around an EPUB or a docx."""

import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from periodlab.core.limits import MAX_ARCHIVE_BYTES, MAX_BYTES, check_size
from periodlab.corpus.readers.markup import Element, parse_xml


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
        # Both formats allow only these methods, and only these stop at the size that a member declares.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("its compression is not deflate")
        with archive.open(member) as stream:
            yield stream.read(member.file_size)


def xml_member(archive: zipfile.ZipFile, name: str) -> Element:
    return parse_xml(next(unpack(archive, [name])))
