"""Stored results are keyed by revisions, so results must not move while those stay.

tests/stored/revisions.json has what each revision gives. An entry is never changed. After raising
a revision, add its entries with: python tests/test_revisions.py

NumPy rounds differently with AVX-512. Where that moves a result, it has a second entry, whose key
ends in ", AVX-512".
"""

import io
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import SMALL_SETTINGS, blobs, plan_of, rows_of

from elmbench import networks
from elmbench.methods import SearchProblem, WeightSearch
from elmbench.methods.registry import BUILT_IN, built_in
from elmbench.results.manifest import RAW_INPUTS
from elmbench.run import task as tasks

RECORD = Path(__file__).with_name("stored") / "revisions.json"
ESTIMATOR = "sklearn.tree.ExtraTreeClassifier"
SEARCHES = [name for name in BUILT_IN if issubclass(built_in(name), WeightSearch)]
# Folds on which the solver of commit 29ed78f gives other counts.
SEARCHED_FOLDS = {"ecoli3": 1, "glass4": 2, "glass2": 3, "haberman": 4}
NETWORKS = {"lenet-5": (1, 28, 28), "cifarnet": (3, 32, 32), "cifarnet-full": (3, 32, 32)}


def results_of(name, folder):
    """Through the planner and the worker, on data with a nominal column and gaps."""
    for label, sizes in (("two", (50, 22)), ("three", (34, 24, 16))):
        X, y = blobs(sizes)
        frame = pd.DataFrame(X.round(4), columns=list("abc")).assign(
            kind=list("xyz" * 30)[: len(y)]
        )
        frame.loc[::9, "b"] = np.nan
        frame.assign(label=y).to_csv(folder / f"{label}.csv", index=False)
    # A network's head needs its network, so those two are planned as softmax and swapped in.
    is_head = name in NETWORKS
    config = {
        "datasets": ["two.csv", {"path": "three.csv", "select_features": 4}],
        "methods": {"m": {"method": "softmax" if is_head else name} | SMALL_SETTINGS.get(name, {})},
        "split": {"folds": 2},
        "seeds": [3],
        "inner_folds": 2,
        "keep_predictions": True,
    }
    counts, numbers = [], []
    plan = plan_of(folder, json.dumps(config))
    for task in plan.tasks()[1::2]:
        fold = rows_of(plan, task)
        if is_head:
            task = replace(task, source=replace(task.source, name=name), parameters=[{}])
            inputs = fold.select_features or 6
            fold = replace(
                fold, head=np.sin(np.arange((inputs + 1) * fold.n_classes)).reshape(inputs + 1, -1)
            )
        rows = pd.read_csv(io.StringIO(task.compute(fold)))
        counts += [*rows.test_confusion, *rows.validation_confusion]
        numbers += [np.abs(np.array(text.split(), float)).sum() for text in rows.test_scores]
        numbers += [*rows.test_roc_auc, *rows.validation_average_precision]
    runner, revision, _ = tasks.version_of(task.source)
    found = {"counts": " | ".join(counts), "numbers": [float(f"{n:.7g}") for n in numbers]}
    raw = plan.groups[0].revised.get(RAW_INPUTS)
    return f"{name}, revision {revision}, runner {runner}" + f", raw inputs {raw}" * bool(
        raw
    ), found


def searches_of(name, folder):
    """Full-sized searches on real sets, in which one misjudged candidate changes the winner."""
    config = {
        "datasets": list(SEARCHED_FOLDS),
        "methods": {name: {"C": [2**6, 2**12], "l": [10, 110], "iterations": 10}},
        "inner_folds": 0,
    }
    counts, numbers = [], []
    plan = plan_of(folder, json.dumps(config))
    for task in plan.tasks():
        if task.fold == SEARCHED_FOLDS[task.dataset]:
            fold = rows_of(plan, task)
            rows = pd.read_csv(io.StringIO(task.compute(fold)), dtype={"extra_history": str})
            counts += [*rows.test_confusion]
            numbers += [np.array(text.split(), float).sum() for text in rows.extra_history]
            numbers += [*rows.test_average_precision]
    runner, revision, _ = tasks.version_of(task.source)
    found = {"counts": " | ".join(counts), "numbers": [float(f"{n:.7g}") for n in numbers]}
    return f"{name} at full size, revision {revision}, runner {runner}", found


def features_of(name):
    rng = np.random.default_rng(0)
    images = rng.integers(256, size=(104, *NETWORKS[name])).astype(np.uint8)
    network = networks.FeatureNetwork(name, images[:100], np.arange(100) % 10, steps=3, seed=0)
    features, head = network(images[100:].reshape(4, -1))
    numbers = [*np.abs(features).sum(axis=1), *np.abs(head).sum(axis=0), *head[-1]]
    found = {"counts": str(features.shape), "numbers": [float(f"{n:.7g}") for n in numbers]}
    return f"network {name}, revision {networks.REVISION}", found


def check(key, found, tolerance=1e-4):
    record = json.loads(RECORD.read_text())
    assert key in record, f"record the new revision with: python {Path(__file__).name}"
    advice = "results moved: raise the method's results_revision, or RUNNER_REVISION if all did"
    entries = [record[name] for name in (key, f"{key}, AVX-512") if name in record]
    assert found in [
        entry | {"numbers": pytest.approx(entry["numbers"], rel=tolerance)} for entry in entries
    ], advice


@pytest.mark.parametrize("name", [*BUILT_IN, ESTIMATOR])
def test_results_move_only_with_a_revision(name, tmp_path):
    check(*results_of(name, tmp_path))


@pytest.mark.parametrize("name", SEARCHES)
def test_searches_move_only_with_a_revision(name, tmp_path):
    check(*searches_of(name, tmp_path))


@pytest.mark.parametrize("name", ["de-welm", "pso-welm"])
def test_a_solver_that_misjudges_one_label_in_a_hundred_candidates_is_caught(
    name, tmp_path, monkeypatch
):
    errors, rng = SearchProblem._error, np.random.default_rng(0)

    def slightly_wrong(problem, hits):
        return errors(problem, hits ^ (rng.random(hits.shape) < 0.01 / hits.shape[1]))

    monkeypatch.setattr(SearchProblem, "_error", slightly_wrong)
    with pytest.raises(AssertionError, match="results moved"):
        check(*searches_of(name, tmp_path))


@pytest.mark.parametrize("name", NETWORKS)
def test_features_move_only_with_a_revision(name):
    pytest.importorskip("torch")
    check(*features_of(name), tolerance=1e-2)


@pytest.mark.parametrize("name", ["elm", "easy-ensemble"])
def test_a_change_to_the_seeds_is_caught(name, tmp_path, monkeypatch):
    seeds = tasks.Seeds
    monkeypatch.setattr(tasks, "Seeds", lambda path: seeds(path[::-1]))
    with pytest.raises(AssertionError, match="results moved"):
        check(*results_of(name, tmp_path))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        new = [results_of(name, Path(scratch)) for name in [*BUILT_IN, ESTIMATOR]]
        new += [searches_of(name, Path(scratch)) for name in SEARCHES]
    known = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    entries = dict([*new, *map(features_of, NETWORKS)]) | known
    lines = (f"{json.dumps(key)}: {json.dumps(entries[key])}" for key in sorted(entries))
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
