"""Plain text, and the decoding of every format that is text underneath."""

import re
from pathlib import Path

from charset_normalizer import from_bytes

from periodlab.core.errors import Excluded
from periodlab.core.limits import MAX_BYTES, check_size

# What English is saved in; cp1252 reads Latin-1 too. Given a second code page, the library often misreads curly quotes.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
# Curly quotes in UTF-8 and in Mac Roman, as cp1252 shows them. Left in, they would hide every contraction.
GARBLED = ("â€", "Õs ", "Õt ", ".Ó", ",Ó")
CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")


def read(path: Path) -> str:
    check_size(path.stat().st_size, MAX_BYTES, "bytes")
    return decode(path.read_bytes())


def decode(data: bytes, probes: int = 5) -> str:
    """All of `data` must decode; `probes` is the number of places at which the result is checked for sense."""
    match = from_bytes(data, probes, cp_isolation=ENCODINGS, preemptive_behaviour=False, threshold=1).best()
    text = str(match or "")
    opening = text[:10_000]
    if match is None or opening.startswith(("%PDF", "{\\rtf")) or len(CONTROL.findall(opening)) > len(opening) / 50:
        raise Excluded("binary: not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8 text, EPUB or docx")
    # One rare letter is far quicker to look for than a whole mark.
    if sum(text.count(mark) for mark in GARBLED if max(mark) in text) > len(text) / 10_000:
        raise Excluded("unreadable: its quotes are garbled by Mac Roman or a mix of encodings; save it again as UTF-8")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\u2028", "\n").replace("\u2029", "\n\n").replace("\ufeff", "")
