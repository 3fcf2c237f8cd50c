"""The job that adds a continuous excerpt of each text to a shard of counts."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from periodlab.config.features import Features
from periodlab.core.files import stable_number
from periodlab.core.job import run_job
from periodlab.corpus.manifest import read_manifest
from periodlab.grammar.excerpts import Excerpts, join_excerpts
from periodlab.grammar.measure_texts import count_files


def add_excerpts(
    manifest: Path, counted: Path, shard: int, shards: int, features: Features, store: Path, threads: int, counts: Path
) -> None:
    texts = [text for text in read_manifest(manifest) if stable_number(text.id) % shards == shard]
    measured = count_files(texts, features, store, threads, f"excerpts of {manifest.parent.name}", excerpt=True)
    # Imported after the workers have been forked, since Arrow starts threads.
    from periodlab.grammar.counts import read_counts, write_counts

    pieces = [None if item.excluded else item.counts.sum(axis=1, dtype=np.int32) for item in measured]
    parts = [None if rows is None else Excerpts(np.zeros(len(rows), np.intp), rows) for rows in pieces]
    write_counts(counts, replace(read_counts(counted), excerpts=join_excerpts(parts, [1] * len(parts))))


if __name__ == "__main__":
    run_job(add_excerpts)
