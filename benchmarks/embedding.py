"""Embedding whole books, against sentence-transformers' `encode` on each book's chunks with its defaults.

Both sides use the same precision.
"""

import random
import time
from pathlib import Path

import numpy as np

from benchmarks.device import DEVICE
from benchmarks.result import Result
from periodlab.config.simulation import Embedding
from periodlab.core.array_cache import load_arrays
from periodlab.core.progress import Progress
from periodlab.layout import RESOURCES
from periodlab.llm.local.devices import dtype_of
from periodlab.llm.weights import MODEL_FILES, local_folder
from periodlab.studies.simulation.embed.embed_texts import EmbeddingStore

SETTINGS = Embedding(model="sentence-transformers/all-MiniLM-L6-v2", prefix="{instruction} ")
# Texts and words in each, on a CPU. A GPU gets ten times the texts.
SIZES = {"chapters": (24, 1500), "books": (2, 30_000)}
TARGETS = {"cpu": 1.2, "cuda": 2.0}
MIN_AGREEMENT = 0.9995


def run(workdir: Path) -> list[Result]:
    from sentence_transformers import SentenceTransformer

    store = EmbeddingStore(SETTINGS, workdir / "embedding", DEVICE)
    dtype = dtype_of(store.precision, DEVICE)
    plain = SentenceTransformer(
        str(local_folder(store.weights, MODEL_FILES)), device=DEVICE, model_kwargs={"dtype": dtype}
    )
    sentences = [line for line in (RESOURCES / "premises.txt").read_text().splitlines() if line[:1].isalpha()]
    results = []
    for name, (count, words) in {"warm-up": (2, 2000), **SIZES}.items():
        count *= 10 if DEVICE == "cuda" else 1
        books = [_book(sentences, words, f"{name} {number} {workdir}") for number in range(count)]
        # The baseline is handed its chunks for nothing; our time includes tokenising, chunking and storing.
        chunked = [_chunks(store, book) for book in books]

        start = time.perf_counter()
        paths = store.embed(books, [], Progress(name, count, "texts", interval=np.inf))
        ours = time.perf_counter() - start

        start = time.perf_counter()
        sums = [np.array(sizes) @ plain.encode(chunks, prompt=store.prefix) for chunks, sizes in chunked]
        baseline = time.perf_counter() - start

        for path, total in zip(paths, sums, strict=True):
            agreement = load_arrays(path)["whole"] @ total / np.linalg.norm(total)
            assert agreement > MIN_AGREEMENT, agreement
        if name in SIZES:
            label = f"embed {count} {name} of {words:,} words ({DEVICE}, {store.precision})"
            results.append(Result(label, ours, baseline, "s", TARGETS[DEVICE]))
    return results


def _book(sentences: list[str], words: int, seed: str) -> str:
    rng, paragraphs = random.Random(seed), []
    while words > 0:
        paragraphs.append(" ".join(rng.choices(sentences, k=rng.randint(1, 4))))
        words -= len(paragraphs[-1].split())
    return "\n".join(paragraphs)


def _chunks(store: EmbeddingStore, book: str) -> tuple[list[str], list[int]]:
    embedder = store.embedder
    tokens = embedder.tokenise(book)
    spans = tokens.spans(0, len(tokens.ids), embedder.chunk_tokens)
    decode = embedder.model.tokenizer.decode
    return [decode(tokens.ids[start:end].tolist()) for start, end in spans], [end - start for start, end in spans]
