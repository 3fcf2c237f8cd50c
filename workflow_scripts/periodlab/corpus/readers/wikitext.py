"""Prose from WikiText, which is published with a space round every token."""

import re

_SPACING = [
    (r" @([-,.])@ ", r"\1"),
    (r"(?<=\w) (n't\b|'(?:s|d|m|ll|re|ve)\b)", r"\1"),
    (r"(?<=[a-z]n) 't\b", "'t"),
    (r'" ([^"]*?) "', r'"\1"'),
    (r"(?<!\S)' ([^']*?) '(?![a-z])", r"'\1'"),
    (r"(?<=s) '(?= )", "'"),
    (r"(?<=\d) ([–:/]) (?=\d)", r"\1"),
    (r" ([.,;:!?%)\]])", r"\1"),
    (r"([(\[$£€#]) ", r"\1"),
    (r" / ", "/"),
]


def is_tokenised(text: str) -> bool:
    """Whether most of its commas stand alone."""
    return 2 * text.count(" , ") > text.count(", ")


def detokenise(paragraph: str) -> str:
    for pattern, replacement in _SPACING:
        paragraph = re.sub(pattern, replacement, paragraph)
    return paragraph
