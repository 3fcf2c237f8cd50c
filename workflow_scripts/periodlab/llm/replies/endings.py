"""Where a reply that broke off was last whole."""

import re

from periodlab.corpus.text.sentences import TITLES

_STOP = "".join(rf"(?<!\b{word})" for word in (*TITLES, "[A-HJ-Z]")) + r"\."
_CLOSE = r"[\"”'’»)\]*_]*"
_FINISHED = re.compile(rf"(?:{_STOP}|[!?…]|[—–-][\"”'’»]){_CLOSE}$")
# After `"Who?"`, a lower-case word shows that the sentence goes on.
_SENTENCE_END = re.compile(rf"(?:{_STOP}|[!?…]){_CLOSE}(?=\s+[\"“'‘«(*_]*[^\Wa-z]|$)")


def is_finished(text: str) -> bool:
    return bool(_FINISHED.search(text[-20:]))


def breaks_off(paragraph: str) -> bool:
    """Whether text that a model ended by choice still stops in mid-sentence. A dash or a symbol may end it."""
    last = paragraph.rstrip("\"”'’»)]*_")[-1:]
    return last.isalnum() or last in ",;:"


def whole_sentences(paragraphs: list[str]) -> list[str]:
    """Drop what follows the last sentence that ends outside quotation marks."""
    for index in reversed(range(len(paragraphs))):
        paragraph = paragraphs[index]
        for end in reversed([match.end() for match in _SENTENCE_END.finditer(paragraph)]):
            if not _inside_speech(paragraph[:end]):
                return [*paragraphs[:index], paragraph[:end]]
        if index < len(paragraphs) - 1 and is_finished(paragraph):
            return paragraphs[: index + 1]
    return []


def from_a_sentence(text: str) -> str:
    """Drop what precedes the first sentence that starts in the text or, if none does, the first word."""
    end = _SENTENCE_END.search(text)
    return (end and text[end.end() :].strip()) or text.split(maxsplit=1)[-1]


def _inside_speech(text: str) -> bool:
    return len(re.findall('["“”]', text)) % 2 == 1
