"""OLS of logit PAS, which is the margin, on condition x workflow + log words."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from periodlab.core.tables import NOT_APPLICABLE, Row
from periodlab.stats.arrays import Floats, Indices
from periodlab.stats.design import rounding
from periodlab.studies.period.compare.contrasts import Contrast, premise_clusters

RESULTS = ["se", "low", "high", "p"]


def jackknife_se(q: Floats, residuals: Floats, cluster: Indices, combinations: Floats) -> Floats:
    """The root of the summed squared changes in each row of `combinations @ q.T @ y` when a cluster is left out.

    `q` is an orthonormal basis of the regressors. This is HC3 when every text is its own cluster, and CR3 otherwise.
    NaN where the estimate does not exist without some cluster.
    """
    variance = np.zeros(len(combinations))
    order, sizes = np.argsort(cluster, kind="stable"), np.bincount(cluster)
    for size in np.unique(sizes):
        rows = order[sizes[cluster[order]] == size].reshape(-1, size)
        left, roots, right = np.linalg.svd(q[rows], full_matrices=False)
        loadings = right @ combinations.T
        # Leverage 1: nothing outside the cluster informs this direction.
        alone = roots**2 > 1 - 1e-9
        pull = np.einsum("gik,gi->gk", left, residuals[rows]) * roots / np.where(alone, np.inf, 1 - roots**2)
        variance += (np.einsum("gk,gkt->gt", pull, loadings) ** 2).sum(axis=0)
        variance[(np.abs(loadings[alone]) > 1e-7 * np.linalg.norm(combinations, axis=1)).any(axis=0)] = np.nan
    return np.sqrt(variance)


def regression(contrasts: Sequence[Contrast], margins: Floats, words: Floats, confidence: float) -> list[Row]:
    """A row for each term, over the workflows that have the control and another condition."""
    usable = [contrast for contrast in contrasts if not contrast.obstacle]
    if not usable:
        return [{"note": NOT_APPLICABLE + contrasts[0].obstacle}]
    texts = pd.concat([contrast.texts for contrast in usable]).drop_duplicates("id").sort_values("id")
    y, length, cluster = margins[texts.index], np.log(words[texts.index]), premise_clusters(texts)
    cell, cells = pd.MultiIndex.from_frame(texts[["workflow", "condition"]]).factorize(sort=True)
    # With an indicator for each cell, every term of the treatment coding is a sum of coefficients.
    x = np.column_stack([np.eye(len(cells))[cell], length])
    unit = np.eye(x.shape[1])
    terms = _terms(usable, dict(zip(cells, unit, strict=False)))
    if any(np.ptp(length[cell == k]) for k in range(len(cells))):
        terms.append(({"term": "log_words"}, unit[-1]))
        absent: list[Row] = []
    else:
        x = x[:, :-1]
        absent = [{"term": "log_words", "note": NOT_APPLICABLE + "length does not vary within any condition"}]

    q, r = np.linalg.qr(x)
    residuals = y - q @ (q.T @ y)
    noise = 1e3 * rounding(y)
    if np.abs(residuals).max() <= noise:
        return [{"note": NOT_APPLICABLE + "the terms fit the scores exactly: too few texts, or constant scores"}]
    sums = np.array([weights[: x.shape[1]] for _, weights in terms])
    combinations = np.linalg.solve(r.T, sums.T).T
    estimates = combinations @ (q.T @ y)
    hc3, cr3 = (jackknife_se(q, residuals, groups, combinations) for groups in (np.arange(len(y)), cluster))

    rows: list[Row] = []
    level = (1 + confidence) / 2
    for (names, weights), estimate, se, clustered_se in zip(terms, estimates, hc3, cr3, strict=True):
        # A term has only the clusters of its own cells behind it, however many the other workflows have.
        premises = len(np.unique(cluster if weights[-1] else cluster[weights[cell] != 0]))
        row = names | {"estimate": estimate, "n": len(y), "premises": premises, "note": ""}
        if se > noise:
            row |= _test("hc3", estimate, se, ndtri(level), ndtr(-abs(estimate / se)))
        if clustered_se > noise and premises > 1:
            tail = stdtr(premises - 1, -abs(estimate / clustered_se))
            row |= _test("clustered", estimate, clustered_se, stdtrit(premises - 1, level), tail)
        else:
            cause = "does not vary" if clustered_se <= noise and premises > 1 else "rests on one premise"
            row["note"] = f"{NOT_APPLICABLE}this term {cause}, so it has no {'clustered ' if se > noise else ''}error"
        rows.append(row)
    return rows + absent


def _terms(contrasts: Sequence[Contrast], cell: dict[tuple[str, str], Floats]) -> list[tuple[Row, Floats]]:
    """Treatment coding against the control and the first workflow, then each workflow's own effect."""
    control = contrasts[0].control
    first, *others = dict.fromkeys(contrast.workflow for contrast in contrasts)
    terms: list[tuple[Row, Floats]] = [({"term": "intercept", "workflow": first}, cell[first, control])]
    terms += [
        ({"term": "workflow", "workflow": name, "reference": first}, cell[name, control] - cell[first, control])
        for name in others
    ]
    effects = [(each, cell[each.workflow, each.condition] - cell[each.workflow, control]) for each in contrasts]
    references: dict[str, tuple[str, Floats]] = {}
    for contrast, effect in effects:
        reference, base = references.setdefault(contrast.condition, (contrast.workflow, effect))
        if reference == contrast.workflow:
            terms.append(({"term": "condition", **contrast.names}, effect))
        else:
            terms.append(({"term": "interaction", **contrast.names, "reference": reference}, effect - base))
    return terms + [({"term": "effect", **contrast.names}, effect) for contrast, effect in effects]


def _test(kind: str, estimate: float, se: float, critical: float, tail: float) -> Row:
    results = (se, estimate - critical * se, estimate + critical * se, 2 * tail)
    return {f"{kind}_{name}": value for name, value in zip(RESULTS, results, strict=True)}
