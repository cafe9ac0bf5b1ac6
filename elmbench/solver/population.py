"""Judges many weight vectors on one H by which rows their fits of Eq. 7 get right.

What needs Numba is imported on first use, so that only searches load it.

A small residual proves nothing about labels. Conjugate gradients in float32 therefore settle a
candidate only when every scored row's margin exceeds that row's estimated error. The rest are
solved in float64.
"""

from collections import Counter
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from elmbench.arrays import Bools, Floats, Ints
from elmbench.solver.graded import LargeC
from elmbench.solver.ridge import PLAIN_SCALE, Ridge, thin_svd
from elmbench.solver.targets import decode, encode, margins

if TYPE_CHECKING:
    from elmbench.solver.iteration import Spectrum


# `LargeC` cannot be trusted with a smaller margin. Equal rows with different labels give them.
NEAR_TIE = 1e-6


class Population:
    """A hidden-layer output H on which weight vectors are judged, by its first `n_scored` rows."""

    def __init__(self, H: Floats, y: Ints, n_classes: int, n_scored: int) -> None:
        self.ridge = Ridge(H, encode(y, n_classes))
        self.scored_labels = y[:n_scored]
        # "candidates", their own "factors", "direct" solves, and the "flops" of the products.
        self.work: Counter[str] = Counter()

    @cached_property
    def spectrum(self) -> "Spectrum":
        """The decomposition of H that serves every C."""
        from elmbench.solver.iteration import Spectrum

        return Spectrum(self.ridge, len(self.scored_labels))

    @cached_property
    def singular_basis(self) -> Floats:
        """H's U·diag(s). Unlike `spectrum`, it has the weak directions that a large C can see."""
        U, s, _ = thin_svd(self.ridge.H)
        return np.ascontiguousarray(U * s)

    def prepare(self) -> None:
        """Decompose H now, so that the first search is not charged for it."""
        _ = self.spectrum

    def at(self, C: float) -> "Judge":
        """Give a fresh judge for this C, so that no search depends on the ones before it."""

        return Judge(self, C)

    def exact_hits(self, weights: Floats, C: float) -> Bools:
        """Mark the scored rows that one weight vector gets right, by a direct float64 solve."""
        outputs = self.ridge.H[: len(self.scored_labels)] @ self.ridge.solve(weights, C)
        return np.asarray(decode(outputs) == self.scored_labels)


@cache
def load_loops() -> None:
    """Use each loop once. Numba compiles them on first use, and later reads its cache."""
    from elmbench.solver.loops import cache

    def use() -> None:
        W, places = np.ones((1, 2), np.float32), np.zeros(1, np.intp)
        Population(np.eye(2), np.arange(2), 2, 2).at(2 * PLAIN_SCALE).hits(W)
        moves.mutate_and_cross(W, W[0], places, places, 1.0, W > 0)
        moves.fly(W, W, W, W[0], 1.0, 1.0, 1.0, np.zeros((2, *W.shape), np.uint16))

    with cache.compiler_on():
        from elmbench.solver.loops import moves

        cache.load_checked(moves.fly, use)


class Judge:
    """The scorer of one search's generations of weight vectors, at one C."""

    def __init__(self, population: Population, C: float) -> None:
        from elmbench.solver.iteration import Iteration

        self._population, self._C = population, C
        T, labels = population.ridge.T, population.scored_labels
        self._iteration = Iteration(population.spectrum, T, labels, C, population.work)
        self._solved_any = False

    def hits(
        self, weights: Floats, wanted: Floats | None = None, until_perfect: bool = False
    ) -> Bools:
        """Mark, for each row of `weights`, the scored rows that its fit classifies rightly.

        A candidate whose Gmean is sure to be below `wanted` is given up early, with its doubtful
        rows counted as right. With `until_perfect`, the candidates after one that gets every row
        right may be left unsolved, with no row right.
        """
        wanted = np.zeros(len(weights)) if wanted is None else wanted
        population, generation = self._population, self._iteration.attempt(weights, wanted)
        hits, settled = generation.hits, generation.settled
        population.work["candidates"] += len(weights)
        if settled.all():
            return hits
        hits[~settled] = False
        # At a smaller scale too few candidates are left to repay an SVD. And with many classes
        # on few nodes, refining each column costs more than the QR factorisation that it saves.
        few_classes = min(population.ridge.H.shape) >= 6 * population.ridge.T.shape[1]
        large = (generation.scales > PLAIN_SCALE) & few_classes
        while len(waiting := (~settled).nonzero()[0]):
            perfect = hits.all(axis=1) & (wanted <= 1)
            if until_perfect and perfect[: waiting[0]].any():
                break
            rows = self._solve_next(weights, waiting, large, hits)
            settled[rows] = True
            population.work["direct"] += len(rows)
        return hits

    def _solve_next(self, weights: Floats, waiting: Ints, large: Bools, hits: Bools) -> Ints:
        """Fill in the hits of the first waiting candidate, and of any that go well with it."""
        if not large[waiting[0]]:
            hits[waiting[0]] = self._population.exact_hits(weights[waiting[0]], self._C)
            return waiting[:1]
        # At a large C, many searches end at their very first candidate.
        rows = waiting[large[waiting]][: self._large_c.batch_size if self._solved_any else 1]
        self._solved_any = True
        labels = self._population.scored_labels
        outputs = self._large_c.outputs(weights[rows])[:, : len(labels)]
        hits[rows] = decode(outputs) == labels
        for row in rows[margins(outputs).min(axis=1) < NEAR_TIE]:
            hits[row] = self._population.exact_hits(weights[row], self._C)
        return rows

    @cached_property
    def _large_c(self) -> LargeC:
        return LargeC(self._population.singular_basis, self._population.ridge.T, self._C)
