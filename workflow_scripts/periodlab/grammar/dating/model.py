"""The fitted model of the year and strangeness, as plain data. It needs numpy alone.

Methods take a matrix with a row of counts for each text: the tokens, the features and, where they were counted, the
extras. Counts without extras, or with -1 for them, get a year from the features alone.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from periodlab.core.array_cache import Arrays, load_arrays, save_arrays
from periodlab.core.errors import UserError
from periodlab.grammar import extras
from periodlab.grammar.dating.curves import Norms, YearCurves, blend, likeliest_year, shortfalls
from periodlab.grammar.excerpts import TOLERANCE
from periodlab.stats.arrays import PER_TOKENS, Flags, Floats, Indices, Rows, rates

FORMAT_VERSION = 1
NUMBERS = ("year", "year_low", "year_high", "strangeness", "strangeness_ratio")
BACKDROP = ("id", "title", "author", "group", "published", *NUMBERS)
# The percentile of human texts at which `strangeness_ratio` is 1.
LINE = 95
# A feature is named if it is this many standard deviations from the novels of the text's year.
_NAMED_FROM, _MOST_NAMED = 3.0, 5
# A word that is used once or twice gives nothing away, however rare it is.
_MIN_HITS = 3
# The share of a sketch that two editions of one book have in common.
_SAME_BOOK = 0.75


@dataclass(frozen=True)
class Dating:
    # How the counts were made, and their columns.
    method: dict[str, Any]
    features: list[str]
    norms: Norms
    # On the features alone, and then on the extras too if the dated texts had them.
    curves: list[YearCurves]
    # What held-out authors gave, for a sample (0) and continuous prose (1) of each length. For each of `curves`, the
    # fall in log-likelihood that bounds a 95% interval; and the logarithm of the distance at each percentile.
    cuts: Floats
    percentiles: Floats
    # Every year from the first dated text to the last.
    years: Floats
    # The dated texts: BACKDROP, `strange_features`, `rates` and `sketch`.
    novels: Arrays

    def save(self, path: Path) -> None:
        about = {"version": FORMAT_VERSION, "method": self.method, "features": self.features, "extras": extras.NAMES}
        parts = {"norms": vars(self.norms), "novels": self.novels}
        parts |= {f"curves{index}": vars(curves) for index, curves in enumerate(self.curves)}
        parts["own"] = {"cuts": self.cuts, "percentiles": self.percentiles, "years": self.years}
        arrays = {f"{part}.{name}": _compact(name, value) for part in parts for name, value in parts[part].items()}
        save_arrays(path, arrays | {"about": json.dumps(about)}, compress=True)

    @classmethod
    def load(cls, path: Path | str) -> Dating:
        """Read a file that `save` wrote. Raises UserError for any other."""
        if "about" not in (arrays := load_arrays(Path(path))):
            raise UserError(f"{path} is not a model of the year that periodlab can read; fit it again")
        about = json.loads(arrays.pop("about").item())
        if about["version"] > FORMAT_VERSION:
            raise UserError(f"{path} was written by a later periodlab; upgrade to read it")
        parts: dict[str, Arrays] = {}
        for key, value in arrays.items():
            part, name = key.split(".")
            parts.setdefault(part, {})[name] = value if part == "novels" else value.astype(float)
        usable = ["curves0", "curves1"] if about["extras"] == extras.NAMES else ["curves0"]
        curves = [YearCurves(**parts[name]) for name in usable if name in parts]
        norms = Norms(**parts["norms"])
        return cls(about["method"], about["features"], norms, curves, novels=parts["novels"], **parts["own"])

    def unsuited(self, method: dict[str, Any]) -> str:
        """Why counts made by this method get no year, or "". The size of the sample does not matter."""
        if _counting(method) == _counting(self.method):
            return ""
        return "no year: it was fitted on other feature lists; refit it on your own books with `period.dating`"

    @property
    def min_tokens(self) -> int:
        """A shorter text gets no year."""
        return int(self.norms.lengths[0] / TOLERANCE)

    def has_extras(self, rows: Rows) -> Flags:
        own = rows[:, 1 + len(self.features) :]
        return np.asarray((own >= 0).all(axis=1) & (own.shape[1] == len(extras.NAMES)))

    def read(self, rows: Rows, whole: ArrayLike = True) -> Arrays:
        """NUMBERS and `strange_features`. `whole` is false for a sample that is spread through a longer text."""
        found: Arrays = {name: np.full(len(rows), np.nan) for name in NUMBERS}
        found["strange_features"] = np.full(len(rows), "", object)
        kind, view = np.full(len(rows), whole, np.intp), self.has_extras(rows) * (len(self.curves) - 1)
        for index, curves in enumerate(self.curves):
            if len(own := np.flatnonzero((view == index) & (rows[:, 0] >= self.min_tokens))):
                for name, values in self._read(rows[own], kind[own], curves, self.cuts[index]).items():
                    found[name][own] = values
        return found

    def _read(self, rows: Rows, kind: Indices, curves: YearCurves, cuts: Floats) -> Arrays:
        shares, log_likelihood = blend(rows[:, 0], curves.lengths), curves.log_likelihood(rows, self.years)
        year = likeliest_year(log_likelihood, self.years)
        inside = shortfalls(log_likelihood) <= np.vecdot(shares, cuts[kind])[:, None]
        distance, z = self.norms.departure(rows, year)
        standard = np.exp(np.where(kind[:, None], shares @ self.percentiles[1], shares @ self.percentiles[0]))
        percentile = [np.interp(own, table, np.arange(101)) for own, table in zip(distance, standard, strict=True)]
        # Rounded, so that a text's figures do not depend on which texts are read with it.
        return {
            "year": year.round(1),
            "year_low": np.minimum(self.years[inside.argmax(axis=1)], np.floor(year.round(1))),
            "year_high": np.maximum(self.years[-1 - inside[:, ::-1].argmax(axis=1)], np.ceil(year.round(1))),
            "strangeness": np.round(percentile, 2),
            "strangeness_ratio": (distance / standard[:, LINE]).round(4),
            "strange_features": self._named(np.where((z < 0) | (rows[:, 1 : 1 + z.shape[1]] >= _MIN_HITS), z, 0)),
        }

    def _named(self, z: Floats) -> NDArray[Any]:
        widest = np.argsort(-np.abs(z), axis=1, kind="stable")[:, :_MOST_NAMED]
        named = (
            (f"{self.features[index]} {own[index]:+.1f}" for index in top if abs(own[index]) >= _NAMED_FROM)
            for own, top in zip(z, widest.tolist(), strict=True)
        )
        return np.array(list(map(", ".join, named)), object)

    def backdrop(self) -> Arrays:
        """Each dated text's facts, and its figures from when its author was held out, by the names in BACKDROP."""
        return {name: self.novels[name] for name in BACKDROP}

    def recognise(self, sketches: Sequence[Sequence[int]]) -> Indices:
        """For each text, the dated text that it is a copy of, or -1."""
        known, found = self.novels["sketch"], np.full(len(sketches), -1)
        hashes = set(known.ravel().tolist())
        for text, sketch in enumerate(sketches):
            if len(hashes.intersection(sketch)) >= (needed := _SAME_BOOK * known.shape[1]):
                shared = np.isin(known, sketch).sum(axis=1)
                found[text] = shared.argmax() if shared.max() >= needed else -1
        return found

    def nearest(self, row: Rows, top: int = 5) -> list[dict[str, Any]]:
        """The dated texts most like one text: their BACKDROP cells, and `distance`, from 0 to 2.

        The distance is the cosine Delta, with the chance in a short text's counts added to each feature's variance.
        """
        novels = self.novels["rates"].astype(float)
        mean = novels.mean(axis=0)
        spread = np.sqrt(novels.var(axis=0) + (mean + 1) * PER_TOKENS / row[0])
        z = (np.vstack([rates(row[: 1 + len(mean)]), novels]) - mean) / spread
        z /= np.linalg.norm(z, axis=1, keepdims=True)
        distances = 1 - z[1:] @ z[0]
        return [
            {name: column[index].item() for name, column in self.backdrop().items()}
            | {"distance": float(distances[index])}
            for index in np.argsort(distances, kind="stable")[:top]
        ]


def _counting(method: dict[str, Any]) -> list[object]:
    lists = {name: value for name, value in method.get("lists", {}).items() if name != "subsets"}
    return [method.get("version"), method.get("spacy_model"), lists]


def _compact(name: str, value: NDArray[Any]) -> NDArray[Any]:
    """Three digits are plenty for the two large arrays."""
    if name in ("whitening", "rates"):
        return value.astype(np.float16)
    return value.astype(np.float32) if name in ("slopes", "curves") else value
