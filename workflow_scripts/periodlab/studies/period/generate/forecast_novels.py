"""The job that forecasts what each workflow has still to generate."""

from pathlib import Path

from periodlab.config.generation import Assignment
from periodlab.core.job import run_job
from periodlab.llm.budget import Purchase
from periodlab.llm.client import Client, Usage
from periodlab.llm.forecast import Forecast, save_forecasts
from periodlab.llm.lengths import BYTES_PER_WORD
from periodlab.studies.period.generate.novel_prompts import Prompts
from periodlab.studies.period.generate.remaining import add_bound, add_expected
from periodlab.studies.period.generate.sizes import longest_briefs, prompt_sizes
from periodlab.studies.period.generate.strategies import drafts, write_novel


def forecast_novels(assignments: list[Assignment], store: Path, forecasts: Path) -> None:
    save_forecasts(forecasts, [_remaining(assignment, store) for assignment in assignments])


def _remaining(assignment: Assignment, store: Path) -> Forecast:
    workflow, model = assignment.workflow, assignment.model
    novels = drafts(assignment)
    with Client(model, store) as client:
        replays = client.replay(map(write_novel, novels))
    unfinished = [draft for draft, replay in zip(novels, replays, strict=True) if replay.pending]
    prompts, expected, bound = Prompts(workflow), Usage(), Usage()
    for style, longest in longest_briefs([draft.brief for draft in unfinished]).items():
        usual = prompt_sizes(prompts, longest, workflow.words_per_note * BYTES_PER_WORD)
        largest = prompt_sizes(prompts, longest, assignment.reply_tokens(workflow.words_per_note))
        for draft in unfinished:
            if draft.brief.style == style:
                add_expected(expected, draft, usual)
                add_bound(bound, draft, largest)
    purchases = Purchase(model, **vars(expected)), Purchase(model, **vars(bound))
    return Forecast(workflow.name, "novels", len(novels), len(unfinished), *purchases)


if __name__ == "__main__":
    run_job(forecast_novels)
