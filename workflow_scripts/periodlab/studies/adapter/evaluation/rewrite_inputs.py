"""The job that has one writer rewrite the inputs: once unchecked, and as the best of k under the gates."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.studies.adapter.evaluation.excerpts import NAIVE, Excerpt, Output, Trial, system_name
from periodlab.studies.adapter.records import Pair, read_records, write_records
from periodlab.studies.adapter.rewriting.candidates import Candidate, Passage
from periodlab.studies.adapter.rewriting.outcomes import FATE_COLUMNS, Outcome, fate_rows, summary
from periodlab.studies.adapter.rewriting.rewriter import Rewriter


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
    outcomes, probed = rewriter.rewrite(passages), rewriter.draw([probe.shown for probe in probes], 1)
    with rewriter.gate() as gate:
        samples = [(choice.passage.text, choice.candidates[0].text) for one in outcomes for choice in one.choices]
        faults = dict(zip(samples, gate.faults(samples), strict=True))
    single, rows = system_name(name, selected=False), []
    for excerpt, outcome in zip(inputs, outcomes, strict=True):
        firsts = [choice.candidates[0] for choice in outcome.choices]
        failed = any(faults[choice.passage.text, choice.candidates[0].text] for choice in outcome.choices)
        rows.append(
            Output("table", single, excerpt.id, excerpt.text, outcome.first_sample, "", failed, None, _stopped(firsts))
        )
    rows += [_best(name, excerpt, outcome) for excerpt, outcome in zip(inputs, outcomes, strict=True)]
    rows += [
        Output(probe.trial, single, probe.id, probe.source, own[0].text, probe.form, stopped=_stopped(own))
        for probe, own in zip(probes, probed, strict=True)
    ]
    write_records(outputs, rows)
    write_rows(fates, FATE_COLUMNS, fate_rows(outcomes))
    print(f"evaluation of {single}: {summary(outcomes)}")


def _probes(headed: Sequence[Excerpt], heading: str, pairs: Sequence[Path]) -> Iterator[Probe]:
    for excerpt in headed:
        yield Probe("heading", excerpt.id, "removed", excerpt.text, Passage(excerpt.text))
        yield Probe("heading", excerpt.id, "attached", excerpt.text, Passage(f"{heading}\n\n{excerpt.text}"))
    for pair in (pair for path in pairs for pair in read_records(path, Pair) if pair.set == "evaluation"):
        yield Probe("register", pair.target, pair.register, pair.source, Passage(pair.source, pair.kind))


def _best(name: str, excerpt: Excerpt, outcome: Outcome) -> Output:
    """The best-of-k row. Its text has passed the gate or is the source, so it is never a fact failure."""
    system, stopped = system_name(name, selected=True), _stopped(outcome.candidates)
    return Output("table", system, excerpt.id, excerpt.text, outcome.text, "", False, not outcome.changed, stopped)


def _stopped(candidates: Sequence[Candidate]) -> float:
    return sum(one.fate not in ("truncated", "too long for the model") for one in candidates) / len(candidates)


if __name__ == "__main__":
    run_job(rewrite_inputs)
