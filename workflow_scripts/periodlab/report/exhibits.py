"""Figures and tables, made ready for a page."""

import base64
import json
import re
import struct
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from periodlab.core.tables import NOT_APPLICABLE, read_table
from periodlab.corpus.text.removal import warnings
from periodlab.grammar.feature_names import example, plain_name
from periodlab.report.captions import read_caption
from periodlab.report.phrases import decimal

MAX_ROWS = 30
_MAX_CELL = 200
_LABELLED = {"group", "workflow", "condition", "control", "train", "test", "reference", "label", "first", "second"}
_WORDS = {
    "strangeness_ratio": "strangeness",
    "higher": "clearly higher",
    "lower": "clearly lower",
    "unclear": "no clear evidence",
    "too_few": "too few to tell",
    "one_premise": "one premise",
}


def short_p(text: str) -> str:
    """A `p_text` without its count of resamples, which the methods give."""
    number, _, method = text.partition(" (")
    return f"{number} (floor)" if method.startswith("floor") else number


def rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Records in which an empty cell is None, since a template takes NaN for true."""
    cells = table.astype(object).where(table.notna(), None)
    return [{str(key): value for key, value in row.items()} for row in cells.to_dict("records")]


@dataclass(frozen=True)
class Exhibits:
    results: Path
    labels: Mapping[str, str]

    def label(self, name: str) -> str:
        return self.labels.get(name, name)

    def read(self, name: str) -> pd.DataFrame:
        table = read_table(self.results / f"{name}.csv")
        return table.assign(note=table["note"].fillna("").astype(str)) if "note" in table else table

    def removals(self, study: str) -> list[str]:
        return warnings(rows(self.read(f"{study}/removed")))

    def figure(self, name: str, version_of: str = "") -> dict[str, Any]:
        image = (self.results / f"{name}.png").read_bytes()
        comment = re.search(rb'tEXtNot applicable\0("(?:[^"\\]|\\.)*")', image)
        title, reading = read_caption(f"{version_of or name}.png")
        width, height = struct.unpack(">II", image[16:24])
        shown = {"data": base64.b64encode(image).decode(), "width": width, "height": height}
        return {"title": title, "reading": reading, "reason": json.loads(comment[1]) if comment else "", **shown}

    def table(
        self,
        name: str,
        columns: Mapping[str, str],
        where: str = "",
        order: str = "",
        limit: int = MAX_ROWS,
        places: int = 2,
        names: Mapping[str, str] | None = None,
        ids: Collection[str] | None = None,
    ) -> dict[str, Any]:
        """The rows that meet `where` and `ids`, largest `order` first, with `names` in place of what they name.

        `columns` gives each column's heading. A key such as `low:high` is a range, and `share%` a percentage.
        `example` is that of the row's feature.
        """
        whole = self.read(name)
        chosen = whole.query(where) if where and len(whole) else whole
        chosen = chosen if ids is None else chosen[chosen["id"].isin(ids)]
        notes = list(chosen.get("note", [""] * len(chosen)))
        reasons = list(dict.fromkeys(notes if len(chosen) else whole.get("note", [])))
        if order and len(chosen):
            chosen = chosen.iloc[np.argsort(-np.asarray(chosen.eval(order), float), kind="stable")]
        shown = chosen.head(limit).replace(names or {})
        if "example" in columns:
            shown = shown.assign(example=shown["feature"].map(example))
        cells = {heading: self._cells(shown, key, places) for key, heading in columns.items()}
        cells = {heading: column for heading, column in cells.items() if any(column[0])}
        footnotes = list(dict.fromkeys(filter(None, shown.get("note", []))))
        marks = [footnotes.index(note) + 1 if note else 0 for note in shown.get("note", [])]
        # What cannot be tested may still have an estimate.
        void = bool(reasons) and all(note.startswith(NOT_APPLICABLE) for note in reasons)
        void = void and not any(numeric for _, numeric in cells.values())
        title, reading = read_caption(f"{name}.csv")
        return {
            "title": title,
            "reading": reading,
            "reason": "; ".join(note.removeprefix(NOT_APPLICABLE) for note in reasons[:3]) if void else "",
            "headings": list(cells),
            "numeric": [numeric for _, numeric in cells.values()],
            "rows": list(zip(*(texts for texts, _ in cells.values()), strict=True)),
            "footnotes": footnotes,
            # A note that holds for every row needs no marks.
            "marks": marks if len(set(marks)) > 1 else [],
            "cut": len(chosen) > len(shown),
            "chosen": len(chosen),
            "total": len(whole),
        }

    def _cells(self, table: pd.DataFrame, key: str, places: int) -> tuple[list[str], bool]:
        if ":" in key:
            low, high = (self._cells(table, end, places)[0] for end in key.split(":"))
            return [a and f"{a} to {b}" for a, b in zip(low, high, strict=True)], True
        key, percent = key.removesuffix("%"), key.endswith("%")
        values = [None if pd.isna(value) else value for value in table[key].tolist()]
        present = [value for value in values if value is not None]
        if all(isinstance(value, bool) for value in present):
            return [{True: "yes", False: "no", None: ""}[value] for value in values], False
        if any(isinstance(value, str) for value in present):
            reword = self.label if key in _LABELLED else short_p if key.endswith("p_text") else _REWORDED.get(key, str)
            texts = [reword(value or "") for value in values]
            return [text if len(text) <= _MAX_CELL else f"{text[:_MAX_CELL]}…" for text in texts], reword is short_p
        if not _MEASURE.search(key) and all(float(value).is_integer() for value in present):
            places = 0
        # In a table of estimates with a row for each measure, the row says whether a number is in years.
        estimates = table if {"low", "difference_low"} & set(table) else table[[]]
        measures = estimates.get("scale", estimates.get("measure", [""] * len(table)))
        keys = ["year" if measure == "year" and _IN_UNITS.search(key) else key for measure in measures]
        cells = zip(values, keys, strict=True)
        return ["" if value is None else _number(value, own, places, percent) for value, own in cells], True


def _plain_features(listed: str) -> str:
    """The first three of `word:upon +4.1, pos:ADJ -3.2`."""
    parts = [part.rpartition(" ") for part in listed.split(", ")[:3] if part]
    return ", ".join(f"{'fewer' if size.startswith('-') else 'more'} {plain_name(name)}" for name, _, size in parts)


_REWORDED: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("feature", "rests_on"), lambda name: name and plain_name(name)),
    **dict.fromkeys(("scale", "measure", "verdict"), lambda name: _WORDS.get(name, name)),
    "strange_features": _plain_features,
}
_IN_UNITS = re.compile(r"(mean|difference|low|high)$")

# Never counts, even when every value happens to be whole.
_MEASURE = re.compile(r"auc|accuracy|mcc|delta|position|pas$|ratio|difference|^(low|high)$")


def _number(value: float, key: str, places: int, percent: bool) -> str:
    if percent:
        return f"{decimal(100 * value, 0)}%"
    if key.startswith(("year", "published")):
        return decimal(value, 0).replace(",", "")
    if re.search(r"(^|_)[pq](_holm)?$", key):
        return f"{value:.3g}"
    if abs(value) >= 1000:
        # A side's column of balance.csv has years in it.
        return f"{value:.0f}" if key in ("period", "modern") else decimal(value, 0)
    return decimal(value, 3 if re.search("auc|pas$", key) else places)
