"""Loads the base, and adds to the store whatever it lacks of a course."""

import json
from pathlib import Path

from periodlab.config.models import Device
from periodlab.core.errors import UserError
from periodlab.core.files import write_text
from periodlab.core.locks import sync, write_note
from periodlab.llm.local.chat import Chat
from periodlab.llm.local.loading import load_tokenizer
from periodlab.llm.local.memory import is_out_of_memory
from periodlab.llm.weights import ADAPTER_FILES
from periodlab.studies.adapter.training.base_model import load_base
from periodlab.studies.adapter.training.course import Course
from periodlab.studies.adapter.training.examples import encode
from periodlab.studies.adapter.training.fit import fit
from periodlab.studies.adapter.training.lessons import Lesson
from periodlab.studies.adapter.training.objectives import DirectPreference, Likelihood
from periodlab.studies.adapter.training.student import Student


def complete(course: Course, held_out: list[Lesson], device: Device, label: str) -> None:
    try:
        _complete(course, held_out, device, label)
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise UserError(
            f"{label} ran out of memory; lower `adapter.training.pass_tokens` or set `recompute: true`, "
            "and it goes on from its last checkpoint"
        ) from error


def _complete(course: Course, held_out: list[Lesson], device: Device, label: str) -> None:
    model, commit, checkpoint = course.model, course.base.commit, course.folder / "checkpoint.pt"
    tokenizer = load_tokenizer(model, commit)
    network = load_base(model, commit, device)
    max_tokens = min(course.settings.max_tokens, network.config.max_position_embeddings)
    chat = Chat(model, tokenizer, network.generation_config)
    student = Student(network, course.settings, course.start)
    unseen = encode(held_out, chat, max_tokens)
    before = student.loss(unseen)
    if course.record.exists():
        student.load(course.folder)
    else:
        examples = encode(course.lessons, chat, max_tokens)
        if too_long := len(course.lessons) - len(examples):
            print(f"{label}: {too_long:,} of {len(course.lessons):,} pairs pass {max_tokens} tokens, and are left out")
        objective = DirectPreference(student, examples, course.beta) if course.beta else Likelihood()
        steps = fit(student, examples, objective, checkpoint, label)
        _save(student, course.folder)
        write_note(course.record, {"pairs": len(examples), "too_long": too_long, "steps": steps})
    checkpoint.unlink(missing_ok=True)
    losses = {"pairs": len(unseen), "before": before, "after": student.loss(unseen)}
    write_note(course.held_out_record(held_out), losses)


def _save(student: Student, folder: Path) -> None:
    config, weights = (folder / name for name in ADAPTER_FILES)
    write_text(config, json.dumps(student.description(), indent=2, sort_keys=True) + "\n")
    student.save_weights(weights)
    # The checkpoint is about to go.
    for file in (config, weights):
        sync(file)
