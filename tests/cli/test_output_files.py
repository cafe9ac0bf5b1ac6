"""What --out may replace, and how it writes."""

import os
import shutil
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest
from support import COMMAND, blobs, environment, not_on_windows, run, write

PLUG = """
from pathlib import Path
from sklearn.naive_bayes import GaussianNB
import guarded_helper
class Mine(GaussianNB):
    def fit(self, X, y):
        Path(__file__).with_name("prior.csv").read_text()
        return super().fit(X, y)
"""
CONFIG = "datasets: [d.csv]\nmethods: {mine: {method: 'plug.py:Mine'}, elm: {C: 1, l: 5}}"
FIT = ("fit", "d.csv", "--method", "elm", "--set", "C=1", "--set", "l=5", "--jobs", 1, "--out")
REPORT = ("report", "--results", "out", "--format", "csv", "--out")
EXPORT = ("export", "--results", "out", "--out")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    X, y = blobs()
    pd.DataFrame(X, columns=list("abc")).assign(label=y).to_csv(folder / "d.csv", index=False)
    for name, text in (("plug.py", PLUG), ("guarded_helper.py", "A = 1"), ("prior.csv", "1")):
        write(folder / name, text)
    assert not run(folder, CONFIG).failures
    return folder


@pytest.fixture(autouse=True)
def moved_here(finished, tmp_path):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize(
    "name", ["d.csv", "config.yaml", "plug.py", "guarded_helper.py", "prior.csv"]
)
@pytest.mark.parametrize(
    "link", [None, os.link, pytest.param(os.symlink, marks=not_on_windows("needs a privilege"))]
)
def test_what_the_experiment_read_is_kept_under_any_name(elmbench, name, link):
    before = Path(name).read_bytes()
    if link:
        link(name, "alias.csv")
    assert "would overwrite an input" in elmbench(*REPORT, "alias.csv" if link else name).refusal()
    if link:
        assert "would overwrite an input" in elmbench(*EXPORT, "alias.csv").refusal()
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("name", ["rows.csv", "own.py", "config.yaml"])
def test_so_is_what_an_earlier_releases_experiment_read(elmbench, tmp_path, name):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "format2-bd193a8", tmp_path / "old")
    asked = ("report", "--results", "old/results", "--format", "csv", "--out", f"old/{name}")
    assert "would overwrite an input" in elmbench(*asked).refusal()


def test_no_command_replaces_a_file_of_any_results_folder(elmbench, tmp_path):
    shutil.copytree("out", "other")
    assert elmbench(*FIT, "m").code == 0
    rows = next(Path("other").glob("runs/*/*/*.csv"))
    for command in (REPORT, EXPORT, FIT, ("predict", "m", "d.csv", "--out")):
        for target in (rows, "other/failures.csv"):
            assert "would overwrite results in" in elmbench(*command, target).refusal()
    assert "would overwrite results" in elmbench(*REPORT, "other/manifest.json").refusal()
    assert "a part of the results" in elmbench("run", "config.yaml", "--out", "other/runs").err
    assert [elmbench(*REPORT, "out/table.csv").code for _ in range(2)] == [0, 0]


def test_a_run_leaves_a_users_file_that_has_one_of_its_names(elmbench, tmp_path):
    shutil.copy("d.csv", "failures.csv")
    assert "would overwrite failures.csv" in elmbench("run", "config.yaml", "--out", ".").err
    assert Path("failures.csv").read_text() == Path("d.csv").read_text()


def test_fit_replaces_only_a_model_and_a_plot_no_input(elmbench):
    assert "not a model" in elmbench(*FIT, "prior.csv").refusal()
    assert [elmbench(*FIT, "m.png").code for _ in range(2)] == [0, 0]
    assert "an input" in elmbench("evaluate", "m.png", "d.csv", "--plot", "m.png").refusal()


@not_on_windows("has no such modes")
def test_a_link_is_written_through_and_the_mode_is_kept(elmbench, tmp_path):
    table = write(tmp_path / "paper" / "table.csv", "old")
    table.chmod(0o640)
    Path("link.csv").symlink_to(table)
    elmbench(*REPORT, "link.csv")
    assert (Path("link.csv").is_symlink(), stat.S_IMODE(table.stat().st_mode)) == (True, 0o640)
    assert table.read_text() == elmbench(*REPORT[:-1]).out


@not_on_windows("has no mkfifo")
@pytest.mark.parametrize(
    ("command", "start"), [(REPORT, b"dataset,"), (EXPORT, b"dataset,"), (FIT, b"PK")]
)
def test_a_pipe_is_streamed_to(elmbench, command, start):
    os.mkfifo("pipe")
    received = []
    reader = threading.Thread(
        target=lambda: received.append(Path("pipe").read_bytes()), daemon=True
    )
    reader.start()
    assert elmbench(*command, "pipe").code == 0
    reader.join(30)
    assert (received[0].startswith(start), Path("pipe").is_fifo()) == (True, True)


@not_on_windows("has no /dev/stdout")
def test_standard_output_gets_the_content_alone_and_keeps_what_it_had(elmbench, tmp_path):
    elmbench(*EXPORT, "s.csv")
    with write(tmp_path / "log", "before\n").open("a") as log:
        subprocess.run(
            [*COMMAND, *EXPORT, "/dev/stdout"], stdout=log, env=environment(), check=True
        )
    assert Path("log").read_text() == "before\n" + Path("s.csv").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere paths do not follow the locale")
def test_a_folder_that_the_locale_cannot_spell_is_refused_with_the_cure(tmp_path):
    write(tmp_path / "c.yaml", "name: Zoë\ndatasets: [glass2]\nmethods: {elm: {C: 1, l: 5}}")
    ascii_only = environment() | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    ended = subprocess.run(
        [*COMMAND, "run", "c.yaml"], cwd=tmp_path, env=ascii_only, capture_output=True, check=False
    )
    assert ended.returncode == 2
    assert b"cannot be written in ascii; set PYTHONUTF8=1" in ended.stderr
