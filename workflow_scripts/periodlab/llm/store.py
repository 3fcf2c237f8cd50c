"""One model's completions, in append-only files with one writer each. docs/store.md gives the format."""

import json
import os
import time
import uuid
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from periodlab.core.errors import UserError
from periodlab.core.files import digest
from periodlab.core.locks import FORMAT_VERSION, check_version, locked, sync, write_note
from periodlab.llm.request import Completion

SUFFIX = ".records"
# A writer's last line, which spares readers any further look at its file.
END = b"end\n"
MAX_OPEN_FILES = 64
# After a key, marks a record which says that the empty answer under that key no longer stands.
VOID = "@void"


class Store:
    """Holds in memory only where each record is. An `overflow` answer is filed under its context size."""

    def __init__(self, root: Path, identity: dict[str, Any], context_tokens: int) -> None:
        self.folder = folder_of(root, identity)
        self._identity = identity
        self._overflow = f"@{context_tokens}"
        # Key -> time, file, start and length of the JSON. The least tuple is the winner.
        self._index: dict[str, tuple[int, str, int, int]] = {}
        self._scanned: dict[str, int] = {}
        self._ended: set[str] = set()
        self._readers: dict[str, BinaryIO] = {}
        self._writer: BinaryIO | None = None
        self.refresh()

    def get(self, key: str) -> Completion | None:
        return Completion(**record["completion"]) if (record := self.record(key)) else None

    def record(self, key: str) -> dict[str, Any] | None:
        """The stored JSON, with the `request`'s settings and the `completion`."""
        # Overflow first: a study that goes back to a smaller context gets the texts that it had then.
        place = self._index.get(key + self._overflow) or self._index.get(key)
        if place is None:
            return None
        _, name, start, length = place
        if name not in self._readers:
            if len(self._readers) == MAX_OPEN_FILES:
                self._readers.pop(next(iter(self._readers))).close()
            self._readers[name] = (self.folder / name).open("rb", buffering=0)
        return dict(json.loads(os.pread(self._readers[name].fileno(), length, start)))

    def put(self, key: str, completion: Completion, settings: dict[str, Any]) -> Completion:
        """Save an answer and return the one to use, which is another job's if that job was first."""
        if stored := self.get(key):
            return stored
        try:
            with locked(self.folder):
                self.refresh()
                if stored := self.get(key):
                    return stored
                filed = key + self._overflow if completion.finish == "overflow" else key
                revision = self._identity.get("revision", completion.revision)
                self._append(encode(filed, replace(completion, revision=revision), settings))
                self.refresh()
        except OSError as error:
            self._writer = None  # Its file may end in half a record.
            raise UserError(f"cannot write to {self.folder}: {error.strerror}; fix that and run again") from error
        stored = self.get(key)
        if stored is None:
            raise UserError(f"a record just written to {self.folder} cannot be read back; check the disk")
        return stored

    def refresh(self) -> None:
        """Take in what has been written since the last look."""
        names = os.listdir(self.folder) if self.folder.is_dir() else []  # noqa: PTH208 (runs at every write)
        for name in names:
            if name.endswith(SUFFIX) and name not in self._ended:
                self._scan(name)

    def close(self) -> None:
        while self._readers:
            self._readers.popitem()[1].close()
        if self._writer:
            with self._writer as writer:
                self._writer = None
                writer.write(END)

    def _scan(self, name: str) -> None:
        path = self.folder / name
        position = self._scanned.get(name, 0)
        # Opening the files anew is what makes NFS show another computer's writes.
        if reader := self._readers.pop(name, None):
            reader.close()
        with path.open("rb", buffering=1 << 16) as stream:
            stream.seek(position)
            for line in stream:
                position += len(line)
                if line == END:
                    self._ended.add(name)
                record = line.rstrip(b"\r\n")
                if record[:8] != b"%08x" % zlib.crc32(memoryview(record)[9:]):
                    continue
                _, version, rest = record.split(b" ", 2)
                check_version(int(version), path)
                key, stamp, body = rest.split(b" ", 2)
                place = (int(stamp), name, position - len(line) + len(record) - len(body), len(body))
                self._index[key.decode()] = min(place, self._index.get(key.decode(), place))
                # Only past a sound record: a bad last line may be one that is still being written.
                self._scanned[name] = position

    def _append(self, line: bytes) -> None:
        if self._writer is None:
            if not (self.folder / "model.json").exists():
                write_note(self.folder / "model.json", self._identity)
            self._writer = (self.folder / f"{uuid.uuid4().hex}{SUFFIX}").open("xb")
            sync(self.folder)
        self._writer.write(line)
        self._writer.flush()
        os.fsync(self._writer.fileno())


def folder_of(root: Path, identity: dict[str, Any]) -> Path:
    return root / "completions" / digest(identity)[:16]


def encode(key: str, completion: Completion, settings: dict[str, Any]) -> bytes:
    body = json.dumps({"request": settings, "completion": vars(completion)})
    record = f"{FORMAT_VERSION} {key} {time.time_ns()} {body}".encode()
    return b"%08x %s\n" % (zlib.crc32(record), record)
