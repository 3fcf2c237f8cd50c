"""The job that adds up what a run has still to generate, and stops one that could pass the budget."""

from pathlib import Path

from periodlab.config.models import Budget
from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.llm.budget import Purchase, check_budget
from periodlab.llm.forecast import Forecast, load_forecasts

_AMOUNTS = ("requests", "prompt_tokens", "completion_tokens", "cost")
COLUMNS = (
    *("stage", "model", "paid", "unit", "total", "unfinished"),
    *(f"{case}_{amount}" for case in ("expected", "max") for amount in _AMOUNTS),
)


def estimate(forecasts: list[Path], budget: Budget, table: Path, enforce: bool = True) -> None:
    """Print and tabulate what the store lacks. With `enforce`, fail if its upper bound passes the budget."""
    stages = [forecast for path in forecasts for forecast in load_forecasts(path)]
    for stage in stages:
        print(_summary(stage))
    write_rows(table, COLUMNS, map(_row, stages))
    if enforce:
        check_budget(budget, [stage.bound for stage in stages])


def _row(stage: Forecast) -> dict[str, object]:
    cases = {"expected": stage.expected, "max": stage.bound}
    amounts = {f"{case}_{name}": getattr(purchase, name) for case, purchase in cases.items() for name in _AMOUNTS}
    return {**vars(stage), "model": stage.bound.model.model, "paid": stage.bound.model.paid, **amounts}


def _summary(stage: Forecast) -> str:
    if not stage.unfinished:
        return f"{stage.stage}: all {stage.total:,} {stage.unit} are in the store"
    remaining = f"{stage.stage}: {stage.unfinished:,} of {stage.total:,} {stage.unit}"
    if stage.bound.model.paid:
        return f"{remaining} to buy\n  expected: {_describe(stage.expected)}\n  at most:  {_describe(stage.bound)}"
    return f"{remaining} to write, at no charge\n  expected: {_describe(stage.expected)}"


def _describe(purchase: Purchase) -> str:
    cost = "" if purchase.cost is None else f", costing {purchase.cost:,.2f}"
    return (
        f"{purchase.requests:,} requests, {purchase.prompt_tokens:,} prompt tokens and "
        f"{purchase.completion_tokens:,} generated tokens{cost}"
    )


if __name__ == "__main__":
    run_job(estimate)
