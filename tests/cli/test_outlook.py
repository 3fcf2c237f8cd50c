"""What a first run says before it starts."""

import re

import pytest
import yaml

from periodlab.cli.checks.study_checks import make_plan
from periodlab.cli.durations import billions
from periodlab.cli.workflow.outlook import Outlook
from periodlab.config.load import STARTER
from periodlab.config.models import TransformersModel
from periodlab.core.errors import UserError
from periodlab.core.files import write_text
from periodlab.layout import RESOURCES
from periodlab.llm.weights import pin_file
from tests.workflow.study import Study

ALL = ("period", "adapter", "simulation")


@pytest.fixture(autouse=True)
def new_machine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr("periodlab.cli.durations.has_bf16", lambda: True)
    monkeypatch.setattr("periodlab.cli.workflow.outlook.total_memory", lambda: 8e9)


def notice(folder, studies=ALL, cores=2):
    return "\n".join(Outlook(make_plan([STARTER]), studies).notice(folder / "envs", cores))


def test_a_first_run_names_its_downloads_and_its_time(tmp_path):
    said = notice(tmp_path)
    assert "its software" in said and "HuggingFaceTB/SmolLM3-3B, about 6.0 GB" in said and "all-MiniLM-L6-v2" in said
    total, first = map(int, re.findall(r"(\d+) minutes on 2 cores", said))
    assert 3 < first < 10 < total < 30
    assert "MiniLM" not in notice(tmp_path, ["period"])
    assert "minutes on" not in notice(tmp_path, cores=None)

    write_text(tmp_path / "hub/models--HuggingFaceTB--SmolLM3-3B/snapshots/abc/model.safetensors", "")
    assert "SmolLM3" not in notice(tmp_path)


def test_too_little_memory_is_refused_with_a_config_that_fits(monkeypatch):
    with pytest.raises(UserError, match=r"SmolLM3-3B needs about 9 GB .* allows 8\.0.*presets/small\.yaml"):
        Outlook(make_plan([STARTER]), ALL).require_memory()
    Outlook(make_plan([STARTER]), ["simulation"]).require_memory()
    monkeypatch.setattr("periodlab.cli.workflow.outlook.total_memory", lambda: 4e9)
    Outlook(make_plan([RESOURCES / "presets/small.yaml"]), ALL).require_memory()


def test_a_store_from_a_larger_machine_may_be_replayed(tmp_path):
    plan = make_plan([STARTER])
    for model in plan.study.models:
        write_text(pin_file(model.model, None, plan.study.store), "{}")
    Outlook(plan, ["period"]).require_memory()
    assert notice(tmp_path, ["period"]) == ""


@pytest.mark.parametrize(
    ("name", "size"),
    [("a/SmolLM2-360M-Instruct", 0.36), ("Qwen/Qwen3-30B-A3B", 30), ("a/Qwen2.5-7B-AWQ", None), ("gpt2", None)],
)
def test_a_models_size_is_read_from_its_name(name, size):
    assert billions(TransformersModel(name="m", backend="transformers", model=name)) == size


def test_the_run_stops_before_any_job_and_a_dry_run_does_not(tmp_path):
    config = yaml.safe_load(STARTER.read_bytes())
    config["models"][0]["model"] = "maker/Vast-9000B"
    study = Study(tmp_path, config)
    (said,) = study.run(fails=True).output.splitlines()
    assert said.startswith("Error: maker/Vast-9000B needs about 18003 GB")
    planned = study.run("--dry-run").output
    assert planned.count("This run downloads") == 1
    first = re.findall(r"rule (\w+):\n(?:    .*\n)*?    priority: 1\d\d", planned)
    assert first.count("write_novels") == first.count("fetch_model") == 1 and "train_adapter" not in first
