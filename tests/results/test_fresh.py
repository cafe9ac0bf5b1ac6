"""--fresh, and the files that a user's method opens. A table is all old or all new."""

import shutil

import pytest
from support import blobs, run, table_of, write, write_keel

from elmbench.experiment import runner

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
# Outside the method's folder, so that only --fresh can know of a change.
UNSEEN = PLUG.format(top="", sign=READ.replace("HERE", "HERE.parent"))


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
    write(tmp_path / "own" / "plug.py", UNSEEN)
    write(tmp_path / "sign.txt", "-1")
    run(tmp_path, CONFIG)
    write(tmp_path / "sign.txt", "1")
    assert score() < 30
    return score()


def test_an_interrupted_fresh_run_is_finished_by_a_plain_one(
    elmbench, inverted, score, tmp_path, monkeypatch
):
    locally = runner.run_locally

    def only_two(tasks, *rest):
        yield from locally(tasks[:2], *rest)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(runner, "run_locally", only_two)
        answer = elmbench("run", "config.yaml", "--out", "out", "--fresh")
    assert (answer.code, "again without --fresh" in answer.err) == (130, True)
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


def test_what_the_method_writes_itself_does_not_count(score, tmp_path):
    log = (
        'print(1, file=(HERE / "log").open("a"), flush=True) or len((HERE / "log").read_text()) > 0'
    )
    write(tmp_path / "own" / "plug.py", PLUG.format(top="", sign=log))
    assert [run(tmp_path, CONFIG).computed for _ in range(2)] == [4, 0]


def test_a_file_that_changes_during_a_run_fails_the_later_tasks(score, tmp_path, monkeypatch):
    write(tmp_path / "own" / "plug.py", WAYS["in fit"])
    write(tmp_path / "own" / "sign.txt", "-1")
    locally = runner.run_locally

    def changing(tasks, *rest):
        yield from locally(tasks[:2], *rest)
        write(tmp_path / "own" / "sign.txt", "1")
        yield from locally(tasks[2:], *rest)

    with monkeypatch.context() as patch:
        patch.setattr(runner, "run_locally", changing)
        failures = run(tmp_path, CONFIG).failures
    assert [failure.cause for _, failure in failures] == ["sign.txt changed during the run"] * 2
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
