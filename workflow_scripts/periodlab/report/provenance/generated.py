"""Which texts may be quoted and published: those whose manifest names the `model` that wrote them."""

from collections.abc import Iterable
from pathlib import Path

from periodlab.corpus.manifest import Text, read_manifest


def generated_texts(manifests: Iterable[Path]) -> dict[tuple[str, str], Text]:
    """By corpus and id."""
    return {
        (manifest.parent.name, text.id): text
        for manifest in manifests
        for text in read_manifest(manifest)
        if text.model and text.file.is_file()
    }
