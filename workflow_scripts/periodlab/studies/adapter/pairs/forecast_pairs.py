"""The job that counts what the moderniser has still to be asked, for the estimate and the budget."""

from pathlib import Path

from periodlab.config.adapter import Modernising
from periodlab.config.models import Model
from periodlab.core.job import run_job
from periodlab.llm.budget import Purchase, prompt_token_bound
from periodlab.llm.client import Client, Usage
from periodlab.llm.forecast import Forecast, save_forecasts
from periodlab.llm.lengths import USUAL_BYTES_PER_TOKEN, USUAL_TOKENS_PER_WORD
from periodlab.llm.request import Request
from periodlab.studies.adapter.pairs.moderniser import Moderniser, Task, list_tasks
from periodlab.studies.adapter.records import Target, read_records


class _Tally:
    """Expected: every reply is usable and as long as its target. Bound: every retry is used, and reaches its cap."""

    def __init__(self, retries: int) -> None:
        self.retries, self.expected, self.bound = retries, Usage(), Usage()

    def add(self, request: Request, target: Target, unwritten_plan: bool = False) -> None:
        reply = round(len(target.text.split()) * USUAL_TOKENS_PER_WORD)
        prompt = sum(len(message.content.encode()) for message in request.messages) / USUAL_BYTES_PER_TOKEN
        self.expected.requests += 1
        self.expected.prompt_tokens += round(prompt) + unwritten_plan * reply
        self.expected.completion_tokens += reply
        tries = 1 + self.retries - request.attempt
        self.bound.requests += tries
        # A target's plan has the same cap as its passage.
        self.bound.prompt_tokens += tries * (prompt_token_bound(request) + unwritten_plan * request.max_tokens)
        self.bound.completion_tokens += tries * request.max_tokens


def forecast(targets: Path, settings: Modernising, model: Model, ablation: bool, store: Path, forecasts: Path) -> None:
    """Replay the store, and add up the requests that it lacks, the ablation's included."""
    listed, moderniser = read_records(targets, Target), Moderniser(settings, model)
    tasks: list[Task] = list_tasks(listed, settings) + (list_tasks(listed, settings, ablation=True) if ablation else [])
    tasks = list(dict.fromkeys(tasks))
    with Client(model, store) as client:
        replays = client.replay(map(moderniser.modernise, tasks))
    pending = [(task, replay.pending) for task, replay in zip(tasks, replays, strict=True) if replay.pending]
    tally, planned = _Tally(settings.retries), set()
    for task, request in pending:
        if request.messages != moderniser.plan_request(task.target).messages:
            tally.add(request, task.target)
            continue
        if task.target not in planned:
            planned.add(task.target)
            tally.add(request, task.target)
        tally.add(moderniser.source_request(task, ""), task.target, unwritten_plan=True)
    expected, bound = (Purchase(model, **vars(usage)) for usage in (tally.expected, tally.bound))
    save_forecasts(forecasts, [Forecast("modernising", "pairs", len(tasks), len(pending), expected, bound)])


if __name__ == "__main__":
    run_job(forecast)
