"""The settings and files on which one study's results depend."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from periodlab.config.base import Settings
from periodlab.config.corpora import Corpus
from periodlab.config.study import Study
from periodlab.core.files import digest
from periodlab.core.sources import content_hash
from periodlab.corpus.listing.sources import input_files
from periodlab.layout import locate, shipped
from periodlab.llm.weights import own_files
from periodlab.report.provenance.code import code_digest

_SHARED = ("corpora", "models", "labels")
_BLOCKS = {
    "period": (*_SHARED, "features", "period"),
    "adapter": (*_SHARED, "features", "period", "adapter"),
    "simulation": (*_SHARED, "simulation"),
}


def configured(study: Study) -> list[str]:
    return [name for name in _BLOCKS if getattr(study, name)]


def named(study: Study, name: str) -> Iterator[tuple[str, Any]]:
    """Each setting of a study by its key, at every depth. A corpus counts as one setting."""

    def walk(key: str, value: object) -> Iterator[tuple[str, Any]]:
        if isinstance(value, list):
            for item in value:
                yield from walk(key, item)
        elif isinstance(value, Settings) and not isinstance(value, Corpus):
            for field in value:
                yield from walk(*field)
        else:
            yield key, value

    for block in _BLOCKS[name]:
        yield from walk(block, getattr(study, block))


def source_files(study: Study, name: str) -> list[Path]:
    """The books, manifests, counts, prompts and lists that a study's settings name."""
    files = []
    for _, value in named(study, name):
        files += input_files(value) if isinstance(value, Corpus) else [locate(value)] if isinstance(value, Path) else []
    if name == "adapter":
        # Some of these are used without being named.
        files += sorted(
            path for folder in ("prompts/adapter", "gate") for path in (shipped() / "resources" / folder).rglob("*")
        )
    return [file for file in dict.fromkeys(files) if file.is_file()]


def input_hashes(study: Study, name: str) -> dict[str, str]:
    return {portable(file): _hash(file, study) for file in source_files(study, name)}


def _hash(file: Path, study: Study) -> str:
    try:
        return content_hash(file, study.store)
    except OSError:
        return "unreadable"


def portable(file: Path) -> str:
    """A path as a config gives it, which does not depend on where periodlab or the study is kept."""
    for base in (shipped(), Path.cwd()):
        if file.is_relative_to(base):
            return file.relative_to(base).as_posix()
    return file.as_posix()


def fingerprint(study: Study, name: str, hashes: dict[str, str]) -> str:
    """Changes with the code, and with any setting, input or local model of this study."""
    weights = own_files(*(value for key, value in named(study, name) if key in ("model", "adapter")))
    content = [(file.name, _hash(file, study)) for file in weights]
    return digest([code_digest(), study.model_dump(mode="json", include=set(_BLOCKS[name])), hashes, content])
