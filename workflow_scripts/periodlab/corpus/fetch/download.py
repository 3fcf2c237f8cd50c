"""A catalogue's files, through a cache that lets a rerun do without the network."""

import json
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pooch

from periodlab.core.errors import UserError
from periodlab.core.files import atomic, digest, file_digest, write_text
from periodlab.core.limits import MAX_ARCHIVE_BYTES
from periodlab.core.progress import Progress
from periodlab.corpus.fetch.transfer import Failed, Refused, Unreachable, transfer
from periodlab.corpus.listing.catalogue import Link
from periodlab.corpus.manifest import Text

FORMAT_VERSION = 1
CONNECTIONS = 4
# After this many files in a row without an answer, a server's other files wait for the next run.
PATIENCE = 8

_SUFFIX_OF_TYPE = {
    "text/plain": ".txt",
    "text/markdown": ".md",
    "text/html": ".html",
    "application/xhtml+xml": ".xhtml",
    "text/xml": ".xml",
    "application/xml": ".xml",
    "application/tei+xml": ".xml",
    "application/epub+zip": ".epub",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/vnd.oasis.opendocument.text": ".odt",
    "application/rtf": ".rtf",
    "text/rtf": ".rtf",
    "application/pdf": ".pdf",
}


def download_texts(entries: Sequence[tuple[Text, Link]], folder: Path) -> list[Text]:
    """Each text with its file, or `excluded` if the server refuses it. Any other failure is raised at the end."""
    links = list(dict.fromkeys(link for text, link in entries if not text.excluded))
    cache, progress = _Cache(folder), Progress("Downloading", len(links), "files")
    outcomes = {}
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        for link, outcome in zip(links, pool.map(cache.outcome, links), strict=True):
            outcomes[link] = outcome
            progress.advance()
    if failed := [link for link in links if isinstance(outcomes[link], Failed)]:
        raise UserError(
            f"{len(failed)} of {len(links)} files could not be downloaded, first {failed[0].label}"
            f" ({outcomes[failed[0]]}); check the address and the network, and run again to fetch only those"
        )
    return [text if text.excluded else _with_outcome(text, link, outcomes[link]) for text, link in entries]


def _with_outcome(text: Text, link: Link, outcome: Path | Exception) -> Text:
    if isinstance(outcome, Path):
        return replace(text, file=outcome)
    return replace(text, excluded=f"not downloaded from {link.label}: {outcome}")


class _Cache:
    """Holds KEY.SUFFIX and its record KEY.json for each address, and under `refused` why others have no file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.unanswered: Counter[str] = Counter()

    def outcome(self, link: Link) -> Path | Refused | Failed:
        address = re.sub("//[^/?]*@", "//", link.url, count=1)
        refusal = self.folder / "refused" / f"{digest([address, link.checksum, link.suffix])[:32]}.txt"
        try:
            return self._file(link, self.folder / f"{digest([address, link.suffix])[:32]}.json")
        except Refused as error:
            write_text(refusal, str(error))
            return error
        except Failed as error:
            self.unanswered[link.host] += isinstance(error, Unreachable)
            # A refused file is asked for at every run, which must not make a run need the network.
            return Refused(refusal.read_text(encoding="utf-8")) if refusal.exists() else error

    def _file(self, link: Link, record: Path) -> Path:
        if record.exists():
            first = json.loads(record.read_text(encoding="utf-8"))
            link = replace(link, checksum=link.checksum or f"sha256:{first['sha256']}")
            algorithm, _, digits = link.checksum.partition(":")
            file = record.with_suffix(first["suffix"])
            if file.exists() and pooch.file_hash(file, algorithm) == digits:
                return file
        if self.unanswered[link.host] >= PATIENCE:
            raise Failed("no answer from the server")
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=self.folder) as scratch:
            fetched = Path(scratch, "file")
            file = record.with_suffix(_suffix(link, transfer(link, fetched, MAX_ARCHIVE_BYTES), fetched))
            # A copy, since pooch's file is readable only by its owner and a store is often shared.
            with atomic(file) as copy:
                shutil.copyfile(fetched, copy)
        self.unanswered[link.host] = 0
        write_text(record, json.dumps({"version": FORMAT_VERSION, "suffix": file.suffix, "sha256": file_digest(file)}))
        return file


def _suffix(link: Link, media_type: str, file: Path) -> str:
    suffix = link.suffix or _SUFFIX_OF_TYPE.get(media_type)
    if not suffix:
        raise Refused(f"unknown file type ({media_type or 'none stated'})")
    with file.open("rb") as stream:
        is_page = media_type == "text/html" and re.search(rb"<(!doctype )?html", stream.read(1000), re.IGNORECASE)
    # A sign-in page, an error page or a repository's viewer must not be measured as the book.
    if is_page and "htm" not in suffix and not link.checksum:
        raise Refused(f"the server sent a web page in place of a {suffix} file")
    return suffix
