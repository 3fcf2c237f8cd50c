"""The job that rewrites one shard of a manifest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from periodlab.core.errors import Excluded
from periodlab.core.files import digest, file_digest, stable_number, write_text
from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.corpus.manifest import NO_FILE, Text, read_manifest, write_manifest
from periodlab.corpus.readers import read_document
from periodlab.studies.adapter.rewriting.candidates import count_words
from periodlab.studies.adapter.rewriting.manuscript import Manuscript, converted
from periodlab.studies.adapter.rewriting.outcomes import FATE_COLUMNS, Outcome, fate_rows, summary
from periodlab.studies.adapter.rewriting.rewriter import Rewriter

TEXT_COLUMNS = ("id", "source", "passages", "rewritten", "no_survivor", "share_rewritten", "excluded")


@dataclass(frozen=True)
class Selection:
    """Which of a manifest's texts are rewritten, and what the rewrites are called."""

    condition: str
    # Only texts of this condition; if empty, all.
    control: str = ""
    most: int | None = None

    def of(self, texts: Sequence[Text]) -> list[Text]:
        """Sound texts come first, and a larger `most` keeps those of a smaller one."""
        wanted = [text for text in texts if not self.control or text.condition == self.control]
        drawn = set(sorted(wanted, key=lambda text: (bool(text.excluded), stable_number(text.id)))[: self.most])
        return [text for text in wanted if text in drawn]


def rewrite_corpus(
    sources: Path,
    selection: Selection,
    shard: int,
    shards: int,
    rewriter: Rewriter,
    texts: Path,
    manifest: Path,
    counts: Path,
    fates: Path,
) -> None:
    """Rewrite one shard of `sources` into the folder `texts`. A text that cannot be read keeps its row and reason."""
    originals = selection.of(read_manifest(sources))[shard::shards]
    texts.mkdir(parents=True, exist_ok=True)
    manuscripts: dict[str, Manuscript] = {}
    for index, source in enumerate(originals):
        try:
            if not source.excluded:
                manuscripts[source.id] = converted(read_document(source.file), True, rewriter.settings)
        except Excluded as error:
            originals[index] = replace(source, excluded=str(error))
    outcomes = rewriter.rewrite([passage for manuscript in manuscripts.values() for passage in manuscript.passages])
    remaining = iter(outcomes)
    own = {name: list(islice(remaining, len(manuscript.passages))) for name, manuscript in manuscripts.items()}
    listed, rows = [], []
    for source in originals:
        text = replace(
            source,
            id=f"{source.id}-{selection.condition}",
            group="rewritten",
            condition=selection.condition,
            file=NO_FILE,
            sha256="",
        )
        row: dict[str, object] = {"id": text.id, "source": source.id, "excluded": source.excluded}
        if manuscript := manuscripts.get(source.id):
            file = texts / _file_name(source.id)
            write_text(file, manuscript.render([outcome.text for outcome in own[source.id]]))
            text = replace(text, file=file, sha256=file_digest(file))
            row |= _tally(manuscript, own[source.id])
        listed.append(text)
        rows.append(row)
    write_manifest(manifest, listed)
    write_rows(counts, TEXT_COLUMNS, rows)
    fated = ({"id": f"{name}-{selection.condition}"} | row for name in own for row in fate_rows(own[name]))
    write_rows(fates, ("id", *FATE_COLUMNS), fated)
    print(f"{sources.parent.name}: {summary(outcomes)}")


def _file_name(text_id: str) -> str:
    """A user's id may be a path, or differ from another only in case."""
    readable = re.sub(r"[^A-Za-z0-9_-]+", "_", text_id)[:80]
    return f"{readable}.{digest(text_id)[:8]}.md"


def _tally(manuscript: Manuscript, outcomes: Sequence[Outcome]) -> dict[str, object]:
    words = manuscript.words_set_aside + sum(count_words(outcome.passage.text) for outcome in outcomes)
    return {
        "passages": len(outcomes),
        "rewritten": sum(outcome.changed for outcome in outcomes),
        "no_survivor": sum(not outcome.has_survivor for outcome in outcomes),
        "share_rewritten": sum(outcome.words_rewritten for outcome in outcomes) / max(1, words),
    }


if __name__ == "__main__":
    run_job(rewrite_corpus)
