"""The content of the files that a run reads and no rule makes, and whether it stays the same while the run lasts."""

import json
import time
from contextlib import suppress
from pathlib import Path

from periodlab.core.errors import UserError
from periodlab.core.files import digest, file_digest, write_text

# In a study's folder. Each file that was edited during a run has a note here, which names that run.
_EDITS = Path(".snakemake/periodlab/edits")
_WORTH_REMEMBERING = 100_000
# A second write within this many seconds of the first may leave a file's times as they were.
_SETTLED = 2


def content_hash(path: Path, store: Path) -> str:
    """A file's SHA-256. A large one is read again only when its change time has moved, as it does at every write."""
    status = path.stat()
    if status.st_size < _WORTH_REMEMBERING or time.time() - status.st_ctime < _SETTLED:
        return file_digest(path)
    memo = store / "hashes" / f"{_stamp(path)[:32]}.json"
    with suppress(OSError, ValueError):
        return str(json.loads(memo.read_bytes())["sha256"])
    sha256 = file_digest(path)
    with suppress(OSError):
        write_text(memo, json.dumps({"version": 1, "sha256": sha256}))
    return sha256


def watch(path: Path, store: Path, run: Path) -> str:
    """What results that depend on `path` are true to. From now on, the run's jobs notice an edit to it."""
    stamp, sha256, note = "", "unreadable", _EDITS / digest(str(path))
    with suppress(OSError):
        stamp, sha256 = _stamp(path), content_hash(path, store)
        with (run / "sources.jsonl").open("a", encoding="utf-8") as watched:
            watched.write(json.dumps([str(path), stamp, sha256]) + "\n")
    # Jobs may have read either version of a file that was edited under them, so undoing the edit is not enough.
    return sha256 + (note.read_text() if note.exists() else "")


def note_edits(run: Path) -> None:
    """Have the next run remake whatever depends on a file that has changed since this run began."""
    watched = run / "sources.jsonl"
    for path, stamp, sha256 in map(json.loads, watched.read_bytes().splitlines() if watched.exists() else []):
        with suppress(OSError):
            if _stamp(Path(path)) == stamp or file_digest(Path(path)) == sha256:
                continue
        write_text(_EDITS / digest(path), run.name)
        write_text(run / "edited", path)


def require_unedited(run: Path) -> None:
    """Raise UserError if a file has changed since the run began."""
    note_edits(run)
    if (run / "edited").exists():
        file = (run / "edited").read_text(encoding="utf-8")
        raise UserError(f"{file} was changed while the study was running; run it again, and nothing is bought twice")


def _stamp(path: Path) -> str:
    status = path.stat()
    return digest([path.name, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns])
