"""--fresh, and the files that a user's method opens. A table is all old or all new."""

import os
import shutil
import signal
from contextlib import contextmanager

import pandas as pd
import pytest
from support import blobs, posix_signals, run, start, table_of, wait_until, write, write_keel

from elmbench.results.folder import read_opened

PLUG = """
from pathlib import Path
import numpy as np
from elmbench.methods import Method
from elmbench.methods.models import Linear
HERE = Path(__file__).parent
{top}
class Mine(Method):
    def fit(self, train):
        sign = {sign}
        means = np.array([train.X[train.y == label].mean(axis=0) for label in (0, 1)])
        return Linear(sign * means.T, sign * -(means**2).sum(axis=1) / 2)
"""
READ = 'float((HERE / "sign.txt").read_text())'
WAYS = {
    "in fit": PLUG.format(top="", sign=READ),
    "on import": PLUG.format(top=f"SIGN = {READ}", sign="SIGN"),
    "through a library": PLUG.format(top="", sign='np.loadtxt(HERE / ("sign" + ".txt"))'),
    "in a helper": PLUG.format(top="import sign_helper", sign="sign_helper.SIGN"),
}
HELPER = f"from pathlib import Path\nHERE = Path(__file__).parent\nSIGN = {READ}"
CONFIG = "datasets: [d.dat]\nmethods: {mine: {method: 'own/plug.py:Mine'}}\nsplit: {folds: 4}"
# Told from the file's length without opening it, so that only --fresh can know of a change.
UNSEEN = '(3 - 2 * (HERE.parent / "sign.txt").stat().st_size)'
# While the file `hold` is there, the third fit waits.
HOLD = """
import time
def held():
    if (HERE.parent / "hold").exists():
        with (HERE.parent / "fits").open("a") as fits:
            fits.write(".")
        while len((HERE.parent / "fits").read_text()) == 3 and (HERE.parent / "hold").exists():
            time.sleep(0.02)
    return 1
"""


@contextmanager
def halfway(folder, *options):
    """The command, with two of its four tasks stored. It goes on when the block ends."""
    hold, fits = write(folder / "hold", ""), write(folder / "fits", "")
    write(folder / "config.yaml", CONFIG)
    process = start(
        "run",
        "config.yaml",
        "--out",
        "out",
        "--jobs",
        1,
        *options,
        cwd=folder,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        wait_until(lambda: fits.read_text() == "...")
        wait_until(lambda: '"done": 2' in (folder / "out" / "progress.json").read_text())
        yield process
    finally:
        hold.unlink()


@pytest.fixture
def score(elmbench, tmp_path):
    write_keel(tmp_path / "d.dat", *blobs())

    def average(results="out"):
        out = elmbench("report", "--results", results, "--format", "csv").out
        return float(*table_of(out)["average"].values())

    return average


@pytest.fixture
def inverted(score, tmp_path):
    """A finished run with the sign -1, after which the sign became 1."""
    write(tmp_path / "own" / "plug.py", PLUG.format(top=HOLD, sign=f"held() * {UNSEEN}"))
    write(tmp_path / "sign.txt", "-1")
    run(tmp_path, CONFIG)
    write(tmp_path / "sign.txt", "1")
    assert score() < 30
    return score()


@posix_signals
def test_an_interrupted_fresh_run_is_finished_by_a_plain_one(inverted, score, tmp_path):
    with halfway(tmp_path, "--fresh") as process:
        os.killpg(process.pid, signal.SIGINT)
        _, said = process.communicate(timeout=60)
    assert (process.returncode, "again without --fresh" in said) == (130, True)
    assert score() == inverted
    summary = run(tmp_path, CONFIG)
    assert (summary.computed, summary.reused) == (2, 2)
    run(tmp_path, CONFIG, "apart")
    assert (score(), score("out/earlier/1.json")) == (score("apart"), inverted)
    assert score() > 70


def test_a_fresh_run_that_fails_deletes_nothing(inverted, score, tmp_path):
    (tmp_path / "sign.txt").unlink()
    assert len(run(tmp_path, CONFIG, fresh=True).failures) == 4
    assert score() == inverted


def test_fresh_results_supersede_those_of_every_label(inverted, score, tmp_path):
    run(tmp_path, CONFIG.replace("mine:", "other:"), fresh=True)
    assert run(tmp_path, CONFIG).computed == 0
    assert score() > 70


def test_fresh_results_are_found_when_the_manifests_are_lost(inverted, score, tmp_path):
    run(tmp_path, CONFIG, fresh=True)
    (tmp_path / "out" / "manifest.json").unlink()
    shutil.rmtree(tmp_path / "out" / "earlier")
    assert run(tmp_path, CONFIG).computed == 0
    assert score() > 70


@pytest.mark.parametrize("way", WAYS)
def test_a_file_that_the_method_opens_counts(score, tmp_path, way):
    helper = f"sign_helper_{tmp_path.name}"  # workers outlive a test, and so do their imports
    write(tmp_path / "own" / "plug.py", WAYS[way].replace("sign_helper", helper))
    write(tmp_path / "own" / f"{helper}.py", HELPER)
    found = []
    for sign, other in (("-1", "a"), ("-1", "b"), ("1", "b"), ("-1", "b")):
        write(tmp_path / "own" / "sign.txt", sign)
        write(tmp_path / "own" / "unread.txt", other)
        said = []
        found.append((run(tmp_path, CONFIG, say=said.append).computed, score() > 50))
        assert ("Computing again: mine, since sign.txt changed" in said) == (sign == "1")
    assert found == [(4, False), (0, False), (4, True), (0, False)]


@pytest.mark.parametrize("way", ["in fit", "through a library"])
@pytest.mark.parametrize("folder", ["../data", "..", "../.hidden"])
def test_a_file_in_a_neighbouring_folder_counts_too(score, tmp_path, way, folder):
    write(tmp_path / "own" / "plug.py", WAYS[way].replace("(HERE /", f"(HERE / {folder!r} /"))
    found, said = [], []
    for sign in ("-1", "-1", "1"):
        write(tmp_path / "own" / folder / "sign.txt", sign)
        found.append((run(tmp_path, CONFIG, say=said.append).computed, score() > 50))
    assert found == [(4, False), (0, False), (4, True)]
    assert f"Computing again: mine, since {folder}/sign.txt changed" in said


SCRATCH = """
import os, subprocess, sys, tempfile, joblib, psutil
def busy():
    psutil.virtual_memory()  # which reads /proc
    Path(sys.modules["os"].__file__).read_text()
    with tempfile.TemporaryDirectory() as folder:  # written unseen, as by a compiled library
        subprocess.run([sys.executable, "-S", "-c", "open('model', 'w')"], cwd=folder)
        Path(folder, "model").read_text()
    return joblib.Memory(HERE.parent / "cache", verbose=0).cache(np.abs)(-1)
"""


def test_the_files_of_the_system_and_of_caches_do_not_count(score, tmp_path):
    write(tmp_path / "own" / "plug.py", PLUG.format(top=SCRATCH, sign="busy()"))
    tallies = [run(tmp_path, CONFIG) for _ in range(2)]
    assert [(tally.computed, tally.failures) for tally in tallies] == [(4, []), (0, [])]
    (record,) = tmp_path.glob("out/runs/*/*/opened.json")
    assert [n for n in read_opened(record.parent).files if not n.startswith("../cache/")] == []


def test_what_the_method_writes_itself_does_not_count(score, tmp_path):
    log = (
        'print(1, file=(HERE / "log").open("a"), flush=True) or len((HERE / "log").read_text()) > 0'
    )
    write(tmp_path / "own" / "plug.py", PLUG.format(top="", sign=log))
    assert [run(tmp_path, CONFIG).computed for _ in range(2)] == [4, 0]


@posix_signals
def test_a_file_that_changes_during_a_run_fails_the_later_tasks(score, tmp_path):
    write(tmp_path / "own" / "plug.py", PLUG.format(top=HOLD, sign=f"held() * {READ}"))
    write(tmp_path / "own" / "sign.txt", "-1")
    with halfway(tmp_path) as process:
        write(tmp_path / "own" / "sign.txt", "1")
    process.communicate(timeout=60)
    causes = pd.read_csv(tmp_path / "out" / "failures.csv").cause
    assert causes.tolist() == ["sign.txt changed during the run"] * 2
    assert (run(tmp_path, CONFIG).computed, score() > 70) == (4, True)


def test_results_from_different_files_share_no_column(elmbench, score, tmp_path):
    write(tmp_path / "own" / "plug.py", WAYS["in fit"])
    for name, sign in (("iris0", "1"), ("glass0", "1"), ("pima", "-1")):
        write(tmp_path / "own" / "sign.txt", sign)
        run(tmp_path, CONFIG.replace("d.dat", name), name)
    elmbench("export", "--results", "pima", "--out", "s.csv")
    for other, header in (
        ("glass0", "mine"),
        ("pima", "mine,mine (pima)"),
        ("s.csv", "mine,mine (s)"),
    ):
        out = elmbench("report", "--results", "iris0", "--results", other, "--format", "csv").out
        assert out.startswith(f"dataset,{header}\n")
