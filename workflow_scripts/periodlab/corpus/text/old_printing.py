"""Undoes the habits of early printers that a tagger would take for grammar.

Until about 1770 most nouns had a capital, which makes proper nouns of them, and past tenses were elided: "lov'd".
Only a text that shows a habit throughout is changed.
"""

import re

_POINTERS = r"(?:an?|my|his|her|their|our|your|some|any|no|every|much)"
# Names seldom follow these words, so it is the printer who puts capitals after them.
_POINTED = re.compile(rf" {_POINTERS} ([A-Za-z][a-z]+)")
_COMMON = re.compile(
    rf"\b(?:{_POINTERS}|[Tt]h(?:e|is|ese|ose|y)|its|such|many|several|all|two|three|great|good|little|other)"
    r"(?: [a-z]{4,})? ([A-Z][a-z]+)"
)
_COMMON_ENDING = re.compile(
    r"...(?:[st]ion|ness|ment|[ilrs]ty|[ae]nc[ey]|ship|hood|ing|ure|ude|age|ie|[^aeiouy]e?s)s?$"
)
_CAPITAL = re.compile(r"(?<=[a-z,;I][ -])[A-Z][a-z]+\b")
_TITLES = {"sir", "mr", "mrs", "dr", "st", "miss", "madam", "lady", "lord", "captain", "colonel", "god"}
_ELIDED = re.compile(
    r"\b(?!(?:you|he|she|it|we|they|that|there|who|what|where|how|why|sh|w?ou|shou|cou)')([a-z]{2,})'d\b"
)
_SHORTENED = {
    r"\b([Aa]l|)([Tt]h)o'": r"\1\2ough",
    r"\b([Tt]hr)o'": r"\1ough",
    r"\b(w|sh|c)ou'd\b": r"\1ould",
    r"\b(my|her|him|it|our|your|them|thy) (sel(?:f|ves))\b": r"\1\2",
}
# The habits are looked for in this many characters from the middle of the text.
_PROBE = 30_000
# A list such as "a Duck and a Dodo" is no habit.
_MIN_KINDS = 8
_MIN_CAPITALS = 0.3
_ELISIONS_PER_CHARACTER = 1 / 2000


def modernise_printing(text: str) -> str:
    """The same words, lines and punctuation, with today's capitals and past tenses."""
    probe = text[max(len(text) - _PROBE, 0) // 2 :][:_PROBE]
    pointed = set(_POINTED.findall(probe))
    capitals = sum(word[0].isupper() for word in pointed) >= max(_MIN_KINDS, _MIN_CAPITALS * len(pointed))
    needed = max(_MIN_KINDS, _ELISIONS_PER_CHARACTER * len(probe))
    if not capitals and (probe.count("'d") < needed or len(set(_ELIDED.findall(probe))) < needed):
        return text
    if capitals:
        text = _lower_nouns(text)
    for pattern, replacement in _SHORTENED.items():
        text = re.sub(pattern, replacement, text)
    return _ELIDED.sub(lambda match: re.sub(r"(?<=[^aeou])y$", "i", match[1]).removesuffix("e") + "ed", text)


def _lower_nouns(text: str) -> str:
    """A word is no name if the text has it in lower case or after an article, or if it ends as common nouns do."""
    common = {word.lower().removesuffix("s") for word in {*_COMMON.findall(text), *re.findall(r"\b[a-z]+", text)}}
    names = set(re.findall(r"\b(?:Mrs?\.|Dr\.|Sir|Miss|Lady|Lord) ([A-Z][a-z]+)", text))

    def lowered(match: re.Match[str]) -> str:
        word = match[0].lower()
        is_common = word.removesuffix("s") in common or _COMMON_ENDING.search(word)
        return word if is_common and word not in _TITLES and match[0] not in names else match[0]

    return _CAPITAL.sub(lowered, text)
