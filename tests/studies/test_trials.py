"""Each local part is really loaded and run, and each way to fail ends in one line."""

import shutil
import subprocess
import sys

import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification

from periodlab.cli.adapter_roles import Roles
from periodlab.cli.checks.simulation_checks import simulation_parts
from periodlab.cli.plan import Plan
from periodlab.config.study import Study
from periodlab.core.errors import UserError
from periodlab.core.tables import write_rows
from periodlab.layout import ROOT
from periodlab.llm.forecast import COLUMNS
from periodlab.studies.trials import run_trial
from tests.fixtures.random_model import SHAPE, byte_tokenizer, save_tiny_model
from tests.llm.remote.test_vllm import STAND_IN, assert_ended, log

ADAPTER = ["training", "moderniser", "rewriting", "entailment", "checker", "judge"]
SIMULATION = ["writer-tiny", "biographer", "guesser", "embedding"]
HOSTED = {"name": "hosted", "backend": "server", "dialect": "openai", "model": "gpt"}


def local_parts(study, name):
    return Roles(Plan(study)).local_parts() if name == "adapter" else simulation_parts(Plan(study))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    save_tiny_model(folder / "tiny", "qwen3", max_position_embeddings=8192)
    config = AutoConfig.for_model("bert", **SHAPE | {"id2label": {0: "entailment", 1: "neutral"}})
    AutoModelForSequenceClassification.from_config(config).save_pretrained(folder / "classifier")
    tokenizer = byte_tokenizer()
    tokenizer.pad_token = tokenizer.eos_token
    tokenizer.save_pretrained(folder / "classifier")
    return folder


@pytest.fixture
def study(models, tmp_path):
    def study(tiny=None, others=(HOSTED,), facts=None, **adapter):
        facts = {"entailment": {"model": str(models / "classifier")}, "checker": "tiny"} | (facts or {})
        arm = {"prompt": "p", "genres": ["Mystery"], "models": ["tiny", "hosted"], "chapters": 2, "max_tokens": 900}
        local = {"name": "tiny", "backend": "transformers", "model": str(models / "tiny")} | (tiny or {})
        return Study(
            store=tmp_path / "store",
            models=[local, *others],
            period={"calibration": {"period": {"groups": ["old"]}, "modern": {"groups": ["new"]}}},
            adapter={
                "style": "Old",
                "base": "tiny",
                "corpora": [{"name": "books", "folder": models}],
                "rewriting": {"facts": facts},
                "evaluation": {"judge": {"model": "tiny"}},
            }
            | adapter,
            simulation={
                "corpora": ["books"],
                "biographies": {"model": "tiny", "guesser": "tiny"},
                "design": [arm],
                "embedding": {"model": "sentence-transformers/all-MiniLM-L6-v2", "prefix": ""},
            },
        )

    return study


@pytest.fixture
def attempt(tmp_path):
    def attempt(study, part, unfinished=3, device="cpu"):
        rows = [{"paid": True, "unfinished": unfinished}, {"paid": False, "unfinished": 5}]
        write_rows(tmp_path / "estimate.csv", COLUMNS, rows)
        model = local_parts(study, "adapter" if part in ADAPTER else "simulation")[part].model
        run_trial(study, part, model, device, tmp_path / "estimate.csv", tmp_path / "done")
        return (tmp_path / "done").read_text()

    return attempt


@pytest.fixture
def passes():
    """The dtype of each output of an embedding layer, in any model."""
    seen = []

    def note(layer, _, output):
        if isinstance(layer, torch.nn.Embedding):
            seen.append(output.dtype)

    with torch.nn.modules.module.register_module_forward_hook(note):
        yield seen


def test_the_parts_are_the_local_ones_each_with_the_model_that_decides_its_env(study):
    assert (list(local_parts(study(), "adapter")), list(local_parts(study(), "simulation"))) == (ADAPTER, SIMULATION)
    bought = study(modernising={"model": "hosted"}, facts={"checker": "hosted"}, evaluation={})
    assert list(local_parts(bought, "adapter")) == ["training", "rewriting", "entailment"]
    served = study(others=[HOSTED, {"name": "big", "backend": "vllm", "model": "a/b"}], facts={"checker": "big"})
    in_vllm = [part for part, found in local_parts(served, "adapter").items() if found.host.backend == "vllm"]
    assert in_vllm == ["rewriting", "entailment", "checker"]


def test_snakemake_can_import_it():
    check = "import sys, periodlab.studies.trials; sys.exit(bool({'torch', 'numpy', 'pandas'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize("part", ADAPTER + SIMULATION)
def test_each_part_runs_as_on_a_t4_and_stores_no_work(study, attempt, passes, part, tmp_path, t4, monkeypatch):
    monkeypatch.setattr("periodlab.core.cpu.has_bf16", lambda: True)
    assert "ran one step" in attempt(study(dpo={}), part)
    assert set(passes) == {torch.float16}
    assert {path.name for path in tmp_path.glob("store/*")} <= {"pins", "hashes"}


@pytest.mark.parametrize("architecture", ["gpt2", "qwen3_moe", "mamba"])
def test_other_architectures_train_and_take_an_adapter(study, attempt, passes, architecture, tmp_path):
    other = study({"model": str(save_tiny_model(tmp_path / "other", architecture))}, training={"precision": "bf16"})
    for part in ("training", "rewriting"):
        passes.clear()
        assert "ran one step" in attempt(other, part) and passes


def test_vllm_is_started_with_an_adapter_of_the_rank_to_be_trained(study, attempt, tmp_path, monkeypatch):
    (tmp_path / "vllm").write_text(STAND_IN.format(python=sys.executable, root=str(ROOT)))
    (tmp_path / "vllm").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert "ran one step" in attempt(study({"backend": "vllm"}, training={"rank": 64}, evaluation={}), "rewriting")
    assert '"--max-lora-rank", "64"' in log(tmp_path / "store") and "asked" in log(tmp_path / "store")
    assert_ended(tmp_path / "store")


def test_nothing_is_loaded_when_there_is_nothing_to_buy(study, attempt):
    assert "not tried" in attempt(study({"model": "no/such-model"}), "training", unfinished=0)


@pytest.mark.parametrize(
    ("damage", "part", "message"),
    [
        (lambda folder: (folder / "tokenizer.json").unlink(), "judge", "Cannot load"),
        (lambda folder: (folder / "chat_template.jinja").unlink(), "training", "no chat template"),
        (
            lambda folder: (folder / "chat_template.jinja").write_text("{{ raise_exception('no') }}"),
            "guesser",
            "rejects",
        ),
        (lambda folder: save_tiny_model(folder, "qwen3", max_position_embeddings=950), "writer-tiny", "holds 950"),
    ],
)
def test_a_model_that_would_fail_later_fails_now(study, attempt, models, tmp_path, damage, part, message):
    damage(folder := shutil.copytree(models / "tiny", tmp_path / "copy"))
    with pytest.raises(UserError, match=f"the trial of {part} on cpu failed.*{message}"):
        attempt(study({"model": str(folder)}), part)
    assert not (tmp_path / "done").exists()


@pytest.mark.parametrize(
    ("part", "error", "message"),
    [
        ("training", torch.OutOfMemoryError(), "lower `adapter.training.pass_tokens`"),
        ("embedding", torch.OutOfMemoryError(), "lower `simulation.embedding.chunk_tokens`"),
        ("rewriting", RuntimeError("Failed to find C compiler.\nMore."), r"RuntimeError: Failed to find C compiler\.$"),
    ],
)
def test_a_failure_on_the_device_is_one_line(study, attempt, monkeypatch, part, error, message):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(torch.nn.Embedding, "forward", fail)
    with pytest.raises(UserError, match=message):
        attempt(study(), part)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no GPU")
@pytest.mark.parametrize("part", ["entailment", "embedding"])
def test_a_missing_gpu_is_named(study, attempt, part):
    with pytest.raises(UserError, match="no CUDA GPU"):
        attempt(study(), part, device="cuda")
