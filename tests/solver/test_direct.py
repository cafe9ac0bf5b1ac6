"""The single fit and the sweep, against scikit-learn and against 60-digit arithmetic."""

import tracemalloc

import mpmath
import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import Ridge
from support import class_weights, split_of

from elmbench.parts.layers import HiddenLayer
from elmbench.solver import Population, decode, encode, solve, sweep
from elmbench.solver.population import load_loops


def system(name, l, rows=None):
    train, X_test, _ = split_of(name)
    keep = np.random.default_rng(0).permutation(len(train.y))[:rows]
    layer = HiddenLayer.draw(np.random.default_rng(1), train.X.shape[1], l)
    return layer(train.X[keep]), encode(train.y[keep], train.n_classes), layer(X_test)


def uneven_weights(n):
    weights = np.random.default_rng(2).random(n)
    weights[::4] = 0
    return weights


def ridge_outputs(H, T, weights, C, H_test):
    oracle = Ridge(alpha=1 / C, fit_intercept=False, solver="svd").fit(H, T, sample_weight=weights)
    return oracle.predict(H_test).reshape(len(H_test), -1)


def precise_outputs(H, T, weights, C, H_test):
    with mpmath.workdps(60):
        H, T, H_test = (mpmath.matrix(array.tolist()) for array in (H, T, H_test))
        weighted = H.T * mpmath.diag(weights.tolist())
        beta = mpmath.lu_solve(mpmath.eye(H.cols) / C + weighted * H, weighted * T)
        return np.array((H_test * beta).tolist(), dtype=float)


@pytest.mark.parametrize("name", ["glass2", "new-thyroid"])
@pytest.mark.parametrize("l", [1, 20, 171, 400])
@pytest.mark.parametrize("power", [-18, 0, 12, 26])
def test_one_fit_equals_weighted_ridge(name, l, power):
    H, T, H_test = system(name, l)
    weights = uneven_weights(len(H))
    expected = ridge_outputs(H, T, weights, 2.0**power, H_test)
    assert np.abs(expected).max() > 1e-5
    error = np.abs(H_test @ solve(H, T, weights, 2.0**power) - expected).max()
    assert error < 1e-6 * np.abs(expected).max()


@pytest.mark.parametrize(("rows", "l"), [(60, 30), (30, 40), (16, 40)])
@pytest.mark.parametrize("power", [-18, 34, 50])
def test_extreme_C_against_extended_precision(rows, l, power):
    # Three inputs and repeated rows: H is close to singular.
    H, T, H_test = system("haberman", l, rows)
    H[1], T[1] = H[2], T[2]
    weights, C = uneven_weights(rows), 2.0**power
    expected = precise_outputs(H, T, weights, C, H_test)
    swept = dict(sweep(H, T, weights, H_test, [2.0**50, C], [l]))[C][0]
    for outputs in (H_test @ solve(H, T, weights, C), swept):
        np.testing.assert_allclose(outputs, expected, atol=1e-6 * np.abs(expected).max(), rtol=0)


@pytest.mark.parametrize("name", ["glass2", "new-thyroid"])
@pytest.mark.parametrize("sizes", [[10, 250], list(range(10, 251, 10))])
@pytest.mark.parametrize("scheme", [None, "w1"])
def test_sweep_equals_a_fit_for_each_cell(name, sizes, scheme):
    H, T, H_test = system(name, 300)
    weights = class_weights(decode(T), scheme)
    Cs = [2.0**power for power in range(-18, 51, 4)]
    swept = dict(sweep(H, T, weights, H_test, Cs, sizes))
    assert sorted(swept) == Cs
    for C in Cs:
        for index in {0, len(sizes) // 2, len(sizes) - 1}:
            l = sizes[index]
            expected = ridge_outputs(H[:, :l], T, weights, C, H_test[:, :l])
            assert np.abs(swept[C][index] - expected).max() < 1e-4 * np.abs(expected).max()
            assert np.array_equal(decode(swept[C][index]), decode(expected))


def test_sweep_refuses_sizes_out_of_order():
    H, T, H_test = system("glass2", 20)
    with pytest.raises(ValueError, match="must rise"):
        list(sweep(H, T, np.ones(len(H)), H_test, [1.0], [20, 10]))


def test_all_zero_weights_give_zero():
    H, T, H_test = system("glass2", 20)
    zeros = np.zeros(len(H))
    assert not solve(H, T, zeros, 2.0**50).any()
    assert not any(out.any() for _, out in sweep(H, T, zeros, H_test, [1.0, 2.0**50], [10, 20]))


def test_layer_is_sigmoid_and_nested():
    X = np.random.default_rng(0).uniform(-1, 1, (30, 4))
    small, large = (HiddenLayer.draw(np.random.default_rng(5), 4, l) for l in (10, 2000))
    np.testing.assert_allclose(large(X), expit(X @ large.weights.T + large.biases))
    np.testing.assert_allclose(small(X), large(X)[:, :10])
    assert (large.weights.min(), large.weights.max()) == pytest.approx((-1, 1), abs=0.01)
    assert (large.biases.min(), large.biases.max()) == pytest.approx((0, 1), abs=0.01)
    assert np.isfinite(large(1e6 * X)).all()


def test_no_path_builds_an_n_by_n_matrix_on_tall_data():
    rng, n = np.random.default_rng(0), 20_000
    H, y = rng.random((n, 20)), rng.integers(2, size=n)
    T, weights = encode(y, 2), rng.random((5, n))
    load_loops()  # Numba's own memory is not the solver's
    tracemalloc.start()
    for C in (1.0, 2.0**50):
        solve(H, T, weights[0], C)
        list(sweep(H, T, weights[0], H, [C], [10, 20]))
        Population(H, y, 2, n // 2).at(C).hits(weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * n / 10
