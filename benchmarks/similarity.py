"""The simulation's tables and word counts at the paper's size, as the rules' jobs, against their budgets."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.jobs import THREADS, time_job
from benchmarks.result import Result
from benchmarks.timing import Cost
from periodlab.cli.envs import interpreter
from periodlab.core.tables import read_table, write_rows
from periodlab.corpus.manifest import NO_FILE, Text, write_manifest
from periodlab.studies.simulation.embed.vectors import write_vectors
from tests.fixtures.jobs import tables_of

JOBS = "studies.simulation.compare"
DIMENSIONS = 4096
BUDGET_SECONDS, BUDGET_MB = 20, 2000
# 2,754 books; the paper gives the size of PW, and of fiction and non-fiction as wholes.
HUMAN = {"PW": 258, "SF": 223, "MY": 234, "YA": 177, "MID": 166, "BS": 249, "ROM": 208, "NYT": 419}
HUMAN |= {"MEM": 229, "BIO": 193, "HIST": 205, "MIX": 193}
COMPLEX = {"PW": 1400, "SF": 450, "MY": 450}
BOOK_WORDS = 110_000
COMMON = "the and of to that with you it she his they not but this from were have had would which".split()  # noqa: SIM905


def run(workdir: Path) -> list[Result]:
    tables, counting = similarity(workdir / "similarity", 1), words(workdir / "words", 40)
    return [
        Result(f"similarity tables, 6,554 x {DIMENSIONS:,}", tables.seconds, BUDGET_SECONDS, "s", 1),
        Result("similarity tables, memory", tables.peak_mb, BUDGET_MB, "MB", 1),
        Result("word counts and Fightin' Words of 40 million words, memory", counting.peak_mb, BUDGET_MB, "MB", 1),
    ]


def similarity(folder: Path, scale: int, cap_mb: int | None = None) -> Cost:
    rng = np.random.default_rng(0)
    texts = list(_texts(scale, rng))
    write_manifest(folder / "texts.csv", texts)
    personas = sorted({text.persona for text in texts} - {""})
    guesses = ({"persona": name, "unmasked": rng.random() < 0.4} for name in personas)
    write_rows(folder / "biographies.csv", ["persona", "unmasked"], guesses)
    centres = {genre: rng.normal(1, 0.3, DIMENSIONS).astype(np.float32) for genre in HUMAN}
    lengths, prize = [500, 2000, 5000, 32_000], []

    def entry(text: Text) -> dict[str, np.ndarray]:
        # Books have every opening and every rest; chapters have neither the longest opening nor its rest.
        had = lengths[:3] if text.model else lengths
        names = ["whole", *(f"{side}_{length}" for length in had for side in ("first", "after"))]
        vectors = centres[text.genre] + (rng.random((len(names), DIMENSIONS), np.float32) - 0.5) * 3
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        if text.genre == "PW" and not text.model:
            prize.append(vectors[0].astype(float))
        return {"tokens": np.array(13_000), **dict(zip(names, vectors, strict=True))}

    shards = [folder / f"{shard}.npz" for shard in range(4 * scale)]
    for index, shard in enumerate(shards):
        part = texts[index :: len(shards)]
        write_vectors(shard, [text.id for text in part], map(entry, part), lengths)
    files: dict[str, Any] = {"texts": folder / "texts.csv", "biographies": folder / "biographies.csv"}
    files |= {"vectors": shards, "tables": tables_of("compare_similarity", folder)}
    cost = time_job(f"{JOBS}.compare_similarity", interpreter("stats"), cap_mb, **files, settings={})

    pairs = (np.array(prize) @ np.array(prize).T)[np.triu_indices(len(prize), 1)]
    row = read_table(folder / "similarity.csv").query("first == second == 'human: PW'").iloc[0]
    np.testing.assert_allclose([row["mean"], row["sd"]], [pairs.mean(), pairs.std(ddof=1)], atol=1e-5)
    return cost


def words(folder: Path, millions: int, cap_mb: int | None = None) -> Cost:
    """Books of made-up words with Zipf's frequencies, so that the vocabulary grows as a real one does."""
    rng = np.random.default_rng(0)
    letters = str.maketrans("0123456789", "aeiotnsrld")
    vocabulary = np.array([*COMMON, *(f"w{number}".translate(letters) for number in range(1_000_000))], object)
    shares = np.cumsum(1 / np.arange(2, len(vocabulary) + 2) ** 1.15)
    folder.mkdir(parents=True)
    texts, uses = [], 0
    for number in range(round(millions * 10**6 / BOOK_WORDS)):
        drawn = np.searchsorted(shares, rng.random(BOOK_WORDS) * shares[-1])
        file, genre = folder / f"{number}.txt", list(COMPLEX)[number % 3]
        file.write_text("".join(f"{' '.join(line)}.\n\n" for line in vocabulary[drawn].reshape(-1, 100).tolist()))
        texts.append(Text(str(number), file, "books", genre=genre, model="model" * (number % 10 == 0)))
        uses += int((drawn == 0).sum()) * (genre == "PW")
    write_manifest(folder / "books.csv", texts)
    files = {"counts": folder / "counts.bin", "texts": folder / "texts.csv"}
    own = {"manifests": folder / "books.csv", "excluded": folder / "excluded.csv", "min_words": 200, "threads": THREADS}
    counting = time_job(f"{JOBS}.count_words", interpreter("nlp"), cap_mb, **files, **own)
    own = {"table": folder / "lexical.csv", "settings": {}}
    scoring = time_job(f"{JOBS}.compare_words", interpreter("stats"), cap_mb, **files, **own)
    row = read_table(folder / "lexical.csv").query("genre == 'PW' and word == 'the'").iloc[0]
    assert row["human_count"] + row["model_count"] == uses
    # Two workers run beside the counting job, and none of the three is larger than the peak.
    return Cost(counting.seconds + scoring.seconds, max(3 * counting.peak_mb, scoring.peak_mb))


def _texts(scale: int, rng: np.random.Generator) -> Iterator[Text]:
    for genre, count in HUMAN.items():
        group = "NON" if genre in ("MEM", "BIO", "HIST", "MIX") else "FIC"
        for number in range(count * scale):
            author, year = f"{genre} {number * 9 // 10} writer", int(rng.integers(2001, 2022))
            yield Text(f"{genre}-{number}", NO_FILE, group, author, year=year, genre=genre)
    for genre, count in COMPLEX.items():
        chapter = Text("", NO_FILE, genre=genre, condition="complex", model="model-0")
        for number in range(count * scale):
            dated = 2005 + number % 12 if genre == "PW" and number % 7 else None
            yield replace(chapter, id=f"complex-{genre}-{number}", year=dated, persona=f"{genre}{rng.integers(233)}")
        for number in range(500 * scale):
            yield replace(chapter, id=f"basic-{genre}-{number}", condition="basic", model=f"model-{number % 5}")
