"""The three ways to write a novel. Each is a pure function of its settings and the completions it is sent."""

from collections.abc import Callable

from periodlab.config.generation import Assignment
from periodlab.llm.lengths import BYTES_PER_WORD
from periodlab.llm.request import Conversation
from periodlab.studies.period.generate.briefs import briefs
from periodlab.studies.period.generate.context import ending, ending_bytes
from periodlab.studies.period.generate.draft import Draft, GivenUp
from periodlab.studies.period.generate.novel import Novel
from periodlab.studies.period.generate.novel_prompts import Prompts


def from_the_premise(draft: Draft) -> Conversation[None]:
    """Passage after passage in one conversation."""
    if draft.workflow.context_words:
        draft.context.limit = draft.workflow.context_words * BYTES_PER_WORD
    for _ in range(draft.workflow.passages):
        yield from draft.passage()


def from_a_plan(draft: Draft) -> Conversation[None]:
    """The same, after a plan that stays in view."""
    draft.context.plan = yield from draft.note("plan")
    if draft.context.plan is None:
        raise draft.give_up("no usable plan")
    yield from from_the_premise(draft)


def from_a_summary(draft: Draft) -> Conversation[None]:
    """A fresh conversation for each passage, which starts from the model's summary and the last words written."""
    summary = ""
    for remaining in reversed(range(draft.workflow.passages)):
        passage = yield from draft.passage()
        if remaining and passage.paragraphs:
            if update := (yield from draft.note("summary")):
                summary = update.answered
            last_words = ending("\n\n".join(passage.paragraphs), ending_bytes(draft.workflow))
            draft.context.restart(draft.prompts.system(draft.brief, summary, last_words))


STRATEGIES: dict[str, Callable[[Draft], Conversation[None]]] = {
    "chapters": from_a_plan,
    "paired": from_the_premise,
    "chunked": from_a_summary,
}


def drafts(assignment: Assignment, shard: int | None = None) -> list[Draft]:
    prompts = Prompts(assignment.workflow)
    return [Draft(assignment, prompts, brief) for brief in briefs(assignment, shard)]


def write_novel(draft: Draft) -> Conversation[Novel]:
    try:
        yield from STRATEGIES[draft.workflow.strategy](draft)
    except GivenUp as reason:
        draft.novel.excluded = f"generation failed: {reason}"
    draft.novel.models = draft.novel.models or [draft.model.model]
    return draft.novel
