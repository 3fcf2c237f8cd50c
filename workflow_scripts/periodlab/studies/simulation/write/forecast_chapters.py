"""The job that works out what the simulation has still to ask of each model."""

from pathlib import Path

from periodlab.config.models import Model
from periodlab.config.simulation import Writing
from periodlab.core.job import run_job
from periodlab.llm.client import replay
from periodlab.llm.forecast import Forecast, save_forecasts
from periodlab.llm.request import Conversation, Result
from periodlab.studies.simulation.write.biographies import Biography, genres_by_author, invent
from periodlab.studies.simulation.write.chapter_prompts import Prompts
from periodlab.studies.simulation.write.chapters import cast, write_chapter
from periodlab.studies.simulation.write.unmasking import guess_author

# The bound counts each byte of a prompt as a token, so a biography of this many bytes a token is generous.
MOST_BYTES_PER_TOKEN = 8
NAME_WORDS = 3
# No stored request holds this stand-in for a biography, so all that waits on an unwritten one counts as pending.
UNWRITTEN = "\0"


def forecast(writing: Writing, models: list[Model], books: Path, store: Path, forecasts: Path) -> None:
    """Replay the store, and add up the biographies, guesses and chapters that it lacks."""
    prompts, settings = {model.name: Prompts(writing, model) for model in models}, writing.biographies
    gap = (settings.words, settings.max_tokens * MOST_BYTES_PER_TOKEN) if settings else ()
    found: list[Forecast] = []

    def add_stage(
        unit: str, name: str, talks: list[tuple[Conversation[Result], int]], retries: int
    ) -> list[Result | None]:
        """Each conversation comes with the words that it asks for. Returns the results that the store holds."""
        replays = replay(prompts[name].model, store, (talk for talk, _ in talks))
        found.append(stage := Forecast(f"simulation, {name}", prompts[name].model, unit, len(talks), 0))
        for reached, (_, words) in zip(replays, talks, strict=True):
            if request := reached.pending:
                stage.unfinished += 1
                waits = any(UNWRITTEN in message.content for message in request.messages)
                stage.add(request, words, retries, *gap * waits)
        return [reached.result for reached in replays]

    biographies: list[Biography] = []
    if settings and (authors := genres_by_author(writing, books)):
        lives = [(invent(prompts[settings.model], *author), settings.words) for author in authors.items()]
        stored = add_stage("biographies", settings.model, lives, writing.retries)
        biographies = [
            life or Biography(*author, UNWRITTEN, "") for life, author in zip(stored, authors.items(), strict=True)
        ]
        if name := settings.guesser:
            guesses = [(guess_author(prompts[name], life.text), NAME_WORDS) for life in biographies if life.text]
            add_stage("guesses", name, guesses, 0)
    for name in dict.fromkeys(name for arm in writing.design for name in arm.models):
        wanted = cast(writing, name, biographies)
        chapters = [(write_chapter(prompts[name], order, life), order.arm.words) for order, life in wanted]
        add_stage("chapters", name, chapters, writing.retries)
    save_forecasts(forecasts, found)


if __name__ == "__main__":
    run_job(forecast)
