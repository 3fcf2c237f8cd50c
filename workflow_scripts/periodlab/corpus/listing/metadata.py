"""The author that a file names in its own metadata. Only its opening is read, since Snakemake asks at every start."""

import html
import re
import zipfile
from contextlib import closing
from pathlib import Path

from periodlab.core.decoding import decode
from periodlab.corpus.formats import FORMATS

OPENING_BYTES = 16_000
# These record who saved the file, who is often not who wrote the book.
OFFICE_FORMATS = ("docx", "odt", "rtf", "pdf")

_CREATOR = r"<(?:dc:creator|meta:initial-creator)\b(?![^>]*role=.(?!aut))[^>]*>([^<]+)"
_GUTENBERG = r"(?s:\A.{0,3000}?Project\s+Gutenberg.{0,5000}?)\bAuthors?(?:</\w+>)?: *([^\r\n<]+)"
_PATTERNS = {
    "text": [_GUTENBERG],
    "markdown": [r"\A\s*---\n(?:(?!---)[^\n]*\n){0,50}?authors?: *(?:\n *- *)?[\[\"']*([^\n\"\]]+)"],
    "html": [
        r"<meta\s+name=[\"'](?:author|dc\.creator|dcterms\.creator)[\"']\s+content=\"([^\"]+)",
        r"<meta\s+content=\"([^\"]+)\"\s+name=[\"'](?:author|dc\.creator|dcterms\.creator)[\"']",
        r"<a\b[^>]*\brel=\"author\"[^>]*>([^<]+)",
        _GUTENBERG,
    ],
    "xml": [r"(?s)<titleStmt\b(?:(?!</titleStmt).)*?<author\b[^>]*(?<!/)>(.*?)</author>"],
    "rtf": [r"\{\\author ([^{}\\]+)\}"],
    "epub": [_CREATOR],
    "docx": [_CREATOR],
    "odt": [_CREATOR],
}
_METADATA_MEMBER = re.compile(r".*\.opf|docProps/core\.xml|meta\.xml")
_PLACEHOLDER = re.compile(r".*\b(?:user|admin\w*|owner|author|python-docx|microsoft|calibre|unknown|un-?named)", re.I)


def stated_author(path: Path) -> str:
    """Empty if the file names nobody. A file that cannot be read is reported later, when its text is."""
    kind = FORMATS.get(path.suffix.lower(), "")
    try:
        name = _pdf_author(path) if kind == "pdf" else _named_in(_opening(path, kind), kind) if kind else ""
    except Exception:
        return ""
    name = " ".join(name.split()).strip("' ")[:200]
    return "" if kind in OFFICE_FORMATS and _PLACEHOLDER.fullmatch(name) else name


def _named_in(opening: str, kind: str) -> str:
    match = next(filter(None, (re.search(pattern, opening, re.IGNORECASE) for pattern in _PATTERNS[kind])), None)
    return html.unescape(re.sub(r"(?s)<(idno|note)\b.*?</\1>|<[^>]*>", " ", match[1])) if match else ""


def _opening(path: Path, kind: str) -> str:
    if kind in ("epub", "docx", "odt"):
        with zipfile.ZipFile(path) as archive:
            member = next(member for member in archive.infolist() if _METADATA_MEMBER.fullmatch(member.filename))
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                return ""
            with archive.open(member) as stream:
                return stream.read(OPENING_BYTES).decode(errors="ignore")
    with path.open("rb") as file:
        data = file.read(OPENING_BYTES)
    # Cut before a space, so as not to end inside a letter.
    return decode(data if len(data) < OPENING_BYTES else data[: data.rfind(b" ") - data.startswith(b"\xfe\xff")])


def _pdf_author(path: Path) -> str:
    import pypdfium2

    with closing(pypdfium2.PdfDocument(path)) as document:
        return str(document.get_metadata_value("Author"))
