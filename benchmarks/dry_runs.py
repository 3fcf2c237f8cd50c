"""A dry run of each preset, with as many books as its source had."""

import csv
from pathlib import Path

from benchmarks.result import Result
from benchmarks.timing import RUN, time_command
from periodlab.layout import RESOURCES

BUDGET_SECONDS = 10
PRESETS = RESOURCES / "presets"


def run(workdir: Path) -> list[Result]:
    # A study's own `resources/` comes before the shipped one, so these replace the presets' few example books.
    own = workdir / "resources/presets"
    _list_books(own / "example_pg19/train", own / "example_pg19/metadata.csv", 1200, header=False)
    _list_books(own / "example_books", own / "example_metadata.csv", 2754, header=True)
    # The first call may have to install Snakemake.
    time_command(RUN, "help", cwd=workdir)
    return [
        Result(
            f"dry run of the {preset.stem} preset",
            time_command(RUN, "--dry-run", "--configfile", preset, cwd=workdir).seconds,
            BUDGET_SECONDS,
            "s",
            1,
        )
        for preset in sorted(PRESETS.glob("*.yaml"))
    ]


def _list_books(folder: Path, table: Path, count: int, header: bool) -> None:
    """Repeat the example table's rows under new ids, which are its first column, with a file for each."""
    example = PRESETS / Path(*table.parts[table.parts.index("presets") + 1 :])
    rows = list(csv.reader(example.read_text(encoding="utf-8").splitlines()))
    top, rows = rows[:header], rows[header:]
    folder.mkdir(parents=True)
    for number in range(count):
        (folder / f"{number}.txt").write_text(f"Book {number}.")
    suffix = Path(rows[0][0]).suffix
    with table.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([*top, *([f"{n}{suffix}", *rows[n % len(rows)][1:]] for n in range(count))])
