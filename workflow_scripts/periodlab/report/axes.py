"""What several figures draw on their axes."""

from matplotlib.axes import Axes

from periodlab.report.style import LIGHT


def mark_anchors(axes: Axes, vertical: bool = True) -> None:
    for anchor in (0, 1):
        (axes.axvline if vertical else axes.axhline)(anchor, color=LIGHT, lw=0.8, zorder=0)


def label_rows(axes: Axes, names: list[str]) -> None:
    """Rows from the top down, every other one shaded."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#F3F3F3", lw=0, zorder=-1)


def note_rows(axes: Axes, notes: list[str]) -> None:
    """A note for each row, in the right margin."""
    side = axes.secondary_yaxis("right")
    side.set_yticks(range(len(notes)), notes, fontsize=8)
    side.tick_params(length=0)
    side.spines["right"].set_visible(False)
