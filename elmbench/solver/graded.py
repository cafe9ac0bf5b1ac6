"""Solves Eq. 7 for many weight vectors at a large C, on columns that fall in size.

Each system is (I + ZᵀAZ)x = ZᵀAT with A = C·W. Only the leading columns that its C can see are
factored, in float32 where that saves time. The factor is a preconditioner: conjugate gradients
then solve the whole system in float64.

In H's singular basis Z = U·diag(s), the system's bad conditioning lies on its diagonal, where
Cholesky does not mind it. A weight vector is solved on the directions that C can see, or on its
rows of nonzero weight if that is cheaper.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from elmbench.arrays import Floats, Ints
from elmbench.solver.ridge import checked_cholesky, cholesky, gram, solve

UNSEEN = 0.1  # a column that adds less than this to the diagonal's 1 is not factored
SINGLE_FROM = 100  # columns; a smaller factor costs less than the steps that float32 adds
TOLERANCE = 1e-8  # of the residual, in the preconditioner's norm and relative to the first
MAX_STEPS = 25
SHARED_FROM = 30  # rows; a smaller class costs less to add row by row than as a matrix

KERNEL_LIMIT = 1e9  # a direction with a larger C·s² would cost the kernel too many digits
SMALLEST_PIVOT = 1e-7  # of its diagonal entry; below it Cholesky has too few digits left
FACTOR_FLOATS = 2**23  # caps the factors that are held at once at 64 MB


@dataclass(frozen=True)
class _Precision:
    dtype: type
    syrk: Any
    trsv: Any
    potrs: Any
    # Of its diagonal entry. A smaller pivot may be rounding error that hides a flat direction, in
    # which the residual would look small while the error is not.
    smallest_pivot: float


_SINGLE = _Precision(np.float32, blas.ssyrk, blas.strsv, lapack.spotrs, 1e-5)
_DOUBLE = _Precision(np.float64, blas.dsyrk, blas.dtrsv, lapack.dpotrs, 1e-12)


def solve_graded(
    Z: Floats, T: Floats, weights: Floats, Cs: Floats, y: Ints | None = None
) -> Floats:
    """Solve for β at each row of `weights` and its C, as (system, column of T, column of Z).

    Give the rows' classes `y` if most rows of a class have that class's smallest weight.
    """
    A = weights * Cs[:, None]
    diagonals = 1 + A @ np.square(Z)
    betas = np.zeros((len(A), T.shape[1], Z.shape[1]))
    waiting: Ints = np.arange(len(A))
    single = _ranks(diagonals).max() >= SINGLE_FROM and diagonals.max() < 1e30
    for precision in [_SINGLE] * bool(single) + [_DOUBLE]:
        if len(waiting):
            preconditioner = _Preconditioner(Z, y, A[waiting], diagonals[waiting], precision)
            betas[waiting], unsolved = _iterate(Z, T, A[waiting], preconditioner)
            waiting = waiting[unsolved]
    for system in waiting:
        betas[system] = solve(Z, T, weights[system], Cs[system]).T
    return betas


def _ranks(diagonals: Floats) -> Ints:
    """Count the leading columns that each system factors."""
    seen = diagonals > 1 + UNSEEN
    seen[:, 0] = True
    return np.asarray(seen.shape[1] - seen[:, ::-1].argmax(axis=1))


class _Preconditioner:
    """For each system, a Cholesky factor of its leading block and the diagonal of the rest."""

    def __init__(
        self, Z: Floats, y: Ints | None, A: Floats, diagonals: Floats, precision: _Precision
    ) -> None:
        self._diagonals, self._precision = diagonals, precision
        ranks = _ranks(diagonals)
        leading: Floats = np.ascontiguousarray(Z[:, : ranks.max()], precision.dtype)
        self._factors: dict[int, Floats] = {}
        for system, matrix in enumerate(self._grams(leading, y, A, ranks)):
            if (factor := checked_cholesky(matrix, 1, precision.smallest_pivot)) is not None:
                self._factors[system] = factor
            elif precision is _SINGLE and system + 1 > 2 * len(self._factors) + 1:
                break  # float32 fails too often here to pay
        self.systems = np.array(list(self._factors), dtype=np.intp)

    def _grams(self, Z: Floats, y: Ints | None, A: Floats, ranks: Ints) -> Iterator[Floats]:
        """Yield the lower triangle of each system's ZᵀAZ.

        It is a sum of multiples of the classes' Gram matrices, plus the heavier rows.
        """
        syrk, shared, A = self._precision.syrk, [], A.copy()
        for label in [] if y is None else np.flatnonzero(np.bincount(y) >= SHARED_FROM):
            least = A[:, y == label].min(axis=1)
            A -= least[:, None] * (y == label)
            shared.append((least.tolist(), syrk(1.0, Z[y == label].T, lower=1)))
        for system, (root, rank) in enumerate(zip(np.sqrt(A).astype(Z.dtype), ranks, strict=True)):
            gram = np.zeros((rank, rank), Z.dtype, order="F")
            for multiples, class_gram in shared:
                gram += multiples[system] * class_gram[:rank, :rank]
            if len(rows := root.nonzero()[0]):
                heavier = Z[rows, :rank]
                heavier *= root[rows, None]
                gram = syrk(1.0, heavier.T, 1.0, gram, lower=1, overwrite_c=1)
            yield gram

    def __call__(self, residuals: Floats, systems: Ints) -> Floats:
        results, trsv = residuals / self._diagonals[systems, None], self._precision.trsv
        rounded: Floats = residuals.astype(self._precision.dtype, copy=False)
        for place, system in enumerate(systems.tolist()):
            L = self._factors[system]
            residual, result = rounded[place, :, : len(L)], results[place, :, : len(L)]
            if len(residual) > 1:
                result[:] = self._precision.potrs(L, residual.T, lower=1)[0].T
            else:  # by position, which is faster: stride, offset, lower, transposed
                result[0] = trsv(L, trsv(L, residual[0], 1, 0, 1), 1, 0, 1, 1)
        return np.asarray(results)


def _iterate(Z: Floats, T: Floats, A: Floats, precondition: _Preconditioner) -> tuple[Floats, Ints]:
    """Run conjugate gradients, and give the solutions and the systems that are left unsolved.

    A step is two matrix products for all systems.
    """

    def product(stack: Floats, matrix: Floats) -> Floats:
        flat = stack.reshape(-1, len(matrix)) @ matrix
        return flat.reshape(*stack.shape[:2], matrix.shape[1])

    x = np.zeros((len(A), T.shape[1], Z.shape[1]))
    systems = precondition.systems
    residuals = product(A[systems, None] * T.T, Z)
    directions = precondition(residuals, systems)
    sizes = np.vecdot(directions, residuals)
    enough = sizes * TOLERANCE**2
    for _ in range(MAX_STEPS):
        if not len(systems):
            break
        images = directions + product(A[systems, None] * product(directions, Z.T), Z)
        lengths = _ratios(sizes, np.vecdot(directions, images))
        x[systems] += lengths * directions
        residuals -= lengths * images
        preconditioned = precondition(residuals, systems)
        sizes, before = np.vecdot(preconditioned, residuals), sizes
        directions = preconditioned + _ratios(sizes, before) * directions
        if not (on := ~(sizes <= enough).all(axis=1)).all():
            systems, residuals, directions = systems[on], residuals[on], directions[on]
            sizes, enough = sizes[on], enough[on]
    return x, np.union1d(systems, np.setdiff1d(np.arange(len(A)), precondition.systems))


def _ratios(above: Floats, below: Floats) -> Floats:
    # A column whose residual is exactly 0 stays where it is.
    return np.asarray(above / np.where(below > 0, below, np.inf))[..., None]


class LargeC:
    """The weighted ridge systems of one H at one large C, given H in its singular basis as Z."""

    def __init__(self, Z: Floats, T: Floats, C: float) -> None:
        self._Z, self._T, self._C = Z, T, C
        energies = C * np.einsum("ij,ij->j", Z, Z)
        self._seen = max(1, int(np.count_nonzero(energies > 2 * UNSEEN)))  # at a weight of ½
        self._strong = max(1, int(np.count_nonzero(energies > KERNEL_LIMIT)))
        #: How many weight vectors `outputs` should be given at a time.
        self.batch_size = max(1, FACTOR_FLOATS // max(self._seen**2, T.size))

    def outputs(self, weights: Floats) -> Floats:
        """Give each fit's outputs on the rows of H, as (weight vector, row, column of T)."""
        weights = weights.astype(np.float64)
        outputs, left = np.empty((len(weights), *self._T.shape)), []
        for place, vector in enumerate(weights):
            if self._suits_kernel(vector) and (found := self._by_kernel(vector)) is not None:
                outputs[place] = found
            else:
                left.append(place)
        if left:
            betas = solve_graded(self._Z, self._T, weights[left], np.full(len(left), self._C))
            flat = betas.reshape(-1, betas.shape[2]) @ self._Z.T
            outputs[left] = flat.reshape(*betas.shape[:2], -1).transpose(0, 2, 1)
        return outputs

    def _suits_kernel(self, weights: Floats) -> bool:
        n, strong = int(np.count_nonzero(weights)), self._strong
        by_kernel = _cholesky_flops(n) + n * n * (1.2 * strong + 60) + _primal_flops(n, strong)
        # Some systems are factored in float32, at half the price.
        by_directions = 0.85 * _primal_flops(n, self._seen) + 20 * self._Z.size * self._T.shape[1]
        # The kernel has a row and a column for every row of H, whatever the weights.
        fits = len(weights) <= 4 * self._Z.shape[1] and 0 < weights.max() <= 1
        return bool(fits and by_kernel < by_directions)

    def _by_kernel(self, weights: Floats) -> Floats | None:
        """Fit the strong directions by generalised least squares, and the weak ones in the dual.

        To the strong directions, the weak ones are noise whose covariance is their kernel.
        """
        rows: Ints = weights.nonzero()[0]
        kernel, Z = self._weak_kernel[rows], self._Z[:, : self._strong]
        L = cholesky(kernel.take(rows, axis=1).T, 1 / weights[rows])
        A, B = _divide(L, Z[rows]), _divide(L, self._T[rows])
        if (small := checked_cholesky(gram(A), 1 / self._C, SMALLEST_PIVOT)) is None:
            return None
        x = lapack.dpotrs(small, A.T @ B, lower=1)[0]
        return np.asarray(Z @ x + kernel.T @ _divide(L, B - A @ x, transposed=True))

    @cached_property
    def _weak_kernel(self) -> Floats:
        """The kernel C·HHᵀ without the strong directions."""
        root = np.sqrt(self._C) * self._Z[:, self._strong :]
        return np.asarray(root @ root.T)


def _cholesky_flops(size: int) -> float:
    return size * size * (0.35 * size + 60)


def _primal_flops(n_rows: int, rank: int) -> float:
    return n_rows * rank * (rank + 50) + _cholesky_flops(rank)


def _divide(L: Floats, B: Floats, transposed: bool = False) -> Floats:
    """Compute L⁻¹B, or L⁻ᵀB if `transposed`."""
    if B.shape[1] == 1:  # the matrix routine would first copy L
        return np.asarray(blas.dtrsv(L, B[:, 0], lower=1, trans=transposed)[:, None])
    return np.asarray(blas.dtrsm(1.0, L, B, lower=1, trans_a=transposed))
