import json

import pytest

from periodlab.config.calibration import Calibration
from periodlab.core.errors import UserError
from periodlab.core.tables import read_table, write_rows
from periodlab.grammar.counts import read_counts
from periodlab.layout import RESOURCES
from periodlab.studies.adapter.evaluation.calibrate_apart import calibrate_apart

COUNTS = RESOURCES / "reference/counts.parquet"
CALIBRATION = Calibration(period={"groups": ["c19"]}, modern={"groups": ["contemporary"]})


def calibrate(folder, books):
    columns = ("author", "set", "sha256")
    write_rows(folder / "partition.csv", columns, (dict(zip(columns, book, strict=True)) for book in books))
    outputs = (folder / name for name in ("counts.parquet", "scale.json", "left_out.csv"))
    calibrate_apart(COUNTS, folder / "partition.csv", CALIBRATION, *outputs)


def test_authors_are_left_out_however_spelt_and_an_anonymous_book_by_its_file(tmp_path):
    texts = read_counts(COUNTS).texts
    auriol = texts.set_index("title")["sha256"]["Auriol"]
    named = [("C. DICKENS", "adapter", ""), ("Grace Aguilar", "evaluation", ""), ("Anthony Trollope", "judge", "")]
    calibrate(tmp_path, [*named, ("", "adapter", auriol)])
    gone = read_table(tmp_path / "left_out.csv")
    assert set(gone["author"].str.partition(",")[0]) == {"Dickens", "Aguilar", "Ainsworth"}
    assert len(gone) + len(read_counts(tmp_path / "counts.parquet").texts) == len(texts)
    authors = " ".join(json.loads((tmp_path / "scale.json").read_text())["record"]["period_authors"])
    assert ("trollope" in authors, "dickens" in authors, "aguilar" in authors) == (True, False, False)


def test_too_few_authors_left_is_explained(tmp_path):
    authors = read_counts(COUNTS).texts.query("group == 'c19'")["author"].unique()
    with pytest.raises(UserError, match=r"too few authors.*calibration_share"):
        calibrate(tmp_path, [(author, "adapter", "") for author in authors[2:]])
