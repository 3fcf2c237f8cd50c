"""The job that compares each condition's scores with the control's, for every calibration."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests

from periodlab.config.calibration import PRIMARY
from periodlab.config.inference import Inference
from periodlab.core.job import Files, run_job
from periodlab.core.tables import NOT_APPLICABLE, Row, write_table
from periodlab.stats.arrays import Flags, Floats
from periodlab.stats.p_values import p_columns
from periodlab.studies.period.compare.contrasts import Contrast, by_condition, find_contrasts, gather
from periodlab.studies.period.compare.effects import NO_PAIRS, across_workflows, effects, pair_scores, paired_effects
from periodlab.studies.period.compare.regression import RESULTS, regression

SCALES = ["position", "pas", "delta"]

_NAMES = ["variant", "workflow", "condition", "control", "scale"]
_DIFFERENCE = ["mean", "control_mean", "difference", "low", "high"]
_METHOD = ["confidence", "interval", "note"]
_WILCOXON = ["wilcoxon_w", "wilcoxon_p", "wilcoxon_p_text"]
_HOLM = ["p_holm", "p_holm_text"]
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
        *(*p_columns("premise_p"), "workflows", "positive", "premises", "control_premises", *_METHOD),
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
        self._wide = long.pivot(index="id", columns="variant", values=[*SCALES, "margin"]).loc[self.texts["id"]]
        self.outcomes = [
            (variant, scale)
            for variant in self.variants
            for scale in SCALES
            if scale != "delta" or self._wide[scale, variant].notna().any()
        ]

    def column(self, variant: str, scale: str) -> Floats:
        return self._wide[scale, variant].to_numpy(np.float64)

    def each_outcome(self, analyse: Callable[[Flags, Floats], list[Row]]) -> list[Row]:
        """Analyse together the outcomes that the same texts have: a text that is all speech has no narration score."""
        values = np.column_stack([self.column(*outcome) for outcome in self.outcomes])
        groups: dict[bytes, list[int]] = {}
        for k, column in enumerate(values.T):
            groups.setdefault(np.isfinite(column).tobytes(), []).append(k)
        rows = {
            k: row
            for group in groups.values()
            for k, row in zip(group, analyse(np.isfinite(values[:, group[0]]), values[:, group]), strict=True)
        }
        for k, (variant, scale) in enumerate(self.outcomes):
            rows[k] |= {"variant": variant, "scale": scale}
            if scale == "pas" and "low" in rows[k]:
                # No two probabilities differ by more than 1.
                rows[k]["low"], rows[k]["high"] = np.clip(np.array([rows[k]["low"], rows[k]["high"]]), -1, 1)
        return [rows[k] for k in sorted(rows)]


def comparison_tables(long: pd.DataFrame, control: str, settings: Inference, threads: int) -> dict[str, pd.DataFrame]:
    """The tables of COLUMNS, from a row for each variant and text."""
    scores = Scores(long)
    contrasts = find_contrasts(scores.texts, control)
    words = scores.texts["words"].to_numpy(np.float64)

    def within(analyse: Callable[[Contrast, Floats, Inference], list[Row]]) -> list[Row]:
        def rows(contrast: Contrast) -> list[Row]:
            found = scores.each_outcome(lambda kept, values: analyse(contrast.keeping(kept), values, settings))
            return [contrast.names | row for row in found]

        return _with_holm(gather(rows, contrasts, threads))

    def across(item: tuple[str, list[Contrast]]) -> list[Row]:
        condition, own = item
        found = scores.each_outcome(lambda kept, values: across_workflows(_keeping(own, kept), values, settings))
        return [{"condition": condition, "control": control} | row for row in found]

    def regress(variant: str) -> list[Row]:
        margins = scores.column(variant, "margin")
        found = regression(_keeping(contrasts, np.isfinite(margins)), margins, words, settings.confidence)
        return [{"variant": variant} | row for row in found]

    rows = {
        "effects": within(effects),
        "paired": within(paired_effects),
        "across_workflows": gather(across, by_condition(contrasts).items(), threads),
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


def _with_holm(rows: list[Row]) -> list[Row]:
    """On each scale, the family is the primary calibration's contrasts that could be tested."""
    for scale in SCALES:
        family = [row for row in rows if row["variant"] == PRIMARY and row["scale"] == scale and "p" in row]
        adjusted = multipletests([row["p"] for row in family], method="holm")[1] if family else []
        for row, p in zip(family, adjusted, strict=True):
            bound = "≤ " if row["p_floor"] and not row["p_exact"] else ""
            row |= {"p_holm": p, "p_holm_text": f"{bound}{p:.3g} (family of {len(family)})"}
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
