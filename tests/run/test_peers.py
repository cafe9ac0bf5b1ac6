"""The built-in rivals, and the shipped configs of peers."""

import shutil
from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest
from imblearn.ensemble import EasyEnsembleClassifier
from imblearn.metrics import geometric_mean_score
from sklearn.metrics import roc_auc_score
from support import ROOT, SMALL_SETTINGS, blobs, plan_of, run, split_of, stored_rows, write

from elmbench import fit, load_model, load_results
from elmbench.datasets.dataset import Grouping
from elmbench.methods import TrainingSet, rivals
from elmbench.methods.registry import BUILT_IN, built_in
from elmbench.plugins import source
from elmbench.reading.yaml_file import shipped_configs
from elmbench.results import shipped
from elmbench.results.folder import read_manifest
from elmbench.run.config import read_config
from elmbench.run.plan import method_grids
from elmbench.run.resume import Resumption
from elmbench.seeds import Seeds

TUNED = [name for name in BUILT_IN if name.startswith("tuned-") and "elm" not in name]


def cells_of(config):
    grids = method_grids(read_config(shipped_configs()[config]))
    return {grid.label: grid.blocks[0].cells[0] for grid in grids}


def train_on(X, y):
    return TrainingSet(X, y, y.max() + 1, Seeds(("test",)))


def test_every_label_on_the_leaderboard_is_its_methods_name():
    methods = {(r.record.method, r.method.method) for r in shipped.read("leaderboard")[1]}
    assert all(label == name in BUILT_IN for label, name in methods)


def test_every_peer_learns_from_five_rare_rows():
    train, X, y = split_of("lymphography-normal-fibrosis")
    assert np.bincount(train.y).min() <= 5
    cells = cells_of("peers")
    assert [f"{label}+t" for label in cells][1:] == list(cells_of("peers_tuned"))
    for label, cell in cells.items():
        model = cell.fit(train)
        assert geometric_mean_score(train.y, model.predict(train.X)) > 0.8, label
        assert (model.predict(X) == y).mean() > 0.7, label


def test_easy_ensemble_is_imbalanced_learns():
    train, X, _ = split_of("glass0")
    seed = train.seeds.integer("estimator", "random_state")
    theirs = EasyEnsembleClassifier(2, random_state=seed).fit(train.X, train.y)
    assert (rivals.EasyEnsemble(n_estimators=2).fit(train).predict(X) == theirs.predict(X)).all()


def test_rusboost_draws_until_a_first_stump_beats_chance(monkeypatch):
    train, _, _ = split_of("glass2")
    monkeypatch.setattr(rivals, "seed_of", lambda train: 3)  # whose first 21 draws fail here
    assert rivals.RUSBoost().fitted(train).estimator_errors_[0] < 0.5
    monkeypatch.setattr(rivals, "RUSBOOST_DRAWS", 21)
    with pytest.raises(ValueError, match="better than chance"):
        rivals.RUSBoost().fitted(train)


@pytest.mark.parametrize("name", TUNED)
@pytest.mark.parametrize("sizes", [(300, 30), (150, 60, 30)])
def test_a_tuned_rival_finds_the_rare_class(name, sizes):
    model = built_in(name)(**SMALL_SETTINGS[name]).fit(train_on(*blobs(sizes)))
    X, y = blobs(sizes, seed=1)
    assert geometric_mean_score(y, model.predict(X)) > 0.55


@pytest.mark.parametrize("name", ["tuned-forest", "tuned-extra-trees", "tuned-lightgbm"])
@pytest.mark.parametrize("grouped", [False, True])
def test_a_tree_rival_sets_its_threshold_on_rows_that_it_has_not_seen(name, grouped, monkeypatch):
    X, y = np.random.default_rng(0).normal(size=(300, 5)), np.arange(300) % 4 // 3
    train, seen = train_on(X, y), []
    if grouped:  # each row twice, so that only a split by group holds it out
        train = replace(
            train_on(np.r_[X, X], np.r_[y, y]), grouping=Grouping("id", False, np.arange(600) % 300)
        )
    monkeypatch.setattr(rivals, "best_offsets", lambda *given: seen.append(given) or np.zeros(2))
    model = built_in(name)(n_estimators=40).fit(train)
    ((scores, labels),) = seen
    assert roc_auc_score(y, model.scores(X)) > 0.9
    assert roc_auc_score(labels, scores[:, 1]) < 0.62


def test_the_sampling_rivals_are_what_a_config_spells_out(tmp_path):
    text = "datasets: [flare-F]\nsplit: {folds: 2}\nmethods: {m: {C: [1, 64], l: 9, %s}}"
    spelt = "method: elm, resample: imblearn."
    for name, entry in (
        ("smote-elm", f"{spelt}over_sampling.SMOTE"),
        ("under-bagging", f"{spelt}under_sampling.RandomUnderSampler, bags: 10"),
    ):
        run(tmp_path, text % f"method: {name}", name, jobs=1)
        run(tmp_path, text % entry, f"{name} spelt", jobs=1)
        ours, theirs = (
            stored_rows(tmp_path / out).drop(columns="key") for out in (name, f"{name} spelt")
        )
        assert ours.equals(theirs)


@pytest.mark.parametrize("name", ["smote-elm", "under-bagging"])
def test_fit_resamples_too_and_its_model_can_be_saved(tmp_path, name):
    X, y = blobs((400, 30))
    frame = pd.DataFrame(X, columns=list("abc"))
    options = {"target": "y", "set": {"C": 1, "l": 5}, "jobs": 1, "recall": 0.8}
    model, plain = (fit(frame.assign(y=y), method=m, **options) for m in (name, "elm"))
    model.save(tmp_path / "m.model")
    assert (load_model(tmp_path / "m.model").predict(frame) == model.predict(frame)).all()
    assert not np.allclose(model.predict_proba(frame), plain.predict_proba(frame), atol=0.01)


def test_a_rival_is_refused_by_fit_and_without_its_library(elmbench, tmp_path, monkeypatch):
    data = write(tmp_path / "t.csv", "a,y\n" + "".join(f"{n},{n % 2}\n" for n in range(40)))
    assert "not saved" in elmbench("fit", data, "--method", "rusboost", "--out", "m").refusal()
    config = write(tmp_path / "c.yaml", "datasets: [iris0]\nmethods: [tuned-catboost]")
    monkeypatch.setattr(source, "find_spec", lambda name: None)
    source._load.cache_clear()
    assert "extra `rivals`, or run: pip install catboost" in elmbench("run", config).refusal()
    assert "tuned-catboost" in elmbench("methods").out


def test_the_manifest_lists_the_packages_that_the_methods_use(tmp_path):
    def packages(entry):
        run(tmp_path, f"datasets: [iris0]\nsplit: {{folds: 2}}\nmethods: {{m: {entry}}}", jobs=1)
        return read_manifest(tmp_path / "out").packages

    write(tmp_path / "m.py", "import json, mpmath\ndef w(train): return 1.0 + train.y")
    assert "lightgbm" not in (found := packages("{method: welm, weighting: 'm.py:w', C: 1, l: 3}"))
    assert (found["mpmath"], found["numpy"]) == (version("mpmath"), np.__version__)
    for method in ("tuned-lightgbm", "lightgbm.LGBMClassifier"):
        assert packages(f"{{method: {method}, n_estimators: 2}}")["lightgbm"] == version("lightgbm")


def test_another_version_of_its_library_computes_a_rival_again(tmp_path, monkeypatch):
    text = "datasets: [iris0]\nsplit: {folds: 2}\nmethods: {rusboost: {n_estimators: 2}}"
    run(tmp_path, text, jobs=1)
    monkeypatch.setattr(source, "_library_versions", lambda *given: "other")
    found = Resumption(plan_of(tmp_path, text), tmp_path / "out", fresh=False)
    assert (len(found.pending), "library's version changed" in found.explanation()) == (2, True)


def test_stored_results_of_the_weighted_rvfl_show_what_they_are(elmbench, tmp_path):
    shutil.copytree(ROOT / "tests/stored/format3-rvfl", tmp_path, dirs_exist_ok=True)
    elmbench("export", "--results", "out", "--out", "s.csv")
    for path in ("out", "s.csv"):
        assert set(load_results(tmp_path / path, "validated").method) == {"weighted-rvfl", "mine"}
        assert (
            "mine was stored as rvfl" in elmbench("report", "--results", path, "--format=csv").err
        )
    said = elmbench("run", "config.yaml", "--out", "out", "-j1").err
    assert all(words in said for words in ("is called weighted-rvfl", "4 tasks computed"))
    answer = elmbench("report", "--results", "out")
    assert ("weighted" in answer.out, " rvfl" in answer.out) == (False, True)
