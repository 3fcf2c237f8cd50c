"""After any history, a run that exits 0 leaves what a run from nothing would."""

import random

import pytest

from tests.fixtures.fake_openai import FakeOpenAI
from tests.workflow.histories import EFFECTS, KEY, History, reply


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    with FakeOpenAI(reply, KEY) as api:
        yield History(tmp_path_factory.mktemp("history"), api.url)


def test_a_failed_step_does_not_leave_old_results_to_pass_for_new(history):
    results = history.study.folder / "results"
    before = (results / "period/effects.csv").read_text()
    history.edit("prompt", "same time")
    assert history.run(failure="401")
    assert "Out of date" in (results / "report-outdated.html").read_text()
    history.edit("book", "older")
    assert history.run(failure="killed job", at="measure_shard", plain=True)
    assert history.run(failure="ctrl-c", at="merge")
    history.edit("config")
    assert history.run() == 0
    assert (results / "period/effects.csv").read_text() != before
    assert not (results / "report-outdated.html").exists()


def test_a_stopped_paid_run_does_not_hide_the_next_edit(history):
    for name in ("premise", "book", "config"):
        history.edit(name)
    assert history.run(EFFECTS, failure="killed run", at="write_novels")
    history.edit("premise", "older")
    history.edit("prompt")
    assert history.run(EFFECTS, plain=True) == 0


def test_a_workflow_that_no_report_has_shown_is_removed_with_its_setting(history):
    """Here the config has the third workflow, which the last report lacked."""
    assert (history.study.folder / "results/novels/by_free/quality.csv").exists()
    for name in ("prompt", "book", "config"):
        history.edit(name)
    assert history.run() == 0
    assert not (history.study.folder / "results/novels/by_free").exists()


def test_touching_files_or_changing_the_budget_reruns_no_paid_step(history):
    for path in history.study.folder.glob("**/*.txt"):
        path.touch()
    history.study.config["budget"]["max_tokens"] += 1
    assert history.study.run(EFFECTS).rules == set()
    history.study.config["budget"]["max_tokens"] -= 1


def test_a_run_fails_if_a_prompt_is_edited_under_it(history):
    history.edit("prompt")
    assert history.run(EFFECTS, failure="edited under it", at="place")
    assert "old.txt was changed while the study was running" in (history.base / "run.log").read_text()


def test_a_random_history(history, request):
    rng, checked = random.Random(request.config.getoption("--history-seed")), history.checked
    for step in range(request.config.getoption("--history-steps")):
        print(step, history.random_step(rng), flush=True)
    assert history.run() == 0
    assert history.checked > checked
