"""The job that writes every table of similarities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, combinations_with_replacement
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests

from periodlab.config.simulation import Comparisons
from periodlab.core.files import stable_number
from periodlab.core.job import Files, run_job
from periodlab.core.tables import Row, read_cells, write_table
from periodlab.stats.jackknife import MIN_UNITS, Estimate
from periodlab.studies.simulation.compare.openings import check_openings
from periodlab.studies.simulation.compare.similarity import Similarities
from periodlab.studies.simulation.compare.text_groups import Group, find_groups, read_texts, splits
from periodlab.studies.simulation.embed.vectors import read_vectors

COLUMNS = {
    "groups": "group level genre prompt model texts units median_tokens",
    "similarity": "length kind first second first_texts second_texts pairs mean sd apart low high",
    "contrasts": "length question measure first second first_units second_units first_value second_value difference "
    "low high at_most p p_floor p_holm",
    "nearest": "length group level genre prompt model nearest similarity runner_up lead low high own_rank "
    "own_similarity nearest_centre",
    "openings": "tokens genre books to_whole to_whole_sd to_rest to_rest_sd to_others lead low high finds_own_book",
}


@dataclass(frozen=True)
class SimilarityTables:
    """The rows of the tables `similarity`, `nearest` and `contrasts`, for one length of text."""

    texts: pd.DataFrame
    similarities: Similarities
    all_groups: Sequence[Group]
    splits: Sequence[tuple[str, Group, Group]]
    settings: Comparisons

    @cached_property
    def groups(self) -> list[Group]:
        return [group for group in self.all_groups if len(self.similarities.rows[group]) > 1]

    @cached_property
    def human_genres(self) -> dict[str, Group]:
        return {group.genre: group for group in self.groups if group.level == "human genre"}

    def similarity(self) -> Iterator[Row]:
        """Within each group, and across each two that share no text."""
        pairs = list(combinations_with_replacement(self.groups, 2))
        for _, first, second in self.splits:
            pairs += combinations_with_replacement([first, second], 2)
        rows = self.similarities.rows
        for first, second in pairs:
            if first is not second and np.isin(rows[first], rows[second], kind="table").any():
                continue
            count, mean, sd = self.similarities.all_pairs(first, second)
            if count:
                apart = self.similarities.apart(first, second)
                names = {"kind": "within" if first is second else "across", "first": first.name, "second": second.name}
                sizes = {"first_texts": len(rows[first]), "second_texts": len(rows[second]), "pairs": count}
                yield {**names, **sizes, "mean": mean, "sd": sd, "apart": apart.value, **self._interval(apart)}

    def nearest(self) -> Iterator[Row]:
        """The human genre that each generated group is most like, and its lead over the next."""
        apart = self.similarities.apart
        for group in self.groups:
            if group.genre and not group.human and self.human_genres:
                across = {genre: apart(group, human) for genre, human in self.human_genres.items()}
                ranked = sorted(across, key=lambda genre: -across[genre].value)
                # Every text is like the members of a tight genre, so this takes each genre's own likeness away.
                gaps = {name: apart(h, h).value / 2 - across[name].value for name, h in self.human_genres.items()}
                row: Row = vars(group) | {"group": group.name, "nearest": ranked[0]}
                row |= {"similarity": across[ranked[0]].value}
                row |= {"nearest_centre": min(gaps, key=lambda genre: np.nan_to_num(gaps[genre], nan=np.inf))}
                if group.genre in across:
                    row |= {"own_rank": ranked.index(group.genre) + 1, "own_similarity": across[group.genre].value}
                if len(ranked) > 1:
                    lead = across[ranked[0]] - across[ranked[1]]
                    row |= {"runner_up": ranked[1], "lead": lead.value, **self._interval(lead)}
                yield row

    def contrasts(self) -> Iterator[Row]:
        """Tests between groups that differ in one thing, and between texts that do and do not share a unit."""
        for question, first, second in self._pairs():
            units = [self.similarities.count_units(group) for group in (first, second)]
            if min(units) > 1:
                names = _names(question, first.name, second.name, units)
                yield from (names | row for row in self._compare(first, second, min(units)))
        for group in self.groups:
            if group.level in ("cell", "human genre"):
                yield from self._shared_units(group)

    def _pairs(self) -> Iterator[tuple[str, Group, Group]]:
        human = self.human_genres
        yield from (("source", g, human[g.genre]) for g in self.groups if not g.human and g.genre in human)
        for first, second in combinations(self.groups, 2):
            if first.level == second.level == "cell":
                differing = [f for f in ("genre", "prompt", "model") if getattr(first, f) != getattr(second, f)]
                if len(differing) == 1:
                    yield differing[0], first, second
            elif first.level == second.level and first.human:
                yield first.level, first, second
        yield from self.splits

    def _compare(self, first: Group, second: Group, fewest_units: int) -> Iterator[Row]:
        apart = self.similarities.apart
        one, other = apart(first, first), apart(second, second)
        yield self._difference("within", one, other)
        row = self._difference("separation", one.midway(other), apart(first, second)) | {"p": np.nan}
        if fewest_units >= MIN_UNITS:
            rng = np.random.default_rng(stable_number(first.name, second.name))
            p = self.similarities.separation_test(first, second, self.settings.resamples, rng)
            row |= {"p": p.p, "p_floor": p.floor}
        yield row
        if not (first.human or second.human) and first.genre == second.genre and first.genre in self.human_genres:
            human = self.human_genres[first.genre]
            yield self._difference("to human", apart(first, human), apart(second, human))

    def _shared_units(self, group: Group) -> Iterator[Row]:
        together, unit = self.similarities.together, "author" if group.human else "biography"
        if not group.human and (self.texts["persona"][group.rows] == "").any():
            return
        # As biographies.csv spells it.
        unmasked = self.texts["unmasked"]
        questions = {f"same {unit}": (together(group), self.similarities.apart(group, group), "different")}
        if not group.human:
            yes, no = (together(group, (unmasked == answer).to_numpy()) for answer in ("True", "False"))
            questions["unmasked"] = (yes, no, "not unmasked")
        for question, (one, other, opposite) in questions.items():
            if np.isfinite([one.value, other.value]).all():
                units = [int(each.samples[0].sum()) for each in (one, other)]
                names = _names(question, f"{group.name} ({question})", f"{group.name} ({opposite})", units)
                yield names | self._difference("within", one, other)

    def _difference(self, measure: str, one: Estimate, other: Estimate) -> Row:
        difference = one - other
        limits = self._interval(difference)
        values = {"first_value": one.value, "second_value": other.value, "difference": difference.value}
        test = {"at_most": np.abs(list(limits.values())).max(), "p": difference.p(), "p_floor": False}
        return {"measure": measure, **values, **limits, **test}

    def _interval(self, estimate: Estimate) -> dict[str, float]:
        return dict(zip(("low", "high"), estimate.interval(self.settings.confidence), strict=True))


def _names(question: str, first: str, second: str, units: list[int]) -> Row:
    return {"question": question, "first": first, "second": second, "first_units": units[0], "second_units": units[1]}


def compare_similarity(
    texts: Path, vectors: list[Path], biographies: list[Path], settings: Comparisons, tables: Files
) -> None:
    """Write the tables of `COLUMNS`. `biographies` is the study's table of them, if it has one."""
    table = read_texts(texts)
    guesses = {row["persona"]: row["unmasked"] for path in biographies for row in read_cells(path)}
    table["unmasked"] = table["persona"].map(guesses)
    ids, units = table["id"].tolist(), table["unit"].to_numpy()
    groups = find_groups(table)
    halves = list(splits(table, groups, settings.split_year))
    rows: dict[str, list[Row]] = {name: [] for name in COLUMNS}
    table["tokens"] = read_vectors(vectors, ids, "tokens").values[:, 0]
    for group in groups:
        own = table.loc[group.rows]
        sizes = {"texts": len(own), "units": own["unit"].nunique(), "median_tokens": own["tokens"].median()}
        rows["groups"].append(vars(group) | {"group": group.name} | sizes)

    everything = [*groups, *(half for _, *pair in halves for half in pair)]
    for length in ["whole", *dict.fromkeys(settings.matched_tokens)]:
        found = read_vectors(vectors, ids, "whole" if length == "whole" else f"first_{length}")
        if any(found.present[group.rows].sum() > 1 for group in groups):
            similarities = Similarities(found.values, found.present, units, everything)
            compared = SimilarityTables(table, similarities, groups, halves, settings)
            for name in ("similarity", "contrasts", "nearest"):
                rows[name] += ({"length": length} | row for row in getattr(compared, name)())
            del similarities, compared

    found = read_vectors(vectors, ids, "whole")
    genres = [group for group in groups if group.level == "human genre"]
    for tokens in dict.fromkeys(settings.opening_tokens):
        opening, rest = (read_vectors(vectors, ids, f"{side}_{tokens}") for side in ("first", "after"))
        checks = check_openings(found, opening, rest, units, genres, settings.confidence)
        rows["openings"] += ({"tokens": tokens} | row for row in checks)

    for name, columns in COLUMNS.items():
        result = pd.DataFrame(rows[name], columns=columns.split())
        if name == "contrasts":
            tested = result.dropna(subset="p").groupby(["length", "question", "measure"], sort=False)
            result["p_holm"] = tested["p"].transform(lambda p: multipletests(p.to_numpy(float), method="holm")[1])
        write_table(tables.named(name), result.astype({"own_rank": "Int64"}) if name == "nearest" else result)


if __name__ == "__main__":
    run_job(compare_similarity)
