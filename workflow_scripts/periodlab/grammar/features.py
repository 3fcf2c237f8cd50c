"""From annotated tokens to feature counts."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from periodlab.corpus.sample import Block, Passage
from periodlab.grammar.method import FeatureLists
from periodlab.grammar.parsing.annotate import Annotator
from periodlab.grammar.parsing.tokens import Labels, Tokens, among, hashes

# spaCy splits can't, won't and shan't into these stems and n't.
_STEMS, _MODALS, _NOT = hashes(["ca", "wo", "sha"]), hashes(["can", "will", "shall"]), hashes(["n't"])[0]
# Bounds memory when the sample is a whole book.
_WORDS_AT_ONCE = 30_000


def count_blocks(blocks: Sequence[Block], lists: FeatureLists, annotate: Annotator) -> NDArray[np.int32]:
    """Counts by block, voice (narration, speech) and column (alphabetic tokens, then `lists.names()`)."""
    batch_of = np.cumsum([block.words for block in blocks]) // _WORDS_AT_ONCE
    counts = np.zeros((len(blocks), 2, 1 + len(lists.names())), np.int32)
    for start, stop in pairwise([*np.unique(batch_of, return_index=True)[1], len(blocks)]):
        _add_counts(counts[start:stop], blocks[start:stop], lists, annotate)
    return counts


def _add_counts(counts: NDArray[np.int32], blocks: Sequence[Block], lists: FeatureLists, annotate: Annotator) -> None:
    passages = [passage for block in blocks for passage in block.passages]
    tokens = annotate([passage.text for passage in passages])
    owner = np.repeat(range(len(blocks)), [len(block.passages) for block in blocks])[tokens.passage]
    row, column = (2 * owner + _in_speech(tokens, passages)) * counts.shape[2], 0
    for index, size in _feature_indices(tokens, lists):
        counts += np.bincount((row + column + index)[index >= 0], minlength=counts.size).reshape(counts.shape)
        column += size


def _feature_indices(tokens: Tokens, lists: FeatureLists) -> Iterator[tuple[NDArray[np.int64], int]]:
    """For each run of columns in turn: the column that each token counts towards (or -1), and the run's size."""
    word = tokens.word.copy()
    before_not = np.append(word[1:] == _NOT, False)
    for stem, modal in zip(_STEMS, _MODALS, strict=True):
        word[before_not & (word == stem)] = modal
    pos, kinds = _index(tokens.pos, lists.parts_of_speech), len(lists.parts_of_speech)
    following = np.append(np.where(np.diff(tokens.passage) == 0, pos[1:], -1), -1)

    yield np.where(tokens.alphabetic, 0, -1), 1
    yield _index(word, lists.function_words), len(lists.function_words)
    yield pos, kinds
    yield np.where((pos >= 0) & (following >= 0), pos * kinds + following, -1), kinds**2
    yield _index(tokens.dep, lists.dependencies), len(lists.dependencies)
    for rule in lists.aggregates.values():
        passes = np.ones(len(word), np.bool_)
        tests = [(word, rule.words), (tokens.tag, rule.tags), (tokens.pos, rule.pos), (tokens.dep, rule.deps)]
        for labels, wanted in tests:
            if wanted:
                passes &= among(labels, hashes(wanted))
        yield np.where(passes, 0, -1), 1


def _index(labels: Labels, names: Sequence[str]) -> NDArray[np.int64]:
    index = np.full(len(labels), -1)
    for place, value in enumerate(hashes(names)):
        index[labels == value] = place
    return index


def _in_speech(tokens: Tokens, passages: Sequence[Passage]) -> NDArray[np.int64]:
    """1 for a token inside a span of speech, where an odd number of span edges lies at or before it."""
    starts = np.cumsum([0, *(len(passage.text) for passage in passages)])
    edges = [starts[n] + edge for n, passage in enumerate(passages) for span in passage.speech for edge in span]
    return np.asarray(np.searchsorted(edges, starts[tokens.passage] + tokens.start, side="right") % 2)
