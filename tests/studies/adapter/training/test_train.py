"""The job: its folder, the store, and a killed run."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

from periodlab.config.adapter import Dpo, Training
from periodlab.config.models import Sampling
from periodlab.core.errors import UserError
from periodlab.core.files import canonical_json
from periodlab.core.tables import read_table
from periodlab.layout import import_path
from periodlab.llm.client import Client
from periodlab.llm.request import Request
from periodlab.studies.adapter.instructions import Instruction
from periodlab.studies.adapter.records import Pair, Preference, write_records
from periodlab.studies.adapter.training.losses import tabulate
from periodlab.studies.adapter.training.train_adapter import train

INSTRUCTION = Instruction("Prose.", "Verse.")
SETTINGS = Training(precision="fp32", rank=8, batch_size=4, epochs=12, learning_rate=0.01, max_tokens=64)
PAIRS = [
    *(Pair("", "adapter", "prose", "formal", f"hi {number}", "Good day.") for number in range(12)),
    Pair("", "adapter", "prose", "formal", "hi", "Too long. " * 9),
    Pair("", "evaluation", "prose", "formal", "hi there", "Good day."),
]


def options(folder, model, pairs=PAIRS, **changes):
    write_records(folder / "pairs.jsonl", pairs)
    files = dict.fromkeys(("examples", "held_out"), folder / "pairs.jsonl")
    files |= {"store": folder / "store", "folder": folder / "adapter", "record": folder / "record.json"}
    facts = {"name": "main", "style": "Old", "device": "cpu"}
    return files | facts | {"model": model, "instruction": INSTRUCTION, "settings": SETTINGS} | changes


def contents(folder):
    return {path.name: path.read_bytes() for path in (folder / "adapter").iterdir()}


def record(folder):
    return json.loads((folder / "record.json").read_text())


@pytest.fixture(scope="module")
def trained(tmp_path_factory, model):
    folder = tmp_path_factory.mktemp("a study")
    train(**options(folder, model))
    return folder


@pytest.fixture
def copied(trained, tmp_path):
    shutil.copytree(trained / "store", tmp_path / "store")
    return tmp_path


def test_a_shared_adapter_serves_a_study_in_another_folder(trained, copied, model, monkeypatch):
    monkeypatch.setenv("PERIODLAB_HOME", str(copied / "home"))
    monkeypatch.delattr("periodlab.studies.adapter.training.finetuning.finetune")
    (other := copied / "other").mkdir()
    train(**options(copied, model))
    assert not (copied / "home").exists()
    for folder in (copied, other):
        train(**options(folder, model, settings=SETTINGS.model_copy(update={"share": True})))
    assert contents(other) == contents(trained)


def test_peft_loads_the_folder_and_finds_the_recorded_loss(trained, model):
    adapted = PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained(model.model), trained / "adapter")
    tokenizer = AutoTokenizer.from_pretrained(model.model)
    tokens = torch.tensor([tokenizer.encode("user:Prose.\n\nhi there</s>assistant:Good day.</s>")])
    labels = tokens.clone()
    labels[0, : -len("Good day.") - 1] = -100
    losses = record(trained)["held_out"]
    assert adapted(tokens, labels=labels).loss.item() == pytest.approx(losses["after"], rel=1e-4)
    with adapted.disable_adapter():
        assert adapted(tokens, labels=labels).loss.item() == pytest.approx(losses["before"], rel=1e-4)
    card = (trained / "adapter/README.md").read_text()
    assert "prejudice" in card and 'PROSE = "Prose."' in card and "12 (1 more were too long" in card


def test_the_back_end_writes_the_target_and_stops(trained, model):
    with Client(model.model_copy(update={"adapter": str(trained / "adapter")}), trained / "store") as client:
        (reply,) = client.complete([Request(INSTRUCTION.messages("hi 7", "prose"), Sampling(temperature=0), 40, 0)])
    assert (reply.text, reply.finish) == ("Good day.", "stop")


def test_a_rerun_loads_nothing_and_writes_the_same_bytes(trained, copied, model, monkeypatch):
    monkeypatch.delattr("periodlab.studies.adapter.training.finetuning.finetune")
    train(**options(copied, model, PAIRS[::-1], settings=SETTINGS.model_copy(update={"pass_tokens": 99})))
    assert contents(copied) == contents(trained)


def test_other_held_out_pairs_need_no_training(trained, copied, model, monkeypatch):
    monkeypatch.delattr("periodlab.studies.adapter.training.finetuning.fit")
    train(**options(copied, model, [*PAIRS, PAIRS[-1]]))
    assert record(copied)["held_out"] == pytest.approx(record(trained)["held_out"] | {"pairs": 2})


@pytest.mark.parametrize(
    "change",
    [
        {"pairs": PAIRS[1:]},
        {"instruction": Instruction("Other.", "Verse.")},
        {"settings": SETTINGS.model_copy(update={"alpha": 8})},
    ],
)
def test_whatever_decides_the_weights_trains_anew(trained, copied, model, change):
    train(**options(copied, model, **change))
    assert contents(copied)["adapter_model.safetensors"] != contents(trained)["adapter_model.safetensors"]


def test_a_killed_run_resumes_to_the_same_bytes(tmp_path, model, capsys):
    settings = SETTINGS.model_copy(update={"precision": "nf4", "checkpoint_minutes": 0})
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    arguments = [
        f"--{name.replace('_', '-')}={value if isinstance(value, str | os.PathLike) else canonical_json(vars(value))}"
        for name, value in options(killed, model, settings=settings).items()
    ]
    environment = os.environ | {"PYTHONPATH": str(import_path()), "OMP_NUM_THREADS": str(torch.get_num_threads())}
    with subprocess.Popen(
        [sys.executable, "-m", "periodlab.studies.adapter.training.train_adapter", *arguments], env=environment
    ) as job:
        train(**options(whole, model, settings=settings))
        while not (found := list(killed.glob("store/adapters/*/checkpoint.pt"))):
            assert job.poll() is None
            time.sleep(0.002)
        job.kill()
    assert job.returncode == -signal.SIGKILL
    (checkpoint,) = found
    checkpoint.with_suffix(".draft").write_bytes(checkpoint.read_bytes()[:1000])
    train(**options(killed, model, settings=settings))
    assert "going on from step" in capsys.readouterr().out
    assert contents(killed) == contents(whole)
    assert record(killed) == record(whole)
    assert not list(checkpoint.parent.glob("checkpoint*"))


def test_dpo_goes_on_from_the_main_adapter(trained, copied, model):
    write_records(copied / "preferences.jsonl", [Preference("prose", "hi", "Good morrow.", "Hey.")])
    start = model.model_copy(update={"adapter": str(trained / "adapter")})
    train(**options(copied, start, name="dpo", examples=copied / "preferences.jsonl", dpo=Dpo(learning_rate=1e-3)))
    tabulate([trained / "record.json", copied / "record.json"], copied / "training.csv", copied / "adapters.csv")
    adapters = read_table(copied / "adapters.csv").set_index("adapter")
    assert adapters.loc["dpo", "held_out_before"] == pytest.approx(adapters.loc["main", "held_out_after"])
    assert adapters.loc["main", ["pairs", "too_long", "steps", "tokens"]].tolist() == [12, 1, 36, 12 * 12 * 10]
    losses = read_table(copied / "training.csv").query("adapter == 'dpo' and split == 'training'")["loss"].tolist()
    assert losses[0] == pytest.approx(0.6931, abs=1e-4) and losses[-1] < 0.5


def test_the_folder_names_its_base_as_the_config_does(tmp_path, model, monkeypatch):
    monkeypatch.setattr("periodlab.llm.local.loading.local_folder", lambda *_: model.model)
    train(**options(tmp_path, model.model_copy(update={"model": "maker/base", "revision": "a" * 40}), PAIRS[-3:]))
    files = contents(tmp_path)
    assert json.loads(files["adapter_config.json"])["base_model_name_or_path"] == "maker/base"
    assert b"base_model: maker/base" in files["README.md"]


def test_an_adapter_trained_in_fp16_keeps_its_key_and_says_so(tmp_path, model, t4, monkeypatch):
    given = options(tmp_path, model, PAIRS[-3:], settings=SETTINGS.model_copy(update={"precision": "nf4", "epochs": 1}))
    train(**given)
    monkeypatch.undo()
    monkeypatch.delattr("periodlab.studies.adapter.training.finetuning.finetune")
    train(**given)
    assert b"nf4, computed in fp16" in contents(tmp_path)["README.md"]


def test_nothing_to_learn_from_is_an_error(tmp_path, model):
    with pytest.raises(UserError, match="nothing for main"):
        train(**options(tmp_path, model, PAIRS[-1:]))
