"""The job that counts one shard of a manifest."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from periodlab.config.features import Features
from periodlab.core.files import stable_number
from periodlab.core.job import run_job
from periodlab.corpus.manifest import COLUMNS, Text, label_cells, read_manifest
from periodlab.corpus.text.removal import account
from periodlab.grammar import extras
from periodlab.grammar.measure_texts import Counted, count_files
from periodlab.grammar.method import describe_method, read_lists

if TYPE_CHECKING:
    from periodlab.grammar.counts import Counts


def count(
    manifest: Path, name: str, shard: int, shards: int, features: Features, store: Path, threads: int, counts: Path
) -> None:
    """Write the shard's counts. A text that cannot be measured keeps its row, with the reason in `excluded`."""
    texts = [text for text in read_manifest(manifest) if stable_number(text.id) % shards == shard]
    counted = count_files(texts, features, store, threads, name)
    # Imported after the workers have been forked, since Arrow starts threads.
    from periodlab.grammar.counts import write_counts

    write_counts(counts, _tabulate(texts, counted, name, features))


def _tabulate(texts: Sequence[Text], counted: Sequence[Counted], corpus: str, features: Features) -> "Counts":
    import pandas as pd

    from periodlab.grammar.counts import BLOCK_COLUMNS, REMOVAL, Counts

    names = read_lists(features).names()
    width = 1 + len(names)
    shape = (-1, 2, width + len(extras.NAMES))
    totals = np.array([item.counts.reshape(shape).sum(axis=0) for item in counted], np.int32).reshape(shape)
    by_voice = [item.counts.reshape(shape)[..., :width] for item in counted]
    described = [column for column in COLUMNS if column not in ("file", "excluded")]
    table = pd.DataFrame(map(vars, texts), columns=described).astype(
        {column: "Int64" if column == "year" else "str" for column in described}
    )
    table = table.assign(
        corpus=pd.Series(corpus, table.index, "str"),
        excluded=pd.Series([item.excluded for item in counted], dtype="str"),
        words=np.array([item.words for item in counted], np.int64),
        sampled_words=np.array([item.sampled_words for item in counted], np.int64),
        whole=np.array([item.whole for item in counted], np.bool_),
        dialogue=totals[:, 1, 0] / np.maximum(totals[:, :, 0].sum(axis=1), 1),
        repetition=np.array([item.repetition for item in counted], float),
        sketch=pd.Series([np.array(item.sketch, np.int64) for item in counted], dtype=object),
    )
    accounts = pd.DataFrame([account(item.removed, item.words) for item in counted], columns=list(REMOVAL))
    table = table.join([accounts.astype(REMOVAL), pd.DataFrame(map(label_cells, texts), dtype="str")])
    places = [
        (text.id, chapter, offset)
        for text, item in zip(texts, counted, strict=True)
        for chapter, offset in zip(item.chapters, item.offsets, strict=True)
    ]
    blocks = pd.DataFrame(places, columns=BLOCK_COLUMNS).astype({"id": "str", "chapter": int, "offset": float})
    block = np.concatenate([np.zeros((0, 2, width), np.int32), *by_voice]).sum(axis=1, dtype=np.int32)
    all_, extra = np.hsplit(totals.sum(axis=1, dtype=np.int32), [width])
    return Counts(describe_method(features), names, table, all_, totals[:, 0, :width], blocks, block, extra)


if __name__ == "__main__":
    run_job(count)
