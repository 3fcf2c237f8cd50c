"""Counts and a scale that release 0.1.0 wrote still open, and give the scores that it gave."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from periodlab.config.calibration import Calibration
from periodlab.config.features import Features
from periodlab.core.tables import read_table
from periodlab.grammar.calibration.calibrate import fit_scale
from periodlab.grammar.counts import read_counts
from periodlab.grammar.method import describe_method, require_same_method
from periodlab.stats.scale import Scale

RELEASED = Path(__file__).parents[1] / "fixtures/released"
SCORES = read_table(RELEASED / "scores.csv")


@pytest.fixture(scope="module")
def counts():
    return read_counts(RELEASED / "counts.parquet")


def test_the_counts_open_whole(counts):
    labels = ["id", "group", "author", "author_key", "words", "sampled_words", "whole", "dialogue"]
    pd.testing.assert_frame_equal(counts.texts[labels], SCORES[labels])
    assert (counts.all.sum(), counts.narration.sum(), counts.block.sum()) == (2_238_842, 1_373_907, 68_989)
    assert set(counts.blocks["id"]) == {"story"} and np.array_equal(counts.block.sum(axis=0), counts.all[-1])
    require_same_method(counts.method, describe_method(Features()), "the released counts")


@pytest.mark.parametrize("spelling", [Path, str])
def test_the_scale_opens_and_scores_as_it_did(counts, spelling):
    scale = Scale.load(spelling(RELEASED / "scale.json"))
    require_same_method(scale.method, describe_method(Features()), "the released scale")
    assert scale.pas(counts.all) == pytest.approx(SCORES["pas_in_sample"], abs=1e-12)
    # The table scores the calibration's own texts out of fold.
    unseen = SCORES["side"].isna()
    for column in ("margin", "position", "distance"):
        assert getattr(scale, column)(counts.all[unseen]) == pytest.approx(SCORES[column][unseen], abs=1e-12)
    assert scale.half_width(counts.all[-1]) == pytest.approx((SCORES["high"] - SCORES["position"]).iloc[-1], rel=0.6)


def test_the_same_counts_and_settings_give_the_same_scale(counts):
    released = Scale.load(RELEASED / "scale.json")
    fitted = fit_scale(counts, Calibration(**released.record["settings"]))
    assert fitted.scale.position(counts.all) == pytest.approx(released.position(counts.all), abs=1e-6)
    assert fitted.margins == pytest.approx(SCORES["margin"][fitted.sides.rows].to_numpy(), abs=1e-6)
    assert fitted.scale.record["separation"] == pytest.approx(released.record["separation"])
