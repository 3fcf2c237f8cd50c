"""What `--by` compares: each text's label, premise and author, from its table or else from its file's name."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from periodlab.core.errors import UserError
from periodlab.corpus.formats import IS_A_TABLE
from periodlab.corpus.listing.authors import author_keys
from periodlab.corpus.listing.rows import unify_spellings
from periodlab.corpus.listing.spreadsheets import MISSING, known_columns, plain_heading, suggestion
from periodlab.corpus.manifest import Text
from periodlab.corpus.text.original import on_one_line

_FROM_NAMES = ("folder", "prefix", "suffix")
_PREMISES = ("premise", "pair", "prompt_id", "prompt")


@dataclass(frozen=True)
class Grouping:
    by: str
    # A cell for each text under `label`, `premise`, `author`, `author_key` and `model`.
    columns: dict[str, list[str]]
    # Says where the premises came from, which was decided for the user and may be wrong.
    note: str


def group_texts(texts: Sequence[Text], by: str, pair: str = "") -> Grouping:
    table = _Labels(texts)
    labels, authors = table.require(by), table.column("author")
    keys = author_keys(authors)
    if labels == authors:
        spellings = dict(zip(keys[::-1], authors[::-1], strict=True))
        labels = authors = [spellings[key] if key else name for key, name in zip(keys, authors, strict=True)]
    if len(set(labels) - {""}) < 2:
        only = f"is {max(labels)!r}" if any(labels) else "is empty"
        raise UserError(f"`{by}` {only} for every text, so there is nothing to compare; {table.choices()}")
    source, premises = "", [""] * len(labels)
    if plain_heading(pair) != "none":
        source, premises = (f"`{pair}`", table.require(pair)) if pair else _premises(table, labels)
    cells = [cell for cell in zip(labels, premises, strict=True) if all(cell)]
    note = f"Texts are paired by premise, taken from {source}. " * _crossed(premises, labels)
    note += f"Within a group, texts with the same premise ({source}) count as one." * (len(set(cells)) < len(cells))
    columns = {"label": labels, "premise": premises, "author": authors, "author_key": keys}
    return Grouping(by, columns | {"model": table.column("model")}, note.strip())


class _Labels:
    def __init__(self, texts: Sequence[Text]) -> None:
        self._rows = [text.labels for text in texts]
        self._headings = list(dict.fromkeys(name for row in self._rows for name in row))
        paths = [Path(text.id).absolute() for text in texts]
        top = Path(os.path.commonpath([path.parent for path in paths]))
        # `model__premise.txt`, or `Author_Title.txt` as stylo has it. A row of a table goes by the table's name.
        parts = [
            path.stem.partition(next((mark for mark in ("__", " - ") if mark in path.stem), "_")) for path in paths
        ]
        self._stems = [path.stem for path in paths]
        self._tables = [text.id for text in texts if text.excluded == IS_A_TABLE]
        self._from_names = {
            "folder": [top.name if path.parent == top else str(path.parent.relative_to(top)) for path in paths],
            "prefix": [prefix for prefix, _, _ in parts],
            "suffix": [suffix for _, _, suffix in parts],
        }

    def column(self, typed: str) -> list[str]:
        """Each text's value under a heading, in any letter case and in one spelling, or ""."""
        wanted = plain_heading(typed)
        headings = [name for name in self._headings if plain_heading(name) == wanted]
        headings = headings or list(known_columns(self._headings, [wanted]))
        # Of a nested key, such as `meta.model`, the last part is enough if no other ends so.
        nested = [name for name in self._headings if plain_heading(name.rpartition(".")[2]) == wanted]
        if not (headings := headings or nested * (len(nested) == 1)):
            return self._from_names.get(wanted, [""] * len(self._rows))
        cells = (on_one_line(next((row[name] for name in headings if name in row), "")) for row in self._rows)
        records = [{} if cell in ("", *MISSING) else {"cell": cell} for cell in cells]
        unify_spellings(records, "cell", [])
        return [record.get("cell", "") for record in records]

    def rest_of_names(self, labels: list[str]) -> list[str]:
        """What is left of each file's name, if one part of its path stands for its label."""
        rests = {"prefix": self._from_names["suffix"], "suffix": self._from_names["prefix"], "folder": self._stems}
        for part, rest in rests.items():
            pairs = {pair for pair in zip(labels, self._from_names[part], strict=True) if pair[0]}
            if all(len(set(side)) == len(pairs) for side in zip(*pairs, strict=True)):
                return rest
        return [""] * len(labels)

    def require(self, typed: str) -> list[str]:
        if not any(values := self.column(typed)):
            near = suggestion(typed, {*self._headings, *_FROM_NAMES} - {typed})
            raise UserError(f"the texts have no label {typed!r}{near}; {self.choices()}")
        return values

    def choices(self) -> str:
        named = [f"`{name}` (such as {max(cells)})" for name, cells in self._from_names.items() if len(set(cells)) > 1]
        said = [f"their table has {', '.join(self._headings)}"] * bool(self._headings)
        said += [f"their file names give {' and '.join(named)}"] * bool(named)
        if self._tables:
            said.append(f"if {self._tables[0]} lists the files with their labels, score it in place of the folder")
        elif not self._headings:
            said.append("for any other label, score a table with a `file` column and a column for the label")
        return "; ".join(said)


def _premises(table: _Labels, labels: list[str]) -> tuple[str, list[str]]:
    """A column that is named as a premise is one. A title or a file's name is, if the groups share it."""
    for name in _PREMISES:
        values = table.column(name)
        if len(set(values) - {""}) > 1 and len(set(zip(values, labels, strict=True))) > len(set(labels)):
            return f"`{name}`", values
    guesses = {"`title`": table.column("title"), "the rest of each file's name": table.rest_of_names(labels)}
    shared = ((source, values) for source, values in guesses.items() if _crossed(values, labels))
    return next(shared, ("", [""] * len(labels)))


def _crossed(premises: list[str], labels: list[str]) -> bool:
    """Whether most labelled texts share their premise with another group, and there are several such premises."""
    groups = defaultdict(set)
    for premise, label in zip(premises, labels, strict=True):
        if premise and label:
            groups[premise].add(label)
    shared = [premise for premise, label in zip(premises, labels, strict=True) if label and len(groups[premise]) > 1]
    return len(set(shared)) > 1 and 2 * len(shared) > sum(map(bool, labels))
