"""The text layer of a PDF. It has only lines, so paragraphs are found from where those stand on the page."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise, takewhile
from pathlib import Path
from statistics import median, median_low
from typing import NamedTuple

import pypdfium2

from periodlab.core.errors import Excluded
from periodlab.core.limits import MAX_ARCHIVE_BYTES, MAX_CHARACTERS, MAX_PAGES, check_size
from periodlab.corpus.text.pages import PAGE_BREAK
from periodlab.corpus.text.paragraphs import ENDS_SENTENCE
from periodlab.corpus.text.removal import Removed

# PDFium puts one of these in place of a hyphen at the end of a line, and of the line break.
_HYPHENS = "\x02\ufffe"
_LINE = re.compile(rf"[^\s{_HYPHENS}][^\r\n{_HYPHENS}]*[{_HYPHENS}]?")
# Pages with less are pictures, with at most a library's stamp.
MIN_CHARACTERS_ON_PAGE = 50
_NOTE_MARK = re.compile(r"(?:\d{1,3}\.?|[*†‡]) ?[^\s\d*].{5}")


class _Line(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float
    height: float


def read(path: Path, removed: Removed) -> str:
    check_size(path.stat().st_size, MAX_ARCHIVE_BYTES, "bytes")
    pages, characters = [], 0
    with closing(pypdfium2.PdfDocument(path)) as document:
        check_size(len(document), MAX_PAGES, "pages")
        for page in document:
            with closing(page), closing(page.get_textpage()) as layer:
                check_size(characters := characters + layer.count_chars(), MAX_CHARACTERS, "characters")
                columns = (_without_footnotes(column, removed) for column in _columns(_lines(layer)))
                pages.append("\n".join(line for column in columns for line in _with_blank_lines(column)))
    blank = sum(len(page) < MIN_CHARACTERS_ON_PAGE for page in pages)
    if not characters or blank > max(2, 0.6 * len(pages)):
        raise Excluded(f"unreadable: {blank} of its {len(pages)} pages are pictures without text; run OCR on it first")
    return f"\n{PAGE_BREAK}\n".join(["", *pages, ""])


def _lines(layer: pypdfium2.PdfTextPage) -> Iterator[_Line]:
    def box(offset: int) -> tuple[float, ...]:
        index = pypdfium2.raw.FPDFText_GetCharIndexFromTextIndex(layer, offset)
        return tuple(layer.get_charbox(min(max(index, 0), layer.count_chars() - 1), loose=True))

    for match in _LINE.finditer(layer.get_text_range()):
        text = match[0].rstrip()
        (left, bottom, _, top), (_, _, right, _) = box(match.start()), box(match.start() + len(text) - 1)
        yield _Line(text[:-1] + "-" if text[-1] in _HYPHENS else text, left, right, bottom, top - bottom)


def _columns(lines: Iterator[_Line]) -> list[list[_Line]]:
    """A column starts where the text jumps up the page."""
    columns: list[list[_Line]] = []
    for line in lines:
        if not columns or line.bottom > columns[-1][-1].bottom + 3 * line.height:
            columns.append([])
        columns[-1].append(line)
    return columns


def _without_footnotes(lines: list[_Line], removed: Removed) -> list[_Line]:
    """They open with a mark, and all from there to the foot is in smaller type."""
    small = 0.93 * median(line.height for line in lines[: len(lines) // 2 + 1])
    # The very last line may be the page's number, in any type.
    end = len(lines) - (len(lines[-1].text) < 5)
    foot = list(takewhile(lambda index: lines[index].height < small, reversed(range(end))))
    start = min((index for index in foot if _NOTE_MARK.match(lines[index].text)), default=end)
    removed.add("notes", "\n".join(line.text for line in lines[start:end]))
    return lines[:start] + lines[end:]


def _with_blank_lines(lines: list[_Line]) -> Iterator[str]:
    """A paragraph starts below a gap, at an indent, or after a sentence that ends well short of the margin."""
    if not lines:
        return
    size = median(line.height for line in lines)
    full = sorted(lines, key=lambda line: line.left - line.right)[: max(3, len(lines) // 4)]
    left, right = min(line.left for line in full), median_low(line.right for line in full)
    drops = sorted(drop for above, below in pairwise(lines) if (drop := above.bottom - below.bottom) > size / 2)
    spacing = median_low(drops[: len(drops) // 2 + 1]) if drops else size
    for above, line in zip([None, *lines], lines, strict=False):
        indented = line.left > left + size / 2
        if above is None:
            starts = indented
        else:
            room = right - above.right > 2 * size + size / 2 * len(line.text.partition(" ")[0])
            ended = ENDS_SENTENCE.search(above.text[-20:])
            gap = above.bottom - line.bottom > 1.25 * spacing
            # All the lines of a quoted letter or a poem are indented.
            starts = gap or bool(indented and (ended or line.left > above.left + size / 2)) or bool(ended and room)
        # The indent tells, once a running head is gone, whether the page opens with a new paragraph.
        yield ("\n" + " " * indented) * (starts and not line.text[0].islower()) + line.text
