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
from periodlab.stats.scale import Scale, _resamples, probability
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


def test_the_interval_is_a_bootstrap_t_interval(scale):
    blocks = COUNTS.block[:9] * np.arange(1, 10)[:, None]

    def estimate(rows):
        centre = scale.position(rows.sum(axis=0))
        return centre, np.linalg.norm((scale.position(rows) - centre) * rows[:, 0]) / rows[:, 0].sum()

    centre, se = estimate(blocks)
    draws = np.array([estimate(blocks.repeat(times.astype(int), axis=0)) for times in _resamples(9, 3)])
    half = se * np.quantile(np.abs(draws[:, 0] - centre) / draws[:, 1], 0.95)
    assert scale.interval(blocks, 3) == pytest.approx((centre - half, centre + half))


@pytest.mark.parametrize("size", [5, 20])
def test_the_interval_covers(scale, size):
    rng, pool = np.random.default_rng(0), COUNTS.block
    truth = scale.position(pool.sum(axis=0))
    intervals = np.array([scale.interval(rng.choice(pool, size)) for _ in range(600)])
    assert 0.92 <= np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])) <= 0.98


def test_repeated_blocks_do_not_blow_the_interval_up(scale):
    blocks = COUNTS.block[[0, 0, 0, 0, 1]]
    low, high = scale.interval(blocks)
    assert 0 < high - low < 5 * np.ptp(scale.position(blocks))


def test_no_interval_from_too_few_blocks(scale):
    empty = np.zeros_like(COUNTS.block[:3])
    assert np.isnan(scale.interval(np.vstack([COUNTS.block[:4], empty]))).all()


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
