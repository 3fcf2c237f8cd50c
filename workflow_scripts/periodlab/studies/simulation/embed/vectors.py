"""The file in which the embedding job hands vectors on: for each part of a text, the texts that have it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from periodlab.core.array_cache import Arrays, save_arrays


@dataclass(frozen=True)
class Vectors:
    """One row for each text. The row of a text that lacks the part is zero."""

    values: NDArray[np.float32]
    present: NDArray[np.bool_]


def write_vectors(path: Path, ids: Sequence[str], entries: Iterable[Arrays], lengths: Sequence[int]) -> None:
    names = ["tokens", "whole", *(f"{side}_{length}" for length in lengths for side in ("first", "after"))]
    found: dict[str, Arrays] = {name: {} for name in names}
    for text, entry in zip(ids, entries, strict=True):
        for name in found.keys() & entry.keys():
            found[name][text] = entry[name]
    arrays = {f"{name}_ids": np.array(list(rows), str) for name, rows in found.items()}
    # Each part's rows are let go as they are stacked, so that they are never all held twice.
    save_arrays(path, arrays | {name: np.array([*found.pop(name).values()]) for name in names})


def read_vectors(shards: Sequence[Path], ids: Sequence[str], part: str) -> Vectors:
    """A part such as `whole` or `first_2000`, in the order of `ids`. `tokens` is a vector of one number."""
    row = {name: index for index, name in enumerate(ids)}
    values, present = np.zeros((len(ids), 0), np.float32), np.zeros(len(ids), bool)
    for shard in shards:
        with np.load(shard) as saved:
            if rows := [row[name] for name in saved[f"{part}_ids"].tolist()]:
                block = saved[part].reshape(len(rows), -1)
                values = values if present.any() else np.zeros((len(ids), block.shape[1]), np.float32)
                values[rows], present[rows] = block, True
    return Vectors(values, present)
