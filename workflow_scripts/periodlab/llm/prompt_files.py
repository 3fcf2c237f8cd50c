"""Premises and style instructions, read so that the way a file was saved never changes a request."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise
from pathlib import Path

from periodlab.core.decoding import decode
from periodlab.core.errors import Excluded, UserError
from periodlab.layout import locate

MAX_BYTES = 5_000_000
# A premise's number is its position, which must not reach a request.
_LIST_MARK = re.compile(r"^(?:\d+[.)]|[-*•]) ")


def read_lines(path: Path) -> list[str]:
    file = locate(path)
    if not file.is_file() or file.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is not a file of at most {MAX_BYTES // 10**6} MB; name a plain text file")
    try:
        text = decode(file.read_bytes())
    except Excluded as error:
        raise UserError(f"{path} is not plain text in one encoding; save it as a UTF-8 text file") from error
    return [" ".join(line.split()) for line in unicodedata.normalize("NFC", text).splitlines()]


def read_instruction(path: Path) -> str:
    if not (instruction := "\n".join(filter(None, read_lines(path)))):
        raise UserError(f"{path} is empty; write the instruction in it, or give the condition no prompts")
    return instruction


def read_premises(path: Path, count: int | None) -> list[str]:
    """The first `count` premises: one on each line that is not blank or a comment."""
    premises = [_LIST_MARK.sub("", line) for line in read_lines(path) if line and not line.startswith("#")]
    if not premises:
        raise UserError(f"{path} has no premises; write one on each line")
    if count and count > len(premises):
        raise UserError(f"{path} has only {len(premises)} premises; add more, or lower premise_count from {count}")
    premise, copies = Counter(premises).most_common(1)[0]
    if copies > 1:
        raise UserError(f"{path} repeats the premise {premise[:60]!r}; keep one, and set replicates for more novels")
    for before, line in pairwise(premises):
        if line[0].islower() and not before[0].islower() and before[-1] not in ".!?\"”'’":
            raise UserError(f"{path} breaks a premise before {line[:40]!r}; put each premise on one line")
    return premises[:count]
