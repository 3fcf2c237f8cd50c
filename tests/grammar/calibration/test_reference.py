"""Calibrations on the shipped counts."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.scale_accuracy import excerpts
from periodlab.config.calibration import Calibration
from periodlab.config.corpora import Corpus
from periodlab.config.study import Study
from periodlab.core.errors import UserError
from periodlab.grammar.calibration.calibrate import fit_scale
from periodlab.grammar.calibration.sides import choose_sides
from periodlab.grammar.counts import concatenate, read_counts
from periodlab.grammar.merge import read_stored
from periodlab.layout import RESOURCES, ROOT
from tests.fixtures.synthetic import CALIBRATION

REFERENCE = read_counts(RESOURCES / "reference/counts.parquet")


def test_the_first_releases_reference_gives_the_positions_that_it_gave():
    old = read_stored(Corpus(name="reference", counts="resources/reference-0.1"))
    books = read_counts(ROOT / "tests/fixtures/released/reference/counts.parquet")
    by_that_release = [1.3149697, 0.7931174, 1.0563464]
    assert fit_scale(old, CALIBRATION).scale.position(books.all) == pytest.approx(by_that_release, abs=1e-6)


def test_intervals_hold_for_continuous_excerpts_and_are_narrow_at_1200_words():
    table = excerpts(REFERENCE, CALIBRATION)
    assert table["coverage"].between(0.93, 0.98).all()
    assert table.loc[1200, "widest"] < 0.55 < table.loc[200, "half_width"]
    assert table["rests_on"].max() < 0.03


def test_a_side_of_years_takes_every_human_text_of_those_years():
    models = read_counts(RESOURCES / "large_models/counts.parquet")
    counts = concatenate([REFERENCE, replace(models, texts=models.texts.assign(year=1790))])
    calibration = Calibration(period={"years": [1750, 1810]}, modern={"groups": ["contemporary"]})
    fitted = fit_scale(counts, calibration)
    old = np.sort(fitted.sides.rows[fitted.sides.period[fitted.sides.unit]])
    assert old.tolist() == np.flatnonzero(REFERENCE.texts["year"].between(1750, 1810)).tolist()
    assert (fitted.scale.period_label, fitted.sides.notes) == ("1750-1810", [])
    with pytest.raises(UserError, match="on both sides"):
        choose_sides(counts, Calibration(period={"years": [1750, 1810]}, modern={"groups": ["c19"]}))


@pytest.mark.parametrize(
    ("sample", "texts", "note"),
    [({}, 224, "left out for having under 500 words"), ({"min_words": 200}, 225, "have under 500 words")],
)
def test_a_very_short_text_calibrates_only_on_request_and_never_quietly(sample, texts, note):
    sides = CALIBRATION.model_dump(exclude_unset=True)
    study = Study(period={"calibration": sides}, features={"sample": sample})
    words = REFERENCE.texts["words"].mask(REFERENCE.texts["id"] == "c19/aguilar_home-influence", 300)
    chosen = choose_sides(replace(REFERENCE, texts=REFERENCE.texts.assign(words=words)), study.period.calibration)
    assert len(chosen.rows) == texts and note in chosen.notes[0]
