"""Catalogues and conda packages, against a server on this machine."""

import base64
import hashlib
import io
import json
import logging
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from periodlab.cli.plan import list_corpus
from periodlab.config.corpora import Corpus
from periodlab.core.errors import UserError
from periodlab.corpus.fetch import download, transfer
from periodlab.corpus.fetch.collect import collect
from periodlab.corpus.listing.sources import list_texts
from periodlab.corpus.manifest import read_manifest

BOOK = b"The lamp was lit, and nobody came."
SHA256 = hashlib.sha256(BOOK).hexdigest()


def reply(body=BOOK, status=200, **headers):
    return status, {"Content_Type": "text/plain", "Content_Length": len(body)} | headers, body


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.authorization = self.headers["Authorization"]
        # A path's replies are given in turn, and the last is repeated. None hangs up.
        replies = self.server.replies.get(self.path.partition("?")[0], [reply(b"", 404)])
        if answer := replies.pop(0) if len(replies) > 1 else replies[0]:
            self.send_response(answer[0])
            for name, value in answer[1].items():
                if value is not None:
                    self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(answer[2] if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.requests, server.waits = {}, [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(transfer, "time", SimpleNamespace(sleep=server.waits.append))
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(tmp_path, server):
    def run(*rows, header="url"):
        lines = [header, *(server.url + row if row.startswith("/") else row for row in rows)]
        (tmp_path / "catalogue.csv").write_text("\n".join(lines))
        server.requests.clear()
        collect(Corpus(name="web", catalogue=tmp_path / "catalogue.csv"), tmp_path / "store", tmp_path / "m.csv")
        return read_manifest(tmp_path / "m.csv")

    return run


def test_files_keep_their_format_and_a_rerun_needs_no_network(run, server):
    server.replies = {
        "/books/A%20Tale.TXT": [reply()],
        "/11.epub3.images": [reply(b"", 302, Location="/books/A%20Tale.TXT")],
        "/get": [reply(Content_Type="application/tei+xml; charset=utf-8")],
    }
    texts = run(*server.replies, "/gone.txt")
    assert [(text.id, text.file.suffix, text.sha256) for text in texts[:3]] == [
        ("A Tale", ".txt", SHA256),
        ("11.epub3.images", ".epub", SHA256),
        ("get", ".xml", SHA256),
    ]
    assert texts[3].excluded.endswith("/gone.txt: it is not on the server (HTTP 404)")
    assert run(*server.replies, "/gone.txt") == texts
    assert server.requests == ["/gone.txt"]
    server.replies["/gone.txt"] = [None]
    assert run(*server.replies) == texts


@pytest.mark.parametrize("refusal", [reply(b"", 404), reply(b"<!DOCTYPE html><p>Sign in", Content_Type="text/html")])
def test_a_refused_book_is_asked_for_at_each_run_until_it_comes(run, server, tmp_path, refusal):
    def state():
        """What Snakemake reruns the job for."""
        return list_corpus(Corpus(name="web", catalogue=tmp_path / "catalogue.csv"), tmp_path / "store").state

    server.replies = {"/a.txt": [refusal, refusal, reply()]}
    assert run("/a.txt")[0].excluded
    first = state()
    assert run("/a.txt")[0].excluded
    second = state()
    assert run("/a.txt")[0].sha256 == SHA256
    assert first != second == state()


def test_passing_faults_are_retried_with_back_off(run, server):
    server.replies = {"/a.txt": [reply(b"", 429, Retry_After=7), None, reply(b"The", Content_Length=99), reply()]}
    assert run("/a.txt")[0].file.read_bytes() == BOOK
    assert server.waits == [7, 3, 9]


@pytest.mark.parametrize(("status", "attempts"), [(503, 4), (403, 1)])
def test_a_failure_keeps_the_rest_and_a_rerun_fetches_only_what_is_missing(run, server, tmp_path, status, attempts):
    server.replies = {"/a.txt": [reply(b"", status)], "/b.txt": [reply()]}
    with pytest.raises(UserError, match=rf"1 of 2 files could not be downloaded, first .*/a.txt \(.*HTTP {status}"):
        run("/a.txt", "/b.txt")
    assert server.requests.count("/a.txt") == attempts
    assert not (tmp_path / "m.csv").exists()
    server.replies["/a.txt"] = [reply()]
    assert [text.sha256 for text in run("/a.txt", "/b.txt")] == [SHA256, SHA256]
    assert server.requests == ["/a.txt"]


def test_a_silent_server_is_not_asked_for_every_file(run, server):
    server.replies = {f"/{number}.txt": [None] for number in range(40)}
    with pytest.raises(UserError, match=r"40 of 40 files .*no answer"):
        run(*server.replies)
    assert len(set(server.requests)) < download.PATIENCE + download.CONNECTIONS


def test_a_wrong_checksum_excludes_its_text_until_it_is_corrected(run, server):
    server.replies = {"/a.txt": [reply(b"The", Content_Length=None), reply()], "/b.txt": [reply()]}
    md5 = hashlib.md5(BOOK).hexdigest()
    good, bad = run(f"/a.txt,{SHA256.upper()}", f"/b.txt,md5:{'0' * 32}", header="URL,Checksum")
    assert (good.sha256, bad.sha256) == (SHA256, "")
    assert bad.excluded.endswith("does not match its checksum")
    assert run(f"/b.txt,{md5}", header="url,md5")[0].sha256 == SHA256


def test_a_damaged_file_is_fetched_again_and_held_to_its_first_checksum(run, server):
    server.replies = {"/a.txt": [reply(), reply(), reply(b"Another edition.")]}
    run("/a.txt")[0].file.write_text("damaged")
    file = run("/a.txt")[0].file
    assert file.read_bytes() == BOOK
    file.unlink()
    assert run("/a.txt")[0].excluded.endswith("does not match its checksum")


@pytest.mark.parametrize(
    ("path", "answer", "reason"),
    [
        ("/a.txt", reply(BOOK * 9), "larger than"),
        ("/a.txt", reply(BOOK * 9, Content_Length=None), "larger than"),
        ("/a.txt", reply(b"<!DOCTYPE html><p>Sign in", Content_Type="text/html"), "a web page in place of a .txt"),
        ("/a.png", reply(Content_Type="image/png"), "unknown file type (image/png)"),
    ],
)
def test_what_is_no_book_is_excluded_and_not_kept(run, server, tmp_path, monkeypatch, path, answer, reason):
    monkeypatch.setattr(download, "MAX_ARCHIVE_BYTES", 100)
    server.replies = {path: [answer]}
    assert reason in run(path)[0].excluded
    assert [entry.name for entry in (tmp_path / "store/downloads").iterdir()] == ["refused"]


def test_credentials_reach_the_server_and_nothing_else(run, server, tmp_path, caplog, capsys):
    caplog.set_level(logging.DEBUG)
    server.replies = {"/a.txt": [reply()], "/cut.txt": [None]}
    urls = [f"{server.url.replace('//', '//me:SECRET@')}/{name}.txt?token=SECRET" for name in ("cut", "a", "gone")]
    with pytest.raises(UserError) as failure:
        run(*urls)
    run(*urls[1:])
    assert server.authorization == "Basic " + base64.b64encode(b"me:SECRET").decode()
    written = [file for file in tmp_path.rglob("*") if file.is_file() and file.name != "catalogue.csv"]
    assert len(written) == 5
    seen = [str(failure.value), caplog.text, *capsys.readouterr(), *(f"{file}{file.read_text()}" for file in written)]
    assert "SECRET" not in "".join(seen)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("file:///books/a.txt,", "its `url` is not a web address"),
        ("books/a.txt,", "its `url` is not a web address"),
        ("http://me:SECRET/x@127.0.0.1/a.txt,", "its `url` is not a web address"),
        ("http://127.0.0.1/a.txt,abc", "its `sha256` has the wrong length"),
    ],
)
def test_a_bad_row_fails_before_any_download(tmp_path, row, message):
    (tmp_path / "c.csv").write_text(f"url,sha256\n{row}")
    with pytest.raises(UserError, match=f"row 2: {message}") as failure:
        list_texts(Corpus(name="web", catalogue=tmp_path / "c.csv"))
    assert "SECRET" not in str(failure.value)


ARCHIVE = "/channel/noarch/books-1.0-0.tar.bz2"


@pytest.fixture
def from_package(tmp_path, server, monkeypatch):
    """Serves a channel with one package, and gives a function that collects a study's corpus from it."""
    monkeypatch.setenv("PERIODLAB_HOME", str(tmp_path / "home"))
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:bz2") as archive:
        for name in ("info/index.json", "lib/novels/a.txt", "lib/other/b.txt", "lib/novels/../c.txt", "lib/verse/d"):
            member = tarfile.TarInfo(name)
            member.size = len(BOOK)
            archive.addfile(member, io.BytesIO(BOOK))
    sha256 = hashlib.sha256(packed.getvalue()).hexdigest()
    record = {"name": "books", "version": "1.0", "build": "0", "build_number": 0, "depends": [], "sha256": sha256}
    index = {"info": {"subdir": "noarch"}, "packages": {"books-1.0-0.tar.bz2": record}}
    server.replies = {
        ARCHIVE: [reply(packed.getvalue())],
        "/channel/noarch/repodata.json": [reply(json.dumps(index).encode())],
    }
    listing = f"""
        texts = [{{file = "novels/a.txt", author = "Author A", year = 1847}}]
        [package]
        channel = "{server.url}/channel"
        name = "books"
        version = "1.0"
        subdir = "noarch"
        sha256 = "{sha256}"
        root = "lib"
        folders = ["novels", "verse"]
        files = 2
    """

    def from_package(study, old="", new=""):
        (folder := tmp_path / study).mkdir(exist_ok=True)
        (folder / "books.toml").write_text(listing.replace(old, new))
        collect(Corpus(name="packed", package=folder / "books.toml"), folder / "store", folder / "m.csv")
        return read_manifest(folder / "m.csv")

    return from_package


def test_parallel_studies_fetch_a_package_once_and_keep_only_its_folders(from_package, server, tmp_path):
    with ThreadPoolExecutor() as pool:
        studies = list(pool.map(from_package, ["one", "two", "three"]))
    assert [(text.id, text.year, text.sha256) for [text] in studies] == [("novels/a", 1847, SHA256)] * 3
    assert studies[0][0].file.is_relative_to(tmp_path / "one/store")
    assert server.requests.count(ARCHIVE) == 1
    kept = [file.name for file in (tmp_path / "home").rglob("*") if file.is_file() and file.suffix != ".lock"]
    assert sorted(kept) == ["a.txt", "d"]


def test_a_damaged_package_leaves_nothing_behind(from_package, server, tmp_path):
    server.replies[ARCHIVE][:0] = [reply(b"damaged")] * 2
    with pytest.raises(UserError, match="books could not be downloaded: it does not match its checksum"):
        from_package("study")
    assert [entry.suffix for entry in (tmp_path / "home/packages").iterdir()] == [".lock"]
    assert from_package("study")[0].sha256 == SHA256


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("files = 2", "files = 3", "has 2 files in its `folders`, not 3"),
        ("novels/a.txt", "novels/z.txt", "novels/z.txt is not in books 1.0"),
        ("novels/a.txt", "novels/../../a.txt", "must lie in one of the package's `folders`"),
        ("author", "auther", "unknown key 'auther' .did you mean 'author'"),
        ("files = 2", "", "correct `package.files`"),
        ("/channel", "/absent", "cannot be reached"),
        ('"books"', '"tales"', "the channel has no .tar.bz2 of tales"),
    ],
)
def test_a_fault_in_a_packages_list_is_named(from_package, old, new, message):
    with pytest.raises(UserError, match=message):
        from_package("study", old, new)
