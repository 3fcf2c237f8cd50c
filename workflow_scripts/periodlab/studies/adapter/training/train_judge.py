"""The job that gives the study its small judge, from the store if it has been trained before."""

import shutil
from pathlib import Path

from periodlab.config.evaluation import SmallJudge
from periodlab.config.models import Device
from periodlab.core.files import digest
from periodlab.core.job import run_job
from periodlab.core.locks import locked, read_note, write_note
from periodlab.core.tables import write_rows
from periodlab.corpus.text.normalise import normalise
from periodlab.studies.adapter.records import Target, read_records

# Raise it when the same passages and settings would give another model.
RECIPE = 1


def train_judge(targets: Path, settings: SmallJudge, store: Path, device: Device, folder: Path, losses: Path) -> None:
    """Write a model and a tokenizer that have read the judge's set and nothing else."""
    passages = sorted(normalise(target.text) for target in read_records(targets, Target) if target.set == "judge")
    home = store / "judges" / digest([RECIPE, passages, settings.model_dump(exclude={"checkpoint_minutes"})])[:16]
    with locked(home):
        if (record := read_note(home / "training.json")) is None:
            from periodlab.studies.adapter.training.pretraining import pretrain

            record = {"passages": len(passages), "steps": pretrain(passages, settings, home, device)}
            write_note(home / "training.json", record)
        (home / "checkpoint.pt").unlink(missing_ok=True)
    shutil.copytree(home / "model", folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    write_rows(losses, ("step", "loss", "tokens"), record["steps"])


if __name__ == "__main__":
    run_job(train_judge)
