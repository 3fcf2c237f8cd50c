"""The job that invents a biography for each real author."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter

from periodlab.config.models import Device, Model
from periodlab.config.simulation import Writing
from periodlab.core.errors import UserError
from periodlab.core.files import write_text
from periodlab.core.job import run_job
from periodlab.corpus.manifest import read_manifest
from periodlab.llm.client import Client
from periodlab.llm.replies.cleaning import story_paragraphs
from periodlab.llm.request import Conversation
from periodlab.studies.simulation.write.asking import ask
from periodlab.studies.simulation.write.author_names import surname
from periodlab.studies.simulation.write.chapter_prompts import Prompts
from periodlab.studies.simulation.write.orders import authors_by_genre

_SENTENCE_GAP = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)\s+")


@dataclass(frozen=True)
class Biography:
    author: str
    genres: list[str]
    text: str
    # Why there is no text.
    fault: str


def genres_by_author(writing: Writing, books: Path) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for genre, authors in authors_by_genre(writing, read_manifest(books)).items():
        for author in authors:
            found.setdefault(author, []).append(genre)
    return found


def invent(prompts: Prompts, author: str, genres: list[str]) -> Conversation[Biography]:
    reply = yield from ask(prompts.biography(author), partial(_persona, author), prompts.writing.retries)
    return Biography(author, genres, " ".join(reply.paragraphs), reply.fault)


def _persona(author: str, reply: str) -> list[str]:
    """The biography if it is in the second person, less any sentence that names the author and so invites imitation."""
    name = re.compile(rf"\b{re.escape(surname(author))}\b")
    sentences = _SENTENCE_GAP.split(" ".join(story_paragraphs(reply)))
    kept = " ".join(sentence for sentence in sentences if not name.search(sentence))
    return [kept] if re.search(r"\b(?:You|[Yy]our)\b", kept) else []


def load_biographies(path: Path) -> list[Biography]:
    return TypeAdapter(list[Biography]).validate_json(path.read_bytes())


def write_biographies(
    writing: Writing, model: Model, books: Path, store: Path, device: Device, biographies: Path
) -> None:
    """An author whose biography fails is listed, and never drawn."""
    prompts, authors = Prompts(writing, model), genres_by_author(writing, books)
    with Client(model, store, device, "biographies") as client:
        written = client.run(invent(prompts, author, genres) for author, genres in authors.items())
    for genre in dict.fromkeys(genre for genres in authors.values() for genre in genres):
        faults = [biography.fault for biography in written if genre in biography.genres]
        if all(faults):
            raise UserError(f"no biography in {genre} is usable: {faults[0]}; use another model, or more retries")
    write_text(biographies, TypeAdapter(list[Biography]).dump_json(written, indent=1).decode())


if __name__ == "__main__":
    run_job(write_biographies)
