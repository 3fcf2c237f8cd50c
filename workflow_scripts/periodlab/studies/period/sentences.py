"""The findings in plain words. The terminal and the report are given the same sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from periodlab.core.tables import NOT_APPLICABLE
from periodlab.corpus.text.repetition import LOOPING
from periodlab.grammar.feature_names import full_name
from periodlab.report.phrases import Sentence, counted, decimal, interval, listed, p_value, percent, signed
from periodlab.stats.verdicts import CLEAR, verdict
from periodlab.studies.period.compare.populations import under_study
from periodlab.studies.period.compare.ranking import Ranking
from periodlab.studies.period.finding import FEW_WORKFLOWS, Findings, Move

# With fewer premises or shorter texts than these, a study is called small.
FEW_PREMISES = 10
SHORT_WORDS = 2000

_HEADLINES = {
    "higher": "{condition} moved {prose} toward {period}",
    "lower": "{condition} moved {prose} away from {period}",
    "borderline": "{condition} may have moved {prose} {direction} {period}, but the evidence is borderline",
    "unclear": "There is no clear evidence that {condition} moved {prose}",
    "too_few": "There are too few premises to tell whether {condition} moved {prose}",
    "one_premise": "The study cannot tell whether {condition} moved {prose}, since the comparison rests on one premise",
    "untested": "Whether {condition} moved {prose} could not be tested",
}
_OUTCOMES = {
    "higher": "moved clearly toward {period}",
    "lower": "moved clearly away from {period}",
    "borderline": "gave borderline evidence of a move",
    "unclear": "showed no clear move",
    "too_few": "had too few premises to tell",
    "one_premise": "rested on one premise",
    "untested": "could not be tested",
}


@dataclass(frozen=True)
class Telling:
    """Tells of the texts in `scores`, in the user's own `labels`. `period` and `modern` name positions 1 and 0."""

    scores: pd.DataFrame
    labels: Mapping[str, str]
    period: str
    modern: str
    confidence: float

    def label(self, name: str) -> str:
        return self.labels.get(name, name)

    def quoted(self, name: str) -> str:
        return f"“{self.label(name)}”"

    def summary(self, found: Findings) -> list[Sentence]:
        """At most three sentences: the leading move, where it leaves the prose on the map, and the other moves."""
        if not (lead := found.lead):
            return [Sentence("No conditions could be compared", f": {why}.") for why in found.refusals[:1]]
        return [self.position(lead), *self.coordinates(lead), *self._others(found, lead)]

    def position(self, move: Move) -> Sentence:
        row, several = move.position, len(move.workflows) > 1
        head = _HEADLINES[move.verdict].format(
            condition=self.quoted(move.condition),
            prose=f"the average prose of {move.parts} workflows" if several else f"the prose of {self._writer(move)}",
            direction="toward" if row["difference"] > 0 else "away from",
            period=f"“{self.period}”",
        )
        facts = [f"a change of {signed(row['difference'])}"]
        if row["low"] is not None:
            facts[0] += f", {interval(row['low'], row['high'], self.confidence)}"
        if move.parts > 1:
            facts.append(f"{move.rose} of {move.parts} {'workflows' if several else 'pairs'} rose")
        if move.verdict == "untested":
            facts.append(row["note"].removeprefix(NOT_APPLICABLE))
        elif move.verdict not in ("too_few", "one_premise"):
            facts.append(p_value(row["p_holm"], int(row["comparisons"]), row["p_holm_text"].startswith("≤")))
        return Sentence(
            head,
            f": it lies at {decimal(row['mean'])}, against {decimal(row['control_mean'])} under "
            f"{self.quoted(move.control)}, where “{self.modern}” is 0 and “{self.period}” is 1 ({'; '.join(facts)}).",
        )

    def coordinates(self, move: Move) -> list[Sentence]:
        """None if the texts have no year."""
        year, strange = move.scales.get("year"), move.scales.get("strangeness_ratio")
        if not (year and strange):
            return []
        doubts = [" (a gap that could be chance)" * (row["verdict"] not in CLEAR) for row in (year, strange)]
        doubts = ["", " (either gap could be chance)"] if all(doubts) else doubts
        ratios = move.texts(self.scores, move.condition)["strangeness_ratio"].dropna()
        beyond = int((ratios > 1).sum())
        return [
            Sentence(
                f"Its grammar reads like that of {year['mean']:.0f}",
                f", against {year['control_mean']:.0f}{doubts[0]}; its strangeness is {decimal(strange['mean'])}, "
                f"against {decimal(strange['control_mean'])}{doubts[1]}, and {beyond or 'none'} of its "
                f"{counted(len(ratios), 'text')} {'are' if beyond > 1 else 'is'} stranger than 95% of real novels.",
            )
        ]

    def _others(self, found: Findings, lead: Move) -> list[Sentence]:
        if not (others := [move for move in found.moves if move is not lead]):
            return [Sentence("", said) for said in self._calibrations(lead)]
        conditions, clauses = len({move.condition for move in found.moves}), []
        for kind, outcome in _OUTCOMES.items():
            if own := [move for move in others if move.verdict == kind]:
                names = (
                    self._writer(move)
                    + (f" under {self.quoted(move.condition)}" if conditions > 1 else "")
                    + f" ({signed(move.position['difference'])})"
                    for move in own
                )
                subject = listed(names) if len(others) <= FEW_WORKFLOWS else f"{len(own):,}"
                clauses.append(f"{subject} {outcome.format(period=f'“{self.period}”')}")
        if len(lead.workflows) > 1:
            head = "Taken one by one"
        else:
            head = "In the other comparison" if len(others) == 1 else f"In the other {len(others):,} comparisons"
        return [Sentence(head, f", {'; '.join(clauses)}.")]

    def _writer(self, move: Move) -> str:
        return self.label(move.workflows[0])

    def checks(self, move: Move) -> list[str]:
        """What a closer reader should know of one move."""
        row, said = move.position, self._calibrations(move)
        if len(move.workflows) > 1 and row["workflow_low"] is not None and move.verdict != "one_premise":
            limits = row["workflow_low"], row["workflow_high"]
            general = move.clear and verdict(row["difference"], *limits, row["p"], self.confidence) == move.verdict
            said.append(
                "The workflows agree, so others like them can be expected to move the same way."
                if general
                else "The workflows are too few, or differ too much, to say what others would do."
            )
        if move.verdict == "unclear":
            said.append("This does not show that the condition has no effect.")
        elif move.verdict == "too_few":
            said.append("No result could have passed the test, which needs six pairs, and more among many comparisons.")
        return said

    def _calibrations(self, move: Move) -> list[str]:
        same = sum(other * move.position["difference"] > 0 for other in move.variants)
        others = counted(len(move.variants), "other way")
        return [f"The change has the same direction under {same} of {others} of setting the scale."] * bool(
            move.variants
        )

    def by_label(self, ranking: Ranking, texts: pd.DataFrame, scale: Mapping[str, Any]) -> list[Sentence]:
        """`texts` are those that were ranked, and `scale` is the authors' row of calibration.csv."""
        said = [Sentence("", text) for text in ranking.sentences(self.period, self.modern, self.label)]
        if len(ranking.groups) != 2 or not texts["side"].isin(["period", "modern"]).all():
            return said
        # The two groups set the scale, so they lie at its two ends however little they differ.
        apart = scale["p"] < 1 - self.confidence
        head = f"Grammar {'tells' if apart else 'does not clearly tell'} “{self.period}” from “{self.modern}”"
        rest = (
            f": given one unseen author of each, the scale puts them in the right order {percent(scale['auc'])} of "
            f"the time, where chance would give 50% ({p_value(scale['p'])})."
        )
        years = ranking.tests[ranking.tests["measure"] == "year"]
        dates = [f"{self.quoted(row['label'])} reads like {row['year']:.0f}" for _, row in ranking.groups.iterrows()]
        gaps = ["is more than chance" if kind in CLEAR else "could be chance" for kind in years["verdict"]]
        return [
            Sentence(head, rest),
            *(Sentence("", f"{listed(dates)}, a gap that {gap}.") for gap in gaps),
            *said[2:],
        ]

    def losses(self, excluded: pd.DataFrame, control: str) -> list[str]:
        """Says so where a condition and its control lost different numbers of texts."""
        gone = excluded[excluded["left_out_of"] == "every analysis"].assign(lost=True)
        texts = pd.concat([gone, self.scores.assign(lost=self.scores["position"].isna())], ignore_index=True)
        totals = texts[under_study(texts)].groupby(["workflow", "condition"])["lost"].agg(["sum", "size"])
        tally: dict[Any, Any] = dict(zip(totals.index, totals.to_numpy(), strict=True))
        uneven = [
            f"{self.label(workflow)} lost {lost} of {counted(size, 'text')} under {self.quoted(condition)} but "
            f"{base[0] or 'none'} of {base[1]} under {self.quoted(control)}"
            for (workflow, condition), (lost, size) in tally.items()
            if (base := tally.get((workflow, control))) is not None and lost * base[1] != base[0] * size
        ]
        more = [f"losses were uneven in {counted(len(uneven) - 2, 'more comparison')}"] * (len(uneven) > 2)
        return [f"{'; '.join(uneven[:2] + more)}, so only the survivors are compared."] * bool(uneven)


def faults(texts: pd.DataFrame) -> list[str]:
    """Says so where a text's scores describe a loop, or one feature."""
    said = []
    if len(loops := texts[texts["repetition"] > LOOPING].sort_values("repetition", kind="stable")):
        worst = loops.iloc[-1]
        more = f", as are over {percent(LOOPING)} in {counted(len(loops) - 1, 'other text')}" * (len(loops) > 1)
        said.append(f"In {worst['id']}, {percent(worst['repetition'])} of the words are repeated passages{more}.")
    if len(features := texts["rests_on"].dropna().loc[lambda names: names != ""]):
        name = "most often " * (features.nunique() > 1) + full_name(features.mode()[0])
        said.append(f"In {counted(len(features), 'text')}, the position rests on a single feature ({name}).")
    return said


def smallness(texts: pd.DataFrame, moves: Sequence[Move]) -> list[str]:
    """Says so if there is too little to conclude from."""
    premises, words = max((move.premises for move in moves), default=FEW_PREMISES), texts["words"].median()
    said = []
    if premises < FEW_PREMISES:
        said.append(f"The study is small: no comparison has more than {counted(premises, 'premise')}.")
    if words < SHORT_WORDS:
        said.append(
            f"A typical text has only {counted(words, 'word')}. At that length each score is rough, and even an "
            "imitation may not look strange."
        )
    return said
