"""The groups of texts that the simulation compares, and the units that its tests resample."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from periodlab.core.tables import read_table
from periodlab.corpus.listing.authors import author_keys
from periodlab.stats.arrays import Indices

_LEVELS = {
    "human": {"human genre": ["genre"], "human group": ["group"]},
    "model": {"cell": ["genre", "prompt", "model"], "genre": ["genre"], "prompt": ["prompt"], "model": ["model"]},
}


@dataclass(frozen=True, eq=False)
class Group:
    """A named set of rows of the table of texts, with the genre, prompt and model that they share, if they do."""

    name: str
    level: str
    rows: Indices
    genre: str = ""
    prompt: str = ""
    model: str = ""

    @property
    def human(self) -> bool:
        return self.level.startswith("human")

    def part(self, label: str, rows: Indices) -> "Group":
        return replace(self, name=f"{self.name} ({label})", rows=rows)


def read_texts(manifest: Path) -> pd.DataFrame:
    """Our own manifest, with `source`, `prompt` and `unit`: a number that texts share if they are not independent.

    That is the author of a book; and the biography of a generated text, or else its pair or its premise.
    """
    table = read_table(manifest)
    labels = [column for column in table.columns if column != "year"]
    table[labels] = table[labels].astype("str").fillna("")
    human = table["model"] == ""
    table["source"] = np.where(human, "human", "model")
    table["writer"] = author_keys(table["author"].where(human, "").tolist())
    unit = "id " + table["id"]
    for column in ("premise", "pair", "persona", "writer"):
        applies = (table[column] != "") & (human == (column == "writer"))
        unit = unit.mask(applies, f"{column} " + table[column])
    return table.astype({"year": "Int64"}).assign(prompt=table["condition"], unit=pd.factorize(unit)[0])


def find_groups(texts: pd.DataFrame) -> list[Group]:
    """Every group of two texts or more. One with the same texts as an earlier one is left out."""
    groups: dict[bytes, Group] = {}
    for source, levels in _LEVELS.items():
        for level, factors in levels.items():
            for _, members in texts[texts["source"] == source].groupby(factors):
                labels = {factor: str(members[factor].iloc[0]) for factor in factors}
                rows = members.index.to_numpy(np.intp)
                if len(rows) > 1 and labels[factors[0]]:
                    kind = "human" if level == "human genre" else "group" if source == "human" else "AI"
                    name = f"{kind}: {' / '.join(filter(None, labels.values()))}"
                    name += f" ({level})" * any(name == other.name for other in groups.values())
                    labels.pop("group", "")
                    groups.setdefault(rows.tobytes(), Group(name, level, rows, **labels))
    return list(groups.values())


def splits(texts: pd.DataFrame, groups: Sequence[Group], split_year: int | None) -> Iterator[tuple[str, Group, Group]]:
    """The questions that divide one group in two: the question, and the halves."""
    for group in groups:
        members = texts.loc[group.rows]
        years = members["year"].dropna()
        halves: dict[str, dict[str, pd.Index]] = {}
        if group.level == "human genre" and years.nunique() > 1:
            later = np.unique(years)[1:]
            year = split_year or min(later, key=lambda year: abs((years < year).mean() - 0.5))
            halves["period"] = {f"before {year}": years.index[years < year], f"from {year}": years.index[years >= year]}
        if group.level == "cell":
            halves["date"] = {"dated": years.index, "undated": members.index.difference(years.index)}
            paired = members[(members["pair"] != "") & (members["wording"] != "")]
            whole_pairs = paired[paired.groupby("pair")["wording"].transform("nunique") == 2]
            halves["event"] = {str(name): half.index for name, half in whole_pairs.groupby("wording")}
        for question, named in halves.items():
            if len(named) == 2 and min(map(len, named.values())) > 1:
                first, second = (group.part(label, index.to_numpy(np.intp)) for label, index in named.items())
                yield question, first, second
