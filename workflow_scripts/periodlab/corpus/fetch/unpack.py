"""Fetches a conda package once for each user, and keeps only the folders that hold books."""

import asyncio
import os
import shutil
import tarfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from periodlab.core.errors import UserError
from periodlab.core.files import atomic
from periodlab.core.locks import lock
from periodlab.core.progress import Progress
from periodlab.corpus.listing.catalogue import Link
from periodlab.corpus.listing.package import Package
from periodlab.corpus.manifest import Text
from periodlab.corpus.readers.brown import detag
from periodlab.layout import user_home

MAX_BYTES = 5_000_000_000

_MB = 10**6
# Reading the tar headers is serial, so further threads only cost memory.
_MOST_THREADS = 8


def copy_texts(package: Package, texts: Sequence[Text], downloads: Path) -> list[Text]:
    """The texts with their files copied under `downloads`, so that the study outlives the user's cache."""
    copies = [replace(text, file=downloads / package.folder_name / text.file) for text in texts]
    for text, copy in zip(texts, copies, strict=True):
        if not copy.file.exists():
            source = fetch_package(package) / text.file
            if not source.is_file():
                raise UserError(f"{text.file} is not in {package.name} {package.version}; correct the list of texts")
            with atomic(copy.file) as scratch:
                if (package.name, text.file.parts[0]) == ("nltk_data", "brown"):
                    scratch.write_text(detag(source.read_text(encoding="ascii")), encoding="utf-8")
                else:
                    shutil.copyfile(source, scratch)
    return copies


def fetch_package(package: Package) -> Path:
    """The folder that holds the package's `folders`. Of several jobs that ask at once, one fetches it."""
    target = user_home() / "packages" / package.folder_name
    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.with_name(f".{target.name}.lock").open("w") as file:
        lock(file)
        if target.exists():
            return target
        # One name for all runs, so that half a gigabyte left by a killed one is cleared.
        scratch = target.with_name(f".{target.name}.part")
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            _extract(package, _download(package, scratch), scratch / "kept")
            (scratch / "kept").rename(target)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    return target


def _download(package: Package, scratch: Path) -> Path:
    from periodlab.corpus.fetch.transfer import Failed, Refused, transfer

    url, size = asyncio.run(_address(package, scratch))
    print(f"Fetching books from {package.name} ({size // _MB} MB, once for all your studies)", flush=True)
    archive = scratch / "package.tar.bz2"
    progress = Progress(f"Downloading {package.name}", size // _MB, "MB")
    try:
        link = Link(url, f"sha256:{package.sha256}")
        transfer(link, archive, MAX_BYTES, lambda done: progress.advance(done // _MB - progress.done))
    except (Failed, Refused) as error:
        raise UserError(f"{package.name} could not be downloaded: {error}; check the network and run again") from None
    return archive


async def _address(package: Package, scratch: Path) -> tuple[str, int]:
    from rattler import Gateway
    from rattler.exceptions import GatewayError

    gateway = Gateway(cache_dir=scratch / "index")
    try:
        found = await gateway.query([package.channel], [package.subdir], [package.name], recursive=False)  # type: ignore[list-item]
    except GatewayError:
        raise UserError(f"the channel of {package.name} cannot be reached; check the network and run again") from None
    for record in (record for records in found for record in records):
        if record.sha256 == bytes.fromhex(package.sha256) and record.file_name.endswith(".tar.bz2"):
            return record.url, record.size or 0
    raise UserError(f"the channel has no .tar.bz2 of {package.name} with that `sha256`; correct it or the `subdir`")


def _extract(package: Package, archive: Path, folder: Path) -> None:
    import indexed_bzip2  # type: ignore[import-not-found]

    progress = Progress(f"Unpacking {package.name}", archive.stat().st_size // _MB, "MB")
    threads, kept = min(os.cpu_count() or 1, _MOST_THREADS), 0
    with indexed_bzip2.open(str(archive), threads) as stream, tarfile.open(fileobj=stream, mode="r:") as members:
        for member in members:
            progress.advance(stream.tell_compressed() // (8 * _MB) - progress.done)
            if not member.name.startswith(package.root) or member.isdir():
                continue
            name = PurePosixPath(member.name.removeprefix(package.root).lstrip("/"))
            if package.keeps(name) and (content := members.extractfile(member)):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with (folder / name).open("wb") as copy:
                    shutil.copyfileobj(content, copy)
                kept += 1
                if kept == package.files:
                    return
    raise UserError(f"{package.name} has {kept} files in its `folders`, not {package.files}; correct `files` or `root`")
