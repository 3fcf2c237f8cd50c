from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from periodlab.config.calibration import Calibration, Variant
from periodlab.core.errors import UserError
from periodlab.core.tables import read_table
from periodlab.grammar.calibration.calibrate import calibrate
from periodlab.grammar.counts import write_counts
from periodlab.stats.scale import Scale
from periodlab.studies.period.compare.place import place, place_tables
from tests.fixtures.jobs import tables_of
from tests.fixtures.synthetic import make_counts

GROUPS = {"old": (60, 40, 1, 1801, 1900), "new": (30, 25, 0, 1990, 2020), "between": (12, 8, 0.5, 1920, 1960)}
COUNTS = make_counts(GROUPS, {"a": (8, True), "b": (6, False)}, blocks=40)
MAIN = Calibration(period={"groups": ["old"]}, modern={"groups": ["new"]})
VARIANTS = [
    Variant(name="empty", period={"groups": ["old"], "years": [1700, 1800]}),
    Variant(name="late", period={"groups": ["old"], "years": [1837, 1900]}),
    Variant(name="narration", narration_only=True),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("period")
    write_counts(folder / "counts.parquet", COUNTS)
    calibrate(folder / "counts.parquet", MAIN, folder / "scale.json")
    place(folder / "counts.parquet", MAIN, VARIANTS, tables_of("place", folder))
    return folder


def test_unseen_texts_get_the_saved_scales_numbers_and_calibration_texts_out_of_fold_ones(folder):
    scores, scale = read_table(folder / "scores.csv"), Scale.load(folder / "scale.json")
    unseen = scores["side"].isna()
    assert list(scores["id"]) == list(COUNTS.texts["id"])
    assert set(scores["group"][unseen]) == {"between", "generated"}
    assert scores["position"][unseen].to_numpy() == pytest.approx(scale.position(COUNTS.all[unseen]))
    half = scale.half_width(COUNTS.all, COUNTS.texts["whole"].to_numpy())
    assert (scores["high"] - scores["position"]).to_numpy() == pytest.approx(half)
    assert np.abs(scores["margin"] - scale.margin(COUNTS.all))[~unseen].mean() > 0.1
    columns = ["position", "position_in_sample", "delta"]
    ends = scores.groupby(["side", "author_key"])[columns].mean().groupby("side").mean()
    assert ends.to_numpy() == pytest.approx(np.array([[0, 0, 0], [1, 1, 1]]), abs=1e-9)


def test_means_weight_authors_equally_and_find_the_planted_effect(folder):
    scores, means = read_table(folder / "scores.csv"), read_table(folder / "means.csv").query("variant == 'primary'")
    between = scores[scores["group"] == "between"].groupby("author_key")["position"].mean().mean()
    assert means.query("group == 'between'")["position"].item() == pytest.approx(between)
    for column in ("position", "delta"):
        wide = means.dropna(subset="workflow").pivot(index="workflow", columns="condition", values=column)
        assert (wide["period"] - wide["plain"]).to_numpy() == pytest.approx(0.3, abs=0.12)


def test_a_variant_that_cannot_be_fitted_does_not_stop_the_rest(folder):
    table = read_table(folder / "calibration.csv").query("level == 'author'").set_index("variant")
    assert table["note"]["empty"].startswith("not applicable: too few authors")
    assert (table["auc"].drop("empty") > 0.99).all()
    assert set(pd.read_parquet(folder / "variant_scores.parquet")["variant"]) == {"primary", "late", "narration"}
    left_out = read_table(folder / "means.csv").query("subset == 'left_out'")
    assert left_out[["variant", "group", "texts"]].to_numpy().tolist() == [
        ["late", "old", (COUNTS.texts["year"] < 1837).sum()]
    ]


def test_a_main_scale_that_cannot_be_fitted_is_an_error():
    with pytest.raises(UserError, match="too few authors"):
        place_tables(COUNTS, MAIN.model_copy(update={"period": VARIANTS[0].period}), [])


def test_delta_is_burrows_delta_to_the_two_mean_authors(folder):
    scores = read_table(folder / "scores.csv")
    words = pd.DataFrame(COUNTS.rates()[:, :131])

    def side_means(table):
        return table.groupby([scores["side"], scores["author_key"]]).mean().groupby("side").mean()

    centres = side_means(words)
    sd = np.sqrt(side_means((words - centres.mean()) ** 2).mean())
    to_modern, to_period = cdist(words / sd, centres / sd, "cityblock").T
    unseen = scores["side"].isna()
    assert np.corrcoef(scores["delta"][unseen], (to_modern - to_period)[unseen])[0, 1] == pytest.approx(1, abs=1e-9)


def test_the_order_of_rows_changes_nothing():
    order = np.random.default_rng(0).permutation(len(COUNTS.texts))
    texts = COUNTS.texts.iloc[order].reset_index(drop=True)
    shuffled = replace(COUNTS, texts=texts, all=COUNTS.all[order], narration=COUNTS.narration[order])
    first, second = (place_tables(counts, MAIN, VARIANTS) for counts in (COUNTS, shuffled))
    first["scores"] = first["scores"].iloc[order].reset_index(drop=True)
    for name in ("scores", "calibration", "means"):
        pd.testing.assert_frame_equal(first[name], second[name], check_exact=True)


def test_a_text_without_narration_has_no_score_on_a_narration_scale():
    narration = COUNTS.narration.copy()
    narration[0], narration[-1] = 0, narration[-1] // 1000
    tables = place_tables(replace(COUNTS, narration=narration), MAIN.model_copy(update={"narration_only": True}), [])
    assert list(np.flatnonzero(tables["scores"]["position"].isna())) == [0, len(narration) - 1]
    assert tables["scores"]["dialogue"].notna().all()
    assert tables["scores"]["low"].isna().equals(tables["scores"]["position"].isna())
    assert len(tables["variant_scores"]) == len(narration) - 2
    assert "2 texts with under 100 words of narration" in tables["calibration"]["note"][0]


def test_another_text_by_a_calibration_author_is_marked():
    texts = COUNTS.texts.assign(author_key=COUNTS.texts["author_key"].replace("author between 0", "author new 0"))
    scores = place_tables(replace(COUNTS, texts=texts), MAIN, [])["scores"].query("side == ''")
    assert set(scores["author"][scores["author_in_calibration"]]) == {"Author between 0"}
