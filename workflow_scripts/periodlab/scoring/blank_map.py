"""The map of real novels with no text on it, for a page to put its own marks on.

Drawing it takes longer than scoring a novel, so each size of it is drawn once and kept.
"""

import base64
import io
import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from periodlab.core.code_hash import code_hash
from periodlab.core.files import digest, write_text
from periodlab.grammar.dating.model import Dating

Point = tuple[float, float]


@dataclass(frozen=True)
class BlankMap:
    image: str
    # In points. The frame is the left, bottom, right and top of the axes, and `limits` are their values there.
    size: Sequence[float]
    frame: Sequence[float]
    limits: Sequence[float]

    def at(self, year: float, ratio: float) -> Point:
        """From the top left corner. Whatever lies beyond an edge is put on it."""
        x = np.interp(year, self.limits[::2], self.frame[::2])
        y = np.interp(math.log(ratio), np.log(self.limits[1::2]), self.frame[1::2])
        return round(float(x), 1), round(self.size[1] - float(y), 1)


def blank_maps(points: Sequence[Point], dating: Dating, folder: Path) -> list[BlankMap]:
    """A wide one and a narrow one, with room for these years and ratios of strangeness."""
    years, ratios = zip(*points, strict=True)
    novels = dating.backdrop()
    first, last = np.nanquantile(novels["year"], [0.01, 0.99]).round().tolist()
    span = [
        first - 50 * math.ceil(max(0, first - min(years)) / 50),
        last + 50 * math.ceil(max(0, max(years) - last) / 50),
    ]
    # Unseen marks stretch the frame to round figures, so that most texts share one drawing.
    corners = [(year, 2.0 ** max(math.ceil(math.log2(max(ratios))), 1)) for year in span]
    if min(ratios) < np.nanquantile(novels["strangeness_ratio"], 0.01):
        corners.append((first, 2.0 ** (math.floor(2 * math.log2(min(ratios))) / 2)))
    key = [corners, {name: column.tolist() for name, column in novels.items()}, code_hash(__name__)]
    entry = folder / f"{digest(key)}.json"
    with suppress(OSError, ValueError):
        return [BlankMap(**saved) for saved in json.loads(entry.read_bytes())]
    drawn = [_draw(corners, dating, narrow) for narrow in (False, True)]
    write_text(entry, json.dumps([asdict(one) for one in drawn]))
    return drawn


def _draw(corners: Sequence[Point], dating: Dating, narrow: bool) -> BlankMap:
    import pandas as pd

    from periodlab.report.map import Map, Place

    figure = Map(pd.DataFrame(dating.backdrop()), [Place("", *corner, colour="none") for corner in corners]).draw(
        narrow
    )
    figure.savefig(image := io.BytesIO(), format="png", dpi=200)
    axes, size = figure.axes[0], np.array(figure.get_size_inches()) * 72
    return BlankMap(
        f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}",
        size.tolist(),
        (np.array(axes.get_position().extents) * np.tile(size, 2)).tolist(),
        np.array(axes.viewLim.extents).tolist(),
    )
