"""Telling quotation marks from apostrophes, and finding direct speech."""

import re
from collections.abc import Iterator

# Every straight mark but an apostrophe inside a word.
MARK = re.compile(r"""["'](?:(?<=")|(?<!\w.)|(?!\w))""")
ELISION = re.compile(
    r"'(?:t(?:is|was|were|will|would|ai|wo|war|ud)(?:n't)?|t(?:wixt|ween|other|ill)|t|e[mer]?|ere|im|uns?|ud|ull|n|[sdm]"
    r"|ll|ve|re|ad|adn't|ave|aven't|asn't|ome|ouse|ow|oo|ard|alf|arf|ead|and(?:some)|appen(?:ed)?|arry|bout|cept|cos"
    r"|pon|gainst|mongst|neath|nough|fraid|til|prentices?|\d\d)\b(?!'(?!\w))|(?-i:'cause\b)",
    re.IGNORECASE,
)
# Words that end in an apostrophe: possessives, and dialect.
CLIPPED = re.compile(r"(?:s|in|\b(?:o|a|i|t|an|th|wi|ha|ol|yo))$", re.IGNORECASE)
# A single mark's partner is sought among this many marks, which keeps the time linear when none ever closes.
LOOKAHEAD = 100
BEFORE_OPENING = " ([\"'"
# Most paragraphs of most books: plain double quotes, in pairs, already spaced as they should be.
REGULAR = re.compile(r"""(?:[^"']++|(?<=\w)'|(?<![^ ])"(?=\w)[^"]*+(?<! )"(?![^ ,.;:]))*+""")
# A quotation ends with its paragraph, unless the next mark within a few paragraphs is a closing one.
QUOTATION = re.compile(r""""(?<![^ \n(\[]")[^"\n]*+(?:[^"]{0,3000}+(?<![ \n(\[])")?""")
# A few words quoted in the run of a sentence are a name or a phrase, such as: the ship "Swift".
MENTION = re.compile(r'(?<=\w )"(?:[^ "!?]+ ){0,3}[^ "!?]+"')


def normalise_quotes(paragraph: str) -> str:
    """Give outer quotations double marks, set close, and whatever is inside them single ones."""
    if REGULAR.fullmatch(paragraph):
        return paragraph
    pieces = []
    done = 0
    for opening, closing in _quotations(paragraph):
        if opening is None:
            pieces.append(paragraph[done:closing].rstrip() + '"')
        else:
            before, inside = paragraph[done:opening], paragraph[opening + 1 : closing].strip().replace('"', "'")
            gap = " " if opening and paragraph[opening - 1] not in " ([" else ""
            pieces.append(f'{before}{gap}"{inside}' + '"' * (closing < len(paragraph)))
        done = closing + 1
        if paragraph[done : done + 1].isalnum():
            pieces.append(" ")
    return "".join(pieces) + paragraph[done:]


def speech_spans(text: str) -> list[tuple[int, int]]:
    """The direct speech in normalised text, with its quotation marks."""
    return [match.span() for match in QUOTATION.finditer(text) if not MENTION.match(text, match.start())]


def _quotations(text: str) -> Iterator[tuple[int | None, int]]:
    """The marks around each outer quotation. One may have opened before this paragraph, or close at its length."""
    marks = [match.start() for match in MARK.finditer(text)]
    # With a space after it, every mark has a character on both sides.
    padded = text + " "
    index = 0
    elision = None
    while index < len(marks):
        at = marks[index]
        before, after = padded[at - 1], padded[at + 1]
        double = text[at] == '"'
        index += 1
        if at == len(text) - 1 or (before not in BEFORE_OPENING and not (double and after.isalnum())):
            if (double and not before.isdigit()) or before in ".,!?; ":
                yield elision, at
                elision = None
        elif not double and ELISION.match(text, at):
            if elision is None and _starts_clause(text, at):
                elision = at
        elif (last := (_double_end if double else _single_end)(padded, marks, index)) is not None:
            yield at, marks[last] if last < len(marks) else len(text)
            index, elision = last + 1, None


def _starts_clause(text: str, at: int) -> bool:
    return at < 2 or not text[at - 2].isalnum()


def _nests(text: str, at: int) -> bool:
    """A mark that starts a sentence within a speech more often continues it, where a paragraph break was lost."""
    return text[at - 2] not in ".!?"


def _double_end(text: str, marks: list[int], first: int) -> int:
    depth = 1
    for index in range(first, len(marks)):
        at = marks[index]
        if text[at] == '"':
            opens = text[at - 1] in " ([" and text[at + 1].isalnum()
            depth += _nests(text, at) if opens else -1
            if not depth:
                return index
    return len(marks)


def _single_end(text: str, marks: list[int], first: int) -> int | None:
    """The index of the closing mark; past the end if the speech goes on, and None if this was an apostrophe after all.

    A mark after punctuation surely closes. One after a letter closes only if no surer mark turns up.
    """
    sure = _starts_clause(text, marks[first - 1])
    doubtful = None
    depth = 1
    in_double = in_phrase = False
    for index in range(first, min(first + LOOKAHEAD, len(marks))):
        at = marks[index]
        before, after = text[at - 1], text[at + 1]
        if text[at] == '"':
            if not sure:
                break
            in_double = not in_double and before in BEFORE_OPENING
        elif before in BEFORE_OPENING and (
            after.isalnum() or (after in "'\"" and before == " " and text[at + 2].isalnum())
        ):
            if in_double or before == "'" or ELISION.match(text, at):
                continue
            if not sure or (
                doubtful is not None and _starts_clause(text, at) and not _is_clipped(text, marks[doubtful])
            ):
                return doubtful
            if _starts_clause(text, at) and after.isupper():
                depth += _nests(text, at)
            else:
                in_phrase = True
        elif not before.isalnum():
            depth -= 1
            if not depth:
                return index
        elif in_phrase and not _is_clipped(text, at):
            in_phrase = False
        elif not in_double:
            if not sure and not _is_clipped(text, at):
                return index
            if doubtful is None or _is_clipped(text, marks[doubtful]):
                doubtful = index
    opening = marks[first - 1]
    if doubtful is not None and (opening or not _is_clipped(text, marks[doubtful])):
        return doubtful
    return min(first + LOOKAHEAD, len(marks)) if sure and (not opening or text[opening + 1].isupper()) else None


def _is_clipped(text: str, at: int) -> bool:
    return CLIPPED.search(text, max(0, at - 3), at) is not None
