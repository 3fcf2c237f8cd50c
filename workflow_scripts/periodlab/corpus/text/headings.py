"""Telling headings from body, and numbering chapters.

The same tests apply to every format, so that a book loses the same lines with or without its markup.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from periodlab.corpus.text.document import HEADING, Document, Paragraph

_NUMBER = (
    r"(?:\d{1,4}|[IVXLC]{1,9}|(?i:(?:the\s+)?(?:(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ieth)[-\s]*)?"
    r"(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}teen(?:th)?|first|second|third|last"
    r"|\w{3,7}th|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)))"
)
# What follows the number tells "Chapter Two: Home" from "Chapter two was dull."
_LABEL_END = r"\b(?![,']|\s+[a-z])"
CHAPTER = re.compile(rf"[#*_\s]*(?:(?i:chapter|chap\.|stave|canto)\s+{_NUMBER}{_LABEL_END}|(?:\d+|[IVXLC]+)[.*_]*$)")
DIVISION = re.compile(
    rf"#+\s|[*_]*(?:(?i:book|part|volume|vol\.|letter|section)\s+{_NUMBER}{_LABEL_END}"
    r"|(?i:prologue|epilogue|preface|introduction|conclusion|the\s+end|finis)[.*_]*$)"
)
CONTENTS = re.compile(r"[\W_]*(?:table\s+of\s+|list\s+of\s+)?(?:contents|illustrations)[\W_]*$", re.IGNORECASE)
NUMBERED = re.compile(r"Chapter (\d{1,6})")
WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
QUOTATION_MARKS = tuple("\"'“‘`„«")
LONGEST_HEADING = 300
MAX_TITLE_WORDS = 10
CLAUSE_WORDS = frozenset(["am", "was", "were", "had", "said", "saw", "met", "me", "he", "she", "him", "it", "they"])


def outline(paragraphs: list[str]) -> Document:
    texts: list[str] = []
    marked: list[int] = []
    headings: set[int] = set()
    in_contents = False
    for index, paragraph in enumerate(_with_labels_apart(paragraphs)):
        text = paragraph.replace(HEADING, "").strip()
        texts.append(text)
        in_contents = in_contents and not _is_prose(text)
        # Indents and line breaks must not count towards the length.
        brief = " ".join(text.split()) if len(text) < 100 or (len(text) < 600 and _may_be_long_heading(text)) else None
        if paragraph.startswith(HEADING) and len(text) < 2 * LONGEST_HEADING:
            marked.append(index)
        elif not (in_contents or (brief is not None and _looks_like_heading(brief, index - 1 in headings))):
            continue
        headings.add(index)
        in_contents = in_contents or bool(CONTENTS.match(text))
    starts = _chapter_starts(texts, marked, headings)
    chapter = 1
    result = []
    for index, text in enumerate(texts):
        chapter = starts.get(index, chapter)
        result.append(Paragraph(text, index in headings, chapter))
    return Document(tuple(result))


def _with_labels_apart(paragraphs: list[str]) -> Iterator[str]:
    """Drop rows of stars and the like, and part a chapter's heading from a first paragraph on the very next line."""
    for paragraph in paragraphs:
        if len(paragraph) > LONGEST_HEADING and CHAPTER.match(paragraph):
            label, _, rest = paragraph.partition("\n")
            following = rest.partition("\n")[0]
            if len(label) + len(following.partition(" ")[0]) + 10 < len(following) and not CHAPTER.match(rest):
                yield from (label, rest.strip())
                continue
        if paragraph[0].isalnum() or WORD.search(paragraph):
            yield paragraph


def _may_be_long_heading(text: str) -> bool:
    return text.isupper() or "   " in text or bool(CHAPTER.match(text) or DIVISION.match(text))


def _looks_like_heading(text: str, follows_heading: bool) -> bool:
    bare = text.strip("*_ ")
    if bare.startswith(QUOTATION_MARKS) and not (follows_heading and bare.isupper()):
        return False
    if len(text) > LONGEST_HEADING:
        return False
    if CHAPTER.match(text) or DIVISION.match(text) or CONTENTS.match(text):
        return True
    if bare.isupper() and (follows_heading or not bare.endswith(("!", "?"))):
        return True
    if bare[:1].islower() or not (follows_heading or bare[-1:].isalnum()):
        return False
    words = WORD.findall(bare)
    if len(words) > MAX_TITLE_WORDS or sum(map(len, words)) > 55 or CLAUSE_WORDS.intersection(words):
        return False
    long_words = [word for word in words[1:] if len(word) > 3]
    title_case = all(word[0].isupper() for word in long_words)
    if bare[-1].isalnum():
        return title_case or (len(words) <= 6 and "," not in bare and words[0].lower() not in CLAUSE_WORDS)
    # With a full stop, a line is a title only in title case and under another heading.
    return title_case and bool(long_words)


def _is_prose(text: str) -> bool:
    """Whether a paragraph under "Contents" is past the end of the list."""
    words = WORD.findall(text[:2_000])
    mostly_lower = sum(word.islower() for word in words) > 0.6 * len(words)
    return text.startswith(QUOTATION_MARKS) or (mostly_lower and not CHAPTER.match(text) and not text[-1].isdigit())


def _chapter_starts(texts: list[str], marked: list[int], headings: set[int]) -> dict[int, int]:
    """The number of the chapter that starts at each heading that starts one."""
    numbered = {index: int(match[1]) for index in marked if (match := NUMBERED.fullmatch(texts[index]))}
    if numbered and min(numbered.values()) > 0 and all(a <= b for a, b in pairwise(numbered.values())):
        return numbered
    labelled = [index for index in sorted(headings) if CHAPTER.match(texts[index])]
    candidates = labelled if len(labelled) > 1 else marked or sorted(headings)
    # Entries in a table of contents, and titles above subtitles, have no body of their own.
    starts = [
        index
        for index, following in pairwise([*candidates, len(texts)])
        if not headings.issuperset(range(index, following))
    ]
    return {index: number for number, index in enumerate(starts, 1)}
