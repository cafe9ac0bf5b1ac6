import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from support import blobs, split_of

import elmbench
from elmbench.calibration import Calibration
from elmbench.datasets.dataset import Grouping
from elmbench.methods import TrainingSet
from elmbench.methods.sparse import RELMLOO
from elmbench.methods.welm import WELM1
from elmbench.parts.weights import balanced
from elmbench.ranking import per_class
from elmbench.seeds import Seeds
from elmbench.solver import encode, solve


def test_two_classes_get_scikit_learns_platt_scaling():
    X, y = blobs((200, 12))
    model = LogisticRegression(class_weight="balanced").fit(X, y)
    expected = CalibratedClassifierCV(FrozenEstimator(model)).fit(X, y).predict_proba(X)
    scores = per_class(model.decision_function(X)[:, None])
    assert np.exp(Calibration.fit(scores, y).logs(scores)) == pytest.approx(expected, abs=1e-4)


def test_more_classes_recover_the_true_probabilities():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 3))
    truth = softmax(2 * scores + [0, -1, -3], axis=1)
    y = (rng.random((len(truth), 1)) > truth.cumsum(axis=1)).sum(axis=1)
    calibration = Calibration.fit(scores, y)
    shares = np.exp(calibration.logs(scores))
    assert np.abs(shares - truth).max() < 0.04
    assert calibration.log_odds(scores) == pytest.approx(np.log(shares / (1 - shares)), abs=1e-6)


@pytest.mark.parametrize("gap", [50, 0, -1])
def test_ten_rare_rows_give_sane_probabilities_that_keep_the_ranking(gap):
    y = np.repeat([0, 1], [990, 10])
    margins = np.random.default_rng(0).normal(size=len(y)) + gap * y
    scores = per_class(margins[:, None])
    shares = np.exp(Calibration.fit(scores, y).logs(scores))[:, 1]
    assert shares.mean() == pytest.approx(0.01, abs=0.001)
    assert 0 < shares.min() < shares.max() < (0.96 if gap > 0 else 0.05)
    assert np.array_equal(shares.argsort(), margins.argsort())


@pytest.mark.parametrize("cell", [WELM1(C=64, l=15), RELMLOO(l=15)], ids=["welm", "relm"])
def test_held_out_scores_are_those_of_a_fit_without_the_row(cell):
    train = split_of("new-thyroid")[0]
    model, held_out = cell.fit_with_held_out(train)
    if isinstance(cell, WELM1):
        H, weights, C = model.layer(train.X), balanced(train.y), 64
    else:
        H, weights = model.layer(train.X), np.ones(len(train.y))
        C = np.exp(-model.extras["log_lambda"])
    for row in (0, 50, 170):
        beta = solve(H, encode(train.y, 3), weights * (np.arange(len(H)) != row), C)
        assert held_out().scores[row] == pytest.approx(H[row] @ beta, abs=1e-5)


@pytest.mark.parametrize(
    "estimator",
    [
        elmbench.WELMClassifier(64, 20),
        elmbench.AutoWELMClassifier(),
        elmbench.BWELMClassifier(64, 20, rounds=5),
        elmbench.DEWELMClassifier(n_hidden=20, population=6, iterations=2),
        elmbench.CSDELMClassifier(10, 20),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_estimators_probabilities_hold_at_the_real_rates(estimator):
    estimator.set_params(random_state=0).fit(*blobs((1425, 75)))
    X, y = blobs((5700, 300), seed=1)
    shares = estimator.predict_proba(X)[:, 1]
    assert estimator.assumed_rates() == pytest.approx([0.95, 0.05])
    assert shares.mean() == pytest.approx(0.05, abs=0.01)
    assert brier_score_loss(y, shares) < 0.95 * brier_score_loss(y, np.full(len(y), 0.05))


@pytest.mark.parametrize("scale", [1e-4, 1e4])
def test_the_scale_of_the_sample_weights_changes_no_probability(scale):
    X, y = blobs((200, 20))
    weights = np.random.default_rng(0).uniform(0.2, 3, len(y))
    plain, scaled = (
        elmbench.WELMClassifier(n_hidden=40, random_state=0).fit(X, y, own).predict_proba(X)
        for own in (weights, scale * weights)
    )
    assert scaled == pytest.approx(plain, abs=1e-6)


def test_threads_that_ask_at_once_share_one_calibration():
    barrier, fits, (X, y) = threading.Barrier(4), [], blobs()

    def counted(train):
        fits.append(time.sleep(0.01))
        return np.ones(len(train.y))

    def ask(_):
        barrier.wait()
        return estimator.predict_proba(X).tolist()

    estimator = elmbench.WELMClassifier(n_hidden=5, weighting=counted).fit(X, y)
    assert len(fits) == 1
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(ask, range(4))
    assert (others, len(fits)) == ([first] * 3, 1 + 5)


def test_a_change_to_the_rows_after_fit_does_not_reach_the_calibration():
    X, y = blobs()
    first, second = (elmbench.BWELMClassifier(64, 9, random_state=0).fit(X, y) for _ in range(2))
    new, expected = X.copy(), first.predict_proba(X)
    X[:] = 0
    assert np.array_equal(second.predict_proba(new), expected)


def test_copies_are_left_out_together_even_with_other_labels():
    X, y = blobs((30, 10))
    rows = np.concatenate([np.arange(40), [0, 0, 35, 3]])
    y = np.append(y[rows[:-1]], 1)
    train = TrainingSet(X[rows], y, 2, Seeds(()), grouping=Grouping("", False, rows))
    model, held_out = WELM1(C=64, l=15).fit_with_held_out(train)
    H = model.layer(train.X)
    for row in (0, 3, 7, 35):
        beta = solve(H, encode(y, 2), balanced(y) * (rows != row), 64)
        assert held_out().scores[rows == row] == pytest.approx(H[rows == row] @ beta, abs=1e-6)


def test_a_pickled_estimator_has_its_calibration_and_not_the_training_rows():
    X, y = blobs((2000, 200))
    estimator = elmbench.WELMClassifier(n_hidden=5, random_state=0).fit(X, y)
    content = pickle.dumps(estimator)
    assert len(content) < X.nbytes / 10
    assert np.array_equal(pickle.loads(content).predict_proba(X), estimator.predict_proba(X))
