"""The job that gathers a corpus's files and writes its manifest."""

from pathlib import Path

from periodlab.config.corpora import Corpus
from periodlab.core.job import run_job
from periodlab.corpus.fetch.obtain import fetch_texts
from periodlab.corpus.listing.sources import list_texts
from periodlab.corpus.manifest import write_manifest


def collect(corpus: Corpus, store: Path, manifest: Path) -> None:
    """Write the corpus's manifest with the SHA-256 of each file, after downloading what is missing."""
    write_manifest(manifest, fetch_texts(corpus, list_texts(corpus), store))


if __name__ == "__main__":
    run_job(collect)
