"""The solvers for boosting and for large C, against scikit-learn's SVD ridge."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from support import split_of

from elmbench.parts.layers import HiddenLayer
from elmbench.parts.weights import balanced
from elmbench.solver import encode, graded, reweighted, thin_svd
from elmbench.solver.graded import LargeC
from elmbench.solver.reweighted import GrowingBasis

CS = 2.0 ** np.array([-18, 0, 14, 28, 40])


def problem(name, l, activation="sigmoid"):
    train, X, _ = split_of(name)
    layer = HiddenLayer.draw(np.random.default_rng(1), X.shape[1], l, activation=activation)
    return layer(train.X), encode(train.y, train.n_classes), train.y, layer(X)


def oracle(H, T, weights, C, rows):
    H, rows = H[:, H.any(axis=0)], rows[:, H.any(axis=0)]
    ridge = Ridge(alpha=1 / C, fit_intercept=False, solver="svd").fit(H, T, sample_weight=weights)
    return ridge.predict(rows).reshape(len(rows), -1)


def assert_close(found, expected, tolerance=1e-4):
    assert (
        np.abs(found - expected) <= tolerance * (np.abs(expected) + np.abs(expected).mean())
    ).all()


def boosted_weights(y, count):
    rng = np.random.default_rng(2)
    growth = np.exp(rng.uniform(0, 6, (count, len(y)))) ** (rng.random((count, len(y))) < 0.2)
    weights = balanced(y) * growth
    return weights / weights.sum(axis=1, keepdims=True)


def check_grid(H, T, y, H_test, sizes):
    Cs, sizes = np.tile(CS, len(sizes)), np.repeat(sizes, len(CS))
    weights, rows, seen = boosted_weights(y, len(Cs)), np.vstack([H, H_test]), []
    for cells, outputs in reweighted.reweighted_outputs(H, T, y, H_test, weights, Cs, sizes):
        for cell, found in zip(cells, outputs, strict=True):
            l = sizes[cell]
            assert_close(found, oracle(H[:, :l], T, weights[cell], Cs[cell], rows[:, :l]))
            seen.append(cell)
    assert sorted(seen) == list(range(len(Cs)))


@pytest.fixture
def in_a_basis(monkeypatch):
    monkeypatch.setattr(reweighted, "costs", lambda *_: (1.0, 0.0))


@pytest.mark.parametrize("name", ["glass2", "haberman", "pageblocks"])
def test_every_cell_equals_weighted_ridge_with_fewer_and_more_nodes_than_rows(name, in_a_basis):
    check_grid(*problem(name, 260), [1, 2, 30, 130, 260])


def test_dead_and_repeated_nodes_do_no_harm(in_a_basis):
    H, T, y, H_test = problem("glass2", 40, "relu")
    H[:, [0, 7]] = 0  # though not on the test rows
    H[:, 2], H_test[:, 2] = H[:, 1], H_test[:, 1]
    check_grid(H, T, y, H_test, [3, 10, 40])


def test_what_does_not_converge_is_solved_directly(in_a_basis, monkeypatch):
    monkeypatch.setattr(graded, "MAX_STEPS", 0)
    check_grid(*problem("glass2", 120), [120])


def test_float32_and_its_refinement_are_what_solves_a_large_system(in_a_basis, monkeypatch):
    monkeypatch.setattr(graded, "_DOUBLE", None)
    check_grid(*problem("pima", 150), [150])


def test_test_rows_have_no_say_in_the_basis():
    H, _, _, H_test = problem("glass2", 50)
    first, second = (GrowingBasis(H, rows).grown_to(30)[: len(H)] for rows in (H_test, 9 - H_test))
    assert np.array_equal(first, second)
    np.testing.assert_allclose(first @ first.T, H[:, :30] @ H[:, :30].T, atol=1e-11)


@pytest.mark.parametrize("by_kernel", [True, False])
@pytest.mark.parametrize("name", ["ecoli1", "pageblocks"])
@pytest.mark.parametrize("power", [14, 28, 40])
def test_large_C_by_rows_and_by_directions(name, power, by_kernel, monkeypatch):
    monkeypatch.setattr(LargeC, "_suits_kernel", lambda *_: by_kernel)
    H, T, y, _ = problem(name, 200)
    U, s, _ = thin_svd(H)
    weights = np.random.default_rng(0).normal(0.4, 0.5, (3, len(y))).clip(0, 1)
    for own, found in zip(weights, LargeC(U * s, T, 2.0**power).outputs(weights), strict=True):
        assert_close(found, oracle(H, T, own, 2.0**power, H), 1e-3)
