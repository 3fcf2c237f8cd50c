"""The job that turns a workflow's shards into Markdown files, a manifest and a quality table."""

from itertools import groupby
from pathlib import Path

from periodlab.core.files import file_digest, write_text
from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.corpus.manifest import Text, write_manifest
from periodlab.llm.replies.cleaning import as_markdown
from periodlab.studies.period.generate.novel import Novel, load_novels
from periodlab.studies.period.generate.quality import COLUMNS, quality_row


def markdown(novel: Novel) -> str:
    blocks: list[str] = []
    for chapter, passages in groupby(novel.passages, key=lambda passage: passage.chapter):
        if paragraphs := [paragraph for passage in passages for paragraph in passage.paragraphs]:
            blocks += [f"## Chapter {chapter}", *map(as_markdown, paragraphs)]
    return "\n\n".join(blocks) + "\n"


def publish(novels: list[Path], texts: Path, manifest: Path, quality: Path) -> None:
    """Write every novel, also one that was given up: the manifest marks it, so that it is listed and not measured."""
    written = sorted((novel for shard in novels for novel in load_novels(shard)), key=lambda novel: novel.labels.id)
    texts.mkdir(parents=True, exist_ok=True)
    rows = []
    for novel in written:
        file = texts / f"{novel.labels.id}.md"
        write_text(file, markdown(novel))
        labels = {name: value for name, value in vars(novel.labels).items() if name != "order"}
        rows.append(
            Text(
                **labels,
                file=file,
                group="generated",
                author=novel.model,
                model=novel.model,
                sha256=file_digest(file),
                excluded=novel.excluded,
            )
        )
    write_manifest(manifest, rows)
    write_rows(quality, COLUMNS, map(quality_row, written))


if __name__ == "__main__":
    run_job(publish)
