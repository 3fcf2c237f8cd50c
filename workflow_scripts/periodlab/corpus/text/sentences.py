"""Where sentences start in normalised text. A doubtful start is passed over: that only makes a unit longer."""

import re
from itertools import pairwise

# A passage is parsed at once, so its length bounds the parser's memory.
MAX_PASSAGE_CHARACTERS = 2_000
# A reply is never trimmed at one of these. Later requests quote trimmed replies, so a change would orphan stored ones.
TITLES = ("Mr", "Mrs", "Ms", "Dr", "St", "Messrs", "Rev", "Capt", "Col", "Gen", "Lt", "Sgt", "Prof", "Hon")
# The full stop after one of these ends no sentence.
ABBREVIATIONS = (*TITLES, "Mme", "Mlle", "Lieut", "Esq", "Jr", "Sr", "Mt", "No", "Co", "viz", "vs", "etc")
_UNABRIDGED = "".join(rf"(?<!\b{word}\.)" for word in ABBREVIATIONS)
# "Who?" Ann asked is one sentence, so a question or cry in quotes ends one only before another quote.
SENTENCE_END = re.compile(
    rf"""[.!?\n](?:(?<=\n)|(?:(?<=\.)(?=["')]* )(?<!\b[A-Z]\.)(?<!\.\w\.){_UNABRIDGED}["')]*|["')]+(?= ")|(?<!\.)) """
    r"""(?=["'(]*[A-Z]))"""
)


def sentence_starts(text: str) -> list[int]:
    """Offsets from 0 to the text's length. A sentence too long for one passage is cut, at a space if it has one."""
    bounds = [0, *(match.end() for match in SENTENCE_END.finditer(text)), len(text)]
    starts = []
    for start, end in pairwise(bounds):
        while start < end:
            starts.append(start)
            if end - start <= MAX_PASSAGE_CHARACTERS:
                break
            start = text.rfind(" ", start, start + MAX_PASSAGE_CHARACTERS) + 1 or start + MAX_PASSAGE_CHARACTERS
    return [*starts, len(text)]
