"""From chunks to documents: a vector for each text, for its openings, and for what follows each opening."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from periodlab.studies.simulation.embed.embedder import Embedder, Tokens

Span = tuple[int, int]
# `tokens`, `whole`, `first_N` and `after_N`; and `spans` and `chunks`, so that a new N costs only one more chunk.
Entry = dict[str, NDArray[Any]]


def lacks(entry: Entry, lengths: Sequence[int]) -> bool:
    return not entry or any(entry["tokens"] >= length and f"first_{length}" not in entry for length in lengths)


def parts(tokens: Tokens, chunk_tokens: int, lengths: Sequence[int]) -> dict[str, list[Span]]:
    """The chunks of each vector. Only a text of twice an opening's length has a rest to compare it with."""
    total = len(tokens.ids)
    whole = tokens.spans(0, total, chunk_tokens)
    found = {"whole": whole}
    for length in lengths:
        if total >= length:
            end = tokens.cut(0, length)
            found[f"first_{length}"] = tokens.spans(0, end, chunk_tokens)
            if total >= 2 * length:
                later = [span for span in whole if span[0] >= end]
                long_enough = later and total - later[0][0] >= length // 2
                found[f"after_{length}"] = later if long_enough else tokens.spans(end, total, chunk_tokens)
    return found


def embed_documents(embedder: Embedder, texts: Sequence[tuple[Tokens, Entry]], lengths: Sequence[int]) -> list[Entry]:
    """Complete each text's entry, embedding only the chunks that it lacks, with all texts' chunks batched together."""
    wanted = [parts(tokens, embedder.chunk_tokens, lengths) for tokens, _ in texts]
    known = [
        dict(zip(map(tuple, entry["spans"].tolist()), entry["chunks"], strict=True)) if entry else {}
        for _, entry in texts
    ]
    missing = [
        (index, span)
        for index, named in enumerate(wanted)
        for span in dict.fromkeys(span for spans in named.values() for span in spans)
        if span not in known[index]
    ]
    if missing:
        vectors = embedder.embed([texts[index][0].ids[start:end] for index, (start, end) in missing])
        for (index, span), vector in zip(missing, vectors, strict=True):
            known[index][span] = vector
    return [
        entry
        | {name: _mean(spans, chunks) for name, spans in named.items()}
        | {"tokens": np.array(len(tokens.ids)), "spans": np.array(list(chunks)), "chunks": np.array([*chunks.values()])}
        for (tokens, entry), named, chunks in zip(texts, wanted, known, strict=True)
    ]


def _mean(spans: list[Span], chunks: dict[Any, NDArray[np.float32]]) -> NDArray[np.float32]:
    """Weighted by length, then scaled to length 1."""
    total = np.array([end - start for start, end in spans], float) @ np.array([chunks[span] for span in spans])
    return np.asarray(total / np.linalg.norm(total), np.float32)
