"""Solves Eq. 7 directly in float64, from a triangular factor of I/C + AᵀA, where A = √W·H."""

from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack, qr, svd

from elmbench.arrays import Floats, Ints

# Forming AᵀA squares the condition number. Up to here Cholesky keeps six digits or more.
CHOLESKY_LIMIT = 1e10

# Where the searches' float32 iteration gives way to direct solves. These stand here because a
# plan needs them, and must not load Numba.
#
# Beyond this C·mean(w), a few rows that lose their weight can open a direction so flat that only
# a candidate's own factor sees it.
PLAIN_SCALE = 2.0**12
LARGEST_SCALE = 2.0**18  # beyond this, float32 settles too few candidates
BATCH_FLOATS = 2**24  # caps each array of a batch at 64 MB


def cholesky_is_sound(trace: float, C: float) -> bool:
    """Say whether the system is conditioned well enough for Cholesky.

    `trace` is that of AᵀA, so C·trace bounds the system's condition number.
    """
    return C * trace <= CHOLESKY_LIMIT


def gram(A: Floats) -> Floats:
    """Compute the lower triangle of AᵀA, in Fortran order."""
    if not len(A):  # which BLAS refuses
        return np.zeros((A.shape[1], A.shape[1]), order="F")
    if A.flags.f_contiguous:
        return np.asarray(blas.dsyrk(1.0, A, trans=1, lower=1))
    return np.asarray(blas.dsyrk(1.0, A.T, lower=1))


def cholesky(matrix: Floats, shift: Floats | float) -> Floats:
    """Find the lower triangular L with LLᵀ = matrix + shift·I.

    `matrix` is overwritten, and its upper triangle is ignored.
    """
    np.einsum("ii->i", matrix)[...] += shift
    factor, info = lapack.dpotrf(matrix, lower=1, overwrite_a=1, clean=0)
    if info:
        raise np.linalg.LinAlgError("the ridge system is not positive definite")
    return np.asarray(factor)


def checked_cholesky(matrix: Floats, shift: float, smallest_pivot: float) -> Floats | None:
    """Factor the matrix as `cholesky` does, in float32 too, or give None if that is unsound.

    It is unsound if a pivot is below the share `smallest_pivot` of its diagonal entry.
    """
    diagonal = matrix.T.reshape(-1)[:: len(matrix) + 1]  # a view, given Fortran order
    diagonal += shift
    least = smallest_pivot * diagonal
    potrf = lapack.spotrf if matrix.dtype == np.float32 else lapack.dpotrf
    factor, failed = potrf(matrix, lower=1, overwrite_a=1, clean=0)
    return None if failed or (np.square(factor.diagonal()) < least).any() else np.asarray(factor)


def orthogonal_factor(A: Floats, B: Floats, C: float) -> tuple[Floats, Floats]:
    """Find the upper triangular R with RᵀR = I/C + AᵀA, and z = R⁻ᵀAᵀB.

    They come from the QR factorisation of [I/√C; A], which is sound at any C.
    """
    n_nodes, width = A.shape[1], A.shape[1] + B.shape[1]
    # B rides along as extra columns, so the reflections reach it in the same call.
    top = np.zeros((width, width), order="F")
    top[range(n_nodes), range(n_nodes)] = C**-0.5
    bottom = np.empty((len(A), width), order="F")
    bottom[:, :n_nodes], bottom[:, n_nodes:] = A, B
    top = lapack.dtpqrt(0, min(32, width), top, bottom, overwrite_a=1, overwrite_b=1)[0]
    return np.asfortranarray(top[:n_nodes, :n_nodes]), top[:n_nodes, n_nodes:]


def thin_svd(A: Floats) -> tuple[Floats, Floats, Floats]:
    """Give U, s and Vᵀ of the thin SVD, by LAPACK's slower driver if the fast one fails.

    The fast one can fail to converge on many equal singular values.
    """
    try:
        U, s, Vt = svd(A, full_matrices=False, check_finite=False)
    except np.linalg.LinAlgError:
        U, s, Vt = svd(A, full_matrices=False, check_finite=False, lapack_driver="gesvd")
    return U, s, Vt


def solve(H: Floats, T: Floats, weights: Floats, C: float) -> Floats:
    """Solve for β with one weight vector.

    It is sound for n < l and n ≥ l, for zero weights and at any C.
    """
    return Ridge(H, T).solve(weights, C)


def pseudoinverse_solve(H: Floats, T: Floats) -> Floats:
    """Compute β = H⁺T, as Eq. 7 at a C so large that only singular values below 1e-7 feel it."""
    return solve(H, T, np.ones(len(H)), 2.0**50)


class Ridge:
    """Weighted ridge fits that share H and T, and so the kernel HHᵀ."""

    def __init__(self, H: Floats, T: Floats) -> None:
        self.H, self.T = H, T
        self._squared_norms = np.einsum("ij,ij->i", H, H)

    @cached_property
    def kernel(self) -> Floats:
        """The kernel HHᵀ, which is used only while n is of the order of l."""
        return self.H @ self.H.T

    def solve(self, weights: Floats, C: float) -> Floats:
        """Solve for β, which has a row per node and a column per column of T."""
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
