"""The fitted model of the year and strangeness, as plain data. It needs numpy alone."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from periodlab.core.array_cache import Arrays, load_arrays
from periodlab.core.errors import UserError
from periodlab.stats.arrays import Floats, Rows, rates

BACKDROP = ("id", "title", "author", "group", "published", "year", "strangeness", "strangeness_ratio")


@dataclass(frozen=True)
class Dating:
    method: dict[str, Any]
    features: list[str]
    arrays: Arrays

    @classmethod
    def load(cls, path: Path | str) -> Dating:
        if "about" not in (arrays := load_arrays(Path(path))):
            raise UserError(f"{path} is not a model of the year that periodlab can read; fit it again")
        about = json.loads(arrays.pop("about").item())
        return cls(about["method"], about["features"], arrays)

    def unsuited(self, method: dict[str, Any]) -> str:
        """Why counts made by this method get no year, or ""."""
        same = all(method.get(key) == self.method[key] for key in ("version", "spacy_model", "lists"))
        return "" if same else "the year was fitted on other feature lists; refit it with `period.dating`"

    def backdrop(self) -> dict[str, NDArray[Any]]:
        """Each reference novel's facts and held-out values, by the names in BACKDROP."""
        return {name: self.arrays[f"novel_{name}"] for name in BACKDROP}

    def nearest(self, row: Rows, top: int = 5) -> list[dict[str, Any]]:
        """The reference novels whose grammar is most like one text's: their BACKDROP cells, and `distance`."""
        distances = np.sqrt(((self.arrays["novels"] - self._z(row)) ** 2).mean(axis=1))
        return [
            {name: column[index].item() for name, column in self.backdrop().items()}
            | {"distance": float(distances[index])}
            for index in np.argsort(distances)[:top]
        ]

    def read(self, rows: Rows) -> dict[str, NDArray[Any]]:
        z = self._z(rows)
        year, ratio = z @ self.arrays["slopes"] + self.arrays["intercept"], np.sqrt((z**2).mean(axis=1)) / 1.4
        leading = np.argsort(-np.abs(z), axis=1)[:, :3]
        named = [
            ", ".join(f"{self.features[i]} {own[i]:+.1f}" for i in top) for own, top in zip(z, leading, strict=True)
        ]
        return {
            "year": year,
            "year_low": year - 40,
            "year_high": year + 40,
            "strangeness": 100 * np.searchsorted(np.sort(self.arrays["novel_strangeness_ratio"]), ratio) / 234,
            "strangeness_ratio": ratio,
            "strange_features": np.array(named, object),
        }

    def _z(self, rows: Rows) -> Floats:
        roots = np.sqrt(rates(rows[..., : 1 + len(self.features)]))
        return np.asarray((roots - self.arrays["mean"]) / self.arrays["sd"])
