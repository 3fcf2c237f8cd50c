"""What `score` prints. On a terminal it keeps to the width; in a pipe, no name is cut."""

import os
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from periodlab.corpus.text import removal
from periodlab.corpus.text.repetition import LOOPING
from periodlab.grammar.concordance import Line
from periodlab.grammar.dating.model import Dating
from periodlab.report.phrases import counted
from periodlab.scoring.scored import Scored, highest_first
from periodlab.scoring.verdict import Verdict, flagged, flags, legend
from periodlab.scoring.wording import illustration
from periodlab.stats.scale import Scale

if TYPE_CHECKING:
    from periodlab.studies.period.compare.ranking import Ranking

MOST_ROWS, MOST_NOTES = 500, 10
_WIDEST_PROSE, _PIPE = 100, 1_000


def verdict_lines(name: str, verdict: Verdict) -> Iterator[str]:
    yield f"{_printable(name)}: {verdict.size}\n"
    yield from map(wrapped, verdict.findings)
    yield from ("\n" + wrapped(f"Note: {caution}") for caution in verdict.cautions)
    for title, reasons in verdict.reasons.items():
        yield f"\n{title}:"
        yield from (wrapped(reason.said + illustration(reason.feature), "  ") for reason in reasons)


def table_lines(scored: Sequence[Scored], scale: Scale) -> Iterator[str]:
    kept, (folder, names) = highest_first(scored), short_names(scored)
    yield (
        wrapped(f"{counted(len(kept), 'text')}{folder and f' in {folder}'}, the highest position first. {key(scale)}")
        + "\n"
    )
    rows = [[names[one.text.id], *text_figures(one.cells)] for one in kept[:MOST_ROWS]]
    header = ["file", "words", "year", "year's range", "position", "strange", "repeats"]
    for row in (header, *rows) if _width() < _WIDEST_PROSE else ():
        del row[3]  # The names need its room.
    yield from _columns(header, rows)
    if len(kept) > MOST_ROWS:
        yield f"and {len(kept) - MOST_ROWS:,} more, which --csv has"
    if len(kept) > MOST_NOTES:
        highest, *_, lowest = (names[one.text.id] for one in kept)
        yield "\n" + wrapped(f"The highest position is that of {highest}, and the lowest that of {lowest}.")


def ranking_lines(ranking: "Ranking", pairing: str, scale: Scale, dating: Dating) -> Iterator[str]:
    yield from (wrapped(line) for topic in ranking.topics(scale.period_label, scale.modern_label) for line in topic)
    yield ""
    groups = ranking.groups.to_dict("records")
    rows = [[f"{row['rank']:>{len(str(len(groups)))}} {row['label']}", *group_figures(row)] for row in groups]
    yield from _columns([ranking.by, "texts", "position (95% range)", "year", "strange", "looping"], rows[:MOST_ROWS])
    if len(rows) > MOST_ROWS:
        yield f"and {len(rows) - MOST_ROWS:,} more, which --csv has"
    yield ""
    yield from map(wrapped, ranking_key(pairing, dating))


def ranking_key(pairing: str, dating: Dating) -> list[str]:
    return [
        "Position: the measure of this ranking, and the one to cite.",
        f"Year: a separate estimate. It cannot pass {dating.years[-1]:.0f}, where the reference novels end, so it "
        "sorts modern texts poorly.",
        "Strange: 95% of human texts are under 1.",
        f"Looping: the texts in which over {LOOPING:.0%} of the words repeat earlier passages.",
        *filter(None, [pairing]),
    ]


def note_lines(scored: Sequence[Scored]) -> Iterator[str]:
    """They come last, where they are seen however long the table was."""
    for title, listed in notes(scored).items():
        yield f"\n{title}:"
        yield from (wrapped(f"{name}: {note}", "  ") for name, note in listed[:MOST_NOTES])
        if len(listed) > MOST_NOTES:
            yield f"  and {len(listed) - MOST_NOTES:,} more, which --csv has"


def notes(scored: Sequence[Scored]) -> dict[str, list[tuple[str, str]]]:
    """The texts that need a remark, by name, under a title for each kind."""
    names = short_names(scored)[1]
    lost = [(one, warning) for one in scored if (warning := removal.warning(one.cells))]
    kinds = {
        "Left out": [(one, one.excluded) for one in scored if one.excluded],
        "Cleaning took much from these (--show --removed prints it)": lost,
        "Read these before you trust their scores": [(one, "; ".join(flags(one.cells))) for one in flagged(scored)],
    }
    return {title: [(names[one.text.id], note) for one, note in listed] for title, listed in kinds.items() if listed}


def concordance_lines(lines: Sequence[Line]) -> Iterator[str]:
    """Under their headings, each with its paragraph's number and with its hit centred, in brackets."""
    side = max(15, (min(_width(), 150) - 14) // 2)
    for heading, run in groupby(lines, lambda line: line.place.heading):
        for number, line in enumerate(run):
            if heading and not number:
                yield wrapped(f"{heading} ({line.place.percent}%)", "  ")
            left = last_words(line.left, side)
            right, room = line.right, max(0, side + 6 - len(line.hit))
            right = right if len(right) <= room else right[: room + 1].rpartition(" ")[0]
            yield f"{'¶' + str(line.place.paragraph):>5} {left:>{side}}[{line.hit}]{right}"


def last_words(text: str, room: int) -> str:
    return text if len(text) <= room else "…" + text[-room:].split(" ", 1)[-1][1 - room :]


def key(scale: Scale) -> str:
    return (
        f"Year: the one that the grammar resembles. Position: {legend(scale)}. Ranges and margins are 95%. "
        "Strange: 95% of human texts are under 1. Repeats: the share of words in passages that came earlier."
    )


def text_figures(cells: dict[str, Any]) -> list[str]:
    year, ratio = cells["year"], cells["strangeness_ratio"]
    return [
        f"{cells['words']:,}",
        *(["-", "-"] if year is None else [f"{year:.0f}", f"{cells['year_low']:.0f}-{cells['year_high']:.0f}"]),
        f"{cells['position']:z.2f} ±{(cells['high'] - cells['low']) / 2:.2f}",
        "-" if ratio is None else f"{ratio:.2f}",
        f"{cells['repetition']:.0%}",
    ]


def group_figures(row: dict[Any, Any]) -> list[str]:
    position = f"{row['position']:z.2f} ({row['position_low']:z5.2f} to {row['position_high']:z5.2f})"
    cells = [
        f"{row['texts']:,}",
        position,
        f"{row['year']:.0f}",
        f"{row['strangeness_ratio']:.2f}",
        str(row["looping"]),
    ]
    return [cell.replace("nan", "  -") for cell in cells]


def short_names(scored: Sequence[Scored]) -> tuple[str, dict[str, str]]:
    """The folder that all the texts share, and each one's name within it, by its id."""
    shared = os.path.commonprefix([one.text.id for one in scored]) if scored[1:] else ""  # noqa: RUF071
    folder = shared[: shared.rfind("/") + 1]
    return _printable(folder), {one.text.id: _printable(one.text.id.removeprefix(folder)) for one in scored}


def wrapped(text: str, indent: str = "") -> str:
    width = min(_width(), _WIDEST_PROSE) if _width() < _PIPE else _PIPE
    cuts: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}
    return textwrap.fill(_printable(text), width, initial_indent=indent, subsequent_indent=2 * indent, **cuts)


def _columns(header: list[str], rows: list[list[str]]) -> Iterator[str]:
    """The first column gives way if the terminal is narrow, losing the middle of each name."""
    rows = [list(map(_printable, row)) for row in (header, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    first = min(first, max(16, _width() - sum(widths) - 2 * len(widths)))
    for name, *cells in rows:
        name = name if len(name) <= first else f"{name[: first // 2]}…{name[-((first - 1) // 2) :]}"
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, widths)])


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _width() -> int:
    return shutil.get_terminal_size((_PIPE, 0)).columns
