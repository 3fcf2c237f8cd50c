"""Joins the words that a printer split at the end of a line.

`remem-/bered` loses its hyphen and `good-/natured` keeps it. The text's own spelling elsewhere tells which is which.
"""

import re
import string
from collections import Counter

# Signs that mean only a split: OCR's, the soft hyphen, and the Text Creation Partnership's.
_CERTAIN = re.compile(r"[¬\xad∣¦](?<=[^\W\d_].)(?:[ \t]*\n\s*|(?<=¬) *|(?<!¬))(?=[^\W\d_])")
_SPLIT = re.compile(r"-(?<=[A-Za-z]-)(?:[ \t]*\n(?:\s*(?=[a-z])|[ \t]*)| +)([A-Za-z]+)")
_LAST_WORD = re.compile(r"[A-Za-z]+$")
_ONLY_WORDS = bytes(code if chr(code) in f"{string.ascii_lowercase}-" else ord(" ") for code in range(256))

# For a word that the text has nowhere else.
_OPENS_COMPOUND = re.compile("good|well|ill|self|half|old|long|high|(?:twen|thir|for|fif|six|seven|eigh|nine)ty")
_OPENS_WORD = re.compile("with|for|there|where|some|any|every|him|her|them|your|can|under|over|out|how|what|when|who")
_ENDING = re.compile("ness|ings?|ly|ed|ish|ments?|[ts]ions?|ful|less|ers?|est|able|ous")
# Before these, the hyphen was typed for a dash or left hanging, as in `pre- and post-war`.
_AFTER_DASH = re.compile("and|or|but|the|i|he|she|we|they|which")


def with_words_joined(text: str, paged: bool) -> tuple[str, bool]:
    """The text, and whether it keeps a printer's line ends. `paged` is whether it had page breaks."""
    if any(sign in text for sign in "¬\xad∣¦"):
        text = _CERTAIN.sub("", text)
    splits = {match.start(): _halves(match) for match in _SPLIT.finditer(text)}
    if not splits:
        return text, paged
    words = Counter(text.encode("ascii", "replace").lower().translate(_ONLY_WORDS).decode().replace("--", " ").split())
    words.subtract(second for _, second in splits.values())
    votes = {start: words[first + second] - words[f"{first}-{second}"] for start, (first, second) in splits.items()}
    solid, hyphened = sum(vote > 0 for vote in votes.values()), sum(vote < 0 for vote in votes.values())
    printed = solid > hyphened + 1 or (paged and solid >= hyphened)

    def mend(match: re.Match[str]) -> str:
        first, second = splits[match.start()]
        known = [len(half) > 2 and words[half] > 0 for half in (first, second)]
        at_line_end = "\n" in match[0]
        if vote := votes[match.start()]:
            join = vote > 0 and (printed or at_line_end or not any(known))
        elif (
            _AFTER_DASH.fullmatch(second)
            or second.startswith(first)
            or match[1].istitle()
            or not (printed or (at_line_end and solid + 2 >= hyphened))
        ):
            join = False
        elif _ENDING.fullmatch(second) or _OPENS_WORD.fullmatch(first):
            join = True
        else:
            join = not (_OPENS_COMPOUND.fullmatch(first) or (all(known) if printed else any(known)))
        return match[1] if join else f"-\n{match[1]}" if printed and at_line_end else match[0]

    return _SPLIT.sub(mend, text), printed


def _halves(match: re.Match[str]) -> tuple[str, str]:
    first = _LAST_WORD.search(match.string, max(0, match.start() - 30), match.start())
    return first[0].lower() if first else "", match[1].lower()
