"""Simulated studies with a known truth: how often the tests reject, and how often the intervals cover.

`python -m benchmarks.error_rates` prints the tables of docs/inference.md.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri
from threadpoolctl import threadpool_limits

from benchmarks.result import Result
from periodlab.config.inference import Inference
from periodlab.core.tables import Row
from periodlab.stats.arrays import Floats
from periodlab.stats.logistic import fit_logistic
from periodlab.studies.period.compare.contrasts import find_contrasts
from periodlab.studies.period.compare.cross_workflow import transfer_from
from periodlab.studies.period.compare.effects import across_workflows, effects
from periodlab.studies.period.compare.markers import alignment
from periodlab.studies.period.compare.regression import regression

CONTROL, TREATED = "plain", "period"
ALPHA = 0.05
# In standard deviations of a text's own noise.
PLANTED = 2.0
_FEATURES = 30
# What a premise, and its response to a condition, add to a text's own noise of 1.
_SHARED_NOISE = ((["premise"], 1.0), (["premise", "condition"], 0.7))
_SD = np.sqrt(1 + sum(sd**2 for _, sd in _SHARED_NOISE))


@dataclass(frozen=True)
class Study:
    """Workflows that write on the same premises: some under both conditions, some under one alone."""

    crossed: int = 0
    treated_only: int = 0
    control_only: int = 0
    replicates: int = 1
    workflows: int = 1

    def texts(self) -> pd.DataFrame:
        premises = [(CONTROL, TREATED)] * self.crossed
        under = [*premises, *[(TREATED,)] * self.treated_only, *[(CONTROL,)] * self.control_only]
        rows = [
            {"workflow": f"model_{workflow}", "condition": condition, "premise": f"premise-{premise}"}
            | {"id": f"{workflow}-{premise}-{condition}-{replicate}"}
            | {"pair": f"{premise}-{replicate}" if len(conditions) == 2 else ""}
            for workflow in range(self.workflows)
            for premise, conditions in enumerate(under)
            for condition in conditions
            for replicate in range(self.replicates)
        ]
        return pd.DataFrame(rows)

    def scores(self, columns: int, rng: np.random.Generator, effect: float = 0.0) -> Floats:
        """(texts, columns), each column an independent study or feature."""
        texts = self.texts()
        values = rng.normal(size=(len(texts), columns)) + effect * (texts[["condition"]] == TREATED).to_numpy()
        for keys, sd in _SHARED_NOISE:
            group = texts.groupby(keys).ngroup().to_numpy()
            values += rng.normal(0, sd, (group.max() + 1, columns))[group]
        return np.asarray(values)


@dataclass(frozen=True)
class Rates:
    """Shares of the simulated studies. NaN where the analysis has no such thing."""

    rejects: float = np.nan
    covers: float = np.nan
    finds: float = np.nan


def effect_rates(study: Study, runs: int, settings: Inference, *, skewed: bool = False, blind: bool = False) -> Rates:
    """`skewed` makes the scores probabilities near 0, as PAS is. `blind` hides the premises from the analysis."""
    texts = study.texts().assign(premise="", pair="") if blind else study.texts()
    contrasts, rng = find_contrasts(texts, CONTROL), np.random.default_rng(settings.seed)

    def on_scale(values: Floats) -> Floats:
        return np.asarray(expit(values - 6)) if skewed else values

    def analyse(effect: float) -> pd.DataFrame:
        rows: list[Row] = []
        # Studies that are analysed together share their resamples, so each batch gets new ones.
        for scores in np.array_split(on_scale(study.scores(runs, rng, effect)), 10, axis=1):
            fresh = settings.model_copy(update={"seed": int(rng.integers(2**32))})
            if study.workflows == 1:
                rows += effects(contrasts[0], scores, fresh)
            else:
                rows += [row | {"p": row["premise_p"]} for row in across_workflows(contrasts, scores, fresh)]
        return pd.DataFrame(rows)

    population = ndtri((np.arange(100_000) + 0.5) / 100_000) * _SD
    truth = (on_scale(population + PLANTED) - on_scale(population)).mean()
    rates = _rates(analyse(0.0), analyse(PLANTED), truth)
    # Across workflows the interval is for these premises, not for the population of premises.
    return rates if study.workflows == 1 else replace(rates, covers=np.nan)


def regression_rates(study: Study, runs: int, settings: Inference, *, errors: str = "clustered") -> Rates:
    contrasts, rng = find_contrasts(study.texts(), CONTROL), np.random.default_rng(settings.seed)

    def term(scores: Floats) -> Row:
        rows = regression(contrasts, scores, rng.lognormal(9, 0.5, len(scores)), settings.confidence)
        return next(row for row in rows if row["term"] == "condition")

    null = pd.DataFrame(map(term, study.scores(runs, rng).T)).rename(columns=lambda name: name.split(f"{errors}_")[-1])
    # Least squares moves with its outcome, so a planted effect shifts every interval by itself.
    covers, finds = (null["low"] <= 0) & (null["high"] >= 0), null["low"] + PLANTED > 0
    return Rates((null["p"] <= ALPHA).mean(), covers.mean(), finds.mean())


def transfer_rates(study: Study, runs: int, settings: Inference, *, shared: bool = True, test: str = "p") -> Rates:
    """Coverage is of the AUC that the fitted classifier would have on endless new premises."""
    texts, rng = study.texts(), np.random.default_rng(settings.seed)
    if not shared:
        texts["premise"] += texts["workflow"]
    train, other = find_contrasts(texts, CONTROL)

    def features(effect: float) -> Floats:
        if shared:
            return study.scores(_FEATURES, rng, effect)
        return np.vstack([replace(study, workflows=1).scores(_FEATURES, rng, effect) for _ in range(2)])

    def analyse(effect: float) -> Row:
        x = features(effect)
        model = fit_logistic(train.take(x), train.treated)
        slopes = (model.coefficients / model.scale)[0]
        truth = ndtr(effect * slopes.sum() / (_SD * np.sqrt(2 * slopes @ slopes)))
        row = transfer_from(train, [other], x, settings)[0]
        return {"p": row[test], "low": row["auc_low"], "high": row["auc_high"], "truth": truth}

    null, planted = (pd.DataFrame(analyse(effect) for _ in range(runs)) for effect in (0.0, PLANTED / 2))
    return _rates(null, planted, planted["truth"])


def alignment_rates(study: Study, runs: int, settings: Inference) -> Rates:
    """Markers that move together, as real ones do."""
    contrasts, rng = find_contrasts(study.texts(), CONTROL), np.random.default_rng(settings.seed)

    def rejections(effect: float) -> float:
        markers = (study.scores(100, rng, effect) + study.scores(1, rng) / 2 for _ in range(runs))
        return float((pd.DataFrame(alignment(contrasts, x, settings)[0] for x in markers)["p"] <= ALPHA).mean())

    return Rates(rejections(0.0), finds=rejections(PLANTED / 2))


def _rates(null: pd.DataFrame, planted: pd.DataFrame, truth: float | pd.Series) -> Rates:
    covered = (planted["low"] <= truth) & (truth <= planted["high"])
    return Rates((null["p"] <= ALPHA).mean(), covered.mean(), (planted["p"] <= ALPHA).mean())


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
