"""Reading and sampling a novel, against the time to parse and count its sample, which it should not add much to."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from timeit import repeat

from threadpoolctl import threadpool_limits

from benchmarks.result import Result
from periodlab.config.features import Features
from periodlab.corpus.sample import sample_file
from periodlab.grammar.features import count_blocks
from periodlab.grammar.method import read_lists
from periodlab.grammar.parsing.annotate import Annotator
from tests.fixtures.books import FORMATS, invented_novel, write_book

# Words, and formats.
CASES = [(5_000, (".txt",)), (150_000, FORMATS), (1_500_000, (".txt",))]


def run(workdir: Path) -> list[Result]:
    features, annotator = Features(), Annotator()
    results = []
    for words, suffixes in CASES:
        novel = invented_novel(words, seed=words)
        paths = [write_book(workdir / f"novel{suffix}", novel) for suffix in suffixes]
        sample, *others = (sample_file(path, features.sample) for path in paths)
        # What was removed may differ, as a title page does.
        if any(replace(other, removed=sample.removed) != sample for other in others):
            raise AssertionError("the formats gave different samples")
        with threadpool_limits(1):
            parsing = _seconds(partial(count_blocks, sample.blocks, read_lists(features), annotator))
        for path in paths:
            reading = _seconds(partial(sample_file, path, features.sample))
            name = f"read {words:,} words of {path.suffix}, against parsing the sample"
            results.append(Result(name, reading, parsing, "s", 4))
    return results


def _seconds(work: Callable[[], object]) -> float:
    return min(repeat(work, number=1, repeat=3))
