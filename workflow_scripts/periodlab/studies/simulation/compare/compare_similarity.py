"""The job that writes every table of similarities."""

from pathlib import Path

import numpy as np
import pandas as pd

from periodlab.config.simulation import Comparisons
from periodlab.core.job import Files, run_job
from periodlab.core.tables import Row, read_table, write_table
from periodlab.stats.p_values import holm
from periodlab.studies.simulation.compare.openings import check_openings
from periodlab.studies.simulation.compare.similarity import Similarities
from periodlab.studies.simulation.compare.similarity_tables import SimilarityTables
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


def compare_similarity(
    texts: Path, vectors: list[Path], biographies: list[Path], settings: Comparisons, tables: Files
) -> None:
    """Write the tables of `COLUMNS`. `biographies` is the study's table of them, if it has one."""
    table = read_texts(texts)
    table["unmasked"] = table["persona"].map(_unmasked(biographies)).fillna("")
    ids, units = table["id"].tolist(), table["unit"].to_numpy()
    groups = find_groups(table)
    halves = list(splits(table, groups, settings.split_year))
    rows: dict[str, list[Row]] = {name: [] for name in COLUMNS}
    rows["groups"] = _describe(groups, table.assign(tokens=read_vectors(vectors, ids, "tokens").values[:, 0]))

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
            result["p_holm"] = tested["p"].transform(lambda p: holm(p.to_numpy(float)))
        write_table(tables.named(name), result.astype({"own_rank": "Int64"}) if name == "nearest" else result)


def _unmasked(biographies: list[Path]) -> dict[str, str]:
    known = (read_table(path).dropna(subset="unmasked") for path in biographies)
    return {
        persona: "yes" if unmasked else "no"
        for table in known
        for persona, unmasked in zip(table["persona"], table["unmasked"], strict=True)
    }


def _describe(groups: list[Group], texts: pd.DataFrame) -> list[Row]:
    return [
        {"group": group.name, **group.columns(), "texts": len(group.rows)}
        | {"units": texts["unit"][group.rows].nunique(), "median_tokens": np.median(texts["tokens"][group.rows])}
        for group in groups
    ]


if __name__ == "__main__":
    run_job(compare_similarity)
