"""The job that packs a study's corpora as counts, for use without their texts."""

import json
from dataclasses import replace
from pathlib import Path

import pandas as pd

from periodlab.config.corpora import Corpus
from periodlab.core.files import write_text
from periodlab.core.job import run_job
from periodlab.core.tables import write_table
from periodlab.corpus.listing.paths import parts
from periodlab.corpus.listing.rows import describe
from periodlab.corpus.listing.spreadsheets import Faults, read_rows
from periodlab.corpus.manifest import COLUMNS, LABEL
from periodlab.grammar.counts import read_counts, write_counts
from periodlab.layout import locate

_FACTS = [*(column for column in COLUMNS if column not in ("file", "sha256", "excluded")), "words"]
# Columns of a user's manifest that say where a text came from, as `read_rows` spells them.
_SOURCES = {"licence": "licence", "source": "source", "sourcerepo": "source_repo", "sourcepath": "source_path"}


def export(counts: Path, corpora: list[Corpus], folder: Path) -> None:
    """Write counts.parquet, with excerpts in place of the blocks, and catalogue.csv and method.json beside it."""
    merged = read_counts(counts)
    # Labels may quote the texts, or a user's own notes.
    texts = merged.texts[[column for column in merged.texts.columns if not column.startswith(LABEL)]]
    write_counts(
        folder / "counts.parquet", replace(merged, texts=texts, blocks=merged.blocks[:0], block=merged.block[:0])
    )
    write_text(folder / "method.json", json.dumps(merged.method) + "\n")
    sources = {corpus.name: _sources(corpus) for corpus in corpora}
    origins = [
        sources[corpus].get(id_) or sources[corpus].get(id_.removeprefix(f"{corpus}/"), {})
        for corpus, id_ in zip(texts["corpus"], texts["id"], strict=True)
    ]
    catalogue = pd.concat([texts[_FACTS], pd.DataFrame(origins), texts["sha256"]], axis=1)
    write_table(folder / "catalogue.csv", catalogue.replace("", None).dropna(axis=1, how="all"))


def _sources(corpus: Corpus) -> dict[str, dict[str, str]]:
    """The licence and source that a corpus's manifest gives for each id."""
    if not corpus.manifest:
        return {}
    path = locate(corpus.manifest)
    # The faults of rows outside the corpus's groups are no concern here.
    listed = describe(path, read_rows(path, [*COLUMNS, *_SOURCES], "file"), "file", parts, "", [], faults=Faults())
    return {text.id: {name: row.cells.get(key, "") for key, name in _SOURCES.items()} for row, text in listed}


if __name__ == "__main__":
    run_job(export)
