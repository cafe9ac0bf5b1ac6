"""Computes the exact leave-one-out outputs of Eq. 7, for every C from one decomposition."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import eigh, lapack

from elmbench.arrays import Floats, Ints
from elmbench.solver.ridge import cholesky_is_sound, gram, thin_svd


class LeaveOneOut:
    """The weighted ridge fits at several C, with their leave-one-out outputs.

    With √W·H = U·diag(s)·Vᵀ, a fit keeps the share s² / (s² + 1/C) of each direction.
    """

    def __init__(self, H: Floats, T: Floats, weights: Floats, Cs: Sequence[float]) -> None:
        """Decompose √W·H once for all the `Cs`. All weights must be above zero."""
        self._root = np.sqrt(weights)[:, None]
        self._B, self._T = self._root * T, T
        self._Z, energies, self._V = _decompose(self._root * H, max(Cs))  # Z = U·diag(s)
        self._inverses = 1 / (energies[:, None] + 1 / np.array(Cs, dtype=float))
        self._coefficients = self._inverses[:, :, None] * (self._Z.T @ self._B)[:, None, :]

    def betas(self) -> Floats:
        """Give β of the fits on all rows, as (C, node, column of T)."""
        return np.tensordot(self._V, self._coefficients, axes=1).transpose(1, 0, 2)

    def outputs(self, copies: Ints | None = None) -> Floats:
        """Give each row's outputs by the fit that lacks it, as (C, row, column of T).

        Rows with one key in `copies` must be equal in H, and are left out together.
        """
        fitted = np.tensordot(self._Z, self._coefficients, axes=1).transpose(1, 0, 2)
        leverages = (np.square(self._Z) @ self._inverses).T[:, :, None]
        if copies is None:
            return np.asarray(self._T - (self._B - fitted) / (self._root * (1 - leverages)))
        copies_part, copies_share = (
            _summed(term, copies) for term in (leverages * self._T, leverages)
        )
        return np.asarray((fitted / self._root - copies_part) / (1 - copies_share))

    def press(self) -> Floats:
        """Give, for each C, the mean over rows of the squared leave-one-out error."""
        return np.asarray(np.square(self.outputs() - self._T).sum(axis=2).mean(axis=1))


def betas_of_each(H: Floats, T: Floats, weights: Floats, Cs: Sequence[float]) -> Iterator[Floats]:
    """Yield β as (C, node, column of T) for each row of `weights`, in which 0 leaves a row out.

    It is quick for the folds of a cross-validation, whose weights differ in few rows once scaled.
    """
    squares, usual = np.vecdot(H, H), None
    for fold in weights:
        rows = np.flatnonzero(fold)
        if not (1 < H.shape[1] <= len(rows) and cholesky_is_sound(float(squares @ fold), max(Cs))):
            yield LeaveOneOut(H[rows], T[rows], fold[rows], Cs).betas()
            continue
        if len(weights) == 1:
            system = gram(np.sqrt(fold)[:, None] * H)
        else:
            # Every row counts with the least weight, which the largest class has, and then the
            # others are put right.
            usual, least = gram(H) if usual is None else usual, fold[rows].min()
            more = fold > least
            system = least * (usual - gram(H[fold == 0]))
            system += gram(np.sqrt(fold[more] - least)[:, None] * H[more])
        yield _solved_at(system, H.T @ (fold[:, None] * T), Cs)


def _solved_at(system: Floats, moments: Floats, Cs: Sequence[float]) -> Floats:
    """Solve (system + I/C)·β = moments for each C, from the system's lower triangle.

    One reduction to a tridiagonal matrix serves them all, at a quarter of the eigenvectors' cost.
    """
    work = 64 * max(len(system), len(Cs) * moments.shape[1])
    reflections, diagonal, beside, scales, _ = lapack.dsytrd(system, lower=1, lwork=work)

    def rotated(columns: Floats, way: str) -> Floats:
        rest = lapack.dormqr("L", way, reflections[1:, :-1], scales, columns[1:], work)[0]
        return np.vstack([columns[:1], rest])

    right = rotated(moments, "T")
    solutions = np.hstack([lapack.dptsv(diagonal + 1 / C, beside, right)[2] for C in Cs])
    return rotated(solutions, "N").reshape(len(system), len(Cs), -1).transpose(1, 0, 2)


def _summed(values: Floats, keys: Ints) -> Floats:
    """Give each row, along the second axis, the sum over the rows with its key."""
    sums = np.zeros((keys.max() + 1, len(values), values.shape[2]))
    np.add.at(sums, keys, values.swapaxes(0, 1))
    return sums[keys].swapaxes(0, 1)


def _decompose(A: Floats, largest_C: float) -> tuple[Floats, Floats, Floats]:
    if not cholesky_is_sound(float(np.einsum("ij,ij->", A, A)), largest_C):
        U, s, Vt = thin_svd(A)
        return U * s, s * s, Vt.T
    wide = len(A) < A.shape[1]
    values, vectors = eigh(gram(A.T if wide else A), driver="evd", check_finite=False)
    energies = np.maximum(values, 0)
    if not wide:
        return A @ vectors, energies, vectors
    s = np.sqrt(energies)
    return vectors * s, energies, A.T @ (vectors / np.where(s > 0, s, np.inf))
