"""Downloads from a server on loopback, which stands in for the publishers through --mirror."""

import gzip
import hashlib
import io
import json
import shutil
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from support import blobs, example_record, write, write_keel

from elmbench.datasets import download
from elmbench.datasets.sampled_sets import read_youtube8m


class Mirror:
    def __init__(self, elmbench, folder):
        self.files, self.requests = {}, []
        self.ranges, self.breaks_at, self.sent = True, None, 0
        self.elmbench, self.folder = elmbench, folder
        mirror = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                mirror.requests.append(self.path)
                content = mirror.files.get(self.path)
                start = int(self.headers.get("Range", "=0-").split("=")[1][:-1]) * mirror.ranges
                self.send_response(404 if content is None else 206 if start else 200)
                content = content or b""
                if start:
                    self.send_header(
                        "Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}"
                    )
                self.send_header("Content-Length", str(len(content) - start))
                self.end_headers()
                mirror.sent += len(part := content[start : mirror.breaks_at])
                self.wfile.write(part)

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)

    def serve(self, url, content):
        self.files["/" + url.partition("://")[2]] = content

    def fetch(self, name):
        address = f"http://127.0.0.1:{self.server.server_port}"
        return self.elmbench("data", "fetch", name, "--mirror", address, "--data-dir", self.folder)

    def left(self):
        return sorted(file.name for file in self.folder.rglob("*") if file.is_file())


@pytest.fixture
def mirror(elmbench, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    mirror = Mirror(elmbench, tmp_path / "data")
    threading.Thread(target=mirror.server.serve_forever, args=(0.01,), daemon=True).start()
    yield mirror
    mirror.server.shutdown()
    mirror.server.server_close()


@pytest.fixture
def small_mnist(mirror, monkeypatch):
    monkeypatch.setitem(download.SUMS, "mnist", {"digits": hashlib.md5(b"content").hexdigest()})
    mirror.serve(download.MNIST_SITE + "digits.gz", gzip.compress(b"content"))


def test_a_verified_file_is_not_fetched_again(mirror, small_mnist):
    assert [mirror.fetch("mnist").code for _ in range(2)] == [0, 0]
    assert (mirror.left(), len(mirror.requests)) == (["digits.gz"], 1)


@pytest.mark.parametrize("fault", ["wrong", "cut", "absent"])
def test_a_failed_download_leaves_nothing(mirror, small_mnist, fault):
    mirror.breaks_at = 0 if fault == "cut" else None
    if fault != "cut":
        mirror.serve(
            download.MNIST_SITE + "digits.gz", gzip.compress(b"x") if fault == "wrong" else None
        )
    answer = mirror.fetch("mnist")
    assert (answer.code, len(answer.err.splitlines()), mirror.left()) == (1, 1, [])


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_resumes(mirror, monkeypatch, ranges):
    content = np.random.default_rng(0).bytes(2**19)
    monkeypatch.setitem(download.SUMS, "mnist", {"digits": hashlib.md5(content).hexdigest()})
    mirror.serve(download.MNIST_SITE + "digits.gz", content)
    mirror.ranges, mirror.breaks_at = ranges, 2**18
    assert "run the command again to resume" in mirror.fetch("mnist").err
    mirror.breaks_at, mirror.sent = None, 0
    assert (mirror.fetch("mnist").code, mirror.left()) == (0, ["digits.gz"])
    assert mirror.sent == (2**18 if ranges else 2**19)


def test_a_file_that_was_there_is_set_aside(mirror, small_mnist):
    write(mirror.folder / "mnist" / "digits.gz", "the user's own")
    assert mirror.fetch("mnist").code == 0
    assert mirror.left() == ["digits.gz", "replaced-digits.gz.old"]


def test_real_mnist_has_the_listed_sums(mirror, real_data):
    for file in real_data("mnist").glob("*.gz"):
        mirror.serve(download.MNIST_SITE + file.name, file.read_bytes())
    assert (mirror.fetch("mnist").code, len(mirror.left())) == (0, 4)


def serve_keel(mirror, folders):
    links = ""
    for folder in folders:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for file in folder.iterdir():
                archive.write(file, f"../{file.name}")  # a member's path must not matter
        link = f"sets/{folder.name.replace('new-thyroid2', 'newthyroid2')}-5-fold.zip"
        mirror.serve(f"https://sci2s.ugr.es/keel/{link}", content.getvalue())
        links += f'<a href="{link}">5-fold</a>'
    mirror.serve(download.KEEL_PAGE, links.encode())


def test_keel_folds_are_verified_by_value(mirror, tmp_path, monkeypatch):
    folder = tmp_path / "iris0"
    for name in (f"iris0-5-{fold}{part}.dat" for fold in range(1, 6) for part in ("tra", "tst")):
        write_keel(folder / name, *blobs())
    serve_keel(mirror, [folder])
    monkeypatch.setitem(download.SUMS, "keel", {"iris0": download.SUMS["keel"]["iris0"]})
    assert (mirror.fetch("keel").code, mirror.left()) == (1, [])
    monkeypatch.setitem(download.SUMS, "keel", {"iris0": download.folds_checksum(folder)})
    assert (mirror.fetch("keel").code, len(mirror.left())) == (0, 10)
    shutil.rmtree(folder)
    assert (
        "5 train/test split"
        in mirror.elmbench("data", "info", "iris0", "--data-dir", mirror.folder).out
    )


def test_real_keel_has_the_listed_sums(mirror, real_data):
    serve_keel(mirror, sorted(real_data("keel").glob("*/*/")))
    assert (mirror.fetch("keel").code, len(mirror.left())) == (0, 420)


@pytest.mark.parametrize("spoilt", [False, True])
def test_cifar_is_installed_whole_or_not_at_all(mirror, monkeypatch, spoilt):
    names, content = list(download.SUMS["cifar10"]), io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name in names:
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
            member.size = 4
            archive.addfile(
                member, io.BytesIO(b"evil" if spoilt and name == names[-1] else b"good")
            )
    monkeypatch.setitem(
        download.SUMS, "cifar10", dict.fromkeys(names, hashlib.sha1(b"good").hexdigest())
    )
    mirror.serve(download.CIFAR_ARCHIVE, content.getvalue())
    assert (mirror.fetch("cifar10").code, mirror.left()) == ((1, []) if spoilt else (0, names))


def test_youtube_shards_follow_the_plan(mirror, tmp_path, monkeypatch):
    vocabulary = write(tmp_path / "v.csv", "Index,Vertical1\n0,Games\n1,News\n")
    monkeypatch.setitem(
        download.SUMS, "youtube8m", {"vocabulary.csv": download.vocabulary_checksum(vocabulary)}
    )
    mirror.serve(download.YOUTUBE_VOCABULARY, vocabulary.read_bytes())
    shards = {
        f"validate{n}.tfrecord": example_record([k % 2], [k] * 1024)
        for k, n in enumerate(["00", "Aa", "a0", "aA", "aa", "ba"])
    }
    monkeypatch.setattr(download, "N_SHARDS", 4)
    for name, content in shards.items():
        mirror.serve(download.YOUTUBE_SHARDS + name, content)
    plan = {"files": {name: hashlib.md5(content).hexdigest() for name, content in shards.items()}}
    mirror.serve(download.YOUTUBE_PLAN, json.dumps(plan).encode())
    assert mirror.fetch("youtube8m").code == 0
    assert [name[8:12] for name in mirror.left()[:-1]] == ["0000", "0026", "0052", "0062"]
    assert read_youtube8m(mirror.folder / "youtube8m").X[:, 0].tolist() == [4, 3, 2, 5]
