"""The fact gate: names and numbers, entailment both ways, and any checker's verdict. A pair must pass all."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from periodlab.config.models import Device, Model
from periodlab.config.rewriting import Facts
from periodlab.llm.client import Client
from periodlab.studies.adapter.facts.checker import Question, read_verdict
from periodlab.studies.adapter.facts.entailment import Entailer
from periodlab.studies.adapter.facts.names import changed_literal, changed_name, read_not_names
from periodlab.studies.adapter.facts.numbers import changed_number

# Each is a source and its rewrite.
Pairs = Sequence[tuple[str, str]]


class Fault(NamedTuple):
    reason: str
    detail: str


class Gate:
    """Each model is loaded when the store first lacks one of its answers."""

    def __init__(self, settings: Facts, checker: Model | None, store: Path, device: Device) -> None:
        self._not_names = read_not_names(settings.not_names)
        self.entailer = Entailer(settings.entailment, store, device)
        self._settings = settings
        self.checker = Client(checker, store, device, "fact check") if checker else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.checker:
            self.checker.close()

    def faults(self, pairs: Pairs) -> list[Fault | None]:
        """Each pair's first fault, from the cheapest check that finds one; None for a pair that passes."""
        faults = [self.direct_fault(*pair) for pair in pairs]
        for check in (self.entailment_faults, self.checker_faults):
            passed = [index for index, fault in enumerate(faults) if not fault]
            for index, fault in zip(passed, check([pairs[index] for index in passed]), strict=True):
                faults[index] = fault
        return faults

    def direct_fault(self, source: str, rewrite: str) -> Fault | None:
        if not any(map(str.isalnum, rewrite)):
            return Fault("empty", "")
        if detail := changed_number(source, rewrite):
            return Fault("number", detail)
        if detail := changed_name(source, rewrite, self._not_names):
            return Fault("name", detail)
        return Fault("link or code", detail) if (detail := changed_literal(source, rewrite)) else None

    def entailment_faults(self, pairs: Pairs) -> list[Fault | None]:
        return [
            Fault("unsupported" if doubt.of_rewrite else "omission", f"{doubt.probability:.2f} for: {doubt.claim}")
            if doubt
            else None
            for doubt in self.entailer.doubts(pairs)
        ]

    def checker_faults(self, pairs: Pairs) -> list[Fault | None]:
        if not self.checker:
            return [None] * len(pairs)
        question = Question(self._settings, self.checker.model)
        replies = self.checker.complete(question.request(*pair) for pair in pairs)
        return [
            None
            if verdict
            else Fault("unreadable verdict" if verdict is None else "checker", reply.text or reply.finish)
            for reply, verdict in zip(replies, map(read_verdict, replies), strict=True)
        ]
