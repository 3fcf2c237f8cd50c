"""The page that `score --html` writes."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from periodlab.core.files import write_text
from periodlab.grammar.concordance import Line
from periodlab.grammar.dating.model import Dating
from periodlab.layout import RESOURCES
from periodlab.report.phrases import counted, decimal, p_value
from periodlab.scoring import shading, terminal, wording
from periodlab.scoring.blank_map import blank_maps
from periodlab.scoring.reading import MOST_READ, Lines, Reading
from periodlab.scoring.scored import Scored, highest_first
from periodlab.stats.scale import Scale

if TYPE_CHECKING:
    from periodlab.studies.period.compare.ranking import Ranking

# The positions at which the shade changes.
SHADES = (0.2, 0.4, 0.6, 0.8)
MOST_LINES = 100
# A smaller step, though beyond chance, is no more than a change of scene.
_NOTABLE_STEP, _MOST_STEPS = 0.4, 6
_CELLS_IN_STRIP = 120


@dataclass(frozen=True)
class Page:
    scale: Scale
    dating: Dating
    scored: Sequence[Scored]
    readings: Sequence[Reading]
    # The lines that the user asked for, by the text's id.
    asked: dict[str, Lines]
    ranking: "Ranking | None"
    pairing: str
    lexicon: Path | None
    lines_file: str

    def write(self, path: Path, maps: Path) -> None:
        """`maps` is a folder in which drawings may be kept."""
        templates = Environment(
            loader=FileSystemLoader(RESOURCES / "report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters |= {"decimal": decimal, "counted": counted, "italics": _italics, "spread": _spread}
        templates.globals |= {"terminal": terminal, "wording": wording, "p_value": p_value}
        templates.globals |= {"paragraphs": paragraphs, "steps": steps, "strip": strip, "axis": axis}
        templates.globals |= {"SHADES": SHADES, "WINDOW": shading.WINDOW_WORDS, "MOST_READ": MOST_READ}
        kept, names = highest_first(self.scored), terminal.short_names(self.scored)[1]
        few = kept if len(kept) <= MOST_READ and not self.ranking else []
        facts = vars(self) | {"kept": kept, "names": names, "asked": self._asked(names)}
        facts |= {"numbered": {one.text.id: number for number, one in enumerate(few, 1)}}
        facts |= {"own_list": self.lexicon != RESOURCES / "anachronisms.txt"}
        write_text(path, templates.get_template("score.html").render(facts | self._map(maps)))

    def _asked(self, names: dict[str, str]) -> Lines:
        """Each feature's lines from all the texts, which are named if they are several."""
        together: dict[str, list[Line]] = {}
        for text, found in self.asked.items():
            name = f"{names[text]}, " * (len(names) > 1)
            for feature, lines in found.items():
                places = (line.place._replace(heading=(name + line.place.heading).rstrip(", ")) for line in lines)
                together.setdefault(feature, []).extend(map(lambda line, at: line._replace(place=at), lines, places))
        return together

    def _map(self, folder: Path) -> dict[str, Any]:
        if self.ranking:
            from periodlab.scoring.comparison import group_map

            return {"picture": Markup(group_map(self.ranking, self.dating)), "maps": [], "dated": []}
        dated = [one for one in self.scored if one.cells.get("year") and one.cells["strangeness_ratio"]]
        points = [(one.cells["year"], one.cells["strangeness_ratio"]) for one in dated]
        return {"picture": "", "maps": blank_maps(points, self.dating, folder) if dated else [], "dated": dated}


def axis(groups: Sequence[dict[str, Any]]) -> Callable[[float], str]:
    """How far across the ranking's chart a position lies. It takes in both ends of the scale, but no vast interval."""
    positions = [0, 1, *(group["position"] for group in groups)]
    ends = [0, 1, *(group[name] for group in groups for name in ("position", "position_low", "position_high"))]
    span = [max(np.nanmin(ends), min(positions) - 0.5), min(np.nanmax(ends), max(positions) + 0.5)]
    return lambda position: f"{np.interp(position, span, [4, 96]):.1f}%"


def paragraphs(reading: Reading) -> Iterator[dict[str, Any]]:
    """What is shown of each paragraph: its first excerpt, and each passage's number, words, position and shade."""
    positions = reading.shading.positions
    numbers = np.cumsum([excerpt.opens_paragraph for excerpt in reading.excerpts]).tolist()
    texts, shades = (excerpt.text for excerpt in reading.excerpts), np.digitize(positions, SHADES).tolist()
    passages = zip(range(len(numbers)), texts, positions.tolist(), shades, strict=True)
    for _, run in groupby(passages, lambda passage: numbers[passage[0]]):
        yield {"passages": (parts := list(run)), "opening": reading.excerpts[parts[0][0]]}


def strip(reading: Reading) -> list[tuple[int, int]]:
    """The whole length in equal cells, each with its passage and that passage's shade."""
    ends = np.cumsum([len(excerpt.text) for excerpt in reading.excerpts])
    passages = np.searchsorted(ends, (np.arange(_CELLS_IN_STRIP) + 0.5) / _CELLS_IN_STRIP * ends[-1])
    return list(zip(passages.tolist(), np.digitize(reading.shading.positions[passages], SHADES).tolist(), strict=True))


def steps(reading: Reading) -> list[tuple[shading.Stretch, shading.Stretch]]:
    """The stretches on either side of the largest changes, in reading order."""

    def size(pair: tuple[shading.Stretch, shading.Stretch]) -> float:
        """Beyond either end of the scale, a change leaves the prose on that side."""
        return float(np.ptp(np.clip([stretch.position for stretch in pair], 0, 1)))

    largest = sorted(pairwise(reading.shading.stretches), key=size, reverse=True)[:_MOST_STEPS]
    return sorted(pair for pair in largest if size(pair) >= _NOTABLE_STEP)


def _spread(lines: Sequence[Line]) -> list[Line]:
    """As many as a page can bear, from end to end of the text."""
    return [lines[at] for at in np.linspace(0, len(lines) - 1, min(len(lines), MOST_LINES)).round().astype(int)]


def _italics(sentence: str) -> Markup:
    return Markup(re.sub(r"\*([^\s*]+)\*", r"<i>\1</i>", str(escape(sentence))))
