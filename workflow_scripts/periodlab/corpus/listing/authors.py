"""Recognises one author under several spellings, so that nobody stands on both sides of a fold."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

_Parts = TypeVar("_Parts", str, tuple[str, ...])

_NOBODY = {"", "anon", "anonymous", "unknown", "author unknown", "anonymous author", "na", "nan", "none", "null"}
_ABOUT = r"(?:(?:ca?|circa|approximately)\.? ?)?"
_EVENT = r"(?:b|d|fl|born|died|active)\.? ?"
_DASH = "[-‐-―]"
_SPAN = rf"(?:{_EVENT})?{_ABOUT}\d{{4}}\?? ?{_DASH} ?{_ABOUT}(?:\d\d|\d{{4}})?"
_LIFE_DATES = re.compile(rf"[ ,(\[]+(?:{_SPAN}|(?:{_EVENT}{_ABOUT}|{_DASH})\d{{4}})\??[ .)\]]*$")
# Library catalogues spell out initials in brackets: "Wells, H. G. (Herbert George)".
_FULLER_FORM = re.compile(r"(?<=\b\w\.) ?\([^)]*\)")
_COAUTHORS = re.compile(r",? and |[&;]")
# Letters whose stroke or ligature Unicode does not take apart.
_PLAIN_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"})
_LONGEST_NAME = 300


def author_keys(names: Sequence[str]) -> list[str]:
    """One key for spellings that differ in case, accents, punctuation, name order or life dates; "" for no author.

    Initials join the full name that they stand for, if `names` has exactly one. So pass all of a study's names at once.
    """
    words = {name: _words(name[:_LONGEST_NAME]) for name in set(names)}
    # As a ring of letters, a name is the same wherever it starts and however its words are divided.
    rings = {name: min(_rotations("".join(name))) for name in set(words.values())}
    keys: dict[str, str] = {}
    for name in sorted(rings, key=lambda name: (len(name), name)):
        keys.setdefault(rings[name], " ".join(name))
    for short, full in _abbreviations(rings):
        keys[short] = keys[full]
    return [keys[rings[words[name]]] for name in names]


def _words(name: str) -> tuple[str, ...]:
    letters = unicodedata.normalize("NFKD", name).casefold().translate(_PLAIN_LETTERS)
    plain = " ".join("".join(letter for letter in letters if not unicodedata.combining(letter)).split())
    people = sorted(_person(person) for person in _COAUTHORS.split(plain))
    return tuple(word for person in people for word in person)


def _person(name: str) -> tuple[str, ...]:
    surname, *rest = _FULLER_FORM.sub("", _LIFE_DATES.sub("", name)).split(",")
    spoken = re.sub("['’ʼ]", "", " ".join([*rest[:1], surname, *rest[1:]]))
    # Vowel signs, as in Devanagari, are part of a word although `\w` does not match them.
    words = "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in spoken).split()
    key = min(_rotations(tuple(words)))
    return () if " ".join(key) in _NOBODY or "".join(words) in _NOBODY else key


def _rotations(parts: _Parts) -> list[_Parts]:
    return [parts[start:] + parts[:start] for start in range(len(parts))] or [parts]


def _abbreviations(rings: dict[tuple[str, ...], str]) -> list[tuple[str, str]]:
    """Each name with initials, and the one fullest name that it may stand for."""
    # Two such names have the same initials and at least one whole word in common.
    alike = defaultdict(list)
    for name in rings:
        for key in _lookup_keys(name):
            alike[key].append(name)
    longer = {
        name: {other for key in _lookup_keys(name) for other in alike[key] if _abbreviates(name, other)}
        for name in rings
        if any(len(word) == 1 for word in name)
    }
    fullest = {name: {rings[other] for other in others if not longer.get(other)} for name, others in longer.items()}
    return sorted((rings[name], others.pop()) for name, others in fullest.items() if len(others) == 1)


def _lookup_keys(name: tuple[str, ...]) -> set[tuple[str, str]]:
    initials = "".join(sorted(word[0] for word in name))
    return {(initials, word) for word in name if len(word) > 1}


def _abbreviates(short: tuple[str, ...], full: tuple[str, ...]) -> bool:
    return short != full and any(
        all(word == other or (word == other[0] and word.isalpha()) for word, other in zip(short, turn, strict=True))
        for turn in _rotations(full)
    )
