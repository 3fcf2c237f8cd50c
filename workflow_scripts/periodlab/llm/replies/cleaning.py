"""Takes the story out of a reply, leaving behind thinking, headings, notes and chatter, and writes it as Markdown."""

import re

from periodlab.corpus.text.chatter import (
    NOTES_FOLLOW,
    OPENING_QUOTES,
    is_chatter,
    pattern,
    without_lead_in,
    without_sign_off,
)
from periodlab.llm.replies.endings import is_finished
from periodlab.llm.replies.thoughts import without_thoughts

_NUMBER = (
    r"(?:\d+|(?-i:[IVXLC]+)"
    r"|(?:(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}(?:teen|ty))-?){1,2})\b"
)
_DIVISION = rf"(?:(?:chapter|part|book|section|scene|act) {_NUMBER}|prologue|epilogue)"

_RULE = re.compile(r"[\W_]*|```\w*")
_HEADING = pattern(
    rf"[<\[]?{_DIVISION}(?: of \d+)?(?:,? {_DIVISION}(?: of \d+)?)?\s*(?:$|[:.(\[–—-]+\s*|(?-i:(?=[A-Z\"“])))"
)
_NAMED_CHAPTER = pattern(rf"[\W\d]*chapter {_NUMBER}[*_]*(?::| [–—-])")
_BOLD = re.compile(r"(\*\*|__)(.+?)\1[:.]?\s*")
_LIST_ITEM = re.compile(r"(?:\d+[.)]|[-*•+]) ")
_SMALL_WORDS = frozenset(["a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with"])
MAX_TITLE_WORDS = 12
_MARKUP = re.compile(r"[\\`*_\[\]{}<>&|~]|^[#+=:-]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])")


def story_paragraphs(reply: str) -> list[str]:
    """The paragraphs of the story itself, each on one line."""
    lines = _unwrapped(without_thoughts(reply))
    kept: list[str] = []
    in_notes = after_chatter = False
    # A paragraph under each of several chapters' names, on the same line, is an outline.
    named = {line for line in lines if _NAMED_CHAPTER.match(line) and is_finished(line) and len(line.split()) > 8}
    outline = named if len(named) > 1 else set()
    for line in lines:
        bare = re.sub(r"[*_#]", "", line).strip()
        if NOTES_FOLLOW.match(bare):
            in_notes = True
        elif _RULE.fullmatch(line) or _is_heading(line, bare, first=not kept):
            # Notes have small headings of their own.
            in_notes &= not (_RULE.fullmatch(line) or _HEADING.match(bare) or line[0] == "#")
        elif in_notes or (after_chatter and _LIST_ITEM.match(line)) or line in outline or is_chatter(bare):
            after_chatter = True
        elif prose := _prose(line, first=not kept):
            kept.append(prose)
            after_chatter = False
    # A reply that is mostly a list is an outline, whatever it calls itself. A dash may open speech, so is no sign.
    if sum(bool(_LIST_ITEM.match(line)) and line[0] != "-" for line in kept) * 2 > len(kept):
        return []
    return kept


def _unwrapped(reply: str) -> list[str]:
    """A line break in the middle of a sentence is no new paragraph."""
    lines = [" ".join(re.sub(r"[\0-\x08\x0e-\x1f]|^\s*(?:> ?)+", "", line).split()) for line in reply.splitlines()]
    joined: list[str] = []
    for before, line in zip(["", *lines], lines, strict=False):
        if line[:1].islower() and len(before) > 40 and not is_finished(before):
            joined[-1] += f" {line}"
        elif line:
            joined.append(line)
    return joined


def _is_title(text: str) -> bool:
    words = re.findall(r"[^\W\d][\w'’]*", text)
    return len(words) <= MAX_TITLE_WORDS and all(word[0].isupper() or word in _SMALL_WORDS for word in words)


def _is_heading(line: str, bare: str, first: bool) -> bool:
    short = len(bare.split()) <= MAX_TITLE_WORDS
    if re.match("#+ |##" if short else "#+ ", line) or re.fullmatch(r"(?:\d+|[IVXL]{2,})\.?", bare):
        return True
    if label := _HEADING.match(bare):
        rest = bare[label.end() :]
        return _is_title(rest) or (len(rest.split()) <= MAX_TITLE_WORDS and not is_finished(rest))
    if bold := _BOLD.fullmatch(line):
        return short and bold[2][0] not in OPENING_QUOTES
    unpunctuated = bare.rstrip("\"”'’)")[-1:].isalnum()
    opens_the_reply = first and not re.search(r"\w{4}[.!?] ", bare)
    return short and unpunctuated and (opens_the_reply or (bare[0] not in OPENING_QUOTES and _is_title(bare)))


def _prose(line: str, first: bool) -> str:
    """Take off what shares a line with the story."""
    line = without_lead_in(line, first)
    if (bold := _BOLD.match(line)) and _HEADING.match(bold[2]):
        line = line[bold.end() :]
    elif (first or _NAMED_CHAPTER.match(line)) and (label := _HEADING.match(line)):
        line = line[label.end() :]
        title = re.match(r"(.*?)[.:] ", line)
        if title and _is_title(title[1]) and is_finished(title[0].strip()):
            line = line[title.end() :]
    return without_sign_off(line)


def as_markdown(paragraph: str) -> str:
    """Escape prose so that it stays text. Unlike backslashes, character references mean the same in every dialect."""
    text = _MARKUP.sub(lambda mark: f"\\{mark[0]}" if mark[0] in "*_" else f"&#{ord(mark[0])};", paragraph)
    return _LIST_NUMBER.sub(r"\1\\\2", text)
