"""From annotated tokens to feature counts.

A row of counts holds the alphabetic tokens, then the features of the lists, then the extras that the year reads.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from periodlab.corpus.sample import Block, Passage
from periodlab.grammar import extras
from periodlab.grammar.hits import Hits, join_hits
from periodlab.grammar.method import FeatureLists
from periodlab.grammar.parsing.annotate import Annotator
from periodlab.grammar.parsing.tokens import Tokens, among, hashes, places

# spaCy splits can't, won't and shan't into these stems and n't.
_STEMS, _MODALS, _NOT = hashes(["ca", "wo", "sha"]), hashes(["can", "will", "shall"]), hashes(["n't"])[0]
_COMPOUNDS = [hashes([*pair, "".join(pair)]) for pair in extras.OPEN_COMPOUNDS]
# The tag of every mark that ends a sentence.
_FULL_STOP = hashes(["."])[0]
# Bounds memory when the sample is a whole book.
_WORDS_AT_ONCE = 30_000

# The column that each token counts towards (or -1) within a run of columns, and the run's size.
Run = tuple[NDArray[np.int64], int]


def count_blocks(blocks: Sequence[Block], lists: FeatureLists, annotate: Annotator) -> NDArray[np.int32]:
    """Counts by block, voice (narration, speech) and column."""
    return np.concatenate([counts for counts, _ in _batches(blocks, lists, annotate)])


def count_with_hits(
    blocks: Sequence[Block], lists: FeatureLists, annotate: Annotator
) -> tuple[NDArray[np.int32], Hits]:
    """What `count_blocks` gives, and the very tokens that were counted, from one parse."""
    counts, hits = zip(*_batches(blocks, lists, annotate), strict=True)
    return np.concatenate(counts), join_hits(hits)


def _batches(
    blocks: Sequence[Block], lists: FeatureLists, annotate: Annotator
) -> Iterator[tuple[NDArray[np.int32], Hits]]:
    batch_of = np.cumsum([block.words for block in blocks]) // _WORDS_AT_ONCE
    names = lists.names()
    for start, stop in pairwise([*np.unique(batch_of, return_index=True)[1], len(blocks)]):
        passages = [passage for block in blocks[start:stop] for passage in block.passages]
        tokens = annotate([passage.text for passage in passages])
        block = np.repeat(range(start, stop), [len(block.passages) for block in blocks[start:stop]])[tokens.passage]
        speech = _in_speech(tokens, passages)
        token, column = token_columns(tokens, lists)
        shape = (stop - start, 2, 1 + len(names) + len(extras.NAMES))
        cells = (2 * (block - start) + speech)[token] * shape[2] + column
        listed = column <= len(names)
        spans = np.column_stack([block, tokens.passage, tokens.start, tokens.end, speech]).astype(np.int32)
        yield (
            np.bincount(cells, minlength=np.prod(shape)).reshape(shape).astype(np.int32),
            Hits(names, passages, spans, token[listed].astype(np.int32), column[listed].astype(np.int16)),
        )


def token_columns(tokens: Tokens, lists: FeatureLists) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """Every pair of a token and a column that it counts towards. A pair of tokens is given by its first."""
    found, columns, first = [], [], 0
    for index, size in (*_listed_runs(tokens, lists), *_extra_runs(tokens)):
        found.append(np.flatnonzero(index >= 0))
        columns.append(index[found[-1]] + first)
        first += size
    return np.concatenate(found), np.concatenate(columns)


def _listed_runs(tokens: Tokens, lists: FeatureLists) -> Iterator[Run]:
    word = tokens.word.copy()
    before_not = np.append(word[1:] == _NOT, False)
    for stem, modal in zip(_STEMS, _MODALS, strict=True):
        word[before_not & (word == stem)] = modal
    pos, kinds = places(tokens.pos, lists.parts_of_speech), len(lists.parts_of_speech)
    following = np.append(np.where(np.diff(tokens.passage) == 0, pos[1:], -1), -1)

    yield np.where(tokens.alphabetic, 0, -1), 1
    yield places(word, lists.function_words), len(lists.function_words)
    yield pos, kinds
    yield np.where((pos >= 0) & (following >= 0), pos * kinds + following, -1), kinds**2
    yield places(tokens.dep, lists.dependencies), len(lists.dependencies)
    for rule in lists.aggregates.values():
        passes = np.ones(len(word), np.bool_)
        tests = [(word, rule.words), (tokens.tag, rule.tags), (tokens.pos, rule.pos), (tokens.dep, rule.deps)]
        for labels, wanted in tests:
            if wanted:
                passes &= among(labels, hashes(wanted))
        yield np.where(passes, 0, -1), 1


def _extra_runs(tokens: Tokens) -> Iterator[Run]:
    word = tokens.word.copy()
    for first, second, joined in _COMPOUNDS:
        at = np.flatnonzero((tokens.word[:-1] == first) & (tokens.word[1:] == second))
        word[at + 1] = joined
    yield places(word, extras.WORDS), len(extras.WORDS)
    yield places(tokens.tag, extras.TAGS), len(extras.TAGS)
    yield places(tokens.dep, extras.DEPENDENCIES), len(extras.DEPENDENCIES)

    # A sentence is counted at its first word.
    sentence = np.cumsum(np.append(0, (tokens.tag[:-1] == _FULL_STOP) | (np.diff(tokens.passage) != 0)))
    words = np.flatnonzero(tokens.alphabetic)
    _, firsts, lengths = np.unique(sentence[words], return_index=True, return_counts=True)
    opening, length = np.full((2, len(word)), -1)
    opening[words[firsts]] = places(tokens.tag[words[firsts]], extras.OPENINGS)
    length[words[firsts]] = np.digitize(lengths, extras.SENTENCE_WORDS) - 1
    yield opening, len(extras.OPENINGS)
    yield length, len(extras.SENTENCE_WORDS)


def _in_speech(tokens: Tokens, passages: Sequence[Passage]) -> NDArray[np.int64]:
    """1 for a token inside a span of speech, where an odd number of span edges lies at or before it."""
    starts = np.cumsum([0, *(len(passage.text) for passage in passages)])
    edges = [starts[n] + edge for n, passage in enumerate(passages) for span in passage.speech for edge in span]
    return np.asarray(np.searchsorted(edges, starts[tokens.passage] + tokens.start, side="right") % 2)
