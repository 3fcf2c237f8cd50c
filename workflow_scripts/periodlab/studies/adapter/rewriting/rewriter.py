"""All that it takes to rewrite passages, as one setting for a job."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from periodlab.config.models import Device, Model, TransformersModel
from periodlab.config.rewriting import Rewriting
from periodlab.llm.perplexity import Judge
from periodlab.studies.adapter.facts.gate import Gate
from periodlab.studies.adapter.instructions import Instruction
from periodlab.studies.adapter.rewriting.candidates import Candidate, Passage, draw
from periodlab.studies.adapter.rewriting.outcomes import Outcome
from periodlab.studies.adapter.rewriting.selector import Choice, select
from periodlab.studies.adapter.rewriting.sentences import pieces_of


@dataclass(frozen=True)
class Rewriter:
    settings: Rewriting
    writer: Model
    instruction: Instruction
    judge: TransformersModel
    checker: Model | None
    store: Path
    device: Device

    def rewrite(self, passages: Sequence[Passage], at_once: int = 0) -> list[Outcome]:
        """Each round draws more candidates, only where nothing has changed yet. `at_once` draws so many for all."""
        pieces = [pieces_of(passage, self.settings.by_sentence) for passage in passages]
        waiting = list(dict.fromkeys(piece.passage for own in pieces for piece in own))
        choices: dict[Passage, Choice] = {}
        for k in [at_once] if at_once else self.settings.rounds:
            choices |= zip(waiting, self._best_of(waiting, k), strict=True)
            waiting = [passage for passage in waiting if not choices[passage].changed]
        return [
            Outcome(passage, [(piece, choices[piece.passage]) for piece in own])
            for passage, own in zip(passages, pieces, strict=True)
        ]

    def draw(self, passages: Sequence[Passage], k: int) -> list[list[Candidate]]:
        return draw(passages, self.writer, self.instruction.messages, self.settings, self.store, self.device, k)

    def gate(self) -> Gate:
        return Gate(self.settings.facts, self.checker, self.store, self.device)

    def _best_of(self, passages: Sequence[Passage], k: int) -> list[Choice]:
        """The writer and then the judge are unloaded before the gate's models are loaded."""

        def perplexities(texts: list[str]) -> list[float]:
            return Judge(self.judge, self.store, self.device).perplexities(texts)

        with self.gate() as gate:
            return select(passages, self.draw(passages, k), perplexities, gate)
