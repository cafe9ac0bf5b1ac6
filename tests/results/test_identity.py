"""What is computed again, and the line that says why."""

import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from support import ROOT, blobs, environment, plan_of, run, write, write_keel

from elmbench import load_results
from elmbench.experiment import blocks, method_source, worker
from elmbench.experiment.resumption import Resumption
from elmbench.methods.auto_welm import AutoWELM
from elmbench.methods.bwelm import BWELM
from elmbench.methods.welm import ELM

CONFIG = (
    "datasets: [own.dat]\nsplit: {folds: 2}\nmethods: {first: {method: elm, C: [1, 4], l: 5}}\n"
)
KEYS = """
from pathlib import Path
import numpy as np
from elmbench.config.schema import read_config
from elmbench.experiment.plan import make_plan
from elmbench.networks import FeatureNetwork
print([run.identity.key for run in make_plan(read_config(Path("c.yaml")), Path()).runs])
print(FeatureNetwork("lenet-5", np.zeros(3, int), np.zeros(3, int), 1, 0).identity)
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
    found = Resumption(
        plan_of(folder, text), folder / "out", **{"fresh": False, "add_scores": False} | options
    )
    return len(found.pending), found.explanation()


@pytest.mark.slow
def test_harmless_edits_and_moved_modules_change_no_key(tmp_path):
    package = shutil.copytree(
        ROOT / "elmbench", tmp_path / "elmbench", ignore=shutil.ignore_patterns("__pycache__")
    )
    write(tmp_path / "own.py", SEARCH)
    methods = '{elm: {C: 1, l: 5}, own: {method: "own.py:Own", C: 1, l: 5}}'
    write(tmp_path / "c.yaml", f"datasets: [iris0]\nmethods: {methods}")

    def keys():
        command = [sys.executable, "-c", KEYS]
        return subprocess.run(
            command, cwd=tmp_path, env=environment(), capture_output=True, check=True
        ).stdout

    def edit(file, old, new):
        text = file.read_text()
        assert old in text
        write(file, text.replace(old, new))

    before = keys()
    edit(package / "errors.py", "did you mean", "perhaps")
    edit(package / "networks/training.py", "diverged", "went astray")
    (package / "methods/welm.py").rename(package / "methods/moved.py")
    edit(package / "methods/registry.py", '"welm:', '"moved:')
    (tmp_path / "own.py").rename(tmp_path / "renamed.py")
    edit(tmp_path / "c.yaml", "own.py", "renamed.py")
    assert keys() == before
    edit(package / "methods/moved.py", "    divisible = False", "    results_revision = 2")
    assert keys() != before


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
    text = "datasets: [iris0]\nsplit: {folds: 2}\nmethods: {bwelm: {C: [1, 4], l: 5}}"
    with monkeypatch.context() as patch:
        patch.setattr(blocks, "LONGEST_BLOCK", 0)
        assert run(tmp_path, text).computed == 4
    assert outlook(tmp_path, text) == (0, "")


@pytest.mark.parametrize("joined_at_first", [True, False])
def test_more_values_of_l_leave_bwelms_stored_ones_alone(tmp_path, monkeypatch, joined_at_first):
    text = "datasets: [iris0]\nsplit: {folds: 2}\nmethods: {bwelm: {C: [1, 4], l: [5, 6]}}"
    with monkeypatch.context() as patch:
        patch.setattr(BWELM, "joins_blocks", classmethod(lambda cls: joined_at_first))
        assert run(tmp_path, text, jobs=1).computed == (2 if joined_at_first else 4)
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


@pytest.mark.parametrize(
    ("owner", "name", "whose"),
    [(ELM, "results_revision", "method"), (worker, "RUNNER_REVISION", "runner")],
)
def test_a_raised_revision_computes_again(finished, monkeypatch, owner, name, whose):
    now = getattr(owner, name)
    monkeypatch.setattr(owner, name, now + 1)
    line = f"Computing again: first, since the {whose}'s revision went from {now} to {now + 1}"
    assert outlook(finished, CONFIG) == (2, line)


def test_a_worker_of_another_revision_refuses(finished):
    job = plan_of(finished, CONFIG).tasks()[0].job()
    assert "differs" in worker.attempt(replace(job, version=(99, 1, "")), None).cause


def code_of(name, folder):
    method_source._reach.cache_clear()
    method_source._code.cache_clear()
    return method_source.MethodSource.resolve(name, folder).code()


@pytest.mark.parametrize(
    ("imports", "edited"),
    [
        ("from ..settings import X", "settings.py"),
        ("from .. import settings", "settings.py"),
        ("from . import near", "sub/near.py"),
        ("from .near import X", "sub/near.py"),
        ("from ..bare.deep import X", "bare/deep.py"),
        ("from .. import X", "__init__.py"),
        ("", "sub/__init__.py"),
        ("def later():\n    from ..settings import X", "settings.py"),
    ],
)
@pytest.mark.parametrize("form", ["mine.py:make", "{}.sub.model.make", "{}.sub.model.ready"])
def test_a_plugins_hash_follows_every_import(tmp_path, monkeypatch, imports, edited, form):
    name = f"lib{abs(hash((imports, form)))}"
    for file in ("__init__", "settings", "unused", "sub/__init__", "sub/near", "bare/deep"):
        write(tmp_path / name / f"{file}.py", "X = 1")
    model = "from sklearn.dummy import DummyClassifier\nready = DummyClassifier()\n"
    write(tmp_path / name / "sub/model.py", f"{imports}\n{model}def make():\n    return ready")
    write(tmp_path / "mine.py", f"from {name}.sub.model import make")
    monkeypatch.syspath_prepend(tmp_path)
    before = code_of(form.format(name), tmp_path)
    write(tmp_path / name / "unused.py", "X = 2")
    write(tmp_path / name / edited, "X = 1  # a remark")
    assert code_of(form.format(name), tmp_path) == before
    write(tmp_path / name / edited, "X = 2")
    assert code_of(form.format(name), tmp_path) != before


def test_a_plugin_follows_the_revisions_of_what_it_imports(tmp_path, monkeypatch):
    users = [
        "from elmbench import AutoWELMClassifier",
        "import elmbench.methods.auto_welm.threshold",
    ]
    for index, line in enumerate([*users, "from elmbench import metrics"]):
        write(tmp_path / f"own{index}.py", f"{line}\n{SEARCH}")

    def codes():
        return [code_of(f"own{index}.py:Own", tmp_path) for index in range(3)]

    before = codes()
    monkeypatch.setattr(AutoWELM, "results_revision", 99)
    assert [a != b for a, b in zip(before, codes(), strict=True)] == [True, True, False]


def test_too_many_tasks_are_refused(elmbench, tmp_path):
    text = "datasets: [{name: haberman, split: {repeats: 1000}}]\nmethods: [de-welm]\nseeds: 10000"
    refusal = elmbench("run", write(tmp_path / "c.yaml", text), "--dry-run").refusal()
    assert "100,000,000 tasks" in refusal
    assert "limit is 2,000,000" in refusal
