"""The job that compares the adapter study's systems, from the measures of their passages."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from periodlab.config.dating import SHIPPED
from periodlab.core.job import Files, run_job
from periodlab.core.tables import Row, read_table, write_table
from periodlab.grammar.dating.model import Dating
from periodlab.layout import locate
from periodlab.stats.accuracy import auc, resampled_auc
from periodlab.stats.arrays import Floats, Indices, ratio
from periodlab.stats.intervals import MIN_BOOTSTRAP_CLUSTERS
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
_DATED = ["year", "strangeness_ratio"]
_COMPARED = ["position", *_DATED, "perplexity", "length_ratio", "copy_ratio", "fact_failures", "unchanged"]
_BATCH = 100

# A measure's value in the sample, then in each resample.
Draws = Mapping[str, Floats]


def coarsest_units(passages: pd.DataFrame) -> tuple[str, Indices]:
    """What to resample of real text, and each passage's unit: authors, or else books, or else the passages."""
    for column in ("author", "book"):
        if passages[column].nunique() >= MIN_BOOTSTRAP_CLUSTERS:
            return f"{column}s", pd.factorize(passages[column])[0]
    return "passages", np.arange(len(passages))


@dataclass(frozen=True)
class Bootstrap:
    """Resamples passages. A measure that pools them is a function of column sums, so only sums are kept."""

    resamples: int
    seed: int
    # Without it there is no year or strangeness.
    dating: Dating | None = None

    def weights(self, units: Indices, *names: str) -> Iterator[Floats]:
        """Batches of the times that each passage is drawn: first in the sample itself, then in resamples of units."""
        yield np.ones((1, len(units)))
        n, rng = int(units.max()) + 1, stream(self.seed, *names)
        for start in range(0, self.resamples, _BATCH):
            yield rng.multinomial(n, np.full(n, 1 / n), min(_BATCH, self.resamples - start))[:, units].astype(float)

    def system(self, passages: pd.DataFrame, counts: Floats, scale: Scale) -> Draws:
        """Every system but `period` meets the same resamples of the inputs, so that their differences are paired."""
        real = passages["system"].iloc[0] == PERIOD
        units = coarsest_units(passages)[1] if real else pd.factorize(passages["id"], sort=True)[0]
        values = np.hstack([passages.assign(passages=1)[_SUMMED].to_numpy(float), counts])
        sums = np.concatenate([batch @ values for batch in self.weights(units, PERIOD if real else MODERN)])
        total = dict(zip(_SUMMED, sums.T, strict=False))
        return {
            "perplexity": np.exp(ratio(total["nll"], total["tokens"])),
            **{name: factor * ratio(total[top], total[bottom]) for name, (top, bottom, factor) in RATIOS.items()},
            "position": scale.position(sums[:, len(_SUMMED) :]),
            **self._dated(sums[:, len(_SUMMED) :]),
        }

    def _dated(self, pooled: Floats) -> Draws:
        if not (self.dating and pooled[0, 0]):
            return {name: np.full(len(pooled), np.nan) for name in _DATED}
        read = self.dating.read(pooled)
        strangeness = read["strangeness_ratio"].copy()
        # Repeated passages make every resample stranger than the sample, so only their spread is used.
        strangeness[1:] *= strangeness[0] / np.median(strangeness[1:])
        return {"year": read["year"], "strangeness_ratio": strangeness}

    def mean(self, values: pd.Series, name: str) -> dict[str, float]:
        sums = [batch @ values.to_numpy(float) for batch in self.weights(np.arange(len(values)), name)]
        return estimate(np.concatenate(sums) / len(values), name)


def estimate(values: Floats, name: str) -> dict[str, float]:
    """The first value, and the 95% percentile interval of the rest. Resamples that do not vary give no interval."""
    known = np.isfinite(values[1:]).all() and np.ptp(values[1:]) > 1e-12
    low, high = np.quantile(values[1:], [0.025, 0.975]) if known else (np.nan, np.nan)
    return {name: float(values[0]), f"{name}_low": float(low), f"{name}_high": float(high)}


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


def group_rows(table: pd.DataFrame, counts: Floats, scale: Scale, bootstrap: Bootstrap) -> Iterator[Row]:
    """Each writer on each group of the inputs, such as a genre, against that group's own sources."""
    for group, passages in table[table["system"] != PERIOD].groupby("group"):
        systems = dict(list(passages.groupby("system", sort=False)))
        draws = {system: bootstrap.system(own, counts[own.index], scale) for system, own in systems.items()}
        for system, own in draws.items():
            row: Row = {"group": group, "system": system, "passages": len(systems[system])}
            measures = {"position_shift": own["position"] - draws[MODERN]["position"], **own}
            for name in ("position_shift", *_COMPARED):
                row |= estimate(measures[name], name)
            yield row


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
    sides = bootstrap.weights(units, "judge", PERIOD), bootstrap.weights(np.arange(len(modern)), "judge", MODERN)
    areas = np.concatenate([resampled_auc(labels, ease, np.hstack(batch)) for batch in zip(*sides, strict=True)])
    areas[0] = auc(labels, ease)
    row: Row = {**estimate(areas, "auc"), "resampled": unit, "period_authors": period["author"].nunique()}
    for name, side in ((PERIOD, period), (MODERN, modern)):
        row |= {f"{name}_passages": len(side), f"{name}_perplexity": np.exp(side["nll"].sum() / side["tokens"].sum())}
    return row


def depth_table(passages: pd.DataFrame, trial: str, bootstrap: Bootstrap) -> pd.DataFrame:
    """How far each system's single sample departs from its source, for each form of source in this trial."""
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
        "evaluation_by_group": pd.DataFrame(group_rows(table, counts, scale, bootstrap)),
        "contrasts": pd.DataFrame(contrast_rows(draws), columns=differences),
        "judge": pd.DataFrame([judge_row(passages, bootstrap)]),
        "depth_by_register": depth_table(passages, "register", bootstrap),
        "depth_by_heading": depth_table(passages, "heading", bootstrap),
    }


def compare_systems(
    passages: Path, counts: Path, scale: Path, k: int, resamples: int, seed: int, tables: Files, dating: Path = SHIPPED
) -> None:
    """Write evaluation, evaluation_by_group, contrasts, judge, depth_by_register and depth_by_heading .csv."""
    fitted, model = Scale.load(scale), Dating.load(locate(dating))
    bootstrap = Bootstrap(resamples, seed, None if model.unsuited(fitted.method) else model)
    with threadpool_limits(1):
        made = system_tables(read_table(passages), np.load(counts), fitted, k, bootstrap)
    for name, table in made.items():
        write_table(tables.named(name), table)
    if not (judge := made["judge"].iloc[0]).fillna({"auc_low": judge["auc"]})["auc_low"] > 0.5:
        print(f"The judge does not tell period from modern text (AUC {judge['auc']:.2f}); train it on more passages")


if __name__ == "__main__":
    run_job(compare_systems)
