import shutil
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pandas as pd
import pytest
from support import run, stored_rows, wait_until, write

CONFIG = """
datasets: [glass0]
methods:
  gated: {method: "gated.py:Gated", C: [1, 1024], l: [5, 10, 20]}
split: {folds: 3}
inner_folds: 0 # or each of the many new workers would import scikit-learn
"""


class Gates:
    """A throwaway experiment of nine tasks, three for each l, whose method obeys files."""

    config = CONFIG

    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"
        shutil.copy(Path(__file__).with_name("gated.py"), folder)
        write(folder / "config.yaml", CONFIG)

    def set(self, name):
        (self.folder / name).touch()

    def clear(self, name):
        (self.folder / name).unlink()

    def finished(self):
        """Tasks, each of which has two rows."""
        with suppress(FileNotFoundError, PermissionError):  # merged meanwhile
            lines = (f.read_text().splitlines()[1:] for f in self.out.glob("runs/*/*/*.csv"))
            return sum(map(len, lines)) // 2
        return -1

    def wait_for(self, finished, waiting):
        """Wait for so many results and held workers, and return those workers' process ids."""
        wait_until(lambda: self.finished() == finished)
        wait_until(lambda: len(list(self.folder.glob("waiting-*"))) >= waiting)
        return [int(file.name.split("-")[1]) for file in self.folder.glob("waiting-*")]

    def overdue_notes(self, process, count):
        """Hold the run until it has named so many tasks; then return all that it ever names."""
        notes = list(islice((line for line in process.stderr if "has run for" in line), count))
        self.clear("hold-20")
        notes += [line for line in process.stderr if "has run for" in line]
        process.communicate(timeout=60)
        assert process.returncode == 0
        return sorted(note[note.index("Note: ") : note.index(" has run for")] for note in notes)

    def assert_equal_to_an_uninterrupted_run(self):
        assert run(self.folder, CONFIG, "uninterrupted").computed == 9
        expected = stored_rows(self.folder / "uninterrupted")
        pd.testing.assert_frame_equal(stored_rows(self.out), expected)


@pytest.fixture
def gates(tmp_path):
    return Gates(tmp_path)
