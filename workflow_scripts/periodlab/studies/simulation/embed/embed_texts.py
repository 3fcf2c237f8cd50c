"""The job that embeds one shard of a manifest, and keeps each text's vectors in the store under its content."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from periodlab.config.models import Device
from periodlab.config.simulation import Embedding
from periodlab.core.array_cache import load_arrays, save_arrays
from periodlab.core.cpu import fastest_precision
from periodlab.core.files import digest, file_digest, stable_number
from periodlab.core.job import run_job
from periodlab.core.progress import Progress
from periodlab.corpus.manifest import read_manifest
from periodlab.llm.prompt_files import read_instruction
from periodlab.llm.weights import MODEL_FILES, MODULE_FILES, Weights, find_weights, local_folder
from periodlab.studies.simulation.embed.pooling import Entry, embed_documents, lacks
from periodlab.studies.simulation.embed.prose import read_prose
from periodlab.studies.simulation.embed.vectors import write_vectors

if TYPE_CHECKING:
    from periodlab.studies.simulation.embed.embedder import Embedder, Tokens

# Raise it when the same settings would give other vectors, or entries gain another layout.
FORMAT_VERSION = 1
# Texts are embedded and stored in waves of about this many tokens, which is the most that a killed job loses.
WAVE_TOKENS = {"cpu": 100_000, "cuda": 500_000}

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
                for path, entry in zip(wave, embed_documents(self.embedder, [*wave.values()], lengths), strict=True):
                    save_arrays(path, entry)
        return entries

    def _waves(self, texts: Iterable[str], lengths: Sequence[int], entries: list[Path]) -> Iterator[Wave]:
        wave: Wave = {}
        seen: set[Path] = set()
        tokens = 0
        for prose in texts:
            entries.append(path := self.folder / f"{hashlib.sha256(prose.encode()).hexdigest()}.npz")
            if path not in seen and lacks(entry := load_arrays(path), lengths):
                wave[path] = (self.embedder.tokenise(prose), entry)
                tokens += len(wave[path][0].ids)
            seen.add(path)
            if tokens >= WAVE_TOKENS[self.device]:
                yield wave
                wave, tokens = {}, 0
        yield wave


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
    paths = EmbeddingStore(settings, store, device).embed((read_prose(text.file) for text in listed), lengths, progress)
    write_vectors(vectors, [text.id for text in listed], map(load_arrays, paths), lengths)


if __name__ == "__main__":
    run_job(embed)
