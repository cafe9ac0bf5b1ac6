"""`export --bundle`, followed as a reviewer would follow it."""

import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest
from support import COMMAND, blobs, environment, run, write

CODE = """
import json
from pathlib import Path

import lightgbm
from helper import power

HERE = Path(__file__).parent


def weights(train):
    (HERE / ".keys/token").read_text(), (HERE / "extra.csv").read_text()
    return power(train.class_sizes[train.y], json.loads((HERE / "prior.json").read_text()))
"""
CONFIG = """
datasets: [haberman, {path: '%s', label: "2^3"}, ../private/second.csv]
split: {folds: 2}
keep_predictions: true
methods:
  mine: {method: welm, weighting: "../code/mine.py:weights", C: [2^-3, 1e3], l: 5}
  welm-w1: {C: 1, l: 5}
"""


@pytest.fixture
def paper(elmbench, tmp_path):
    """A finished run whose code, config and data lie in three folders."""
    for seed, name in enumerate(("patients", "second")):
        X, y = blobs(seed=seed)
        frame = pd.DataFrame(X + 7000, columns=list("abc")).assign(y=y)
        write(tmp_path / "private" / f"{name}.csv", frame.to_csv(index=False))
    files = {"mine.py": CODE, "helper.py": "power = pow", "prior.json": "-0.5"}
    for name, text in (files | {".keys/token": "SECRET", "extra.csv": "SECRET"}).items():
        write(tmp_path / "code" / name, text)
    config = write(tmp_path / "paper/study.yaml", CONFIG % (tmp_path / "private/patients.csv"))
    assert elmbench("run", config, "-j1").code == 0
    return tmp_path


def commands_of(bundle):
    lines = re.findall(r"^elmbench (?:run|report) .*", (bundle / "README.md").read_text(), re.M)
    return [shlex.split(line)[1:] for line in lines]


def test_a_bundle_holds_no_data_and_gives_the_same_table_once_it_has_them(
    elmbench, paper, monkeypatch
):
    table, answer = elmbench("report").out, elmbench("export", "--bundle", "b")
    bundle = paper / "b"
    assert answer.code == 0
    assert "only names .keys/token, extra.csv" in answer.err
    texts = {f.name: f.read_text() for f in bundle.iterdir() if f.suffix != ".whl"}
    ours = {"README.md", "requirements.txt", "summary.csv", "study.yaml"}
    assert set(texts) == ours | {"mine.py", "helper.py", "prior.json"}
    value = (paper / "private/patients.csv").read_text().splitlines()[1][:12]
    for private in ("SECRET", value, "test_labels", str(paper)):
        assert not [name for name, text in texts.items() if private in text], private
    assert f"lightgbm=={version('lightgbm')}" in texts["requirements.txt"].split()
    assert all(
        name in texts["README.md"] for name in ("data/patients.csv", "haberman", ".keys/token")
    )

    shutil.move(paper / "private", bundle / "data")
    for name in (".keys", "extra.csv"):
        shutil.move(paper / "code" / name, bundle)
    shutil.rmtree(paper / "code")
    monkeypatch.chdir(bundle)
    stored, _, again = (elmbench(*command) for command in commands_of(bundle))
    assert stored.out == table
    assert again.out.split() == table.replace("../code/", "").split()
    assert elmbench("report", "--results", "summary.csv", "--format", "html").code == 0


def test_a_change_since_the_run_is_refused(elmbench, paper):
    for file, old, new in (
        ("code/prior.json", "5", "7"),
        ("private/second.csv", "7000.", "7001."),
        ("paper/study.yaml", "[2^-3, 1e3]", "1e3"),
        ("paper/study.yaml", "haberman, ", ""),
        ("code/mine.py", "return power", "return 2 * power"),
    ):
        text = (paper / file).read_text()
        write(paper / file, text.replace(old, new))
        assert "would give other tables" in elmbench("export", "--bundle", "b").refusal(), file
        write(paper / file, text)
    assert not (paper / "b").exists()


def test_what_cannot_be_bundled_or_would_be_lost_is_refused(elmbench, tmp_path):
    run(tmp_path, "datasets: [iris0]\nmethods: {elm: {C: 1, l: 5}}", jobs=1)
    elmbench("export", "--results", "out", "--out", "s.csv")
    write(tmp_path / "full/kept.txt", "mine")
    for results, bundle, cause in (
        ("out", "full", "no empty folder"),
        ("out", "s.csv", "no empty folder"),
        ("out", "out/runs/b", "among the results"),
        ("s.csv", "b", "needs a results folder"),
        ("leaderboard", "b", "needs a results folder"),
    ):
        assert cause in elmbench("export", "--results", results, "--bundle", bundle).refusal()
    assert "either --out" in elmbench("export", "--results", "out").refusal()
    (tmp_path / "config.yaml").unlink()
    assert "no longer where" in elmbench("export", "--results", "out", "--bundle", "b").refusal()


def test_the_folds_are_pinned(elmbench, tmp_path, real_data):
    for source, data in (("official", real_data("keel").parent), ("packaged", tmp_path)):
        run(tmp_path, "datasets: [glass0]\nmethods: {elm: {C: 1, l: 5}}", source, data, jobs=1)
        elmbench("export", "--results", source, "--bundle", f"{source} b", "--data-dir", data)
        assert f"keel_source: {source}" in Path(f"{source} b/config.yaml").read_text()


@pytest.mark.parametrize("goal", ["gmean", "average-precision"])
def test_a_bundle_of_one_seed_prints_the_scores_and_tests_of_a_board_with_more(
    elmbench, tmp_path, monkeypatch, goal
):
    config = "datasets: [hayes-roth, new-thyroid]\nsplit: {per_seed: true}\n"
    run(tmp_path, config + "methods: {mine: {method: elm, C: 1, l: 5}}", jobs=1)
    both = ("--results", "out", "--results", "leaderboard-multiclass", "--select-by", goal)

    def printed(*command):
        answers = [elmbench(*command, *more, "--format=csv") for more in ((), ("--stats",))]
        assert [answer.code for answer in answers] == [0, 0]
        return [answer.out for answer in answers]

    expected = printed("report", *both, "--metric", goal)
    assert elmbench("export", *both, "--bundle", "b").code == 0
    monkeypatch.chdir(tmp_path / "b")
    stored, rerun, again = commands_of(tmp_path / "b")
    assert elmbench(*rerun, "--jobs=1").code == 0
    assert printed(*stored) == printed(*again) == expected


@pytest.mark.slow
def test_the_wheel_installs_and_repeats_a_run_that_joins_the_leaderboard(elmbench, tmp_path):
    run(tmp_path, "datasets: [glass0, pima]\nmethods: {mine: {method: elm, C: 1, l: 5}}", jobs=1)
    elmbench("export", "--results", "out", "--results", "leaderboard", "--bundle", "b")
    (wheel,) = (bundle := tmp_path / "b").glob("*.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if name.endswith(".pyc")]
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*pip, "--target", tmp_path / "site", wheel], check=True)
    options = {"cwd": bundle, "env": environment() | {"PYTHONPATH": str(tmp_path / "site")}}
    stored, _, again = (
        subprocess.check_output([*COMMAND, *command], text=True, **options)
        for command in commands_of(bundle)
    )
    assert "tuned-forest" in stored
    assert stored.partition("Source")[0] == again.partition("Source")[0]


def test_a_package_on_the_import_path_comes_along(elmbench, tmp_path, monkeypatch):
    write(tmp_path / "src/lab_methods/__init__.py", "")
    write(tmp_path / "src/lab_methods/flat.py", "def weights(train): return 1.0 + train.y")
    monkeypatch.syspath_prepend(tmp_path / "src")
    entry = "{method: welm, weighting: lab_methods.flat.weights, C: 1, l: 5}"
    write(tmp_path / "config.yaml", f"datasets: [iris0]\nmethods: {{mine: {entry}}}")
    found = environment() | {"PYTHONPATH": "src"}  # which this process's idle workers lack
    subprocess.run([*COMMAND, "run", "config.yaml", "--out=out", "-j1"], env=found, check=True)
    assert elmbench("export", "--results", "out", "--bundle", "b").code == 0
    assert {file.name for file in Path("b/src/lab_methods").iterdir()} == {"__init__.py", "flat.py"}
    assert "PYTHONPATH=src elmbench run ./config.yaml" in Path("b/README.md").read_text()
