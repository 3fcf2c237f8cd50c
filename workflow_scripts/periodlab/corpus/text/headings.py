"""Telling headings from body, and numbering chapters.

The same tests apply to every format, so that a book loses the same lines with or without its markup.
A doubtful line stays: a title measured as prose costs a few words, and prose taken for titles may cost a whole voice.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from periodlab.corpus.text.document import HEADING, Document, Paragraph
from periodlab.corpus.text.removal import Removed

_NUMBER = (
    r"(?:\d{1,4}|[IVXLC]{1,9}|(?i:(?:the\s+)?(?:(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ieth)[-\s]*)?"
    r"(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}teen(?:th)?|first|second|third|last"
    r"|\w{3,7}th|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)))"
)
# What follows the number tells "Chapter Two: Home" from "Chapter two was dull."
_LABEL_END = r"\b(?![,']|\s+[a-z])"
CHAPTER = re.compile(rf"[#*_\s]*(?:(?i:chapter|chap\.|stave|canto)\s+{_NUMBER}{_LABEL_END}|(?:\d+|[IVXLC]+)[.*_]*$)")
DIVISION = re.compile(
    rf"#+\s(?=.{{0,100}}$)(?!.*\s[a-z]+\s.*[.!?]\W*$)|[*_]*(?:(?i:book|part|volume|vol\.|letter|section)\s+{_NUMBER}{_LABEL_END}"
    r"|(?i:prologue|epilogue|preface|introduction|conclusion|the\s+end|finis)[.*_]*$)"
)
CONTENTS = re.compile(r"[\W_]*(?:table\s+of\s+|list\s+of\s+)?(?:contents|illustrations)[\W_]*$", re.IGNORECASE)
NUMBERED = re.compile(r"Chapter (\d{1,6})")
WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")
QUOTATION_MARKS = tuple("\"'“‘`„«")
LONGEST_HEADING = 300
MAX_TITLE_WORDS = 10
MAX_LONE_TITLE_WORDS = 6
TITLE_PAGE_LINES = 20
CLAUSE_WORDS = re.compile(
    r"\b(?:am|is|are|was|were|had|have|will|do|not|said|saw|met|me|he|she|him|it|they|we|you|i(?= \w)|\w+n['’]t)\b",
    re.IGNORECASE,
)
SMALL_WORD = re.compile("an?|and|as|at|but|by|de|for|from|in|into|of|on|or|the|to|with")


def is_label(line: str) -> bool:
    """Whether a line opens as `Chapter IV` or `Part Two` does."""
    return bool(CHAPTER.match(line) or DIVISION.match(line))


def is_title_case(line: str) -> bool:
    words = [word for word in WORD.findall(line) if word[0].isalpha()]
    return bool(words) and words[0][0].isupper() and all(w[0].isupper() or SMALL_WORD.fullmatch(w) for w in words)


def outline(paragraphs: list[str], removed: Removed) -> Document:
    sources = list(_with_labels_apart(paragraphs))
    texts = [paragraph.replace(HEADING, "").strip() for paragraph in sources]
    # In a text that is written in capitals, they set nothing apart.
    capitals_count = 2 * sum(map(len, filter(str.isupper, texts))) < max(sum(map(len, texts)), 1_000)
    marked: list[int] = []
    headings: set[int] = set()
    in_contents = False
    # How many more lines may be titles because of where they stand: at the very top, or under a sure heading.
    titles_due = TITLE_PAGE_LINES
    for index, text in enumerate(texts):
        in_contents = in_contents and not _is_prose(text)
        if len(text) >= 2 * LONGEST_HEADING and not in_contents:
            titles_due = 0
            continue
        # Indents and line breaks must not count towards the length.
        brief = " ".join(text.split()) if len(text) < 100 or (len(text) < 600 and _may_be_long_heading(text)) else ""
        brief = brief if len(brief) <= LONGEST_HEADING else ""
        is_marked = sources[index].startswith(HEADING) and len(text) < 2 * LONGEST_HEADING
        if is_marked or (brief and (is_label(brief) or CONTENTS.match(brief))):
            marked += [index] * is_marked
            titles_due = max(titles_due, 2)
        elif in_contents or (
            brief
            and (capitals_count or not brief.isupper() or len(brief) < 30)
            and (
                _is_title(brief, texts[index - 1] if index else "")
                if titles_due
                else _is_lone_title(brief, texts, index)
            )
        ):
            titles_due = max(0, titles_due - 1)
        else:
            titles_due = 0
            continue
        headings.add(index)
        in_contents = in_contents or bool(CONTENTS.match(text))
        removed.add("contents" if in_contents else "headings", text)
    starts = _chapter_starts(texts, marked, headings)
    chapter = 1
    result = []
    for index, text in enumerate(texts):
        chapter = starts.get(index, chapter)
        result.append(Paragraph(text, index in headings, chapter))
    return Document(tuple(result), removed)


def _with_labels_apart(paragraphs: list[str]) -> Iterator[str]:
    """Drop rows of stars and the like, and part a chapter's heading from a first paragraph on the very next line."""
    for paragraph in paragraphs:
        if "\n" in paragraph[:100] and is_label(label := paragraph.partition("\n")[0].strip()):
            rest = paragraph.partition("\n")[2].strip()
            following = rest.partition("\n")[0]
            # A long heading that was wrapped has a full first line.
            stands_apart = len(label) < 50 or len(label) + len(following.partition(" ")[0]) + 10 < len(following)
            goes_on = rest[:1].islower() or is_label(rest) or (rest.isupper() and len(paragraph) <= LONGEST_HEADING)
            if stands_apart and rest and not goes_on:
                yield from (label, rest)
                continue
        if paragraph[0].isalnum() or WORD.search(paragraph):
            yield paragraph


def _may_be_long_heading(text: str) -> bool:
    return text.isupper() or "   " in text or is_label(text)


def _is_title(text: str, above: str) -> bool:
    """Whether a line is a title, where one is to be expected."""
    bare = text.strip("*_ ")
    under_bare_label = is_label(above) and len(above.split()) <= 3
    if bare.isupper():
        shouted = bare.startswith(QUOTATION_MARKS) or bare.endswith(("!", "?")) or CLAUSE_WORDS.search(bare)
        opens_text = not above and bare[-1].isalnum() and len(bare.split()) <= MAX_TITLE_WORDS
        return under_bare_label or opens_text or not shouted
    words = WORD.findall(bare)
    if bare.startswith(QUOTATION_MARKS) or not 0 < len(words) <= MAX_TITLE_WORDS or bare.endswith((",", ":", ";")):
        return False
    if is_title_case(bare):
        # With a full stop, one word is as likely a sentence.
        return bare[-1].isalnum() or (bool(above) and any(len(word) > 3 for word in words[1:]))
    plain = bare[0].isupper() and bare[-1].isalnum() and "," not in bare and not CLAUSE_WORDS.search(bare)
    return plain and under_bare_label and len(words) <= MAX_LONE_TITLE_WORDS


def _is_lone_title(text: str, texts: list[str], index: int) -> bool:
    """Whether a line amid the body is a title: a name for what follows, between a finished paragraph and a new one."""
    bare = text.strip("*_ ")
    if not bare[-1:].isalnum():
        return False
    words = len(bare.split())
    if not (0 < words <= MAX_LONE_TITLE_WORDS and bare[0].isalnum() and is_title_case(bare)) or "\n" in texts[index]:
        return False
    if CLAUSE_WORDS.search(bare) or not (bare.isupper() or words > 1):
        return False
    below = texts[index + 1] if index + 1 < len(texts) else ""
    finished = texts[index - 1].rstrip("\"'”’)*_").endswith((".", "!", "?"))
    return finished and not below[:1].islower() and (is_label(below) or not below[-1:].isalnum())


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
