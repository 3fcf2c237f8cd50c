"""Feature extraction through `score` and through the workflow, against scripts on stock spaCy.

Ours starts from whole books; the baselines are handed the cleaned samples. Every time includes start-up.
"""

import json
import os
import shutil
import time
from pathlib import Path

import numpy as np
import spacy

from benchmarks.result import Result
from benchmarks.timing import RUN, time_command
from periodlab.cli.envs import interpreter
from periodlab.config.features import Sample
from periodlab.corpus.sample import sample_file
from periodlab.grammar.counts import read_counts
from periodlab.grammar.parsing.annotate import Annotator
from tests.fixtures import plain_features
from tests.fixtures.real_novels import novels

_CONFIG = """
corpora: [{name: reference, counts: resources/reference}, {name: books, folder: books}]
period: {calibration: {period: {groups: [c19]}, modern: {groups: [contemporary]}}}
"""
_COUNTS = "results/corpora/books/counts/0.parquet"


def run(workdir: Path) -> list[Result]:
    books = novels(workdir / "books", 40)
    samples = [sample_file(book, Sample()) for book in books]
    passages = [[passage.text for block in sample.blocks for passage in block.passages] for sample in samples]
    words = sum(block.words for sample in samples for block in sample.blocks)
    (workdir / "config.yaml").write_text(_CONFIG)
    (workdir / "all.json").write_text(json.dumps(passages))
    (workdir / "few.json").write_text(json.dumps(passages[:4]))
    (workdir / "one.json").write_text(json.dumps(passages[:1]))
    text = " ".join(" ".join(book.read_text(errors="replace").split()) for book in books)
    (workdir / "line.txt").write_text((text * 3)[:10_000_000])

    def baseline(how: str, samples: str = "all.json") -> float:
        threads = {"OMP_NUM_THREADS": "1"} if how != "plain" else {}
        command = interpreter("nlp"), plain_features.__file__, how, samples, f"{how}.json"
        return time_command(*command, cwd=workdir, env=os.environ | threads).seconds

    def cold(*arguments: object) -> tuple[float, float]:
        shutil.rmtree(workdir / "store", ignore_errors=True)
        cost = time_command(RUN, *arguments, "--cores", 2, cwd=workdir)
        return cost.seconds, cost.peak_mb

    cold("score", books[0])  # Calibrates the scale.
    one, one_baseline = (
        min(cold("score", books[0])[0] for _ in range(3)),
        min(baseline("plain", "one.json") for _ in range(3)),
    )
    (scored, peak), through_workflow = cold("score", "books"), cold(_COUNTS)[0]
    plain, piped, on_blas = baseline("plain"), baseline("pipe"), baseline("pipe-blas")
    _check_counts(workdir)
    for book in books[4:]:
        book.unlink()
    few = cold("score", "books")[0], cold(_COUNTS)[0], baseline("pipe", "few.json")
    return [
        Result("features, score, against nlp.pipe in 2 processes", words / scored, words / piped, "words/s", 3),
        Result(
            "features, workflow, against nlp.pipe in 2 processes", words / through_workflow, words / piped, "words/s", 3
        ),
        Result("features, score, against plain nlp(text)", words / scored, words / plain, "words/s", 5),
        Result("features, score, against nlp.pipe on NumPy's BLAS", words / scored, words / on_blas, "words/s", None),
        Result("features, score, against pybiber", words / scored, _pybiber_rate(passages[:8]), "words/s", None),
        Result("features of 4 novels, score, against nlp.pipe in 2 processes", few[0], few[2], "s", 3),
        Result("features of 4 novels, workflow, against nlp.pipe in 2 processes", few[1], few[2], "s", 3),
        Result("score on one novel", one, one_baseline, "s", 1),
        Result("features, tokens annotated as stock spaCy does", _agreement(passages[:10]), 99.9, "%", 1),
        Result("features, memory of a worker", peak, 1000, "MB", 1),
        Result("features, memory for 10 MB on one line", cold("score", "line.txt")[1], 1000, "MB", 1),
    ]


def _check_counts(workdir: Path) -> None:
    counts = read_counts(workdir / _COUNTS)
    theirs = [
        [text.get(name, 0) for name in ("tokens", *counts.features)]
        for text in json.loads((workdir / "pipe.json").read_text())
    ]
    if np.abs(counts.all - theirs).sum() > 1e-4 * counts.all.sum():
        raise RuntimeError("our counts differ from stock spaCy's")


def _agreement(texts: list[list[str]]) -> float:
    nlp, annotate, same = plain_features.load(), Annotator(), []
    for passages in texts:
        stock = np.concatenate([doc.to_array(["LOWER", "TAG", "POS", "DEP"]) for doc in nlp.pipe(passages)])
        ours = annotate(passages)
        same.append((stock == np.stack([ours.word, ours.tag, ours.pos, ours.dep], axis=1)).all(axis=1))
    return 100 * float(np.concatenate(same).mean())


def _pybiber_rate(texts: list[list[str]]) -> float:
    """pybiber counts its own features, so only its speed compares. Its start-up is not counted."""
    import polars
    import pybiber

    corpus = polars.DataFrame(
        {"doc_id": list(map(str, range(len(texts)))), "text": ["\n\n".join(text) for text in texts]}
    )
    nlp, started = spacy.load("en_core_web_sm", disable=["ner"]), time.perf_counter()
    pybiber.biber(pybiber.CorpusProcessor().process_corpus(corpus, nlp, show_progress=False))
    return sum(len(passage.split()) for text in texts for passage in text) / (time.perf_counter() - started)
