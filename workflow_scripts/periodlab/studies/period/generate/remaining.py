"""The requests and tokens that an unfinished novel has still to take: as expected, and at the very most."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from periodlab.llm.budget import TOKENS_PER_PROMPT
from periodlab.llm.client import Usage
from periodlab.llm.lengths import BYTES_PER_WORD, USUAL_BYTES_PER_TOKEN, USUAL_TOKENS_PER_WORD, room, size
from periodlab.studies.period.generate.context import MIN_ENDING_BYTES
from periodlab.studies.period.generate.draft import MAX_OVERFLOWS, Draft
from periodlab.studies.period.generate.sizes import PromptSizes


@dataclass(frozen=True)
class Step:
    kind: str
    words: int
    # The passages that its conversation holds.
    passages: int


def remaining_steps(draft: Draft) -> Iterator[Step]:
    """From the step at which the draft waits for a reply."""
    workflow = draft.workflow
    chunked = workflow.strategy == "chunked"
    if draft.step != "passage":
        yield Step(draft.step, workflow.words_per_note, int(chunked))
    for index in range(len(draft.novel.passages), workflow.passages):
        yield Step("passage", workflow.words_per_passage, 0 if chunked else index)
        if chunked and index < workflow.passages - 1:
            yield Step("summary", workflow.words_per_note, 1)


def add_expected(usage: Usage, draft: Draft, sizes: PromptSizes) -> None:
    """Every reply is good, has the length asked for, and takes no hidden reasoning."""
    passage_bytes = draft.workflow.words_per_passage * BYTES_PER_WORD
    for step in remaining_steps(draft):
        history = _history(draft, sizes, step.passages, passage_bytes)
        whole = min(sizes.pinned + history + sizes.asking, _room(draft, step.words))
        usage.requests += 1
        usage.prompt_tokens += round(whole / USUAL_BYTES_PER_TOKEN)
        usage.completion_tokens += round(step.words * USUAL_TOKENS_PER_WORD)


def add_bound(usage: Usage, draft: Draft, sizes: PromptSizes) -> None:
    """Every retry and continuation is used, and every reply reaches its cap.

    A byte of ours counts as a token, and a reply that is shown again as the tokens of its cap. A request that
    overflows is not billed.
    """
    workflow = draft.workflow
    pieces = 1 + workflow.continuations
    passage_cap = draft.assignment.reply_tokens(workflow.words_per_passage)
    most_history = max(_room(draft, 0), sizes.asking + size("") + MIN_ENDING_BYTES)
    usage.requests += MAX_OVERFLOWS + 1 - draft.novel.tally["overflows"]
    spent = draft.replies
    for step in remaining_steps(draft):
        continuations = workflow.continuations if step.kind == "passage" else 0
        replies = 1 + workflow.retries + continuations - spent
        history = min(_history(draft, sizes, step.passages * pieces + continuations, passage_cap), most_history)
        usage.requests += replies
        usage.prompt_tokens += replies * (TOKENS_PER_PROMPT + sizes.pinned + history + sizes.asking)
        usage.completion_tokens += replies * draft.assignment.reply_tokens(step.words)
        spent = 0


def _history(draft: Draft, sizes: PromptSizes, turns: int, reply: int) -> int:
    workflow = draft.workflow
    limited = workflow.context_words and workflow.strategy != "chunked"
    limit = (workflow.context_words or 0) * BYTES_PER_WORD if limited else math.inf
    return turns * (sizes.asking + size("")) + int(min(turns * reply, limit))


def _room(draft: Draft, words: int) -> int:
    return room(draft.model.context_tokens, draft.assignment.reply_tokens(words))
