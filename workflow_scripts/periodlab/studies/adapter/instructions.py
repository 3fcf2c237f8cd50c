"""The prompt that an adapter sees, in training and in use alike."""

from dataclasses import dataclass
from pathlib import Path

from periodlab.config.adapter import Instructions, Kind
from periodlab.core.errors import UserError
from periodlab.llm.request import Message
from periodlab.llm.templates import Template


@dataclass(frozen=True)
class Instruction:
    """The instructions as text, so that a job can take them as one setting."""

    prose: str
    verse: str

    def messages(self, text: str, kind: Kind) -> tuple[Message, ...]:
        return (Message("user", f"{self.verse if kind == 'verse' else self.prose}\n\n{text}"),)


def read_instruction(files: Instructions, style: str) -> Instruction:
    return Instruction(_read(files.prose, style), _read(files.verse, style))


def _read(path: Path, style: str) -> str:
    if not (text := Template(path, ("style",)).render(style=style)):
        raise UserError(f"{path} is empty; write the adapter's instruction in it")
    return text
