"""OLS of logit PAS, which is the margin, on condition x workflow + log words."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.linalg import null_space
from scipy.special import stdtr, stdtrit
from statsmodels.regression.linear_model import OLS

from periodlab.core.tables import NOT_APPLICABLE, Row
from periodlab.stats.arrays import Floats, Indices
from periodlab.stats.design import rounding
from periodlab.studies.period.compare.contrasts import Contrast, premise_clusters

RESULTS = ["se", "low", "high", "p"]


def robust_errors(x: Floats, y: Floats, sums: Floats, cluster: Indices | None = None) -> Floats:
    """statsmodels' standard error of each of `sums @ coefficients`: HC3 or, given clusters, CR3.

    Both leave out one text or cluster at a time, so statsmodels fails if a part of the model rests on one alone.
    Such parts are taken out first, which changes no other error, and a sum that needs one of them is NaN.
    """
    q, r = np.linalg.qr(x)
    sums = np.linalg.solve(r.T, sums.T).T
    members = np.arange(len(y))[:, None] if cluster is None else [cluster == each for each in np.unique(cluster)]
    # In an orthonormal basis, a direction lies wholly within a cluster if its singular value there is 1.
    parts = (np.linalg.svd(q[rows], full_matrices=False) for rows in members)
    alone = np.vstack([part.Vh[part.S**2 > 1 - 1e-9] for part in parts])
    known = (np.abs(alone @ sums.T) <= 1e-7 * np.linalg.norm(sums, axis=1)).all(axis=0)
    if not known.any():
        return np.full(len(sums), np.nan)
    rest = null_space(alone)
    options = {} if cluster is None else {"groups": cluster, "use_correction": False}
    fit = OLS(y, q @ rest, hasconst=False).fit(cov_type="cluster-crv3" if options else "HC3", cov_kwds=options)
    variance = np.diag(fit.cov_params(r_matrix=sums @ rest))
    # What is this small beside the largest variance is rounding error.
    variance = np.where(variance > 1e-14 * fit.cov_params().max() * (sums**2).sum(axis=1), variance, 0)
    return np.where(known, np.sqrt(variance), np.nan)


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

    fit, noise = OLS(y, x, hasconst=True).fit(), 1e3 * rounding(y)
    if np.abs(fit.resid).max() <= noise:
        return [{"note": NOT_APPLICABLE + "the terms fit the scores exactly: too few texts, or constant scores"}]
    sums = np.array([weights[: x.shape[1]] for _, weights in terms])
    hc3, cr3 = robust_errors(x, y, sums), robust_errors(x, y, sums, cluster)

    rows: list[Row] = []
    for (names, weights), estimate, se, clustered_se in zip(terms, sums @ fit.params, hc3, cr3, strict=True):
        # A term has only the clusters of its own cells behind it, however many the other workflows have.
        premises = len(np.unique(cluster if weights[-1] else cluster[weights[cell] != 0]))
        row = names | {"estimate": estimate, "n": len(y), "premises": premises, "note": ""}
        if se > noise:
            row |= _test("hc3", estimate, se, np.inf, confidence)
        if clustered_se > noise and premises > 1:
            row |= _test("clustered", estimate, clustered_se, premises - 1, confidence)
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


def _test(kind: str, estimate: float, se: float, freedom: float, confidence: float) -> Row:
    """Student's interval and two-sided p, which on endless degrees of freedom are the normal distribution's."""
    reach = se * stdtrit(freedom, (1 + confidence) / 2)
    results = (se, estimate - reach, estimate + reach, 2 * stdtr(freedom, -abs(estimate / se)))
    return {f"{kind}_{name}": value for name, value in zip(RESULTS, results, strict=True)}
