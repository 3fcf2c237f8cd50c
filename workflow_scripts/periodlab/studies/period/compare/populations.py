"""The sets of texts that are summarised together: each human group, and each workflow's conditions."""

import numpy as np
import pandas as pd

from periodlab.stats.arrays import Floats

# A human group has only the first, and a condition only the other two.
KEYS = ["group", "workflow", "condition"]
# Sorting by these puts the human groups first.
ORDER = ["workflow", "condition", "group"]


def under_study(texts: pd.DataFrame) -> pd.Series:
    """True for a text that was written by a workflow under a condition."""
    return (texts["workflow"].fillna("") != "") & (texts["condition"].fillna("") != "")


def keyed(texts: pd.DataFrame) -> pd.DataFrame:
    """The texts, with "" in those of KEYS that do not name their population."""
    studied = under_study(texts)
    return texts.assign(**{key: texts[key].where(studied != (key == "group")).fillna("") for key in KEYS})


def population_means(texts: pd.DataFrame, values: Floats) -> pd.DataFrame:
    """Each population's mean row of `values`, indexed by KEYS. In a human group, authors weigh the same."""
    keys = keyed(texts)[KEYS].assign(unit=texts["id"].where(under_study(texts), texts["author_key"]))
    # In order of id, so that not even rounding depends on the order of a manifest.
    table = pd.DataFrame(values, pd.MultiIndex.from_frame(keys)).iloc[texts["id"].argsort()]
    return table.groupby([*ORDER, "unit"]).mean(skipna=False).groupby(ORDER).mean(skipna=False).reorder_levels(KEYS)


def control_means(means: pd.DataFrame, control: str) -> pd.DataFrame:
    """In place of each row of `means`, that of its workflow's control. NaN for a human group or the control itself."""
    keys = means.index.to_frame()
    controls = means.reindex(pd.MultiIndex.from_frame(keys.assign(condition=control))).set_axis(means.index)
    controls.loc[keys["condition"].isin(["", control])] = np.nan
    return controls
