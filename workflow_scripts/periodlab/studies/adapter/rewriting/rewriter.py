"""The models and settings that rewrite passages, handed to a job as one option."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from periodlab.config.models import Device, Model, TransformersModel
from periodlab.config.rewriting import Rewriting
from periodlab.llm.perplexity import Judge
from periodlab.studies.adapter.facts.gate import Gate
from periodlab.studies.adapter.instructions import Instruction
from periodlab.studies.adapter.rewriting.candidates import Passage, draw
from periodlab.studies.adapter.rewriting.selector import Choice, select


@dataclass(frozen=True)
class Rewriter:
    settings: Rewriting
    writer: Model
    instruction: Instruction
    judge: TransformersModel
    checker: Model
    store: Path
    device: Device

    def rewrite(self, passages: Sequence[Passage]) -> list[Choice]:
        """The writer and then the judge are unloaded before the gate's models are loaded."""

        def perplexities(texts: list[str]) -> list[float]:
            return Judge(self.judge, self.store, self.device).perplexities(texts)

        with Gate(self.settings.facts, self.checker, self.store, self.device) as gate:
            drawn = draw(passages, self.writer, self.instruction.messages, self.settings, self.store, self.device)
            return select(passages, drawn, perplexities, gate)
