"""What each stage of a study has still to ask of a model, and the job that adds the stages up against the budget."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from periodlab.config.models import Budget, Model
from periodlab.core.files import write_text
from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.llm.budget import Usage, check_budget, upper_bound
from periodlab.llm.lengths import USUAL_BYTES_PER_TOKEN, USUAL_TOKENS_PER_WORD
from periodlab.llm.request import Request

_AMOUNTS = ("requests", "prompt_tokens", "completion_tokens", "cost")
COLUMNS = (
    *("stage", "model", "paid", "unit", "total", "unfinished"),
    *(f"{case}_{amount}" for case in ("expected", "max") for amount in _AMOUNTS),
)


@dataclass
class Forecast:
    stage: str
    model: Model
    # What the stage makes, in the plural, such as "novels"; how many in all; and how many the store lacks.
    unit: str
    total: int
    unfinished: int
    # Every reply is usable, has the length asked for, and takes no hidden reasoning.
    expected: Usage = field(default_factory=Usage)
    # Every retry and follow-up is used, and every reply reaches its cap.
    bound: Usage = field(default_factory=Usage)

    def add(self, request: Request, words: int, retries: int, gap_words: int = 0, gap_tokens: int = 0) -> None:
        """Count a request for so many words, and its retries.

        If its prompt has a gap for a reply that is not yet written, give that reply's usual words and most tokens.
        """
        size = sum(len(message.content.encode()) for message in request.messages)
        prompt = round(size / USUAL_BYTES_PER_TOKEN + gap_words * USUAL_TOKENS_PER_WORD)
        self.expected += Usage(1, prompt, min(round(words * USUAL_TOKENS_PER_WORD), request.max_tokens))
        most = upper_bound(request if self.model.reasons_by_default else replace(request, spare_tokens=0))
        self.bound += (most + Usage(prompt_tokens=gap_tokens)) * (1 + retries - request.attempt)

    def describe(self, usage: Usage) -> str:
        cost = "" if (price := usage.cost(self.model)) is None else f", costing {price:,.2f}"
        return (
            f"{usage.requests:,} requests, {usage.prompt_tokens:,} prompt tokens and "
            f"{usage.completion_tokens:,} generated tokens{cost}"
        )


def save_forecasts(path: Path, forecasts: list[Forecast]) -> None:
    write_text(path, TypeAdapter(list[Forecast]).dump_json(forecasts).decode())


def load_forecasts(path: Path) -> list[Forecast]:
    return TypeAdapter(list[Forecast]).validate_json(path.read_bytes())


def estimate(
    forecasts: list[Path], budget: Budget, table: Path, enforce: bool = True, stages: Sequence[Forecast] = ()
) -> None:
    """Print and tabulate what the store lacks. With `enforce`, fail if its upper bound passes the budget.

    `stages` are forecasts that follow from the config alone, and so need no job of their own.
    """
    stages = [*(forecast for path in forecasts for forecast in load_forecasts(path)), *stages]
    for stage in stages:
        print(_summary(stage))
    write_rows(table, COLUMNS, map(_row, stages))
    if enforce:
        check_budget(budget, [(stage.model, stage.bound) for stage in stages])


def _row(stage: Forecast) -> dict[str, object]:
    row = vars(stage) | {"model": stage.model.model, "paid": stage.model.paid}
    for case, usage in (("expected", stage.expected), ("max", stage.bound)):
        row |= {f"{case}_{name}": amount for name, amount in (vars(usage) | {"cost": usage.cost(stage.model)}).items()}
    return row


def _summary(stage: Forecast) -> str:
    if not stage.unfinished:
        return f"{stage.stage}: all {stage.total:,} {stage.unit} are in the store"
    remaining = f"{stage.stage}: {stage.unfinished:,} of {stage.total:,} {stage.unit}"
    expected = f"\n  expected: {stage.describe(stage.expected)}"
    if stage.model.paid:
        return f"{remaining} to buy{expected}\n  at most:  {stage.describe(stage.bound)}"
    return f"{remaining} to write, at no charge{expected}"


if __name__ == "__main__":
    run_job(estimate)
