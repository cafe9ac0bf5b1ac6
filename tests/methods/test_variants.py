"""The field's variants of weighted ELM, each against its definition worked out directly."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import NearestCentroid
from support import class_weights, plan_of, split_of


def sigmoid_nodes(train, cell):
    layer = train.hidden_layer(cell.l)
    return lambda X: expit(X @ layer.weights.T + layer.biases)


def ccr_elm(train, cell):
    is_rare = train.y == np.bincount(train.y).argmin()
    return sigmoid_nodes(train, cell), np.where(is_rare, cell.C_rare, cell.C)


def rvfl(train, cell):
    nodes = sigmoid_nodes(train, cell)
    return lambda X: np.c_[nodes(X), X], cell.C * class_weights(train.y, None)


def weighted_rvfl(train, cell):
    return rvfl(train, cell)[0], cell.C * class_weights(train.y, "w1")


def fuzzy_welm(train, cell):
    centres = NearestCentroid().fit(train.X, train.y).centroids_
    d = np.sqrt(np.square(train.X - centres[train.y]).sum(axis=1))
    radii = np.array([d[train.y == label].max() for label in train.y])
    costs = cell.C * class_weights(train.y, "w1") * (1 - d / (radii + cell.delta))
    return sigmoid_nodes(train, cell), costs


def reduced_kernel_welm(train, cell):
    centres = cell.fit(train).layer.centres
    assert len(centres) == min(cell.l, len(train.y))
    assert {*map(tuple, centres)} <= {*map(tuple, train.X)}
    gamma = cell.gamma or 1 / np.trace(np.cov(train.X.T, bias=True))
    return lambda X: rbf_kernel(X, centres, gamma), cell.C * class_weights(train.y, "w1")


@pytest.mark.parametrize("data", ["glass2", "new-thyroid"])
@pytest.mark.parametrize(
    ("definition", "settings"),
    [
        (ccr_elm, "C_rare: [1, 16, 4096]"),
        (rvfl, ""),
        (weighted_rvfl, ""),
        (fuzzy_welm, "delta: [1e-6, 0.5]"),
        (reduced_kernel_welm, "gamma: [null, 2]"),
    ],
)
def test_every_cell_minimises_its_objective(tmp_path, definition, settings, data):
    name, (train, X_test, _) = definition.__name__.replace("_", "-"), split_of(data)
    entry = f"{name}: {{C: [0.25, 4, 1024], l: [3, 20, 200], {settings}}}"
    (grid,) = plan_of(tmp_path, f"datasets: [{data}]\nmethods:\n  {entry}").grids
    T = np.where(train.y[:, None] == np.arange(train.n_classes), 1, -1)
    for block in grid.blocks:
        assert len(block.cells) >= 9  # they share their sweeps
        outcomes = grid.method.evaluate(block.cells, train, X_test)
        for cell, outcome in zip(block.cells, outcomes, strict=True):
            layer, costs = definition(train, cell)
            H = layer(train.X)
            beta = np.linalg.solve(np.eye(H.shape[1]) + (H.T * costs) @ H, (H.T * costs) @ T)
            expected = (layer(X_test) @ beta)[:, train.n_classes == 2 :]
            assert outcome.scores == pytest.approx(expected, abs=1e-6)
            assert cell.fit(train).scores(X_test) == pytest.approx(expected, abs=1e-6)
