"""The job that keeps the moderniser's faithful pairs, and joins them to those from tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from periodlab.config.adapter import Modernising
from periodlab.config.models import Device
from periodlab.config.rewriting import Facts
from periodlab.core.errors import UserError
from periodlab.core.files import stable_number
from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.studies.adapter.facts.gate import Gate
from periodlab.studies.adapter.records import Dropped, Pair, read_records, write_records

DROPPED_BY = ("set", "kind", "register", "step", "reason")
# Where no pair is by an author of the evaluation set, one target in this many is held out, up to the second number.
HELD_OUT_EVERY, MOST_HELD_OUT = 20, 100


def gate_pairs(
    modernised: Path,
    unusable: Path,
    joined: Path,
    settings: Modernising,
    facts: Facts,
    store: Path,
    device: Device,
    pairs: Path,
    dropped: Path,
    ablation: bool = False,
) -> None:
    """Write the pairs, and count by reason those that were dropped.

    `joined` holds the pairs from tables. For the `ablation`, which keeps the first register alone, it holds all pairs.
    """
    made, others, losses = read_records(modernised, Pair), read_records(joined, Pair), read_records(unusable, Dropped)
    entailment = facts.entailment.model_copy(update={"supported": settings.entailed, "covered": settings.entailed})
    with Gate(facts.model_copy(update={"entailment": entailment}), None, store, device) as gate:
        faults = gate.faults([(pair.source, pair.text) for pair in made])
    faithful = [pair for pair, fault in zip(made, faults, strict=True) if not fault]
    losses += [
        Dropped(pair.set, pair.kind, pair.register, "fact gate", fault.reason, pair.source)
        for pair, fault in zip(made, faults, strict=True)
        if fault
    ]
    if ablation:
        held = {pair.target for pair in others if pair.set == "evaluation"}
        first = [pair for pair in [*faithful, *others] if pair.register == settings.registers[0].name]
        kept = list(dict.fromkeys(pair for pair in first if pair.target not in held))
    else:
        kept = _with_held_out(faithful + others)
    label = "ablation's pairs" if ablation else "pairs"
    why = ", ".join(f"{count:,} {reason}" for reason, count in Counter(loss.reason for loss in losses).most_common())
    if asked := len(faithful) + len(losses):
        print(f"{label}: {len(faithful):,} of the moderniser's {asked:,} are faithful{why and f' (dropped: {why})'}")
    training, lost = (sum(one.set == "adapter" for one in group) for group in (kept, losses))
    if not training or training < settings.min_faithful * (training + lost):
        raise UserError(
            f"only {training:,} of the {training + lost:,} {label} for training are faithful, so nothing was trained; "
            "choose a stronger `adapter.modernising.model`, give `adapter.pairs`, or lower `modernising.min_faithful`"
        )
    _write_dropped(dropped, losses)
    write_records(pairs, kept)


def _with_held_out(pairs: list[Pair]) -> list[Pair]:
    if any(pair.set == "evaluation" for pair in pairs):
        return pairs
    targets = sorted({pair.target for pair in pairs}, key=stable_number)
    held = set(targets[: max(1, min(MOST_HELD_OUT, len(targets) // HELD_OUT_EVERY))])
    return [replace(pair, set="evaluation") if pair.target in held else pair for pair in pairs]


def _write_dropped(path: Path, losses: Sequence[Dropped]) -> None:
    alike: dict[tuple[str, ...], list[Dropped]] = {}
    for loss in losses:
        alike.setdefault(tuple(getattr(loss, name) for name in DROPPED_BY), []).append(loss)
    rows = (
        dict(zip(DROPPED_BY, cells, strict=True)) | {"count": len(group), "example": group[0].reply}
        for cells, group in sorted(alike.items())
    )
    write_rows(path, (*DROPPED_BY, "count", "example"), rows)


if __name__ == "__main__":
    run_job(gate_pairs)
