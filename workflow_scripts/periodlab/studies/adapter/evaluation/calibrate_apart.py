"""The job that fits the one scale on which the adapter study places everything."""

from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from periodlab.config.calibration import Calibration
from periodlab.core.errors import UserError
from periodlab.core.job import run_job
from periodlab.core.tables import read_table, write_table
from periodlab.corpus.listing.authors import author_keys
from periodlab.grammar.calibration.calibrate import fit_scale
from periodlab.grammar.counts import Counts, read_counts, write_counts
from periodlab.studies.period.compare.populations import under_study


def claimed_by(counts: Counts, books: pd.DataFrame) -> list[str]:
    """For each text: `adapter` or `evaluation` if that set has its author, however spelt, or its file; otherwise ""."""
    keys = author_keys([*books["author"], *counts.texts["author"]])
    sets = {
        mark: name
        for name in ("evaluation", "adapter")
        for own, *marks in zip(books["set"], keys, books["sha256"], strict=False)
        for mark in marks
        if mark and own == name
    }
    marks = zip(keys[len(books) :], counts.texts["sha256"], strict=True)
    return [sets.get(key) or sets.get(sha256, "") for key, sha256 in marks]


def calibrate_apart(
    counts: Path, partition: Path, calibration: Calibration, kept: Path, scale: Path, left_out: Path
) -> None:
    """Leave out the authors whom the adapter imitates, and those who stand for real period text in the table."""
    everything = read_counts(counts)
    sets = np.array(claimed_by(everything, read_table(partition).fillna({"author": "", "sha256": ""})))
    rest = everything.select((sets == "") | under_study(everything.texts).to_numpy())
    try:
        with threadpool_limits(1):
            fitted = fit_scale(rest, calibration)
    except UserError as error:
        raise UserError(
            f"without the adapter's and the evaluation set's authors, {error}, or raise adapter.books.calibration_share"
        ) from error
    fitted.scale.save(scale)
    write_counts(kept, rest)
    gone = everything.texts.assign(set=sets)[~everything.texts["id"].isin(rest.texts["id"])]
    write_table(left_out, gone[["id", "group", "author", "title", "set"]])


if __name__ == "__main__":
    run_job(calibrate_apart)
