"""What a paid checker is expected to cost, and the most that a job may spend on it.

Candidates, and often their sources, do not exist when the budget is checked. So each job is granted an allowance, which
counts as its upper bound and which the checker enforces.
"""

from pathlib import Path

from periodlab.config.models import Model
from periodlab.config.rewriting import Facts
from periodlab.core.job import run_job
from periodlab.llm.budget import Purchase, prompt_token_bound
from periodlab.llm.forecast import Forecast, save_forecasts
from periodlab.llm.lengths import BYTES_PER_WORD, USUAL_BYTES_PER_TOKEN
from periodlab.studies.adapter.facts.checker import Question

# Most passages need one verdict, since only a candidate that has passed the other checks is sent.
USUAL_CHECKS = 1.5
# Counted at a token for each byte, so that this pays for about four times as many.
ALLOWED_CHECKS = 4


def forecast_checks(
    stage: str, settings: Facts, checker: Model, passages: int, words: int, each: float = USUAL_CHECKS
) -> Forecast:
    request = Question(settings, checker).request("", "")
    prompts = passages * prompt_token_bound(request) + 2 * BYTES_PER_WORD * words
    usual, most = round(each * passages), ALLOWED_CHECKS * passages
    expected = Purchase(checker, usual, round(each * prompts / USUAL_BYTES_PER_TOKEN), usual * request.max_tokens // 8)
    bound = Purchase(checker, most, ALLOWED_CHECKS * prompts, most * request.max_tokens)
    return Forecast(f"fact checks, {stage}", "passages' verdicts", passages, passages, expected, bound)


def describe_checks(settings: Facts, checker: Model, passages: int, words: int, each: float = USUAL_CHECKS) -> str:
    expected = forecast_checks("", settings, checker, passages, words, each).expected
    cost = "" if expected.cost is None else f", costing {expected.cost:,.2f}"
    return f"{checker.name} is paid: expect about {expected.tokens:,} tokens{cost}, less what the store holds"


def record(stages: list[Forecast], forecasts: Path) -> None:
    """Hand the allowances to the job that adds up a run's forecasts."""
    save_forecasts(forecasts, stages)


if __name__ == "__main__":
    run_job(record)
