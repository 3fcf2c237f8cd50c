"""The job that finds the words that tell each group of generated texts from the human books of its genre."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from periodlab.config.simulation import Lexical
from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.stats.arrays import Floats
from periodlab.studies.simulation.compare.text_groups import Group, find_groups, read_texts
from periodlab.studies.simulation.compare.word_file import read_word_counts

# A word that the background lacks counts as half a use.
UNSEEN_COUNT = 0.5
_SIDES = [f"{side}_{fact}" for side in ("human", "model") for fact in ("count", "per_10k", "spread", "top_share")]
COLUMNS = ["group", "genre", "word", "z", "log_odds", *_SIDES, "prior", "background_words"]


@dataclass
class Usage:
    """How a set of texts uses each word."""

    counts: Floats
    holders: Floats
    most_in_one: Floats
    words: int = 0
    texts: int = 0


def fightin_words(
    first: Floats, first_total: float, second: Floats, second_total: float, prior: Floats, prior_total: float
) -> tuple[Floats, Floats]:
    """Monroe, Colaresi and Quinn's (2008) log-odds ratio under a Dirichlet prior, and its z."""

    def log_odds(counts: Floats, total: float) -> Floats:
        return np.log((counts + prior) / (total + prior_total - counts - prior))

    delta = log_odds(first, first_total) - log_odds(second, second_total)
    return delta, delta / np.sqrt(1 / (first + prior) + 1 / (second + prior))


def compare_words(texts: Path, counts: Path, settings: Lexical, table: Path) -> None:
    """Write lexical.csv, whose rows run from the most human word of each group to the least."""
    listed = read_texts(texts)
    groups = find_groups(listed)
    human = {group.genre: group for group in groups if group.level == "human genre"}
    compared = [group for group in groups if not group.human and group.genre in human]
    pool = listed[(listed["source"] == "human") & listed["group"].isin(settings.background or listed["group"])]
    backgrounds = {
        genre: Group(genre, "background", pool.index[pool["genre"] != genre].to_numpy(np.intp))
        for genre in dict.fromkeys(group.genre for group in compared)
    }
    sets = [*compared, *(human[genre] for genre in backgrounds), *backgrounds.values()]
    words, usage = _add_up(counts, listed["id"].tolist(), sets, settings.min_count)
    rows = (
        {"group": group.name, "genre": group.genre} | row
        for group in compared
        for row in _rows(words, usage[human[group.genre]], usage[group], usage[backgrounds[group.genre]], settings)
    )
    write_rows(table, COLUMNS, rows)


def _add_up(counts: Path, ids: list[str], sets: list[Group], min_count: int) -> tuple[list[str], dict[Group, Usage]]:
    """Two passes, so that each set needs room only for the words that are common enough to list."""
    vocabulary: list[str] = []
    totals = np.zeros(1 << 16, np.int64)
    for _, new, numbers, uses in read_word_counts(counts):
        vocabulary += new
        if len(vocabulary) > len(totals):
            totals = np.pad(totals, (0, len(vocabulary)))
        totals[numbers] += uses
    common = totals >= min_count
    place = np.cumsum(common) - 1
    usage = {group: Usage(*np.zeros((3, common.sum()))) for group in sets}
    holding: dict[str, list[Usage]] = {}
    for group in sets:
        for row in group.rows:
            holding.setdefault(ids[row], []).append(usage[group])
    for name, _, numbers, uses in read_word_counts(counts):
        at, kept = place[numbers[common[numbers]]], uses[common[numbers]]
        for own in holding.get(name, []):
            own.counts[at] += kept
            own.holders[at] += 1
            own.most_in_one[at] = np.maximum(own.most_in_one[at], kept)
            own.words += int(uses.sum())
            own.texts += 1
    return [vocabulary[number] for number in np.flatnonzero(common)], usage


def _rows(
    words: list[str], human: Usage, model: Usage, background: Usage, settings: Lexical
) -> Iterator[dict[str, object]]:
    # With no other genre to learn from, the prior is the two sides together.
    known = [background] if background.words else [human, model]
    share = np.maximum(np.sum([side.counts for side in known], axis=0), UNSEEN_COUNT) / sum(s.words for s in known)
    prior = settings.prior_words * share
    delta, z = fightin_words(human.counts, human.words, model.counts, model.words, prior, settings.prior_words)
    table = pd.DataFrame({"word": words, "z": z, "log_odds": delta, "prior": prior})
    for name, side in (("human", human), ("model", model)):
        table[f"{name}_count"] = side.counts.astype(int)
        table[f"{name}_per_10k"] = (side.counts * 10_000 / side.words).round(4)
        table[f"{name}_spread"] = (side.holders / side.texts).round(4)
        table[f"{name}_top_share"] = (side.most_in_one / np.maximum(side.counts, 1)).round(4)
    table = table[human.counts + model.counts >= settings.min_count].assign(background_words=background.words)
    for row in table.sort_values(["z", "word"], ascending=[False, True]).itertuples(index=False):
        yield dict(zip(table.columns, row, strict=True))


if __name__ == "__main__":
    run_job(compare_words)
