"""The job that joins the shards of a rewritten corpus."""

import shutil
from pathlib import Path

from periodlab.core.files import atomic
from periodlab.core.job import run_job
from periodlab.corpus.manifest import read_manifest, write_manifest


def gather(
    manifests: list[Path], shard_counts: list[Path], shard_fates: list[Path], manifest: Path, counts: Path, fates: Path
) -> None:
    """Join the shards' three tables. The texts stay in their shards' folders."""
    rows = [text for path in manifests for text in read_manifest(path)]
    write_manifest(manifest, sorted(rows, key=lambda text: text.id))
    for parts, table in ((shard_counts, counts), (shard_fates, fates)):
        with atomic(table) as scratch, scratch.open("wb") as whole:
            for path in parts:
                with path.open("rb") as part:
                    if whole.tell():
                        part.readline()
                    shutil.copyfileobj(part, whole)


if __name__ == "__main__":
    run_job(gather)
