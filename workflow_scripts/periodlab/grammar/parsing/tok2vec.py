"""The forward pass of spaCy's `tok2vec`, arranged for speed: the same weights and the same arithmetic."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from thinc.api import Model

Floats = NDArray[np.float32]

# Rows encoded at once, so that each layer's work stays in the processor's cache.
_CHUNK = 768
# thinc's LayerNorm adds this to the variance.
_EPSILON = 1e-8


def _named(model: Model[Any, Any], name: str) -> Iterator[Model[Any, Any]]:
    return (node for node in model.walk(order="dfs_pre") if node.name == name)


class _WindowLayer:
    """x + LayerNorm(Maxout(previous token, token, next token))."""

    def __init__(self, maxout: Model[Any, Any], norm: Model[Any, Any]) -> None:
        weights = np.asarray(maxout.get_param("W"))
        self.weights = np.ascontiguousarray(weights.transpose(1, 2, 0))
        self.bias = np.ascontiguousarray(np.asarray(maxout.get_param("b")).T)[:, None, :]
        self.gain, self.shift = np.asarray(norm.get_param("G")), np.asarray(norm.get_param("b"))

    def __call__(self, rows: Floats) -> Floats:
        """The result for all but the first and last row, which serve as context."""
        count, width = len(rows) - 2, rows.shape[1]
        windows = np.lib.stride_tricks.as_strided(rows, (count, 3 * width), rows.strides).copy()
        pieces = windows @ self.weights
        pieces += self.bias
        best: Floats = pieces.max(axis=0)
        best -= (best @ np.full(width, 1 / width, np.float32))[:, None]
        best *= (1 / np.sqrt(np.einsum("ij,ij->i", best, best) / width + _EPSILON))[:, None]
        best *= self.gain
        best += self.shift
        best += rows[1:-1]
        return best


class Tok2Vec:
    """Gives each token the vector that the tagger and parser read, as `MultiHashEmbed` and `MaxoutWindowEncoder` do.

    A token's embedding does not depend on its neighbours, so each distinct token is embedded once.
    """

    def __init__(self, tok2vec: Model[Any, Any]) -> None:
        embed, encode = tok2vec.get_ref("embed"), tok2vec.get_ref("encode")
        extractor, _, lookup, mix, _ = embed.layers
        self.attributes: list[str] = extractor.attrs["columns"]
        self._lookup, self._mix = lookup.layers[0], mix.layers[0]
        pairs = zip(_named(encode, "maxout"), _named(encode, "layernorm"), strict=True)
        self._layers = [_WindowLayer(maxout, norm) for maxout, norm in pairs]

    def __call__(self, attributes: NDArray[np.uint64], lengths: NDArray[np.int64]) -> Floats:
        """Vectors for the tokens of consecutive passages of the given lengths."""
        depth = len(self._layers)
        # As in spaCy, `depth` rows of zeros keep passages from seeing one another.
        places = np.arange(len(attributes)) + depth * np.repeat(np.arange(len(lengths)), lengths)
        embedded = self._embed(attributes)
        padded = np.zeros((places[-1] + 1 + 2 * depth, embedded.shape[1]), np.float32)
        padded[places + depth] = embedded
        encoded = np.empty_like(padded[: -2 * depth])
        for start in range(0, len(encoded), _CHUNK):
            rows = padded[start : start + _CHUNK + 2 * depth]
            for layer in self._layers:
                rows = layer(rows)
            encoded[start : start + _CHUNK] = rows
        return encoded.take(places, axis=0)

    def _embed(self, attributes: NDArray[np.uint64]) -> Floats:
        # Nothing is kept between calls: rounding depends on the batch, and a text's counts must not.
        known: dict[bytes, int] = {}
        keys = attributes.view(f"V{attributes.strides[0]}").ravel().tolist()
        rows = [known.setdefault(key, len(known)) for key in keys]
        distinct = np.frombuffer(bytearray().join(known), np.uint64).reshape(len(known), -1)
        vectors: Floats = self._mix.predict(self._lookup.predict(distinct))[rows]
        return vectors
