"""From a file in any format to paragraphs. Each reader only turns its format into plain text; the rest is shared."""

from pathlib import Path

from periodlab.core.errors import Excluded
from periodlab.core.limits import MAX_CHARACTERS, MAX_LINES, check_size
from periodlab.corpus.formats import FORMATS
from periodlab.corpus.text.document import Document
from periodlab.corpus.text.furniture import between_licences, without_credits, without_insertions
from periodlab.corpus.text.headings import outline
from periodlab.corpus.text.paragraphs import split_paragraphs


def read_document(path: Path) -> Document:
    """Raises `Excluded` if the file cannot be read. A file with an unknown suffix is tried as plain text."""
    try:
        text = _plain_text(path)
    except Excluded:
        raise
    except OSError as error:
        raise Excluded(f"unreadable: {error.strerror or error}") from error
    except Exception as error:
        # Parsers of damaged files fail in too many ways to list, and one file must not stop the others.
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise Excluded(f"unreadable: not a sound {path.suffix} file ({cause})") from error
    return parse_document(text)


def _plain_text(path: Path) -> str:
    # Spelt out, because the hash of the code that made a text's counts follows import statements.
    match FORMATS.get(path.suffix.lower()):
        case "markdown":
            from periodlab.corpus.readers.markdown import read
        case "html":
            from periodlab.corpus.readers.html import read
        case "xml":
            from periodlab.corpus.readers.xml import read
        case "epub":
            from periodlab.corpus.readers.epub import read
        case "docx":
            from periodlab.corpus.readers.docx import read
        case _:
            from periodlab.core.decoding import read
    return read(path)


def parse_document(text: str) -> Document:
    """Plain text, with \\n for its line breaks."""
    check_size(len(text), MAX_CHARACTERS, "characters")
    check_size(text.count("\n"), MAX_LINES, "lines")
    book = between_licences(text)
    paragraphs = without_insertions(split_paragraphs(book))
    return outline(without_credits(paragraphs, had_licence=len(book) < len(text)))
