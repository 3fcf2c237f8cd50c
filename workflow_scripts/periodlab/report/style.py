"""One look for every figure: fit for print, and safe for colour-blind readers."""

import json
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from periodlab.core.files import atomic
from periodlab.core.job import Files

# Okabe and Ito's palette.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
GREY, LIGHT = "#666666", "#BBBBBB"
PAGE_WIDTH = 7.0

mpl.rcParams.update(
    {
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "pdf.fonttype": 42,
        # Users' names are text, even with dollar signs in them.
        "text.parse_math": False,
    }
)


def new_figure(height: float) -> Figure:
    return Figure(figsize=(PAGE_WIDTH, height), layout="constrained")


def not_applicable(reason: str) -> Figure:
    """Stands in for a figure that the data cannot support."""
    figure = new_figure(1.0)
    figure.set_label(reason)
    figure.text(0.5, 0.5, f"Not applicable: {reason}", ha="center", va="center", color=GREY, wrap=True)
    return figure


def save(figure: Figure, figures: Files, name: str) -> None:
    """Write the PNG and the PDF of this name, without dates, so that the same tables give the same bytes."""
    # The report gives a stand-in's reason as text.
    png = {"dpi": 300, "metadata": {"Not applicable": json.dumps(figure.get_label())}}
    options: dict[str, dict[str, Any]] = {".png": png, ".pdf": {"metadata": {"CreationDate": None}}}
    for path in figures.all_named(name):
        with atomic(path) as scratch:
            figure.savefig(scratch, **options[path.suffix])
