"""On a table that `fit` thins, its probabilities and figures are those for all the rows."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics as oracle

from elmbench.calibration import Calibration
from elmbench.datasets.dataset import Dataset, Grouping
from elmbench.model import fitting
from elmbench.model.assessment import Answered, assess
from elmbench.model.operating_point import Aim


def rows(n, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 2))
    chances = expit(3 * X[:, 0] - 8.5)
    return X, (rng.random(n) < chances) * 1, chances


def thinned(seed):
    X, y, _ = rows(100_000, seed)
    kept = (y == 1) | (np.arange(len(y)) % 20 == 0)
    return X[kept, 0], y[kept], np.array([20.0, 1.0])


def test_the_figures_are_scikit_learns_with_weights():
    x, y, stands_for = thinned(0)
    answered = Answered(y, (x > 2) * 1, np.column_stack([-x, x]), 0 * y, stands_for)
    found, weights = assess(answered, 1, []), {"sample_weight": stands_for[y]}
    assert found["precision"] == pytest.approx(oracle.precision_score(y, x > 2, **weights))
    assert found["average_precision"] == pytest.approx(
        oracle.average_precision_score(y, x, **weights)
    )
    assert found["flagged"] == pytest.approx(np.average(x > 2, weights=stands_for[y]))
    X, truth, _ = rows(1_000_000, 1)
    low, high = found["intervals"]["precision"]
    assert low < truth[X[:, 0] > 2].mean() < high < low + 0.15


def test_the_calibration_recovers_the_true_curve():
    x, y, stands_for = thinned(0)
    calibration = Calibration.fit(np.column_stack([0 * x, x]), y, stands_for=stands_for)
    found = calibration.slope, np.diff(calibration.biases)[0]
    assert found == pytest.approx((3, -8.5), rel=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("dated", [False, True])
def test_fit_keeps_its_promises_on_fresh_rows(monkeypatch, dated):
    monkeypatch.setattr(fitting, "MOST_ROWS", 2500)
    X, y, _ = rows(50_000, 0)
    days = Grouping("day", True, np.arange(len(y)) // 100, in_blocks=True)
    data = Dataset.numeric(X, y, ("no", "yes")).grouped(days if dated else None)
    grid, aim = fitting.grid_for("auto-welm", {}), Aim("precision", 0.3)
    model = fitting.fit_best(data, grid, folds=3, seed=0, jobs=2).with_aim(aim)
    X, y, chances = rows(100_000, 1)
    assert "left 2,500 rows" in model.notes[0]
    assert model.class_sizes == tuple(data.counts())
    scored = model.scored(X)
    assert model.probabilities(scored.scores)[:, 1].mean() == pytest.approx(chances.mean(), rel=0.2)
    low, high = model.expected["intervals"]["precision"]
    assert low < y[scored.answers == 1].mean() < high
    assert y[scored.answers == 1].mean() == pytest.approx(0.3, abs=0.1)
    assert not model.expected.get("later")
    assert model.sketch.share_known(data.X, model.columns) == 1
