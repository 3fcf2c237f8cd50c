"""Counts many files in parallel, and keeps each file's counts in the store under its content."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from periodlab.config.features import Features
from periodlab.core.array_cache import load_arrays, save_arrays
from periodlab.core.code_hash import code_hash
from periodlab.core.errors import Excluded, UserError
from periodlab.core.files import digest, file_digest
from periodlab.core.processes import forked_pool
from periodlab.core.progress import Progress
from periodlab.corpus.manifest import Text
from periodlab.corpus.sample import SampledText, sample_file
from periodlab.grammar.hits import Hits
from periodlab.grammar.method import describe_method, read_lists

if TYPE_CHECKING:
    from periodlab.grammar.parsing.annotate import Annotator


@dataclass(frozen=True)
class Counted:
    """One file's counts, or why it has none."""

    excluded: str = ""
    words: int = 0
    sampled_words: int = 0
    whole: bool = False
    sketch: Sequence[int] = ()
    repetition: float = np.nan
    # How many words cleaning took out, by kind.
    removed: dict[str, int] = field(default_factory=dict)
    chapters: Sequence[int] = ()
    offsets: Sequence[float] = ()
    # By block, voice (narration, speech) and column (alphabetic tokens, the features, the extras).
    counts: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    # The prose and the tokens that were counted, where they were asked for. The store never holds them.
    hits: Hits | None = None


def count_files(
    texts: Sequence[Text],
    features: Features,
    store: Path,
    threads: int,
    label: str,
    hits: bool = False,
    excerpt: bool = False,
) -> list[Counted]:
    """Each text's counts, from the store where it has them. With `hits`, every text is parsed, once.

    With `excerpt`, a continuous stretch of each text is counted in place of its sample.
    """
    recipe = [describe_method(features), features.sample.min_words, excerpt, code_hash(__name__)]
    # The suffix chooses the reader. The rest of the name never matters.
    entries = [store / "counts" / f"{digest([text.sha256, text.file.suffix.lower(), recipe])}.npz" for text in texts]
    wanted = {entry: text for entry, text in zip(entries, texts, strict=True) if not text.excluded}
    found = {entry: counted for entry in wanted if not hits and (counted := _load(entry))}
    missing = {entry: text for entry, text in wanted.items() if entry not in found}
    logging.getLogger(__name__).info("parsing %d texts; %d are in the store", len(missing), len(found))
    progress = Progress(label, len(missing), "texts parsed")
    count = partial(_count, features, hits, excerpt)
    for entry, counted in zip(missing, _count_all(missing, count, threads), strict=True):
        found[entry] = counted
        progress.advance()
    return [
        Counted(text.excluded) if text.excluded else found[entry] for entry, text in zip(entries, texts, strict=True)
    ]


def _count_all(missing: dict[Path, Text], count: Callable[[Path, Text], Counted], threads: int) -> Iterator[Counted]:
    workers = min(threads, len(missing))
    # One BLAS thread is fastest on matrices this small, and rounds alike on any number of cores.
    with threadpool_limits(1):
        if workers <= 1:
            yield from map(count, missing, missing.values())
            return
        _annotator()  # Loaded once; the workers share it.
        with forked_pool(workers) as pool:
            yield from pool.map(count, missing, missing.values())


@cache
def _annotator() -> "Annotator":
    from periodlab.grammar.parsing.annotate import Annotator

    return Annotator()


def count_sample(sample: SampledText, features: Features) -> Counted:
    """One sample's counts, with its hits."""
    from periodlab.grammar.features import count_with_hits

    counts, hits = count_with_hits(sample.blocks, read_lists(features), _annotator())
    return Counted(
        words=sample.words,
        sampled_words=sum(block.words for block in sample.blocks),
        whole=sample.whole,
        sketch=sample.sketch,
        repetition=sample.repetition,
        removed=sample.removed,
        chapters=[block.chapter for block in sample.blocks],
        offsets=[block.offset for block in sample.blocks],
        counts=counts,
        hits=hits,
    )


def _count(features: Features, hits: bool, excerpt: bool, entry: Path, text: Text) -> Counted:
    try:
        sample = sample_file(text.file, features.sample, excerpt)
    except Excluded as reason:
        # Not stored: the cause may be a permission or a lost mount, which the content does not show.
        return Counted(excluded=str(reason))
    if file_digest(text.file) != text.sha256:
        raise UserError(f"{text.file} changed while the study was running; run it again")
    counted = count_sample(sample, features)
    facts = {name: value for name, value in vars(counted).items() if name not in ("counts", "hits")}
    save_arrays(entry, {"counts": counted.counts, "facts": json.dumps(facts)}, compress=True)
    return counted if hits else replace(counted, hits=None)


def _load(entry: Path) -> Counted | None:
    saved = load_arrays(entry)
    return Counted(counts=saved["counts"], **json.loads(saved["facts"].item())) if saved else None
