"""The job that works out what the simulation has still to ask of each model."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from periodlab.config.models import Model
from periodlab.config.simulation import Writing
from periodlab.core.job import run_job
from periodlab.llm.budget import Purchase, prompt_token_bound
from periodlab.llm.client import Client, Replay
from periodlab.llm.forecast import Forecast, save_forecasts
from periodlab.llm.lengths import USUAL_BYTES_PER_TOKEN, USUAL_TOKENS_PER_WORD
from periodlab.llm.request import Conversation
from periodlab.studies.simulation.write.biographies import Biography, genres_by_author, invent
from periodlab.studies.simulation.write.chapter_prompts import Prompts
from periodlab.studies.simulation.write.chapters import cast, write_chapter
from periodlab.studies.simulation.write.unmasking import guess_author

# The bound counts each byte of a prompt as a token, so a biography of this many bytes a token is generous.
MOST_BYTES_PER_TOKEN = 8
NAME_WORDS = 3
UNKNOWN = "\0"


def forecast(writing: Writing, models: list[Model], books: Path, store: Path, forecasts: Path) -> None:
    """No model is loaded and nothing is sent."""
    named = {model.name: model for model in models}
    found: list[Forecast] = []
    biographies: list[Biography] = []
    if (settings := writing.biographies) and (authors := genres_by_author(writing, books)):
        model = named[settings.model]
        prompts = Prompts(writing, model)
        replays = _replay(model, store, (invent(prompts, author, genres) for author, genres in authors.items()))
        found.append(_add_up("biographies", model, replays, [settings.words] * len(replays), writing.retries))
        # No stored request holds this stand-in, so all that waits on an unwritten biography counts as pending.
        unwritten = UNKNOWN * (settings.max_tokens * MOST_BYTES_PER_TOKEN)
        biographies = [
            replay.result or Biography(author, genres, unwritten, "")
            for replay, (author, genres) in zip(replays, authors.items(), strict=True)
        ]
        if settings.guesser:
            model = named[settings.guesser]
            prompts = Prompts(writing, model)
            guesses = _replay(model, store, (guess_author(prompts, item.text) for item in biographies if item.text))
            found.append(_add_up("guesses", model, guesses, [NAME_WORDS] * len(guesses), 0, settings.words))
    for name in dict.fromkeys(name for arm in writing.design for name in arm.models):
        prompts, wanted = Prompts(writing, named[name]), list(cast(writing, name, biographies))
        chapters = _replay(named[name], store, (write_chapter(prompts, *chapter) for chapter in wanted))
        words = [order.arm.words for order, _ in wanted]
        life = settings.words if settings else 0
        found.append(_add_up("chapters", named[name], chapters, words, writing.retries, life))
    save_forecasts(forecasts, found)


def _replay(model: Model, store: Path, conversations: Iterable[Conversation[Any]]) -> list[Replay[Any]]:
    with Client(model, store) as client:
        return client.replay(conversations)


def _add_up(
    unit: str, model: Model, replays: Sequence[Replay[Any]], words: Sequence[int], retries: int, life: int = 0
) -> Forecast:
    """Expected: one good reply of the length asked for. Bound: every retry is used, and every reply fills its cap."""
    pending = [(replay.pending, asked) for replay, asked in zip(replays, words, strict=True) if replay.pending]
    usual_prompts = usual_replies = sends = most_prompts = most_replies = 0
    for request, asked in pending:
        prompt = "".join(message.content for message in request.messages)
        usual_prompts += round(len(prompt.replace(UNKNOWN, "")) / USUAL_BYTES_PER_TOKEN)
        usual_prompts += round((UNKNOWN in prompt) * life * USUAL_TOKENS_PER_WORD)
        usual_replies += min(round(asked * USUAL_TOKENS_PER_WORD), request.max_tokens)
        times = retries + 1 - request.attempt
        sends += times
        most_prompts += times * prompt_token_bound(request)
        most_replies += times * request.max_tokens
    expected = Purchase(model, len(pending), usual_prompts, usual_replies)
    bound = Purchase(model, sends, most_prompts, most_replies)
    return Forecast(f"simulation, {model.name}", unit, len(replays), len(pending), expected, bound)


if __name__ == "__main__":
    run_job(forecast)
