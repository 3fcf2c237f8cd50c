"""The templates that all conditions share."""

from periodlab.config.generation import Workflow
from periodlab.llm.templates import Template
from periodlab.studies.period.generate.assignments import Brief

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
