"""The job that counts the words of the period's books, apart from those of the evaluation set."""

import json
from collections import Counter
from contextlib import suppress
from pathlib import Path

from periodlab.core.errors import Excluded
from periodlab.core.files import canonical_json, write_text
from periodlab.core.job import run_job
from periodlab.core.progress import Progress
from periodlab.corpus.readers import read_document
from periodlab.corpus.text.normalise import normalise_paragraphs
from periodlab.studies.adapter.evaluation.lexicon import letter_words
from periodlab.studies.adapter.pairs.partition import read_partition


def count_vocabulary(partition: Path, vocabulary: Path) -> None:
    """Write how often each lower-cased word occurs, as JSON."""
    books = [book for book in read_partition(partition) if book.set != "evaluation"]
    # There are few distinct runs between spaces, so only those are taken apart.
    runs: Counter[str] = Counter()
    progress = Progress("vocabulary", len(books), "books")
    for book in books:
        # books.csv lists those that cannot be read.
        with suppress(Excluded):
            runs.update(" ".join(paragraph.text for paragraph in read_document(book.file).body).lower().split())
        progress.advance()
    words: Counter[str] = Counter()
    for line, count in zip(normalise_paragraphs(runs).split("\n"), runs.values(), strict=False):
        for word in letter_words(line):
            words[word] += count
    write_text(vocabulary, canonical_json(words))


def read_vocabulary(path: Path) -> dict[str, int]:
    return dict(json.loads(path.read_bytes()))


if __name__ == "__main__":
    run_job(count_vocabulary)
