"""What every plotting job does: read finished tables, and write each figure or the reason that there is none."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import pandas as pd
from matplotlib.figure import Figure

from periodlab.core.files import atomic
from periodlab.core.job import Files
from periodlab.core.tables import NOT_APPLICABLE, read_table
from periodlab.report.style import GREY, new_figure


class NotApplicable(Exception):
    """The tables cannot support this figure. The message is the reason."""


@dataclass(frozen=True)
class Tables:
    """The CSV files that a rule hands to a plotting job, each found by its name."""

    files: Files

    def read(self, name: str) -> pd.DataFrame:
        return read_table(self.files.named(name))

    def results(self, name: str, needed: str, where: str = "") -> pd.DataFrame:
        """The rows that have a value in `needed` and meet `where`. With none, raises the table's own reason."""
        table = self.read(name)
        rows = table.query(where) if where else table
        if needed in rows and len(rows := rows.dropna(subset=needed)):
            return rows
        notes = [str(note) for note in table.get("note", [])]
        void = notes and all(note.startswith(NOT_APPLICABLE) for note in notes)
        raise NotApplicable(notes[0].removeprefix(NOT_APPLICABLE) if void else f"{name}.csv has no results to draw")

    def plot(self, functions: Iterable[Callable[[Self], Figure]], figures: Files) -> None:
        """Write the figure of each `plot_NAME` to those of `figures` that are named NAME."""
        for function in functions:
            try:
                figure, reason = function(self), ""
            except NotApplicable as error:
                figure, reason = new_figure(1.0, down=0)[0], str(error)
                figure.text(0.5, 0.5, f"Not applicable: {reason}", ha="center", va="center", color=GREY, wrap=True)
            # The report reads the reason from the PNG. With no date in the PDF, the same tables give the same bytes.
            png, pdf = {"Not applicable": json.dumps(reason)}, {"CreationDate": None}
            for path in figures.all_named(function.__name__.removeprefix("plot_")):
                with atomic(path) as scratch:
                    figure.savefig(scratch, dpi=300, metadata=png if path.suffix == ".png" else pdf)
