"""The job that joins the shards of a rewritten corpus."""

import shutil
from pathlib import Path

from periodlab.core.files import atomic
from periodlab.core.job import run_job
from periodlab.corpus.manifest import read_manifest, write_manifest


def gather(shards: list[Path], manifest: Path, texts: Path, fates: Path) -> None:
    """The texts stay in their shards' folders."""
    rows = [text for shard in shards for text in read_manifest(shard / "manifest.csv")]
    write_manifest(manifest, sorted(rows, key=lambda text: text.id))
    for name, table in (("texts.csv", texts), ("fates.csv", fates)):
        with atomic(table) as scratch, scratch.open("wb") as whole:
            for shard in shards:
                with (shard / name).open("rb") as part:
                    if whole.tell():
                        part.readline()
                    shutil.copyfileobj(part, whole)


if __name__ == "__main__":
    run_job(gather)
