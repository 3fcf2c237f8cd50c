"""The bootstrap for measures that pool passages, each of which is a function of column sums."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from periodlab.stats.arrays import Floats, Indices

CONFIDENCE = 0.95
# With fewer authors or books than this, their resamples are too few and too alike.
MIN_CLUSTERS = 5
_BATCH = 100


def coarsest_units(passages: pd.DataFrame) -> tuple[str, Indices]:
    """What to resample of real text, and each passage's unit: authors, or else books, or else the passages."""
    for column in ("author", "book"):
        if passages[column].nunique() >= MIN_CLUSTERS:
            return f"{column}s", pd.factorize(passages[column])[0]
    return "passages", np.arange(len(passages))


def weights(units: Indices, count: int, rng: np.random.Generator) -> Iterator[Floats]:
    """Batches of the times that each passage is drawn: first the sample itself, then `count` resamples of its units."""
    yield np.ones((1, len(units)))
    n = int(units.max()) + 1
    for start in range(0, count, _BATCH):
        yield rng.multinomial(n, np.full(n, 1 / n), min(_BATCH, count - start))[:, units].astype(float)


def resampled_sums(values: Floats, units: Indices, count: int, rng: np.random.Generator) -> Floats:
    return np.concatenate([batch @ values for batch in weights(units, count, rng)])


def estimate(values: Floats, name: str) -> dict[str, float]:
    """The first value, and the percentile interval of the rest. Resamples that do not vary give no interval."""
    known = np.isfinite(values[1:]).all() and np.ptp(values[1:]) > 1e-12
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile(values[1:], [tail, 1 - tail]) if known else (np.nan, np.nan)
    return {name: float(values[0]), f"{name}_low": float(low), f"{name}_high": float(high)}
