"""Which texts and features a calibration is fitted on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from periodlab.config.calibration import STEADY_WORDS, Calibration, Side
from periodlab.core.errors import UserError
from periodlab.corpus.listing.authors import require_known_authors
from periodlab.grammar.counts import Counts
from periodlab.stats.arrays import Flags, Floats, Indices
from periodlab.stats.scale import MIN_NARRATION

_PREFIXES = {"function_words": ("word",), "parts_of_speech": ("pos", "bigram"), "syntax": ("dep", "agg")}


@dataclass(frozen=True)
class Sides:
    """A calibration's texts, ordered by author and id, so that nothing depends on the order of a manifest.

    A unit is one author on one side; an author with books on both sides makes two.
    """

    # For each text: its row in the counts, and its unit.
    rows: Indices
    unit: Indices
    # For each unit: its author's name and number, and whether it is on the period side.
    names: list[str]
    author: Indices
    period: Flags
    # Texts of the named groups that could not be used, in words.
    notes: list[str]

    def weights(self, period: Flags, times: Floats | float = 1.0) -> Floats:
        """Text weights: each unit counts `times` times, the sides are equal, and the sum is the number of texts.

        Both arguments hold a value for each unit, and may have a row for each of many fits.
        """
        sizes = np.bincount(self.unit)
        on_period, on_modern = ((times * side).sum(axis=-1, keepdims=True) for side in (period, ~period))
        shares = times / np.where(period, on_period, on_modern) / 2
        return np.asarray((shares / sizes * (times * sizes).sum(axis=-1, keepdims=True))[..., self.unit])

    def unit_means(self, values: Floats) -> Floats:
        """From a value for each text, on the last axis, to a mean for each unit."""
        sizes = np.bincount(self.unit)
        return np.asarray(np.add.reduceat(values, np.cumsum(sizes) - sizes, axis=-1) / sizes)

    def anchors(self, values: Floats) -> Floats:
        """The mean modern and the mean period author's value."""
        means = self.unit_means(values)
        return np.array([means[..., side].mean(axis=-1) for side in (~self.period, self.period)])


def family(feature: str) -> str:
    """The kind of feature that `families` would name it by."""
    return next(name for name, prefixes in _PREFIXES.items() if feature.partition(":")[0] in prefixes)


def used_features(counts: Counts, calibration: Calibration) -> Flags:
    """The features that this calibration reads."""
    dropped = set()
    if not calibration.personal_pronouns:
        dropped = set(counts.method["lists"].get("subsets", {}).get("personal_pronouns", ()))
        if not dropped:
            raise UserError("the feature lists name no personal pronouns; add `personal_pronouns` under [subsets]")
    used = np.array([family(name) in calibration.families and name not in dropped for name in counts.features])
    if not used.any():
        raise UserError(f"the feature lists have no {' or '.join(calibration.families)}; choose other `families`")
    return used


def measurable(counts: Counts, calibration: Calibration) -> Flags:
    """The texts that this calibration can score."""
    return np.asarray(counts.narration[:, 0] >= MIN_NARRATION if calibration.narration_only else counts.all[:, 0] > 0)


def choose_sides(counts: Counts, calibration: Calibration) -> Sides:
    """The texts at the two ends. Raises UserError if an end has too few authors."""
    if shared := calibration.overlap():
        raise UserError(f"group {shared[0]} is on both sides of the scale; remove it from one, or split it by `years`")
    texts = counts.texts.assign(row=np.arange(len(counts.texts)), year=counts.texts["year"].astype(float))
    notes = []
    chosen = []
    for name, side in (("modern", calibration.modern), ("period", calibration.period)):
        if missing := sorted(set(side.groups) - set(texts["group"])):
            known = ", ".join(sorted(set(texts["group"]) - {""}))
            raise UserError(f"no text is in group {missing[0]}; the groups are {known}")
        members = np.array(list(map(side.admits, texts["group"], counts.generated())), bool)
        dated = texts["year"].notna().to_numpy() | (side.years is None and not calibration.match_on_year)
        if side.years:
            # An undated text is missed only if its group was asked for.
            members &= texts["year"].between(*side.years).to_numpy() | (~dated & bool(side.groups))
        long_enough = texts["words"].to_numpy() >= calibration.min_words
        tests = {"no year": dated, f"having under {calibration.min_words} words (`min_words`)": long_enough}
        for reason, usable in (tests | {"too few words": measurable(counts, calibration)}).items():
            if lost := (members & ~usable).sum():
                notes.append(f"{lost} of the {name} texts left out for {reason}")
            members &= usable
        if short := (texts["words"][members] < STEADY_WORDS).sum():
            notes.append(f"{short} of the {name} texts have under {STEADY_WORDS} words, so their rates are uneven")
        chosen.append(texts[members].assign(period=name == "period"))
        notes += require_known_authors(name, chosen[-1]["id"].tolist(), chosen[-1]["author"].tolist())
        _require_authors(chosen[-1], name, side, calibration, notes)
    if len(both := chosen[0]["id"][chosen[0].index.isin(chosen[1].index)]):
        raise UserError(f"{both.iloc[0]} is on both sides of the scale; give the sides `years` that do not meet")
    if calibration.match_on_year:
        # Authors are matched rather than texts, because authors carry the weight.
        years = [own.groupby("author_key")["year"].mean() for own in chosen]
        kept = match_years(years[0].to_numpy(), years[1].to_numpy(), calibration.match_within)
        chosen = [own[own["author_key"].isin(years[k].index[kept[k]])] for k, own in enumerate(chosen)]
        advice = [f"matching pairs only authors within {calibration.match_within} years (`match_within`)"]
        _require_authors(chosen[1], "period", calibration.period, calibration, notes + advice)

    table = pd.concat(chosen).sort_values(["author_key", "period", "id"])
    first = ~table.duplicated(["author_key", "period"]).to_numpy()
    units = table[first]
    author = pd.factorize(units["author_key"])[0]
    names = units["author_key"].tolist()
    return Sides(table["row"].to_numpy(), np.cumsum(first) - 1, names, author, units["period"].to_numpy(), notes)


def match_years(a: Floats, b: Floats, within: float) -> tuple[Indices, Indices]:
    """As many one-to-one pairs within `within` years as there can be, with the least total gap."""
    gaps = np.abs(a[:, None] - b)
    first, second = linear_sum_assignment(np.where(gaps <= within, gaps, (within + 1) * (len(a) + 1)))
    close = gaps[first, second] <= within
    return first[close], second[close]


def _require_authors(texts: pd.DataFrame, name: str, side: Side, calibration: Calibration, notes: list[str]) -> None:
    found, needed = texts["author_key"].nunique(), calibration.min_authors
    if found < needed:
        raise UserError(
            f"too few authors: the {name} side ({side.title()}) has {found} and needs {needed}; "
            + "; ".join([*notes, "add texts by other authors"])
        )
