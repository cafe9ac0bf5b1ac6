"""The shipped peers, as their configs name them."""

import numpy as np
import pytest
from imblearn.metrics import geometric_mean_score
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from support import blobs, split_of

from elmbench.reading.yaml_file import shipped_configs
from elmbench.run.config import read_config
from elmbench.run.plan import method_grids
from elmbench.solver import decode


def cells_of(config):
    grids = method_grids(read_config(shipped_configs()[config]))
    return {grid.label: grid.blocks[0].cells[0] for grid in grids}


def test_every_peer_learns_from_five_rare_rows():
    train, X, y = split_of("lymphography-normal-fibrosis")
    assert np.bincount(train.y).min() <= 5
    cells = cells_of("peers")
    assert [f"{label}+t" for label in cells][1:] == list(cells_of("peers_tuned"))
    for label, cell in cells.items():
        model = cell.fit(train)
        assert geometric_mean_score(train.y, model.predict(train.X)) > 0.8, label
        assert (model.predict(X) == y).mean() > 0.7, label


def test_rusboost_draws_until_a_first_stump_beats_chance():
    train, _, _ = split_of("glass2")
    rusboost = clone(cells_of("peers")["rusboost"].blueprint.prototype)
    rusboost.set_params(random_state=3)  # its first 21 draws fail here
    assert rusboost.fit(train.X, train.y).estimator_errors_[0] < 0.5


@pytest.mark.parametrize("label", ["weighted-boosting", "balanced-svc"])
def test_a_tuned_threshold_moves_only_the_threshold(label):
    train, X, _ = split_of("abalone9-18")
    tuned = cells_of("peers_tuned")[f"{label}+t"].fit(train)
    scores, labels = tuned.estimator.fitted_.decision_function(X), tuned.predict(X)
    assert tuned.estimator.offset_ != 0
    assert scores[labels == 0].max() < -tuned.estimator.offset_ < scores[labels == 1].min()


TREE_RIVALS = ["tuned-forest", "tuned-extra-trees", "tuned-lightgbm"]


def tree_rival(label, monkeypatch):
    rival = clone(cells_of("auto_welm")[label].blueprint.prototype).set_params(random_state=0)
    monkeypatch.setitem(rival.fit.__globals__, "TREES", 40)
    return rival


@pytest.mark.parametrize("label", TREE_RIVALS)
@pytest.mark.parametrize("sizes", [(200, 30), (150, 60, 30)])
def test_a_tree_rival_predicts_its_largest_score(label, sizes, monkeypatch):
    rival, (X, y) = tree_rival(label, monkeypatch).fit(*blobs(sizes)), blobs(sizes, seed=1)
    scores = rival.decision_function(X).reshape(len(X), -1)
    assert rival.predict(X).tolist() == decode(scores).tolist()
    assert geometric_mean_score(y, rival.predict(X)) > 0.6


@pytest.mark.parametrize("label", TREE_RIVALS)
def test_a_tree_rival_sets_its_threshold_on_rows_that_it_has_not_seen(label, monkeypatch):
    X, y = np.random.default_rng(0).normal(size=(300, 5)), np.arange(300) % 4 // 3
    fitted, held_out = tree_rival(label, monkeypatch).fit(X, y)._fit_with_held_out(X, y)
    assert roc_auc_score(y, fitted.predict_proba(X)[:, 1]) > 0.9
    assert roc_auc_score(y, held_out[:, 1]) < 0.62


def test_the_configs_of_the_tree_rivals_share_their_labels():
    for config in ("auto_welm", "peers_larger", "reference/rivals"):
        assert list(cells_of(config)) == ["auto-welm", *TREE_RIVALS]
