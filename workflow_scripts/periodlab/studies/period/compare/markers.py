"""Which features mark the period in human prose, and whether a condition moves them the same way."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import fdrcorrection
from statsmodels.stats.weightstats import ttest_ind
from threadpoolctl import threadpool_limits

from periodlab.config.calibration import Calibration
from periodlab.config.inference import Inference
from periodlab.core.job import Files, run_job
from periodlab.core.tables import NOT_APPLICABLE, Row, write_table
from periodlab.grammar.calibration.sides import choose_sides, family, measurable, used_features
from periodlab.grammar.counts import Counts, read_counts
from periodlab.stats.arrays import Flags, Floats
from periodlab.stats.design import Design, mean_difference, rounding
from periodlab.stats.effect_sizes import hedges_g
from periodlab.stats.intervals import interval
from periodlab.stats.p_values import PValue, p_columns
from periodlab.studies.period.compare.contrasts import (
    ONE_PREMISE,
    Contrast,
    by_condition,
    find_contrasts,
    gather,
    joint_caveat,
    joint_differences,
    stream,
)

_NAMES = ["workflow", "condition", "control"]
ALIGNMENT_COLUMNS = [
    *("scope", *_NAMES, "workflows", "markers", "aligned", "share"),
    *("null_mean", "null_low", "null_high", *p_columns(), "note"),
]
SHIFT_COLUMNS = ["feature", *_NAMES, "difference", "hedges_g", "aligned", "note"]


def stable_markers(means: Floats, period: Flags, settings: Inference) -> pd.DataFrame:
    """A row for each feature, from (authors, features) mean rates."""
    design, rng = Design(np.arange(len(means)), period), stream(settings.seed, "markers")
    (low, high), _ = interval(design, means, settings.bootstraps, settings.confidence, rng)
    a, b = means[period], means[~period]
    g, (p, q) = hedges_g(a, b), np.full((2, means.shape[1]), np.nan)
    if (tested := np.isfinite(g)).any():
        p[tested] = ttest_ind(a[:, tested], b[:, tested], usevar="unequal")[1]
        q[tested] = fdrcorrection(p[tested])[1]
    stable = (np.abs(g) >= settings.marker_min_g) & (q < settings.marker_max_q) & (low * high > 0)
    table = pd.DataFrame({"stable": stable, "period_mean": a.mean(axis=0), "modern_mean": b.mean(axis=0)})
    table = table.assign(difference=mean_difference(period, means), low=low, high=high, hedges_g=g, p=p, q=q)
    note = np.where(tested, "", NOT_APPLICABLE + "its rate does not vary between authors")
    return table.assign(period_authors=len(a), modern_authors=len(b), note=note)


def alignment(contrasts: Sequence[Contrast], toward: Floats, settings: Inference) -> list[Row]:
    """How many markers rise in all these workflows and in some, against relabellings that keep each text whole.

    `toward` is (texts, markers) rates, signed so that more is always more like the period.
    """
    n, first, markers = len(contrasts), contrasts[0], toward.shape[1]
    scopes = {"workflow": 1} if n == 1 else {"all": n, "at least two": 2}
    if n > 3:
        scopes["majority"] = n // 2 + 1
    workflow = first.workflow if n == 1 else ""
    tolerance = np.array([rounding(contrast.take(toward)) for contrast in contrasts])[:, None]

    def counts(differences: Floats) -> Floats:
        agreeing = (differences > tolerance).sum(axis=0, dtype=np.uint16)
        return np.array([(agreeing >= least).sum(axis=1, dtype=np.int32) for least in scopes.values()], np.float64)

    observed = counts(np.array([contrast.difference(toward) for contrast in contrasts])[:, None])[:, 0]
    rng = stream(settings.seed, "alignment", workflow, first.condition, first.control)
    design, batches = joint_differences(contrasts, toward, settings.marker_permutations, rng)
    nulls = np.hstack([counts(batch) for batch in batches])
    tail = (1 - settings.confidence) / 2
    note = ONE_PREMISE if design.clusters == 1 else first.caveat if n == 1 else joint_caveat(contrasts, design)

    rows = []
    for scope, aligned, null in zip(scopes, observed, nulls, strict=True):
        row = first.names | {"scope": scope, "workflow": workflow, "workflows": n, "markers": markers}
        row |= {"aligned": int(aligned), "share": aligned / markers, "note": note}
        if design.clusters > 1:
            low, high = np.quantile(null, [tail, 1 - tail], method="inverted_cdf")
            exact = design.arrangements <= settings.marker_permutations
            row |= {"null_mean": null.mean(), "null_low": int(low), "null_high": int(high)}
            row |= PValue.from_null(null, aligned, exact=exact, sides=1).columns()
        rows.append(row)
    return rows


def shifts(contrast: Contrast, rates: Floats, markers: pd.DataFrame) -> list[Row]:
    """What the condition does to each stable marker."""
    values, differences = contrast.take(rates), contrast.difference(rates)
    sizes = hedges_g(values[contrast.treated], values[~contrast.treated])
    aligned = differences * np.sign(markers["difference"].to_numpy()) > rounding(values)
    return [
        contrast.names | {"feature": feature, "difference": difference, "hedges_g": g, "aligned": agrees}
        for feature, difference, g, agrees in zip(markers["feature"], differences, sizes, aligned, strict=True)
    ]


def marker_tables(
    counts: Counts, calibration: Calibration, control: str, settings: Inference, threads: int
) -> dict[str, pd.DataFrame]:
    sides, used = choose_sides(counts, calibration), used_features(counts, calibration)
    rates = counts.rates("narration" if calibration.narration_only else "all")[:, used]
    with threadpool_limits(1):
        markers = stable_markers(sides.unit_means(rates[sides.rows].T).T, sides.period, settings)
    features = list(compress(counts.features, used))
    markers = pd.concat([pd.DataFrame({"feature": features, "family": map(family, features)}), markers], axis=1)

    stable, rates = markers[markers["stable"]], rates[:, markers["stable"]]
    toward = rates * np.sign(stable["difference"].to_numpy())
    contrasts = [each.keeping(measurable(counts, calibration)) for each in find_contrasts(counts.texts, control)]

    def obstacle(contrast: Contrast) -> str:
        return contrast.obstacle or ("no feature is a stable marker" if stable.empty else "")

    def together(item: tuple[str, list[Contrast]]) -> list[Row]:
        usable = [contrast for contrast in item[1] if not obstacle(contrast)]
        if len(usable) > 1:
            return alignment(usable, toward, settings)
        note = NOT_APPLICABLE + "fewer than two workflows can be compared on a stable marker"
        return [{"scope": "all", "condition": item[0], "control": control, "note": note}]

    def alone(contrast: Contrast) -> list[Row]:
        if reason := obstacle(contrast):
            return [contrast.names | {"scope": "workflow", "note": NOT_APPLICABLE + reason}]
        return alignment([contrast], toward, settings)

    def moved(contrast: Contrast) -> list[Row]:
        if reason := obstacle(contrast):
            return [contrast.names | {"note": NOT_APPLICABLE + reason}]
        return shifts(contrast, rates, stable)

    aligned = gather(together, by_condition(contrasts).items(), threads) + gather(alone, contrasts, threads)
    return {
        "markers": markers,
        "marker_alignment": pd.DataFrame(aligned, columns=ALIGNMENT_COLUMNS, dtype=object),
        "marker_shifts": pd.DataFrame(gather(moved, contrasts, threads), columns=SHIFT_COLUMNS, dtype=object),
    }


def find_markers(
    counts: Path, calibration: Calibration, tables: Files, control: str, settings: Inference, threads: int = 1
) -> None:
    """Write markers.csv, marker_alignment.csv and marker_shifts.csv."""
    for name, table in marker_tables(read_counts(counts), calibration, control, settings, threads).items():
        write_table(tables.named(name), table)


if __name__ == "__main__":
    run_job(find_markers)
