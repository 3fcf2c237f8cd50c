"""A miniature of the period study, then the table of what each change reruns. The tests run in order on one folder."""

import math
import shutil
from pathlib import Path

import pingouin
import pytest

from periodlab.core.tables import read_table
from periodlab.layout import RESOURCES, ROOT
from tests.fixtures.real_novels import book
from tests.workflow.study import Study

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
INFERENCE = {"compare_conditions", "check_scale", "test_transfer", "find_markers", "rank_texts", "tell_finding"}
FIGURES = {"plot_map", "plot_scale", "plot_inference"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    base = tmp_path_factory.mktemp("miniature")
    workflow = base / "a checkout"
    for name in ("workflow_scripts", "rules", "envs", "profiles", "resources"):
        shutil.copytree(ROOT / name, workflow / name)
    shutil.copy(ROOT / "Snakefile", workflow)
    folder = base / "my study's folder"
    (books := folder / "my books").mkdir(parents=True)
    (books / "thursday.txt").write_text(book("chesterton-thursday")[:40_000])
    (books / "thursday again é.txt").write_text(book("chesterton-thursday")[:40_000], encoding="utf-16")
    (books / "whale.txt").write_text(book("melville-moby_dick")[200_000:240_000])
    (books / "empty.txt").touch()
    (books / "picture.txt").write_bytes(bytes(range(256)) * 20)
    shutil.copy(RESOURCES / "prompts/conditions/victorian.txt", folder / "old.txt")
    writing = {"name": "pairs", "model": "small", "strategy": "paired", "premise_count": 3, "chapters": 1}
    writing |= {"words_per_chapter": 90, "tokens_per_word": 1.5, "sampling": {"temperature": 0.7, "top_k": 20}}
    config = {
        "corpora": [{"name": "reference", "counts": "resources/reference"}, {"name": "mine", "folder": "my books"}],
        "models": [{"name": "small", "backend": "transformers", "model": MODEL}],
        "features": {"sample": {"min_words": 40}},
        "period": {
            "calibration": {"period": {"groups": ["c19"]}, "modern": {"groups": ["contemporary"]}},
            "variants": [{"name": "words", "families": ["function_words"]}],
            "conditions": [
                {"name": "old", "prompts": ["old.txt"]},
                {"name": "plain", "prompts": ["resources/prompts/conditions/zero_style.txt"]},
            ],
            "control": "plain",
            "workflows": [writing],
            "inference": {"bootstraps": 50, "permutations": 50, "marker_permutations": 50},
        },
    }
    return Study(folder, config, workflow)


@pytest.fixture(scope="module")
def first(study):
    return study.run()


def test_the_first_run_does_the_work_and_says_where_it_is(study, first):
    assert first.requests >= 6
    assert first.models_loaded == 1
    assert "results/period/figures/map.png" in first.output
    assert "arning" not in first.output
    assert (study.folder / "results/period/figures/map.png").read_bytes().startswith(b"\x89PNG")
    assert "spacy" in set(study.table("provenance/packages/nlp")["name"])


def test_the_scale_orders_the_human_groups(study, first):
    validation = study.table("period/calibration").set_index(["variant", "level"])
    assert validation.loc[("primary", "author"), "auc"] >= 0.99
    scores = study.table("period/scores")
    means = scores.groupby(["group", "author"])["position"].mean().groupby("group").mean()
    assert means["c19"] == pytest.approx(1, abs=0.02)
    assert means["contemporary"] == pytest.approx(0, abs=0.02)
    assert 0.1 < means["midcentury"] < means["modern_historical"] < 0.9
    assert 0.6 < scores.set_index("id").loc["whale", "position"] < 1.5
    assert scores["pas"].tolist() == pytest.approx([1 / (1 + math.exp(-margin)) for margin in scores["margin"]])


def test_every_bad_file_is_listed_with_its_reason(study, first):
    reasons = study.table("period/excluded").set_index("id")["reason"]
    assert reasons.str.extract(r"(\w+)")[0].to_dict() == {
        "empty": "empty", "picture": "binary", "thursday again é": "duplicate"
    }  # fmt: skip


def test_effects_follow_from_the_scores_of_the_models_novels(study, first):
    novels = study.table("period/scores").query("workflow == 'pairs'")
    assert novels.groupby("pair")["condition"].agg(sorted).tolist() == [["old", "plain"]] * 3
    assert set(novels["author"]) == {MODEL}
    effects = study.table("period/effects").set_index(["variant", "scale"])
    for scale in ("position", "pas"):
        old, plain = (novels.loc[novels["condition"] == name, scale] for name in ("old", "plain"))
        row = effects.loc[[("primary", scale)]].iloc[0]
        assert row["hedges_g"] == pytest.approx(pingouin.compute_effsize(old, plain, eftype="hedges"))
        assert row["cliffs_delta"] == pytest.approx(2 * pingouin.compute_effsize(old, plain, eftype="cles") - 1)
        assert 0.25 <= row["p"] <= 1  # Three pairs can be swapped in eight ways.
    assert study.table("period/transfer")["note"].str.startswith("not applicable").all()


def test_score_gives_the_studys_own_figures(study, first):
    study.run("score", "my books", "--csv", "scores.csv")
    scored = read_table(study.folder / "scores.csv").set_index("file")
    in_study = study.table("period/scores").set_index("id").loc["whale"]
    for column in ("words", "pas", "position", "low", "high"):
        assert scored.loc["my books/whale.txt", column] == pytest.approx(in_study[column])
    assert in_study["low"] < in_study["position"] < in_study["high"]
    assert scored.loc["my books/empty.txt", "excluded"].startswith("empty")
    shown = study.run("score", "--show", "my books/whale.txt").output
    assert f"all {in_study['words']:,} words are measured" in shown and shown.count("whale") > 10


def test_touching_or_moving_the_code_reruns_nothing(study, first):
    study.workflow = study.workflow.rename(study.workflow.with_name("another checkout"))
    for path in [*study.workflow.rglob("*"), *(study.folder / "my books").iterdir(), study.folder / "old.txt"]:
        path.touch()
    assert study.run().rules == set()


def test_a_resample_count_reruns_inference_alone(study, first):
    study.config["period"]["inference"]["bootstraps"] = 60
    assert INFERENCE <= study.run().rules <= INFERENCE | FIGURES | {"record_config", "write_report"}


def test_a_new_book_is_the_only_text_parsed(study, first):
    (study.folder / "my books/ball.txt").write_text(book("chesterton-ball")[:20_000])
    (study.folder / "my books/empty.txt").unlink()
    (study.folder / "my books/picture.txt").unlink()
    work = study.run("results/period/counts.parquet")
    assert (work.parsed, work.requests, work.rules) == (1, 0, {"collect_corpus", "count_features", "merge_counts"})


@pytest.mark.parametrize("change", ["prompt", "premise"])
def test_a_change_to_the_design_generates_only_what_it_touches(study, first, change):
    before = study.novels()
    if change == "prompt":
        (study.folder / "old.txt").write_text("Write in the manner of a novel of 1850.")
    else:
        study.config["period"]["workflows"][0]["premise_count"] = 4
    work = study.run("results/period/counts.parquet")
    new = [name for name, text in study.novels().items() if before.get(name) != text]
    assert sorted("old" in name for name in new) == ([True] * 3 if change == "prompt" else [False, True])
    quality = study.table("novels/pairs/quality").set_index("id").loc[[Path(name).stem for name in new]]
    assert (work.requests, work.parsed) == (quality["requests"].sum(), len(new))


def test_a_comment_in_the_code_reruns_nothing(study, first):
    code = study.workflow / "workflow_scripts/periodlab/grammar/features.py"
    code.write_text(code.read_text().replace('"""', '# A comment.\n"""Reworded. ', 1))
    assert study.run("results/period/counts.parquet").rules == set()


def test_an_edit_to_feature_code_parses_again_and_generates_nothing(study, first):
    with (study.workflow / "workflow_scripts/periodlab/grammar/features.py").open("a") as code:
        code.write("EDITED = True\n")
    work = study.run("results/period/counts.parquet")
    assert (work.parsed, work.rules) == (4 + 8, {"count_features", "merge_counts"})


def test_plain_snakemake_rebuilds_a_moved_study_from_the_store(study, first):
    before = study.novels()
    study.folder = study.folder.rename(study.folder.with_name("moved"))
    shutil.rmtree(study.folder / "results")
    work = study.run("results/period/scores.csv", plain=True, variables={"HF_HUB_OFFLINE": "1"})
    assert (work.requests, work.models_loaded, work.parsed) == (0, 0, 0)
    assert "write_novels" in work.rules
    assert study.novels() == before
