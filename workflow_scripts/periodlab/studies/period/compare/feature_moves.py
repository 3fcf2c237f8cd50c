"""Which features move a text or a condition along the scale, and which stay furthest from the period."""

from typing import Any

import numpy as np
import pandas as pd

from periodlab.grammar.calibration.sides import family
from periodlab.stats.arrays import PER_TOKENS, Rows, rates
from periodlab.stats.scale import Scale
from periodlab.studies.period.compare.populations import control_means, population_means


def population_features(texts: pd.DataFrame, rows: Rows, scale: Scale, control: str) -> pd.DataFrame:
    """A row for each feature of each group and condition. A condition's `shift`s sum to its gain on the control."""
    means = population_means(texts, rates(rows))
    rate, control_rate = means.to_numpy(), control_means(means, control).to_numpy()
    # A mean of many texts is judged as a text of the calibration's length.
    mean_texts = np.column_stack([np.ones(len(rate)), rate / PER_TOKENS]) * scale.tokens
    gaps = scale.gaps(mean_texts)
    columns: dict[str, Any] = {
        "feature": scale.features,
        "family": [family(name) for name in scale.features],
        "rate": rate,
        "control_rate": control_rate,
        "period_rate": scale.period_mean,
        "modern_rate": scale.modern_mean,
        "contribution": scale.contributions(mean_texts),
        "shift": (rate - control_rate) * scale.slopes,
        "gap": gaps,
        "still_modern": scale.still_modern(gaps) > 0,
    }
    cells = {name: np.broadcast_to(values, rate.shape)[:, scale.used > 0].ravel() for name, values in columns.items()}
    return pd.DataFrame(cells, means.index.repeat(int(scale.used.sum()))).reset_index()


def text_features(texts: pd.DataFrame, rows: Rows, scale: Scale) -> pd.DataFrame:
    """Each text's leading features, as `score` shows them."""
    leaders = [
        (name, kind, rank, feature, value)
        for name, row in zip(texts["id"], rows, strict=True)
        for kind, features in scale.explain(row).items()
        for rank, (feature, value) in enumerate(features, 1)
    ]
    return pd.DataFrame(leaders, columns=["id", "kind", "rank", "feature", "value"])
