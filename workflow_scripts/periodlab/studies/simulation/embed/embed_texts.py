"""The job that embeds one shard of a manifest. A text's vector is the mean of its chunks', and is kept in the store."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from periodlab.config.models import Device
from periodlab.config.simulation import Embedding
from periodlab.core.array_cache import Arrays, load_arrays, save_arrays
from periodlab.core.cpu import fastest_precision
from periodlab.core.files import digest, file_digest, stable_number
from periodlab.core.job import run_job
from periodlab.core.progress import Progress
from periodlab.corpus.manifest import read_manifest
from periodlab.corpus.readers import read_document
from periodlab.llm.prompt_files import read_instruction
from periodlab.llm.weights import MODEL_FILES, MODULE_FILES, Weights, find_weights, local_folder
from periodlab.studies.simulation.embed.prose import prose_of
from periodlab.studies.simulation.embed.vectors import write_vectors

if TYPE_CHECKING:
    from periodlab.studies.simulation.embed.embedder import Embedder, Tokens

# Raise it when the same settings would give other vectors, or entries gain another layout.
FORMAT_VERSION = 1
# Texts are embedded and stored in waves of about this many tokens, which is the most that a killed job loses.
WAVE_TOKENS = {"cpu": 100_000, "cuda": 500_000}

Span = tuple[int, int]
# `tokens`, `whole`, `first_N` and `after_N`; and `spans` and `chunks`, so that a new N costs only one more chunk.
Entry = Arrays
Wave = dict[Path, tuple["Tokens", Entry]]


class EmbeddingStore:
    """The vectors that the store holds for one model and its settings. It loads the model only for a new text."""

    def __init__(self, settings: Embedding, store: Path, device: Device) -> None:
        self.settings, self.device = settings, device
        self.weights, _ = find_weights(settings.weights, store)
        self.prefix = settings.prefix.replace("{instruction}", read_instruction(settings.instruction))
        self.precision = fastest_precision(device) if settings.precision == "auto" else settings.precision
        recipe = [FORMAT_VERSION, _identity(self.weights), self.prefix, settings.chunk_tokens, self.precision]
        self.folder = store / "embeddings" / digest(recipe)[:16]

    @cached_property
    def embedder(self) -> Embedder:
        from periodlab.studies.simulation.embed.embedder import Embedder

        folder = local_folder(self.weights, MODEL_FILES)
        return Embedder(folder, self.prefix, self.settings.chunk_tokens, self.precision, self.device)

    def embed(self, texts: Iterable[str], lengths: Sequence[int], progress: Progress) -> list[Path]:
        """The file of each text's vectors. The next wave is read and tokenised while the model works on this one."""
        entries: list[Path] = []
        waves = self._waves(texts, lengths, entries)
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(next, waves, None)
            while wave := coming.result():
                progress.advance(len(entries) - progress.done - len(wave))
                coming = reader.submit(next, waves, None)
                logging.getLogger(__name__).info("embedding %d texts", len(wave))
                for path, entry in zip(wave, _completed(self.embedder, [*wave.values()], lengths), strict=True):
                    save_arrays(path, entry)
        return entries

    def _waves(self, texts: Iterable[str], lengths: Sequence[int], entries: list[Path]) -> Iterator[Wave]:
        wave: Wave = {}
        seen: set[Path] = set()
        tokens = 0
        for prose in texts:
            entries.append(path := self.folder / f"{hashlib.sha256(prose.encode()).hexdigest()}.npz")
            if path not in seen and _lacks(entry := load_arrays(path), lengths):
                wave[path] = (self.embedder.tokenise(prose), entry)
                tokens += len(wave[path][0].ids)
            seen.add(path)
            if tokens >= WAVE_TOKENS[self.device]:
                yield wave
                wave, tokens = {}, 0
        yield wave


def _lacks(entry: Entry, lengths: Sequence[int]) -> bool:
    return not entry or any(entry["tokens"] >= length and f"first_{length}" not in entry for length in lengths)


def _chunks_of(tokens: Tokens, chunk_tokens: int, lengths: Sequence[int]) -> dict[str, list[Span]]:
    """The chunks of the whole text, of each opening, and of the rest, which only a text of twice that length has."""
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


def _completed(embedder: Embedder, texts: Sequence[tuple[Tokens, Entry]], lengths: Sequence[int]) -> list[Entry]:
    """Complete each text's entry, embedding only the chunks that it lacks, with all texts' chunks batched together."""
    wanted = [_chunks_of(tokens, embedder.chunk_tokens, lengths) for tokens, _ in texts]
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


def _identity(weights: Weights) -> list[str]:
    """What the weights are, wherever they lie."""
    if weights.commit:
        return [weights.source, weights.commit]
    layers = sorted(Path(weights.source).glob(MODULE_FILES))
    return [weights.content, digest([file_digest(file) for file in layers if file.is_file()])]


def embed(
    texts: Path, settings: Embedding, lengths: list[int], shard: int, store: Path, device: Device, vectors: Path
) -> None:
    """Write the vectors of the shard's texts, and of their first `lengths` tokens."""
    listed = [text for text in read_manifest(texts) if stable_number(text.id) % settings.shards == shard]
    progress = Progress("embeddings", len(listed), "texts")
    paths = EmbeddingStore(settings, store, device).embed(
        (prose_of(read_document(text.file)) for text in listed), lengths, progress
    )
    write_vectors(vectors, [text.id for text in listed], map(load_arrays, paths), lengths)


if __name__ == "__main__":
    run_job(embed)
