"""The templates that all conditions share, and how large the prompts that they make can be."""

from dataclasses import dataclass

from periodlab.config.generation import Workflow
from periodlab.llm.lengths import size
from periodlab.llm.templates import Template
from periodlab.studies.period.generate.briefs import Brief
from periodlab.studies.period.generate.context import ending_bytes

_EVERYWHERE = ("premise", "style", "chapters", "parts")
_IN_A_PASSAGE = ("words", "chapter", "part", "last")
PLACEHOLDERS = {
    "system": (*_EVERYWHERE, "summary", "ending"),
    "plan": (*_EVERYWHERE, "words"),
    "passage": (*_EVERYWHERE, *_IN_A_PASSAGE),
    "continuation": (*_EVERYWHERE, *_IN_A_PASSAGE),
    "summary": (*_EVERYWHERE, "words"),
}


class Prompts:
    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow
        self._templates = {name: Template(path, PLACEHOLDERS[name]) for name, path in workflow.templates}

    def system(self, brief: Brief, summary: str = "", ending: str = "") -> str:
        return self._render("system", brief, summary=summary, ending=ending)

    def note(self, kind: str, brief: Brief) -> str:
        """Ask for a `plan` or a `summary`."""
        return self._render(kind, brief, words=self.workflow.words_per_note)

    def prose(self, kind: str, brief: Brief, index: int, words: int) -> str:
        """Ask for the `passage` with this index, or for its `continuation`."""
        chapter, part = divmod(index, self.workflow.parts_per_chapter)
        last = index == self.workflow.passages - 1
        return self._render(kind, brief, words=words, chapter=chapter + 1, part=part + 1, last=last)

    def _render(self, name: str, brief: Brief, **values: object) -> str:
        values |= {"chapters": self.workflow.chapters, "parts": self.workflow.parts_per_chapter}
        return self._templates[name].render(**values, premise=brief.premise, style=brief.style)


@dataclass(frozen=True)
class PromptSizes:
    """The most bytes that each part of a request can hold, apart from earlier passages."""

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
