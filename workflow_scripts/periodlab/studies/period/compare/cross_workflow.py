"""Does what separates the conditions in one workflow separate them in another?"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from periodlab.config.inference import Inference
from periodlab.core.job import Files, run_job
from periodlab.core.tables import NOT_APPLICABLE, Row, write_table
from periodlab.grammar.counts import Counts, read_counts
from periodlab.stats.accuracy import METRICS, auc, metrics, resampled_auc, resampled_metrics
from periodlab.stats.arrays import Flags, Floats, ratio, squares
from periodlab.stats.design import Design
from periodlab.stats.logistic import Logistic, fit_logistic, fit_resamples
from periodlab.stats.p_values import PValue, p_columns
from periodlab.studies.period.compare.contrasts import Contrast, by_condition, find_contrasts, gather

_FOLDS = 5
COLUMNS = [
    *("train", "test", "condition", "control", "features", "transductive", *METRICS),
    *(f"{metric}_{limit}" for metric in METRICS for limit in ("low", "high")),
    *(*p_columns(), "training_p", "auc_new_premises", "train_n", "test_n", "shared_premises"),
    *("confidence", "interval", "note"),
]


def training_weights(design: Design, labels: Flags) -> Floats:
    """Each text's weight under each row of cell labels: equal classes, equal cells within a class, n in all."""
    on_its_side = np.where(labels, design.n_treated, design.n_control)
    return np.asarray((len(design.cell) / (2 * on_its_side * design.sizes))[..., design.cell])


def recentre(x: Floats, like: Floats) -> Floats:
    """Give each feature the mean and SD that it has in `like`, which equals standardising both on their own."""
    spread = np.sqrt(np.nan_to_num(ratio(squares(like) / len(like), squares(x) / len(x))))
    return np.asarray((x - x.mean(axis=0)) * spread + like.mean(axis=0))


class Direction:
    """Scores one test workflow with each batch of models that is trained on another."""

    def __init__(self, train: Contrast, test: Contrast, rates: Floats, settings: Inference) -> None:
        self.train, self.test, self.settings = train, test, settings
        self.x, self.training_x = test.take(rates), train.take(rates)
        self.weights = 1 / test.design.sizes[test.design.cell]
        self.samples = test.design.resamples(settings.bootstraps, test.rng(settings.seed, "transfer test"))
        # For each test text, the training cell with its premise and condition, or -1.
        known, keys = (list(zip(each.texts["premise"], each.treated, strict=True)) for each in (train, test))
        cells = dict(zip(known, train.design.cell, strict=True))
        self.twin = np.array([cells.get(key, -1) if key[0] else -1 for key in keys])
        self.bootstrapped: list[Floats] = []
        self.null: list[Floats] = []
        self.joint_null: list[Floats] = []

    def add_bootstraps(self, models: Logistic) -> None:
        weights = next(self.samples)[:, self.test.design.cell] * self.weights
        self.bootstrapped.append(resampled_metrics(self.test.treated, models.margins(self.x), weights))

    def add_permutations(self, models: Logistic, labels: Flags) -> None:
        margins = models.margins(self.x)
        self.null.append(resampled_auc(self.test.treated, margins, self.weights))
        if (self.twin >= 0).any():
            # A shared premise could carry the label from one workflow to the other, so here it keeps carrying it.
            moved = np.where(self.twin >= 0, labels[:, self.twin], self.test.treated)
            self.joint_null.append(np.nan_to_num(resampled_auc(moved, margins, self.weights), nan=1.0))

    def auc_on_new_premises(self) -> float:
        """The mean AUC over folds of the test premises, each scored by a model that never saw them."""
        train, design = self.train, self.test.design
        folds = min(_FOLDS, design.n_treated, design.n_control)
        clusters = np.concatenate([design.cluster[stratum[:, 0]] for stratum in design.strata])
        held = (np.argsort(clusters) % folds)[design.cluster[design.cell]] == np.arange(folds)[:, None]
        premises = self.test.texts["premise"].to_numpy()
        kept = np.array([~train.texts["premise"].isin(set(premises[fold]) - {""}) for fold in held])
        weights, aucs = training_weights(train.design, train.design.labels), []
        for unseen, seen in zip(held, kept, strict=True):
            if len(set(train.treated[seen])) == len(set(self.test.treated[unseen])) == 2:
                (margins,) = fit_logistic(self.training_x, train.treated, seen * weights).margins(self.x)
                aucs.append(auc(self.test.treated, margins, unseen * self.weights))
        return float(np.mean(aucs)) if aucs else np.nan

    def rows(self, model: Logistic) -> list[Row]:
        """The metrics of the real model: on raw features, with tests and intervals, and on centred ones."""
        settings, train, test = self.settings, self.train, self.test
        raw = metrics(test.treated, model.margins(self.x)[0], self.weights)
        centred = metrics(test.treated, model.margins(recentre(self.x, self.training_x))[0], self.weights)
        shared = (set(train.texts["premise"]) & set(test.texts["premise"])) - {""}
        lone = " and ".join(each.workflow for each in (train, test) if each.caveat)
        notes = [f"rests on one premise under a condition in {lone}"] if lone else []
        if shared:
            notes.append("shared premises can raise the metrics; p and auc_new_premises allow for them")
        common = train.names | {"train": train.workflow, "test": test.workflow, "train_n": len(train.texts)}
        common |= {"test_n": len(test.texts), "shared_premises": len(shared), "note": "; ".join(notes)}

        exact = train.design.arrangements <= settings.permutations
        nulls = [np.concatenate(null) for null in (self.null, self.joint_null) if null]
        tests = [PValue.from_null(null, raw["auc"], exact=exact, sides=1) for null in nulls]
        inferred: Row = {"auc_new_premises": self.auc_on_new_premises() if shared else raw["auc"]}
        if train.design.clusters > 1:
            inferred |= max(tests, key=lambda each: each.p).columns() | {"training_p": tests[0].p}
        if self.bootstrapped:
            tail = (1 - settings.confidence) / 2
            limits = np.quantile(np.hstack(self.bootstrapped), [tail, 1 - tail], axis=1)
            for name, (low, high) in zip(METRICS, limits.T, strict=True):
                inferred |= {f"{name}_low": low, f"{name}_high": high}
            method = f"percentile ({settings.bootstraps:,} resamples)"
            inferred |= {"confidence": settings.confidence, "interval": method}
        return [
            common | {"features": "raw", "transductive": False} | raw | inferred,
            common | {"features": "centred", "transductive": True} | centred,
        ]


def transfer_from(train: Contrast, tests: Sequence[Contrast], rates: Floats, settings: Inference) -> list[Row]:
    """Every direction that starts at one workflow. Its models are fitted once, for all of them."""
    design, x = train.design, train.take(rates)
    weights = training_weights(design, design.labels)
    directions = [Direction(train, test, rates, settings) for test in tests]
    if resampled := [direction for direction in directions if not (train.caveat or direction.test.caveat)]:
        for times in design.resamples(settings.bootstraps, train.rng(settings.seed, "transfer training")):
            models = fit_resamples(x, train.treated, times[:, design.cell] * weights)
            for direction in resampled:
                direction.add_bootstraps(models)
    for labels in design.relabellings(settings.permutations, train.rng(settings.seed, "transfer labels")):
        # With equal classes the weights do not depend on the labels, and one scaler for all fits is much faster.
        moved = weights if design.n_treated == design.n_control else training_weights(design, labels)
        models = fit_resamples(x, labels[:, design.cell], moved)
        for direction in directions:
            direction.add_permutations(models, labels)
    model = fit_logistic(x, train.treated, weights)
    return list(chain.from_iterable(direction.rows(model) for direction in directions))


def transfer_table(counts: Counts, control: str, settings: Inference, threads: int) -> pd.DataFrame:
    rates = counts.rates()
    counted = np.isfinite(rates).all(axis=1)
    groups = by_condition([contrast.keeping(counted) for contrast in find_contrasts(counts.texts, control)])

    def obstacle(contrast: Contrast) -> str:
        if contrast.obstacle:
            return contrast.obstacle
        return "" if squares(contrast.take(rates)).any() else f"the features do not vary in {contrast.workflow}"

    usable = {name: [each for each in group if not obstacle(each)] for name, group in groups.items()}

    def rows(train: Contrast) -> list[Row]:
        tests = [test for test in usable[train.condition] if test is not train]
        if reason := obstacle(train) or ("" if tests else "no other workflow can be compared on these conditions"):
            return [train.names | {"train": train.workflow, "note": NOT_APPLICABLE + reason}]
        return transfer_from(train, tests, rates, settings)

    return pd.DataFrame(gather(rows, chain(*groups.values()), threads), columns=COLUMNS, dtype=object)


def transfer(counts: Path, tables: Files, control: str, settings: Inference, threads: int = 1) -> None:
    """Write transfer.csv."""
    write_table(tables.named("transfer"), transfer_table(read_counts(counts), control, settings, threads))


if __name__ == "__main__":
    run_job(transfer)
