import numpy as np
import pandas as pd
import pytest
from scipy import stats

from periodlab.core.errors import UserError
from periodlab.studies.period.compare.ranking import MAX_TESTED_GROUPS, rank
from tests.fixtures import definitions

pytestmark = pytest.mark.filterwarnings("error")


def stories(models, premises, seed=0):
    """Each model lies 0.1 beyond the last, and a premise moves them all by far more."""
    rng = np.random.default_rng(seed)
    model, premise = np.divmod(np.arange(models * premises), premises)
    position = 0.1 * model + rng.normal(0, 1, premises)[premise] + rng.normal(0, 0.05, len(model))
    table = pd.DataFrame({"model": [f"m{k}" for k in model], "premise": [f"p{k}" for k in premise]})
    return table.assign(position=position, year=2000 - 150 * position, strangeness_ratio=1.5, repetition=0.0, words=900)


def positions(scores, by, unit):
    return [own.groupby(unit)["position"].mean() for _, own in scores.groupby(by)]


def test_groups_on_the_same_premises_are_ranked_and_paired():
    scores = stories(4, 8)
    ranking, own = rank(scores.sample(frac=1, random_state=0), "Model"), positions(scores, "model", "premise")
    assert list(ranking.groups["label"]) == ["m3", "m2", "m1", "m0"]
    limits = ranking.groups.loc[0, ["position_low", "position_high"]]
    assert list(limits) == pytest.approx(list(stats.ttest_1samp(own[3], 0).confidence_interval()))
    tests = ranking.tests.query("measure == 'position'")
    expected = [stats.ttest_rel(own[int(a[1])], own[int(b[1])]) for a, b in tests[["first", "second"]].to_numpy()]
    np.testing.assert_allclose(tests["p"], [test.pvalue for test in expected], rtol=1e-6)
    np.testing.assert_allclose(tests[["low", "high"]], [test.confidence_interval() for test in expected])
    np.testing.assert_allclose(tests["p_holm"], definitions.holm(tests["p"]))
    assert (list(ranking.groups["above"]), set(ranking.tests["measure"])) == ([3, 2, 1, 0], {"position", "year"})
    assert "“m3” is clearly higher than 3 of the other 3 groups" in ranking.sentences("Old", "New")[1]


def test_an_authors_books_count_once_unless_authors_are_compared():
    rng = np.random.default_rng(0)
    author = np.repeat(np.arange(9), 5)
    scores = pd.DataFrame({"author": [f"A{k}" for k in author], "label:gender": np.where(author < 4, "women", "men")})
    scores["position"] = rng.normal(size=9)[author] + rng.normal(0, 0.1, 45)
    men, women = positions(scores, "label:gender", "author")
    ranking = rank(scores, "gender")
    (test,) = ranking.tests.to_dict("records")
    assert test["p"] == pytest.approx(2 * stats.t.sf(abs(stats.ttest_ind(men, women, equal_var=False).statistic), 3))
    assert (set(ranking.groups["unit"]), set(ranking.groups["units"])) == ({"author"}, {4, 5})
    assert "could be chance" in ranking.sentences("Old", "New")[1]
    assert set(rank(scores, "author").groups["units"]) == {5}
    lone = rank(scores[scores["author"].isin(["A0", "A8"])], "gender")
    assert lone.tests.empty and "too few texts to tell" in lone.sentences("Old", "New")[1]


def test_lone_texts_keep_their_own_intervals_and_unlabelled_or_unscored_texts_take_no_part():
    scores = pd.DataFrame({"kind": ["Tale", "tale ", "Tale", "poem", "", None, "lost"], "low": 0.5, "high": 2.0})
    ranking = rank(scores.assign(position=[0.1, 0.2, 0.3, 1, 5, 5, None]), "kind")
    assert ranking.groups[["label", "texts"]].to_numpy().tolist() == [["poem", 1], ["Tale", 3]]
    assert list(ranking.groups.loc[0, ["position_low", "position_high"]]) == [0.5, 2]
    assert ranking.sentences("Old", "New")[-1] == "2 texts with no kind took no part."
    assert "nothing to compare" in rank(scores.assign(position=1.0, kind=""), "kind").sentences("Old", "New")[0]
    assert list(rank(pd.DataFrame({"era": [1850, None], "position": 1.0}), "era").groups["label"]) == ["1850"]
    with pytest.raises(UserError, match="no label named knid; they have kind"):
        rank(scores.assign(position=1.0), "knid")


@pytest.mark.parametrize(("models", "premises"), [(100, 50), (2500, 2), (5000, 1)])
def test_five_thousand_texts(models, premises):
    ranking = rank(stories(models, premises), "model")
    assert len(ranking.groups) == models
    assert len(ranking.tests) == (models * (models - 1) if models <= MAX_TESTED_GROUPS else 0)
    assert "nan" not in " ".join(ranking.sentences("Old", "New"))


def test_the_sentences_say_if_the_first_group_is_untested_or_loops():
    scores = stories(3, 8)
    lone = pd.concat([scores, scores[:1].assign(model="lone", position=9, repetition=0.6)], ignore_index=True)
    said = rank(lone, "model").sentences("Old", "New")
    assert said[1].endswith("“lone”, with one text, could not be tested.")
    assert said[2].endswith("may come from loops, not style: “lone” loops in 1 of 1.")
    assert said[3].startswith("All 4 groups are stranger")


@pytest.mark.parametrize(
    ("places", "opening", "beyond"),
    [
        ([0.06, -0.2, -0.6], "all 3 groups are nearer “New” (position 0)", ["Below 0"]),
        ([0.9, 0.3, 0.1], "1 of the 3 groups is nearer “Old” (position 1)", []),
        ([1.2, 0.8], "both groups are nearer “Old” (position 1)", ["Above 1"]),
    ],
)
def test_the_order_opens_with_the_end_that_the_groups_are_at(places, opening, beyond):
    order = rank(pd.DataFrame({"model": list(map(str, places)), "position": places}), "model").topics("Old", "New")[0]
    assert order[0].startswith(f"By model, {opening}") and [line[:7] for line in order[2:]] == beyond
