"""The command and the Python API, through the real env."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

import periodlab
from periodlab.cli.checks.study_checks import make_plan
from periodlab.cli.main import main
from periodlab.cli.score_command import _lexicon, _state
from periodlab.cli.score_command import score as score_command
from periodlab.core.tables import read_table, write_rows
from periodlab.layout import PACKAGE
from tests.fixtures.scoring import modern, old, write

pytestmark = pytest.mark.xdist_group("api")


def configure(folder, dating=None, **period):
    calibration = {"period": period, "modern": {"groups": ["contemporary"]}}
    config = {
        "corpora": [{"name": "reference", "counts": "resources/reference"}],
        "period": {"calibration": calibration, "dating": dating},
    }
    return Path(write(folder / "config.yaml", yaml.safe_dump(config)))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return configure(tmp_path_factory.mktemp("study"), groups=["c19"]).parent


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(PACKAGE.parent))


def test_prose_and_paths_get_the_commands_own_figures_in_order(study, tmp_path):
    files = write("-a.md", old()), write("b.md", modern())
    command = [sys.executable, "-m", "periodlab", "score", f"./{files[0]}", files[1], "--csv", "out.csv", "-d", study]
    subprocess.run(command, check=True)
    steps = {log.relative_to(study / ".periodlab/logs").parts[0] for log in study.glob(".periodlab/logs/**/*.log")}
    assert steps == {"merge_counts", "calibrate.log"}
    stamp = (study / ".periodlab/stamp").stat().st_mtime_ns

    scores = periodlab.score([modern(), files[0], "I cannot help with that.", None, old()], study=study)
    assert scores["file"].tolist() == ["text 1", "-a.md", "text 3", "text 4", "text 5"]
    assert scores["excluded"].notna().tolist() == [False, False, True, True, False]
    first, second = read_table(Path("out.csv"))["position"]
    assert scores["position"].dropna().tolist() == [second, first, first] and first > second + 0.5
    assert Path.cwd() == tmp_path and sorted(os.listdir()) == ["-a.md", "b.md", "out.csv"]  # noqa: PTH208
    assert (study / ".periodlab/stamp").stat().st_mtime_ns == stamp


def test_a_data_frame_gives_counts_lines_and_a_ranking(study):
    table = pd.DataFrame({"model": list("abab"), "story": [old(), modern(), old(20), None]}, index=list("wxyz"))
    counts = periodlab.features(table, study=study / "config.yaml")
    assert list(counts.index) == list("wxyz") and counts.shape[1] == 3 + 286
    lines = periodlab.concordance(table, "Passives", text="story", study=study)
    assert lines.groupby("file").size().to_dict() == counts.set_index("file")["agg:passives"].dropna().to_dict()
    ranking, _ = periodlab.compare(table, "model", study=study)
    assert ranking[["label", "texts"]].to_numpy().tolist() == [["a", 2], ["b", 1]]


@pytest.mark.parametrize("typed", ["novle.txt", "My Books/Bleak House", "drafts/", "C:\\Books\\a.docx", Path("gone")])
def test_a_mistyped_path_is_never_scored_as_prose(typed):
    with pytest.raises(periodlab.UserError, match=r"check (the|its) path"):
        periodlab.score([old(), typed])


@pytest.mark.parametrize(("typed", "near"), [("storeis/a.txt", "stories"), ("stories/gohst.txt", "ghost.txt")])
def test_a_misspelt_path_brings_a_near_one(typed, near):
    write("stories/ghost.txt", "Text.")
    with pytest.raises(periodlab.UserError, match=f"did you mean '{near}'"):
        score_command([typed])


def test_score_does_not_speak_of_the_starter(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PERIODLAB_HOME", str(tmp_path))
    score_command(["--features"])
    said = capsys.readouterr()
    assert not said.err and "Invented example" in said.out.splitlines()[0]


def test_an_error_in_the_job_is_an_exception(study):
    with pytest.raises(periodlab.UserError, match="text 1: too short"):
        periodlab.score("It was late.", study=study)


def test_a_studys_table_is_read_by_name():
    write_rows(Path("results/period/scores.csv"), ["id", "position"], [{"id": "1984", "position": 0.5}])
    assert periodlab.table("period/scores").to_dict("records") == [{"id": "1984", "position": 0.5}]
    with pytest.raises(periodlab.UserError, match="it has period/scores"):
        periodlab.table("scores")


def test_plain_scoring_loads_neither_the_api_nor_a_library_of_tables_or_figures():
    code = "import sys, periodlab.scoring.score, periodlab.cli.score_command; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"periodlab.cli.api", "pandas", "matplotlib", "scipy", "sklearn", "spacy"}.isdisjoint(loaded)


@pytest.mark.parametrize(("group", "listed"), [("c19", True), ("midcentury", False)])
def test_the_shipped_later_words_serve_only_an_earlier_period(tmp_path, group, listed):
    plan = make_plan([configure(tmp_path, groups=[group])])
    assert bool(_lexicon(plan.study, plan)) == listed


def test_a_change_to_the_refit_of_the_year_is_noticed(tmp_path):
    refits = [None, {"groups": ["c18", "c19"]}, {"groups": ["c19", "early20"]}, None]
    first, *others, last = (_state(make_plan([configure(tmp_path, refit, groups=["c19"])])) for refit in refits)
    assert first == last and len({first, *others}) == 3


@pytest.mark.parametrize("arguments", [["--help"], ["-h"], ["help"], ["period", "-h"]])
def test_help_is_ours_and_fits_one_screen(arguments, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["periodlab", *arguments])
    main()
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    assert any("periodlab score PATH" in line for line in lines) and "help snakemake" in lines[-1]
