"""Reads numbers and times of day, in figures or in words old and new, and finds one that a rewrite has changed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from periodlab.studies.adapter.facts.notation import ROMAN, is_negative, spelt_plainly, unit_of


def _counted(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * index for index, word in enumerate(words.split())}


_CARDINALS = _counted(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen",
    0,
) | _counted("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
_ORDINALS = _counted(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth "
    "sixteenth seventeenth eighteenth nineteenth",
    1,
) | _counted("twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth", 20, 10)
_SMALL = _CARDINALS | _ORDINALS
_GROUPS = {"dozen": 12, "score": 20, "hundred": 100, "hundredth": 100}
_SCALES = {"thousand": 10**3, "thousandth": 10**3, "million": 10**6, "millions": 10**6, "billion": 10**9}
_AFTER_FIGURES = {"k": 10**3, "grand": 10**3, "bn": 10**9}
# Words that can stand for a number, but are too common in other senses to count as one.
_HINTS = {
    **dict.fromkeys(("once", "single", "first"), (1,)),
    **dict.fromkeys(("both", "couple", "pair", "brace", "double", "doubled", "twin", "twins", "twain"), (2,)),
    **dict.fromkeys(("triple", "tripled", "treble", "trebled", "trio"), (3,)),
    **dict.fromkeys(("noon", "midday", "midnight", "twelvemonth", "year"), (12,)),
    "second": (2,),
    "fortnight": (2, 14),
    "week": (7,),
    "decade": (10,),
    "century": (100,),
    "score": (20,),
    "half": (30, 50, Fraction(1, 2)),
    "quarter": (15, 25),
    "hour": (60,),
    "zero": (0,),
    "no": (0,),
    "nil": (0,),
}
_TIMES = {"twice": 2, "thrice": 3}
_HOURS = {"noon": 12, "midnight": 12}
_FRACTIONS = {"½": " and a half", "¼": ".25", "¾": ".75"}
_JOINED = re.compile(r"\b(two|three|four|five|six|seven|eight|nine|ten|hundred)(score|pence|penny|fold)\b")
_TOKEN = re.compile(
    r"\d{1,2}:\d\d(?![:\d])|\d{1,3}(?:,\d{3}){1,9}(?!\d)(?:\.\d{1,30})?|\d{1,30}(?:\.\d{1,30})?|[a-z]+|[^\s\w-]|--"
)
_DOTTED_TIME = re.compile(r"\b(\d{1,2})\.([0-5]\d)(?= ?[ap]m\b)")

# A time of day that is not on the hour is its hour, from 0 to 11, and its minutes.
Value = Fraction | int | tuple[int, int]


@dataclass(frozen=True)
class Mention:
    words: str
    # It agrees with any mention that shares one of these.
    readings: frozenset[Value]
    # Whether the other text must have it too.
    firm: bool = True
    # Such as "dollar", "week" or "pm". A mention without one agrees with any.
    unit: str = ""


def changed_number(source: str, rewrite: str) -> str:
    ours, theirs = list(mentions(source)), list(mentions(rewrite))
    for verb, own, other in (("adds", theirs, ours), ("drops", ours, theirs)):
        units = defaultdict(set)
        for mention in other:
            for reading in mention.readings:
                units[reading].add(mention.unit)
        for mention in own:
            known = {unit for reading in mention.readings for unit in units[reading]}
            if mention.firm and not known:
                return f"{verb} {mention.words}"
            if known and mention.unit and known.isdisjoint({mention.unit, ""}):
                return f"{verb} {mention.words} ({mention.unit})"
    return ""


def is_number(word: str) -> bool:
    """Such as `Eighth` or `VIII`, which take capitals without being names."""
    return word.lower() in _SMALL or (bool(ROMAN.fullmatch(word)) and spelt_plainly(word).isdecimal())


def mentions(text: str) -> Iterator[Mention]:
    text = _JOINED.sub(r"\1 \2", _DOTTED_TIME.sub(r"\1:\2", spelt_plainly(text).translate(str.maketrans(_FRACTIONS))))
    # The padding spares every look ahead a test for the end.
    tokens = [*_TOKEN.findall(text), *[""] * 8]
    start = 0
    while word := tokens[start]:
        end, readings = _clock(tokens, start) or _quantity(tokens, start) or (start + 1, set())
        if word in _TIMES:
            readings = {_TIMES[word]}
        if end == start + 1 and word in _HINTS:
            yield Mention(word, frozenset(_HINTS[word]), firm=False)
        elif readings:
            yield _in_context(tokens[max(0, start - 2) : start], tokens[start:end], tokens[end : end + 8], readings)
        start = end


def _in_context(before: list[str], words: list[str], after: list[str], readings: set[Value]) -> Mention:
    hour = min(int(one[0] if isinstance(one, tuple) else one) for one in readings)
    unit = unit_of(before, after, hour)
    if ":" in (first := words[0]) and not unit:
        # The twenty-four-hour clock.
        unit = "pm" if int(first.partition(":")[0]) in range(13, 24) else "am" if first.startswith("0") else ""
    if is_negative(before, after):
        words, readings = ["minus", *words], {one if isinstance(one, tuple) else -one for one in readings}
    return Mention(" ".join(words), frozenset(readings), words != ["one"], unit)


def _time(hour: int, minutes: int) -> Value:
    hour, minutes = divmod((60 * hour + minutes) % 720, 60)
    return (hour, minutes) if minutes else hour or 12


def _clock(tokens: list[str], start: int) -> tuple[int, set[Value]] | None:
    """`20:33`, `half-past eight`, `a quarter to nine`, `five-and-twenty minutes past six`."""
    if len(parts := tokens[start].split(":")) == 2 and parts[0]:
        return start + 1, {_time(int(parts[0]), int(parts[1]))}
    share = {"half": 30, "quarter": 15}.get(tokens[start])
    end, minutes = (start + 1, share) if share else _number(tokens, start) or (start, 0)
    said = bool(share) or tokens[end] in ("minute", "minutes")
    end += tokens[end] in ("minute", "minutes")
    # "From five to ten" is a range, and "five to ten" without "minutes" is more often one than a time.
    earlier = said and tokens[end] in ("to", "before")
    if not (minutes and minutes < 60 and (earlier or tokens[end] == "past" or (said and tokens[end] == "after"))):
        return None
    end, hour = _number(tokens, end + 1) or (end + 2, _HOURS.get(tokens[end + 1], 0))
    return (end, {_time(int(hour), int(-minutes if earlier else minutes))}) if 1 <= hour <= 12 else None


def _quantity(tokens: list[str], start: int) -> tuple[int, set[Value]] | None:
    if not (found := _number(tokens, start)):
        return None
    end, value = found
    if tokens[start] in _CARDINALS and value <= 20:
        # "Nineteen eighty-four" is a year, "eight thirty" a time, and "four fifty" may be a price.
        oh = tokens[end] in ("oh", "o")
        last, rest = (tokens[end + oh] in _CARDINALS and _number(tokens, end + oh)) or (end, 0)
        if rest and rest < 100 and (rest < 10) == oh and not (tokens[last].endswith("s") and value < 13 and rest < 15):
            return last, {100 * value + rest, value + Fraction(rest, 100), _time(int(value), int(rest))}
    return end, {value}


def _number(tokens: list[str], start: int) -> tuple[int, Fraction] | None:
    """The longest number that starts here, and the index after it."""
    total, part, at = Fraction(0), Fraction(0), start
    if tokens[at][:1].isdecimal() and ":" not in tokens[at]:
        part, at = Fraction(tokens[at].replace(",", "")), at + 1
        if tokens[at] in _AFTER_FIGURES:
            return at + 1, part * _AFTER_FIGURES[tokens[at]]
    elif tokens[at : at + 2] == ["half", "a"] and tokens[at + 2] in _GROUPS | _SCALES:
        part, at = Fraction(1, 2), at + 2
    elif tokens[at : at + 2] == ["a", "score"] and tokens[at + 2] == "of" and not _is_numeral(tokens[at + 3]):
        return at + 2, Fraction(20)
    elif not _is_numeral(tokens[at]) or tokens[at] in ("score", "millions"):
        return None
    while True:
        word, following = tokens[at], tokens[at + 1]
        if word in _SMALL and (at == start or _has_room(tokens[at - 1], _SMALL[word])):
            part += _SMALL[word]
        elif word in _GROUPS and part < 100 and tokens[at - 1] not in _ORDINALS:
            part = Fraction((part or 1) * _GROUPS[word])
        elif word in _SCALES and (part or not total):
            total, part = total + (part or 1) * _SCALES[word], Fraction(0)
        elif tokens[at : at + 3] == ["and", "a", "half"]:
            part, at = part + Fraction(1, 2), at + 2
        elif word == "and" and following in _SMALL and _joins(tokens, start, at):
            part, at = part + _SMALL[following], at + 1
        else:
            return at, total + part
        at += 1


def _is_numeral(word: str) -> bool:
    return word in _SMALL or word in _GROUPS or word in _SCALES or word[:1].isdecimal()


def _has_room(previous: str, value: int) -> bool:
    return previous in _GROUPS or previous in _SCALES or (_CARDINALS.get(previous, 0) >= 20 and 0 < value < 10)


def _joins(tokens: list[str], start: int, at: int) -> bool:
    """`two hundred and five` and `five-and-twenty`, but not `between five and twenty`."""
    previous, following = tokens[at - 1], _SMALL[tokens[at + 1]]
    backwards = 0 < _CARDINALS.get(previous, 0) < 10 and following >= 20
    return tokens[start - 1] != "between" and (backwards or previous in _GROUPS or previous in _SCALES)
