from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from periodlab.config.calibration import Calibration
from periodlab.core.errors import UserError
from periodlab.grammar.calibration.calibrate import fit_scale
from periodlab.grammar.calibration.sides import choose_sides, match_years, used_features
from periodlab.grammar.calibration.validation import assign_folds
from tests.fixtures import definitions
from tests.fixtures.synthetic import make_counts

SIDES = {"period": {"groups": ["old"]}, "modern": {"groups": ["new"]}}


def humans(old=(70, 40, 0.45, 1801, 1900), new=(40, 30, 0.0, 1880, 2020), **options):
    return make_counts({"old": old, "new": new}, {}, **options)


def relabel(counts, **columns):
    return replace(counts, texts=counts.texts.assign(**columns))


def reference_weights(texts):
    weights = 1 / texts.groupby(["author_key", "group"])["id"].transform("size")
    return (weights / weights.groupby(texts["group"]).transform("sum") * len(texts) / 2).to_numpy()


def reference_margins(train, x_train, x, c):
    return definitions.logistic_margins(x_train, (train["group"] == "old").to_numpy(), reference_weights(train), c, x)


def test_the_calibration_matches_its_definition_with_an_author_on_both_sides():
    counts = humans()
    counts = relabel(counts, author_key=counts.texts["author_key"].replace("author new 3", "author old 3"))
    fitted = fit_scale(counts, Calibration(**SIDES, c=0.3))
    texts, x = counts.texts.iloc[fitted.sides.rows], counts.rates()[fitted.sides.rows]
    fold, period = fitted.fold[fitted.sides.unit], (texts["group"] == "old").to_numpy()
    assert pd.Series(fold).groupby(texts["author_key"].to_numpy()).nunique().max() == 1

    margins = np.zeros(len(x))
    for held in (fold == number for number in range(5)):
        margins[held] = reference_margins(texts[~held], x[~held], x[held], 0.3)
    assert fitted.margins == pytest.approx(margins, abs=1e-5)
    in_sample = reference_margins(texts, x, x, 0.3)
    assert fitted.scale.margin(counts.all[fitted.sides.rows]) == pytest.approx(in_sample, abs=1e-5)

    table = texts.assign(margin=margins, in_sample=in_sample, pas=1 / (1 + np.exp(-margins)), period=period)
    authors = table.groupby(["period", "author_key"], as_index=False)[["margin", "in_sample", "pas"]].mean()
    assert len(authors) == 70
    means = authors.groupby("period")[["margin", "in_sample"]].mean()
    assert fitted.scale.anchors == pytest.approx(means["margin"].to_numpy(), abs=1e-5)
    assert fitted.scale.anchors_in_sample == pytest.approx(means["in_sample"].to_numpy(), abs=1e-5)
    for level, rows, weights in (("novel", table, reference_weights(texts)), ("author", authors, np.ones(70))):
        expected = definitions.metrics(rows["period"].to_numpy(), rows["pas"].to_numpy() - 0.5, weights)
        assert expected["mcc"] < 1
        assert fitted.scale.record["validation"][level] == pytest.approx(expected)
    assert fitted.scale.record["total_weight"] == 110


@pytest.mark.parametrize("seed", range(8))
def test_every_fold_has_both_sides_even_with_few_authors(seed):
    counts = humans((30, 5, 1, 1801, 1900), (7, 5, 0, 1990, 2020), seed=seed)
    counts = relabel(counts, author_key=counts.texts["author_key"].replace("author new 0", "author old 0"))
    sides = choose_sides(counts, Calibration(**SIDES))
    fold = assign_folds(sides, 5, seed)
    assert set(fold[sides.period]) == set(fold[~sides.period]) == set(range(5))
    assert len(set(zip(sides.author, fold, strict=True))) == 9


def test_groups_that_do_not_differ_are_refused():
    passed = 0
    for seed in range(12):
        try:
            fit_scale(humans((20, 12, 0, 1801, 1900), (20, 12, 0, 1990, 2020), seed=seed), Calibration(**SIDES))
            passed += 1
        except UserError as error:
            assert "do not separate out of fold better than chance" in str(error)
    assert passed == 0


def test_a_few_authors_who_do_differ_pass_the_permutation_test():
    fitted = fit_scale(humans((8, 7, 1, 1801, 1900), (8, 7, 0, 1990, 2020)), Calibration(**SIDES))
    assert fitted.scale.record["separation"]["p"] <= 0.01
    assert "499 resamples" in fitted.scale.record["separation"]["p_text"]


def test_identical_texts_are_refused():
    counts = humans((8, 7, 1, 1801, 1900), (8, 7, 0, 1990, 2020))
    with pytest.raises(UserError, match="do not separate"):
        fit_scale(replace(counts, all=np.tile(counts.all[0], (16, 1))), Calibration(**SIDES))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"modern": {"groups": ["old", "new"]}}, "group old is on both sides"),
        ({"modern": {"groups": ["nwe"]}}, "no text is in group nwe; the groups are new, old"),
        ({"period": {"groups": ["old"], "years": [1700, 1800]}}, r"period side \(old 1700-1800\) has 0 and needs 5"),
        ({"match_on_year": True, "match_within": 0}, "too few authors.*match_within"),
    ],
)
def test_sides_that_cannot_make_a_scale(settings, message):
    with pytest.raises(UserError, match=message):
        fit_scale(humans(), Calibration(**SIDES | settings))


def test_texts_without_a_year_are_left_out_only_where_years_matter_and_with_a_note():
    counts = humans()
    counts = relabel(counts, year=counts.texts["year"].mask(counts.texts.index < 3))
    assert len(choose_sides(counts, Calibration(**SIDES)).rows) == 110
    sides = choose_sides(counts, Calibration(**SIDES | {"period": {"groups": ["old"], "years": [1801, 1900]}}))
    assert (len(sides.rows), sides.notes) == (107, ["3 of the period texts left out for no year"])


@pytest.mark.parametrize(
    ("settings", "size"),
    [
        ({}, 286),
        ({"families": ["function_words"]}, 131),
        ({"families": ["parts_of_speech"]}, 132),
        ({"families": ["syntax"]}, 23),
        ({"personal_pronouns": False}, 265),
    ],
)
def test_features_used(settings, size):
    assert used_features(humans(), Calibration(**SIDES, **settings)).sum() == size


@pytest.mark.parametrize("seed", range(10))
def test_matching_finds_the_most_pairs_with_the_least_gap(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(1800, 1840, 4).astype(float), rng.integers(1810, 1860, 6).astype(float)
    every = (np.abs(a - b[list(order)]) for order in permutations(range(6), 4))
    best = min((-(gaps <= 8).sum(), gaps[gaps <= 8].sum()) for gaps in every)
    first, second = match_years(a, b, 8)
    assert (-len(first), np.abs(a[first] - b[second]).sum()) == best
