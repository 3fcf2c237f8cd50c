"""Names the points of a chart, so that no name covers another name or a point."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from scipy.optimize import isotonic_regression

from periodlab.stats.arrays import Flags, Floats

# Lengths are in points. A name is tried at each of these distances from its mark, in each direction.
_DISTANCES = np.array([0.5, 4, 8, 13, 19, 26, 34, 43, 53, 65, 80, 100, 125, 155, 190])
_ANGLES = np.radians(np.arange(0, 360, 10))
_PADDING = 0.9
_PASSES = 4
_LEADER: dict[str, Any] = {"lw": 0.45, "alpha": 0.5, "zorder": 2.5}
# What each fault costs, as the length of line that would be as bad.
_COLLISION, _STRUCK, _CROSSING, _AMBIGUOUS, _HIDDEN_DOT = 1e6, 120.0, 22.0, 12.0, 1.2


@dataclass(frozen=True)
class Label:
    text: str
    at: tuple[float, float]
    # The radius of its mark, and the keywords of matplotlib's text.
    radius: float
    style: dict[str, Any]


class Margin:
    """Names for a crowd of marks, in a column to the right of the axes. The layout that follows leaves room."""

    def __init__(self, axes: Axes, labels: Sequence[Label]) -> None:
        self._axes, self._labels = axes, sorted(labels, key=lambda label: label.at[1])
        self._texts = [
            axes.text(1.008, 0.5, label.text, transform=axes.transAxes, va="center", **label.style)
            for label in self._labels
        ]

    def arrange(self) -> None:
        """Keep the names in the order of their marks, each as nearly level with its own as the others allow."""
        if not self._labels:
            return
        axes = self._axes
        marks = axes.transAxes.inverted().transform(axes.transData.transform([label.at for label in self._labels]))
        heights = np.array([text.get_window_extent().height for text in self._texts])
        heights = (heights + 1.2 * _PADDING * axes.figure.dpi / 72) / axes.bbox.height
        shrink = min(1, 1 / heights.sum())
        stacked = shrink * (heights.cumsum() - heights / 2)
        # The column hangs below its lowest mark only if it must.
        highest = 1 - shrink * heights.sum()
        lowest = min(max(marks[0, 1] - stacked[0], 0), highest)
        levels = stacked + isotonic_regression(marks[:, 1] - stacked).x.clip(lowest, highest)
        for text, label, (x, y), level in zip(self._texts, self._labels, marks, levels, strict=True):
            text.set(y=level, size=shrink * label.style["size"])
            look = {"color": label.style["color"], "transform": axes.transAxes, **_LEADER}
            axes.add_artist(Line2D([x, 0.99, 1.002], [y, level, level], clip_on=False, **look))


def write_labels(axes: Axes, labels: Sequence[Label], lines: Floats, dots: Floats) -> None:
    """Put each name near its mark, with a line to it where needed. One that finds no room is left out.

    Names keep off `lines`, (n, 2, 2) in data units, and off the texts that are there; they may hide `dots` at a cost.
    A label with no text only keeps its mark clear. The figure's layout must be final.
    """
    if not labels:
        return
    points = 72 / axes.figure.dpi

    def on_page(data: Any) -> Floats:
        return np.asarray(axes.transData.transform(np.reshape(data, (-1, 2))) * points)

    fixed = np.reshape([text.get_window_extent().extents for text in axes.texts], (-1, 4)) * points
    marks, radii = on_page([label.at for label in labels]), np.array([[label.radius] for label in labels])
    named = [k for k, label in enumerate(labels) if label.text]
    texts = [axes.annotate(labels[k].text, labels[k].at, (0, 0), textcoords="offset points") for k in named]
    for k, text in zip(named, texts, strict=True):
        text.set(ha="center", va="center", zorder=6, **labels[k].style)
    sizes = [np.array(text.get_window_extent().size) * points / 2 + _PADDING for text in texts]
    options = [_Options.around(marks[k], labels[k].radius, half) for k, half in zip(named, sizes, strict=True)]
    taken, frame = np.vstack([fixed, np.hstack([marks - radii, marks + radii])]), np.array(axes.bbox.extents) * points
    base = [
        own.fixed_cost(frame, taken, on_page(lines).reshape(-1, 2, 2), on_page(dots), np.delete(marks, k, axis=0))
        for k, own in zip(named, options, strict=True)
    ]
    for index, choice in _choose(options, base).items():
        own, text, label = options[index], texts[index], labels[named[index]]
        if choice is None:
            text.remove()
            continue
        text.set_position(tuple(own.boxes[choice].reshape(2, 2).mean(axis=0) - marks[named[index]]))
        if own.distance[choice] > _DISTANCES[0]:
            ends = axes.transData.inverted().transform(own.leaders[choice] / points)
            axes.plot(*ends.T, color=label.style["color"], scalex=False, scaley=False, **_LEADER)


@dataclass(frozen=True)
class _Options:
    """The places that one name could take: (n, 4) boxes, and (n, 2, 2) lines from its mark to each."""

    boxes: Floats
    leaders: Floats
    distance: Floats

    @classmethod
    def around(cls, mark: Floats, radius: float, half: Floats) -> "_Options":
        heading = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(_DISTANCES), 1))
        distance = np.repeat(_DISTANCES, len(_ANGLES))
        ends = mark + heading / np.abs(heading).max(axis=1, keepdims=True) * radius + heading * distance[:, None]
        # The line meets the name at an end, unless it comes from straight above or below.
        centres = ends + half * np.clip(heading * [3, 1.45], -1, 1)
        leaders = np.stack([mark + heading * radius, ends], axis=1)
        return cls(np.hstack([centres - half, centres + half]), leaders, distance)

    def fixed_cost(self, frame: Floats, taken: Floats, lines: Floats, dots: Floats, others: Floats) -> Floats:
        outside = (self.boxes[:, :2] < frame[:2]).any(axis=1) | (self.boxes[:, 2:] > frame[2:]).any(axis=1)
        cost = self.distance + _COLLISION * (outside | _overlap(self.boxes, taken).any(axis=1))
        cost += _STRUCK * _strikes(lines, self.boxes).sum(axis=0) + _CROSSING * _cross(self.leaders, lines).sum(axis=1)
        cost += _HIDDEN_DOT * np.minimum(_overlap(self.boxes, np.hstack([dots - 1, dots + 1])).sum(axis=1), 25)
        # A name without a line must not seem to belong to a neighbour.
        near = _overlap(self.boxes, np.hstack([others - 5, others + 5])).any(axis=1)
        return np.asarray(cost + _AMBIGUOUS * (near & (self.distance <= _DISTANCES[1])))


def _choose(options: Sequence[_Options], base: Sequence[Floats]) -> dict[int, int | None]:
    """Each name in turn takes its best place among the others, until none moves."""
    chosen: dict[int, int | None] = {}
    for _ in range(_PASSES):
        before = dict(chosen)
        for index, (own, fixed) in enumerate(zip(options, base, strict=True)):
            others = [(options[k], at) for k, at in chosen.items() if k != index and at is not None]
            boxes = np.reshape([other.boxes[at] for other, at in others], (-1, 4))
            leaders = np.reshape([other.leaders[at] for other, at in others], (-1, 2, 2))
            cost = fixed + _COLLISION * _overlap(own.boxes, boxes).any(axis=1)
            cost += _STRUCK * (_strikes(own.leaders, boxes).sum(axis=1) + _strikes(leaders, own.boxes).sum(axis=0))
            cost += _CROSSING * _cross(own.leaders, leaders).sum(axis=1)
            chosen[index] = int(cost.argmin()) if cost.min() < _COLLISION else None
        if chosen == before:
            break
    return chosen


def _overlap(a: Floats, b: Floats) -> Flags:
    """For each box of `a`, which of `b` it overlaps."""
    left, bottom, right, top = a.T[:, :, None]
    return np.asarray((left < b[:, 2]) & (right > b[:, 0]) & (bottom < b[:, 3]) & (top > b[:, 1]))


def _cross(a: Floats, b: Floats) -> Flags:
    """For each line of `a`, which of `b` it crosses."""

    def parts(lines: Floats, other: Floats) -> Flags:
        (x, y), (dx, dy) = lines[:, 0].T[:, :, None], (lines[:, 1] - lines[:, 0]).T[:, :, None]
        first, second = (dx * (end[:, 1] - y) - dy * (end[:, 0] - x) for end in (other[:, 0], other[:, 1]))
        return np.asarray(first * second < 0)

    return np.asarray(parts(a, b) & parts(b, a).T)


def _strikes(lines: Floats, boxes: Floats) -> Flags:
    """For each line, which boxes it strikes through: it then crosses a diagonal."""
    rising, falling = boxes.reshape(-1, 2, 2), boxes[:, [0, 3, 2, 1]].reshape(-1, 2, 2)
    return np.asarray(_cross(lines, rising) | _cross(lines, falling))
