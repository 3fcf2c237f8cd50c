"""Place every text on the main scale and on each variant."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from periodlab.config.calibration import PRIMARY, Calibration, Variant, resolve
from periodlab.config.dating import SHIPPED
from periodlab.core.errors import UserError
from periodlab.core.files import atomic
from periodlab.core.job import Files, run_job
from periodlab.core.tables import NOT_APPLICABLE, write_table
from periodlab.corpus.manifest import LABEL
from periodlab.grammar.calibration.calibrate import Fitted, fit_scale
from periodlab.grammar.calibration.delta import delta_positions
from periodlab.grammar.calibration.sides import family, measurable
from periodlab.grammar.counts import Counts, read_counts
from periodlab.grammar.dating.columns import COLUMNS, NUMBERS, describe
from periodlab.grammar.dating.model import Dating
from periodlab.layout import locate
from periodlab.stats.accuracy import METRICS, auc
from periodlab.stats.arrays import rates
from periodlab.stats.scale import MIN_NARRATION, probability, rescale
from periodlab.studies.period.compare.populations import KEYS, keyed, population_means

_DESIGN = ["workflow", "condition", "pair", "premise", "replicate", "wording"]
_VARIANT_COLUMNS = ["variant", "id", "group", "author_key", *_DESIGN, "words", "side", "pas", "margin", "position"]
_PRIMARY_ONLY = ["delta", *NUMBERS, "repetition"]
_SCORE_COLUMNS = [
    *("id", "group", "author", "workflow", "condition", "pair", "words", "pas", "margin", "position", "low", "high"),
    *COLUMNS,
    *("delta", "distance", "outside", "dialogue", "side", "author_in_calibration", "pas_in_sample"),
    *("position_in_sample", "title", "published", "genre", "corpus", "premise", "replicate", "wording", "model"),
    *("author_key", "sampled_words", "whole"),
]
_SIZES = ["period_texts", "period_authors", "modern_texts", "modern_authors", "features"]
_CALIBRATION_COLUMNS = ["variant", "level", *METRICS, "delta_auc", "period", "modern", *_SIZES, "p", "p_text", "note"]
_DATED = ["year", "strangeness", "strangeness_ratio", "repetition"]
_MEANS = ["pas", "position", "pas_in_sample", "position_in_sample", "delta", "dialogue", "outside", *_DATED]


def score_texts(counts: Counts, fitted: Fitted) -> pd.DataFrame:
    """The calibration's own texts are scored out of fold, so that they can be compared with unseen ones."""
    scale, sides = fitted.scale, fitted.sides
    rows = getattr(counts, scale.part)
    in_sample, distances, side = scale.margin(rows), scale.distance(rows), np.full(len(rows), "", dtype=object)
    margins = in_sample.copy()
    margins[sides.rows], distances[sides.rows] = fitted.margins, fitted.distances
    side[sides.rows] = np.where(sides.period[sides.unit], "period", "modern")
    unset = dict.fromkeys({*_DESIGN, "model"} - set(counts.texts), "")
    return counts.texts.rename(columns={"year": "published"}).assign(
        **unset,
        pas=probability(margins),
        margin=margins,
        position=rescale(margins, scale.anchors),
        pas_in_sample=probability(in_sample),
        position_in_sample=rescale(in_sample, scale.anchors_in_sample),
        distance=distances,
        outside=distances > 1,
        side=side,
        author_in_calibration=counts.texts["author_key"].isin(sides.names),
    )


def _described(counts: Counts, fitted: Fitted, dating: Dating) -> pd.DataFrame:
    """Each text's own columns, with the year that it resembles in `year` and its manifest's in `published`."""
    texts = counts.texts.rename(columns={"year": "published"})
    return texts.assign(
        **describe(
            counts.with_extras(),
            fitted.scale,
            dating,
            whole=texts["whole"].to_numpy(bool),
            repetition=texts.get("repetition", np.nan),
            narration=counts.narration,
            sketches=list(texts.get("sketch", ())),
        )
    )


def _with_interval_and_delta(counts: Counts, fitted: Fitted, scores: pd.DataFrame) -> pd.DataFrame:
    scale = fitted.scale
    half = scale.half_width(getattr(counts, scale.part), scores["whole"].to_numpy(bool))
    words = [family(name) == "function_words" for name in counts.features]
    delta = delta_positions(rates(getattr(counts, scale.part))[:, words], fitted.sides, fitted.fold)
    return scores.assign(low=scores["position"] - half, high=scores["position"] + half, delta=delta)


def _validation_rows(fitted: Fitted, scores: pd.DataFrame, unscored: int) -> list[dict[str, Any]]:
    scale, sides = fitted.scale, fitted.sides
    notes = [f"{unscored} texts with under {MIN_NARRATION} words of narration have no score"] if unscored else []
    shared = {
        "period_texts": sides.period[sides.unit].sum(),
        "period_authors": sides.period.sum(),
        "modern_texts": (~sides.period[sides.unit]).sum(),
        "modern_authors": (~sides.period).sum(),
        "features": scale.used.sum(),
        **scale.record["separation"],
        "note": "; ".join(sides.notes + notes),
    }
    rows = {level: {"level": level} | values | shared for level, values in scale.record["validation"].items()}
    if "delta" in scores and scores["delta"].notna().any():
        rows["author"]["delta_auc"] = auc(sides.period, sides.unit_means(scores["delta"].to_numpy()[sides.rows]))
    return list(rows.values())


def _means(scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each population. A group that is only partly in the calibration has another for the part left out."""
    inside = scores["side"] != ""
    partly = scores[~inside & scores["group"].isin(scores["group"][inside])]
    tables = []
    for subset, texts in (("all", scores), ("left_out", partly)):
        sizes = keyed(texts).groupby(KEYS).agg(texts=("id", "size"), authors=("author_key", "nunique"))
        means = population_means(texts, texts.reindex(columns=_MEANS).to_numpy(float)).set_axis(_MEANS, axis=1)
        tables.append(means.join(sizes).assign(subset=subset, variant=scores["variant"].iloc[0]).reset_index())
    return pd.concat(tables)[["variant", *KEYS, "subset", "texts", "authors", *_MEANS]]


def place_tables(
    counts: Counts, calibration: Calibration, variants: list[Variant], dating: Path = SHIPPED
) -> dict[str, pd.DataFrame]:
    """The job's tables by name. A variant that cannot be fitted gives its reason, and the others go on.

    `dating` is the model of the year, by default the shipped one.
    """
    model = Dating.load(locate(dating))
    validation: list[dict[str, Any]] = []
    scored = {}
    for name, settings in resolve(calibration, variants).items():
        about = {"variant": name, "period": settings.period.title(), "modern": settings.modern.title()}
        try:
            fitted = fit_scale(counts, settings)
        except UserError as error:
            if name == PRIMARY:
                raise
            validation += [about | {"level": each, "note": f"{NOT_APPLICABLE}{error}"} for each in ("novel", "author")]
            continue
        scores, usable = score_texts(counts, fitted).assign(variant=name), measurable(counts, settings)
        if name == PRIMARY:
            described = _described(counts, fitted, model)
            scores = _with_interval_and_delta(counts, fitted, scores).assign(**described[list(COLUMNS)])
        validation += [about | row for row in _validation_rows(fitted, scores, int((~usable).sum()))]
        scored[name] = scores[usable]
    labels = [column for column in counts.texts.columns if column.startswith(LABEL)]
    return {
        # A text that the scale cannot score keeps its row, without numbers.
        "scores": described.join(scored[PRIMARY].drop(columns=described.columns))[[*_SCORE_COLUMNS, *labels]],
        "calibration": pd.DataFrame(validation, columns=_CALIBRATION_COLUMNS).astype(dict.fromkeys(_SIZES, "Int64")),
        "means": pd.concat(map(_means, scored.values()), ignore_index=True),
        "variant_scores": pd.concat(scored.values(), ignore_index=True)[[*_VARIANT_COLUMNS, *_PRIMARY_ONLY]],
        "backdrop": pd.DataFrame(model.backdrop()),
    }


def place(
    counts: Path, calibration: Calibration, variants: list[Variant], tables: Files, dating: Path = SHIPPED
) -> None:
    """Write scores.csv, calibration.csv, means.csv, backdrop.csv and variant_scores.parquet."""
    with threadpool_limits(1):
        results = place_tables(read_counts(counts), calibration, variants, dating)
    with atomic(tables.named("variant_scores")) as scratch:
        results.pop("variant_scores").to_parquet(scratch, index=False)
    for name, table in results.items():
        write_table(tables.named(name), table)


if __name__ == "__main__":
    run_job(place)
