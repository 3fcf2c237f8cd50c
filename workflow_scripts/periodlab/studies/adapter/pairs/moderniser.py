"""Destructive modernisation: one call reduces a target to a plan, and another writes from the plan alone."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from periodlab.config.adapter import Modernising
from periodlab.config.models import Model
from periodlab.core.errors import UserError
from periodlab.core.files import stable_number
from periodlab.llm.request import Completion, Conversation, Message, Request
from periodlab.llm.templates import ChatTemplate
from periodlab.studies.adapter.pairs.modern_replies import lines_of, plan_fault, source_fault, source_of
from periodlab.studies.adapter.records import Dropped, Pair, Target

# A reply may take this many tokens for each word of the longest source that would be kept, and a few more.
TOKENS_PER_WORD, EXTRA_TOKENS = 1.4, 24


@dataclass(frozen=True)
class Task:
    target: Target
    register: str


def list_tasks(targets: Sequence[Target], settings: Modernising, ablation: bool = False) -> list[Task]:
    """A target's registers are drawn by hash, so that it keeps them when targets or registers are added."""
    if not settings.enabled:
        return []
    names = [register.name for register in settings.registers]
    training = [target for target in targets if target.set == "adapter"]
    if ablation:
        return [Task(target, names[0]) for target in training]

    def drawn(target: Target, count: int | None) -> list[Task]:
        order = sorted(names, key=lambda name: stable_number(settings.seed, target.id, name))
        return [Task(target, name) for name in order[:count]]

    held_out = _sample([target for target in targets if target.set == "evaluation"], settings.held_out)
    return [
        *(task for target in training for task in drawn(target, settings.registers_per_target)),
        *(task for target in held_out for task in drawn(target, settings.held_out_registers)),
    ]


def _sample(targets: list[Target], count: int) -> list[Target]:
    """The first `count` targets in the order of their draw, with prose and verse in the proportion of the whole."""
    totals, taken = Counter(target.kind for target in targets), Counter[str]()

    def place(target: Target) -> float:
        taken[target.kind] += 1
        return (taken[target.kind] - 1) / totals[target.kind]

    return sorted(targets, key=place)[:count]


class Moderniser:
    def __init__(self, settings: Modernising, model: Model) -> None:
        self.settings = settings
        self._extra_tokens = EXTRA_TOKENS + model.reasons * settings.thinking_tokens
        self._spare_tokens = model.spare_tokens(settings.thinking_tokens)
        self._plan = _load(settings.plan, "passage")
        self._registers = {register.name: _load(register.template, "plan") for register in settings.registers}

    def plan_request(self, target: Target) -> Request:
        return self._request(self._plan.messages(passage=target.text, **_facts(target)), target, "")

    def source_request(self, task: Task, plan: str) -> Request:
        messages = self._registers[task.register].messages(plan=plan, **_facts(task.target))
        return self._request(messages, task.target, task.register)

    def modernise(self, task: Task) -> Conversation[Pair | Dropped]:
        """All of a target's registers ask for the same plan, which the client makes only once."""
        target = task.target
        reply, fault = yield from self._ask(self.plan_request(target), plan_fault, target)
        if fault:
            return Dropped(target.set, target.kind, task.register, "plan", fault, reply.text)
        reply, fault = yield from self._ask(self.source_request(task, "\n".join(lines_of(reply))), source_fault, target)
        if fault:
            return Dropped(target.set, target.kind, task.register, "passage", fault, reply.text)
        return Pair(target.id, target.set, target.kind, task.register, source_of(reply, target.kind), target.text)

    def _ask(
        self, request: Request, find_fault: Callable[[Request, Completion, str, Modernising], str], target: Target
    ) -> Conversation[tuple[Completion, str]]:
        for attempt in range(self.settings.retries + 1):
            reply = yield replace(request, attempt=attempt)
            if not (fault := find_fault(request, reply, target.text, self.settings)):
                break
        return reply, fault

    def _request(self, messages: tuple[Message, ...], target: Target, register: str) -> Request:
        cap = math.ceil(len(target.text.split()) * self.settings.length[1] * TOKENS_PER_WORD) + self._extra_tokens
        seed = stable_number(self.settings.seed, target.id, register)
        return Request(messages, self.settings.sampling, cap, seed, spare_tokens=self._spare_tokens)


def _facts(target: Target) -> dict[str, object]:
    return {"verse": target.kind == "verse", "words": len(target.text.split()), "lines": target.text.count("\n") + 1}


def _load(path: Path, content: str) -> ChatTemplate:
    template = ChatTemplate(path, (content, "verse", "words", "lines"))
    for verse in (False, True):
        first, second = (template.messages(**{content: text}, verse=verse, words=1, lines=1) for text in "ab")
        if first == second or first[-1].role != "user":
            raise UserError(f"{path} must show {{{{ {content} }}}} for prose and verse, and end in the user's turn")
    return template
