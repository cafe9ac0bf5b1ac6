"""Minimises ‖Ax - y‖² + τ‖x‖₁ for many queries y on one dictionary, by ADMM.

One inverse serves every query and step, so a step is a matrix product for the whole batch. A
query is finished when its duality gap proves it close enough.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from elmbench.arrays import Bools, Floats
from elmbench.solver.ridge import cholesky, gram

MAX_STEPS = 50_000
STEPS_BETWEEN_CHECKS = 20
RELAXATION = 1.8
PENALTY_OVER_TAU = 40.0  # ADMM's ρ. For unit-norm atoms, τ/ρ is then a typical coefficient.


def lasso(atoms: Floats, queries: Floats, tau: float, gap: float) -> Floats:
    """Find a sparse code for each row of `queries`, over the rows of `atoms`.

    Each code's objective exceeds the optimum by at most the share `gap` of it.
    """
    rho = PENALTY_OVER_TAU * tau
    shrink = _ridge_operator(atoms, rho / 2)
    codes = np.zeros((len(queries), len(atoms)))
    active = np.arange(len(queries))
    ridge = shrink(queries @ atoms.T) / (rho / 2)
    # Douglas-Rachford's single variable: z is its soft threshold, and u the remainder.
    state = np.zeros_like(codes)
    for _ in range(MAX_STEPS // STEPS_BETWEEN_CHECKS):
        for _ in range(STEPS_BETWEEN_CHECKS):
            u = np.maximum(np.minimum(state, tau / rho), -tau / rho)
            z = state - u
            x = shrink(z - u)
            x += ridge
            state += RELAXATION * (x - z)
        open_ = ~_within_gap(atoms, queries[active], z, x, tau, gap)
        codes[active] = z
        active, state, ridge = active[open_], state[open_], ridge[open_]
        if not len(active):
            return codes
    raise ArithmeticError(
        f"the ℓ1 solver did not reach a duality gap of {gap:g}; allow a larger one"
    )


def _within_gap(
    atoms: Floats, queries: Floats, z: Floats, x: Floats, tau: float, gap: float
) -> Bools:
    """Mark the queries whose duality gap is within the share `gap` of the lower bound.

    The sparse iterate z gives the objective, and the smooth iterate x the lower bound.
    """
    errors = queries - z @ atoms
    objective = np.vecdot(errors, errors) + tau * np.abs(z).sum(axis=1)
    dual = queries - x @ atoms
    dual /= np.maximum(1, 2 / tau * np.abs(dual @ atoms.T).max(axis=1, keepdims=True))
    bound = 2 * np.vecdot(dual, queries) - np.vecdot(dual, dual)
    return np.asarray(objective - bound <= gap * bound + 1e-15)


def _ridge_operator(atoms: Floats, shift: float) -> Callable[[Floats], Floats]:
    """Make the function that multiplies rows by shift·(AᵀA + shift·I)⁻¹."""
    if len(atoms) <= 2 * atoms.shape[1]:
        matrix = shift * _inverse(gram(atoms.T), shift)
        return lambda rows: rows @ matrix
    # With many more atoms than features, Woodbury's identity is cheaper.
    back = _inverse(gram(atoms), shift) @ atoms.T
    return lambda rows: rows - (rows @ atoms) @ back


def _inverse(lower: Floats, shift: float) -> Floats:
    half = np.tril(lapack.dpotri(cholesky(lower, shift), lower=1, overwrite_c=1)[0])
    return np.asarray(half + np.tril(half, -1).T)
