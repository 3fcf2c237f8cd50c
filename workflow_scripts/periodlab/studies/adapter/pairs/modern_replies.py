"""Takes a plan or a modern passage out of a reply, and says why one cannot be used."""

import re

from periodlab.config.adapter import Kind, Modernising
from periodlab.corpus.text.chatter import is_chatter, pattern
from periodlab.llm.replies.faults import is_refusal, repeated_words, words_in
from periodlab.llm.replies.thoughts import without_thoughts
from periodlab.llm.request import Completion, Request

COPIED_RUN = 4
# A plan may keep more of the wording than a source, which is a second step away.
MAX_COPIED_BY_PLAN = 0.8
MAX_LOOPING = 0.25
# Small models carry a worked example's subject over into their answer.
MAX_ECHOED = 1
# Words are compared by this many letters, so that "walked" meets "walking". Shorter ones are mostly grammar.
STEM = 4

# What results call each way in which a reply can end too soon.
UNFINISHED = {"length": "truncated", "refusal": "refusal", "overflow": "too long for the model"}
_PIECE = "(?:notes|list|paragraph|poem|passage|version|text)"
_LEAD_IN = pattern(rf"(?:(?:sure|certainly|of course|okay)\W+)?(?:here(?:'s| is| are) .*{_PIECE}\b.*|\W*{_PIECE}):\W*")
_BULLET = re.compile(r"(?:[-*•]|\d+[.)]) ")
_GRAMMAR = frozenset(
    word[:STEM]
    for word in re.findall(
        r"\S+",
        "that this with have from were been they them their there then than what when which would could should will "
        "your into upon very some such more only about said just don't",
    )
)


def lines_of(completion: Completion) -> list[str]:
    lines = [" ".join(line.split()) for line in without_thoughts(completion.text).splitlines() if line.strip("` \t")]
    if lines and _LEAD_IN.fullmatch(lines[0]):
        del lines[0]
    return lines[:-1] if len(lines) > 1 and is_chatter(lines[-1]) and not _BULLET.match(lines[-1]) else lines


def source_of(completion: Completion, kind: Kind) -> str:
    return ("\n" if kind == "verse" else " ").join(lines_of(completion))


def plan_fault(request: Request, completion: Completion, target: str, settings: Modernising) -> str:
    return _fault(request, completion, target, settings.min_overlap, max(MAX_COPIED_BY_PLAN, settings.max_copied))


def source_fault(request: Request, completion: Completion, target: str, settings: Modernising) -> str:
    if fault := _fault(request, completion, target, settings.min_overlap, settings.max_copied):
        return fault
    lines = lines_of(completion)
    if 2 * sum(bool(_BULLET.match(line)) for line in lines) > len(lines):
        return "still a list"
    ratio = len(words_in(lines)) / len(words_in([target]))
    return "too short" if ratio < settings.length[0] else "too long" if ratio > settings.length[1] else ""


def _fault(request: Request, completion: Completion, target: str, min_overlap: float, max_copied: float) -> str:
    lines = lines_of(completion)
    words, original = words_in(lines), words_in([target])
    if completion.finish != "stop":
        return UNFINISHED[completion.finish]
    if not words:
        return "empty"
    if is_refusal(" ".join(lines)):
        return "refusal"
    # A refrain may be the target's own.
    if repeated_words(words) - repeated_words(original) > MAX_LOOPING * len(words):
        return "looping"
    if copied_share(original, words) > max_copied:
        return "copy"
    stems = _stems(original)
    if len((_stems(words) - stems) & _example_stems(request)) > MAX_ECHOED:
        return "echoes the prompt"
    return "unrelated" if len(stems & _stems(words)) < min_overlap * len(stems) else ""


def copied_share(target: list[str], reply: list[str]) -> float:
    """The share of the target's words that lie in a run of four which the reply has too."""
    run = min(COPIED_RUN, len(target))
    runs = {tuple(reply[start : start + run]) for start in range(len(reply))}
    starts = (start for start in range(len(target) - run + 1) if tuple(target[start : start + run]) in runs)
    return len({start + step for start in starts for step in range(run)}) / len(target)


def _example_stems(request: Request) -> set[str]:
    """What the prompt's worked examples are about. A register's own words are only in their answers, so are not."""
    *examples, question = request.messages
    asked, answered = (
        _stems(words_in([turn.content for turn in examples if turn.role == role])) for role in ("user", "assistant")
    )
    return (asked & answered) - _stems(words_in([question.content]))


def _stems(words: list[str]) -> set[str]:
    return {word[:STEM] for word in words if len(word) >= STEM} - _GRAMMAR
