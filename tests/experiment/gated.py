"""A method for tests of interruption: files beside it make tasks wait, fail or kill the worker."""

import os
import signal
import time
from pathlib import Path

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
        if (HERE / f"fail-{l}").exists():
            raise RuntimeError("told to fail")
        if (HERE / f"die-{l}").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        return super().evaluate(cells, train, X_test)
