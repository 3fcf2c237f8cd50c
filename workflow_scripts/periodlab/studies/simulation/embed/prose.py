"""The whole of a text, as embeddings and word counts read it."""

from pathlib import Path

from periodlab.corpus.readers import read_document
from periodlab.corpus.text.normalise import normalise_paragraphs


def read_prose(path: Path) -> str:
    """The body without headings, in one typography, so that curly quotes cannot tell two groups apart."""
    return normalise_paragraphs(paragraph.text for paragraph in read_document(path).body)
