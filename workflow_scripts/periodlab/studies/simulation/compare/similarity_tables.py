"""The rows of the similarity tables, for one length of text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, combinations_with_replacement

import numpy as np
import pandas as pd

from periodlab.config.simulation import Comparisons
from periodlab.core.files import stable_number
from periodlab.core.tables import Row
from periodlab.stats.jackknife import MIN_UNITS, Estimate
from periodlab.studies.simulation.compare.similarity import Similarities
from periodlab.studies.simulation.compare.text_groups import Group


@dataclass(frozen=True)
class SimilarityTables:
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
                yield {
                    "kind": "within" if first is second else "across",
                    "first": first.name,
                    "second": second.name,
                    "pairs": count,
                    "mean": mean,
                    "sd": sd,
                    "first_texts": len(rows[first]),
                    "second_texts": len(rows[second]),
                    "apart": apart.value,
                    **self._interval(apart),
                }

    def nearest(self) -> Iterator[Row]:
        apart = self.similarities.apart
        for group in self.groups:
            if group.genre and not group.human and self.human_genres:
                across = {genre: apart(group, human) for genre, human in self.human_genres.items()}
                ranked = sorted(across, key=lambda genre: -across[genre].value)
                # Every text is like the members of a tight genre, so this takes each genre's own likeness away.
                gaps = {name: apart(h, h).value / 2 - across[name].value for name, h in self.human_genres.items()}
                row: Row = {"group": group.name, **group.columns(), "nearest": ranked[0]}
                row |= {"similarity": across[ranked[0]].value}
                row |= {"nearest_centre": min(gaps, key=lambda genre: np.nan_to_num(gaps[genre], nan=np.inf))}
                if group.genre in across:
                    row |= {"own_rank": ranked.index(group.genre) + 1, "own_similarity": across[group.genre].value}
                if len(ranked) > 1:
                    lead = across[ranked[0]] - across[ranked[1]]
                    row |= {"runner_up": ranked[1], "lead": lead.value, **self._interval(lead)}
                yield row

    def contrasts(self) -> Iterator[Row]:
        for question, first, second in self._pairs():
            if min(map(self.similarities.count_units, (first, second))) > 1:
                names = {"question": question, "first": first.name, "second": second.name}
                yield from (names | self._units(first, second) | row for row in self._compare(first, second))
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

    def _compare(self, first: Group, second: Group) -> Iterator[Row]:
        apart = self.similarities.apart
        one, other = apart(first, first), apart(second, second)
        yield self._difference("within", one, other)
        row = self._difference("separation", one.midway(other), apart(first, second)) | {"p": np.nan}
        if min(map(self.similarities.count_units, (first, second))) >= MIN_UNITS:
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
        unmasked = self.texts["unmasked"]
        questions = {f"same {unit}": (together(group), self.similarities.apart(group, group), "different")}
        if not group.human:
            yes, no = (together(group, (unmasked == answer).to_numpy()) for answer in ("yes", "no"))
            questions["unmasked"] = (yes, no, "not unmasked")
        for question, (one, other, opposite) in questions.items():
            if np.isfinite([one.value, other.value]).all():
                yield {
                    "question": question,
                    "first": f"{group.name} ({question})",
                    "second": f"{group.name} ({opposite})",
                    "first_units": one.samples[0].sum(),
                    "second_units": other.samples[0].sum(),
                    **self._difference("within", one, other),
                }

    def _units(self, first: Group, second: Group) -> Row:
        count = self.similarities.count_units
        return {"first_units": count(first), "second_units": count(second)}

    def _difference(self, measure: str, one: Estimate, other: Estimate) -> Row:
        difference = one - other
        limits = self._interval(difference)
        return {
            "measure": measure,
            "first_value": one.value,
            "second_value": other.value,
            "difference": difference.value,
            **limits,
            "at_most": np.abs(list(limits.values())).max(),
            "p": difference.p(),
            "p_floor": False,
        }

    def _interval(self, estimate: Estimate) -> dict[str, float]:
        return dict(zip(("low", "high"), estimate.interval(self.settings.confidence), strict=True))
