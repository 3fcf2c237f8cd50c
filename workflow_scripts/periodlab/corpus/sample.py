"""From a file to blocks of whole, normalised sentences, spread through the text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, cycle, pairwise, takewhile
from pathlib import Path

import numpy as np

from periodlab.config.features import Sample
from periodlab.core.errors import Excluded
from periodlab.core.files import stable_number
from periodlab.corpus.readers import read_document
from periodlab.corpus.text.document import Document
from periodlab.corpus.text.duplicates import SKETCH_SIZE
from periodlab.corpus.text.english import is_english
from periodlab.corpus.text.normalise import normalise_paragraphs
from periodlab.corpus.text.old_printing import modernise_printing
from periodlab.corpus.text.phrases import index_words, lowest
from periodlab.corpus.text.quotes import speech_spans
from periodlab.corpus.text.removal import account, warning
from periodlab.corpus.text.repetition import repetition
from periodlab.corpus.text.selection import cut_and_key, draw_order, even_cuts
from periodlab.corpus.text.sentences import MAX_PASSAGE_CHARACTERS, sentence_starts

# The words in the pieces of an excerpt, over and over. Runs of them have every length from 100 words up.
_PIECES = (100, 100, 300, 500, 1000, 3000)


@dataclass(frozen=True)
class Passage:
    """Whole sentences from one paragraph, on one line. It is parsed as a unit."""

    text: str
    # Ordered, disjoint character spans of direct speech; the rest is narration.
    speech: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True)
class Block:
    """Consecutive passages: the unit of sampling and of resampling."""

    passages: tuple[Passage, ...]
    words: int
    # The share of the text's words that come before this block.
    offset: float
    # Counted from 1; all of a text without headings is chapter 1.
    chapter: int


@dataclass(frozen=True)
class SampledText:
    blocks: tuple[Block, ...]
    words: int
    # True when the text was too short to sample and all of it is here.
    whole: bool
    # Hashes by which copies of one text are recognised, whatever their format.
    sketch: tuple[int, ...]
    # How many words cleaning took out, by kind.
    removed: dict[str, int]
    # Of the whole text, not the sample.
    repetition: float


def sample_file(path: Path, settings: Sample, excerpt: bool = False) -> SampledText:
    """Raises `Excluded`, with the reason, for a text that cannot be measured."""
    return sample_document(read_document(path), settings, excerpt)


def sample_document(document: Document, settings: Sample, excerpt: bool = False) -> SampledText:
    """With `excerpt`, the blocks are the pieces of one continuous stretch, as long as the sample."""
    prose, removed = Prose(document), document.removed.words()
    if not is_english(prose.text):
        raise Excluded("not English: too few of its words are common English words")
    if prose.words < settings.min_words:
        lost = warning(account(removed, prose.words))
        if not prose.words:
            cause = "empty: it has no prose" + (", only headings" if document.paragraphs else "")
        else:
            cause = f"too short: {prose.words:,} words, and min_words is {settings.min_words:,}"
        raise Excluded(f"{cause}; {lost}" if lost else cause)
    runs = _excerpt_runs(prose, settings) if excerpt else _measured_runs(prose, settings)
    blocks = tuple(block for first, end in runs for block in prose.blocks(first, end))
    whole, sketch = prose.words <= settings.words, lowest(prose.hashes, SKETCH_SIZE)
    return SampledText(blocks, prose.words, whole, sketch, removed, repetition(prose.text))


def measured_prose(document: Document, settings: Sample) -> str:
    """The words that `sample_document` hands on: a paragraph on each line, and a blank line where the sample skips."""
    prose = Prose(document)
    pieces, done = [], None
    for first, end in _measured_runs(prose, settings) if prose.words else ():
        pieces += ["" if done in (None, first) else "\n\n", prose.text[prose.starts[first] : prose.starts[end]]]
        done = end
    return re.sub(r" *\n\n+", "\n\n", "".join(pieces)).strip()


class Prose:
    """A document's normalised body, addressed by sentence. A run of sentences is a pair: the first, and the end."""

    def __init__(self, document: Document) -> None:
        body = document.body
        self.text = modernise_printing(normalise_paragraphs(paragraph.text for paragraph in body))
        word_starts, self.hashes = index_words(self.text)
        self.words = len(word_starts)
        self.starts = sentence_starts(self.text)
        self.words_before: list[int] = np.searchsorted(word_starts, self.starts).tolist()
        self.speech = speech_spans(self.text)
        # The chapter that starts at each sentence that starts one.
        self.chapters: dict[int, int] = {}
        offset = chapter = 0
        for paragraph in body:
            if paragraph.chapter != chapter:
                chapter = self.chapters[bisect_left(self.starts, offset)] = paragraph.chapter
            offset = self.text.find("\n", offset) + 1
        self.chapter_starts = list(self.chapters)

    def nearest_sentence(self, word: int) -> int:
        """The sentence that starts closest to the word with this index."""
        after = bisect_left(self.words_before, word)
        return after - (after > 0 and word - self.words_before[after - 1] < self.words_before[after] - word)

    def blocks(self, first: int, end: int) -> Iterator[Block]:
        """A run as one block, or as one for each chapter that it touches."""
        later = bisect_right(self.chapter_starts, first)
        bounds = [first, *self.chapter_starts[later : bisect_left(self.chapter_starts, end)], end]
        for index, (start, stop) in enumerate(pairwise(bounds), later - 1):
            if words := self.words_before[stop] - self.words_before[start]:
                chapter = self.chapters[self.chapter_starts[index]]
                yield Block(tuple(self._passages(start, stop)), words, self.words_before[start] / self.words, chapter)

    def _passages(self, first: int, end: int) -> Iterator[Passage]:
        for stop in range(first + 1, end + 1):
            start, limit = self.starts[first], self.starts[stop]
            if stop == end or self.text[limit - 1] == "\n" or self.starts[stop + 1] - start > MAX_PASSAGE_CHARACTERS:
                if self.words_before[stop] > self.words_before[first]:
                    yield self._passage(start, start + len(self.text[start:limit].rstrip()))
                first = stop

    def _passage(self, start: int, end: int) -> Passage:
        first = bisect_right(self.speech, start, key=lambda span: span[1])
        spans = self.speech[first : bisect_left(self.speech, (end,))]
        return Passage(self.text[start:end], tuple((max(a, start) - start, min(b, end) - start) for a, b in spans))


def _measured_runs(prose: Prose, settings: Sample) -> list[tuple[int, int]]:
    whole = prose.words <= settings.words
    return _all_runs(prose, settings.block_words) if whole else sorted(_drawn_runs(prose, settings))


def _excerpt_runs(prose: Prose, settings: Sample) -> list[tuple[int, int]]:
    size = min(settings.words, prose.words)
    start = stable_number([int(prose.hashes.min()), settings.seed]) % (prose.words - size + 1)
    cuts = takewhile(lambda word: word < size, accumulate(cycle(_PIECES), initial=0))
    return list(pairwise(sorted({prose.nearest_sentence(start + word) for word in (*cuts, size)})))


def _all_runs(prose: Prose, size: int) -> list[tuple[int, int]]:
    """Runs of about `size` words that cover the text, with each chapter cut into equal parts."""
    bounds = [*prose.chapter_starts, len(prose.starts) - 1]
    cuts = {
        prose.nearest_sentence(word)
        for first, end in pairwise(bounds)
        for word in even_cuts(prose.words_before[first], prose.words_before[end], size)
    }
    return list(pairwise(sorted(cuts.union(bounds))))


def _drawn_runs(prose: Prose, settings: Sample) -> Iterator[tuple[int, int]]:
    cuts, keys = cut_and_key(prose.hashes, settings.block_words, settings.seed)
    bounds = [*cuts, prose.words]
    lacking = settings.words
    for block in draw_order(cuts, keys, prose.words, settings.words // settings.block_words):
        first, end = map(prose.nearest_sentence, bounds[block : block + 2])
        # The last block drawn stops with the sentence that completes the sample.
        end = bisect_left(prose.words_before, prose.words_before[first] + lacking, first, end)
        yield first, end
        lacking -= prose.words_before[end] - prose.words_before[first]
        if lacking <= 0:
            return
