"""Finds, before any job starts, the settings that would stop a workflow or spoil its comparison."""

from dataclasses import replace

from periodlab.config.generation import Assignment, Workflow
from periodlab.config.models import Sampling
from periodlab.core.errors import UserError
from periodlab.llm.lengths import BYTES_PER_TOKEN, BYTES_PER_WORD, USUAL_TOKENS_PER_WORD, room
from periodlab.studies.period.generate.briefs import Brief, briefs, wordings
from periodlab.studies.period.generate.context import MIN_ENDING_BYTES
from periodlab.studies.period.generate.novel_prompts import Prompts, longest_briefs, prompt_sizes


def check_assignment(assignment: Assignment, min_words: int) -> None:
    """`min_words` is the length below which a novel is not measured."""
    prompts = Prompts(assignment.workflow)
    samples = list(longest_briefs(briefs(assignment)).values())
    _check_wordings(assignment)
    _check_placeholders(prompts, samples[0])
    for brief in samples:
        _check_room(assignment, prompts, brief)
    _check_lengths(assignment.workflow, min_words)


def _check_lengths(workflow: Workflow, min_words: int) -> None:
    if (words := workflow.chapters * workflow.words_per_chapter) < min_words:
        raise UserError(
            f"workflow {workflow.name} asks for novels of {words:,} words, and one under {min_words:,} is not "
            "measured; raise chapters or words_per_chapter, or lower features.sample.min_words"
        )
    if workflow.tokens_per_word / USUAL_TOKENS_PER_WORD * (1 + workflow.continuations) < workflow.min_length:
        raise UserError(
            f"workflow {workflow.name} would cut every passage off short of min_length; "
            "raise tokens_per_word or continuations, or lower min_length"
        )


def _check_wordings(assignment: Assignment) -> None:
    workflow = assignment.workflow
    seen: dict[tuple[str, Sampling], str] = {}
    for condition in assignment.conditions:
        for wording in wordings(workflow, condition):
            name = f"wording {wording.number} of {condition.name}" if wording.number else condition.name
            if earlier := seen.get((wording.style, wording.sampling)):
                raise UserError(
                    f"workflow {workflow.name}: {earlier} and {name} have the same instruction and sampling, "
                    "so they would give the same novels; change or remove one"
                )
            seen[wording.style, wording.sampling] = name
            assignment.model.check(wording.sampling, f"workflow {workflow.name}, condition {condition.name}")
            repeats = workflow.replicates > 1 or (workflow.strategy == "paired" and _reuses_a_wording(assignment))
            if repeats and (wording.sampling.temperature == 0 or wording.sampling.top_k == 1):
                raise UserError(
                    f"workflow {workflow.name} always takes the likeliest token, so novels that differ only in their "
                    "seed would be the same; raise temperature and top_k, or write each premise and wording once"
                )


def _reuses_a_wording(assignment: Assignment) -> bool:
    return len({len(condition.prompts) or 1 for condition in assignment.conditions}) > 1


def _check_placeholders(prompts: Prompts, brief: Brief) -> None:
    """Each request for prose must carry the premise and the instruction, and the chunked strategy its summary."""
    workflow, templates = prompts.workflow, prompts.workflow.templates
    marked = replace(brief, premise="\0premise\0", style="\0style\0")
    system = prompts.system(marked)
    for kind in ("passage", "continuation"):
        for index in range(workflow.passages):
            request = system + prompts.prose(kind, marked, index, workflow.words_per_passage)
            for name in ("premise", "style"):
                if f"\0{name}\0" not in request:
                    raise UserError(
                        f"the {name} would not reach every request for prose; "
                        f"put {{{{ {name} }}}} in {getattr(templates, kind)} or in {templates.system}"
                    )
    if workflow.strategy == "chunked" and "\0summary\0" not in prompts.system(marked, "\0summary\0", "x"):
        raise UserError(f"the chunked strategy needs the story so far; put {{{{ summary }}}} in {templates.system}")


def _check_room(assignment: Assignment, prompts: Prompts, brief: Brief) -> None:
    workflow, model = assignment.workflow, assignment.model
    sizes = prompt_sizes(prompts, brief, workflow.words_per_note * BYTES_PER_WORD)
    words = max(workflow.words_per_passage, 0 if workflow.strategy == "paired" else workflow.words_per_note)
    least = sizes.pinned + 2 * sizes.asking + MIN_ENDING_BYTES
    if (lacking := least - room(model.context_tokens, assignment.reply_tokens(words))) > 0:
        raise UserError(
            f"workflow {workflow.name}: a reply of {words:,} words and its prompt need about "
            f"{model.context_tokens + lacking // BYTES_PER_TOKEN + 1:,} tokens, and model {model.name} has "
            f"context_tokens: {model.context_tokens}; raise that or parts, or lower words_per_chapter or note_words"
        )
