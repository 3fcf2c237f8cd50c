"""The job that runs every part of the fact gate on a table of pairs and, given labels, says what each is worth."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from periodlab.config.models import Device, Model
from periodlab.config.rewriting import Facts
from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.studies.adapter.facts.checker import announce_cost
from periodlab.studies.adapter.facts.gate import Fault, Gate
from periodlab.studies.adapter.facts.labelled import LabelledPair, read_pairs

PARTS = ("names_and_numbers", "entailment", "checker")
COLUMNS = ("row", "verdict", *PARTS, "fault", "source", "rewrite")
SUMMARY_COLUMNS = ("part", "fault", "pairs", "rejected", "share_rejected")
# A checker that rejects faults less than this much more often than faithful pairs is little better than a coin.
MIN_ADVANTAGE = 0.3

Findings = dict[str, list[Fault | None]]


def examine(pairs: Sequence[LabelledPair], gate: Gate) -> Findings:
    """Run every part of the gate on every pair, so that each part can be judged alone."""
    texts = [(pair.source, pair.rewrite) for pair in pairs]
    alone = ([gate.direct_fault(*pair) for pair in texts], gate.entailment_faults(texts), gate.checker_faults(texts))
    found = dict(zip(PARTS if gate.checker else PARTS[:-1], alone, strict=False))
    if gate.checker:
        found["without_checker"] = [direct or doubt for direct, doubt in zip(*alone[:2], strict=True)]
    found["gate"] = [next(filter(None, faults), None) for faults in zip(*alone, strict=True)]
    return found


def rejected(pairs: Sequence[LabelledPair], faults: Sequence[Fault | None], label: str) -> tuple[int, int]:
    """How many pairs with this label were rejected, and out of how many. `any` is every fault."""
    among = [
        fault
        for pair, fault in zip(pairs, faults, strict=True)
        if pair.fault == label or (label == "any" and pair.fault not in ("", "none"))
    ]
    return sum(map(bool, among)), len(among)


def audit(
    pairs: Path,
    settings: Facts,
    checker: Model | None,
    store: Path,
    device: Device,
    verdicts: Path,
    summary: Path = Path(),
) -> None:
    """Write each pair's verdict and, if asked, each part's rejections by label."""
    rows = read_pairs(pairs)
    announce_cost(settings, checker, [row.source for row in rows], each=1)
    with Gate(settings, checker, store, device) as gate:
        found = examine(rows, gate)
    write_rows(
        verdicts,
        COLUMNS,
        (
            vars(row)
            | {"verdict": "fail" if found["gate"][index] else "pass"}
            | {part: ": ".join(filter(None, found[part][index] or ["pass"])) for part in PARTS if part in found}
            for index, row in enumerate(rows)
        ),
    )
    if summary.name:
        write_rows(summary, SUMMARY_COLUMNS, _summary_rows(rows, found))
    print(*_report(rows, found, checker.name if checker else ""), sep="\n")


def _summary_rows(pairs: Sequence[LabelledPair], found: Findings) -> Iterator[dict[str, object]]:
    for part, faults in found.items():
        for label in dict.fromkeys(["none", "any", *sorted({pair.fault for pair in pairs} - {""})]):
            count, total = rejected(pairs, faults, label)
            share = count / total if total else None
            yield dict(zip(SUMMARY_COLUMNS, (part, label, total, count, share), strict=True))


def _report(pairs: Sequence[LabelledPair], found: Findings, checker: str) -> Iterator[str]:
    yield f"fact gate: {found['gate'].count(None):,} of {len(pairs):,} pairs pass"
    for part, faults in found.items():
        (caught, faulty), (lost, faithful) = rejected(pairs, faults, "any"), rejected(pairs, faults, "none")
        name = part.replace("_", " ")
        if not (faulty and faithful):
            yield f"  {name}: rejects {sum(map(bool, faults)):,}"
            continue
        yield f"  {name}: rejects {caught:,} of {faulty:,} faults, keeps {faithful - lost:,} of {faithful:,} faithful"
        if part == "checker" and caught / faulty - lost / faithful < MIN_ADVANTAGE:
            yield f"    {checker} hardly tells them apart; name a stronger model in `rewriting.facts.checker`"


if __name__ == "__main__":
    run_job(audit)
