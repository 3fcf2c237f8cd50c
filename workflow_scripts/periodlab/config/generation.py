"""The conditions under which novels are written, and the workflows that write them."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from periodlab.config.base import ExistingPath, Name, Settings
from periodlab.config.models import Model, Sampling
from periodlab.layout import locate

_SHIPPED = Path("resources/prompts/novel")


class Condition(Settings):
    """A style instruction under which novels are written."""

    name: Name
    """Names the condition in results."""
    label: str | None = None
    """What figures call it; by default, its name."""
    prompts: list[ExistingPath] = []
    """Plain text files with the style instruction, one for each wording. With none, no instruction is given."""
    sampling: Sampling = Sampling()
    """Settings that replace the workflow's in this condition, such as `repetition_penalty: 1`."""


class Templates(Settings):
    """Files that replace the wording of the requests, in every condition. See docs/generation.md."""

    system: ExistingPath = _SHIPPED / "system.txt"
    """Opens every request, and gives the premise."""
    plan: ExistingPath = _SHIPPED / "plan.txt"
    """Asks for the plan, in the `chapters` strategy."""
    passage: ExistingPath = _SHIPPED / "passage.txt"
    """Asks for a chapter, or for one part of it."""
    continuation: ExistingPath = _SHIPPED / "continuation.txt"
    """Asks for more of a passage that was short or cut off."""
    summary: ExistingPath = _SHIPPED / "summary.txt"
    """Asks for the state of the story, in the `chunked` strategy."""


class Workflow(Settings):
    """A model and a way of writing novels with it."""

    name: Name
    """Names the workflow in results."""
    model: Name
    """The name of one of `models`."""
    strategy: Literal["chapters", "paired", "chunked"]
    """`chapters` writes from a plan, `paired` shares a seed between conditions, `chunked` carries a summary."""
    sampling: Sampling = Sampling()
    """For every request."""
    seed: int = 0
    """Change it to draw a new set of novels."""
    premises: ExistingPath = Path("resources/premises.txt")
    """A text file with one story idea on each line."""
    premise_count: int | None = Field(None, ge=1)
    """Use only this many premises, from the top of the file; by default, all."""
    replicates: int = Field(1, ge=1, le=1000)
    """Novels for each premise, condition and wording."""
    conditions: list[Name] | None = Field(None, min_length=1)
    """The names of the conditions to write under; by default, all."""
    chapters: int = Field(20, ge=1, le=200)
    """Chapters in a novel."""
    parts: int | None = Field(None, ge=1, le=20)
    """Passages that a chapter is asked for in; by default 3 for `chunked`, and otherwise 1."""
    words_per_chapter: int = Field(1500, ge=20)
    """The length to ask for, shared equally among a chapter's parts."""
    note_words: int | None = Field(None, ge=10)
    """The length to ask for in a plan or a summary; by default 250, or 50 for each chapter of a longer plan."""
    tokens_per_word: float = Field(2.5, ge=1, le=20)
    """A reply may take this many tokens for each word asked for. English needs about 1.3."""
    thinking_tokens: int = Field(8000, ge=0)
    """Extra room in each reply if the model reasons."""
    min_length: float = Field(0.6, gt=0, le=1)
    """A passage with less than this share of the words asked for is short."""
    continuations: int = Field(2, ge=0, le=20)
    """How often a short or cut-off passage may be continued."""
    retries: int = Field(2, ge=0, le=20)
    """How many empty, refused or looping replies may be asked for again, in each passage, plan or summary."""
    max_repeated: float = Field(0.25, ge=0, le=1)
    """A reply loops if more than this share of its words lie in runs of ten that the novel has already used."""
    max_failed: float = Field(0.25, ge=0, lt=1)
    """A novel is given up, and left out of the analysis, once more than this share of its passages have failed."""
    context_words: int | None = Field(None, ge=50)
    """The most words of earlier passages to show the model; by default 100 for `chunked`, or else all that fit."""
    templates: Templates = Templates()
    """Files that replace the shipped templates."""
    shards: int = Field(1, ge=1, le=1000)
    """The number of jobs among which the novels are divided."""

    @property
    def parts_per_chapter(self) -> int:
        return self.parts or (3 if self.strategy == "chunked" else 1)

    @property
    def passages(self) -> int:
        return self.chapters * self.parts_per_chapter

    @property
    def words_per_passage(self) -> int:
        return round(self.words_per_chapter / self.parts_per_chapter)

    @property
    def words_per_note(self) -> int:
        return self.note_words or max(250, 50 * self.chapters if self.strategy == "chapters" else 0)

    @model_validator(mode="after")
    def _passages_hold_a_sentence(self) -> Self:
        if self.words_per_passage < 20:
            raise ValueError("each part of a chapter needs 20 words or more; raise words_per_chapter or lower parts")
        return self


class Assignment(Settings):
    """Everything that one workflow's jobs need."""

    workflow: Workflow
    conditions: list[Condition]
    model: Model

    @classmethod
    def resolve(cls, workflow: Workflow, conditions: Sequence[Condition], models: Sequence[Model]) -> Self:
        """Look up the names that `workflow` uses."""
        model_names, condition_names = [model.name for model in models], [condition.name for condition in conditions]
        wanted = workflow.conditions or condition_names
        for kind, names, known in (("model", [workflow.model], model_names), ("condition", wanted, condition_names)):
            if not known:
                raise ValueError(f"workflow {workflow.name} needs a {kind}; add one under `{kind}s`")
            if unknown := [name for name in names if name not in known]:
                raise ValueError(f"workflow {workflow.name}: no {kind} is named {unknown[0]}; use {', '.join(known)}")
        return cls(
            workflow=workflow,
            conditions=[condition for condition in conditions if condition.name in wanted],
            model=models[model_names.index(workflow.model)],
        )

    def reply_tokens(self, words: int) -> int:
        """The cap on a reply for which this many words are asked."""
        return math.ceil(words * self.workflow.tokens_per_word) + self.model.reasons * self.workflow.thinking_tokens

    def files(self) -> list[Path]:
        """Every premise, template and prompt file that the jobs read."""
        templates = [path for _, path in self.workflow.templates]
        prompts = [path for condition in self.conditions for path in condition.prompts]
        return list(dict.fromkeys(map(locate, [self.workflow.premises, *templates, *prompts])))
