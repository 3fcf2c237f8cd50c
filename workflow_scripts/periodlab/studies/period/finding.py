"""What the comparisons of conditions allow one to say."""

from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from periodlab.config.calibration import PRIMARY
from periodlab.core.tables import NOT_APPLICABLE
from periodlab.report.exhibits import rows

# With fewer premises or shorter texts than these, a study is called a demonstration.
FEW_PREMISES = 10
SHORT_WORDS = 2000

# `too_few`: no outcome could have been significant. `one_premise`: the premise cannot be told from the condition.
Verdict = Literal["toward", "away", "unclear", "too_few", "one_premise", "not_applicable"]


def verdict(row: dict[str, Any], alpha: float, test: str = "p", adjusted: str = "p") -> Verdict:
    if row["difference"] is None:
        return "not_applicable"
    if "on one premise" in row["note"]:
        return "one_premise"
    if row[test] is None:
        return "not_applicable"
    if row[adjusted] < alpha:
        return "toward" if row["difference"] > 0 else "away"
    # A two-sided test of so many arrangements gives no less than 2 / arrangements.
    return "too_few" if row[f"{test}_exact"] and 2 / row[f"{test}_resamples"] >= alpha else "unclear"


@dataclass(frozen=True)
class Finding:
    """One condition against the control."""

    condition: str
    # Rows of effects.csv with a `verdict`, the largest difference first; and those with nothing to compare.
    workflows: list[dict[str, Any]]
    refused: list[dict[str, Any]]
    # The one workflow's row or, for several, the row of across_workflows.csv.
    overall: dict[str, Any] | None
    verdict: Verdict
    # Whether workflows that were not tried can be expected to move the same way.
    general: bool
    # The overall difference under each other calibration.
    variants: list[float]

    def count(self, kind: Verdict) -> int:
        return sum(row["verdict"] == kind for row in self.workflows)


def findings(effects: pd.DataFrame, across: pd.DataFrame, confidence: float) -> list[Finding]:
    alpha = round(1 - confidence, 9)
    effects, across = (table[table["scale"] == "position"] for table in (effects, across))
    return [
        _finding(str(condition), own, across[across["condition"] == condition], alpha)
        for condition, own in effects.groupby("condition")
    ]


def _finding(condition: str, effects: pd.DataFrame, across: pd.DataFrame, alpha: float) -> Finding:
    primary = rows(effects[effects["variant"] == PRIMARY].sort_values("difference", ascending=False, kind="stable"))
    for row in primary:
        row |= {"verdict": verdict(row, alpha, adjusted="p_holm"), "reason": row["note"].removeprefix(NOT_APPLICABLE)}
    compared = [row for row in primary if row["difference"] is not None]
    refused = [row for row in primary if row["difference"] is None]
    if not compared:
        return Finding(condition, [], refused, None, "not_applicable", False, [])
    if len(compared) == 1:
        overall, kind, general, source = compared[0], compared[0]["verdict"], False, effects
    else:
        overall, source = rows(across[across["variant"] == PRIMARY])[0], across
        kind = verdict(overall, alpha, "premise_p", "premise_p")
        general = kind in ("toward", "away") and verdict(overall, alpha) == kind
    variants = source.loc[source["variant"] != PRIMARY, "difference"].dropna().tolist()
    return Finding(condition, compared, refused, overall, kind, general, variants)


def size(scores: pd.DataFrame, found: list[Finding]) -> dict[str, Any]:
    """How much was written under the conditions, and whether that is too little to conclude from."""
    texts = scores.dropna(subset=["workflow", "condition", "position"])
    premises = [min(row["premises"], row["control_premises"]) for item in found for row in item.workflows]
    return {
        "texts": len(texts),
        "workflows": texts["workflow"].nunique(),
        "words": texts["words"].sum(),
        "median_words": texts["words"].median(),
        "premises": max(premises, default=0),
        "few": bool(premises) and max(premises) < FEW_PREMISES,
        "short": bool(texts["words"].median() < SHORT_WORDS),
    }
