"""What each condition did, and which of those results a reader should meet first."""

from dataclasses import dataclass
from statistics import median
from typing import Any

import pandas as pd

from periodlab.config.calibration import PRIMARY
from periodlab.core.tables import NOT_APPLICABLE
from periodlab.report.exhibits import rows
from periodlab.stats.verdicts import CLEAR

# With more workflows than this, sentences and figures summarise them rather than telling them apart.
FEW_WORKFLOWS = 4


@dataclass(frozen=True)
class Move:
    """One condition against the control: in one workflow, or on average over several."""

    workflows: tuple[str, ...]
    condition: str
    control: str
    # The row of effects.csv for each scale. An average has those of across_workflows.csv, with premises as the unit.
    scales: dict[str, dict[str, Any]]
    # The pairs, or for an average the workflows, and how many of them rose.
    parts: int
    rose: int
    # The difference in position under each other calibration.
    variants: list[float]

    @property
    def position(self) -> dict[str, Any]:
        return self.scales["position"]

    @property
    def verdict(self) -> str:
        return self.position["verdict"] or "untested"

    @property
    def clear(self) -> bool:
        return self.verdict in CLEAR

    @property
    def premises(self) -> int:
        return int(min(self.position["premises"], self.position["control_premises"]))

    def texts(self, scores: pd.DataFrame, *conditions: str) -> pd.DataFrame:
        """The scored texts under `conditions`, or else on both sides."""
        wanted = scores["condition"].isin(conditions or (self.condition, self.control))
        return scores[wanted & scores["workflow"].isin(self.workflows) & scores["position"].notna()]


@dataclass(frozen=True)
class Findings:
    # Each workflow's moves, the best attested first, and each condition's average over two or more.
    moves: list[Move]
    averages: list[Move]
    # Why any other comparison could not be made.
    refusals: list[str]

    @classmethod
    def read(cls, effects: pd.DataFrame, paired: pd.DataFrame, across: pd.DataFrame) -> "Findings":
        """From the tables of those names."""
        whole = paired[(paired["variant"] == PRIMARY) & (paired["scale"] == "position")].dropna(subset="pairs")
        pairs = {(row["workflow"], row["condition"]): (row["pairs"], row["positive"]) for row in rows(whole)}
        moves = [
            move
            for (workflow, condition), own in effects.groupby(["workflow", "condition"])
            for move in _move((str(workflow),), own, *pairs.get((workflow, condition), (0, 0)))
        ]
        moves.sort(key=lambda move: (not move.clear, -move.premises, -abs(move.position["difference"])))
        by_premise = across.assign(
            **{f"workflow_{name}": across[name] for name in ("low", "high", "p")},
            **{name: across[f"premise_{name}"] for name in ("low", "high", "p_holm", "p_holm_text")},
        )
        averages = []
        for condition, own in by_premise.groupby("condition"):
            parts = [move for move in moves if move.condition == condition]
            rose = sum(move.position["difference"] > 0 for move in parts)
            averages += _move(tuple(move.workflows[0] for move in parts), own, len(parts), rose)
        void = effects[
            (effects["variant"] == PRIMARY) & (effects["scale"] == "position") & effects["difference"].isna()
        ]
        notes = [row["note"].removeprefix(NOT_APPLICABLE) for row in rows(void) if row["workflow"]]
        return cls(moves, averages, notes)

    @property
    def lead(self) -> Move | None:
        """An average leads only if it speaks for its workflows, or they are of a size and none is clear alone."""
        for average in sorted(self.averages, key=lambda move: (not move.clear, -move.premises)):
            agreeing = sum(move.verdict == average.verdict for move in self.parts_of(average))
            if average.clear and 2 * agreeing > average.parts:
                return average
            sizes = [move.premises for move in self.parts_of(average)]
            if (
                not self.moves[0].clear
                and 2 * median(sizes) > max(sizes)
                and (average.clear or average.parts > FEW_WORKFLOWS)
            ):
                return average
        return self.moves[0] if self.moves else None

    def parts_of(self, lead: Move) -> list[Move]:
        return [move for move in self.moves if move.condition == lead.condition and move.workflows[0] in lead.workflows]


def _move(workflows: tuple[str, ...], table: pd.DataFrame, parts: float, rose: float) -> list[Move]:
    """A list, which is empty if nothing could be compared."""
    table = table.dropna(subset="difference")
    scales = {row["scale"]: row for row in rows(table[table["variant"] == PRIMARY])}
    if not (row := scales.get("position")):
        return []
    variants = table["difference"][(table["variant"] != PRIMARY) & (table["scale"] == "position")].tolist()
    return [Move(workflows, row["condition"], row["control"], scales, int(parts), int(rose), variants)]
