"""Feature counts, and the Parquet file that holds them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from periodlab.core.errors import UserError
from periodlab.core.files import atomic
from periodlab.grammar import extras
from periodlab.grammar.excerpts import Excerpts, join_excerpts
from periodlab.stats.arrays import rates

FORMAT_VERSION = 2
BLOCK_COLUMNS = ["id", "chapter", "offset"]
REMOVAL = {"removed_words": "Int64", "removed_share": "float64", "removed_as": "str"}
_LATER = REMOVAL | {"repetition": "float64"}

Part = Literal["all", "narration", "block"]


@dataclass(frozen=True)
class Counts:
    """Counts of many texts. In each matrix, column 0 is the alphabetic tokens and the rest follow `features`.

    `texts` has the manifest's columns ("" where unset; `year` is Int64) and `corpus`, `author_key`, `words`,
    `sampled_words`, `whole`, `dialogue`, the account of what was removed, and any labels.
    Rows of `all` and `narration` follow `texts`.
    Rows of `block` follow `blocks`, which is in reading order and may lack some texts.
    """

    # Everything that decides the counts, apart from the texts.
    method: dict[str, Any]
    features: list[str]
    texts: pd.DataFrame
    all: NDArray[np.int32]
    narration: NDArray[np.int32]
    blocks: pd.DataFrame
    block: NDArray[np.int32]
    # The extras of each text's `all`, with -1 for a text that was counted without them.
    extra: NDArray[np.int32] | None = None
    # Only stored counts and those for a model of the year have them.
    excerpts: Excerpts | None = None

    def generated(self) -> NDArray[np.bool_]:
        """True for a text that names a model or a workflow."""
        return np.asarray((self.texts.reindex(columns=["model", "workflow"]).fillna("") != "").any(axis=1))

    def with_extras(self) -> NDArray[np.int32]:
        """`all`, and then the extras."""
        absent = np.full((len(self.all), len(extras.NAMES)), -1, np.int32)
        return np.hstack([self.all, absent if self.extra is None else self.extra])

    def rates(self, part: Part = "all") -> NDArray[np.float64]:
        return rates(getattr(self, part))

    def select(self, keep: NDArray[np.bool_]) -> Counts:
        """The texts where `keep` is true."""
        return self.take(np.flatnonzero(keep))

    def take(self, keep: NDArray[np.intp]) -> Counts:
        """The texts in these rows, in this order, with their blocks."""
        texts = self.texts.iloc[keep].reset_index(drop=True)
        owner = pd.Index(texts["id"]).get_indexer(pd.Index(self.blocks["id"]))
        in_blocks = np.argsort(owner, kind="stable")[np.sum(owner < 0) :]
        blocks = self.blocks.iloc[in_blocks].reset_index(drop=True)
        all_, narration, block = self.all[keep], self.narration[keep], self.block[in_blocks]
        extra = None if self.extra is None else self.extra[keep]
        excerpts = self.excerpts and self.excerpts.take(keep, len(self.texts))
        return Counts(self.method, self.features, texts, all_, narration, blocks, block, extra, excerpts)


def concatenate(parts: Sequence[Counts]) -> Counts:
    """Join counts that were made by one method."""
    return Counts(
        parts[0].method,
        parts[0].features,
        pd.concat([part.texts for part in parts], ignore_index=True),
        np.concatenate([part.all for part in parts]),
        np.concatenate([part.narration for part in parts]),
        pd.concat([part.blocks for part in parts], ignore_index=True),
        np.concatenate([part.block for part in parts]),
        np.concatenate([part.with_extras()[:, part.all.shape[1] :] for part in parts]),
        join_excerpts([part.excerpts for part in parts], [len(part.texts) for part in parts]),
    )


def write_counts(path: Path, counts: Counts) -> None:
    """One row for each text's `all`, its `narration`, each `block` and each `excerpt`; one column for each feature."""
    width, whole = 1 + len(counts.features), counts.with_extras()
    excerpts = counts.excerpts or Excerpts(np.zeros(0, np.intp), whole[:0])
    labels = [counts.texts, counts.texts[["id"]], counts.blocks, counts.texts[["id"]].iloc[excerpts.text]]
    table = pa.concat_tables(
        [
            pa.Table.from_pandas(frame.assign(part=pd.Series(part, frame.index, "str")), preserve_index=False)
            for part, frame in zip(("all", "narration", "block", "excerpt"), labels, strict=True)
        ],
        promote_options="permissive",
    )
    matrix = np.asfortranarray(np.concatenate([counts.all, counts.narration, counts.block, excerpts.rows[:, :width]]))
    table = pa.table([*table.columns, *matrix.T], names=[*table.column_names, "tokens", *counts.features])
    # In one column of lists, so that the many blocks, which have no extras, take no room for them.
    extra = np.concatenate([whole[:, width:], excerpts.rows[:, width:]])
    sizes = np.repeat([extra.shape[1], 0, extra.shape[1]], [len(whole), len(whole) + len(counts.block), len(labels[3])])
    table = table.append_column("extras", pa.ListArray.from_arrays(np.append(0, sizes.cumsum()), extra.ravel()))
    header = {"version": FORMAT_VERSION, "method": counts.method, "features": counts.features, "extras": extras.NAMES}
    with atomic(path) as scratch:
        pq.write_table(table.replace_schema_metadata({"periodlab": json.dumps(header)}), scratch, compression="zstd")


def read_counts(path: Path) -> Counts:
    try:
        table = pq.ParquetFile(path).read()
        header = json.loads((table.schema.metadata or {})[b"periodlab"])
    except (pa.ArrowInvalid, KeyError) as error:
        raise UserError(f"{path} is not a file of periodlab's counts; count the texts again") from error
    if header["version"] > FORMAT_VERSION:
        raise UserError(f"{path} was written by a later periodlab; upgrade to read it")
    numbers = ["tokens", *header["features"]]
    matrix = np.array([table[name].to_numpy() for name in numbers], dtype=np.int32).T
    labels = table.drop_columns([*numbers, *(["extras"] if "extras" in header else [])])
    part = labels["part"].to_numpy()
    texts = labels.filter(part == "all").drop_columns(["part", *BLOCK_COLUMNS[1:]]).to_pandas()
    pieces = matrix[part == "excerpt"]
    extra = _read_extras(table, header.get("extras", []), len(texts) + len(pieces))
    owners = (
        pd.Index(texts["id"]).get_indexer(labels["id"].filter(part == "excerpt").to_pandas()) if len(pieces) else None
    )
    return Counts(
        header["method"],
        header["features"],
        # The first release recorded neither what it removed nor repetition.
        texts.reindex(columns=list(dict.fromkeys([*texts.columns, *_LATER]))).astype({"year": "Int64"} | _LATER),
        matrix[part == "all"],
        matrix[part == "narration"],
        labels.select(BLOCK_COLUMNS).filter(part == "block").to_pandas(),
        matrix[part == "block"],
        extra[: len(texts)],
        None if owners is None else Excerpts(owners, np.hstack([pieces, extra[len(texts) :]])),
    )


def _read_extras(table: pa.Table, stored: list[str], rows: int) -> NDArray[np.int32]:
    """Those of the `all` rows and then of the `excerpt` rows, or -1 if other extras were counted."""
    if stored != extras.NAMES:
        return np.full((rows, len(extras.NAMES)), -1, np.int32)
    return np.array(table["extras"].combine_chunks().flatten(), np.int32).reshape(rows, len(stored))
