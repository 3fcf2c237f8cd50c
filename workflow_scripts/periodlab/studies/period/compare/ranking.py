"""Ranks scored texts by any label, and tests each two values of it. A study and `score --by` share it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from periodlab.core.errors import UserError
from periodlab.corpus.manifest import LABEL
from periodlab.corpus.text.repetition import LOOPING
from periodlab.report.phrases import counted, decimal, interval, listed, p_value, percent
from periodlab.stats.arrays import Indices
from periodlab.stats.group_means import GroupMeans
from periodlab.stats.holm import holm_adjusted
from periodlab.stats.verdicts import CLEAR, verdict

# Each measure's least and greatest value, and the columns of a single text's own interval.
MEASURES = {
    "position": (-np.inf, np.inf, ["low", "high"]),
    "year": (-np.inf, np.inf, ["year_low", "year_high"]),
    "strangeness_ratio": (0, np.inf, []),
    "repetition": (0, 1, []),
}
TEST_COLUMNS = ["first", "second", "measure", "difference", "low", "high", "p", "p_holm", "verdict", "shared_units"]
# The pairs grow with the square of the groups, and beyond this many nobody reads them.
MAX_TESTED_GROUPS = 200


@dataclass(frozen=True)
class Ranking:
    by: str
    # A row for each value of the label, the highest position first.
    groups: pd.DataFrame
    # A row for each measure and each two groups that can be tested. `first` has the higher position.
    tests: pd.DataFrame
    confidence: float
    # Scored texts without the label, which take no part.
    unlabelled: int = 0

    def sentences(self, period: str, modern: str, label: Callable[[str], str] = str) -> list[str]:
        """Each topic as a paragraph."""
        return [" ".join(topic) for topic in self.topics(period, modern, label)]

    def topics(self, period: str, modern: str, label: Callable[[str], str] = str) -> list[list[str]]:
        """The order, the evidence and any cautions, in short lines. `period` and `modern` name positions 1 and 0."""
        groups = [row | {"name": f"“{label(row['label'])}”"} for row in self.groups.to_dict("records")]
        if len(groups) < 2:
            alone = f"Every text has the same {self.by}, {groups[0]['name']}" if groups else f"No text has a {self.by}"
            return [[f"{alone}, so there is nothing to compare."]]
        unlabelled = [f"{counted(self.unlabelled, 'text')} with no {self.by} took no part."] * bool(self.unlabelled)
        order, evidence = self._order(groups, f"“{period}”", f"“{modern}”"), self._evidence(groups[0], len(groups))
        return list(filter(None, [order, [evidence], _loops(groups), _strangeness(groups), unlabelled]))

    def _order(self, groups: list[dict[Any, Any]], period: str, modern: str) -> list[str]:
        top, bottom, older = groups[0], groups[-1], sum(group["position"] > 0.5 for group in groups)
        near, far = [f"{period} (position 1)", f"{modern} (position 0)"][:: 1 if older else -1]
        side = f"{_share(older or len(groups), len(groups))} nearer {near} than {far}."
        highest, lowest = ("highest", "lowest") if len(groups) > 2 else ("higher", "lower")
        said = [
            side if self.by == "group" else f"By {self.by}, {side[0].lower()}{side[1:]}",
            f"The {highest} is {top['name']}, at {decimal(top['position'])}, and the {lowest} {bottom['name']}, at "
            f"{decimal(bottom['position'])}.",
        ]
        if round(bottom["position"], 2) < 0:
            said.append(f"Below 0 means even less like {period} than the average {modern} author.")
        if round(top["position"], 2) > 1:
            said.append(f"Above 1 means even less like {modern} than the average {period} author.")
        return said

    def _evidence(self, top: dict[Any, Any], groups: int) -> str:
        tests = self.tests[self.tests["measure"] == "position"]
        if tests.empty:
            if (self.groups["units"] > 1).sum() > MAX_TESTED_GROUPS:
                return f"With over {MAX_TESTED_GROUPS} groups, the differences between them were not tested."
            return "There are too few texts to tell whether that is chance: a group needs two premises or authors."
        if groups == 2:
            test = tests.iloc[0]
            judged = "is more than chance" if test["verdict"] in CLEAR else "could be chance"
            paired = f", paired by {top['unit']}" if test["shared_units"] else ""
            numbers = f"{interval(test['low'], test['high'], self.confidence)}; {p_value(test['p'])}{paired}"
            return f"The gap of {decimal(test['difference'])} {judged} ({numbers})."
        if not tests["verdict"].isin(CLEAR).any():
            return f"No two of the {groups:,} groups differ clearly, so their order may be chance."
        if top["units"] == 1:
            return f"{top['name']}, with one {'text' if top['texts'] == 1 else top['unit']}, could not be tested."
        lead = f"{top['name']} is clearly higher than {top['above'] or 'none'} of the other {groups - 1:,} groups"
        return lead + ("; its lead over the rest could be chance." if 0 < top["above"] < groups - 1 else ".")


def _share(some: int, groups: int) -> str:
    if some == groups:
        return "Both groups are" if groups == 2 else f"All {groups:,} groups are"
    return f"{some:,} of the {groups:,} groups {'is' if some == 1 else 'are'}"


def _loops(groups: list[dict[Any, Any]]) -> list[str]:
    if not (looping := sum(group["looping"] for group in groups)):
        return []
    said = [
        f"{counted(looping, 'text loops', 'texts loop')}: over {percent(LOOPING)} of the words repeat earlier passages."
    ]
    if top := [f"{g['name']} loops in {g['looping']:,} of {g['texts']:,}" for g in groups[:-1][:3] if g["looping"]]:
        said.append(f"The top places may come from loops, not style: {listed(top)}.")
    return said


def _strangeness(groups: list[dict[Any, Any]]) -> list[str]:
    if len(measured := [group for group in groups if pd.notna(group["strangeness_ratio"])]) < 2:
        return []
    if not (beyond := sum(group["strangeness_ratio"] > 1 for group in measured)):
        return ["No group is strange beside real novels."]
    most = max(measured, key=lambda group: group["strangeness_ratio"])["name"]
    return [f"{_share(beyond, len(measured))} stranger on average than 95% of real novels; the strangest is {most}."]


def label_column(scores: pd.DataFrame, by: str) -> str:
    """The column that holds a label, in any letter case. A user's own label goes before a score of the same name."""
    columns = [str(column) for column in scores.columns]
    # The year in a manifest is not the year that a text reads like.
    by = "published" if by.strip().casefold() == "year" and "published" in columns else by
    for spelling in (str, str.casefold):
        for wanted in (LABEL + by.strip(), by.strip()):
            if found := [column for column in columns if spelling(column) == spelling(wanted)]:
                return found[0]
    texts = scores.select_dtypes(exclude=["number", "bool"])
    known = [str(column).removeprefix(LABEL) for column in texts.columns if (_cells(texts, str(column)) != "").any()]
    raise UserError(f"the texts have no label named {by}; they have {', '.join(known)}")


def rank(scores: pd.DataFrame, by: str, confidence: float = 0.95) -> Ranking:
    """`scores` has a row for each text, with a `position` unless it was left out."""
    labels = _cells(scores, label_column(scores, by))
    measures = [*MEASURES, "words", *(column for *_, columns in MEASURES.values() for column in columns)]
    numbers = scores.reindex(columns=measures).apply(pd.to_numeric).astype(float)
    kinds, keys = _units(scores, labels)
    texts = numbers.assign(label=_one_spelling(labels), kind=kinds, unit=pd.factorize(keys, sort=True)[0])
    texts = texts[texts["position"].notna()]
    unlabelled, texts = int((texts["label"] == "").sum()), texts[texts["label"] != ""]

    cells = texts.groupby(["label", "unit"])[list(MEASURES)].mean()
    order = cells.groupby("label")["position"].mean().sort_values(ascending=False, kind="stable").index
    group, unit = order.get_indexer(cells.index.get_level_values(0)), cells.index.get_level_values(1).to_numpy(np.intp)
    groups = _sizes(texts).reindex(order)
    first, second, shared = _pairs(group, unit, groups["units"].to_numpy())
    own = texts.drop_duplicates("label", keep=False).set_index("label").reindex(order)

    tests = []
    for measure, (least, most, limits) in MEASURES.items():
        known = cells[measure].notna().to_numpy()
        means = GroupMeans(cells[measure].to_numpy()[known], group[known], unit[known], len(order))
        groups[measure], ends = means.means().value, means.means().interval(confidence)
        for end, values, single in zip(("low", "high"), ends, limits or ["", ""], strict=True):
            column = pd.Series(np.clip(values, least, most), order)
            groups[f"{measure}_{end}"] = column.fillna(own[single]) if single else column
        names = pd.DataFrame({"first": order[first], "second": order[second], "shared_units": shared})
        tests.append(_tests(names.assign(measure=measure), means, first, second, confidence))
    clear = tests[0][tests[0]["verdict"].isin(CLEAR)]
    for count, side in (("above", "first"), ("below", "second")):
        groups[count] = clear[side].value_counts().reindex(order, fill_value=0)
    groups = groups.assign(note=groups.pop("note")).reset_index()
    groups.insert(0, "rank", np.arange(1, len(groups) + 1))
    return Ranking(by, groups, pd.concat(tests, ignore_index=True), confidence, unlabelled)


def _cells(scores: pd.DataFrame, column: str) -> pd.Series:
    """As text, with "" for none."""
    if column not in scores:
        return pd.Series("", scores.index, "str")
    # A column of whole numbers with a gap in it is read as floats.
    return scores[column].convert_dtypes().astype("string").fillna("").astype("str").str.strip()


def _one_spelling(labels: pd.Series) -> pd.Series:
    """`Female` and `female` are one value, under its commonest spelling."""
    spellings = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    return labels.str.casefold().map({spelling.casefold(): spelling for spelling in spellings[::-1]})


def _units(scores: pd.DataFrame, labels: pd.Series) -> tuple[pd.Series, pd.Series]:
    """What each text's independent unit is, and which: its premise or pair, or else its author, or else itself."""
    name, key = _cells(scores, "author").str.casefold(), _cells(scores, "author_key")
    author = key.where(key != "", name).mask(key.str.startswith("unknown: "), "")
    # A model's texts are separate draws, and so are an author's books where it is authors who are compared.
    author = author.mask((_cells(scores, "model") != "") | (name == labels.str.casefold()), "")
    pair = _cells(scores, "pair")
    pair = pair.mask(pair != "", _cells(scores, "workflow") + "/" + pair)
    kinds, keys = pd.Series("text", scores.index), pd.Series(np.arange(len(scores)), scores.index).astype(str)
    for kind, values in (("author", author), ("pair", pair), ("premise", _cells(scores, "premise"))):
        kinds, keys = kinds.mask(values != "", kind), keys.mask(values != "", f"{kind}:" + values)
    return kinds, keys


def _sizes(texts: pd.DataFrame) -> pd.DataFrame:
    sizes = (
        texts.assign(looping=texts["repetition"] > LOOPING)
        .groupby("label")
        .agg(texts=("unit", "size"), units=("unit", "nunique"), words=("words", "sum"), looping=("looping", "sum"))
    )
    commonest = texts.groupby(["label", "kind"]).size().sort_values(kind="stable").reset_index()
    sizes.insert(2, "unit", commonest.drop_duplicates("label", keep="last").set_index("label")["kind"])
    notes = [
        ""
        if units > 1
        else "one text: its own intervals, and no test"
        if n == 1
        else f"one {unit}: no interval or test"
        for n, units, unit in zip(sizes["texts"], sizes["units"], sizes["unit"], strict=True)
    ]
    return sizes.assign(words=sizes["words"].astype(int), note=notes)


def _pairs(group: Indices, unit: Indices, sizes: Indices) -> tuple[Indices, Indices, Indices]:
    """Each two groups that can be tested, and the number of units that they share."""
    tested = np.flatnonzero(sizes > 1)
    tested = tested if len(tested) <= MAX_TESTED_GROUPS else tested[:0]
    has, inside = np.zeros((unit.max(initial=0) + 1, len(tested))), np.isin(group, tested)
    has[unit[inside], np.searchsorted(tested, group[inside])] = 1
    a, b = np.triu_indices(len(tested), 1)
    return tested[a], tested[b], (has.T @ has)[a, b].astype(np.intp)


def _tests(names: pd.DataFrame, means: GroupMeans, first: Indices, second: Indices, confidence: float) -> pd.DataFrame:
    """Holm's family is all the pairs on one measure."""
    found = means.differences(first, second)
    low, high = found.interval(confidence)
    table = names.assign(difference=found.value, low=low, high=high, p=found.p()).dropna(subset="p")
    table["p_holm"] = holm_adjusted(table["p"].to_numpy())
    numbers = table[["difference", "low", "high", "p_holm"]].to_numpy().tolist()
    table["verdict"] = pd.Series(
        [verdict(d, low, high, p, confidence) for d, low, high, p in numbers], table.index, str
    )
    return table[TEST_COLUMNS]
