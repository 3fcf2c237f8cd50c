"""Recognises a text whose words are too corrupt to measure. A misread function word is simply not counted."""

import re
from collections import Counter

from periodlab.core.errors import Excluded

STRETCHES, STRETCH_CHARACTERS = 40, 1_000
# Of the words that could show a fault, the share that may.
MAX_MISREAD = 0.05
# Of all words, the share that may be no word in any spelling.
MAX_MISSHAPEN = 0.05
MIN_FAULTS = 5

_WITH_LONG_S = (
    "she said such some should shall these those himself herself myself must most first last just house present "
    "since soon seemed speak spoke still stood answered because almost against sure person reason also whose"
)
# Each misreading, with the word that it stands for.
_LONG_S = {word[:-1].replace("s", "f") + word[-1]: word for word in _WITH_LONG_S.split()}
_MISREAD = {
    **dict.fromkeys(["tlie", "tbe", "tiie", "tne", "thc", "ihe", "lhe"], "the"),
    **dict.fromkeys(["tliat", "tbat", "tiiat", "lhat"], "that"),
    **dict.fromkeys(["wliich", "whicli", "wbich", "whieh"], "which"),
    **dict.fromkeys(["witli", "witb", "wilh"], "with"),
    **dict.fromkeys(["liis", "hls"], "his"),
    **dict.fromkeys(["aud", "anil", "arid"], "and"),
}
# A sign or a digit inside a word, or many words run together.
_MISSHAPEN = re.compile(
    r"[a-z][\d^~|\\■•«»{}<>%$#\ufffd]+[a-z]|[\^■•\ufffd][a-z]{2}|[a-z]{2}[\^■•\ufffd]|(?=[a-z]{25})[a-z]{0,25}(?:the|and)"
)
# Curly quotes in UTF-8 and in Mac Roman, as Windows-1252 shows them. Left in, they would hide every contraction.
_GARBLED = ("â€", "Õs ", "Õt ", ".Ó", ",Ó")


def require_legible(text: str) -> None:
    """Raises `Excluded`. Judged on stretches from end to end."""
    # One rare letter is far quicker to look for than a whole mark.
    if sum(text.count(mark) for mark in _GARBLED if max(mark) in text) > len(text) / 10_000:
        raise Excluded("unreadable: its quotes are garbled by Mac Roman or a mix of encodings; save it again as UTF-8")
    step = max(STRETCH_CHARACTERS, len(text) // STRETCHES)
    sample = " ".join(text[start : start + STRETCH_CHARACTERS] for start in range(0, len(text), step))
    words = Counter(re.findall("[a-z]+", sample.lower()))
    for misreadings, cause in ((_LONG_S, "the long s was read as f"), (_MISREAD, "OCR misread common words")):
        wrong, right = (sum(words[word] for word in set(forms)) for forms in (misreadings, misreadings.values()))
        # One form alone may be a name, or dialect.
        if wrong >= MIN_FAULTS and wrong > MAX_MISREAD * (wrong + right) and len(words.keys() & misreadings) > 1:
            example = max(misreadings, key=words.__getitem__)
            raise Excluded(f"corrupt: {cause}, as in {example!r} for {misreadings[example]!r}; use a corrected text")
    tokens = sample.split()
    misshapen = [token for token in tokens if not (token.isalpha() and len(token) < 25) and _MISSHAPEN.search(token)]
    if len(misshapen) >= max(MIN_FAULTS, MAX_MISSHAPEN * len(tokens)) and len(set(misshapen)) >= MIN_FAULTS:
        share, example = len(misshapen) / len(tokens), misshapen[0][:30]
        raise Excluded(f"corrupt: {share:.0%} of its words are misshapen, such as {example!r}; use a corrected text")
