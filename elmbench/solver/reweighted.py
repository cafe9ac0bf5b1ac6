"""Solves Eq. 7 over a grid of C and l in which each cell has different weights, as in boosting."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack, qr

from elmbench.arrays import Floats, Ints
from elmbench.solver.graded import solve_graded
from elmbench.solver.ridge import Ridge, thin_svd

REFLECTIONS_AT_ONCE = 32
NEGLIGIBLE = 1e-17  # of the first column's length, which puts it below H's own rounding


class GrowingBasis:
    """Rotations Z = H[:, :l]·Q of the first l nodes, whose columns fall in length.

    A rotation leaves Eq. 7's outputs as they are, and the falling lengths make Cholesky sound at
    any C. One SVD serves every l: with H = U·diag(s)·Vᵀ, Q is from the QR factorisation of the
    first l rows of V·diag(s), which is updated as rows are added.
    """

    def __init__(self, H: Floats, H_test: Floats) -> None:
        """Decompose H. The test rows are rotated along, and have no say in the rotation."""
        tall = len(H) > 1.2 * H.shape[1]
        _, s, Vt = thin_svd(qr(H, mode="raw", check_finite=False)[1] if tall else H)
        # A node that no training row wakes gets β = 0, and not rounding error times C.
        self._nodes, self._rows = Vt.T * s, np.vstack([H, H_test * H.any(axis=0)]).T
        self._R = np.zeros((len(s), len(s)), order="F")
        self._Zt = np.zeros((len(s), self._rows.shape[1]), order="F")
        self._size = 0

    def grown_to(self, l: int) -> Floats:
        """Grow the basis to the first l nodes, and give Z with the test rows last.

        Z is valid until the next call, whose l must be larger.
        """
        added, self._size = slice(self._size, l), l
        self._R, vectors, factors, _ = lapack.dtpqrt(
            0, min(REFLECTIONS_AT_ONCE, len(self._R)), self._R, self._nodes[added], overwrite_a=1
        )
        self._Zt = lapack.dtpmqrt(
            0, vectors, factors, self._Zt, self._rows[added], trans="T", overwrite_a=1
        )[0]
        energies = np.einsum("ij,ij->i", self._R, self._R)
        rank = 1 + np.flatnonzero(energies >= NEGLIGIBLE**2 * energies.max())[-1]
        return np.asarray(self._Zt.T[:, :rank])


def costs(n_rows: int, n_columns: int, sizes: Ints) -> tuple[float, float]:
    """Estimate the flops for cells of these sizes: solved directly, and in a growing basis."""
    n, l = float(n_rows), sizes.astype(float)
    rank, distinct = np.minimum(l, n), np.minimum(np.unique(l), n)
    direct = 1.3 * n * l * rank + (100 + 4 * n_columns) * n * l + 3e6
    decomposing = 2 * max(n, l.max()) * rank.max() ** 2 + 25 * rank.max() ** 3
    each_size = n * distinct * (distinct / 2 + 500) + 3e7
    each_cell = (0.08 * n + 0.1 * rank + 50 * n_columns) * rank**2 + 30 * n_columns * n * rank + 2e6
    return float(direct.sum()), float(decomposing + each_size.sum() + each_cell.sum())


def reweighted_outputs(
    H: Floats, T: Floats, y: Ints, H_test: Floats, weights: Floats, Cs: Floats, sizes: Ints
) -> Iterator[tuple[Ints, Floats]]:
    """For each size, yield its cells and their outputs as (cell, row, column of T).

    A cell is a row of `weights`, a C and a number of leading nodes. The test rows come last.
    """
    direct, shared = costs(len(H), T.shape[1], sizes)
    basis = GrowingBasis(H, H_test) if shared < direct else None
    for l in np.unique(sizes):
        cells = np.flatnonzero(sizes == l)
        if basis:
            Z = basis.grown_to(l)
            betas = solve_graded(Z[: len(H)], T, weights[cells], Cs[cells], y)
        else:
            Z = np.vstack([H[:, :l], H_test[:, :l]])
            ridge = Ridge(Z[: len(H)], T)
            betas = np.array([ridge.solve(weights[cell], Cs[cell]).T for cell in cells])
        outputs = betas.reshape(-1, Z.shape[1]) @ Z.T
        yield cells, outputs.reshape(len(cells), T.shape[1], -1).transpose(0, 2, 1)
