"""The budget, the key and a killed run, through Snakemake against the fake Batch API."""

import random
import threading

import psutil
import pytest

from tests.fixtures.fake_openai import FakeOpenAI, fingerprint
from tests.fixtures.random_model import save_tiny_model
from tests.fixtures.real_novels import book
from tests.workflow.study import Study

KEY = "sk-test-0123456789abcdef"
NOVELS = "results/novels/bought/manifest.csv"


@pytest.fixture
def api(monkeypatch):
    sentences = [f"{' '.join(part.split())}." for part in book("austen-emma").split(". ") if '"' not in part]
    sentences = [sentence for sentence in sentences if 80 < len(sentence) < 160 and sentence[0].isupper()]
    monkeypatch.setenv("STUDY_KEY", KEY)
    with FakeOpenAI(lambda body: " ".join(random.Random(fingerprint(body)).sample(sentences, 5)), KEY) as api:
        yield api


@pytest.fixture
def study(tmp_path, api):
    model = {"name": "hosted", "backend": "openai_batch", "model": "novelist", "base_url": api.url, "billed": True}
    workflow = {"name": "bought", "model": "hosted", "strategy": "chapters", "premise_count": 2, "chapters": 2}
    config = {
        "corpora": [{"name": "reference", "counts": "resources/reference"}],
        "models": [model | {"api_key_env": "STUDY_KEY", "poll_seconds": 0.05}],
        "features": {"sample": {"min_words": 100}},
        "period": {
            "calibration": {"period": {"groups": ["c19"]}, "modern": {"groups": ["contemporary"]}},
            "conditions": [
                {"name": "old", "prompts": ["resources/prompts/conditions/victorian.txt"]},
                {"name": "bare"},
            ],
            "control": "bare",
            "workflows": [workflow | {"words_per_chapter": 100, "note_words": 100}],
        },
    }
    return Study(tmp_path, config)


def test_novels_too_short_to_measure_are_not_bought(study, api):
    study.config |= {"budget": {"max_tokens": 10**7}, "features": {"sample": {"min_words": 201}}}
    assert "asks for novels of 200 words" in study.run(NOVELS, fails=True).output
    assert not api.calls


def test_nothing_is_bought_without_a_budget_and_nothing_twice_with_one(study, api):
    assert "set budget.max_tokens to" in study.run(NOVELS, fails=True).output
    study.run("estimate")
    assert not api.calls
    (estimate,) = study.table("estimate").to_dict("records")
    study.config["budget"] = {"max_tokens": estimate["max_prompt_tokens"] + estimate["max_completion_tokens"]}

    # Kill Snakemake alone, as the second wave is created and before its id can be recorded.
    killed, jobs = threading.Event(), []

    def kill(method, path):
        if (method, path) == ("POST", "/v1/batches") and len(api.batches) == 2 and not killed.is_set():
            jobs.extend(psutil.Process(run.pid).children(recursive=True))
            run.kill()
            psutil.wait_procs(jobs, timeout=2)
            killed.set()

    api.after = kill
    with study.start(NOVELS) as run:
        run.communicate()
    assert killed.wait(10)
    assert all(not job.is_running() or job.status() == "zombie" for job in jobs)

    output = study.run(NOVELS).output
    assert len(study.novels()) == 4
    assert len(set(map(fingerprint, api.billed))) == len(api.billed) <= estimate["max_requests"]
    assert sum(len(api.lines(batch)) for batch in api.batches.values()) == len(api.billed)
    assert KEY not in output
    assert not [path for path in study.folder.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]

    # A lost store makes everything a purchase again, so the cap must be checked again.
    study.config["budget"] = {"max_tokens": 0}
    (study.folder / "store").rename(study.folder / "elsewhere")
    billed = len(api.billed)
    assert "budget" in study.run(NOVELS, "--forcerun", "request_novels", fails=True).output
    assert len(api.billed) == billed


@pytest.fixture
def two_studies(study):
    """With a simulation that is far dearer than the period study, and whose embedding model cannot be loaded."""
    save_tiny_model(study.folder / "embedder", "qwen3")
    (study.folder / "embedder/model.safetensors").write_bytes(b"cut short")
    (study.folder / "whale.txt").write_text(book("melville-moby_dick")[200_000:206_000])
    (study.folder / "books.csv").write_text("file,author,genre\nwhale.txt,Herman Melville,adventure\n")
    study.config["corpora"].append({"name": "books", "manifest": "books.csv"})
    arm = {"prompt": "basic", "style": "basic", "genres": ["adventure"], "models": ["hosted"], "chapters": 100}
    arm |= {"words": 1000, "max_tokens": 3000}
    study.config["simulation"] = {"corpora": ["books"], "design": [arm], "embedding": {"model": "embedder"}}
    return study


def test_one_study_is_budgeted_alone(two_studies, api):
    two_studies.config["budget"] = {"max_tokens": 200_000}
    assert "budget" in two_studies.run("--until", "check_budget", fails=True).output
    assert not api.billed
    work = two_studies.run("period", "--until", "publish_novels")
    assert api.billed
    assert len(two_studies.novels()) == 4
    assert not work.rules & {"list_books", "forecast_simulation", "try_model"}


def test_nothing_is_bought_for_a_local_model_that_cannot_run(two_studies, api):
    two_studies.config["budget"] = {"max_tokens": 10**8}
    with two_studies.start("simulation", "--until", "request_chapters") as run:
        output = run.communicate()[0]
    assert run.returncode
    assert "the trial of embedding on cpu failed, so no paid step has started" in output
    assert not api.billed
