"""The lone worker under what Windows does to a child process."""

import os
import subprocess
import sys
import time
from functools import partial

import pytest
from support import not_on_windows, write

from elmbench.workers.process import WORKER_DIED, WorkerProcess, pack, unpack


@pytest.fixture
def launcher(tmp_path, monkeypatch):
    """As in a virtual environment on Windows, `sys.executable` starts Python as its child."""
    script = write(tmp_path / "python", f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    script.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(script))


@not_on_windows("the launcher is a shell script")
def test_a_leak_is_seen_behind_a_launcher(launcher):
    def leak():
        sys.leaked = b"x" * 400_000_000
        return os.getpid()

    worker = WorkerProcess()
    first, leaking, later = (unpack(worker.call(pack(f))) for f in (os.getpid, leak, os.getpid))
    worker.kill()
    assert first == leaking != later


@not_on_windows("the launcher is a shell script")
def test_the_memory_limit_holds_behind_a_launcher(launcher):
    def grow():
        sys.leaked = b"x" * 200_000_000
        time.sleep(20)

    assert WorkerProcess(memory=100e6).call(pack(grow)) == pack(WORKER_DIED)


def test_a_method_may_print_what_the_code_page_lacks(monkeypatch, capfd):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    worker = WorkerProcess()
    unpack(worker.call(pack(partial(print, "λ = 1"))))
    worker.kill()
    assert " = 1" in capfd.readouterr().err


def test_a_worker_is_stopped_without_communicate(monkeypatch):
    def needs_a_thread(*arguments, **options):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    worker = WorkerProcess()
    assert unpack(worker.call(pack(int))) == 0
    monkeypatch.setattr(subprocess.Popen, "communicate", needs_a_thread)
    worker.kill()
    assert unpack(worker.call(pack(int))) == WORKER_DIED
