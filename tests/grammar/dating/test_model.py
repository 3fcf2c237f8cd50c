"""The year and strangeness, on the shipped counts."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from periodlab.config.dating import SHIPPED, Refit
from periodlab.core.errors import UserError
from periodlab.grammar.calibration.calibrate import fit_scale
from periodlab.grammar.counts import concatenate, read_counts, write_counts
from periodlab.grammar.dating.columns import describe
from periodlab.grammar.dating.examples import samples
from periodlab.grammar.dating.fit import author_folds, fit, fit_dating
from periodlab.grammar.dating.model import NUMBERS, Dating
from periodlab.layout import PACKAGE, RESOURCES, ROOT
from periodlab.studies.period.compare.place import place_tables
from tests.fixtures.synthetic import CALIBRATION, make_counts

REFERENCE, MODELS, RELEASED = (
    read_counts(RESOURCES / name / "counts.parquet") for name in ("reference", "large_models", "reference-0.1")
)
PASTICHE = MODELS.select(MODELS.texts["model"].str.contains("as Dickens|as Austen").to_numpy())
DATING = Dating.load(ROOT / SHIPPED)
UNSEEN = author_folds(samples(REFERENCE), 3) == 0


@pytest.fixture(scope="module")
def scale():
    return fit_scale(REFERENCE, CALIBRATION).scale


@pytest.fixture(scope="module")
def without_a_third():
    with threadpool_limits(1):
        return fit_dating(REFERENCE.select(~UNSEEN))


@pytest.fixture(scope="module")
def scores():
    return place_tables(concatenate([REFERENCE, MODELS]), CALIBRATION, [])["scores"].set_index("id")


def test_the_shipped_model_is_what_the_code_fits_from_the_shipped_counts(tmp_path):
    """If not, run the command under Method in docs/year.md."""
    fit(RESOURCES / "reference/counts.parquet", tmp_path / "dating.npz")
    fresh, rows = Dating.load(tmp_path / "dating.npz"), MODELS.excerpts.rows[::5]
    pairs = [(fresh.novels, DATING.novels), *((fresh.read(own), DATING.read(own)) for own in (rows, rows[:, :287]))]
    for ours, shipped in pairs:
        for name, tolerance in zip(NUMBERS, (0.2, 1, 1, 0.5, 0.002), strict=True):
            assert ours[name] == pytest.approx(shipped[name], abs=tolerance, nan_ok=True)
    assert fresh.novels["title"].tolist() == DATING.novels["title"].tolist()


@pytest.mark.parametrize(("length", "error"), [(200, 36), (1000, 20), (3000, 16), (20_000, 13)])
def test_unseen_authors_are_dated_within_their_intervals_and_are_not_strange(without_a_third, length, error):
    unseen = REFERENCE.select(UNSEEN)
    cut = unseen.excerpts.of_length(length)
    read, true = pd.DataFrame(without_a_third.read(cut.rows)), unseen.texts["year"].to_numpy(float)[cut.text]
    assert np.abs(read["year"] - true).mean() < error
    assert 0.92 < ((read["year_low"] <= true) & (true <= read["year_high"])).mean() < 0.99
    assert (read["year_high"] - read["year_low"]).mean() < 6 * error
    assert 0.01 < (read["strangeness"] > 95).mean() < 0.09
    assert 40 < read["strangeness"].mean() < 60
    assert ((read["strangeness"] - 95) * (read["strangeness_ratio"] - 1) >= 0).all()


@pytest.mark.parametrize(("length", "auc"), [(1000, 0.98), (5000, 0.999)])
def test_pastiche_is_old_and_strange(without_a_third, length, auc):
    real = REFERENCE.select(UNSEEN & (REFERENCE.texts["group"] == "c19").to_numpy())
    human, made = (without_a_third.read(counts.excerpts.of_length(length).rows) for counts in (real, PASTICHE))
    ratios = np.append(human["strangeness_ratio"], made["strangeness_ratio"])
    assert roc_auc_score(np.arange(len(ratios)) >= len(human["year"]), ratios) > auc
    assert np.median(made["year"]) < 1900


def test_the_feature_that_gives_a_text_away_is_named():
    rows = np.tile(REFERENCE.with_extras()[100], (3, 1))
    rows[1, 1 + REFERENCE.features.index("word:which")] += 600
    rows[2, 1 + REFERENCE.features.index("word:the")] //= 8
    read = DATING.read(rows, whole=False)
    assert read["strange_features"][1].startswith("word:which +") and "word:which" not in read["strange_features"][0]
    assert read["strange_features"][2].startswith("word:the -")
    assert read["strangeness_ratio"][0] + 0.1 < min(read["strangeness_ratio"][1:])


def test_a_study_gives_reference_novels_their_held_out_figures(scores):
    own, seen = scores.loc[REFERENCE.texts["id"]], DATING.read(REFERENCE.with_extras(), REFERENCE.texts["whole"])
    assert own.loc[DATING.novels["id"], "year"].tolist() == DATING.backdrop()["year"].tolist()
    errors = [np.abs(year - own["published"].to_numpy(float)).mean() for year in (seen["year"], own["year"])]
    assert errors[0] + 2 < errors[1] < 10.5


def test_the_highest_story_is_a_loop_that_rests_on_one_feature_and_no_novel_is(scores):
    stories, novels = scores[scores["premise"] != ""], scores.loc[REFERENCE.texts["id"]]
    highest = stories.loc[stories["position"].idxmax()]
    assert highest["repetition"] > 0.5 and highest["rests_on"] == "bigram:PART_DET"
    assert novels["repetition"].max() < 0.02 and (novels["rests_on"] == "").all()


def test_the_first_releases_counts_get_a_year_beside_new_ones(scores):
    # Without their sketches, the model cannot tell that it knows these books.
    old = replace(RELEASED, texts=RELEASED.texts.assign(sketch=[[]] * len(RELEASED.texts)))
    both = place_tables(concatenate([old, PASTICHE]), CALIBRATION, [])["scores"].set_index("id")
    earlier, later = both[:-2], both[-2:]
    assert (earlier["year"] - earlier["published"]).abs().mean() < 13
    assert earlier["year_note"].str.contains("earlier release").all() and earlier["low"].notna().all()
    assert later["year"].tolist() == scores.loc[later.index, "year"].tolist() and (later["year_note"] == "").all()


def test_a_text_without_a_sound_year_is_told_why(scale):
    rows = np.array([MODELS.excerpts.of_length(length).rows[0] for length in (100, 200, 1000)])
    rows[0] //= 3
    found = describe(rows, scale, DATING)
    assert np.isnan(found["year"]).tolist() == [True, False, False]
    assert [note[:8] for note in found["year_note"]] == ["no year:", "so short", ""]

    other_sample = replace(scale, method=scale.method | {"sample": {"words": 1000}})
    assert describe(rows, other_sample, DATING)["year"][2] == found["year"][2]
    lists = scale.method["lists"] | {"function_words": scale.method["lists"]["function_words"][::-1]}
    found = describe(rows, replace(scale, method=scale.method | {"lists": lists}), DATING)
    assert np.isnan([found[name] for name in NUMBERS]).all() and "other feature lists" in found["year_note"][2]


def test_the_nearest_novels_to_an_excerpt_include_its_own():
    cut = REFERENCE.excerpts.of_length(5000)
    found = [
        REFERENCE.texts["id"][text] in [novel["id"] for novel in DATING.nearest(row)]
        for text, row in zip(cut.text[::20], cut.rows[::20], strict=True)
    ]
    assert np.mean(found) > 0.8


def test_the_model_is_read_with_numpy_alone(tmp_path):
    row = PASTICHE.with_extras()[:1]
    script = f"""
import sys, numpy
from periodlab.grammar.dating.model import Dating
print(Dating.load({str(ROOT / SHIPPED)!r}).read(numpy.array({row.tolist()}))["year"][0])
assert not {{"pandas", "scipy", "sklearn", "pydantic"}} & set(sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": PACKAGE.parent})
    assert float(printed) == DATING.read(row)["year"][0]
    (tmp_path / "other.npz").write_text("{}")
    with pytest.raises(UserError, match="not a model of the year"):
        Dating.load(tmp_path / "other.npz")


def refitted(folder, groups):
    counts = make_counts(groups, {"model": (2, False)})
    write_counts(folder / "counts.parquet", replace(counts, texts=counts.texts.assign(sketch=[[1]] * len(counts.all))))
    fit(folder / "counts.parquet", folder / "dating.npz", Refit(groups=["old", "new"]))
    return counts, Dating.load(folder / "dating.npz")


def test_a_refit_learns_other_features_and_years_and_dates_no_length_that_it_never_saw(tmp_path, capsys):
    groups = {"old": (30, 30, 1.0, 1500, 1510), "new": (30, 30, 0.0, 1590, 1600), "other": (9, 9, 1.0, 1, 9)}
    counts, model = refitted(tmp_path, groups)
    other = counts.all[counts.texts["group"] == "other"]
    assert not model.unsuited(counts.method) and len(model.novels["id"]) == 60
    assert model.read(other)["year"] == pytest.approx(1505, abs=15)
    assert np.isnan(model.read(other // 10)["year"]).all()
    assert "60 of 60 texts have a year" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("authors", "first", "message"),
    [(10, 1500, "by 20 authors, and needs 40"), (30, 1595, "needs a span"), (30, 150, "check the manifest's years")],
)
def test_books_that_cannot_support_a_refit_are_refused(tmp_path, authors, first, message):
    with pytest.raises(UserError, match=message):
        refitted(tmp_path, {"old": (30, authors, 1.0, first, first), "new": (30, authors, 0.0, 1600, 1600)})
