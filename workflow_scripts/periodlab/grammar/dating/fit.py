"""The job that fits the model of the year and strangeness, and sets its intervals and percentiles on unseen authors."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from periodlab.config.dating import MIN_AUTHORS, Refit, require_dated_authors
from periodlab.core.errors import UserError
from periodlab.core.job import run_job
from periodlab.corpus.listing.authors import require_known_authors
from periodlab.corpus.text.duplicates import SKETCH_SIZE
from periodlab.grammar.counts import Counts, read_counts
from periodlab.grammar.dating.curves import likeliest_year, shortfalls
from periodlab.grammar.dating.examples import Examples, every_length, samples
from periodlab.grammar.dating.model import LINE, NUMBERS, Dating
from periodlab.grammar.dating.regression import fit_curves
from periodlab.stats.arrays import Floats, Indices

FOLDS = 10
# The years are covered by this many bumps, or by one for every so many authors if that is fewer.
BUMPS, _AUTHORS_PER_BUMP = 12, 10
_MIN_SPAN = 20
_MAX_SPAN = 1000


def author_folds(own: Examples, folds: int) -> Indices:
    """Each text's fold. Authors are dealt out in order of year, so that every fold has every period."""
    years = np.bincount(own.author, own.year) / np.bincount(own.author)
    return np.asarray((np.argsort(np.argsort(years, kind="stable")) % folds)[own.author])


def fit_dating(counts: Counts) -> Dating:
    """Every text must have a year. Raises UserError where the texts cannot support a model."""
    counts = counts.take(np.argsort(counts.texts["id"].to_numpy()))
    own, examples = samples(counts), every_length(counts)
    require_dated_authors(authors := int(own.author.max()) + 1)
    if not examples:
        raise UserError(f"period.dating needs texts of about one length by {MIN_AUTHORS} authors; add longer texts")
    first, last = float(own.year.min()), float(own.year.max())
    if not _MIN_SPAN <= last - first <= _MAX_SPAN:
        raise UserError(
            f"period.dating has books of {first:.0f} to {last:.0f}, and needs a span of {_MIN_SPAN} to {_MAX_SPAN:,} "
            "years; check the manifest's years"
        )
    years, margin = np.arange(first, last + 1), (last - first) / 30
    centres = np.linspace(first - margin, last + margin, min(BUMPS, authors // _AUTHORS_PER_BUMP))

    def fitted(training: list[Examples]) -> Dating:
        norms, listed, extended = fit_curves(training, centres, len(counts.features))
        curves = [listed, extended] if extended else [listed]
        return Dating(counts.method, counts.features, norms, curves, np.zeros(0), np.zeros(0), years, {})

    fold = author_folds(own, FOLDS)
    models = [fitted([each.select(fold[each.text] != number) for each in examples]) for number in range(FOLDS)]
    cuts, percentiles = zip(*(_standards(each.true_to_length(), models, fold) for each in examples), strict=True)
    cut, percentile = np.stack(cuts, axis=-1), np.stack(percentiles, axis=1)

    held_out = [
        pd.DataFrame(replace(model, cuts=cut, percentiles=percentile).read(own.rows[at], own.whole[at]), at)
        for number, model in enumerate(models)
        for at in [np.flatnonzero(fold == number)]
    ]
    return replace(fitted(examples), cuts=cut, percentiles=percentile, novels=_novels(counts, pd.concat(held_out)))


def _standards(examples: Examples, models: list[Dating], fold: Indices) -> tuple[Floats, Floats]:
    """The cuts and percentiles of one length, from the model that never saw each row's author."""
    falls, distances = np.zeros((len(models[0].curves), len(examples.rows))), np.zeros(len(examples.rows))
    for number, model in enumerate(models):
        at = np.flatnonzero(fold[examples.text] == number)
        true = np.searchsorted(model.years, examples.year[at])
        for index, curves in enumerate(model.curves):
            log_likelihood = curves.log_likelihood(examples.rows[at], model.years)
            falls[index, at] = shortfalls(log_likelihood)[np.arange(len(at)), true]
        distances[at] = model.norms.departure(examples.rows[at], likeliest_year(log_likelihood, model.years))[0]

    cuts, percentiles = [], []
    for kind in (~examples.whole, examples.whole):
        # A sample varies less than continuous prose. Where one kind is scarce, the other stands for it.
        keep = kind if examples.select(kind).enough else np.ones_like(kind)
        weights = examples.select(keep).weights
        cuts.append(np.quantile(falls[:, keep], LINE / 100, axis=1, weights=weights, method="inverted_cdf"))
        levels = np.linspace(0, 1, 101)
        percentiles.append(np.log(np.quantile(distances[keep], levels, weights=weights, method="inverted_cdf")))
    return np.stack(cuts, axis=1), np.array(percentiles)


def _novels(counts: Counts, held_out: pd.DataFrame) -> dict[str, np.ndarray]:
    texts = counts.texts.rename(columns={"year": "published"}).join(held_out)
    words = ("id", "title", "author", "group", "strange_features")
    sketches = [[*sketch, *[-1] * (SKETCH_SIZE - len(sketch))] for sketch in texts["sketch"]]
    return {
        **{name: texts[name].to_numpy(str) for name in words},
        **{name: texts[name].to_numpy(float) for name in NUMBERS},
        "published": texts["published"].to_numpy(int),
        "rates": counts.rates(),
        "sketch": np.array(sketches, np.int64),
    }


def fit(counts: Path, model: Path, refit: Refit | None = None) -> None:
    """Fit on the dated human texts of the groups in `refit`, or of every group."""
    everything = read_counts(counts)
    texts = everything.texts
    members = ~everything.generated() & (texts["group"].isin(refit.groups).to_numpy() if refit else True)
    dated = everything.select(members & texts["year"].notna().to_numpy())
    require_dated_authors(dated.texts["author_key"].nunique())
    for note in require_known_authors("dating", dated.texts["id"].tolist(), dated.texts["author"].tolist()):
        print(f"Dating: {note}")
    # BLAS rounds differently on different numbers of threads.
    with threadpool_limits(1):
        fitted = fit_dating(dated)
    fitted.save(model)
    novels, weights = fitted.novels, 1 / dated.texts.groupby("author_key")["id"].transform("size")
    weights = weights.set_axis(dated.texts["id"])[novels["id"]].where(np.isfinite(novels["year"]), 0)
    guesses = (np.nan_to_num(novels["year"]), np.median(novels["published"]))
    error, constant = (np.average(np.abs(guess - novels["published"]), weights=weights) for guess in guesses)
    print(
        f"Dating: {len(weights)} of {members.sum()} texts have a year. For an unseen author it is off by "
        f"{error:.0f} years on average, and a constant guess by {constant:.0f}"
    )


if __name__ == "__main__":
    run_job(fit)
