"""Plain text, and the decoding of every format that is text underneath."""

from pathlib import Path

import chardet

from periodlab.core.errors import Excluded
from periodlab.core.limits import MAX_BYTES, check_size

# What English is saved in; cp1252 reads Latin-1 too. chardet tries UTF-8 before it guesses at a code page.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


def read(path: Path) -> str:
    check_size(path.stat().st_size, MAX_BYTES, "bytes")
    return decode(path.read_bytes())


def decode(data: bytes) -> str:
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS, no_match_encoding=None)
    try:
        return with_plain_line_breaks(data.decode(found["encoding"] or "utf-8"))
    except UnicodeDecodeError as error:
        raise Excluded("binary: not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8 text or docx") from error


def with_plain_line_breaks(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\u2028", "\n").replace("\u2029", "\n\n").replace("\ufeff", "")
