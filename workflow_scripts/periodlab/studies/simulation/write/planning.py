"""Takes out the plan, checklist or character sheet that a model was told to keep to itself."""

import re
from itertools import dropwhile

from periodlab.llm.replies.cleaning import story_paragraphs
from periodlab.llm.replies.thoughts import without_thoughts

_QUALIFIER = r"(?:(?:my|the|a|novel|story|book|plot|chapter|internal|hidden|private|brief|creative|main|principal) )*"
_NOTES = (
    r"(?:checklist|plan(?:ning)?(?: notes)?|outline|synopsis|approach|cast(?: of characters)?|dramatis personae"
    r"|characters|character (?:sheet|sketch|description|profile|note)(?:e?s)?)"
)
_LABEL = re.compile(
    rf"(?:(?:step )?\d[.):] )?(?:here(?:['’]s| is) )?{_QUALIFIER}{_NOTES}(?: (?:and|&) {_QUALIFIER}{_NOTES})?"
    r"(?: (?:of|for) the (?:whole )?(?:novel|book|story|chapter))?(?: \([^)]*\))?(?::.*)?",
    re.IGNORECASE,
)
_OPENING = re.compile(r"(?:chapter (?:1|one|i)|(?:the )?(?:first|opening) chapter|prologue)(?:\s*[:.–—-].*)?", re.I)
_LATER_CHAPTER = re.compile(r"[\W\d]*chapters? (?:2|two|ii)\b", re.IGNORECASE)
_RULE = re.compile(r"(?:[-*_=] ?){3,}")
_ITEM = re.compile(r"(?:\d+[.)]|[-*•+]) ")
_TICK_BOX = re.compile(r"(?:[-*•+] )?(?:\[[ xX]\]|[☐☑✅✓✔])")
_TAGGED = re.compile(r"<(plan|checklist|outline)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)


def chapter_paragraphs(reply: str) -> list[str]:
    """The chapter alone. Where nothing shows the end of a plan, there are none, and the chapter is asked for again."""
    lines = [line.strip() for line in _TAGGED.sub("", without_thoughts(reply)).splitlines()]
    lines = [line for line in lines if not _TICK_BOX.match(line)]
    bare = [re.sub(r"[*_#]", "", line).strip() for line in lines]
    # A chapter's title may be "The Plan".
    titles = {index + step for index, line in enumerate(bare) if _OPENING.fullmatch(line) for step in (1, 2)}
    labels = [
        index
        for index, line in enumerate(bare)
        if _LABEL.fullmatch(line) and not (index in titles and line.startswith("The ") and ":" not in line)
    ]
    if not labels:
        return _prose(lines)
    starts = [index for index, line in enumerate(bare) if index > labels[0] and _OPENING.fullmatch(line)]
    starts = starts or [index for index, line in enumerate(lines) if index > labels[-1] and _RULE.fullmatch(line)][:1]
    candidates = [_prose(lines[: labels[0]])]
    if starts:
        end = next((label for label in labels if label > starts[-1]), len(lines))
        # A second chapter shows that this heading belongs to the outline.
        if not any(map(_LATER_CHAPTER.match, bare[starts[-1] : end])):
            candidates.append(_prose(lines[starts[-1] : end]))
    return max(candidates, key=lambda paragraphs: sum(map(len, paragraphs)))


def _prose(lines: list[str]) -> list[str]:
    """A list at the start is a checklist with no label."""
    rest = list(dropwhile(lambda line: not line or _ITEM.match(line) or not story_paragraphs(line), lines))
    items = sum(bool(_ITEM.match(line)) for line in lines[: len(lines) - len(rest)])
    return story_paragraphs("\n".join(rest if items > 1 else lines))
