"""A method for tests of interruption: files beside it make tasks wait, fail or kill the worker."""

import asyncio
import ctypes
import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from elmbench.methods.welm import WELM1

HERE = Path(__file__).parent


class Gated(WELM1):
    shared = ("C",)

    @classmethod
    def evaluate(cls, cells, train, X_test):
        l = cells[0].l
        while (HERE / f"hold-{l}").exists():
            (HERE / f"waiting-{os.getpid()}").touch()
            time.sleep(0.02)
        if (HERE / f"freeze-{l}").exists():
            (HERE / f"waiting-{os.getpid()}").touch()
            ctypes.PyDLL(None).sleep(300)  # in compiled code, where no thread of its own can run
        if (HERE / f"cancel-{l}").exists():
            raise asyncio.CancelledError("a library gave up")
        if (HERE / f"fail-{l}").exists():
            raise RuntimeError("told to fail")
        if (HERE / f"die-{l}").exists():
            psutil.Process().kill()
        if (HERE / f"grow-{l}").exists():
            ballast = b"x" * 2**30
            while ballast:
                time.sleep(0.02)
        with suppress(FileNotFoundError):
            (HERE / "stall").unlink()  # so that one task does it
            ctypes.PyDLL(None).sleep(12)  # which holds the GIL, as SciPy's LAPACK calls do
        return super().evaluate(cells, train, X_test)
