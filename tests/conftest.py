import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from elmbench.cli import main

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

DATA = os.environ.get("ELMBENCH_DATA")


def pytest_collection_modifyitems(items):
    # These long tests would come last, and leave one worker to run them alone.
    items.sort(key=lambda item: item.path.name != "test_examples.py")


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    import scipy.linalg  # noqa: F401  (so that its BLAS is loaded, and limited too)

    with threadpool_limits(1):
        yield


@pytest.fixture
def real_data():
    """A part of the real data folder. The test is skipped without it."""

    def part(name):
        if not DATA or not Path(DATA, name).is_dir():
            pytest.skip(f"needs {name}/ in the folder that ELMBENCH_DATA names")
        return Path(DATA, name)

    return part


@dataclass
class Answer:
    code: int
    out: str
    err: str

    def refusal(self):
        """The one line of a refusal of bad input."""
        assert (self.code, self.out) == (2, "")
        (line,) = self.err.splitlines()
        return line


@pytest.fixture
def elmbench(tmp_path, monkeypatch, capsys):
    """The command line, run in this process from an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ELMBENCH_DATA", raising=False)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["elmbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Answer(stop.value.code or 0, *capsys.readouterr())

    return call
