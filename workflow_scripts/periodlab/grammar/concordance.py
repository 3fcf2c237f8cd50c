"""From a count back to the words: each occurrence of a feature, as its writer spelt it, with its place."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from periodlab.corpus.sample import Prose
from periodlab.corpus.text.document import Document
from periodlab.corpus.text.headings import CHAPTER
from periodlab.corpus.text.original import Original, on_one_line
from periodlab.grammar.hits import BLOCK, PASSAGE, Hits

# Characters on each side of a hit, and of a heading.
_CONTEXT, _HEADING = 70, 60


class Place(NamedTuple):
    """The book's own heading is given, since our count of its chapters need not agree with the book's."""

    heading: str
    # Counted from that heading.
    paragraph: int
    # How far through the text.
    percent: int

    def __str__(self) -> str:
        return f"{self.heading.rstrip('.')}{self.heading and ', '}paragraph {self.paragraph} ({self.percent}%)"


class Line(NamedTuple):
    place: Place
    voice: str
    left: str
    hit: str
    right: str
    sentence: str


class Excerpt(NamedTuple):
    """A passage that was measured."""

    place: Place
    text: str
    opens_paragraph: bool
    # The sample leaves out some of the text before it.
    after_gap: bool


class Concordance:
    def __init__(self, document: Document, hits: Hits, offsets: Sequence[float]) -> None:
        """`offsets` are those of the blocks that `hits` were found in."""
        self.hits, self._prose = hits, Prose(document)
        self.paragraphs = [paragraph.text for paragraph in document.body]
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self._prose.text.split("\n"))]
        self._places = list(_places(document))
        self._originals: dict[int, Original] = {}
        self._starts = list(self._passage_starts(offsets))

    def lines(self, feature: str) -> list[Line]:
        """One for each occurrence that was counted, in reading order."""
        return [
            self.line(self._starts[passage] + start, self._starts[passage] + end, bool(speech))
            for _, passage, start, end, speech in self.hits.spans(feature).tolist()
        ]

    def line(self, start: int, end: int, speech: bool) -> Line:
        """For a span of the normalised prose."""
        original, base, place = self._paragraph_at(start)
        text, (first, last) = original.text, original.words(start - base, end - base)
        left, right = text[max(0, first - _CONTEXT) : first], text[last : last + _CONTEXT]
        left = left[left.find(" ") + 1 :] if first > _CONTEXT else left
        right = right.rpartition(" ")[0] if last + _CONTEXT < len(text) else right
        starts = self._prose.starts
        opening, closing = starts[bisect_right(starts, start) - 1], starts[bisect_left(starts, end)]
        sentence = text[min(first, original.cut(opening - base)) : max(last, original.cut(closing - base))].strip()
        return Line(place, "speech" if speech else "narration", left, text[first:last], right, sentence)

    def excerpts(self) -> Iterator[Excerpt]:
        """One for each of `hits.passages`."""
        done = 0
        for start, passage in zip(self._starts, self.hits.passages, strict=True):
            original, base, place = self._paragraph_at(start)
            end = start + len(passage.text)
            skipped = any(map(str.isalnum, self._prose.text[done:start]))
            text = original.text[original.cut(start - base) : original.cut(end - base)].strip()
            yield Excerpt(place, text, skipped or start == base, skipped)
            done = end

    def search(self, paragraph: int) -> tuple[str, int]:
        """A paragraph's normalised words, and where they start in the prose."""
        start = self._line_starts[paragraph]
        return self._prose.text[start : self._line_starts[paragraph + 1] - 1], start

    def is_speech(self, at: int) -> bool:
        spans = self._prose.speech
        return (after := bisect_right(spans, at, key=lambda span: span[0])) > 0 and at < spans[after - 1][1]

    def _paragraph_at(self, at: int) -> tuple[Original, int, Place]:
        number = bisect_right(self._line_starts, at) - 1
        if number not in self._originals:
            self._originals[number] = Original(self.paragraphs[number], self.search(number)[0])
        place = Place(*self._places[number], 100 * at // len(self._prose.text))
        return self._originals[number], self._line_starts[number], place

    def _passage_starts(self, offsets: Sequence[float]) -> Iterator[int]:
        """Each is sought from the start of its block, since a text may say the same thing twice."""
        prose, at = self._prose, 0
        blocks = dict(self.hits.tokens[:, [PASSAGE, BLOCK]].tolist())
        for number, passage in enumerate(self.hits.passages):
            sentence = bisect_left(prose.words_before, round(offsets[blocks[number]] * prose.words))
            yield (at := prose.text.index(passage.text, max(at, prose.starts[sentence])))
            at += len(passage.text)


def _places(document: Document) -> Iterator[tuple[str, int]]:
    """For each paragraph of the body, the heading above it and its number under that heading."""
    heading = ""
    for is_heading, run in groupby(document.paragraphs, lambda paragraph: paragraph.heading):
        if not is_heading:
            yield from ((heading, number) for number, _ in enumerate(run, 1))
            continue
        lines = [on_one_line(paragraph.text).strip("#*_ ") for paragraph in run]
        # A title page or a table of contents may stand above the first chapter's own heading.
        first = max((at for at, line in enumerate(lines) if CHAPTER.match(line)), default=len(lines) - 1)
        heading = " ".join(lines[first:])
        heading = heading if len(heading) <= _HEADING else heading[:_HEADING].rpartition(" ")[0] + "…"
