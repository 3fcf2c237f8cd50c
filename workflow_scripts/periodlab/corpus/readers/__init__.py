"""From a file in any format to paragraphs. Each reader only turns its format into plain text; the rest is shared."""

import re
from pathlib import Path

from periodlab.core import decoding
from periodlab.core.errors import Excluded
from periodlab.core.limits import MAX_CHARACTERS, MAX_LINES, check_size
from periodlab.corpus.formats import FORMATS, IS_A_TABLE, TABLES
from periodlab.corpus.readers.markdown import markdown_text
from periodlab.corpus.text.damage import require_legible
from periodlab.corpus.text.document import Document
from periodlab.corpus.text.furniture import CREATIVE_COMMONS, between_licences, without_credits, without_insertions
from periodlab.corpus.text.headings import outline
from periodlab.corpus.text.hyphens import with_words_joined
from periodlab.corpus.text.pages import with_sentences_joined, without_pages
from periodlab.corpus.text.paragraphs import split_paragraphs
from periodlab.corpus.text.removal import Removed
from periodlab.corpus.text.wrappers import without_chat, without_tags

_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]{1,100}"\s*:')
_WEB_PAGE = re.compile(r"\s*<(?:!doctype html|html)\b", re.IGNORECASE)


def read_document(path: Path) -> Document:
    """Raises `Excluded` if the file cannot be read. A file with an unknown suffix is tried as plain text."""
    removed = Removed()
    try:
        text = _plain_text(path, removed)
    except Excluded:
        raise
    except OSError as error:
        raise Excluded(f"unreadable: {error.strerror or error}") from error
    except Exception as error:
        # Parsers of damaged files fail in too many ways to list, and one file must not stop the others.
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise Excluded(f"unreadable: not a sound {path.suffix} file ({cause})") from error
    return parse_document(text, removed)


def parse_document(text: str, removed: Removed | None = None) -> Document:
    """Plain text, with \\n for its line breaks. `removed` is what its reader has already taken out."""
    removed = removed or Removed()
    check_size(len(text), MAX_CHARACTERS, "characters")
    check_size(text.count("\n"), MAX_LINES, "lines")
    book = between_licences(text, removed)
    had_licence = len(book) < len(text)
    book, pages = without_pages(removed.cut("licence", CREATIVE_COMMONS, book), removed)
    book, printed = with_words_joined(book, paged=pages > 0)
    require_legible(book)
    paragraphs = split_paragraphs(book)
    if printed:
        paragraphs = with_sentences_joined(paragraphs)
    paragraphs = without_credits(without_insertions(paragraphs, removed), had_licence, removed)
    return outline(without_chat(paragraphs, removed), removed)


def _plain_text(path: Path, removed: Removed) -> str:
    # Each format's library is imported only when it is needed.
    kind = FORMATS.get(suffix := path.suffix.lower(), "text")
    if suffix in TABLES:
        raise Excluded(IS_A_TABLE)
    if kind == "pdf":
        from periodlab.corpus.readers import pdf

        return pdf.read(path, removed)
    if kind in ("epub", "docx", "odt"):
        from periodlab.corpus.readers import docx, epub, odt

        return {"epub": epub.read, "docx": docx.read, "odt": odt.read}[kind](path, removed)
    source = decoding.read(path)
    # RTF often goes by the name of .doc.
    if kind == "rtf" or source.startswith("{\\rtf"):
        from periodlab.corpus.readers.rtf import rtf_text

        return rtf_text(source)
    if source.startswith("%PDF-"):
        raise Excluded("binary: a PDF under another name; give it the suffix .pdf")
    if source.count("\0", 0, 10_000) > min(len(source), 10_000) / 50:
        raise Excluded("binary: it is not text; save it as UTF-8 text or docx")
    if _JSON.match(source):
        raise Excluded("data: JSON, and not prose; give it the suffix .json or .jsonl to read it as a table of stories")
    if kind in ("html", "xml") or _WEB_PAGE.match(source):
        from periodlab.corpus.readers import html, xml

        return (xml.xml_text if kind == "xml" else html.html_text)(source, removed)
    return markdown_text(source, removed) if kind == "markdown" else without_tags(source, removed)
