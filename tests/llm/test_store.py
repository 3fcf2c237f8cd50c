import errno
import fcntl
import json
import os
import tempfile
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from periodlab.core.errors import UserError
from periodlab.llm.request import Completion
from periodlab.llm.store import Store, encode

IDENTITY = {"engine": "test", "model": "novelist"}


def opened(root, context=1000):
    return closing(Store(root, IDENTITY, context))


def said(text, finish="stop"):
    return Completion(text, finish, 3, 5, "novelist")


def fill(root, **texts):
    with opened(root) as store:
        for key, text in texts.items():
            store.put(key, said(text), {})
    return store.folder


def read(root, keys):
    with opened(root) as store:
        return [completion and completion.text for completion in map(store.get, keys)]


@settings(max_examples=30)
@given(st.text(), st.text())
def test_any_text_comes_back_unchanged(first, second):
    with tempfile.TemporaryDirectory() as root:
        fill(Path(root), a=first, b=f"\nend\n{second}\u2028")
        assert read(Path(root), "ab") == [first, f"\nend\n{second}\u2028"]


def test_a_version_1_record_opens(tmp_path):
    folder = fill(tmp_path, a="Rain.")
    record = (
        b'1 b 5 {"request": {}, "completion": {"text": "Snow.", "finish": "length", "prompt_tokens": 1, '
        b'"completion_tokens": 2, "model": "m", "revision": "r"}}'
    )
    (folder / "old.records").write_bytes(b"%08x %s\n" % (zlib.crc32(record), record))
    with opened(tmp_path) as store:
        assert store.get("b") == Completion("Snow.", "length", 1, 2, "m", "r")
    assert json.loads((folder / "model.json").read_text()) == {"version": 1, **IDENTITY}


def test_a_later_format_is_refused_and_not_taken_for_an_empty_store(tmp_path):
    (fill(tmp_path, a="Rain.") / "new.records").write_bytes(b"%08x 2 anything\n" % zlib.crc32(b"2 anything"))
    with pytest.raises(UserError, match="later periodlab"):
        read(tmp_path, "a")


def test_a_write_torn_at_any_byte_loses_that_record_alone(tmp_path):
    (file,) = fill(tmp_path, a="Rain.", b="Snow.").glob("*.records")
    first, second, _ = file.read_bytes().splitlines(keepends=True)
    for length in range(len(second) - 1):
        file.write_bytes(first + second[:length])
        assert read(tmp_path, "ab") == ["Rain.", None]
    fill(tmp_path, b="Sleet.")
    assert read(tmp_path, "ab") == ["Rain.", "Sleet."]


def test_a_damaged_record_in_the_middle_is_never_read_and_spares_the_rest(tmp_path):
    (file,) = fill(tmp_path, a="Rain.", b="Snow.", c="Fog.").glob("*.records")
    file.write_bytes(file.read_bytes().replace(b"Snow", b"Sn\0\0"))
    assert read(tmp_path, "abc") == ["Rain.", None, "Fog."]


def test_a_record_seen_half_written_is_read_once_it_is_whole(tmp_path):
    file, line = fill(tmp_path, a="Rain.") / "other.records", encode("b", said("Snow."), {})
    file.write_bytes(line[:40])
    with opened(tmp_path) as store:
        file.write_bytes(line)
        store.refresh()
        assert store.get("b").text == "Snow."


def test_jobs_that_race_all_use_the_answer_that_later_runs_read(tmp_path):
    keys = [f"k{number}" for number in range(25)]

    def race(writer):
        with opened(tmp_path) as store:
            return [store.put(key, said(f"{writer} {key}"), {}).text for key in keys]

    with ThreadPoolExecutor(4) as pool:
        used = list(pool.map(race, range(4)))
    assert used == [read(tmp_path, keys)] * 4


def test_of_merged_stores_the_earliest_answer_wins(tmp_path):
    ours, theirs = fill(tmp_path / "ours", a="Rain."), fill(tmp_path / "theirs", a="Snow.", b="Fog.")
    next(theirs.glob("*.records")).rename(ours / "0.records")
    assert read(tmp_path / "ours", "ab") == ["Rain.", "Fog."]


def test_a_file_system_without_locks_still_works(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    fill(tmp_path, a="Rain.")
    assert read(tmp_path, "a") == ["Rain."]


def test_a_full_disk_is_named_and_costs_no_earlier_record(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with opened(tmp_path) as store:
        store.put("a", said("Rain."), {})
        monkeypatch.setattr(os, "fsync", full)
        with pytest.raises(UserError, match="No space left"):
            store.put("b", said("Snow."), {})
    assert read(tmp_path, "a") == ["Rain."]


def test_overflow_holds_for_its_own_context_size_alone(tmp_path):
    with opened(tmp_path, 1000) as small:
        small.put("long", said("", "overflow"), {})
        small.put("short", said("Rain."), {})
    with opened(tmp_path, 2000) as large:
        assert (large.get("long"), large.get("short").text) == (None, "Rain.")
        large.put("long", said("Snow."), {})
    with opened(tmp_path, 1000) as small:
        assert small.get("long").finish == "overflow"


def test_neither_texts_nor_open_files_pile_up(tmp_path):
    folder = fill(tmp_path, a="Rain.")
    for number in range(200):
        (folder / f"{number}.records").write_bytes(encode(str(number), said("x" * 50_000), {}))
    descriptors = len(list(Path("/dev/fd").iterdir()))
    tracemalloc.start()
    with opened(tmp_path) as store:
        assert all(len(store.get(str(number)).text) == 50_000 for number in range(200))
        assert len(list(Path("/dev/fd").iterdir())) - descriptors < 100
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000
