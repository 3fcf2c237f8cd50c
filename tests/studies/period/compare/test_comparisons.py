import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from periodlab.config.inference import Inference
from periodlab.core.tables import read_table
from periodlab.studies.period.compare.compare_conditions import COLUMNS, compare_conditions, comparison_tables
from periodlab.studies.period.compare.regression import robust_errors
from tests.fixtures import definitions
from tests.fixtures.jobs import tables_of
from tests.fixtures.simulated_studies import CONTROL, Study

pytestmark = pytest.mark.filterwarnings("error")
SETTINGS = Inference(bootstraps=200, permutations=1024)
REFUSED = "not applicable: "


def scored(study, effect=1.5, seed=0):
    rng = np.random.default_rng(seed)
    margin = study.scores(1, rng, effect)[:, 0]
    scores = {"margin": margin, "position": margin / 10, "pas": 1 / (1 + np.exp(-margin)), "delta": -margin}
    return study.texts().assign(variant="primary", words=rng.integers(1000, 9000, len(margin)), **scores)


def analyse(long, settings=SETTINGS):
    return {name: table.infer_objects() for name, table in comparison_tables(long, CONTROL, settings, 1).items()}


def first(tables, name):
    return tables[name].query("variant == 'primary' and scale == 'position'").iloc[0]


def sides(long, by="id"):
    return [long[long["condition"] == name].groupby(by)["position"].mean().to_numpy() for name in ("period", CONTROL)]


def exact_p(a, b, kind):
    return stats.permutation_test((a, b), lambda x, y, axis: x.mean(axis) - y.mean(axis), permutation_type=kind).pvalue


def test_a_nested_design_permutes_whole_premises():
    long = scored(Study(0, 5, 7, replicates=3))
    row = first(analyse(long), "effects")
    assert row["hedges_g"] == pytest.approx(definitions.hedges_g(*sides(long)))
    assert row["cliffs_delta"] == pytest.approx(2 * stats.mannwhitneyu(*sides(long)).statistic / (15 * 21) - 1)
    assert row["p"] == pytest.approx(exact_p(*sides(long, "premise"), "independent"))
    assert (row["design"], row["n"], row["premises"], row["p_resamples"], row["p_exact"]) == (
        "nested",
        15,
        5,
        792,
        True,
    )
    assert row["low"] < row["difference"] < row["high"]


@pytest.mark.parametrize(("blank", "replicates"), [([], 1), ([], 3), (["premise"], 1), (["pair"], 3)])
def test_a_crossed_design_swaps_within_premises_or_pairs(blank, replicates):
    long = scored(Study(10, replicates=replicates), effect=0.8)
    tables = analyse(long.assign(**dict.fromkeys(blank, "")))
    row, (a, b) = first(tables, "paired"), sides(long, "premise")
    assert row["p"] == pytest.approx(exact_p(a, b, "samples"))
    assert row["wilcoxon_p"] == pytest.approx(stats.wilcoxon(a, b).pvalue)
    shared = ["difference", "low", "high", "p"]
    assert list(first(tables, "effects")[shared]) == pytest.approx(list(row[shared]))

    a, b = sides(long, "premise" if "pair" in blank else "pair")
    assert row["dz"] == pytest.approx((a - b).mean() / (a - b).std(ddof=1))
    assert (row["pairs"], row["positive"], row["premises"]) == (len(a), (a > b).sum(), 10)
    np.testing.assert_allclose(np.sort(tables["pairs"].query("scale == 'position'")["difference"]), np.sort(a - b))


def test_copies_of_the_texts_add_no_significance():
    long = scored(Study(12))
    copies = pd.concat([long.assign(id=long["id"] + k, pair=long["pair"] + k) for k in "abc"])
    once, thrice = analyse(long), analyse(copies)
    for name in ("effects", "paired"):
        columns = ["p", "low", "high"]
        assert list(first(thrice, name)[columns]) == pytest.approx(list(first(once, name)[columns]))


def test_a_pair_that_lost_a_text_is_dropped_whole_from_that_variant_alone():
    long = scored(Study(8))
    tables = analyse(pd.concat([long.iloc[1:].assign(variant="narration", delta=np.nan), long]))
    paired, effects = (tables[name].query("scale == 'position'") for name in ("paired", "effects"))
    assert paired[["variant", "pairs", "unpaired_texts"]].to_numpy().tolist() == [
        ["primary", 8, 0],
        ["narration", 7, 1],
    ]
    assert list(effects["design"]) == ["crossed", "mixed"]
    assert paired["difference"].iloc[1] == pytest.approx(np.subtract(*sides(long.iloc[2:], "pair")).mean())
    assert list(tables["effects"]["scale"]) == ["position", "pas", "delta", "position", "pas"]


def test_holm_adjusts_the_primary_contrasts_on_each_scale():
    long = scored(Study(9, workflows=4))
    table = analyse(pd.concat([long, long.assign(variant="other")]))["effects"]
    for _, family in table.query("variant == 'primary'").groupby("scale"):
        np.testing.assert_allclose(family["p_holm"], definitions.holm(family["p"]))
    assert table.query("variant == 'other'")["p_holm"].isna().all()


def test_other_workflows_conditions_and_row_order_change_nothing():
    long = scored(Study(0, 12, 12, workflows=2))
    extra = long.query("condition == 'period'").assign(id=lambda t: "x" + t["id"], condition="gothic")
    alone = analyse(long.query("workflow == 'model_1'"))["effects"]
    among = analyse(pd.concat([long, extra]).sample(frac=1, random_state=0))["effects"]
    among = among.query("workflow == 'model_1' and condition == 'period'").reset_index(drop=True)
    pd.testing.assert_frame_equal(
        *(t.drop(columns=["p_holm", "p_holm_text", "comparisons", "verdict"]) for t in (alone, among)), check_exact=True
    )
    reseeded = analyse(long.query("workflow == 'model_1'"), SETTINGS.model_copy(update={"seed": -1}))
    assert first(reseeded, "effects")["low"] != alone["low"][0]


@pytest.mark.parametrize("recorded", [True, False])
def test_one_text_against_ten_in_many_workflows_rests_on_one_premise(recorded):
    long = scored(Study(0, 1, 10, workflows=8), effect=20)
    tables = analyse(long if recorded else long.assign(premise=""))
    row, across = first(tables, "effects"), first(tables, "across_workflows")
    a, b = sides(long.query("workflow == 'model_0'"))
    assert row["hedges_g"] == pytest.approx((a[0] - b.mean()) / b.std(ddof=1) * (1 - 3 / 35))
    assert (row["cliffs_delta"], row["p_text"]) == (1, "0.182 (floor of all 11 arrangements)")
    assert np.isnan(row["low"]) and "one premise" in row["note"] and "one premise" in across["note"]

    a, b = sides(long, "workflow")
    assert across["dz"] == pytest.approx((a - b).mean() / (a - b).std(ddof=1))
    assert (across["positive"], across["workflows"], across["p"]) == (8, 8, 2 / 256)
    assert across["premise_p"] == (2 / 11 if recorded else 2 / 1025)
    terms = tables["regression"].set_index("term")
    assert terms.loc["effect", "hc3_se"].isna().all() and terms.loc["effect", "note"].str.startswith(REFUSED).all()
    assert terms.loc["log_words", "clustered_se"] > 0


def test_a_premise_trades_labels_only_with_premises_of_the_same_workflows():
    long = scored(Study(0, 1, 10, workflows=8), effect=20)
    own_controls = long.assign(premise=long["premise"].where(long["condition"] == "period", ""))
    assert first(analyse(own_controls), "across_workflows")["premise_p"] == 1

    one_renamed = long.assign(premise=long["premise"].mask(long["id"] == "0-3-plain-0", "misspelt"))
    assert first(analyse(one_renamed), "across_workflows")["premise_p"] == 2 / 11


def test_regression_terms_are_those_of_the_treatment_coded_formula():
    long = scored(Study(5, 2, 3, replicates=2, workflows=3)).sample(frac=0.9, random_state=0)
    table = analyse(long)["regression"]
    model = smf.ols("margin ~ condition * workflow + np.log(words)", long.replace({CONTROL: "a_control"}))
    hc3 = model.fit(cov_type="HC3")
    groups = pd.factorize(long["premise"])[0]
    cr3 = model.fit(cov_type="cluster-crv3", cov_kwds={"groups": groups, "use_correction": False}, use_t=True)

    ours = table.set_index("term").loc[["intercept", "condition", "workflow", "interaction", "log_words"]]
    np.testing.assert_allclose(ours["estimate"], hc3.params)
    np.testing.assert_allclose(ours[["hc3_se", "hc3_p"]], np.column_stack([hc3.bse, hc3.pvalues]))
    np.testing.assert_allclose(ours[["hc3_low", "hc3_high"]], hc3.conf_int())
    np.testing.assert_allclose(ours["clustered_se"], cr3.bse)
    assert ours.loc["log_words", "clustered_p"] == pytest.approx(cr3.pvalues.iloc[-1])
    effect = table.query("term == 'effect' and workflow == 'model_2'").iloc[0]
    test = hc3.t_test([0, 1, 0, 0, 0, 1, 0])
    assert [effect["estimate"], effect["hc3_se"]] == pytest.approx([test.effect.item(), test.sd.item()])


@pytest.mark.parametrize("seed", range(20))
def test_robust_errors_are_those_of_refitting_even_where_a_part_rests_on_one_cluster(seed):
    rng = np.random.default_rng(seed)
    cell = np.append(np.arange(4), rng.choice(4, 14, p=[0.6, 0.3, 0.07, 0.03]))
    cluster = np.unique(rng.integers(2 + seed % 6, size=18), return_inverse=True)[1]
    # On every third seed, only one cluster says anything of the slope.
    x = np.column_stack([np.eye(4)[cell], 8 + rng.normal(size=18) * (cluster == 0 if seed % 3 == 0 else 1)])
    y, sums = rng.normal(size=18), np.vstack([np.eye(5), np.eye(5)[1:4] - np.eye(5)[0]])
    np.testing.assert_allclose(robust_errors(x, y, sums), definitions.jackknife_errors(x, y, np.arange(18), sums))
    np.testing.assert_allclose(robust_errors(x, y, sums, cluster), definitions.jackknife_errors(x, y, cluster, sums))


def test_regression_does_not_test_rounding_errors():
    long = scored(Study(6, workflows=2)).assign(words=500)
    long.loc[long["workflow"] == "model_1", "margin"] = 0.1
    effects = analyse(long)["regression"].query("term == 'effect'")
    assert list(effects["hc3_p"].notna()) == [True, False] and "does not vary" in effects["note"].iloc[1]


def test_regression_takes_conditions_that_only_some_workflows_have():
    long = scored(Study(6, workflows=3)).assign(words=500)
    long.loc[(long["workflow"] != "model_0") & (long["condition"] == "period"), "condition"] = "gothic"
    table = analyse(long)["regression"].set_index("term")
    assert list(table.loc["interaction", ["workflow", "condition", "reference"]]) == ["model_2", "gothic", "model_1"]
    means = long.groupby(["workflow", "condition"])["margin"].mean()
    assert table.loc["condition", "estimate"].iloc[1] == pytest.approx(-means["model_1"].diff().iloc[1])
    assert table.loc["log_words", "note"].startswith(REFUSED)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"workflow": ""}, "no text has a workflow"),
        ({"condition": "period"}, "no scored text under the control"),
        ({"condition": CONTROL}, "a condition besides the control"),
        (dict.fromkeys(["margin", "position", "pas", "delta"], 0.1), "the same score"),
        ({"premise": "the only one"}, "one premise"),
    ],
)
def test_unsupported_analyses_say_why(tmp_path, change, reason):
    scored(Study(6)).assign(**change).to_parquet(tmp_path / "scores.parquet")
    compare_conditions(tmp_path / "scores.parquet", tables_of("compare_conditions", tmp_path), CONTROL, SETTINGS)
    tables = {name: read_table(tmp_path / f"{name}.csv") for name in COLUMNS}
    assert all(list(tables[name]) == columns and len(tables[name]) for name, columns in COLUMNS.items())
    for name in ("effects", "paired", "across_workflows", "regression"):
        assert tables[name]["note"].str.startswith(REFUSED).all()
        assert tables[name]["clustered_p" if name == "regression" else "p"].isna().all()
    assert reason in tables["effects"]["note"][0]


def test_one_unusable_workflow_does_not_stop_the_others():
    long = scored(Study(0, 6, 6, workflows=3))
    tables = analyse(long.query("workflow != 'model_0' or condition == 'period'"))
    assert list(tables["effects"].query("scale == 'pas'")["p"].notna()) == [False, True, True]
    assert first(tables, "across_workflows")["workflows"] == 2
    assert tables["paired"]["note"].str.startswith(REFUSED).all() and tables["pairs"]["note"][0].startswith(REFUSED)


@pytest.mark.parametrize("seed", range(12))
def test_any_small_or_tied_design_gives_a_result_or_a_reason(seed):
    rng = np.random.default_rng(seed)
    long = scored(Study(3, 1, 1, replicates=2, workflows=2), seed=seed).sample(rng.integers(1, 20), random_state=seed)
    long = long.assign(**dict.fromkeys(rng.choice(["pair", "premise"], seed % 3, replace=False), "")).round(seed % 2)
    tables = analyse(long)
    for name in ("effects", "paired", "across_workflows"):
        table = tables[name]
        assert (table["p"].between(0, 1) ^ table["note"].str.startswith(REFUSED)).all()
        assert not (table["low"] > table["high"]).any()


def test_year_and_strangeness_are_compared_beside_position():
    long = scored(Study(8, workflows=2))
    tables = analyse(long.assign(year=2000 - 150 * long["position"], strangeness_ratio=1 + 2 * long["position"]))
    for name in ("effects", "paired", "across_workflows", "pairs"):
        gains = {scale: own["difference"].to_numpy() for scale, own in tables[name].groupby("scale")}
        np.testing.assert_allclose(gains["year"], -150 * gains["position"])
        np.testing.assert_allclose(gains["strangeness_ratio"], 2 * gains["position"])


def test_six_pairs_that_all_rose_have_an_interval_within_their_rises():
    long = scored(Study(6)).assign(position=np.ravel([[0, rise] for rise in (0.45, 0.98, 1.0, 1.03, 1.05, 1.12)]))
    row = first(analyse(long), "effects")
    assert [row["low"], row["high"]] == pytest.approx([0.45, 1.12])
    assert (row["interval"], row["verdict"]) == ("inverted permutation test", "higher")


@pytest.mark.parametrize("seed", range(15))
def test_a_verdict_never_contradicts_the_interval_beside_it(seed):
    rng = np.random.default_rng(seed)
    sizes = [(rng.integers(3, 11), 0, 0), (0, *rng.integers(3, 12, 2)), rng.integers(2, 6, 3)][seed % 3]
    long = scored(Study(*sizes, workflows=rng.integers(1, 6)), effect=rng.uniform(0.5, 2), seed=seed)
    tables = analyse(long.assign(year=rng.normal(size=len(long)) - long["margin"]))
    for name, prefix in (("effects", ""), ("paired", ""), ("across_workflows", "premise_")):
        table = tables[name].dropna(subset="verdict")
        verdicts, low, high = table["verdict"], table[f"{prefix}low"], table[f"{prefix}high"]
        assert not ((verdicts == "unclear") & ((low > 0) | (high < 0))).any()
        assert not ((verdicts == "higher") & (low <= 0) | (verdicts == "lower") & (high >= 0)).any()
        assert (table[f"{prefix}p_holm"][verdicts.isin(["higher", "lower"])] < 0.05).all()


@pytest.mark.parametrize(("workflows", "verdict"), [(3, "higher"), (4, "too_few")])
def test_too_few_allows_for_holms_adjustment(workflows, verdict):
    # Seven pairs give no less than p = 0.0156.
    table = analyse(scored(Study(7, workflows=workflows), effect=20))["effects"].query("scale == 'position'")
    assert set(table["verdict"]) == {verdict}
