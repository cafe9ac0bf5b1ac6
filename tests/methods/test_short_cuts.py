"""The short cuts that make `fit` quick, each against the long way."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

from elmbench.calibration import Calibration
from elmbench.datasets.dataset import Split
from elmbench.datasets.preparation import Preparation
from elmbench.fitting.calibrated import over_known_levels
from elmbench.fitting.fold import Fold
from elmbench.methods.auto_welm.candidates import CS, MIXED, Mixtures
from elmbench.model import estimate
from elmbench.model.fitting import grid_for
from elmbench.parts.weights import row_weights
from elmbench.seeds import Seeds
from elmbench.solver import encode
from elmbench.solver.leave_one_out import betas_of_each


@pytest.mark.parametrize("n_nodes", [1, 2, 20, 100])
@pytest.mark.parametrize(("n_classes", "balance"), [(2, 1), (2, 0), (4, 0.5)])
@pytest.mark.parametrize("parts", [[slice(90)], [slice(90), slice(30, 90), slice(25)]])
def test_fits_that_share_a_gram_matrix_are_ridge_fits(n_nodes, n_classes, balance, parts, capfd):
    rng = np.random.default_rng(0)
    H, y = rng.normal(size=(90, n_nodes)), rng.integers(n_classes, size=90)
    T, weights = encode(y, n_classes), np.zeros((len(parts), 90))
    for own, rows in zip(weights, parts, strict=True):
        own[rows] = row_weights(y[rows], balance)
    for own, betas in zip(weights, betas_of_each(H, T, weights, CS), strict=True):
        for C, beta in zip(CS, betas, strict=True):
            expected = Ridge(1 / C, fit_intercept=False, solver="svd").fit(H, T, own).coef_
            assert beta == pytest.approx(expected.T.reshape(beta.shape), abs=1e-7)
    assert capfd.readouterr() == ("", "")  # where BLAS would complain of an empty matrix


def test_a_mixture_is_of_a_row_and_its_nearest():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 8))
    X, rows = (X - X.mean(axis=0)) / X.std(axis=0), rng.integers(150, size=300)
    nearest = NearestNeighbors(n_neighbors=MIXED).fit(X).kneighbors(X[rows])[1]
    points = Mixtures(X, Seeds(())).near(rows, rng)
    misses = [np.linalg.lstsq(X[own].T, x)[1] for own, x in zip(nearest, points, strict=True)]
    assert np.mean(np.array(misses) < 1e-20) > 0.98  # since near ties are broken at random


def test_a_row_with_a_new_level_scores_the_same_among_any_other_rows():
    rng = np.random.default_rng(0)
    X, y = np.column_stack([rng.integers(5, size=200), rng.random(200)]), rng.integers(2, size=200)
    preparation = Preparation.fit(X, y, [0], anonymous=True)
    slopes = rng.normal(size=(len(preparation.source), 2))
    calibration = Calibration.fit(np.eye(2)[y] + rng.normal(size=(200, 2)), y)

    def decide(inputs):
        return (inputs @ slopes).argmax(axis=1), inputs @ slopes

    X[:10, 0] = 9
    alone = over_known_levels(decide, preparation, calibration, X[:10])
    for count in (50, 200):
        answers, scores = over_known_levels(decide, preparation, calibration, X[:count])
        assert np.array_equal(answers[:10], alone[0])
        assert scores[:10] == pytest.approx(alone[1])


def test_a_draft_ranks_as_the_full_fit_does_and_sees_no_test_label(monkeypatch):
    rng, n = np.random.default_rng(0), estimate.DRAFTED_ROWS.start
    X = rng.normal(size=(n, 5))
    y = (X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=n) > 1.5).astype(int)
    whole, split = Fold(X, y, X[:0], y[:0], 2), Split(np.arange(2000), np.arange(2000, n))

    def log_odds(fold):
        source = grid_for("auto-welm", {}).source
        return estimate.try_cell(source, {}, fold, 5, Seeds(()), 1, split).log_odds[:, 1]

    draft = log_odds(whole)
    flipped = replace(whole, y_train=np.append(y[split.train], 1 - y[split.test]))
    assert np.array_equal(draft, log_odds(flipped))
    monkeypatch.setattr(estimate, "DRAFTED_ROWS", ())
    full = log_odds(whole)
    assert not np.allclose(draft, full)
    areas = [roc_auc_score(y[split.test], own) for own in (draft, full)]
    assert areas[0] == pytest.approx(areas[1], abs=0.01)
