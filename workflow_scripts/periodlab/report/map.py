"""The map: how old a text's grammar is against how strange, with real novels as the backdrop."""

import base64
import html
import io
import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator, NullLocator

from periodlab.layout import RESOURCES
from periodlab.report.labels import Label, Margin, write_labels
from periodlab.report.style import BACKDROP, GREY, GROUP, PAGE_WIDTH
from periodlab.stats.arrays import Flags, Floats

# The width of the version for phones, in inches, and of the widest screen that is given it, in pixels.
NARROW_WIDTH, NARROW_SCREEN = 3.7, 560
MAX_NAMED_GROUPS = 30
# Among more marks than this, a name may cover those that have none.
_MAX_KEPT_CLEAR = 150
# Models crowd together at the present day. If this many named marks lie so near the right edge, they are listed there.
_CROWD, _EDGE = 8, 0.17
LIMIT = "95% of real novels lie below this line"
_LANDMARKS = RESOURCES / "report/landmarks.txt"
_PAPER, _NOVELS = "#F1F5F8", "#46708F"
_TICKS = np.array([0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 4, 6, 10, 20, 50, 100])
_COORDINATES = ["year", "strangeness_ratio"]

Rank = Literal["main", "plain", "minor"]
# The diameter of a mark, and the size of its name.
_SIZES: dict[Rank, tuple[float, float]] = {"main": (8.0, 9.0), "plain": (5.5, 7.5), "minor": (3.8, 6.8)}


@dataclass(frozen=True)
class Place:
    """A text, or the mean of several. One with no `label` is only a mark."""

    label: str
    year: float
    strangeness_ratio: float
    # Intervals.
    years: tuple[float, float] = (np.nan, np.nan)
    ratios: tuple[float, float] = (np.nan, np.nan)
    colour: str = GROUP
    rank: Rank = "plain"
    # What the key calls marks of this colour.
    key: str = ""
    # The year and strangeness of each text behind a mean.
    texts: Sequence[Sequence[float]] = ()

    @property
    def at(self) -> tuple[float, float]:
        return self.year, self.strangeness_ratio

    @property
    def known(self) -> bool:
        return bool(np.isfinite(self.year) and self.strangeness_ratio > 0)


@dataclass(frozen=True)
class Arrow:
    """From a control to its condition, whose colour and rank it takes. It is dashed unless the move is `clear`."""

    start: Place
    end: Place
    clear: bool = True


@dataclass(frozen=True)
class Map:
    # A row for each real novel: `title`, `year`, `strangeness_ratio` and, if known, `published`.
    backdrop: pd.DataFrame
    places: Sequence[Place]
    # Their ends are drawn too, and need not be among `places`.
    arrows: Sequence[Arrow] = field(default_factory=list)

    def draw(self, narrow: bool = False) -> Figure:
        arrows = [arrow for arrow in self.arrows if arrow.start.known and arrow.end.known]
        ends = {id(place): place for arrow in arrows for place in (arrow.end, arrow.start)}
        places = [place for place in (ends | {id(place): place for place in self.places}).values() if place.known]
        places.sort(key=lambda place: list(_SIZES).index(place.rank))
        novels = self.backdrop.dropna(subset=_COORDINATES)
        named = min(sum(bool(place.label) for place in places) / MAX_NAMED_GROUPS, 1)
        size = (NARROW_WIDTH, 4.2 + 1.7 * named) if narrow else (PAGE_WIDTH, 4.2 + 0.8 * named)
        figure = Figure(figsize=size, layout="constrained")
        FigureCanvasAgg(figure)
        axes = figure.subplots()

        crowd = _frame(axes, novels, places, narrow)
        axes.plot(*novels[_COORDINATES].to_numpy(float).T, "o", color=BACKDROP, ms=2.4 if narrow else 3.2, mew=0)
        _marks(axes, places)
        margin = Margin(axes, [_label(place, narrow) for place in crowd])
        others = [replace(place, label="") if place in crowd else place for place in places]
        labels = [_label(place, narrow) for place in others if place.label or len(places) <= _MAX_KEPT_CLEAR]
        busy = [np.linspace(arrow.start.at, arrow.end.at, 30) for arrow in arrows] + [[label.at] for label in labels]
        free = novels[_clear_of(axes, novels[_COORDINATES].to_numpy(float), np.vstack([np.empty((0, 2)), *busy]))]
        labels += [_landmark(axes, novel, narrow) for novel in landmarks(free, 3 if narrow else 6)]
        for arrow in arrows:
            _arrow(axes, arrow)
        _key(figure, places, arrows, narrow)

        figure.draw_without_rendering()
        figure.set_layout_engine("none")
        margin.arrange()
        lines = np.array([[arrow.start.at, arrow.end.at] for arrow in arrows] + [[(x, 1) for x in axes.get_xlim()]])
        dots = np.vstack([novels[_COORDINATES].to_numpy(float), *(np.reshape(one.texts, (-1, 2)) for one in places)])
        write_labels(axes, labels, lines, dots)
        return figure

    def html(self, alt: str) -> str:
        """A picture for a page, which needs no file. A phone is given the narrow version."""

        def source(narrow: bool) -> str:
            self.draw(narrow).savefig(image := io.BytesIO(), format="png", dpi=250)
            return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"

        phone = f'<source media="screen and (max-width: {NARROW_SCREEN}px)" srcset="{source(True)}">'
        return f'<picture>{phone}<img src="{source(False)}" alt="{html.escape(alt)}"></picture>'


def group_places(groups: pd.DataFrame, label: Callable[[str], str] = str, colour: str = GROUP) -> list[Place]:
    """From a ranking's groups. Of very many, only the first and the last are named and given their intervals."""
    places, half = [], MAX_NAMED_GROUPS // 2
    rank: Rank = "main" if len(groups) <= 6 else "plain" if len(groups) <= 12 else "minor"
    for index, row in enumerate(groups.to_dict("records")):
        name, *limits = label(row["label"]), *((row[f"{x}_low"], row[f"{x}_high"]) for x in _COORDINATES)
        if half <= index < len(groups) - half:
            name, limits = "", [(np.nan, np.nan)] * 2
        places.append(Place(name, row["year"], row["strangeness_ratio"], limits[0], limits[1], colour, rank))
    return places


def landmarks(novels: pd.DataFrame, count: int) -> list[dict[str, object]]:
    """The best-known novels that the backdrop has, no two of them close in time."""
    titles = novels["title"].fillna("").map(_letters).astype("str")
    apart = (novels["year"].max() - novels["year"].min()) / (1.7 * count)
    found: list[tuple[float, dict[str, object]]] = []
    for title in _LANDMARKS.read_text(encoding="utf-8").splitlines()[1:]:
        for novel in novels[titles.str.contains(f" {_letters(title).strip()} ", regex=False)].to_dict("records")[:1]:
            if all(abs(novel["year"] - year) > apart for year, _ in found):
                date = f" ({novel['published']:.0f})" if pd.notna(novel.get("published")) else ""
                found.append((novel["year"], {"text": title + date, "at": (novel["year"], novel["strangeness_ratio"])}))
    return [novel for _, novel in found[:count]]


def _letters(title: str) -> str:
    return f" {' '.join(re.findall(r'[a-z]+', title.casefold()))} "


def _clear_of(axes: Axes, points: Floats, busy: Floats) -> Flags:
    """Which points have room for a name, away from the study's own marks and arrows."""
    own, other = ((axes.transScale + axes.transLimits).transform(some) for some in (points, busy))
    return np.asarray((np.abs(own[:, None] - other) > [0.09, 0.06]).any(axis=2).all(axis=1))


def _frame(axes: Axes, novels: pd.DataFrame, places: Sequence[Place], narrow: bool) -> list[Place]:
    """Set the axes, and return the places that are to be listed in the margin.

    Intervals and single texts may run off the edge, so that one of them cannot squeeze the rest into a corner.
    """
    spans = novels[_COORDINATES].astype(float).quantile([0.002, 0.998]).dropna().to_numpy()
    years, ratios = np.vstack([spans, *(place.at for place in places)]).T
    room = max(float(np.ptp(years)), 100.0)
    crowd = [
        place for place in places if place.label and place.rank != "main" and place.year > years.max() - _EDGE * room
    ]
    crowd = crowd if len(crowd) >= _CROWD else []
    axes.set_xlim(years.min() - 0.03 * room, years.max() + (0.11 if crowd and narrow else 0.07) * room)
    low, high = min(float(ratios.min()), 0.8), max(float(ratios.max()), 1.25)
    axes.set(yscale="log", ylim=(low * (low / high) ** 0.04, high * (high / low) ** 0.08))
    ticks = _TICKS[(axes.get_ylim()[0] < _TICKS) & (axes.get_ylim()[1] > _TICKS)]
    ticks = ticks if high < 3 else ticks[~np.isin(ticks, (1.25, 2.5))]
    axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.yaxis.set_minor_locator(NullLocator())
    dates = MaxNLocator(4 if narrow else 8, steps=[1, 5, 10], integer=True).tick_values(*axes.get_xlim())
    axes.set_xticks([date for date in dates if axes.get_xlim()[0] <= date <= years.max()])
    axes.tick_params(length=0, labelsize=8.5, labelcolor=GREY)
    axes.spines[:].set_visible(False)
    axes.grid(axis="x", color="#DFE5EA", lw=0.6)
    axes.set_axisbelow(True)
    axes.axhspan(axes.get_ylim()[0], 1, color=_PAPER, lw=0, zorder=0)
    axes.axhline(1, color=_NOVELS, lw=0.8, zorder=1)
    left: dict[str, Any] = {"xycoords": axes.get_yaxis_transform(), "textcoords": "offset points"}
    limit = textwrap.fill(LIMIT, 20 if narrow else 60)
    axes.annotate(limit, (0, 1), (2, 3), color=_NOVELS, size=7 if narrow else 8, path_effects=_halo("white"), **left)
    across = "How old: the year that the grammar resembles"
    axes.set_xlabel(across, size=9, labelpad=6, loc="left" if narrow else "center")
    axes.set_title("↑ How strange: the distance from real novels", loc="left", size=9)
    return crowd


def _halo(colour: str) -> list[withStroke]:
    return [withStroke(linewidth=2, foreground=colour, alpha=0.9)]


def _marks(axes: Axes, places: Sequence[Place]) -> None:
    faint = sum(np.isfinite(place.years).all() for place in places) > 6
    for depth, (rank, (diameter, _)) in enumerate(_SIZES.items()):
        for colour in dict.fromkeys(place.colour for place in places if place.rank == rank):
            own = [place for place in places if (place.rank, place.colour) == (rank, colour)]
            years, ratios = np.transpose([place.at for place in own])
            texts = np.vstack([np.reshape(place.texts, (-1, 2)) for place in own])
            axes.plot(*texts.T, "o", color=colour, ms=3, mew=0, alpha=0.4)
            whisker: dict[str, Any] = {"color": colour, "lw": 0.7 if faint else 1.3, "alpha": 0.22 if faint else 0.6}
            axes.hlines(ratios, *np.transpose([place.years for place in own]), **whisker)
            axes.vlines(years, *np.transpose([place.ratios for place in own]).clip(0.01), **whisker)
            axes.plot(years, ratios, "o", color=colour, ms=diameter + 0.7, mec="white", mew=0.7, zorder=5.5 - depth)


def _label(place: Place, narrow: bool) -> Label:
    diameter, size = _SIZES[place.rank]
    lines = [
        line if len(line) <= (22 if narrow else 27) else textwrap.fill(line, 22, max_lines=2, placeholder="…")
        for line in place.label.split("\n")
    ]
    style = {
        "color": place.colour,
        "size": size * (0.93 if narrow else 1),
        "weight": "bold" if place.rank == "main" else "normal",
    }
    style |= {"path_effects": _halo("white"), "linespacing": 1.05, "multialignment": "left"}
    return Label("\n".join(lines), place.at, diameter / 2 + 0.4, style)


def _landmark(axes: Axes, novel: dict[str, object], narrow: bool) -> Label:
    x, y = np.asarray(novel["at"], float)
    axes.plot(x, y, "o", color=_NOVELS, ms=3.8, mew=0, zorder=3)
    style = {"color": "#2B4D66", "size": 6.8 if narrow else 7.3, "style": "italic", "family": "serif"}
    text = textwrap.fill(str(novel["text"]), 20 if narrow else 60)
    return Label(text, (x, y), 2.3, style | {"path_effects": _halo(_PAPER)})


def _arrow(axes: Axes, arrow: Arrow) -> None:
    main, gaps = arrow.end.rank == "main", [_SIZES[place.rank][0] / 2 + 1 for place in (arrow.start, arrow.end)]
    look: dict[str, Any] = {
        "color": arrow.end.colour,
        "lw": 2.0 if main else 0.9,
        "ls": "-" if arrow.clear else (0, (2, 1.6)),
    }
    look |= {"arrowstyle": "-|>", "mutation_scale": 13 if main else 8, "shrinkA": gaps[0], "shrinkB": gaps[1]}
    axes.add_artist(FancyArrowPatch(arrow.start.at, arrow.end.at, zorder=4.8 if main else 3, **look))


def _key(figure: Figure, places: Sequence[Place], arrows: Sequence[Arrow], narrow: bool) -> None:
    colours = {"A real novel": BACKDROP} | {place.key: place.colour for place in places if place.key}
    key = {name: Line2D([], [], ls="", marker="o", ms=5, mew=0, color=colour) for name, colour in colours.items()}
    if not all(arrow.clear for arrow in arrows):
        key["No clear move"] = Line2D([], [], color=GREY, lw=0.9, ls=(0, (2, 1.6)))
    if any(np.isfinite(place.years).all() for place in places):
        key["Margin of error"] = Line2D([], [], color=GREY, lw=1, alpha=0.6)
    names, columns = (
        [textwrap.fill(name, 15 if narrow else 22) for name in key],
        3 if narrow else 5 if len(key) <= 5 else 4,
    )
    spacing: dict[str, Any] = {"handletextpad": 0.3, "handlelength": 1.4, "columnspacing": 1.2}
    figure.legend(
        key.values(), names, loc="outside lower center", ncols=columns, fontsize=7.5 if narrow else 8, **spacing
    )
