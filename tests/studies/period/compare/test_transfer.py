from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler, scale

from periodlab.config.inference import Inference
from periodlab.studies.period.compare.contrasts import find_contrasts
from periodlab.studies.period.compare.cross_workflow import METRICS, transfer_from, transfer_table
from tests.fixtures import definitions
from tests.fixtures.period_study import transfer_loop
from tests.fixtures.simulated_studies import Study
from tests.fixtures.synthetic import CONTROL, make_counts

pytestmark = pytest.mark.filterwarnings("error")
SETTINGS = Inference(bootstraps=20, permutations=30)


@pytest.fixture(scope="module")
def counts():
    return make_counts({}, {"a": (8, False), "b": (9, True), "c": (6, False)}, effect=0.15, blocks=20)


def table(counts):
    return transfer_table(counts, CONTROL, SETTINGS, 2).infer_objects()


@pytest.mark.parametrize("train", [0, 1])
def test_metrics_intervals_and_p_match_a_scikit_learn_loop(counts, train):
    contrasts = find_contrasts(counts.texts, CONTROL)
    arguments = contrasts.pop(train), contrasts, counts.rates(), SETTINGS
    ours, expected = pd.DataFrame(transfer_from(*arguments)[::2]), pd.DataFrame(transfer_loop(*arguments))
    np.testing.assert_allclose(ours[expected.columns], expected, atol=1e-9)
    assert (ours["p"] == ours["training_p"]).all() and (ours["auc"] == ours["auc_new_premises"]).all()


def test_centred_features_are_standardised_in_each_workflow_and_labelled_transductive(counts):
    (train, _, test), rates = find_contrasts(counts.texts, CONTROL), counts.rates()
    x, unseen = scale(train.take(rates)), scale(test.take(rates))
    margins = definitions.logistic_margins(x, train.treated, np.ones(len(x)), 1.0, unseen)
    row = table(counts).query("train == 'a' and test == 'c' and features == 'centred'").iloc[0]
    assert dict(row[METRICS]) == pytest.approx(definitions.metrics(test.treated, margins, np.ones(len(margins))))
    assert row["transductive"]


def test_one_text_against_ten_is_class_balanced_and_enumerated():
    study = Study(0, 1, 10, workflows=2)
    (train, test), x = find_contrasts(study.texts(), CONTROL), study.scores(20, np.random.default_rng(3))

    def auc(one, moved):
        labels = np.arange(11) == one
        weights = np.where(labels, 5.5, 0.55)
        scaler = StandardScaler().fit(train.take(x), sample_weight=weights)
        model = LogisticRegression(tol=1e-10).fit(scaler.transform(train.take(x)), labels, weights)
        return roc_auc_score(labels if moved else test.treated, model.decision_function(scaler.transform(test.take(x))))

    row = transfer_from(train, [test], x, SETTINGS)[0]
    alone, joint = (np.mean([auc(one, moved) >= auc(0, False) for one in range(11)]) for moved in (False, True))
    assert [row["auc"], row["training_p"], row["p"]] == pytest.approx([auc(0, False), alone, max(alone, joint)])
    assert "auc_low" not in row and np.isnan(row["auc_new_premises"]) and "one premise" in row["note"]


def test_recognising_shared_premises_is_not_taken_for_transfer():
    study, rng = Study(0, 20, 20, workflows=2), np.random.default_rng(0)
    train, test = find_contrasts(study.texts(), CONTROL)
    null, planted = (
        pd.DataFrame(transfer_from(train, [test], study.scores(100, rng, effect), SETTINGS)[0] for _ in range(8))
        for effect in (0, 1)
    )
    assert null["auc"].mean() > 0.85 and null["training_p"].max() < 0.05 < null["p"].median()
    assert null["auc_new_premises"].mean() == pytest.approx(0.5, abs=0.12)
    assert planted["auc_new_premises"].mean() > 0.95
    assert (null["shared_premises"] == 40).all() and null["note"].str.contains("shared premises").all()


def test_another_workflow_or_row_order_changes_no_direction(counts):
    order = np.random.default_rng(0).permutation(len(counts.texts))
    shuffled = replace(counts, texts=counts.texts.iloc[order].reset_index(drop=True), all=counts.all[order])
    fewer = table(shuffled.select((shuffled.texts["workflow"] != "a").to_numpy()))
    everything = table(counts)
    assert len(everything) == 12
    same = everything.query("train != 'a' and test != 'a'").reset_index(drop=True)
    pd.testing.assert_frame_equal(fewer, same, check_exact=True)


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"workflow": ""}, "no text has"), ({"workflow": "one"}, "no other workflow"), ({"condition": "x"}, "control")],
)
def test_unsupported_transfer_says_why(counts, change, reason):
    notes = table(replace(counts, texts=counts.texts.assign(**change)))["note"]
    assert len(notes) and notes.str.match(f"not applicable: .*{reason}").all()


def test_a_workflow_of_identical_texts_is_left_out(counts):
    same = np.where((counts.texts[["workflow"]] == "a").to_numpy(), counts.all[0], counts.all)
    result = table(replace(counts, all=same))
    assert result["note"][0] == "not applicable: the features do not vary in a"
    assert result["auc"].notna().sum() == 4
