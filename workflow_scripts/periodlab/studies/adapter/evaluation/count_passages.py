"""The job that counts the grammar of the table's passages, as the period study counts that of novels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from periodlab.config.features import Features
from periodlab.core.array_cache import load_arrays, save_arrays
from periodlab.core.code_hash import code_hash
from periodlab.core.files import atomic, digest
from periodlab.core.job import run_job
from periodlab.core.tables import read_table
from periodlab.corpus.sample import Prose
from periodlab.corpus.text.document import Document, Paragraph
from periodlab.grammar import extras
from periodlab.grammar.method import describe_method, read_lists


def count_passages(texts: Sequence[str], features: Features) -> NDArray[np.int32]:
    """A row for each text: its alphabetic tokens, the features and the extras."""
    from periodlab.grammar.features import count_blocks
    from periodlab.grammar.parsing.annotate import Annotator

    lists = read_lists(features)
    # Each on its own, so that an open quotation cannot run on into the next.
    proses = [Prose(Document(tuple(Paragraph(part, False, 1) for part in text.split("\n\n")))) for text in texts]
    blocks = [list(prose.blocks(0, len(prose.starts) - 1)) if prose.words else [] for prose in proses]
    counts = np.zeros((len(texts), 1 + len(lists.names()) + len(extras.NAMES)), np.int32)
    if any(blocks):
        with threadpool_limits(1):
            counted = count_blocks([block for own in blocks for block in own], lists, Annotator()).sum(axis=1)
        np.add.at(counts, np.repeat(np.arange(len(texts)), [len(own) for own in blocks]), counted)
    return counts


def count_grammar(passages: Path, features: Features, store: Path, counts: Path) -> None:
    """Write a row of counts for each passage that enters the evaluation's main table, in the order of `passages`."""
    texts = read_table(passages).query("trial == 'table'")["text"].fillna("").tolist()
    method = [describe_method(features), code_hash("periodlab.studies.adapter.evaluation.count_passages")]
    entry = store / "counts" / f"{digest([texts, method])}.npz"
    if not (saved := load_arrays(entry)):
        save_arrays(entry, saved := {"counts": count_passages(texts, features)}, compress=True)
    with atomic(counts) as scratch:
        np.save(scratch, saved["counts"])


if __name__ == "__main__":
    run_job(count_grammar)
