"""Arrays that were costly to compute, kept in the store as one .npz file for each entry."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from periodlab.core.files import atomic

Arrays = dict[str, NDArray[Any]]


def load_arrays(entry: Path) -> Arrays:
    """An entry's arrays by name. A missing or damaged entry gives none, so that it is computed again."""
    try:
        with entry.open("rb") as stream, np.load(stream) as saved:
            return dict(saved)
    except Exception:  # A damaged archive fails in many ways.
        return {}


def save_arrays(entry: Path, arrays: Mapping[str, ArrayLike], compress: bool = False) -> None:
    """Write an entry whole or not at all. Counts gain from `compress`, and vectors do not."""
    with atomic(entry) as scratch:
        (np.savez_compressed if compress else np.savez)(scratch, allow_pickle=False, **arrays)
