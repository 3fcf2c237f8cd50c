"""What surrounds a number and changes its meaning: a sign, a unit or a half of the day. Also Roman numerals."""

import re
from collections.abc import Sequence

ROMAN = re.compile(r"\b(?=[MDCLXVI])M{0,3}(?:C[MD]|D?C{0,3})(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})\b(?<=\w)")
_LETTERS = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}
_NUMBERED = re.compile(r"\b(?:[A-Z][a-z]+|chapter|part|act|scene|book|volume|canto|type|stage|phase) $")
# A hyphen after a word or a figure joins, and two of them are a dash.
_MINUS = re.compile(r"(?:(?<![^\s(\[=:])[-–]|−)(?=[$£€]?\d)|(?<=[$£€])-(?=\d)")
_HALF_OF_DAY = re.compile(r"(?<![a-z])([ap])\.m\b\.?")
_SYMBOLS = {"$": "dollar", "£": "pound", "€": "euro"}
_UNITS = {
    name: names[0]
    for names in map(
        str.split,
        [
            *("dollar buck", "pound quid lb", "euro", "guinea", "shilling", "cent", "percent % per"),
            *("second", "minute min", "hour hr", "day night", "week", "month", "year"),
            *("inch inche", "foot feet ft", "yard", "mile", "league", "metre meter", "kilometre kilometer km"),
            *("am morning forenoon", "pm afternoon evening"),
        ],
    )
    for name in names
}
_DAY_PARTS = ("morning", "forenoon", "afternoon", "evening", "night")
_BEFORE_DAY_PART = {"o", "'", "’", "clock", "in", "at", "the", "this", "that", "next", "last", "tomorrow", "yesterday"}


def spelt_plainly(text: str) -> str:
    """In lower case, with Roman numerals as figures, a minus sign as the word, and `p.m.` as `pm`."""
    return _HALF_OF_DAY.sub(r"\1m", _MINUS.sub(" minus ", ROMAN.sub(_in_figures, text)).lower())


def _in_figures(match: re.Match[str]) -> str:
    """`I`, `CD` and `DC` are more often words. A letter alone is a numeral only where it numbers something."""
    letters = match[0]
    numbers = bool(_NUMBERED.search(match.string[max(0, match.start() - 30) : match.start()]))
    if not (letters in ("V", "X") and numbers if len(letters) == 1 else len(letters) > 3 or {*letters} <= {*"IVXL"}):
        return letters
    values = [_LETTERS[letter] for letter in letters]
    return str(sum(-own if own < after else own for own, after in zip(values, [*values[1:], 0], strict=True)))


def is_negative(before: Sequence[str], after: Sequence[str]) -> bool:
    """From the tokens on either side of a number."""
    signed = [token for token in before[-2:] if token not in _SYMBOLS][-1:] in (["minus"], ["negative"])
    return signed or [token for token in after[:3] if token not in ("degree", "degrees", "°")][:2] == ["below", "zero"]


def unit_of(before: Sequence[str], after: Sequence[str], hour: int) -> str:
    """The unit of a number, or its half of the day if it may be the `hour`; "" if the text names neither."""
    if symbol := next((token for token in before[-2:] if token in _SYMBOLS), ""):
        return _SYMBOLS[symbol]
    said = next((token for token in after if token not in _BEFORE_DAY_PART), "")
    if said in _DAY_PARTS and said != after[0]:
        return ("pm" if 6 <= hour < 12 else "am") if said == "night" else _UNITS[said]
    if after[0] in _DAY_PARTS[:-1] or (after[0] == "per" and after[1] != "cent"):
        return ""
    return _UNITS.get(after[0].removesuffix("s"), "")
