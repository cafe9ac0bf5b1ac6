"""What is computed again, and the line that says why."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from support import blobs, environment, plan_of, run, write, write_keel

from elmbench import load_results
from elmbench.networks import FeatureNetwork
from elmbench.results.folder import read_manifest
from elmbench.results.manifest import Identity, sealed
from elmbench.run.resume import Resumption

CONFIG = (
    "datasets: [own.dat]\nsplit: {folds: 2}\nmethods: {first: {method: elm, C: [1, 4], l: 5}}\n"
)
# How it is cut into tasks follows the environment, which is no part of its key.
CUT = """
import os
from typing import ClassVar
import numpy as np
from elmbench.methods import Method
from elmbench.methods.models import Linear
class Own(Method):
    C: int = 1
    l: int = 1
    shared: ClassVar = ("C",)
    @classmethod
    def nominal_seconds(cls, cells, shape):
        return float(os.environ.get("SECONDS_A_CELL", 0)) * len(cells)
    @classmethod
    def joins_blocks(cls):
        return os.environ.get("JOINS") == "True"
    def fit(self, train):
        return Linear(np.ones((train.X.shape[1], 1)), np.zeros(1))
"""
SEARCH = """
from elmbench.methods import WeightSearch
class Own(WeightSearch):
    pass
"""


@pytest.fixture
def finished(tmp_path):
    write_keel(tmp_path / "own.dat", *blobs())
    run(tmp_path, CONFIG)
    return tmp_path


def outlook(folder, text, **options):
    found = Resumption(plan_of(folder, text), folder / "out", **{"fresh": False} | options)
    return len(found.pending), found.explanation()


def test_a_renamed_file_and_a_remark_change_no_key(tmp_path):
    def key(name, code):
        write(tmp_path / name, code)
        text = f"datasets: [iris0]\nmethods: {{own: {{method: '{name}:Own', C: 1, l: 5}}}}"
        return plan_of(tmp_path, text).groups[0].identity.key

    before = key("own.py", SEARCH)
    assert key("renamed.py", f"# a remark{SEARCH}") == before
    assert key("own.py", f"{SEARCH}    results_revision = 9") != before


def test_cached_features_keep_their_key_from_release_to_release():
    """As results do, which tests/test_stored.py shows. Only a raised revision may change it."""
    network = FeatureNetwork("lenet-5", np.zeros(3, int), np.zeros(3, int), 1, 0)
    assert network.identity == "c1b6cb0ee85896e7dd69a37258ff0f12ee7678645659ee1e1a7524c40c469bce"


def test_a_new_label_computes_nothing(finished):
    before = load_results(finished / "out")
    assert run(finished, CONFIG.replace("first", "second")).computed == 0
    after = load_results(finished / "out")
    assert set(after.method) == {"second"}
    assert after.drop(columns="method").equals(before.drop(columns="method"))


def test_labels_that_share_a_file_name_do_not_share_files(finished):
    methods = "{方法一: {method: elm, C: 1, l: 5}, 方法二: {method: elm, C: 1, l: 9}}"
    run(finished, f"datasets: [own.dat]\nmethods: {methods}")
    assert load_results(finished / "out").groupby("method").param_l.max().tolist() == [5, 9]


def test_a_new_estimate_of_time_computes_nothing(tmp_path, monkeypatch):
    write(tmp_path / "own.py", CUT)
    text = "datasets: [iris0]\nsplit: {folds: 2}\nmethods: {m: {method: 'own.py:Own', C: [1, 4]}}"
    monkeypatch.setenv("SECONDS_A_CELL", "1e6")
    assert run(tmp_path, text).computed == 4
    monkeypatch.delenv("SECONDS_A_CELL")
    assert plan_of(tmp_path, text).n_tasks == 2
    assert outlook(tmp_path, text) == (0, "")


@pytest.mark.parametrize(
    ("method", "joined_at_first"), [("bwelm", True), ("own.py:Own", True), ("own.py:Own", False)]
)
def test_more_values_of_l_leave_stored_ones_alone(tmp_path, monkeypatch, method, joined_at_first):
    write(tmp_path / "own.py", CUT)
    settings = f"method: '{method}', C: [1, 4], l: [5, 6]"
    text = f"datasets: [iris0]\nsplit: {{folds: 2}}\nmethods: {{m: {{{settings}}}}}"
    monkeypatch.setenv("JOINS", str(joined_at_first))
    assert run(tmp_path, text, jobs=1).computed == (2 if joined_at_first else 4)
    monkeypatch.setenv("JOINS", "True")
    summary = run(tmp_path, text.replace("[5, 6]", "[3, 4, 5, 6, 7, 8]"), jobs=1)
    assert (summary.computed, summary.reused) == (4, 2 if joined_at_first else 4)
    assert len(load_results(tmp_path / "out")) == 2 * 6 * 2


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("l: 5", "l: 6", "its settings changed"),
        ("method: elm", "method: welm-w1", "the label names another method"),
        ("folds: 2}", "folds: 2, seed: 1}", "the rows or splits of the data changed"),
        ("split:", "inner_folds: 2\nsplit:", "inner_folds went from 3 to 2"),
        ("split:", "costs: {}\nsplit:", "the costs changed"),
    ],
)
def test_a_changed_config_says_why(finished, old, new, reason):
    assert outlook(finished, CONFIG.replace(old, new)) == (
        2,
        f"Computing again: first, since {reason}",
    )


def test_added_work_needs_no_excuse_and_fresh_is_one(finished):
    assert outlook(finished, CONFIG + "seeds: 2") == (2, "")
    assert "--fresh" in outlook(finished, CONFIG, fresh=True)[1]


@pytest.mark.parametrize("whose", ["method", "runner"])
def test_results_of_an_earlier_revision_are_computed_again(finished, whose):
    out = finished / "out"
    old = read_manifest(out)
    holder, name = (old, "runner_revision") if whose == "runner" else (old.methods[0], "revision")
    now, (record,) = getattr(holder, name), old.runs
    setattr(holder, name, now - 1)
    identity = Identity.of(old, record)
    (out / record.folder).rename(out / identity.folder("first"))
    record.key, record.folder = identity.key, identity.folder("first")
    write(out / "manifest.json", json.dumps(sealed(old)))
    line = f"Computing again: first, since the {whose}'s revision went from {now - 1} to {now}"
    assert outlook(finished, CONFIG) == (2, line)


def test_a_worker_of_another_revision_refuses(finished):
    task = plan_of(finished, CONFIG).tasks()[0]
    later = replace(task, identity=replace(task.identity, runner_revision=99))
    assert "differs" in later.run(None).cause


IMPORTS = [
    ("from ..settings import X", "settings.py"),
    ("from .. import settings", "settings.py"),
    ("from . import near", "sub/near.py"),
    ("from .near import X", "sub/near.py"),
    ("from ..bare.deep import X", "bare/deep.py"),
    ("from .. import X", "__init__.py"),
    ("", "sub/__init__.py"),
    ("def later():\n    from ..settings import X", "settings.py"),
]
HASHES = """
import sys
from pathlib import Path
from elmbench.plugins.source import MethodSource
{}
print(*(MethodSource.resolve(name, Path()).code() for name in sys.argv[1:]))
"""


def changed(before, after):
    return {name for name in before if before[name] != after[name]}


def hashes(folder, names, first=""):
    """In a process of its own, as each run is."""
    command = [sys.executable, "-B", "-c", HASHES.format(first), *names]
    out = subprocess.check_output(command, cwd=folder, env=environment(), text=True)
    return dict(zip(names, out.split(), strict=True))


def test_a_plugins_hash_follows_every_import(tmp_path):
    model = "from sklearn.dummy import DummyClassifier\nready = DummyClassifier()\n"
    names, edited = [], []
    for index, (imports, used) in enumerate(IMPORTS):
        lib = f"lib{index}"
        for file in ("__init__", "settings", "unused", "sub/__init__", "sub/near", "bare/deep"):
            write(tmp_path / lib / f"{file}.py", "X = 1")
        write(tmp_path / lib / "sub/model.py", f"{imports}\n{model}def make():\n    return ready")
        write(tmp_path / f"mine{index}.py", f"from {lib}.sub.model import make")
        names += [f"mine{index}.py:make", f"{lib}.sub.model.make", f"{lib}.sub.model.ready"]
        edited.append(tmp_path / lib / used)
    before = hashes(tmp_path, names)
    for file in tmp_path.glob("*/unused.py"):
        write(file, "X = 2")
    for text, expected in (("X = 1  # a remark", set()), ("X = 2", set(names))):
        for file in edited:
            write(file, text)
        assert changed(before, hashes(tmp_path, names)) == expected


def test_a_plugin_follows_the_revisions_of_what_it_imports(tmp_path):
    imports = {
        "estimator": "from elmbench import AutoWELMClassifier",
        "part": "import elmbench.methods.auto_welm.threshold",
        "neither": "from elmbench import metrics",
    }
    for name, line in imports.items():
        write(tmp_path / f"{name}.py", f"{line}\n{SEARCH}")
    names = [f"{name}.py:Own" for name in imports]
    next_release = "MethodSource('auto-welm').load().results_revision += 1"
    assert changed(hashes(tmp_path, names), hashes(tmp_path, names, next_release)) == set(names[:2])


def test_too_many_tasks_are_refused(elmbench, tmp_path):
    text = "datasets: [{name: haberman, split: {repeats: 1000}}]\nmethods: [de-welm]\nseeds: 10000"
    refusal = elmbench("run", write(tmp_path / "c.yaml", text), "--dry-run").refusal()
    assert "100,000,000 tasks" in refusal
    assert "limit is 2,000,000" in refusal


@pytest.mark.parametrize(
    ("imported", "counts"),
    [
        ("elmbench import WELMClassifier", False),
        ("elmbench.methods.welm import ELM", False),
        ("elmbench.methods.rvfl import RVFL", True),
        ("elmbench.methods.registry import built_in", True),
    ],
)
def test_the_revision_of_rvfl_counts_only_for_code_that_can_reach_it(tmp_path, imported, counts):
    write(tmp_path / "own.py", f"from {imported}\n{CUT}")
    (grid,) = plan_of(tmp_path, "datasets: [iris0]\nmethods: {m: {method: 'own.py:Own'}}").grids
    assert ("rvfl" in grid.source.raised_revisions()) == counts
