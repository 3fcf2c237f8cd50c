"""The job that counts every word of every text, one text at a time, and lists the texts that are left out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from periodlab.core.errors import Excluded, UserError
from periodlab.core.files import atomic
from periodlab.core.job import run_job
from periodlab.core.processes import forked_pool
from periodlab.core.progress import Progress
from periodlab.core.tables import write_rows
from periodlab.corpus.manifest import Text, read_manifest, write_manifest
from periodlab.corpus.readers import read_document
from periodlab.corpus.text.duplicates import SKETCH_SIZE, find_duplicates
from periodlab.corpus.text.english import is_english
from periodlab.corpus.text.phrases import index_words, lowest
from periodlab.corpus.text.removal import write_accounts
from periodlab.studies.simulation.compare.word_file import write_word_counts
from periodlab.studies.simulation.embed.prose import prose_of

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")
_LISTED = ("id", "group", "genre", "author", "title", "model", "condition", "reason")
# Texts handed to the workers at once, which bounds the counts that wait to be written.
_WAVE = 128


class CountedText(NamedTuple):
    words: dict[str, int]
    sketch: tuple[int, ...] = ()
    excluded: str = ""
    account: dict[str, Any] | None = None


def word_counts(prose: str) -> dict[str, int]:
    """Lower-case runs of letters, with apostrophes inside them. No word is dropped for being common."""
    counts: dict[str, int] = {}
    for token, uses in Counter(prose.lower().split()).items():
        for word in (token,) if token.isalpha() else _WORD.findall(token):
            counts[word] = counts.get(word, 0) + uses
    return counts


def count_words(
    manifests: list[Path], min_words: int, threads: int, counts: Path, texts: Path, excluded: Path, removed: Path
) -> None:
    """Write the word counts, the manifest `texts` of those that were counted, and why the others were left out."""
    listed = [text for manifest in manifests for text in read_manifest(manifest)]
    progress = Progress("words", len(listed), "texts counted")
    judged: list[Text] = []
    accounts = []
    sketches: dict[int, tuple[int, ...]] = {}
    vocabulary: dict[str, int] = {}
    with atomic(counts) as scratch, scratch.open("wb") as stream:
        for text, counted in zip(listed, _count_all(listed, min_words, threads), strict=True):
            if counted.account:
                accounts.append({"id": text.id} | counted.account)
                write_word_counts(stream, vocabulary, text.id, counted.words)
                # A model that writes one chapter twice is showing how little it varies, so its copies stay.
                if not text.model:
                    sketches[len(judged)] = counted.sketch
            judged.append(replace(text, excluded=counted.excluded))
            progress.advance()
    places = list(sketches)
    for copy, first in find_duplicates(list(sketches.values())).items():
        judged[places[copy]] = replace(judged[places[copy]], excluded=f"duplicate of {judged[places[first]].id}")
    gone = [text for text in judged if text.excluded]
    if all(text.excluded for text in judged if not text.model):
        cause = next(f"{text.id}: {text.excluded}" for text in gone if not text.model)
        raise UserError(f"no human text can be measured ({cause}); check the simulation's corpora")
    write_rows(excluded, _LISTED, (vars(text) | {"reason": text.excluded} for text in gone))
    write_manifest(texts, [text for text in judged if not text.excluded])
    write_accounts(removed, accounts)
    if gone:
        print(f"Left out {len(gone)} of {len(judged)} texts; {excluded} gives the reasons")


def _count_all(texts: Sequence[Text], min_words: int, threads: int) -> Iterator[CountedText]:
    count = partial(_count, min_words)
    if threads == 1:
        yield from map(count, texts)
        return
    with forked_pool(threads) as pool:
        for start in range(0, len(texts), _WAVE):
            yield from pool.map(count, texts[start : start + _WAVE])


def _count(min_words: int, text: Text) -> CountedText:
    try:
        if text.excluded:
            raise Excluded(text.excluded)
        prose = prose_of(document := read_document(text.file))
        if not is_english(prose):
            raise Excluded("not English: too few of its words are common English words")
        words = word_counts(prose)
        if (length := sum(words.values())) < min_words:
            raise Excluded(f"too short: {length:,} words, and min_words is {min_words:,}")
    except Excluded as reason:
        return CountedText({}, excluded=str(reason))
    sketch = () if text.model else lowest(index_words(prose)[1], SKETCH_SIZE)
    return CountedText(words, sketch, account=document.account())


if __name__ == "__main__":
    run_job(count_words)
