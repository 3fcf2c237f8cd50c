"""The job that counts what the moderniser has still to be asked, for the estimate and the budget."""

from pathlib import Path

from periodlab.config.adapter import Modernising
from periodlab.config.models import Model
from periodlab.core.job import run_job
from periodlab.llm.client import replay
from periodlab.llm.forecast import Forecast, save_forecasts
from periodlab.studies.adapter.pairs.moderniser import Moderniser, Task, list_tasks
from periodlab.studies.adapter.records import Target, read_records


def forecast(targets: Path, settings: Modernising, model: Model, ablation: bool, store: Path, forecasts: Path) -> None:
    """Replay the store, and add up the requests that it lacks, the ablation's included."""
    listed, moderniser = read_records(targets, Target), Moderniser(settings, model)
    tasks: list[Task] = list_tasks(listed, settings) + (list_tasks(listed, settings, ablation=True) if ablation else [])
    tasks = list(dict.fromkeys(tasks))
    found, planned = Forecast("modernising", model, "pairs", len(tasks), 0), set()
    for task, reached in zip(tasks, replay(model, store, map(moderniser.modernise, tasks)), strict=True):
        if not (request := reached.pending):
            continue
        found.unfinished += 1
        words = len(task.target.text.split())
        if request.messages != moderniser.plan_request(task.target).messages:
            found.add(request, words, settings.retries)
            continue
        if task.target not in planned:
            planned.add(task.target)
            found.add(request, words, settings.retries)
        found.add(moderniser.source_request(task, ""), words, settings.retries, words, request.max_tokens)
    save_forecasts(forecasts, [found])


if __name__ == "__main__":
    run_job(forecast)
