"""The job that has one writer rewrite the inputs: once unchecked, and as the best of k under the gates."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.llm.perplexity import Judge
from periodlab.studies.adapter.evaluation.excerpts import NAIVE, Excerpt, Output, Trial, system_name
from periodlab.studies.adapter.facts.gate import Gate
from periodlab.studies.adapter.records import Pair, read_records, write_records
from periodlab.studies.adapter.rewriting.candidates import Candidate, Passage, draw
from periodlab.studies.adapter.rewriting.rewriter import Rewriter
from periodlab.studies.adapter.rewriting.selector import FATE_COLUMNS, Choice, fate_rows, select, summary


class Probe(NamedTuple):
    """A source that is rewritten once, only to see how far it changes."""

    trial: Trial
    id: str
    form: str
    source: str
    shown: Passage


def rewrite_inputs(
    name: str,
    excerpts: Path,
    pairs: list[Path],
    heading: str,
    headed: int,
    rewriter: Rewriter,
    outputs: Path,
    fates: Path,
) -> None:
    """Write the rewrites and each candidate's fate. An adapter also rewrites `pairs`, and `headed` inputs twice."""
    inputs = [excerpt for excerpt in read_records(excerpts, Excerpt) if excerpt.role == "input"]
    passages = [Passage(excerpt.text) for excerpt in inputs]
    probes = [] if name == NAIVE else list(_probes(inputs[:headed], heading, pairs))
    settings, place = rewriter.settings, (rewriter.store, rewriter.device)
    drawn = draw(passages, rewriter.writer, rewriter.instruction.messages, settings, *place)
    probed = draw(
        [probe.shown for probe in probes], rewriter.writer, rewriter.instruction.messages, settings, *place, 1
    )
    with Gate(settings.facts, rewriter.checker, *place) as gate:
        choices = select(passages, drawn, lambda texts: Judge(rewriter.judge, *place).perplexities(texts), gate)
        faults = gate.faults([(passage.text, first.text) for passage, (first, *_) in zip(passages, drawn, strict=True)])
    single = system_name(name, selected=False)
    rows = [
        Output("table", single, excerpt.id, excerpt.text, own[0].text, "", bool(fault), None, _stopped(own[:1]))
        for excerpt, own, fault in zip(inputs, drawn, faults, strict=True)
    ]
    rows += [_best(name, excerpt, choice) for excerpt, choice in zip(inputs, choices, strict=True)]
    rows += [
        Output(probe.trial, single, probe.id, probe.source, own[0].text, probe.form, stopped=_stopped(own))
        for probe, own in zip(probes, probed, strict=True)
    ]
    write_records(outputs, rows)
    write_rows(fates, FATE_COLUMNS, fate_rows(choices))
    print(f"evaluation of {single}: {summary(choices)}")


def _probes(headed: Sequence[Excerpt], heading: str, pairs: Sequence[Path]) -> Iterator[Probe]:
    for excerpt in headed:
        yield Probe("heading", excerpt.id, "removed", excerpt.text, Passage(excerpt.text))
        yield Probe("heading", excerpt.id, "attached", excerpt.text, Passage(f"{heading}\n\n{excerpt.text}"))
    for pair in (pair for path in pairs for pair in read_records(path, Pair) if pair.set == "evaluation"):
        yield Probe("register", pair.target, pair.register, pair.source, Passage(pair.source, pair.kind))


def _best(name: str, excerpt: Excerpt, choice: Choice) -> Output:
    """The best-of-k row. Its text has passed the gate or is the source, so it is never a fact failure."""
    system, stopped = system_name(name, selected=True), _stopped(choice.candidates)
    return Output("table", system, excerpt.id, excerpt.text, choice.text, "", False, not choice.chosen, stopped)


def _stopped(candidates: Sequence[Candidate]) -> float:
    return sum(one.fate not in ("truncated", "too long for the model") for one in candidates) / len(candidates)


if __name__ == "__main__":
    run_job(rewrite_inputs)
