"""Which token counts towards which feature. The counts are sums of these hits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from periodlab.corpus.sample import Passage

# The columns of a table of spans. `passage` indexes `Hits.passages`, and `start` and `end` are characters of it.
BLOCK, PASSAGE, START, END, SPEECH = range(5)


@dataclass(frozen=True)
class Hits:
    features: list[str]
    # Of all the blocks in turn.
    passages: Sequence[Passage]
    # A span for each token.
    tokens: NDArray[np.int32]
    # For each hit: its token, and its column in a row of counts, where 0 is the alphabetic tokens.
    token: NDArray[np.int32]
    column: NDArray[np.int16]

    def spans(self, feature: str) -> NDArray[np.int32]:
        """A span for each occurrence of the feature, in reading order. A bigram's covers both of its tokens."""
        first = self.token[self.column == 1 + self.features.index(feature)]
        spans: NDArray[np.int32] = self.tokens[first]
        if feature.startswith("bigram:"):
            spans[:, END] = self.tokens[first + 1, END]
        return spans


def join_hits(parts: Sequence[Hits]) -> Hits:
    """The hits of consecutive batches of blocks, as one."""
    tokens = np.concatenate([part.tokens for part in parts])
    sizes = [len(part.tokens) for part in parts]
    tokens[:, PASSAGE] += np.repeat(np.cumsum([0, *(len(part.passages) for part in parts[:-1])]), sizes)
    before = np.cumsum([0, *sizes[:-1]]).tolist()
    return Hits(
        parts[0].features,
        [passage for part in parts for passage in part.passages],
        tokens,
        np.concatenate([part.token + skipped for part, skipped in zip(parts, before, strict=True)]),
        np.concatenate([part.column for part in parts]),
    )
