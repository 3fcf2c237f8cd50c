"""Which features move a text or a condition along the scale, and which stay furthest from the period."""

import numpy as np
import pandas as pd

from periodlab.grammar.calibration.sides import family
from periodlab.stats.populations import populations
from periodlab.stats.rates import PER_TOKENS, Rows, rates
from periodlab.stats.scale import Scale


def population_features(texts: pd.DataFrame, rows: Rows, scale: Scale, control: str) -> pd.DataFrame:
    """A row for each feature of each group and condition. A condition's `shift`s sum to its gain on the control."""
    x, found = rates(rows), populations(texts)
    means = np.array([members.weights @ x[members.rows] for members in found])
    # A mean of many texts is judged as a text of the calibration's length.
    mean_texts = np.column_stack([np.ones(len(means)), means / PER_TOKENS]) * scale.tokens
    contributions, gaps = scale.contributions(mean_texts), scale.gaps(mean_texts)
    controls = {m.names["workflow"]: i for i, m in enumerate(found) if control and m.names["condition"] == control}
    families = [family(name) for name in scale.features]
    tables = []
    for i, members in enumerate(found):
        j = controls.get(members.names["workflow"], i)
        columns = {
            "feature": scale.features,
            "family": families,
            "rate": means[i],
            "control_rate": np.nan if i == j else means[j],
            "period_rate": scale.period_mean,
            "modern_rate": scale.modern_mean,
            "contribution": contributions[i],
            "shift": np.nan if i == j else contributions[i] - contributions[j],
            "gap": gaps[i],
            "still_modern": scale.still_modern(gaps[i]) > 0,
        }
        tables.append(pd.DataFrame(members.names | columns)[scale.used > 0])
    return pd.concat(tables, ignore_index=True)


def text_features(texts: pd.DataFrame, rows: Rows, scale: Scale) -> pd.DataFrame:
    """Each text's leading features, as `score` shows them."""
    return pd.DataFrame(
        [
            (name, kind, rank, feature, value)
            for name, row in zip(texts["id"], rows, strict=True)
            for kind, leaders in scale.explain(row).items()
            for rank, (feature, value) in enumerate(leaders, 1)
        ],
        columns=["id", "kind", "rank", "feature", "value"],
    )
