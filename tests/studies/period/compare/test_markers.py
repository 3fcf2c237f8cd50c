from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from periodlab.config.inference import Inference
from periodlab.studies.period.compare.contrasts import find_contrasts
from periodlab.studies.period.compare.markers import alignment, marker_tables
from tests.fixtures import definitions
from tests.fixtures.simulated_studies import Study
from tests.fixtures.synthetic import CALIBRATION, CONTROL, make_counts

pytestmark = pytest.mark.filterwarnings("error")
SETTINGS = Inference(bootstraps=400, marker_permutations=500)


@pytest.fixture(scope="module")
def counts():
    made = make_counts(blocks=20)
    made.all[:, 1] = 0
    return made


def analyse(counts, settings=SETTINGS):
    return {name: t.infer_objects() for name, t in marker_tables(counts, CALIBRATION, CONTROL, settings, 2).items()}


def test_markers_are_judged_on_author_means(counts):
    markers = analyse(counts)["markers"]
    assert not markers["stable"][0] and markers["note"][0].startswith("not applicable: ")
    markers = markers[1:]
    means = pd.DataFrame(counts.rates()[:, 1:]).groupby([counts.texts["group"], counts.texts["author_key"]]).mean()
    period, modern = means.loc["c19"], means.loc["contemporary"]
    g = definitions.hedges_g(period.to_numpy(), modern.to_numpy())
    welch = stats.ttest_ind(period, modern, equal_var=False)
    q = stats.false_discovery_control(welch.pvalue)
    np.testing.assert_allclose(markers[["hedges_g", "p", "q"]], np.column_stack([g, welch.pvalue, q]))
    low, high = welch.confidence_interval()
    assert (np.abs(markers["low"] - low) < 0.25 * (high - low)).all()
    assert (markers["stable"] == (np.abs(g) >= 0.25) & (q < 0.05) & (markers["low"] * markers["high"] > 0)).all()
    assert 100 < markers["stable"].sum() < 250


def test_alignment_counts_the_markers_that_move_toward_the_period(counts):
    tables = analyse(counts)
    stable = tables["markers"].query("stable")
    means = pd.DataFrame(counts.rates()[:, stable.index]).groupby([counts.texts["condition"], counts.texts["workflow"]])
    moves = means.mean().loc["period"] - means.mean().loc[CONTROL]
    aligned = moves * np.sign(stable["difference"].to_numpy()) > 1e-9
    table = tables["marker_alignment"]
    assert list(table["scope"]) == ["all", "at least two", "workflow", "workflow", "workflow"]
    assert list(table["aligned"]) == [aligned.all().sum(), (aligned.sum() >= 2).sum(), *aligned.sum(axis=1)]
    assert table["p"].max() < 0.05 and table["p_text"][0] == "≤ 0.002 (floor of 500 resamples)"
    np.testing.assert_allclose(table["null_mean"] / len(stable), [1 / 8, 1 / 2, 1 / 2, 1 / 2, 1 / 2], atol=0.03)
    np.testing.assert_allclose(tables["marker_shifts"]["difference"], moves.to_numpy().ravel(), atol=1e-9)
    assert list(tables["marker_shifts"]["aligned"]) == list(aligned.to_numpy().ravel())


@pytest.mark.parametrize("shared", [True, False])
def test_a_shared_premise_is_swapped_in_all_workflows_at_once(shared):
    study = Study(4, workflows=2)
    texts, x = study.texts(), study.scores(30, np.random.default_rng(0), 0.3)
    if not shared:
        texts["premise"] += texts["workflow"]
    row = alignment(find_contrasts(texts, CONTROL), x, SETTINGS)[0]

    differences = (x[1::2] - x[::2]).reshape(2, 4, 30)
    signs = np.reshape(list(product([1, -1], repeat=4 if shared else 8)), (-1, 1 if shared else 2, 4, 1))
    null = ((signs * differences).sum(axis=2) > 0).all(axis=1).sum(axis=1)
    assert (row["aligned"], row["p_resamples"], row["p_exact"]) == (null[0], len(null), True)
    assert [row["p"], row["null_mean"]] == pytest.approx([(null >= null[0]).mean(), null.mean()])


@pytest.mark.parametrize(
    ("change", "settings"),
    [
        ({"workflow": ""}, SETTINGS),
        ({"condition": "period"}, SETTINGS),
        ({"premise": "the only one"}, SETTINGS),
        ({}, SETTINGS.model_copy(update={"marker_min_g": 99})),
    ],
)
def test_unsupported_alignment_says_why_and_keeps_the_markers(counts, change, settings):
    tables = analyse(replace(counts, texts=counts.texts.assign(**change)), settings)
    assert len(tables["markers"]) == 286 and len(tables["marker_shifts"])
    assert tables["marker_alignment"]["note"].str.startswith("not applicable: ").all()
    assert tables["marker_alignment"]["p"].isna().all()
