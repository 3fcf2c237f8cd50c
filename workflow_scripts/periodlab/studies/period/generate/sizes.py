"""How large a workflow's requests can be, worked out before any is sent."""

from dataclasses import dataclass

from periodlab.llm.lengths import size
from periodlab.studies.period.generate.assignments import Brief
from periodlab.studies.period.generate.novel_prompts import Prompts
from periodlab.studies.period.generate.strategies import ending_bytes


@dataclass(frozen=True)
class PromptSizes:
    """In bytes."""

    # The system message, with the plan or summary that stays in view.
    pinned: int
    # The longest of the prompts that ask for something.
    asking: int


def prompt_sizes(prompts: Prompts, brief: Brief, note_bytes: int) -> PromptSizes:
    workflow, note = prompts.workflow, "x" * note_bytes
    asking = [
        prompts.prose(kind, brief, index, workflow.words_per_passage)
        for kind in ("passage", "continuation")
        for index in range(workflow.passages)
    ]
    pinned = size(prompts.system(brief))
    if workflow.strategy == "chapters":
        pinned += size(prompts.note("plan", brief), note)
    elif workflow.strategy == "chunked":
        pinned = max(pinned, size(prompts.system(brief, note, "x" * ending_bytes(workflow))))
        asking.append(prompts.note("summary", brief))
    return PromptSizes(pinned, max(map(size, asking)))


def longest_briefs(briefs: list[Brief]) -> dict[str, Brief]:
    """For each style instruction, the novel with the longest premise."""
    return {brief.style: brief for brief in sorted(briefs, key=lambda brief: size(brief.premise))}
