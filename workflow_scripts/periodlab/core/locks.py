"""How jobs on several computers agree through one file system."""

import errno
import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from periodlab.core.errors import UserError
from periodlab.core.files import atomic

FORMAT_VERSION = 1


def check_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise UserError(f"{path} was written by a later periodlab; upgrade to read it")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Exclude other jobs from `folder`. The kernel frees the lock of a job that dies."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
        except OSError as error:
            # Some cluster file systems are mounted without locks. Nothing stored depends on them to stay whole.
            if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
                raise
        yield


def sync(path: Path) -> None:
    """Make a file's content, or the names of a folder's new files, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_note(path: Path, note: dict[str, Any]) -> None:
    """Write a small versioned JSON file: whole, and on disk when this returns."""
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8") as stream:
        stream.write(json.dumps({"version": FORMAT_VERSION, **note}) + "\n")
        stream.flush()
        os.fsync(stream.fileno())
    sync(path.parent)


def read_note(path: Path) -> dict[str, Any] | None:
    try:
        note: dict[str, Any] = json.loads(path.read_bytes())
        check_version(note.pop("version"), path)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError) as error:
        raise UserError(f"{path} is damaged; restore it from a backup, or delete it") from error
    return note
