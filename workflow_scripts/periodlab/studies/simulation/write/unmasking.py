"""The job that lists the biographies, with a second model's guess at the author behind each."""

from pathlib import Path

from periodlab.config.models import Device, Model
from periodlab.config.simulation import Writing
from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.llm.client import Client
from periodlab.llm.replies.thoughts import without_thoughts
from periodlab.llm.request import Conversation
from periodlab.studies.simulation.write.author_names import names_author
from periodlab.studies.simulation.write.biographies import load_biographies
from periodlab.studies.simulation.write.chapter_prompts import Prompts

COLUMNS = ("persona", "genres", "biography", "words", "fault", "guess", "unmasked")


def guess_author(prompts: Prompts, biography: str) -> Conversation[str]:
    """The first line of the reply; empty if the model gave none."""
    completion = yield prompts.guess(biography)
    return without_thoughts(completion.text).strip().partition("\n")[0]


def unmask(writing: Writing, model: Model | None, biographies: Path, store: Path, device: Device, table: Path) -> None:
    """Write a row for each biography. `unmasked` says whether the guess names its author, and is empty without one."""
    listed = load_biographies(biographies)
    guesses: dict[str, str] = {}
    if model:
        prompts, texts = Prompts(writing, model), [biography.text for biography in listed if biography.text]
        with Client(model, store, device, "guesses") as client:
            guesses = dict(zip(texts, client.run(guess_author(prompts, text) for text in texts), strict=True))
    rows = (
        {
            "persona": biography.author,
            "genres": "; ".join(biography.genres),
            "biography": biography.text,
            "words": len(biography.text.split()),
            "fault": biography.fault,
            "guess": (guess := guesses.get(biography.text)),
            "unmasked": names_author(guess, biography.author) if guess else None,
        }
        for biography in listed
    )
    write_rows(table, COLUMNS, rows)


if __name__ == "__main__":
    run_job(unmask)
