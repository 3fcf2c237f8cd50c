import json
import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit

from periodlab.config.calibration import Calibration
from periodlab.core.errors import UserError
from periodlab.grammar.calibration.calibrate import fit_scale
from periodlab.layout import PACKAGE
from periodlab.stats.scale import Scale, probability
from tests.fixtures.synthetic import GROUPS, make_counts

COUNTS = make_counts(GROUPS, {"model": (2, False)})
UNSEEN = COUNTS.all[COUNTS.texts["group"] == "modern_historical"]


@pytest.fixture(scope="module")
def scale():
    return fit_scale(COUNTS, Calibration(period={"groups": ["c19"]}, modern={"groups": ["contemporary"]})).scale


def test_a_saved_scale_gives_the_same_numbers_with_numpy_alone(scale, tmp_path):
    scale.save(tmp_path / "scale.json")
    script = f"""
import sys, numpy
from periodlab.stats.scale import Scale
print(float(Scale.load("scale.json").position(numpy.array({UNSEEN[0].tolist()}))))
assert not {{"pandas", "scipy", "sklearn", "pydantic"}} & set(sys.modules)
"""
    environment = os.environ | {"PYTHONPATH": str(PACKAGE.parent)}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    assert float(printed) == scale.position(UNSEEN)[0]


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"format": "periodlab-scale", "version": 1}', "\x80"])
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "scale.json").write_text(content, encoding="latin-1")
    with pytest.raises(UserError, match="not a scale"):
        Scale.load(tmp_path / "scale.json")


def test_a_later_format_is_refused(scale, tmp_path):
    path = tmp_path / "scale.json"
    scale.save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 2}))
    with pytest.raises(UserError, match="upgrade"):
        Scale.load(path)


def test_unseen_texts_land_near_their_truth(scale):
    truth = COUNTS.texts["truth"][COUNTS.texts["group"] == "modern_historical"]
    assert np.abs(scale.position(UNSEEN) - truth).mean() < 0.08


def test_probability_does_not_overflow():
    margins = np.array([-1e4, -50, -1, 0, 2, 1e4])
    assert probability(margins) == pytest.approx(expit(margins), rel=1e-12, abs=0)


def test_the_interval_is_wider_than_poisson_chance_and_narrows_with_length(scale):
    rng, lengths = np.random.default_rng(0), np.array([200, 1200, 20_000])
    drawn = [np.column_stack([np.full(2000, n), rng.poisson(scale.mean * n / 1e4, (2000, 286))]) for n in lengths]
    errors = np.array([scale.half_width(rows[0]) / scale.position(rows).std() for rows in drawn])
    assert errors == pytest.approx([2.35, 2.6, 3.1], rel=0.05)
    assert scale.half_width(drawn[2][0], whole=False) < scale.half_width(drawn[2][0])


def test_a_position_rests_on_a_feature_only_if_that_is_far_out_and_moves_it(scale):
    heavy, light = np.argmax(np.abs(scale.coefficients)), np.argmin(np.abs(scale.coefficients))
    texts = np.tile(2 * np.append(10_000, scale.period_mean), (3, 1))
    texts[[1, 2], [heavy + 1, light + 1]] += 2 * 30 * scale.sd[[heavy, light]]
    assert scale.rests_on(texts).tolist() == ["", scale.features[heavy], ""]


def test_outside_flags_alien_texts_and_not_short_ones(scale):
    rng = np.random.default_rng(0)
    short = rng.binomial(UNSEEN, 0.025)
    short[:, 0] = 500
    scrambled = np.column_stack([UNSEEN[:, 0], rng.permuted(UNSEEN[:, 1:], axis=1)])
    assert scale.outside(UNSEEN).mean() <= 0.05
    assert scale.outside(short).mean() <= 0.05
    assert scale.outside(scrambled).all()


def test_contributions_add_up_to_the_position(scale):
    modern = scale.position(np.append(10_000, scale.modern_mean))
    assert scale.contributions(UNSEEN).sum(axis=1) + modern == pytest.approx(scale.position(UNSEEN))


def test_a_period_text_with_one_modern_habit_is_explained_by_it(scale):
    habit = int(np.argmin(scale.coefficients))
    text = 2 * np.append(10_000, scale.period_mean)
    text[habit + 1] += 2 * 10 * scale.period_sd[habit]
    explained = scale.explain(text)
    assert explained["toward_modern"][0][0] == scale.features[habit]
    assert explained["still_modern"] == [(scale.features[habit], pytest.approx(10))]
