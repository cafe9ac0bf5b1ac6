"""Solves Eq. 7 for one weight vector over a whole grid of C and l.

Layers are nested, so the triangular factor at the largest l holds the factor of every smaller l
as its leading block: the grid costs one factorisation per C.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.linalg import blas, lapack

from elmbench.arrays import Floats
from elmbench.solver.ridge import cholesky, cholesky_is_sound, gram, orthogonal_factor

# How far below its anchor a C may lie; the ratio bounds the condition number Cholesky meets.
ANCHOR_REACH = 2.0**28

Outputs = Iterator[tuple[float, Floats]]


def sweep(
    H: Floats,
    T: Floats,
    weights: Floats,
    H_test: Floats,
    Cs: Sequence[float],
    sizes: Sequence[int],
    *,
    smallest_first: bool = False,
) -> Outputs:
    """Yield each C, by default the largest first, with the test outputs as (size, row, column).

    `sizes` are the numbers of leading nodes to use, in rising order.
    """
    if any(a >= b for a, b in pairwise(sizes)) or sizes[-1] > H.shape[1]:
        raise ValueError(f"sizes must rise and not exceed {H.shape[1]}, got {list(sizes)}")
    root = np.sqrt(weights)[:, None]
    A, B, H_test = root * H[:, : sizes[-1]], root * T, H_test[:, : sizes[-1]]
    trace = float(np.einsum("ij,ij->", A, A))
    groups: list[list[float]] = []
    tame: list[float] = []
    for C in sorted(set(Cs), reverse=True):
        if cholesky_is_sound(trace, C):
            tame.append(C)
        elif groups and groups[-1][0] <= C * ANCHOR_REACH:
            groups[-1].append(C)
        else:
            groups.append([C])
    order = slice(None, None, -1 if smallest_first else 1)
    parts = [_by_anchor(A, B, H_test, group[order], sizes) for group in groups]
    if tame:
        parts.append(_by_cholesky(A, B, H_test, tame[order], sizes))
    for part in parts[order]:
        yield from part


def _by_anchor(
    A: Floats, B: Floats, H_test: Floats, Cs: Sequence[float], sizes: Sequence[int]
) -> Outputs:
    # One QR at the largest C is the anchor. In its coordinates the system of a smaller C is
    # I + (1/C - 1/anchor)·R⁻ᵀR⁻¹: still nested, and tame enough for Cholesky.
    anchor = max(Cs)
    R, z = orthogonal_factor(A, B, anchor)
    if len(Cs) > 1:
        penalty = gram(lapack.dtrtri(R)[0])
        rotated_test = blas.dtrsm(1.0, R, H_test, side=1)
    for C in Cs:
        if anchor == C:
            yield C, _nested_outputs(np.asfortranarray(R.T), z, H_test, sizes)
        else:
            L = cholesky(penalty * (1 / C - 1 / anchor), 1.0)
            yield C, _nested_outputs(L, blas.dtrsm(1.0, L, z, lower=1), rotated_test, sizes)


def _by_cholesky(
    A: Floats, B: Floats, H_test: Floats, Cs: Sequence[float], sizes: Sequence[int]
) -> Outputs:
    system, moments = gram(A), A.T @ B
    scratch = np.empty_like(system)
    for C in Cs:
        scratch[...] = system
        L = cholesky(scratch, 1 / C)
        yield C, _nested_outputs(L, blas.dtrsm(1.0, L, moments, lower=1), H_test, sizes)


def _nested_outputs(L: Floats, z: Floats, H_test: Floats, sizes: Sequence[int]) -> Floats:
    """Compute H_test[:, :l] · L[:l, :l]⁻ᵀ · z[:l] for each l, multiplied in the cheaper order."""
    n_nodes, width = z.shape
    if len(sizes) * width < len(H_test) / 2:
        in_use = np.arange(n_nodes) < np.array(sizes)[:, None]
        padded = (in_use[:, None, :] * z.T).reshape(-1, n_nodes)
        betas = blas.dtrsm(1.0, L, padded.T, lower=1, trans_a=1, overwrite_b=1)
        return np.asarray(betas.T @ H_test.T).reshape(len(sizes), width, -1).transpose(0, 2, 1)
    Q = blas.dtrsm(1.0, L, H_test, side=1, lower=1, trans_a=1)
    parts = np.stack([Q[:, a:b] @ z[a:b] for a, b in pairwise([0, *sizes])])
    return np.asarray(np.cumsum(parts, axis=0, out=parts))
