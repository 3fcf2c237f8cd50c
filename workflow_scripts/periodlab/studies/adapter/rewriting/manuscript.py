"""A document taken apart into passages to rewrite and everything else, which is put back as it was."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Literal

from periodlab.config.rewriting import Rewriting
from periodlab.core import decoding as plain
from periodlab.core.limits import MAX_CHARACTERS, MAX_LINES, check_size
from periodlab.corpus.formats import FORMATS
from periodlab.corpus.readers import read_document
from periodlab.corpus.readers.markdown import FRONT_MATTER
from periodlab.corpus.text.document import Document
from periodlab.corpus.text.furniture import between_licences, without_credits
from periodlab.corpus.text.headings import outline
from periodlab.corpus.text.paragraphs import split_paragraphs
from periodlab.corpus.text.removal import Removed
from periodlab.llm.replies.cleaning import as_markdown
from periodlab.studies.adapter.rewriting import spans
from periodlab.studies.adapter.rewriting.candidates import Passage, count_words

# `converted` is plain text on its way into Markdown.
Markup = Literal["text", "markdown", "converted"]
Span = tuple[int, int]

_HARD_BREAK = re.compile(r"(?:\\| ?<br ?/?>)$")
_BLOCK_MARK = re.compile(r"^(?:\d+(?=[.)](?:\s|$))|(?=[#>=|]|[-+*](?:\s|$)|---|```|~~~|\[[^\]]*\]:))")
_NOTE_LABEL = re.compile(r"\[\^[^\[\]\s]+\]:\s+|\[[ xX]\]\s+")


@dataclass(frozen=True)
class Slot:
    original: str
    passage: Passage

    def filled(self, rewrite: str, markup: Markup, width: int) -> str:
        changed = rewrite != self.passage.text
        lines = rewrite.split("\n")
        if markup == "converted":
            return "  \n".join(map(as_markdown, lines))
        if not changed:
            return self.original
        if markup == "markdown":
            lines = [_BLOCK_MARK.sub(r"\g<0>\\", line) for line in lines]
        if self.passage.kind == "verse":
            frames = zip(_frames(self.original), lines, strict=True)
            return "\n".join(margin + line + ending for (margin, _, ending), line in frames)
        if markup == "text" and width and "\n" in self.original:
            return textwrap.fill(rewrite, width, break_long_words=False, break_on_hyphens=False)
        return lines[0]


@dataclass(frozen=True)
class Manuscript:
    pieces: list[str | Slot]
    markup: Markup
    # At which its prose is wrapped, or 0.
    width: int = 0

    @property
    def passages(self) -> list[Passage]:
        return [piece.passage for piece in self.pieces if isinstance(piece, Slot)]

    @property
    def words_set_aside(self) -> int:
        return sum(count_words(piece) for piece in self.pieces if isinstance(piece, str))

    def render(self, rewrites: Sequence[str]) -> str:
        """One rewrite for each passage."""
        texts = iter(rewrites)
        return "".join(
            piece.filled(next(texts), self.markup, self.width) if isinstance(piece, Slot) else piece
            for piece in self.pieces
        )


def read_manuscript(path: Path, markdown: bool, settings: Rewriting) -> Manuscript:
    """`markdown` is whether that is to be written. Raises `Excluded` if the file cannot be read.

    Text that stays text, and Markdown that stays Markdown, lose nothing. Otherwise the readers decide what is kept.
    """
    if FORMATS.get(path.suffix.lower(), "text") != ("markdown" if markdown else "text"):
        return converted(read_document(path), markdown, settings)
    text = plain.read(path)
    check_size(len(text), MAX_CHARACTERS, "characters")
    check_size(text.count("\n"), MAX_LINES, "lines")
    return in_place(text, markdown, settings)


def in_place(text: str, markdown: bool, settings: Rewriting) -> Manuscript:
    paragraphs = list(_markdown_paragraphs(text) if markdown else _plain_paragraphs(text))
    width = spans.wrap_width([text[start:end] for start, end in paragraphs])
    pieces: list[str | Slot] = []
    done = 0
    for start, end in paragraphs:
        pieces += [text[done:start], *_pieces(text[start:end], width, settings)]
        done = end
    return Manuscript([*pieces, text[done:]], "markdown" if markdown else "text", width)


def converted(document: Document, markdown: bool, settings: Rewriting) -> Manuscript:
    width = spans.wrap_width([paragraph.text for paragraph in document.body])
    pieces: list[str | Slot] = []
    for text, heading, _ in document.paragraphs:
        parts: list[str | Slot] = [" ".join(text.split())] if heading else list(_pieces(text, width, settings))
        if markdown:
            parts = [_escaped_lines(part) if isinstance(part, str) else part for part in parts]
        pieces += ["\n" * bool(pieces), "## " * (heading and markdown), *parts, "\n"]
    return Manuscript(pieces, "converted" if markdown else "text")


def _escaped_lines(text: str) -> str:
    return "  \n".join(map(as_markdown, re.split(r"\n[ \t]*", text)))


def _pieces(paragraph: str, width: int, settings: Rewriting) -> Iterator[str | Slot]:
    done, top = 0, spans.body_start(paragraph)
    body = paragraph[top:]
    for start, end in [] if spans.is_heading(body) or spans.is_table(body) else spans.items(body):
        item = body[start:end].rstrip()
        kind = spans.kind_of([words for _, words, _ in _frames(item)], width)
        for first, last in spans.runs(item, kind, settings.max_words):
            original = item[first:last]
            lines = [" ".join(words.split()) for _, words, _ in _frames(original)]
            if count_words(original) >= settings.min_words:
                yield paragraph[done : top + start + first]
                yield Slot(original, Passage(("\n" if kind == "verse" else " ").join(lines), kind))
                done = top + start + last
    yield paragraph[done:]


def _frames(text: str) -> list[tuple[str, str, str]]:
    """Each line's margin, its words, and whatever ends it."""
    frames = []
    for line in text.split("\n"):
        rest = line.lstrip(" \t>")
        words = _HARD_BREAK.sub("", rest.rstrip())
        frames.append((line[: len(line) - len(rest)], words, rest[len(words) :]))
    return frames


def _plain_paragraphs(text: str) -> Iterator[Span]:
    """The body's paragraphs. The reader may take a stanza's lines for paragraphs, so they are joined again."""
    blocks: list[list[tuple[Span, bool]]] = []
    for span, heading in _located(text):
        if not blocks or text.count("\n", blocks[-1][-1][0][1], span[0]) > 1:
            blocks.append([])
        blocks[-1].append((span, heading))
    for block in blocks:
        start, end = block[0][0][0], block[-1][0][1]
        body = [span for span, heading in block if not heading]
        is_stanza = body and spans.kind_of([line.strip() for line in text[start:end].split("\n")], 0) == "verse"
        yield from [(start, end)] if is_stanza else body


def _located(text: str) -> Iterator[tuple[Span, bool]]:
    """Where each paragraph of the book proper lies, and whether it is a heading."""
    removed = Removed()
    book = between_licences(text, removed)
    done = max(0, text.find(book[:1000]))
    for paragraph in outline(
        without_credits(split_paragraphs(book), len(book) < len(text), removed), removed
    ).paragraphs:
        if text.startswith(paragraph.text, start := text.find(paragraph.text[:20].partition("\n")[0], done)):
            done = start + len(paragraph.text)
            yield (start, done), paragraph.heading
        # Double-spaced text has lost its blank lines.
        elif match := re.compile(r"\s+".join(map(re.escape, paragraph.text.split()))).search(text, done):
            done = match.end()
            yield match.span(), paragraph.heading


def _markdown_paragraphs(text: str) -> Iterator[Span]:
    """Paragraphs at any depth of list or quotation, without their first line's marks."""
    from markdown_it import MarkdownIt

    front = match.end() if (match := FRONT_MATTER.match(text)) else 0
    starts = [front, *(front + match.end() for match in re.finditer("\n", text[front:])), len(text) + 1]
    parser = MarkdownIt("commonmark").enable("table").disable("inline")
    tokens = parser.parse(text[front:])
    for opening, token in pairwise(tokens):
        if opening.type == "paragraph_open" and token.map:
            start = text.find(token.content.partition("\n")[0], starts[token.map[0]])
            if start >= 0:
                label = _NOTE_LABEL.match(text, start)
                yield label.end() if label else start, starts[token.map[1]] - 1
