"""A fitted scale, as plain data. It needs numpy alone, so that scoring a file starts at once.

Methods take counts: one row, or a matrix of rows, in which column 0 is the alphabetic tokens and the rest follow
`features`. Any further columns are ignored. To pass rates, put 10,000 in column 0.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from periodlab.core.errors import UserError
from periodlab.core.files import write_text
from periodlab.stats.arrays import PER_TOKENS, Flags, Floats, Rows, rates, ratio

FORMAT = "periodlab-scale"
FORMAT_VERSION = 1
# A text that is nearly all speech has too little narration to give rates.
MIN_NARRATION = 100
# 95% of the reference novels' continuous excerpts of 200 tokens lie within 2.35 Poisson errors of their novel, on any
# scale. Scenes differ, so the multiple grows as a power of the length. benchmarks/scale_accuracy.py measures both.
_ERRORS, _ERRORS_AT, _ERRORS_GROWTH = 2.35, 200, 0.06
# A position rests on a feature if the part of its rate past this many standard deviations moves it this far.
_USUAL_SDS, _MIN_MOVE = 3, 0.1


@dataclass(frozen=True)
class Scale:
    """Places texts on a line from the mean modern author, at 0, to the mean period author, at 1."""

    # How the counts were made, and their columns.
    method: dict[str, Any]
    features: list[str]
    # Which of a text's counts the scale reads.
    part: Literal["all", "narration"]
    period_label: str
    modern_label: str
    # One number for each feature. `used` is 1 or 0; a coefficient applies to (rate - mean) / sd.
    used: Floats
    mean: Floats
    sd: Floats
    coefficients: Floats
    period_mean: Floats
    period_sd: Floats
    modern_mean: Floats
    intercept: float
    # The margins of the mean modern and the mean period author.
    anchors: Floats
    anchors_in_sample: Floats
    # The typical length of a calibration text, and the furthest that one lay from the others.
    tokens: float
    distance_limit: float
    # For the reader: the settings, the total weight, the validation and the authors.
    record: dict[str, Any]

    def save(self, path: Path) -> None:
        content = {"format": FORMAT, "version": FORMAT_VERSION} | vars(self)
        write_text(path, json.dumps(content, indent=1, default=np.ndarray.tolist, allow_nan=False) + "\n")

    @classmethod
    def load(cls, path: Path | str) -> Scale:
        """Read a file that `save` wrote. Raises UserError for any other."""
        try:
            content = json.loads(Path(path).read_bytes())
            if content["format"] == FORMAT and content["version"] > FORMAT_VERSION:
                raise UserError(f"{path} was written by a later periodlab; upgrade to read it")
            content |= {each.name: np.array(content[each.name], float) for each in fields(cls) if each.type == "Floats"}
            return cls(**{each.name: content[each.name] for each in fields(cls)})
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UserError(f"{path} is not a scale that periodlab can read; run the calibration again") from error

    @property
    def slopes(self) -> Floats:
        """The change in position for one more occurrence of each feature per 10,000 tokens."""
        return np.asarray(self.coefficients / self.sd / (self.anchors[1] - self.anchors[0]))

    def rates(self, counts: Rows) -> Floats:
        """The rate of each of `features`, per 10,000 tokens."""
        return rates(counts[..., : 1 + len(self.features)])

    def margin(self, counts: Rows) -> Floats:
        # Summed row by row, so that a text's score does not depend on which texts are scored with it.
        terms = np.multiply(self.rates(counts) - self.mean, self.coefficients / self.sd, order="C")
        return np.asarray(terms.sum(axis=-1) + self.intercept)

    def pas(self, counts: Rows) -> Floats:
        return probability(self.margin(counts))

    def position(self, counts: Rows) -> Floats:
        return rescale(self.margin(counts), self.anchors)

    def half_width(self, counts: Rows, whole: ArrayLike = True) -> Floats:
        """Half the width of a 95% interval for the position of the book that the text comes from, or would be part of.

        `whole` is false for a sample from a longer text. The few blocks of a short text cannot show how much it
        varies, so the width follows from the scale and the length alone.
        """
        tokens = counts[..., 0].astype(float)
        poisson = np.sqrt(ratio(self.slopes**2 @ self.mean * PER_TOKENS, tokens))
        stretch = np.where(whole, tokens, np.minimum(tokens, self.method.get("sample", {}).get("block_words", 0)))
        return np.asarray(poisson * _ERRORS * np.maximum(stretch / _ERRORS_AT, 1) ** _ERRORS_GROWTH)

    def rests_on(self, counts: Rows) -> NDArray[Any]:
        """For each row, the feature whose rate is so far past both sides' that it moves the position alone, or ""."""
        own, ends = self.rates(counts), np.array([self.modern_mean, self.period_mean])
        reach = _USUAL_SDS * _spread(counts, self.mean, self.sd, self.tokens)
        moves = np.abs((own - own.clip(ends.min(axis=0) - reach, ends.max(axis=0) + reach)) * self.slopes)
        matters = moves.max(axis=-1) > np.maximum(_MIN_MOVE, self.half_width(counts) / 2)
        return np.where(matters, np.array(self.features, object)[moves.argmax(axis=-1)], "")

    def distance(self, counts: Rows) -> Floats:
        """How unlike the calibration a text is: 1 is as far as its most unusual text, out of fold."""
        counts = counts[..., : 1 + len(self.features)]
        return distance(counts, self.mean, self.sd, self.used, self.tokens) / self.distance_limit

    def outside(self, counts: Rows) -> Flags:
        """True for a text so unlike the calibration that a linear score means little."""
        return np.asarray(self.distance(counts) > 1)

    def contributions(self, counts: Rows) -> Floats:
        """What each feature adds to the position, against the mean modern author's rate."""
        return (self.rates(counts) - self.modern_mean) * self.slopes

    def gaps(self, counts: Rows) -> Floats:
        """How many standard deviations of period texts of this length each rate lies above the period's mean."""
        spread = _spread(counts, self.period_mean, self.period_sd, self.tokens)
        return np.asarray(np.nan_to_num(ratio(self.rates(counts) - self.period_mean, spread)) * self.used)

    def explain(self, counts: Rows, top: int = 5) -> dict[str, list[tuple[str, float]]]:
        """One text's top `toward_period` and `toward_modern` contributions, and its widest `still_modern` gaps."""
        moves, gaps = self.contributions(counts), self.gaps(counts)
        rankings = {
            "toward_period": (moves, moves),
            "toward_modern": (-moves, moves),
            "still_modern": (self.still_modern(gaps), gaps),
        }
        return {
            name: [(self.features[i], float(value[i])) for i in np.argsort(-key, kind="stable")[:top] if key[i] > 0]
            for name, (key, value) in rankings.items()
        }

    def still_modern(self, gaps: Floats) -> Floats:
        """The size of each gap of over 1 SD that lies the way modern prose does, and 0 for the others."""
        difference = self.modern_mean - self.period_mean
        # Where the two sides hardly differ, no rate is modern.
        modernward = gaps * np.sign(difference) * (np.abs(difference) > self.sd / 2)
        return np.where(modernward > 1, modernward, 0.0)


def probability(margins: Floats) -> Floats:
    """The logistic function, in a form that cannot overflow."""
    return np.asarray(np.exp(np.minimum(margins, 0)) / (1 + np.exp(-np.abs(margins))))


def rescale(margins: Floats, anchors: Floats) -> Floats:
    """0 at the first anchor and 1 at the second."""
    return ratio(margins - anchors[0], anchors[1] - anchors[0])


def distance(counts: Rows, mean: Floats, sd: Floats, used: Floats, tokens: float) -> Floats:
    """The mean absolute z-score of the features used."""
    z = np.divide(np.abs(rates(counts) - mean) * used, _spread(counts, mean, sd, tokens), order="C")
    return np.asarray(z.sum(axis=-1) / used.sum())


def _spread(counts: Rows, mean: Floats, sd: Floats, tokens: float) -> Floats:
    """The SD of rates among texts of `tokens` tokens, widened by the Poisson noise of a shorter one."""
    shortfall = np.maximum(ratio(1.0, counts[..., :1].astype(float)) - 1 / tokens, 0)
    return np.asarray(np.sqrt(sd**2 + mean * PER_TOKENS * shortfall))
