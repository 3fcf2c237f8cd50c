"""The sets of texts that are summarised together: each human group, and each workflow's conditions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from periodlab.stats.arrays import Floats, Indices

KEYS = ["group", "workflow", "condition"]


@dataclass(frozen=True)
class Population:
    # A value for each of KEYS: `group` for a human group, the other two for a condition.
    names: dict[str, str]
    rows: Indices
    # They sum to 1. In a human group each author has the same weight; in a condition, each text.
    weights: Floats


def under_study(texts: pd.DataFrame) -> pd.Series:
    return (texts["workflow"].fillna("") != "") & (texts["condition"].fillna("") != "")


def population_keys(texts: pd.DataFrame) -> pd.DataFrame:
    studied = under_study(texts)
    return pd.DataFrame({key: texts[key].where(studied != (key == "group")).fillna("") for key in KEYS})


def populations(texts: pd.DataFrame) -> list[Population]:
    """Human groups first, each kind in order of name. Rows are in order of id."""
    table = population_keys(texts).assign(id=texts["id"], author_key=texts["author_key"], row=np.arange(len(texts)))
    found = []
    for _, members in table.sort_values("id").groupby(["workflow", "condition", "group"]):
        names = {key: members[key].iloc[0] for key in KEYS}
        author = pd.factorize(members["id" if names["workflow"] else "author_key"])[0]
        found.append(Population(names, members["row"].to_numpy(), 1 / np.bincount(author)[author] / (author.max() + 1)))
    return found
