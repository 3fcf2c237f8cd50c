"""The job that ranks a study's texts by one of their labels."""

from pathlib import Path

import pandas as pd

from periodlab.config.inference import Comparison, Inference
from periodlab.core.job import Files, run_job
from periodlab.core.tables import read_cells, write_table
from periodlab.studies.period.compare.ranking import label_column, rank


def compared_texts(scores: Path, comparison: Comparison, stored: list[str]) -> pd.DataFrame:
    """The rows of scores.csv that take part, as text, so that `007` stays a label. `stored` names corpora of counts."""
    texts = pd.DataFrame(read_cells(scores))
    if comparison.corpora:
        return texts[texts["corpus"].isin(comparison.corpora)]
    own, labelled = ~texts["corpus"].isin(stored), texts[label_column(texts, comparison.by)] != ""
    return texts[own if (own & labelled).any() else own | labelled]


def rank_texts(scores: Path, comparison: Comparison, stored: list[str], settings: Inference, tables: Files) -> None:
    """Write ranking.csv and ranking_tests.csv."""
    ranking = rank(compared_texts(scores, comparison, stored), comparison.by, settings.confidence)
    write_table(tables.named("ranking"), ranking.groups)
    write_table(tables.named("ranking_tests"), ranking.tests)


if __name__ == "__main__":
    run_job(rank_texts)
