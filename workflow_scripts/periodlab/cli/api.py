"""periodlab in a notebook. Each function runs `periodlab score` and reads what it wrote, so the two always agree."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from periodlab.core.errors import UserError
from periodlab.core.tables import read_table, unescape
from periodlab.layout import import_path

__all__ = ["UserError", "compare", "concordance", "features", "score", "table"]

Location = str | os.PathLike[str]
Texts = Location | Iterable[Location] | pd.DataFrame

# One short line that does not end as a sentence does. A model's "I cannot help." is prose, though too short.
_LIKE_A_PATH = re.compile(r"[^\n]{0,399}[^\s.!?…\"'”’*]\s*")
_ROW = "periodlab_row"


def score(texts: Texts, *, text: str = "", whole: bool = False, study: Location | None = None) -> pd.DataFrame:
    """A row of scores for each text, as `periodlab score --csv` writes them.

    `texts` is prose or a path, several of either, or a DataFrame whose column `text` holds the prose. `whole` counts
    every word of a long text, not a sample. `study` is the folder or config whose scale is used.
    """
    with _command(texts, text, whole, study, "csv") as run:
        return run.indexed(read_table(run.out))


def features(texts: Texts, *, text: str = "", whole: bool = False, study: Location | None = None) -> pd.DataFrame:
    """A row for each text, with the `tokens` that were read and a count of each feature in them."""
    with _command(texts, text, whole, study, "counts") as run:
        counts = read_table(run.out)
        return run.indexed(counts.astype(dict.fromkeys(counts.columns[1:], "Int64")))


def concordance(
    texts: Texts, feature: str, *, text: str = "", whole: bool = False, study: Location | None = None
) -> pd.DataFrame:
    """A row for each time that a feature, such as "upon" or "passives", was counted: its place, line and sentence."""
    with _command(texts, text, whole, study, "csv", f"--lines={feature}") as run:
        lines = pd.read_csv(run.out, dtype="str", keep_default_na=False).map(unescape).astype("str")
        lines = lines.assign(file=lines["file"].map(run.name), whole=lines["whole"] == "True")
        return lines.astype({"paragraph": int, "percent": int})


def compare(
    texts: Texts, by: str, *, pair: str = "", text: str = "", whole: bool = False, study: Location | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The ranking of the texts by a label, and the tests between each two of its values."""
    with _command(texts, text, whole, study, "csv", f"--by={by}", f"--pair={pair}") as run:
        return read_table(run.out.with_suffix(".ranking.csv")), read_table(run.out.with_suffix(".tests.csv"))


def table(name: str, results: Location = "results") -> pd.DataFrame:
    """One of the tables that a study has written, such as "period/scores"."""
    folder = Path(results).expanduser()
    if (file := folder / f"{name.removesuffix('.csv')}.csv").is_file():
        return read_table(file)
    if not (known := sorted(str(file.relative_to(folder).with_suffix("")) for file in folder.glob("*/*.csv"))):
        raise UserError(f"{folder} holds no results; run the study, or give its folder of results as `results`")
    raise UserError(f"{folder} has no table {name!r}; it has {', '.join(known)}")


class _Run:
    """Texts as paths for the command. Prose is saved in `scratch`, and is called "text 1" and so on by its place."""

    def __init__(self, texts: Any, scratch: Path) -> None:
        self.out, self._index = scratch / "out.csv", getattr(texts, "axes", [None])[0]
        self._saved = re.compile(re.escape(str(scratch)) + r"/(?:texts\.json:|\d+/0*)(\d+)(?:\.md)?")
        if isinstance(texts, pd.DataFrame):
            # The number keeps a row that is otherwise empty.
            rows = texts.assign(**{_ROW: range(len(texts))})
            rows.to_json(file := scratch / "texts.json", orient="records", date_format="iso", default_handler=str)
            self.paths = [file]
        elif isinstance(texts, dict | bytes) or not isinstance(texts, Iterable | os.PathLike):
            raise UserError(f"a {type(texts).__name__} cannot be scored; give prose, paths or a DataFrame")
        else:
            self.paths = list(_as_paths([texts] if isinstance(texts, str | os.PathLike) else texts, scratch))
        if not self.paths:
            raise UserError("there are no texts to score")

    def name(self, said: str) -> str:
        return self._saved.sub(r"text \1", said).replace(str(self.out.with_name("texts.json")), "the table")

    def indexed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With the index of the Series or DataFrame that was given, so that the two can be joined."""
        rows = rows.drop(columns=_ROW, errors="ignore").assign(file=rows["file"].astype("str").map(self.name))
        return rows.set_axis(self._index) if self._index is not None and len(self._index) == len(rows) else rows


def _as_paths(texts: Iterable[Any], scratch: Path) -> Iterator[Path]:
    """Each run of prose becomes a folder, which keeps the order and the command short."""
    for run, (is_path, items) in enumerate(groupby(enumerate(texts, 1), lambda item: _is_path(item[1]))):
        if is_path:
            yield from (Path(item).expanduser() for _, item in items)
            continue
        (folder := scratch / str(run)).mkdir()
        for number, item in items:
            (folder / f"{number:09}.md").write_text(item if isinstance(item, str) else "", "utf-8", "replace")
        yield folder


def _is_path(item: object) -> bool:
    if not isinstance(item, str):
        if isinstance(item, os.PathLike) or pd.isna(item) is True:
            return isinstance(item, os.PathLike)
        raise UserError(f"a {type(item).__name__} cannot be scored; give each text as prose or as a path")
    # Unlike pathlib's, these take a string of any length.
    if os.path.exists(os.path.expanduser(item)):  # noqa: PTH110, PTH111
        return True
    if _LIKE_A_PATH.fullmatch(item):
        raise UserError(f"{item!r} is neither a file nor prose; check the path, or give short texts in a DataFrame")
    return False


@contextmanager
def _command(texts: Texts, text: str, whole: bool, study: Location | None, output: str, *more: str) -> Iterator[_Run]:
    options = [f"--text={text}", *["--whole"] * whole, *more]
    if study is not None:
        place = Path(study).expanduser().absolute()
        options += [f"--directory={place.parent}", f"--configfile={place}"] if place.is_file() else ["-d", str(place)]
    with TemporaryDirectory() as scratch:
        run = _Run(texts, Path(scratch))
        command = [sys.executable, "-m", "periodlab", "score", *options, f"--{output}={run.out}", "--"]
        command += map(str, run.paths)
        search = os.pathsep.join(filter(None, [str(import_path()), os.environ.get("PYTHONPATH")]))
        environment = os.environ | {"PYTHONPATH": search, "PYTHONSAFEPATH": "1", "PYTHONUTF8": "1"}
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, encoding="utf-8"
        ) as process:
            try:
                error = _relay(map(run.name, process.stderr or ()))
            except KeyboardInterrupt:
                process.terminate()
                raise
        if process.returncode:
            raise UserError(error) if error else RuntimeError(f"periodlab score ended with status {process.returncode}")
        yield run


def _relay(said: Iterator[str]) -> str:
    """Show progress as it comes, and return any error."""
    for line in said:
        if line.startswith("Error: "):
            return "".join([line.removeprefix("Error: "), *said]).strip().replace(f", {_ROW}", "")
        if line.strip():
            print(line, end="", file=sys.stderr)
    return ""
