"""How far a condition moves the scores: within each workflow, within pairs, and across workflows.

Each function takes (texts, outcomes) scores and gives a row for each outcome.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from periodlab.config.inference import Inference
from periodlab.core.tables import NOT_APPLICABLE, Row
from periodlab.stats.arrays import Flags, Floats, Indices
from periodlab.stats.design import Design, mean_difference, rounding
from periodlab.stats.effect_sizes import cliffs_delta, cohens_dz, hedges_g
from periodlab.stats.intervals import STEADY_BOOTSTRAP_CLUSTERS, interval, permutation_interval
from periodlab.stats.p_values import PValue
from periodlab.studies.period.compare.contrasts import ONE_PREMISE, Contrast, joint_caveat, joint_differences, stream

NO_PAIRS = "no pair or premise has a text under both conditions"
# Up to here, scipy's Wilcoxon test counts arrangements; beyond, it uses the normal approximation.
_EXACT_WILCOXON = 50
# Which outcomes are badly skewed, as probabilities near 0 are.
Skewed = Flags | bool


def effects(contrast: Contrast, scores: Floats, settings: Inference, skewed: Skewed = False) -> list[Row]:
    """Effect sizes over the texts; the difference, its interval and its test over their premises."""
    if contrast.obstacle:
        return _refusals(contrast.obstacle, scores)
    values, design = contrast.take(scores), contrast.design
    treated, control = values[contrast.treated], values[~contrast.treated]
    rows = compare(design, values, settings, skewed, contrast.workflow, contrast.condition, contrast.control)
    counts = {"n": len(treated), "control_n": len(control), "design": design.kind}
    counts |= {"premises": design.n_treated, "control_premises": design.n_control}
    for row, g, delta in zip(rows, hedges_g(treated, control), cliffs_delta(treated, control), strict=True):
        row |= counts | {"hedges_g": g, "cliffs_delta": delta}
        row.setdefault("note", contrast.caveat or ("the scores do not vary within a condition" if np.isnan(g) else ""))
    return rows


def paired_effects(contrast: Contrast, scores: Floats, settings: Inference, skewed: Skewed = False) -> list[Row]:
    """dz over the whole pairs; the tests and the interval over each premise's mean difference."""
    if contrast.obstacle:
        return _refusals(contrast.obstacle, scores)
    pairs, treated, control = pair_scores(contrast, scores)
    if pairs.empty:
        return _refusals(NO_PAIRS, scores)
    # The same draws as `effects`, so that the two tables agree when every pair is whole.
    names = (contrast.workflow, contrast.condition, contrast.control)
    rows = _compare_pairs(pairs["cluster"].to_numpy(), treated, control, settings, skewed, *names)
    counts = {"pairs": len(pairs), "premises": pairs["cluster"].nunique()}
    return [row | counts | {"unpaired_texts": len(contrast.texts) - pairs["texts"].sum()} for row in rows]


def across_workflows(
    contrasts: Sequence[Contrast], scores: Floats, settings: Inference, skewed: Skewed = False
) -> list[Row]:
    """Each workflow's difference is one observation. `premise_p` tests the same mean with premises as the units."""
    usable = [contrast for contrast in contrasts if not contrast.obstacle]
    if len(usable) < 2:
        return _refusals("fewer than two workflows have texts under both conditions", scores)
    names = (usable[0].condition, usable[0].control)
    cells = [(contrast.design.labels, contrast.design.cell_means(contrast.take(scores))) for contrast in usable]
    treated = np.array([means[labels].mean(axis=0) for labels, means in cells])
    control = np.array([means[~labels].mean(axis=0) for labels, means in cells])
    rows = _compare_pairs(np.arange(len(usable)), treated, control, settings, skewed, "", *names)

    labelled = np.column_stack([scores, np.zeros(len(scores))])
    for contrast in usable:
        labelled[contrast.texts.index, -1] = contrast.treated
    rng = stream(settings.seed, "joint", *names)
    pooled, batches = joint_differences(usable, labelled, settings.permutations, rng)
    null, exact = (
        np.concatenate([batch.mean(axis=0) for batch in batches]),
        pooled.arrangements <= settings.permutations,
    )
    difference, tolerance = (treated - control).mean(axis=0), rounding(np.vstack([means for _, means in cells]))
    tests = _two_sided(null[:, :-1], difference, exact, tolerance)
    limits = permutation_interval(difference, null[:, :-1], null[:, -1], exact, settings.confidence)
    caveat = joint_caveat(usable, pooled)
    caveat = caveat and f"{caveat}; p and the interval speak of other workflows, not of other premises"
    for row, test, (low, high) in zip(rows, tests, limits.T, strict=True):
        row |= {"workflows": len(usable), "premises": pooled.n_treated, "control_premises": pooled.n_control}
        if pooled.clusters > 1 and "p" in row:
            row |= test.columns("premise_p") | {"premise_low": low, "premise_high": high}
        row["note"] = "; ".join(filter(None, [str(row.get("note", "")), caveat]))
    return rows


def pair_scores(contrast: Contrast, scores: Floats) -> tuple[pd.DataFrame, Floats, Floats]:
    """The whole pairs, and their treated and control scores.

    Texts without a `pair` are paired by premise: the mean of its treated texts against the mean of its controls.
    """
    texts = contrast.texts.assign(cluster=contrast.design.cluster[contrast.design.cell], treated=contrast.treated)
    texts["key"] = texts.groupby(["cluster", "pair"]).ngroup()
    texts = texts[texts.groupby("key")["treated"].transform("nunique") == 2]
    pairs = texts.groupby("key").agg(
        pair=("pair", "first"), premise=("premise", "first"), cluster=("cluster", "first"), texts=("id", "size")
    )
    if pairs.empty:
        return pairs, scores[:0], scores[:0]
    for column, side in (("id", texts["treated"]), ("control_id", ~texts["treated"])):
        pairs[column] = texts[side].groupby("key")["id"].agg("; ".join)
    design = Design(texts["key"].to_numpy(), texts["treated"].to_numpy())
    means = design.cell_means(scores[texts.index])
    return pairs, means[design.labels], means[~design.labels]


def compare(design: Design, values: Floats, settings: Inference, skewed: Skewed, *names: str) -> list[Row]:
    """The difference between mean cells, its interval and its two-sided permutation test. `names` seed them."""
    rng = partial(stream, settings.seed, *names)
    means = design.cell_means(values)
    difference = mean_difference(design.labels, means)
    labelled, exact = np.column_stack([means, design.labels]), design.arrangements <= settings.permutations
    relabellings = design.relabellings(settings.permutations, rng("permutation"))
    null = np.concatenate([mean_difference(labels, labelled) for labels in relabellings])
    tests = _two_sided(null[:, :-1], difference, exact, rounding(means))

    # The bootstrap allows for skew and unequal spreads. Otherwise pairs get the interval that agrees with their test.
    crossed = design.kind == "crossed"
    wanted = skewed | (not crossed and min(map(len, design.strata)) >= STEADY_BOOTSTRAP_CLUSTERS)
    limits, resampled = interval(design, means, settings.bootstraps, settings.confidence, rng("bootstrap"), wanted)
    methods = np.where(resampled, f"bootstrap-t ({settings.bootstraps:,} resamples)", "Student's t")
    if crossed:
        inverted = permutation_interval(difference, null[:, :-1], null[:, -1], exact, settings.confidence)
        use = ~resampled & np.isfinite(inverted + limits).all(axis=0)
        limits, methods = np.where(use, inverted, limits), np.where(use, "inverted permutation test", methods)

    rows: list[Row] = []
    for k, column in enumerate(means.T):
        row: Row = {"mean": column[design.labels].mean(), "control_mean": column[~design.labels].mean()}
        row["difference"] = difference[k]
        if np.ptp(values[:, k]) == 0:
            row["note"] = NOT_APPLICABLE + "every text has the same score"
        elif design.clusters == 1:
            row["note"] = ONE_PREMISE
        else:
            row |= tests[k].columns()
        if np.isfinite(limits[:, k]).all():
            row |= {"low": limits[0, k], "high": limits[1, k], "confidence": settings.confidence}
            row["interval"] = str(methods[k])
        rows.append(row)
    return rows


def _compare_pairs(
    cluster: Indices, treated: Floats, control: Floats, settings: Inference, skewed: Skewed, *names: str
) -> list[Row]:
    """Swapping a cluster's two cells flips the sign of its difference, so `compare` gives the sign-flip test."""
    design = Design(np.tile(cluster, 2), np.repeat([True, False], len(cluster)))
    values, differences = np.concatenate([treated, control]), treated - control
    rows = compare(design, values, settings, skewed, *names)
    means = design.cell_means(values)
    by_cluster = means[design.labels] - means[~design.labels]
    for k, (row, dz) in enumerate(zip(rows, cohens_dz(treated, control), strict=True)):
        row |= {"dz": dz, "positive": (differences[:, k] > 0).sum()}
        if "p" in row and by_cluster[:, k].any():
            row |= _signed_rank_test(by_cluster[:, k])
        row.setdefault("note", "the differences do not vary" if np.isnan(dz) else "")
    return rows


def _signed_rank_test(differences: Floats) -> Row:
    differences = differences[differences != 0]
    n = len(differences)
    w, p = wilcoxon(differences) if n > 1 else (0.0, 1.0)
    # scipy counts ties' arrangements only for 13 differences or fewer.
    exact = n <= (_EXACT_WILCOXON if len(np.unique(np.abs(differences))) == n else 13)
    text = str(PValue(p, 2**n, exact, w == 0)) if exact else f"{p:.3g} (normal approximation)"
    return {"wilcoxon_w": w, "wilcoxon_p": p, "wilcoxon_p_text": text}


def _two_sided(null: Floats, observed: Floats, exact: bool, tolerance: Floats) -> list[PValue]:
    return [
        PValue.from_null(column, value, exact=exact, sides=2, tolerance=slack)
        for column, value, slack in zip(null.T, observed, tolerance, strict=True)
    ]


def _refusals(reason: str, scores: Floats) -> list[Row]:
    return [{"note": NOT_APPLICABLE + reason} for _ in scores.T]
