"""An adapter that release 0.1.0 put in its store."""

import shutil
from pathlib import Path

from periodlab.config.adapter import Training
from periodlab.config.models import Sampling, TransformersModel
from periodlab.layout import ROOT
from periodlab.llm.client import Client
from periodlab.llm.request import Request
from periodlab.studies.adapter.instructions import Instruction
from periodlab.studies.adapter.training.train_adapter import train


def test_the_adapter_is_found_without_training_and_still_writes(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/fixtures/released/adapter", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr("periodlab.studies.adapter.training.finetuning.finetune")
    model = TransformersModel(name="tiny", backend="transformers", model="base", precision="fp32")
    settings = Training(precision="fp32", rank=4, batch_size=4, epochs=25, learning_rate=0.02, max_tokens=64)
    instruction, pairs, store = Instruction("Prose.", "Verse."), Path("pairs.jsonl"), Path("store")
    train("main", pairs, pairs, model, instruction, "Old", settings, store, "cpu", Path("adapter"), Path("record.json"))
    stored, new = (Request(instruction.messages(f"hi {n}", "prose"), Sampling(temperature=0), 40, 0) for n in (7, 8))
    with Client(model.model_copy(update={"adapter": "adapter"}), store) as client:
        assert [reply.text for reply in client.complete([stored, new])] == ["Good day."] * 2
    records = [line for path in store.glob("completions/*/*.records") for line in path.read_text().splitlines()]
    assert sum("Good day." in record for record in records) == 2
