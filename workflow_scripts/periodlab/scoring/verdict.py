"""One text's scores in plain sentences, with the reasons. The terminal and the page share them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from periodlab.corpus.text import removal
from periodlab.corpus.text.repetition import LOOPING
from periodlab.grammar.dating.model import Dating
from periodlab.report.phrases import decimal
from periodlab.scoring.scored import Scored, highest_first
from periodlab.scoring.wording import departure, named, times
from periodlab.stats.arrays import PER_TOKENS, Rows
from periodlab.stats.scale import Scale

_SHORT_WORDS = 2_000
# Below this, chance hides all but the grossest strangeness.
_WORDS_FOR_STRANGENESS = 500
# For the end of the scale that a text lies nearer, and for anything else.
_MAIN_REASONS, _OTHER_REASONS = 5, 3
# The reference novels that stand for a year.
_NOVELS_OF_A_YEAR = 20
# Each counts nearly the same words as its twin, so only one of the two is given.
_TWINS = {
    "dep:advmod": "pos:ADV",
    "dep:amod": "pos:ADJ",
    "dep:cc": "pos:CCONJ",
    "dep:mark": "pos:SCONJ",
    "agg:conjunctions": "pos:CCONJ",
    "agg:prepositions": "pos:ADP",
    "agg:auxiliaries": "pos:AUX",
}


class Reason(NamedTuple):
    feature: str
    said: str
    # Where it was counted.
    voices: tuple[str, ...] = ("narration", "speech")


@dataclass(frozen=True)
class Verdict:
    size: str
    findings: list[str]
    cautions: list[str]
    # Under their titles.
    reasons: dict[str, list[Reason]]

    def features(self) -> list[str]:
        """All that are named."""
        return list(dict.fromkeys(reason.feature for reasons in self.reasons.values() for reason in reasons))


def judge(scored: Scored, scale: Scale, dating: Dating) -> Verdict:
    cells, row = scored.cells, scored.counts(scale.part)
    size = f"{cells['words']:,} words" + f", counted in a sample of {cells['sampled_words']:,}" * (not cells["whole"])
    findings = [_year(cells), _position(cells, scale), _strangeness(cells)]
    # A word that the sample lacks may be elsewhere in the book.
    sampled = "" if cells["whole"] else ", in the sample"
    within = (f"{sampled}'s narration" if sampled else ", in its narration") if scale.part == "narration" else sampled
    reasons = {f"What its position rests on{within}": _resting(cells["rests_on"], row, scale)}
    for period in (nearer := cells["position"] >= 0.5, not nearer):
        title = f"What is like {scale.period_label if period else scale.modern_label} prose{within}"
        reasons[title] = _distinct(_toward(period, row, scale))[: _MAIN_REASONS if period == nearer else _OTHER_REASONS]
    if (cells["strangeness_ratio"] or 0) > 1:
        title = f"What is strange beside real novels of its year{sampled}"
        reasons[title] = _distinct(_strange(scored, dating))[:_OTHER_REASONS]
    cautions = list(_cautions(cells, row, scale))
    cautions += ["No single feature stands out from chance in it."] * (not any(reasons.values()))
    return Verdict(size, list(filter(None, findings)), cautions, {key: kept for key, kept in reasons.items() if kept})


def flags(cells: dict[str, Any]) -> list[str]:
    """In a few words each, what makes a text's position misleading."""
    said = [f"repeats itself ({cells['repetition']:.0%} of its words)"] * (cells["repetition"] > LOOPING)
    position = f"its position, {decimal(cells['position'])},"
    if cells["rests_on"]:
        return [*said, f"{position} rests on {named(cells['rests_on'])}"]
    return said and [*said, f"{position} may reflect that"]


def flagged(scored: Sequence[Scored]) -> list[Scored]:
    """The texts with flags. The highest come first, as the likeliest to be quoted."""
    return [one for one in highest_first(scored) if flags(one.cells)]


def legend(scale: Scale) -> str:
    return f"0 is the average {scale.modern_label} author and 1 the average {scale.period_label} author"


def _year(cells: dict[str, Any]) -> str:
    if cells["year"] is None:
        return f"It gets {cells['year_note']}."
    year, low, high = (f"{cells[name]:.0f}" for name in ("year", "year_low", "year_high"))
    return f"Its grammar resembles that of {year} (95% range: {low} to {high})."


def _position(cells: dict[str, Any], scale: Scale) -> str:
    position, low, high = (decimal(cells[name]) for name in ("position", "low", "high"))
    return f"Its position is {position} ({low} to {high}), where {legend(scale)}."


def _strangeness(cells: dict[str, Any]) -> str:
    if (ratio := cells["strangeness_ratio"]) is None:
        return ""
    if ratio <= 1 and cells["words"] < _WORDS_FOR_STRANGENESS:
        return "It is too short to tell whether its grammar is strange."
    judged = "It is ordinary" if ratio <= 1 else "It is unusual" if ratio < 1.25 else "It is strange"
    return (
        f"{judged} beside real novels: its strangeness ratio is {decimal(ratio)}, and 95% of human texts of its "
        f"length are under 1.{' That does not show who or what wrote it.' * (ratio > 1)}"
    )


def _cautions(cells: dict[str, Any], row: Rows, scale: Scale) -> Iterator[str]:
    if cells["repetition"] > LOOPING:
        yield (
            f"It repeats itself: {cells['repetition']:.0%} of its words are in runs of ten that came earlier, "
            "so these figures describe the repeated passage more than a style."
        )
    if feature := cells["rests_on"]:
        without = cells["position"] - scale.contributions(row)[scale.features.index(feature)]
        yield (
            f"Its position rests on one feature: with {named(feature)} at the rate of {scale.modern_label} "
            f"prose, it would be {decimal(without)}."
        )
    note = cells["year_note"] if cells["year"] is not None else ""
    if cells["words"] < _SHORT_WORDS:
        undecided = " It could belong to either half of the scale." * (cells["low"] < 0.5 < cells["high"])
        yield f"{_sentence(note or 'this is a short text, so go by the ranges, not the single figures')}{undecided}"
    elif note:
        yield _sentence(note)
    if warning := removal.warning(cells):
        yield f"{warning}; --show --removed prints them."


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def _toward(period: bool, row: Rows, scale: Scale) -> list[Reason]:
    """The features that carry a text furthest from the other end's average, and that a reader could check."""
    own, other = (scale.period_mean, scale.modern_mean) if period else (scale.modern_mean, scale.period_mean)
    expected = other * row[0] / PER_TOKENS
    found = row[1 : 1 + len(expected)]
    excess = found - expected
    moves = excess * scale.slopes * (1 if period else -1)
    # A weight may offset others, and so point against the two ends' own difference.
    telling = (moves > 0) & (excess * (own - other) > 0)
    # The root of a count varies by about a half by chance.
    telling &= (np.abs(np.sqrt(found) - np.sqrt(expected)) >= 1) & (np.abs(excess) >= 3)
    order = [at for at in np.argsort(-moves, kind="stable") if telling[at]]
    # Pairs of word classes are the hardest to picture, and would crowd out the rest.
    spare = [at for at in order if scale.features[at].startswith("bigram:")][1:]
    label = scale.modern_label if period else scale.period_label
    return [
        _reason(scale.features[at], int(row[1 + at]), expected[at], label, scale) for at in order if at not in spare
    ]


def _resting(feature: str, row: Rows, scale: Scale) -> list[Reason]:
    if not feature:
        return []
    at = scale.features.index(feature)
    return [_reason(feature, int(row[1 + at]), scale.modern_mean[at] * row[0] / PER_TOKENS, scale.modern_label, scale)]


def _reason(feature: str, count: int, expected: float, label: str, scale: Scale) -> Reason:
    said = _counted(feature, count, expected, f"{label} prose")
    return Reason(feature, said, ("narration",)) if scale.part == "narration" else Reason(feature, said)


def _strange(scored: Scored, dating: Dating) -> Iterator[Reason]:
    row, gaps = scored.counts(), np.abs(dating.novels["published"] - scored.cells["year"])
    rates = dating.novels["rates"][np.argsort(gaps, kind="stable")[:_NOVELS_OF_A_YEAR]].astype(float).mean(axis=0)
    for cell in filter(None, scored.cells["strange_features"].split(", ")):
        at = dating.features.index(feature := cell.rpartition(" ")[0])
        yield Reason(feature, _counted(feature, int(row[1 + at]), rates[at] * row[0] / PER_TOKENS, "such novels"))


def _counted(feature: str, count: int, expected: float, others: str) -> str:
    found, would = f": {times(count)}" * bool(count), f"{round(expected):,}" if round(expected) else "none"
    return f"{departure(feature, count, count > expected)}{found}, where {others} would have {would}"


def _distinct(reasons: Iterable[Reason]) -> list[Reason]:
    first: dict[str, Reason] = {}
    for reason in reasons:
        first.setdefault(_TWINS.get(reason.feature, reason.feature), reason)
    return list(first.values())
