"""The files that `score` writes. Each opens in a way of its own, by which it is known and may be replaced."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from periodlab.core.errors import UserError

# What each kind is called, and how it opens.
_KINDS = {
    "scores": ("a table of scores", b"file,words,pas,"),
    "counts": ("a table of counts", b"file,words,tokens,"),
    "lines": ("a table of lines", b"file,feature,heading,paragraph,"),
    "ranking": ("a ranking", b"rank,label,texts,"),
    "tests": ("a table of tests", b"first,second,measure,"),
    "page": ("a page of scores", b"<!DOCTYPE html>\n<!-- periodlab score -->"),
}


@dataclass(frozen=True)
class Outputs:
    scores: Path | None = None
    counts: Path | None = None
    lines: Path | None = None
    ranking: Path | None = None
    tests: Path | None = None
    page: Path | None = None

    def files(self) -> dict[str, Path]:
        return {kind: path for kind, path in vars(self).items() if path}


def plan_outputs(
    inputs: Sequence[Path], csv: Path | None, html: Path | None, counts: Path | None, by: str, lines: Sequence[str]
) -> Outputs:
    """Every file that the options ask for, checked now so that no work is lost to a mistyped name."""
    for option, path, suffixes in (
        ("csv", csv, [".csv"]),
        ("counts", counts, [".csv"]),
        ("html", html, [".html", ".htm"]),
    ):
        if path and (path.is_dir() or path.suffix.lower() not in suffixes):
            raise UserError(f"{path} cannot be written; give --{option} a file name that ends in {suffixes[0]}")
    only_lines, beside = lines and not html, csv or html
    outputs = Outputs(
        scores=None if only_lines else csv,
        counts=counts,
        lines=csv if only_lines else html and html.with_suffix(".lines.csv"),
        ranking=beside.with_suffix(".ranking.csv") if by and beside else None,
        tests=beside.with_suffix(".tests.csv") if by and beside else None,
        page=html,
    )
    files = outputs.files()
    if len({path.resolve() for path in files.values()}) < len(files):
        raise UserError("two of the files to be written have one name; give each option its own")
    for kind, path in files.items():
        if path.exists() and any(map(path.samefile, inputs)):
            raise UserError(f"{path} is an input, which is never overwritten; give the output another name")
        if path.exists() and not is_ours(path, kind):
            raise UserError(f"{path} exists and is not {_KINDS[kind][0]}; give the output another name")
        nearest = next(parent for parent in path.absolute().parents if parent.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise UserError(f"{path} cannot be written; give a file in a folder that you may write to")
    return outputs


def is_ours(path: Path, *kinds: str) -> bool:
    """Whether `score` wrote the file, as one of these kinds or else as any."""
    with suppress(OSError), path.open("rb") as stream:
        return stream.read(100).startswith(tuple(_KINDS[kind][1] for kind in kinds or _KINDS))
    return False
