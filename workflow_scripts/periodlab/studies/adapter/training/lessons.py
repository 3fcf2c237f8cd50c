"""What an adapter is shown, as text."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

from periodlab.core.files import canonical_json
from periodlab.llm.request import Message
from periodlab.studies.adapter.instructions import Instruction
from periodlab.studies.adapter.records import Pair, Preference


class Lesson(NamedTuple):
    """A prompt with the reply to learn or, for DPO, with the chosen reply and the rejected one."""

    messages: tuple[Message, ...]
    replies: tuple[str, ...]


def lessons_from(records: Iterable[Pair | Preference], instruction: Instruction) -> list[Lesson]:
    """In an order of their own, so that the order of a file decides nothing."""
    lessons = [
        Lesson(
            instruction.messages(record.source, record.kind),
            (record.text,) if isinstance(record, Pair) else (record.chosen, record.rejected),
        )
        for record in records
    ]
    return sorted(lessons, key=_spelt)


def fingerprint(lessons: Iterable[Lesson]) -> str:
    total = hashlib.sha256()
    for lesson in lessons:
        total.update(_spelt(lesson).encode())
    return total.hexdigest()


def _spelt(lesson: Lesson) -> str:
    return canonical_json([[vars(message) for message in lesson.messages], lesson.replies])
