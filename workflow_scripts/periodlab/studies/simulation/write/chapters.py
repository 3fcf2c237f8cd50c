"""The job that writes one model's chapters."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from periodlab.config.models import Device, Model
from periodlab.config.simulation import Writing
from periodlab.core.files import file_digest, write_text
from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.corpus.manifest import Text, write_manifest
from periodlab.llm.client import Client
from periodlab.llm.replies.cleaning import as_markdown
from periodlab.llm.replies.faults import words_in
from periodlab.llm.request import Conversation
from periodlab.studies.simulation.write.asking import Reply, ask
from periodlab.studies.simulation.write.biographies import Biography, load_biographies
from periodlab.studies.simulation.write.chapter_prompts import Prompts
from periodlab.studies.simulation.write.orders import Order, orders
from periodlab.studies.simulation.write.planning import chapter_paragraphs

_NOBODY = Biography("", [], "", "")
COLUMNS = ("id", "condition", "genre", "year", "persona", "answered_by", "attempts", "cut_off", "words", "fault")


def cast(writing: Writing, model: str, biographies: Sequence[Biography]) -> Iterator[tuple[Order, Biography]]:
    """Each chapter with the biography that it draws."""
    usable: dict[str, dict[str, Biography]] = {}
    for biography in biographies:
        for genre in biography.genres if not biography.fault else []:
            usable.setdefault(genre, {})[biography.author] = biography
    for order in orders(writing, model):
        pool = usable.get(order.genre.name) if order.has("biography") else None
        yield order, pool[order.draw(writing.seed, list(pool))] if pool else _NOBODY


def write_chapter(prompts: Prompts, order: Order, biography: Biography) -> Conversation[Reply]:
    return ask(prompts.chapter(order, biography.text), chapter_paragraphs, prompts.writing.retries)


def write_chapters(
    writing: Writing,
    model: Model,
    biographies: list[Path],
    store: Path,
    device: Device,
    texts: Path,
    manifest: Path,
    quality: Path,
) -> None:
    """Write each chapter to a file in `texts`. One that failed stays in the manifest, as excluded."""
    prompts = Prompts(writing, model)
    wanted = list(cast(writing, model.name, [item for path in biographies for item in load_biographies(path)]))
    with Client(model, store, device, f"{model.name} chapters") as client:
        replies = client.run(write_chapter(prompts, order, biography) for order, biography in wanted)
    listed, facts = [], []
    for (order, biography), reply in zip(wanted, replies, strict=True):
        file = texts / f"{order.id}.md"
        write_text(file, "\n\n".join(map(as_markdown, reply.paragraphs)) + "\n")
        text = Text(
            id=order.id,
            file=file,
            group="generated",
            year=order.year if order.has("year") else None,
            genre=order.genre.name,
            condition=order.prompt,
            pair=order.pair if order.event else "",
            replicate=str(order.replicate),
            persona=biography.author,
            wording=order.event.name if order.event else "",
            model=model.name,
            sha256=file_digest(file),
            excluded=reply.fault,
        )
        listed.append(text)
        facts.append(vars(reply) | vars(text) | {"answered_by": reply.model, "words": len(words_in(reply.paragraphs))})
    write_manifest(manifest, listed)
    write_rows(quality, COLUMNS, facts)


if __name__ == "__main__":
    run_job(write_chapters)
