"""Best-of-k: of the candidates that pass every gate, the one that the judge finds least perplexing.

The choice is the one that checking every candidate would give, but costly checks go down the ranking and stop at the
first candidate that passes.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from periodlab.llm.replies.faults import words_in
from periodlab.studies.adapter.facts.gate import Fault, Gate
from periodlab.studies.adapter.rewriting.candidates import Candidate, Passage

Perplexities = Callable[[list[str]], Sequence[float]]


@dataclass(frozen=True)
class Choice:
    passage: Passage
    # In the order drawn, each with its fate.
    candidates: list[Candidate]

    @property
    def chosen(self) -> Candidate | None:
        return next((candidate for candidate in self.candidates if candidate.fate == "chosen"), None)

    @property
    def text(self) -> str:
        """With no survivor, the source stays."""
        return chosen.text if (chosen := self.chosen) else self.passage.text

    @property
    def changed(self) -> bool:
        """Another stop or capital is no rewrite."""
        return words_in([self.text]) != words_in([self.passage.text])


def select(
    passages: Sequence[Passage], drawn: Sequence[Sequence[Candidate]], perplexities: Perplexities, gate: Gate
) -> list[Choice]:
    """Give every candidate its fate, in copies: `drawn` is left as it was."""
    choices = [
        Choice(passage, [replace(candidate) for candidate in candidates])
        for passage, candidates in zip(passages, drawn, strict=True)
    ]
    for source, candidate in _running(choices):
        _discard(candidate, gate.direct_fault(source, candidate.text))
    running = _running(choices)
    texts = list(dict.fromkeys(text for source, candidate in running for text in (source, candidate.text)))
    perplexity = dict(zip(texts, perplexities(texts) if texts else [], strict=True))
    for source, candidate in running:
        if math.isfinite(ratio := perplexity[candidate.text] / perplexity[source]):
            candidate.relative_perplexity = ratio
        else:
            candidate.fate = "no perplexity"

    undecided = choices
    while leaders := _entailed_leaders(undecided, gate):
        faults = gate.checker_faults([(choice.passage.text, leader.text) for choice, leader in leaders])
        for (_, leader), fault in zip(leaders, faults, strict=True):
            leader.fate, leader.detail = fault or ("chosen", "")
        undecided = [choice for choice, leader in leaders if leader.fate != "chosen"]
    for _, candidate in _running(choices):
        candidate.fate = "outranked"
    return choices


def _entailed_leaders(choices: list[Choice], gate: Gate) -> list[tuple[Choice, Candidate]]:
    """Each passage's best candidate that passes entailment. They go to the checker together, since it may be slow."""
    found = []
    while leaders := [(choice, leader) for choice in choices if (leader := _leader(choice))]:
        faults = gate.entailment_faults([(choice.passage.text, leader.text) for choice, leader in leaders])
        for (_, leader), fault in zip(leaders, faults, strict=True):
            _discard(leader, fault)
        found += [(choice, leader) for choice, leader in leaders if not leader.fate]
        choices = [choice for choice, leader in leaders if leader.fate]
    return found


def _leader(choice: Choice) -> Candidate | None:
    running = (candidate for candidate in choice.candidates if not candidate.fate)
    return min(running, key=lambda candidate: candidate.relative_perplexity or 0, default=None)


def _running(choices: list[Choice]) -> list[tuple[str, Candidate]]:
    return [(choice.passage.text, one) for choice in choices for one in choice.candidates if not one.fate]


def _discard(candidate: Candidate, fault: Fault | None) -> None:
    if fault:
        candidate.fate, candidate.detail = fault
