"""The preset's fact gate on the held-out planted faults, and each of its parts alone, in percent."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.result import Result
from periodlab.config.models import TransformersModel
from periodlab.config.rewriting import Entailment, Facts
from periodlab.layout import RESOURCES
from periodlab.studies.adapter.facts.audit import examine, rejected
from periodlab.studies.adapter.facts.gate import Gate
from periodlab.studies.adapter.facts.labelled import read_pairs

CHECKER = TransformersModel(name="checker", backend="transformers", model="HuggingFaceTB/SmolLM2-360M-Instruct")
MIN_REJECTED, MIN_KEPT = 95, 75


def _results(workdir: Path) -> Iterator[Result]:
    pairs = read_pairs(RESOURCES / "gate/held_out.csv")
    with Gate(Facts(entailment=Entailment(supported=0.5, covered=0.5)), CHECKER, workdir, "cpu") as gate:
        found = examine(pairs, gate)
    for part, faults in found.items():
        (caught, faulty), (lost, faithful) = rejected(pairs, faults, "any"), rejected(pairs, faults, "none")
        name, target = ("fact gate", 1) if part == "gate" else (f"fact gate, {part.replace('_', ' ')}", None)
        yield Result(f"{name}: faults rejected", 100 * caught / faulty, MIN_REJECTED, "%", target)
        yield Result(f"{name}: faithful pairs kept", 100 - 100 * lost / faithful, MIN_KEPT, "%", target)


def run(workdir: Path) -> list[Result]:
    return list(_results(workdir))
