"""How jobs on several computers agree through one file system. It needs only the standard library."""

import errno
import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from periodlab.core.errors import UserError
from periodlab.core.files import atomic

FORMAT_VERSION = 1


def check_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise UserError(f"{path} was written by a later periodlab; upgrade to read it")


def lock(file: IO[Any] | int, *, shared: bool = False, wait: bool = True) -> bool:
    """Lock an open file until it is closed or its process dies. False only if, without `wait`, another holds it.

    Some cluster file systems are mounted without locks. There the caller carries on as if it held the lock.
    """
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
            raise
    return True


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Exclude other jobs from `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("ab") as file:
        lock(file)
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
