"""What one stage of a study has still to ask of a model, as it is handed to the job that adds stages up."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from periodlab.core.files import write_text
from periodlab.llm.budget import Purchase


@dataclass(frozen=True)
class Forecast:
    stage: str
    # What the stage makes, in the plural, such as "novels"; how many in all; and how many the store lacks.
    unit: str
    total: int
    unfinished: int
    expected: Purchase
    # A true upper bound, with every retry and follow-up.
    bound: Purchase


def save_forecasts(path: Path, forecasts: list[Forecast]) -> None:
    write_text(path, TypeAdapter(list[Forecast]).dump_json(forecasts).decode())


def load_forecasts(path: Path) -> list[Forecast]:
    return TypeAdapter(list[Forecast]).validate_json(path.read_bytes())
