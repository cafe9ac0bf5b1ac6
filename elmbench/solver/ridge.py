"""Direct float64 solves of Eq. 7, one weight vector at a time."""

from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack, qr

from elmbench.arrays import Floats, Ints
from elmbench.solver.factor import cholesky, cholesky_is_sound, gram, orthogonal_factor


def solve(H: Floats, T: Floats, weights: Floats, C: float) -> Floats:
    """β for one weight vector. Sound for n < l and n ≥ l, for zero weights and at any C."""
    return Ridge(H, T).solve(weights, C)


def pseudoinverse_solve(H: Floats, T: Floats) -> Floats:
    """β = H⁺T, as Eq. 7 at a C so large that only singular values below 1e-7 feel it."""
    return solve(H, T, np.ones(len(H)), 2.0**50)


class Ridge:
    """Fits that share H and T, and so the kernel HHᵀ."""

    def __init__(self, H: Floats, T: Floats) -> None:
        self.H, self.T = H, T
        self._squared_norms = np.einsum("ij,ij->i", H, H)

    @cached_property
    def kernel(self) -> Floats:
        """HHᵀ. Used only while n is of the order of l."""
        return self.H @ self.H.T

    def solve(self, weights: Floats, C: float) -> Floats:
        """β, with a row per node and a column per column of T."""
        rows = np.flatnonzero(weights)
        n_nodes = self.H.shape[1]
        if not len(rows):
            return np.zeros((n_nodes, self.T.shape[1]))
        root = np.sqrt(weights[rows], dtype=np.float64)[:, None]
        B = root * self.T[rows]
        sound = cholesky_is_sound(float(self._squared_norms @ weights), C)
        # The dual form needs no new Gram matrix, so it stays cheaper somewhat beyond n = l.
        if sound and len(rows) < 1.6 * n_nodes and len(self.H) < 2.5 * n_nodes:
            return self._solve_dual(rows, root, B, C)
        A = self.H[rows]
        A *= root
        if sound:
            return np.asarray(lapack.dpotrs(cholesky(gram(A), 1 / C), A.T @ B, lower=1)[0])
        if 2 * len(rows) < n_nodes:
            # β lies in the span of A's rows, which leaves an n x n problem.
            span, reduced = qr(A.T, mode="economic", overwrite_a=True, check_finite=False)
            return np.asarray(span @ blas.dtrsm(1.0, *orthogonal_factor(reduced.T, B, C)))
        return np.asarray(blas.dtrsm(1.0, *orthogonal_factor(A, B, C)))

    def _solve_dual(self, rows: Ints, root: Floats, B: Floats, C: float) -> Floats:
        whole = len(rows) == len(self.H)
        system = (self.kernel if whole else self.kernel[rows].take(rows, axis=1)) * root
        system *= root.T
        multipliers = np.zeros(self.T.shape)
        multipliers[rows] = root * lapack.dpotrs(cholesky(system.T, 1 / C), B, lower=1)[0]
        return self.H.T @ multipliers
