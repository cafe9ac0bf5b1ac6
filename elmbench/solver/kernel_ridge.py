"""Solves Eq. 7 with a kernel in place of the hidden layer, for every C from one decomposition."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack, solve_banded

from elmbench.arrays import Floats

BLOCK = 64  # columns of workspace, without which LAPACK goes one column at a time


class KernelRidge:
    """The weighted kernel ridge fit α = (I/C + WK)⁻¹WT, by √W·K·√W = QSQᵀ with S tridiagonal.

    Each C then costs one banded solve. Going on to eigenvectors would double the time.
    """

    def __init__(self, K: Floats, T: Floats, weights: Floats) -> None:
        """Decompose K, which is overwritten and needs two rows or more.

        `left_out` needs weights above zero.
        """
        self._root, self._T = np.sqrt(weights)[:, None], T
        K *= self._root
        K *= self._root.T
        # A smaller ridge is lost in the rounding of K, and could leave the system singular.
        self._least_ridge = 4 * np.finfo(float).eps * np.trace(K)
        reflectors, diagonal, beside, self._tau, _ = lapack.dsytrd(
            K.T, lower=1, lwork=BLOCK * len(K), overwrite_a=1
        )
        self._reflectors = np.asfortranarray(reflectors[1:, :-1])
        self._bands = np.array([np.r_[0, beside], diagonal, np.r_[beside, 0]])
        self._projected = self._rotate(self._root * T, "T")

    def _rotate(self, columns: Floats, transpose: str) -> Floats:
        """Multiply the columns by Q, or with "T" by its transpose. Q leaves the first row alone."""
        space = BLOCK * (columns.shape[1] + 2 * BLOCK)
        rest = lapack.dormqr("L", transpose, self._reflectors, self._tau, columns[1:], space)[0]
        return np.vstack([columns[:1], rest])

    def _solve(self, C: float, columns: Floats) -> Floats:
        bands = self._bands.copy()
        bands[1] += max(1 / C, self._least_ridge)
        return np.asarray(solve_banded((1, 1), bands, columns, check_finite=False))

    def alphas(self, Cs: Sequence[float]) -> Floats:
        """Solve for α at each C, as (training row, C, column of T)."""
        solved = np.hstack([self._solve(C, self._projected) for C in Cs])
        return np.reshape(self._root * self._rotate(solved, "N"), (len(solved), len(Cs), -1))

    def left_out(self, C: float) -> Floats:
        """Give each row's outputs by the fit that lacks it."""
        Qt = self._rotate(np.eye(len(self._T)), "T")
        diagonal = np.einsum("ij,ij->j", Qt, self._solve(C, Qt))
        return np.asarray(self._T - self.alphas([C])[:, 0] / (self._root**2 * diagonal[:, None]))
