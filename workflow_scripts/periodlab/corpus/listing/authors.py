"""Recognises one author under several spellings, so that nobody stands on both sides of a fold."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

from periodlab.core.errors import UserError

_Parts = TypeVar("_Parts", str, tuple[str, ...])

# Stands for the unnamed author of a text who, on the user's word, wrote no other.
OWN_AUTHOR = "(own author)"

_UNSIGNED = {"anon", "anonymous", "anonymous author", "various"}
_NOBODY = {*_UNSIGNED, "", "unknown", "author unknown", "author own", "na", "nan", "none", "null"}
_ABOUT = r"(?:(?:ca?|circa|approximately)\.? ?)?"
_EVENT = r"(?:b|d|fl|born|died|active)\.? ?"
_DASH = "[-‐-―]"
_SPAN = rf"(?:{_EVENT})?{_ABOUT}\d{{4}}\?? ?{_DASH} ?{_ABOUT}(?:\d\d|\d{{4}})?"
_LIFE_DATES = re.compile(rf"[ ,(\[]+(?:{_SPAN}|(?:{_EVENT}{_ABOUT}|{_DASH})\d{{4}})\??[ .)\]]*$")
# Library catalogues spell out initials in brackets: "Wells, H. G. (Herbert George)".
_FULLER_FORM = re.compile(r"(?<=\b\w\.) ?\([^)]*\)")
# And add remarks: "Eliot, George [pseud.]", "Eliot, George [Mary Ann Evans]". E-books add a web address.
_REMARK = re.compile(
    r"(?<=[\w.,)]) ?(?:\[[^\]]*\]|\((?:pseud|pen name|nee |i\.e\.|[^ )]+\.[a-z]{2})[^)]*\))|, pseud(?:onym)?\b\.?"
)
_HONORIFICS = {"sir", "dame", "lady", "lord", "mr", "mrs", "miss", "dr", "rev", "hon", "captain", "capt", "bart", "esq"}
_COAUTHORS = re.compile(r",? and |[&;]")
# Letters whose stroke or ligature Unicode does not take apart.
_PLAIN_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"})
_LONGEST_NAME = 300


def author_keys(names: Sequence[str]) -> list[str]:
    """One key for spellings that differ in case, accents, punctuation, name order, titles or life dates; "" for none.

    Initials or a lone surname join the full name that they stand for, if `names` has exactly one. So pass all of a
    study's names at once.
    """
    people = {name: _people(name, titles=False) for name in set(names)}
    words = {name: _words(persons) for name, persons in people.items()}
    written = {name: _words(_people(name, titles=True)) if words[name] else () for name in people}
    # As a ring of letters, a name is the same wherever it starts and however its words are divided.
    rings = {name: min(_rotations("".join(name))) for name in set(words.values())}
    keys: dict[str, str] = {}
    for name in sorted(people, key=lambda name: (len(written[name]), written[name])):
        keys.setdefault(rings[words[name]], " ".join(written[name]))
    for short, full in _abbreviations(rings):
        keys[short] = keys[full]
    bearers = defaultdict(set)
    for name, (person, *others) in people.items():
        if len(person) > 1 and not others:
            bearers[person[-1]].add(keys[rings[words[name]]])
    for surname, full_names in bearers.items():
        if (surname,) in rings and len(full_names) == 1 and surname.isalpha() and len(surname) > 1:
            keys[rings[surname,]] = full_names.pop()
    return [keys[rings[words[name]]] for name in names]


def require_known_authors(side: str, ids: Sequence[str], authors: Sequence[str]) -> list[str]:
    """Refuse to calibrate on the guess that texts without an author all have different ones. Returns any caveat."""
    keys = author_keys(authors)
    unnamed = [(id_, name) for id_, name, key in zip(ids, authors, keys, strict=True) if not key]
    unknown = [(id_, name) for id_, name in unnamed if name != OWN_AUTHOR]
    # A few books that were published unsigned are a fact, and not a gap in the table.
    if any(re.sub(r"[^a-z ]", "", name.lower()) not in _UNSIGNED for _, name in unknown) or 2 * len(unknown) > len(ids):
        raise UserError(
            f"the authors of {len(unknown)} of the {len(ids)} {side} texts are unknown, such as {unknown[0][0]}'s, so "
            "validation could meet an author that it was fitted on; name them (in an `author` column, as Author_Title "
            "or by subfolder) or, if each text has its own, add `authors: all_different` to the corpus"
        )
    return [f"{len(unnamed)} of the {side} texts name no author, and each counts as its own"] if unnamed else []


def _words(people: list[tuple[str, ...]]) -> tuple[str, ...]:
    return sum(sorted(min(_rotations(person)) for person in people), ())


def _people(name: str, titles: bool) -> list[tuple[str, ...]]:
    """The words of each co-author's name, in the order in which they are spoken, with or without titles."""
    letters = unicodedata.normalize("NFKD", name[:_LONGEST_NAME]).casefold().translate(_PLAIN_LETTERS)
    plain = " ".join("".join(letter for letter in letters if not unicodedata.combining(letter)).split())
    return [_person(person, titles) for person in _COAUTHORS.split(plain if titles else _REMARK.sub("", plain))]


def _person(name: str, titles: bool) -> tuple[str, ...]:
    surname, *rest = _FULLER_FORM.sub("", _LIFE_DATES.sub("", name)).split(",")
    spoken = re.sub("['’ʼ]", "", " ".join([*rest[:1], surname, *rest[1:]]))
    # Vowel signs, as in Devanagari, are part of a word although `\w` does not match them.
    words = "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in spoken).split()
    if " ".join(min(_rotations(tuple(words)))) in _NOBODY or "".join(words) in _NOBODY:
        return ()
    # Lord and Lady are surnames too.
    return tuple(word for word in words if titles or word not in _HONORIFICS or [word] == surname.split()[-1:])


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
