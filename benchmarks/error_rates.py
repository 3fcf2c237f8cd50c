"""The error rates of the tests and intervals, over many simulated studies.

`python -m benchmarks.error_rates` prints the tables of docs/inference.md.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.result import Result
from periodlab.config.inference import Inference
from tests.fixtures.simulated_studies import (
    Rates,
    Study,
    alignment_rates,
    effect_rates,
    regression_rates,
    transfer_rates,
)

Simulation = Callable[[Study, int, Inference], Rates]
_NESTED_10, _NESTED_20 = Study(0, 10, 10), Study(0, 20, 20)
_REPLICATED = Study(10, replicates=4)
_FULL, _LIGHT = Inference(), Inference(bootstraps=200, permutations=199, marker_permutations=199)

CHECKED: Sequence[tuple[str, Simulation, Study, int, Inference]] = (
    ("Effects: 10 against 10", effect_rates, _NESTED_10, 4000, _FULL),
    ("Effects: 20 against 20", effect_rates, _NESTED_20, 4000, _FULL),
    ("Effects: 10 against 10 premises, 4 replicates", effect_rates, Study(0, 10, 10, 4), 4000, _FULL),
    ("Effects and pairs: 4 pairs", effect_rates, Study(4), 4000, _FULL),
    ("Effects and pairs: 6 pairs", effect_rates, Study(6), 4000, _FULL),
    ("Effects and pairs: 10 pairs", effect_rates, Study(10), 4000, _FULL),
    ("Effects and pairs: 20 pairs", effect_rates, Study(20), 4000, _FULL),
    ("Effects and pairs: 10 premises, 4 replicates", effect_rates, _REPLICATED, 4000, _FULL),
    ("Effects: 19 pairs and a lone text", effect_rates, Study(19, 1), 4000, _FULL),
    ("Effects: 10 pairs, and 5 against 5", effect_rates, Study(10, 5, 5), 4000, _FULL),
    ("`premise_p`: 6 workflows on the same 10 pairs", effect_rates, Study(10, workflows=6), 4000, _FULL),
    ("Clustered regression: 2 workflows, 10 against 10", regression_rates, Study(0, 10, 10, 1, 2), 1000, _FULL),
    ("Clustered regression: 10 premises, 4 replicates", regression_rates, _REPLICATED, 1000, _FULL),
    ("Transfer: 10 against 10", partial(transfer_rates, shared=False), Study(0, 10, 10, 1, 2), 500, _LIGHT),
    ("Transfer: 20 pairs", partial(transfer_rates, shared=False), Study(20, workflows=2), 500, _LIGHT),
    ("Alignment: one workflow, 10 against 10", alignment_rates, _NESTED_10, 1000, _LIGHT),
    ("Alignment: 3 workflows on the same 20 pairs", alignment_rates, Study(20, workflows=3), 1000, _LIGHT),
    ("Strangeness: 10 pairs", partial(effect_rates, ratios=True), Study(10), 4000, _FULL),
)
# Where a method falls short, and what the simpler methods would give.
SHOWN: Sequence[tuple[str, Simulation, Study, int, Inference]] = (
    ("PAS near 0: 10 against 10", partial(effect_rates, skewed=True), _NESTED_10, 4000, _FULL),
    ("PAS near 0: 20 pairs", partial(effect_rates, skewed=True), Study(20), 4000, _FULL),
    (
        "Premises ignored: 10 against 10, 4 replicates",
        partial(effect_rates, blind=True),
        Study(0, 10, 10, 4),
        4000,
        _FULL,
    ),
    ("HC3: 10 against 10, 4 replicates", partial(regression_rates, errors="hc3"), Study(0, 10, 10, 4), 1000, _FULL),
    ("Transfer `p`: the same 20 pairs", transfer_rates, Study(20, workflows=2), 500, _LIGHT),
    ("Transfer `p`: the same 10 against 10 premises", transfer_rates, Study(0, 10, 10, 1, 2), 500, _LIGHT),
    ("`training_p`: the same", partial(transfer_rates, test="training_p"), Study(0, 10, 10, 1, 2), 500, _LIGHT),
)


def simulate(cases: Sequence[tuple[str, Simulation, Study, int, Inference]]) -> Iterator[tuple[str, int, Rates]]:
    with threadpool_limits(1):
        for seed, (name, simulation, study, runs, settings) in enumerate(cases):
            yield name, runs, simulation(study, runs, settings.model_copy(update={"seed": seed}))


def run(workdir: Path) -> list[Result]:
    """The worst case of each kind, against the nominal 95%."""
    rates = [found for _, _, found in simulate(CHECKED)]
    return [
        Result("true nulls kept, worst design", 1 - max(each.rejects for each in rates), 0.95, "share", 0.97),
        Result("interval coverage, worst design", np.nanmin([each.covers for each in rates]), 0.95, "share", 0.97),
    ]


if __name__ == "__main__":
    for table in (CHECKED, SHOWN):
        print("\n| Analysis and design | Studies | Rejects a true null | Interval covers | Finds the effect |")
        print("|---|---|---|---|---|")
        for title, studies, result in simulate(table):
            shares = " | ".join("" if np.isnan(share) else f"{share:.1%}" for share in vars(result).values())
            print(f"| {title} | {studies:,} | {shares} |", flush=True)
