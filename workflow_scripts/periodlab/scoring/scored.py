"""Each text's figures, and the table of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from periodlab.corpus.manifest import LABEL, Text
from periodlab.corpus.text import removal
from periodlab.grammar.dating import columns as dated
from periodlab.grammar.dating.model import Dating
from periodlab.grammar.measure_texts import Counted
from periodlab.scoring.wording import departure
from periodlab.stats.arrays import Rows
from periodlab.stats.scale import MIN_NARRATION, Scale

_EXPLANATIONS = ("toward_period", "toward_modern", "still_modern")
COLUMNS = (
    *("file", "words", "pas", "position", "low", "high", *dated.COLUMNS),
    *("sampled_words", "whole", "dialogue", "outside", *_EXPLANATIONS, "excluded", *removal.COLUMNS),
)


@dataclass(frozen=True)
class Scored:
    text: Text
    counted: Counted
    # By the names in COLUMNS, with None for no number. A text that is left out has only `file` and `excluded`.
    cells: dict[str, Any]

    @property
    def excluded(self) -> str:
        return str(self.cells.get("excluded", ""))

    def counts(self, part: str = "all") -> Rows:
        return _total(self.counted, part)


def score_texts(texts: Sequence[Text], counted: Sequence[Counted], scale: Scale, dating: Dating) -> list[Scored]:
    reasons = [_why_left_out(one, scale) for one in counted]
    figures = _figures([one for one, reason in zip(counted, reasons, strict=True) if not reason], scale, dating)
    return [
        Scored(text, one, {"file": text.id} | ({"excluded": reason} if reason else next(figures)))
        for text, one, reason in zip(texts, counted, reasons, strict=True)
    ]


def highest_first(scored: Sequence[Scored]) -> list[Scored]:
    """Those that have a position."""
    return sorted((one for one in scored if not one.excluded), key=lambda one: -one.cells["position"])


def label_columns(text: Text) -> dict[str, str]:
    """A text's own labels, under names that cannot be taken for scores."""
    names = {name: LABEL + name for name in text.labels if name in COLUMNS}
    if "published" not in text.labels:
        names |= {name: "published" for name in text.labels if name.casefold() == "year"}
    return {names.get(name, name): value for name, value in text.labels.items()}


def _total(counted: Counted, part: str) -> Rows:
    return np.asarray(counted.counts[:, 0].sum(axis=0) if part == "narration" else counted.counts.sum(axis=(0, 1)))


def _why_left_out(counted: Counted, scale: Scale) -> str:
    if not counted.excluded and scale.part == "narration" and counted.counts[:, 0, 0].sum() < MIN_NARRATION:
        return f"under {MIN_NARRATION} words of narration, which is all that this scale reads"
    return counted.excluded


def _figures(counted: Sequence[Counted], scale: Scale, dating: Dating) -> Iterator[dict[str, Any]]:
    everything, narration = (
        np.array([_total(one, part) for one in counted], np.int64) for part in ("all", "narration")
    )
    rows, whole = narration if scale.part == "narration" else everything, [one.whole for one in counted]
    position, half = scale.position(rows), scale.half_width(rows, whole)
    columns: dict[str, Any] = {"pas": scale.pas(rows), "position": position}
    columns |= {"low": position - half, "high": position + half}
    columns |= {"dialogue": 1 - narration[:, 0] / np.maximum(everything[:, 0], 1), "outside": scale.outside(rows)}
    columns |= dated.describe(
        everything,
        scale,
        dating,
        whole=whole,
        repetition=[one.repetition for one in counted],
        narration=narration,
        sketches=[one.sketch for one in counted],
    )
    for one, row, *values in zip(counted, rows, *(column.tolist() for column in columns.values()), strict=True):
        cells = {
            name: None if isinstance(value, float) and math.isnan(value) else value
            for name, value in zip(columns, values, strict=True)
        }
        cells |= {"words": one.words, "sampled_words": one.sampled_words, "whole": one.whole}
        yield cells | removal.account(one.removed, one.words) | _explained(row, scale)


def _explained(row: Rows, scale: Scale) -> dict[str, str]:
    rates, cells = scale.rates(row), {}
    for name, ranked in scale.explain(row).items():
        more = rates > (scale.period_mean if name == "still_modern" else scale.modern_mean)
        cells[name] = "; ".join(
            f"{departure(feature, rates[at := scale.features.index(feature)], more[at])} {value:+.2f}"
            for feature, value in ranked
        )
    return cells
