"""Finds a name, a link or a piece of code that one text has and the other lacks."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from periodlab.corpus.text.sentences import ABBREVIATIONS
from periodlab.llm.prompt_files import read_lines
from periodlab.studies.adapter.facts.numbers import is_number

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
_ENDING = re.compile(r"['’](?:s|d|ll|m|re|ve)$")
# A capital after one of these may only be the start of a sentence, a speech or a line of verse.
_OPENS = re.compile(r"[.!?:…\n\"“‘(\[—]|--|\s'")
_TITLES = frozenset(map(str.lower, ABBREVIATIONS)) - {"no", "etc", "viz", "co", "esq", "jr", "sr"}
_CALENDAR = (
    "january february march april june july august september october november december "
    "monday tuesday wednesday thursday friday saturday sunday"
)
_IN_FULL = {name[:length]: name for name in _CALENDAR.split() for length in (3, 4, 5)}
_LITERAL = re.compile(
    r"`[^`\n]+`|!\[|\]\([^()\s]*|\]\[[^\[\]]*\]|\[\^[^\[\]\s]+\]|<[/!?]?[A-Za-z-][^<>]*>?"
    r"|(?:https?://|www\.|(?<![\w.+-])[\w.+-]+@)[^\s<>()\"”]*[\w/]"
)


def read_not_names(path: Path) -> frozenset[str]:
    return frozenset(_key(word) for line in read_lines(path) for word in _WORD.findall(line.partition("#")[0]))


def changed_name(source: str, rewrite: str, not_names: frozenset[str]) -> str:
    """A name is a word with a capital that its place does not explain. The other text may have it in any case."""
    for verb, text, other in (("adds", rewrite, source), ("drops", source, rewrite)):
        known = set(map(_key, _WORD.findall(other)))
        for name in _names(text):
            # In a source, capitals throughout are mostly emphasis, or shorthand that a rewrite may spell out.
            if (key := _key(name)) not in known and key not in not_names and not (verb == "drops" and name.isupper()):
                return f"{verb} {name}"
    return ""


def changed_literal(source: str, rewrite: str) -> str:
    """Links, addresses, code, tags and note marks have no period form, and must come through letter for letter."""
    ours, theirs = set(_LITERAL.findall(source)), set(_LITERAL.findall(rewrite))
    return f"adds {min(theirs - ours)}" if theirs - ours else f"drops {min(ours - theirs)}" if ours - theirs else ""


def _names(text: str) -> Iterator[str]:
    end, previous = 0, ""
    for match in _WORD.finditer(text):
        word, gap = match[0], text[end : match.start()]
        abbreviated = gap.strip() == "." and previous.lower() in _TITLES
        opens = not previous or (bool(_OPENS.search(gap)) and not abbreviated)
        capital = not word[1:].islower() or (word[0].isupper() and not opens)
        if capital and len(_key(word)) > 1 and not is_number(word):
            yield word
        end, previous = match.end(), word


def _key(word: str) -> str:
    """The same for a word's cases, accents, plural and possessive, and for a day or month and its abbreviation."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(c))
    plain = _ENDING.sub("", plain).replace("’", "'")
    return _IN_FULL.get(plain, plain).removesuffix("s")
