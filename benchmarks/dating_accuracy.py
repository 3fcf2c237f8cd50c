"""The figures in docs/year.md. The whole model, intervals and percentiles included, is fitted without each author."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from periodlab.core.job import run_job
from periodlab.grammar.counts import Counts, read_counts
from periodlab.grammar.dating.examples import of_length, samples
from periodlab.grammar.dating.fit import author_folds, fit_dating
from periodlab.grammar.dating.model import LINE
from periodlab.layout import RESOURCES

# The model has curves for some of these lengths, and blends them for the others.
LENGTHS = (200, 300, 500, 1000, 1500, 3000, 5000, 8000, 20_000)
SAMPLE = "sample"
_PERIODS = [0, 1800, 1850, 1900, 1940, 1980, 9999]


def readings(human: Counts, pastiche: Counts, folds: int) -> pd.DataFrame:
    """A row for each excerpt and sample of the human texts, and for each excerpt of the pastiche under every fold."""
    own = samples(human)
    fold = author_folds(own, folds)
    cases = {str(length): of_length(human, length).true_to_length() for length in LENGTHS}
    cases = {name: each.select(each.whole) for name, each in cases.items()} | {SAMPLE: own}
    tables = []
    for number in range(folds):
        model = fit_dating(human.select(fold != number))
        for name, examples in cases.items():
            unseen = examples.select(fold[examples.text] == number)
            facts = {"length": name, "author": unseen.author, "published": unseen.year, "text": unseen.text}
            alone = model.read(unseen.rows[:, : human.all.shape[1]], unseen.whole)
            tables.append(pd.DataFrame(model.read(unseen.rows, unseen.whole) | facts | {"alone": alone["year"]}))
            if name != SAMPLE and pastiche.excerpts:
                tables.append(pd.DataFrame(model.read(pastiche.excerpts.of_length(int(name)).rows) | {"length": name}))
    return pd.concat(tables, ignore_index=True)


def summary(table: pd.DataFrame) -> pd.Series:
    """Authors weigh the same."""
    human = table.dropna(subset="author")
    measures = {
        "error": (human["year"] - human["published"]).abs(),
        "error_without_extras": (human["alone"] - human["published"]).abs(),
        "bias": human["year"] - human["published"],
        "width": human["year_high"] - human["year_low"],
        "held_%": 100 * human["published"].between(human["year_low"], human["year_high"]),
        "strange_%": 100 * (human["strangeness"] > LINE),
    }
    means = pd.DataFrame(measures).groupby(human["author"]).mean()
    return pd.Series({"texts": len(human), "authors": len(means)} | means.mean().to_dict())


def pastiche_auc(table: pd.DataFrame) -> float:
    """Against the texts of the nineteenth century."""
    table = table[table["author"].isna() | table["published"].between(1801, 1900)]
    made = table["author"].isna()
    return float(roc_auc_score(made, table["strangeness_ratio"])) if made.any() else np.nan


def main(reference: Path = RESOURCES / "reference", folds: int = 5, csv: Path = Path()) -> None:
    """Print accuracy by length, and by period for three lengths. `csv` takes every reading."""
    models = read_counts(RESOURCES / "large_models/counts.parquet")
    pastiche = models.select(models.texts["model"].str.contains("as Dickens|as Austen").to_numpy())
    with threadpool_limits(1):
        table = readings(read_counts(reference / "counts.parquet"), pastiche, folds)
    lengths = table.groupby("length", sort=False)
    print(lengths.apply(summary).round(1).assign(auc=lengths.apply(pastiche_auc).round(4)).to_string())
    for length in ("200", "1000", "20000", SAMPLE):
        own = lengths.get_group(length)
        print(length, own.groupby(pd.cut(own["published"], _PERIODS)).apply(summary).round(1).to_string(), sep="\n")
    if csv.name:
        table.to_csv(csv, index=False)


if __name__ == "__main__":
    run_job(main)
