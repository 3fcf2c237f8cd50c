"""The job behind `score --show`: prints the prose that is measured, so that users can see what cleaning did."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from periodlab.config.features import Sample
from periodlab.core.errors import Excluded, UserError
from periodlab.core.job import run_job
from periodlab.corpus.listing.named import named_texts
from periodlab.corpus.manifest import Text
from periodlab.corpus.readers import read_document
from periodlab.corpus.sample import Prose, measured_prose, sample_document
from periodlab.corpus.text.removal import itemised

Part = Literal["measured", "whole", "removed"]


def show(paths: list[Path], text: str, sample: Sample, part: Part) -> None:
    """Only the prose goes to standard output. What is said about it goes to standard error."""
    with TemporaryDirectory() as scratch:
        texts = named_texts(paths, text, Path(scratch))
        shown = [_show(one, sample, part, titled=len(texts) > 1) for one in texts]
    if not any(shown):
        raise UserError("no file could be read")


def _show(text: Text, sample: Sample, part: Part, titled: bool) -> bool:
    try:
        if text.excluded:
            raise Excluded(text.excluded)
        document = read_document(text.file)
    except Excluded as reason:
        print(f"{text.id}: left out: {reason}", file=sys.stderr)
        return False
    if part == "removed":
        shown = "\n".join(f"[{kind}] {' '.join(piece.split())}" for kind, piece in document.removed.pieces)
    else:
        shown = Prose(document).text if part == "whole" else measured_prose(document, sample)
    # Removed text has not been normalised, so it may still hold a terminal's control characters.
    shown = "".join(letter for letter in shown if letter.isprintable() or letter == "\n")
    print(f"==> {text.id} <==\n{shown}\n" if titled else shown, flush=True)
    try:
        sampled = sample_document(document, sample)
        measured = sum(block.words for block in sampled.blocks)
        fate = f"all {measured:,} words are measured"
        if not sampled.whole:
            fate = f"a sample of {measured:,} of its {sampled.words:,} words is measured (--whole shows them all)"
    except Excluded as reason:
        fate = f"gets no score: {reason}"
    print(f"{text.id}: {fate}. Words removed: {itemised(document.removed.words()) or 'none'}", file=sys.stderr)
    return True


@contextmanager
def until_pipe_closes() -> Iterator[None]:
    """End quietly once a pager or `head` has seen enough."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


if __name__ == "__main__":
    with until_pipe_closes():
        run_job(show)
