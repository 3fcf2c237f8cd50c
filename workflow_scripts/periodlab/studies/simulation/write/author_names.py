"""Whether a reply names an author."""

import re
import unicodedata

_SUFFIXES = {"jr", "sr", "ii", "iii", "iv"}


def surname(author: str) -> str:
    """The last word of the family name, in "Given Family" or "Family, Given"."""
    words = [word for word in re.findall(r"[^\W\d_][\w'’-]*", author.split(",")[0]) if word.lower() not in _SUFFIXES]
    return words[-1] if words else author


def names_author(guess: str, author: str) -> bool:
    """The surname alone, or with the author's first name or its initial. Spacing is free: "Le Guin" is "LeGuin"."""
    said, family = _words(guess), "".join(_words(surname(author)))
    given = _words(author.partition(",")[2].strip())[:1] if "," in author else []
    first = next(iter([word for word in given if word not in _SUFFIXES] or _words(author)), "")
    for start in range(len(said)):
        if any("".join(said[start : start + size]) == family for size in (1, 2, 3)):
            before = said[max(0, start - 4) : start] + said[start + 1 : start + 2]
            if start == 0 and len("".join(said)) == len(family):
                return True
            if any(word == first or word == first[:1] or word[0] == first for word in before):
                return True
    return False


def _words(name: str) -> list[str]:
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.findall(r"[^\W\d_]+", letters.casefold())
