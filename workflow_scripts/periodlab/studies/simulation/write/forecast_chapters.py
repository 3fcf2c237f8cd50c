"""How far the store takes the simulation, and the job that works out what is still to be asked of each model."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from periodlab.config.models import Model
from periodlab.config.simulation import Writing
from periodlab.core.job import run_job
from periodlab.llm.client import Replay, replay
from periodlab.llm.forecast import Forecast, save_forecasts
from periodlab.llm.request import Conversation
from periodlab.studies.simulation.write.biographies import Biography, genres_by_author, invent
from periodlab.studies.simulation.write.chapter_prompts import Prompts
from periodlab.studies.simulation.write.chapters import cast, write_chapter
from periodlab.studies.simulation.write.unmasking import guess_author

# The bound counts each byte of a prompt as a token, so a biography of this many bytes a token is generous.
MOST_BYTES_PER_TOKEN = 8
NAME_WORDS = 3
# No stored request holds this stand-in for a biography, so all that waits on an unwritten one counts as pending.
UNWRITTEN = "\0"


@dataclass(frozen=True)
class Stage:
    unit: str
    model: Model
    replays: list[Replay[Any]]
    # What each conversation asks for.
    words: list[int]


def replay_stages(writing: Writing, models: list[Model], books: Path, store: Path) -> Iterator[Stage]:
    """The biographies, the guesses and each model's chapters, through stored answers alone."""
    prompts, settings = {model.name: Prompts(writing, model) for model in models}, writing.biographies

    def stage(unit: str, name: str, talks: list[Conversation[Any]], words: list[int]) -> Stage:
        return Stage(unit, prompts[name].model, replay(prompts[name].model, store, talks), words)

    lives: list[Biography] = []
    if settings and (authors := genres_by_author(writing, books).items()):
        talks = [invent(prompts[settings.model], *author) for author in authors]
        yield (first := stage("biographies", settings.model, talks, [settings.words] * len(talks)))
        for reached, author in zip(first.replays, authors, strict=True):
            lives.append(reached.result or Biography(*author, UNWRITTEN, ""))
        if name := settings.guesser:
            guesses = [guess_author(prompts[name], life.text) for life in lives if life.text]
            yield stage("guesses", name, guesses, [NAME_WORDS] * len(guesses))
    for name in dict.fromkeys(name for arm in writing.design for name in arm.models):
        wanted = list(cast(writing, name, lives))
        chapters = [write_chapter(prompts[name], order, life) for order, life in wanted]
        yield stage("chapters", name, chapters, [order.arm.words for order, _ in wanted])


def forecast(writing: Writing, models: list[Model], books: Path, store: Path, forecasts: Path) -> None:
    """Add up the biographies, guesses and chapters that the store lacks."""
    lives, found = writing.biographies, []
    gap = (lives.words, lives.max_tokens * MOST_BYTES_PER_TOKEN) if lives else ()
    for stage in replay_stages(writing, models, books, store):
        found.append(total := Forecast(f"simulation, {stage.model.name}", stage.model, stage.unit, len(stage.words), 0))
        for reached, words in zip(stage.replays, stage.words, strict=True):
            if request := reached.pending:
                total.unfinished += 1
                waits = any(UNWRITTEN in message.content for message in request.messages)
                total.add(request, words, 0 if stage.unit == "guesses" else writing.retries, *gap * waits)
    save_forecasts(forecasts, found)


if __name__ == "__main__":
    run_job(forecast)
