"""A paragraph as the sentences that are rewritten one by one, each in the typography that adapters learn from."""

import re
from dataclasses import dataclass

from periodlab.studies.adapter.rewriting.candidates import Passage, count_words
from periodlab.studies.adapter.rewriting.spans import runs

# A shorter sentence, such as "Never again.", says too little to be rewritten or checked alone.
MIN_WORDS = 4
_STRAIGHT = str.maketrans("“”‘’", "\"\"''")
# A stop inside one of these ends no sentence.
_ENCLOSED = re.compile(r"`[^`]*`|\[[^\[\]]*\]|\([^()]*\)|(\*{1,3}|\b_{1,3})\S[^*_]*\1")
_OPENS = re.compile(r"""(?:^|(?<=[\s(\[]))["']+(?=\S)|(?<=[-—])["']+(?=\w)""")


@dataclass(frozen=True)
class Piece:
    original: str
    # What the writer is given.
    passage: Passage
    # The mark of a speech that runs on from the sentence before, or into the next. A writer would close it, or drop it.
    before: str = ""
    after: str = ""


def pieces_of(passage: Passage, by_sentence: bool) -> list[Piece]:
    """Joined by spaces, their originals are the passage. Verse stays whole."""
    if not by_sentence or passage.kind == "verse":
        return [Piece(passage.text, passage)]
    text, sentences = passage.text, list[str]()
    enclosed = {place for match in _ENCLOSED.finditer(text) for place in range(match.start() + 1, match.end())}
    ends = [end for _, end in runs(text, "prose", 1) if end not in enclosed]
    for start, end in zip([-1, *ends], [*ends[:-1], len(text)], strict=False):
        sentence = text[start + 1 : end]
        if sentences and min(count_words(sentences[-1]), count_words(sentence)) < MIN_WORDS:
            sentences[-1] += f" {sentence}"
        else:
            sentences.append(sentence)
    return list(map(_piece, sentences))


def _piece(sentence: str) -> Piece:
    text = sentence.translate(_STRAIGHT)
    if text.count('"') == 1 and text.startswith('"'):
        return Piece(sentence, Passage(text[1:]), before='"')
    if text.count('"') == 1 and text.endswith('"'):
        return Piece(sentence, Passage(text[:-1]), after='"')
    return Piece(sentence, Passage(text))


def with_quotes_of(source: str, text: str) -> str:
    """`text` with curly quotation marks and apostrophes, if `source` has them."""
    if source == source.translate(_STRAIGHT):
        return text
    parts = re.split("(`[^`]*`|<[^<>]*>)", text)
    opened = (_OPENS.sub(lambda match: match[0].translate(str.maketrans("\"'", "“‘")), part) for part in parts[::2])
    parts[::2] = (part.translate(str.maketrans("\"'", "”’")) for part in opened)
    return "".join(parts)
