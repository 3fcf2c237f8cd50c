"""The whole of a text, as embeddings and word counts read it."""

from periodlab.corpus.text.document import Document
from periodlab.corpus.text.normalise import normalise_paragraphs


def prose_of(document: Document) -> str:
    """The body without headings, in one typography, so that curly quotes cannot tell two groups apart."""
    return normalise_paragraphs(paragraph.text for paragraph in document.body)
