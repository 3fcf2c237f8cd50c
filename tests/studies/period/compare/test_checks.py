import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from periodlab.config.calibration import Calibration, Variant
from periodlab.config.inference import Inference
from periodlab.core.files import file_digest
from periodlab.grammar.calibration.calibrate import fit_scale
from periodlab.grammar.calibration.sides import choose_sides
from periodlab.grammar.calibration.validation import assign_folds
from periodlab.grammar.counts import write_counts
from periodlab.studies.period.compare.balance import balance_table
from periodlab.studies.period.compare.check_scale import check_tables
from periodlab.studies.period.compare.drift import segment_means
from periodlab.studies.period.compare.place import place_tables
from periodlab.studies.period.compare.sensitivity import author_bootstrap, refits, resample_authors
from tests.fixtures.jobs import job_command, job_environment, tables_of
from tests.fixtures.synthetic import make_counts

GROUPS = {"old": (50, 30, 1, 1801, 1900), "new": (30, 25, 0, 1850, 1950), "between": (12, 8, 0.5, 1920, 1960)}
COUNTS = make_counts(GROUPS, {"a": (10, True), "b": (10, False)}, blocks=40, drift=-0.4)
MAIN = Calibration(period={"groups": ["old"]}, modern={"groups": ["new"]})
VARIANTS = [Variant(name="syntax", families=["syntax"]), Variant(name="matched", match_on_year=True, match_within=5)]
QUICK = Inference(bootstraps=120)


@pytest.fixture(scope="module")
def tables():
    return place_tables(COUNTS, MAIN, []) | check_tables(COUNTS, MAIN, VARIANTS, "plain", QUICK, threads=1)


def test_the_number_of_threads_changes_nothing(tmp_path):
    write_counts(tmp_path / "counts.parquet", make_counts({"old": (160, 100, 1, 1801, 1900), "new": GROUPS["new"]}))
    written = []
    options = {"counts": tmp_path / "counts.parquet", "calibration": MAIN, "variants": [], "inference": QUICK}
    for threads in (1, 2):
        files = tables_of("check_scale", tmp_path / str(threads))
        command = job_command("studies.period.compare.check_scale", **options, control="plain", tables=files)
        subprocess.run([*command, "--threads", str(threads)], env=job_environment(threads), check=True)
        written.append({path.name: file_digest(path) for path in files})
    assert len(written[0]) == 8
    assert written[0] == written[1]


def test_every_table_tells_of_the_same_positions(tables):
    means = tables["means"].set_index(["group", "workflow", "condition"])["position"]
    gain = means["", "a", "period"] - means["", "a", "plain"]
    for table in (tables["calibration_uncertainty"], tables["c_sweep"].query("chosen")):
        assert table.query("group == 'between'")["estimate"].item() == pytest.approx(means["between", "", ""])
        assert table.query("kind == 'difference' and workflow == 'a'")["estimate"].item() == pytest.approx(gain)
    assert tables["feature_moves"].query("workflow == 'a'")["shift"].sum() == pytest.approx(gain)
    chapters = tables["drift"].groupby("id")["position"].mean()
    assert chapters.to_numpy() == pytest.approx(tables["scores"].set_index("id")["position"][chapters.index].to_numpy())


def test_anchors_are_closer_out_of_fold(tables):
    modern, period, *in_sample = tables["anchors"]["position_in_sample"]
    assert in_sample == [0, 1]
    assert 0 < period - modern < 1


def test_a_resample_is_the_calibration_of_the_authors_drawn():
    fitted = fit_scale(COUNTS, MAIN)
    refit, sides = refits(COUNTS, fitted, np.ones(len(COUNTS.texts), bool), "plain"), fitted.sides
    times = resample_authors(sides, fitted.fold, 1, np.random.default_rng(0))
    units = np.repeat(np.arange(len(sides.period)), times[0].astype(int))
    texts = [np.flatnonzero(sides.unit == unit) for unit in units]
    copies = replace(sides, unit=np.repeat(range(len(units)), list(map(len, texts))), period=sides.period[units])
    literal = replace(
        refit, x=refit.x[np.concatenate(texts)], fitted=replace(fitted, sides=copies, fold=fitted.fold[units])
    )
    assert refit(1.0, times)[0] == pytest.approx(literal(1.0)[0], abs=1e-6)


def test_resamples_keep_each_sides_size_and_can_always_be_fitted():
    counts = make_counts({"old": (9, 5, 1, 1801, 1900), "new": (6, 5, 0, 1990, 2020)}, {})
    sides = choose_sides(counts, MAIN)
    fold = assign_folds(sides, 2, 0)
    times = resample_authors(sides, fold, 500, np.random.default_rng(0))
    for side in (sides.period, ~sides.period):
        assert (times[:, side].sum(axis=1) == 5).all()
        assert all(times[:, side & (fold == number)].any(axis=1).all() for number in (0, 1))


def test_the_bootstraps_error_is_about_the_spread_between_real_calibrations():
    pool = make_counts({"old": (600, 600, 1, 1801, 1900), "new": (600, 600, 0, 1990, 2020)}, {"a": (4, True)})
    estimates, errors = [], []
    for part in range(20):
        counts = pool.select(((pool.texts.index % 20 == part) | (pool.texts["workflow"] != "")).to_numpy())
        refit = refits(counts, fit_scale(counts, MAIN), np.ones(len(counts.texts), bool), "plain")
        table = author_bootstrap(refit, 1.0, Inference(bootstraps=30), 1)
        estimates.append(table["estimate"])
        errors.append(table["se"])
    assert np.mean(errors, axis=0) == pytest.approx(np.std(estimates, axis=0, ddof=1), rel=0.4)


def test_balance_compares_author_means_and_matching_closes_the_gap_in_years(tables):
    balance = tables["balance"].query("measure == 'year'").set_index("variant")
    assert list(balance.index) == ["primary", "matched"]
    years = COUNTS.texts.groupby(["group", "author_key"])["year"].mean().astype(float)
    old, new = years["old"], years["new"]
    expected = [old.mean(), new.std(), (old.mean() - new.mean()) / np.sqrt((old.var() + new.var()) / 2)]
    assert balance.loc["primary", ["period", "modern_sd", "difference"]].tolist() == pytest.approx(expected)
    assert abs(balance["period"]["matched"] - balance["modern"]["matched"]) <= 5 < new.mean() - old.mean()


def test_balance_without_years_or_genres():
    texts = COUNTS.texts.assign(year=pd.Series(dtype="Int64"), genre="")
    table = balance_table(replace(COUNTS, texts=texts), {"primary": MAIN})
    assert list(table["measure"]) == ["year", "words", "dialogue", "genre"]
    assert list(table["note"].str.startswith("not applicable: ")) == [True, False, False, True]


def test_a_planted_drift_is_found(tables):
    means = tables["drift_means"]
    assert means["trend"].to_numpy() == pytest.approx(-0.4, abs=0.12)
    assert ((means["trend_low"] < means["trend"]) & (means["trend_high"] < 0)).all()
    assert ((means["low"] < means["position"]) & (means["position"] < means["high"])).all()


def test_a_text_without_headings_drifts_in_fifths():
    counts = replace(COUNTS, blocks=COUNTS.blocks.assign(chapter=1))
    drift = check_tables(counts, MAIN, [], "plain", Inference(bootstraps=10), threads=1)["drift"]
    assert drift.query("id == 'a-plain-0'")["offset"].tolist() == pytest.approx([0.1, 0.3, 0.5, 0.7, 0.9])


def test_a_block_counts_toward_each_fifth_that_it_spans():
    assert segment_means(np.array([0, 0.3, 1]), np.array([1.0, 0.0])) == pytest.approx([1, 0.5, 0, 0, 0])


def test_a_trend_is_the_least_squares_slope_and_its_mean_has_students_interval(tables):
    positions = fit_scale(COUNTS, MAIN).scale.position(COUNTS.block[COUNTS.blocks["id"].str.startswith("a-plain")])
    slopes = [stats.linregress((np.arange(40) + 0.5) / 40, own).slope for own in positions.reshape(10, 40)]
    row = tables["drift_means"].query("workflow == 'a' and condition == 'plain'").iloc[0]
    expected = [np.mean(slopes), *stats.ttest_1samp(slopes, 0).confidence_interval()]
    assert list(row[["trend", "trend_low", "trend_high"]]) == pytest.approx(expected)


def test_the_drift_of_one_premise_has_no_interval():
    counts = replace(COUNTS, texts=COUNTS.texts.assign(premise="the only one"))
    means = check_tables(counts, MAIN, [], "plain", Inference(bootstraps=10), threads=1)["drift_means"]
    assert means["position"].notna().all() and means[["low", "trend_high"]].isna().all(axis=None)


def test_a_calibration_with_nothing_else_to_place():
    counts = COUNTS.select(COUNTS.texts["group"].isin(["old", "new"]).to_numpy())
    tables = check_tables(counts, MAIN, [], "", QUICK, threads=1)
    for name in ("calibration_uncertainty", "drift", "drift_means"):
        assert tables[name]["note"].item().startswith("not applicable: ")
    assert list(tables["c_sweep"]["auc"] > 0.99) == [True] * 6
