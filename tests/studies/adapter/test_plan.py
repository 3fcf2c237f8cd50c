"""What is checked, and which files are named, before any job starts."""

import subprocess
import sys

import pytest
import yaml

from periodlab.cli.adapter_roles import Roles
from periodlab.cli.checks.study_checks import make_plan
from periodlab.cli.durations import training_notice
from periodlab.cli.workflow.commands import option
from periodlab.core.errors import UserError

MODELS = [
    {"name": "base", "backend": "transformers", "model": "maker/base"},
    {"name": "paid", "backend": "server", "dialect": "deepseek", "model": "any"},
]


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "books").mkdir()
    for name in "abc":
        (tmp_path / f"books/{name}.txt").write_text(name)
    (tmp_path / "own.txt").write_text("Make it {{ style }}.\r\n")
    (tmp_path / "empty.txt").touch()

    def plan(**settings):
        config = {
            "corpora": [{"name": "reference", "counts": "resources/reference"}],
            "models": MODELS,
            "device": "cpu",
            "period": {"calibration": {"period": {"groups": ["c19"]}, "modern": {"groups": ["contemporary"]}}},
            "adapter": {"style": "old", "base": "base", "corpora": [{"name": "books", "folder": "books"}]} | settings,
        }
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
        return Roles(make_plan([tmp_path / "config.yaml"]))

    return plan


def test_a_paid_checker_counts_against_the_budget(plan):
    stages = plan(rewriting={"facts": {"checker": "paid"}}).forecasts()
    most = sum(stage.bound.tokens for stage in stages)
    command = [sys.executable, "-m", "periodlab.llm.forecast", "--forecasts", "--table=t.csv", option("stages", stages)]
    for cap, status in ((most, 0), (most - 1, 1)):
        job = subprocess.run([*command, option("budget", {"max_tokens": cap})], capture_output=True, text=True)
        assert (job.returncode, "fact checks, audit" in job.stdout) == (status, True), job.stderr


def test_a_published_adapter_stands_in_with_its_own_instruction(plan):
    published = {"adapter": "maker/adapter", "instructions": {"prose": "own.txt"}}
    planned = plan(published=published, ablation=True, dpo={})
    assert planned.trained == ["formal", "dpo"]
    assert planned.writer("main").adapter == "maker/adapter"
    assert planned.writer("formal").adapter == "results/adapter/adapters/formal"
    main, formal, dpo = (planned.instruction(name).prose for name in ("main", "formal", "dpo"))
    assert main == dpo == "Make it old." != formal


def test_no_checker_is_asked_unless_one_is_named(plan):
    assert plan().rewriter().checker is None
    assert plan(rewriting={"facts": {"checker": "paid"}}).rewriter().checker.name == "paid"


def test_a_prompted_service_gets_the_sampling_that_it_honours(plan):
    rewriter = plan().prompter("paid")
    assert rewriter.writer.name == "paid" and "old author" in rewriter.instruction.prose
    assert rewriter.settings.sampling.top_k is None and rewriter.settings.sampling.top_p == 0.9
    with pytest.raises(UserError, match="did you mean paid"):
        plan().prompter("payd")


def test_the_notice_of_training_grows_with_the_work(plan, monkeypatch):
    monkeypatch.setitem(MODELS[0], "model", "maker/Base2-1.7B-Instruct")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1})
    monkeypatch.setattr("periodlab.cli.durations.has_bf16", lambda: True)
    table = {"pairs": [{"table": "resources/pairs/everyday.csv", "count": 500}], "modernising": {"enabled": False}}
    small, large = (training_notice(plan(**settings), "main") for settings in (table, {}))
    assert "500 pairs" in small and "minutes on 2 cores" in small
    assert "59,000 pairs" in large and "days on 2 cores" in large


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"base": "paid"}, "behind an API"),
        ({"modernising": {"enabled": False}}, "there are no pairs"),
        ({"pairs": [{"table": "own.txt"}]}, "no `source` column"),
        ({"base": "bass"}, "did you mean base"),
        ({"modernising": {"model": "payd"}}, "did you mean paid"),
        ({"modernising": {"model": "paid", "sampling": {"top_k": 5}}}, "does not honour top_k"),
        ({"modernising": {"registers": ["formal", "pirate"]}}, "no register named pirate"),
        ({"modernising": {"registers": ["formal"], "registers_per_target": 2}}, "registers_per_target"),
        ({"instructions": {"verse": "empty.txt"}}, "is empty"),
        ({"corpora": [{"name": "counted", "counts": "resources/reference"}]}, "no text"),
        ({"books": {"years": [1837, 1901]}}, "no book has a year"),
    ],
)
def test_mistakes_are_named_before_any_work(plan, settings, message):
    with pytest.raises(UserError, match=message):
        plan(**settings)
