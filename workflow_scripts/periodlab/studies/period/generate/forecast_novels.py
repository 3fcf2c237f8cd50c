"""The job that forecasts the requests and tokens that each workflow's unfinished novels have still to take."""

import math
from collections.abc import Iterator
from pathlib import Path

from periodlab.config.generation import Assignment
from periodlab.core.job import run_job
from periodlab.llm.budget import TOKENS_PER_PROMPT, Usage
from periodlab.llm.client import replay
from periodlab.llm.forecast import Forecast, save_forecasts
from periodlab.llm.lengths import BYTES_PER_WORD, USUAL_BYTES_PER_TOKEN, USUAL_TOKENS_PER_WORD, room, size
from periodlab.studies.period.generate.context import MIN_ENDING_BYTES
from periodlab.studies.period.generate.draft import MAX_OVERFLOWS, Draft
from periodlab.studies.period.generate.novel_prompts import Prompts, PromptSizes, longest_briefs, prompt_sizes
from periodlab.studies.period.generate.strategies import drafts, write_novel


def forecast_novels(assignments: list[Assignment], store: Path, forecasts: Path) -> None:
    save_forecasts(forecasts, [_forecast(assignment, store) for assignment in assignments])


def _forecast(assignment: Assignment, store: Path) -> Forecast:
    workflow, novels = assignment.workflow, drafts(assignment)
    replays = replay(assignment.model, store, map(write_novel, novels))
    unfinished = [draft for draft, reached in zip(novels, replays, strict=True) if reached.pending]
    prompts = Prompts(workflow)
    found = Forecast(workflow.name, assignment.model, "novels", len(novels), len(unfinished))
    for style, longest in longest_briefs([draft.brief for draft in unfinished]).items():
        usual = prompt_sizes(prompts, longest, workflow.words_per_note * BYTES_PER_WORD)
        largest = prompt_sizes(prompts, longest, assignment.reply_tokens(workflow.words_per_note))
        for draft in unfinished:
            if draft.brief.style == style:
                found.expected = sum(_expected(draft, usual), found.expected)
                found.bound = sum(_bounds(draft, largest), found.bound)
    return found


def _remaining_steps(draft: Draft) -> Iterator[tuple[str, int, int]]:
    """From where the draft waits: each step's kind, the words that it asks for, and the passages that it shows."""
    workflow = draft.workflow
    chunked = workflow.strategy == "chunked"
    if draft.step != "passage":
        yield draft.step, workflow.words_per_note, int(chunked)
    for index in range(len(draft.novel.passages), workflow.passages):
        yield "passage", workflow.words_per_passage, 0 if chunked else index
        if chunked and index < workflow.passages - 1:
            yield "summary", workflow.words_per_note, 1


def _expected(draft: Draft, sizes: PromptSizes) -> Iterator[Usage]:
    for _, words, shown in _remaining_steps(draft):
        history = _history(draft, sizes, shown, draft.workflow.words_per_passage * BYTES_PER_WORD)
        whole = min(sizes.pinned + history + sizes.asking, _room(draft, words))
        yield Usage(1, round(whole / USUAL_BYTES_PER_TOKEN), round(words * USUAL_TOKENS_PER_WORD))


def _bounds(draft: Draft, sizes: PromptSizes) -> Iterator[Usage]:
    """A byte of ours counts as a token, and a reply that is shown again as the tokens of its cap."""
    workflow, reply_tokens = draft.workflow, draft.assignment.reply_tokens
    pieces, passage_cap = 1 + workflow.continuations, reply_tokens(workflow.words_per_passage)
    most_history = max(_room(draft, 0), sizes.asking + size("") + MIN_ENDING_BYTES)
    spare = workflow.thinking_tokens * draft.model.reasons_by_default
    # A request that overflows is not billed.
    yield Usage(requests=MAX_OVERFLOWS + 1 - draft.novel.tally["overflows"])
    spent = draft.replies
    for kind, words, shown in _remaining_steps(draft):
        continuations = workflow.continuations if kind == "passage" else 0
        history = min(_history(draft, sizes, shown * pieces + continuations, passage_cap), most_history)
        each = Usage(1, TOKENS_PER_PROMPT + sizes.pinned + history + sizes.asking, reply_tokens(words) + spare)
        yield each * (1 + workflow.retries + continuations - spent)
        spent = 0


def _history(draft: Draft, sizes: PromptSizes, turns: int, reply: int) -> int:
    workflow = draft.workflow
    limited = workflow.context_words and workflow.strategy != "chunked"
    limit = (workflow.context_words or 0) * BYTES_PER_WORD if limited else math.inf
    return turns * (sizes.asking + size("")) + int(min(turns * reply, limit))


def _room(draft: Draft, words: int) -> int:
    return room(draft.model.context_tokens, draft.assignment.reply_tokens(words))


if __name__ == "__main__":
    run_job(forecast_novels)
