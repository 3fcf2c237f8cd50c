"""The job that trains one adapter, unless the store has it, and writes its folder."""

import json
import shutil
from pathlib import Path

from periodlab.config.adapter import Dpo, Training
from periodlab.config.models import Device, Model, WeightsModel
from periodlab.core.errors import UserError
from periodlab.core.files import atomic, write_text
from periodlab.core.job import run_job
from periodlab.core.locks import locked, read_note
from periodlab.layout import RESOURCES, user_home
from periodlab.llm.templates import Template
from periodlab.llm.weights import ADAPTER_FILES, find_weights, local_folder
from periodlab.studies.adapter.instructions import Instruction
from periodlab.studies.adapter.records import Pair, Preference, read_records
from periodlab.studies.adapter.training.examples import chat_examples
from periodlab.studies.adapter.training.training_run import TrainingRun

_CARD = RESOURCES / "adapter_card.md"


def train(
    name: str,
    examples: Path,
    held_out: Path,
    model: Model,
    instruction: Instruction,
    style: str,
    settings: Training,
    store: Path,
    device: Device,
    folder: Path,
    record: Path,
    dpo: Dpo | None = None,
) -> None:
    """Train on the adapter set's pairs in `examples`, and take the loss on the evaluation set's in `held_out`.

    With `dpo`, `examples` holds preferences, and training goes on from the adapter of `model`.
    """
    assert isinstance(model, WeightsModel)
    base, start = find_weights(model, store)
    records = read_records(examples, Preference) if dpo else _pairs(examples, "adapter")
    if not records:
        raise UserError(f"{examples} holds nothing for {name} to learn from; give it more passages, or switch it off")
    run = TrainingRun(
        model,
        base,
        settings.model_copy(update={"learning_rate": dpo.learning_rate}) if dpo else settings,
        chat_examples(records, instruction),
        store,
        dpo.beta if dpo else None,
        local_folder(start, ADAPTER_FILES) if dpo else None,
    )
    unseen = chat_examples(_pairs(held_out, "evaluation"), instruction)
    shared = user_home() / "adapters" / run.folder.name
    with locked(run.folder):
        if settings.share:
            _copy_trained(shared, run.folder, run.record.name)
        if not (run.record.exists() and run.held_out_record(unseen).exists()):
            from periodlab.studies.adapter.training.finetuning import finetune

            finetune(run, unseen, device, f"adapter {name}")
        if settings.share:
            with locked(shared):
                _copy_trained(run.folder, shared, run.record.name)
    training, losses = read_note(run.record), read_note(run.held_out_record(unseen))
    assert training and losses
    print(f"adapter {name}: held-out loss {losses['before']:.3f} before training, {losses['after']:.3f} after")

    folder.mkdir(parents=True, exist_ok=True)
    for file in ADAPTER_FILES:
        shutil.copyfile(run.folder / file, folder / file)
    facts = {"name": name, "training": training, "held_out": losses}
    card = facts | {
        "base": base,
        "style": style,
        "instruction": {kind: json.dumps(text) for kind, text in vars(instruction).items()},
        "lora": json.loads((folder / ADAPTER_FILES[0]).read_bytes()),
        "settings": run.settings,
        "dpo": dpo,
    }
    write_text(folder / "README.md", Template(_CARD, tuple(card)).render(**card) + "\n")
    write_text(record, json.dumps(facts) + "\n")


def _copy_trained(source: Path, folder: Path, record: str) -> None:
    """The record vouches for the weights, so it goes last."""
    if (source / record).exists() and not (folder / record).exists():
        for name in (*ADAPTER_FILES, *(path.name for path in source.glob("held_out_*.json")), record):
            with atomic(folder / name) as scratch:
                shutil.copyfile(source / name, scratch)


def _pairs(path: Path, name: str) -> list[Pair]:
    return [pair for pair in read_records(path, Pair) if pair.set == name]


if __name__ == "__main__":
    run_job(train)
