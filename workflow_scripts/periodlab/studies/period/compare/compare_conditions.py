"""The job that compares each condition's scores with the control's, for every calibration."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from periodlab.config.calibration import PRIMARY
from periodlab.config.inference import Inference
from periodlab.core.job import Files, run_job
from periodlab.core.tables import NOT_APPLICABLE, Row, write_table
from periodlab.stats.arrays import Flags, Floats
from periodlab.stats.holm import holm
from periodlab.stats.p_values import p_columns
from periodlab.stats.verdicts import verdict
from periodlab.studies.period.compare.contrasts import Contrast, by_condition, find_contrasts, gather
from periodlab.studies.period.compare.effects import NO_PAIRS, across_workflows, effects, pair_scores, paired_effects
from periodlab.studies.period.compare.regression import RESULTS, regression

# Every calibration has the first two, and the main one may have the others.
SCALES = ["position", "pas", "delta", "year", "strangeness_ratio"]

_NAMES = ["variant", "workflow", "condition", "control", "scale"]
_DIFFERENCE = ["mean", "control_mean", "difference", "low", "high"]
_METHOD = ["confidence", "interval", "note"]
_WILCOXON = ["wilcoxon_w", "wilcoxon_p", "wilcoxon_p_text"]
_HOLM = ["p_holm", "p_holm_text", "comparisons", "verdict"]
COLUMNS = {
    "effects": [
        *(*_NAMES, "hedges_g", "cliffs_delta", *_DIFFERENCE, *p_columns(), *_HOLM),
        *("n", "control_n", "premises", "control_premises", "design", *_METHOD),
    ],
    "paired": [
        *(*_NAMES, "dz", *_DIFFERENCE, *p_columns(), *_HOLM, *_WILCOXON),
        *("pairs", "positive", "premises", "unpaired_texts", *_METHOD),
    ],
    "across_workflows": [
        *("variant", "condition", "control", "scale", "dz", *_DIFFERENCE, *p_columns(), *_WILCOXON),
        *("premise_low", "premise_high", *p_columns("premise_p"), "premise_p_holm", "premise_p_holm_text"),
        *("comparisons", "verdict", "workflows", "positive", "premises", "control_premises", *_METHOD),
    ],
    "pairs": [*_NAMES, "pair", "premise", "id", "control_id", "score", "control_score", "difference", "note"],
    "regression": [
        *("variant", "term", "workflow", "condition", "control", "reference", "estimate"),
        *(f"{kind}_{result}" for kind in ("hc3", "clustered") for result in RESULTS),
        *("n", "premises", "note"),
    ],
}


class Scores:
    """variant_scores.parquet, as a row for each text and a column for each variant and scale."""

    def __init__(self, long: pd.DataFrame) -> None:
        self.texts = long.drop_duplicates("id").sort_values("id")
        self.variants = sorted(long["variant"].unique(), key=lambda name: name != PRIMARY)
        long = long.assign(**dict.fromkeys(set(SCALES) - set(long), np.nan))
        self._wide = long.pivot(index="id", columns="variant", values=[*SCALES, "margin"]).loc[self.texts["id"]]
        self.outcomes = [
            (variant, scale)
            for variant in self.variants
            for scale in SCALES
            if scale in SCALES[:2] or self._wide[scale, variant].notna().any()
        ]

    def column(self, variant: str, scale: str) -> Floats:
        return self._wide[scale, variant].to_numpy(np.float64)

    def each_outcome(self, analyse: Callable[[Flags, Floats, Flags], list[Row]]) -> list[Row]:
        """Analyse together the outcomes that the same texts have: a text that is all speech has no narration score."""
        values = np.column_stack([self.column(*outcome) for outcome in self.outcomes])
        groups: dict[bytes, list[int]] = {}
        for k, column in enumerate(values.T):
            groups.setdefault(np.isfinite(column).tobytes(), []).append(k)
        skewed, rows = np.array([scale == "pas" for _, scale in self.outcomes]), dict[int, Row]()
        for group in groups.values():
            found = analyse(np.isfinite(values[:, group[0]]), values[:, group], skewed[group])
            rows.update(zip(group, found, strict=True))
        for k, (variant, scale) in enumerate(self.outcomes):
            rows[k] |= {"variant": variant, "scale": scale}
            if scale == "pas" and "low" in rows[k]:
                # No two probabilities differ by more than 1.
                rows[k]["low"], rows[k]["high"] = np.clip(np.array([rows[k]["low"], rows[k]["high"]]), -1, 1)
        return [rows[k] for k in sorted(rows)]


def comparison_tables(
    long: pd.DataFrame, control: str, settings: Inference, threads: int, pending: int = 0
) -> dict[str, pd.DataFrame]:
    """The tables of COLUMNS, from a row for each variant and text. Holm allows for `pending` contrasts besides."""
    scores = Scores(long)
    contrasts = find_contrasts(scores.texts, control)
    words = scores.texts["words"].to_numpy(np.float64)

    def within(analyse: Callable[[Contrast, Floats, Inference, Flags], list[Row]]) -> list[Row]:
        def rows(contrast: Contrast) -> list[Row]:
            found = scores.each_outcome(lambda kept, x, skewed: analyse(contrast.keeping(kept), x, settings, skewed))
            return [contrast.names | row for row in found]

        return _judged(gather(rows, contrasts, threads), settings.confidence, pending=pending)

    def across(item: tuple[str, list[Contrast]]) -> list[Row]:
        condition, own = item
        found = scores.each_outcome(lambda kept, x, skewed: across_workflows(_keeping(own, kept), x, settings, skewed))
        return [{"condition": condition, "control": control} | row for row in found]

    def regress(variant: str) -> list[Row]:
        margins = scores.column(variant, "margin")
        found = regression(_keeping(contrasts, np.isfinite(margins)), margins, words, settings.confidence)
        return [{"variant": variant} | row for row in found]

    rows = {
        "effects": within(effects),
        "paired": within(paired_effects),
        "across_workflows": _judged(
            gather(across, by_condition(contrasts).items(), threads), settings.confidence, "premise_"
        ),
        "pairs": _pairs(contrasts, scores),
        "regression": gather(regress, scores.variants, threads),
    }
    order = {variant: rank for rank, variant in enumerate(scores.variants)}
    return {
        name: pd.DataFrame(sorted(rows[name], key=lambda row: order[row["variant"]]), columns=columns, dtype=object)
        for name, columns in COLUMNS.items()
    }


def _keeping(contrasts: Sequence[Contrast], kept: Flags) -> list[Contrast]:
    return [contrast.keeping(kept) for contrast in contrasts]


def _judged(rows: list[dict[str, Any]], confidence: float, prefix: str = "", pending: int = 0) -> list[Row]:
    """Add Holm's p and a verdict. On each scale, the family is the primary calibration's tested contrasts."""
    p = f"{prefix}p"
    for scale in SCALES:
        primary = [row for row in rows if row["variant"] == PRIMARY and row["scale"] == scale]
        family = [row for row in primary if p in row]
        floors = np.array([2 / (row[f"{p}_resamples"] + (not row[f"{p}_exact"])) for row in family])
        size = len(family) + pending
        for row, adjusted, least in zip(
            family, *holm(np.array([row[p] for row in family]), floors, pending), strict=True
        ):
            bound = "≤ " if pending or (row[f"{p}_floor"] and not row[f"{p}_exact"]) else ""
            row |= {f"{p}_holm": adjusted, f"{p}_holm_text": f"{bound}{adjusted:.3g} (family of {size})"}
            low, high = (row.get(prefix + end, np.nan) for end in ("low", "high"))
            row |= {"comparisons": size, "verdict": verdict(row["difference"], low, high, adjusted, confidence, least)}
        for row in primary:
            if "on one premise" in row["note"]:
                row["verdict"] = "one_premise"
    return rows


def _pairs(contrasts: Sequence[Contrast], scores: Scores) -> list[Row]:
    scales = [scale for variant, scale in scores.outcomes if variant == PRIMARY]
    values = np.column_stack([scores.column(PRIMARY, scale) for scale in scales])
    rows: list[Row] = []
    for contrast in _keeping(contrasts, np.isfinite(values[:, 0])):
        if contrast.obstacle:
            continue
        pairs, treated, control = pair_scores(contrast, values)
        for scale, score, base in zip(scales, treated.T, control.T, strict=True):
            table = pairs.assign(variant=PRIMARY, scale=scale, score=score, control_score=base, difference=score - base)
            rows += [contrast.names | dict(zip(table.columns, row, strict=True)) for row in table.to_numpy()]
    return rows or [{"variant": PRIMARY, "note": NOT_APPLICABLE + NO_PAIRS}]


def compare_conditions(scores: Path, tables: Files, control: str, settings: Inference, threads: int = 1) -> None:
    """Write effects, paired, pairs, across_workflows and regression .csv from variant_scores.parquet."""
    for name, table in comparison_tables(pd.read_parquet(scores), control, settings, threads).items():
        write_table(tables.named(name), table)


if __name__ == "__main__":
    run_job(compare_conditions)
