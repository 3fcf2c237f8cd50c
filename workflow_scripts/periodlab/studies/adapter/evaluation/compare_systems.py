"""The job that compares the adapter study's systems, from the measures of their passages."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from periodlab.core.job import Files, run_job
from periodlab.core.tables import Row, read_table, write_table
from periodlab.stats.accuracy import auc
from periodlab.stats.arrays import Floats, ratio
from periodlab.stats.pooled import coarsest_units, estimate, resampled_sums, weights
from periodlab.stats.scale import Scale
from periodlab.studies.adapter.evaluation.excerpts import MODERN, NAIVE, PERIOD, system_name
from periodlab.studies.period.compare.contrasts import stream

# Each measure that is one column's sum over another's, times a factor.
RATIOS = {
    "anachronisms_per_1k": ("anachronisms", "words", 1000),
    "archaisms_per_1k": ("archaisms", "words", 1000),
    "copy_ratio": ("copy_ratio", "passages", 1),
    "length_ratio": ("words", "source_words", 1),
    "fact_failures": ("fact_failure", "passages", 1),
    "unchanged": ("unchanged", "passages", 1),
    "stopped": ("stopped", "passages", 1),
}
_SUMMED = ["nll", "tokens", *sorted({column for top, bottom, _ in RATIOS.values() for column in (top, bottom)})]
_COMPARED = ["position", "perplexity", "length_ratio", "copy_ratio", "fact_failures", "unchanged"]

# A measure's value in the sample, then in each resample.
Draws = Mapping[str, Floats]


@dataclass(frozen=True)
class Bootstrap:
    resamples: int
    seed: int

    def system(self, passages: pd.DataFrame, counts: Floats, scale: Scale) -> Draws:
        """Every system but `period` meets the same resamples of the inputs, so that their differences are paired."""
        real = passages["system"].iloc[0] == PERIOD
        units = coarsest_units(passages)[1] if real else pd.factorize(passages["id"], sort=True)[0]
        values = np.hstack([passages.assign(passages=1)[_SUMMED].to_numpy(float), counts])
        sums = resampled_sums(values, units, self.resamples, stream(self.seed, PERIOD if real else MODERN))
        total = dict(zip(_SUMMED, sums.T, strict=False))
        return {
            "perplexity": np.exp(ratio(total["nll"], total["tokens"])),
            **{name: factor * ratio(total[top], total[bottom]) for name, (top, bottom, factor) in RATIOS.items()},
            "position": scale.position(sums[:, len(_SUMMED) :]),
        }

    def mean(self, values: pd.Series, name: str) -> dict[str, float]:
        units = np.arange(len(values))
        sums = resampled_sums(values.to_numpy(float), units, self.resamples, stream(self.seed, name))
        return estimate(sums / len(values), name)


def distance_closed(perplexity: Floats, modern: Floats, period: Floats) -> Floats:
    """0 at modern text's perplexity and 1 at period text's. NaN where the judge does not find period text easier."""
    return ratio(modern - perplexity, np.where(modern > period, modern - period, 0))


def evaluation_rows(table: pd.DataFrame, draws: Mapping[str, Draws], k: int) -> Iterator[Row]:
    modern, period = draws[MODERN], draws[PERIOD]
    for system, own in draws.items():
        passages = table[table["system"] == system]
        row: Row = {"system": system, "k": None if system in (PERIOD, MODERN) else k if system.endswith("_best") else 1}
        row |= {"passages": len(passages), "words": int(passages["words"].sum())}
        closed = distance_closed(own["perplexity"], modern["perplexity"], period["perplexity"])
        measures = {"perplexity": own["perplexity"], "distance_closed": closed, **own}
        for name, values in (measures | {"position_shift": own["position"] - modern["position"]}).items():
            row |= estimate(values, name)
        yield row | {"resampled": coarsest_units(passages)[0] if system == PERIOD else "passages"}


def contrast_rows(draws: Mapping[str, Draws]) -> Iterator[Row]:
    """The main adapter against the naive prompt and against each variant, under the same selection."""
    for selected in (False, True):
        for first, second in (("main", NAIVE), ("dpo", "main"), ("main", "formal")):
            system, against = system_name(first, selected), system_name(second, selected)
            for measure in _COMPARED if {system, against} <= draws.keys() else []:
                found = estimate(draws[system][measure] - draws[against][measure], "difference")
                if np.isfinite(found["difference"]):
                    yield {"system": system, "against": against, "measure": measure, **found}


def judge_row(passages: pd.DataFrame, bootstrap: Bootstrap) -> Row:
    """The AUC is the chance that a held-out period paragraph has a lower perplexity than a modern one."""
    real = passages[passages["trial"].isin(["table", "judge"])]
    period, modern = (real[real["system"] == name] for name in (PERIOD, MODERN))
    both, (unit, units) = pd.concat([period, modern]), coarsest_units(period)
    labels, ease = (both["system"] == PERIOD).to_numpy(), -(both["nll"] / both["tokens"]).to_numpy()
    sides = [
        weights(own, bootstrap.resamples, stream(bootstrap.seed, "judge", name))
        for name, own in ((PERIOD, units), (MODERN, np.arange(len(modern))))
    ]
    areas = np.concatenate([auc(labels, ease, np.hstack(batch)) for batch in zip(*sides, strict=True)])
    row: Row = {**estimate(areas, "auc"), "resampled": unit, "period_authors": period["author"].nunique()}
    for name, side in ((PERIOD, period), (MODERN, modern)):
        row |= {f"{name}_passages": len(side), f"{name}_perplexity": np.exp(side["nll"].sum() / side["tokens"].sum())}
    return row


def depth_table(passages: pd.DataFrame, trial: str, bootstrap: Bootstrap) -> pd.DataFrame:
    rows = [
        {"system": system, trial: form, "passages": len(own), **bootstrap.mean(1 - own["copy_ratio"], "depth")}
        for (system, form), own in passages[passages["trial"] == trial].groupby(["system", "form"], sort=False)
    ]
    return pd.DataFrame(rows, columns=["system", trial, "passages", "depth", "depth_low", "depth_high"])


def system_tables(
    passages: pd.DataFrame, counts: Floats, scale: Scale, k: int, bootstrap: Bootstrap
) -> dict[str, pd.DataFrame]:
    table = passages[passages["trial"] == "table"].reset_index(drop=True)
    systems = table.groupby("system", sort=False)
    draws = {str(system): bootstrap.system(own, counts[own.index], scale) for system, own in systems}
    differences = ["system", "against", "measure", "difference", "difference_low", "difference_high"]
    return {
        "evaluation": pd.DataFrame(evaluation_rows(table, draws, k)).astype({"k": "Int64"}),
        "contrasts": pd.DataFrame(contrast_rows(draws), columns=differences),
        "judge": pd.DataFrame([judge_row(passages, bootstrap)]),
        "depth_by_register": depth_table(passages, "register", bootstrap),
        "depth_by_heading": depth_table(passages, "heading", bootstrap),
    }


def compare_systems(
    passages: Path, counts: Path, scale: Path, k: int, resamples: int, seed: int, tables: Files
) -> None:
    """Write evaluation, contrasts, judge, depth_by_register and depth_by_heading .csv."""
    with threadpool_limits(1):
        made = system_tables(read_table(passages), np.load(counts), Scale.load(scale), k, Bootstrap(resamples, seed))
    for name, table in made.items():
        write_table(tables.named(name), table)
    if not (judge := made["judge"].iloc[0]).fillna({"auc_low": judge["auc"]})["auc_low"] > 0.5:
        print(f"The judge does not tell period from modern text (AUC {judge['auc']:.2f}); train it on more passages")


if __name__ == "__main__":
    run_job(compare_systems)
