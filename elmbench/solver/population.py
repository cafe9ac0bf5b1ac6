"""Eq. 7 for many weight vectors at once, when only right or wrong matters.

All candidates share H, so a step of conjugate gradients is two float32 matrix products for the
whole population. A small residual proves nothing about labels. A candidate is therefore settled
only when every scored row's margin exceeds that row's estimated error; the rest are solved
directly in float64.
"""

from collections import Counter
from collections.abc import Callable
from functools import cached_property

import numpy as np

from elmbench.arrays import Bools, Floats, Ints
from elmbench.solver.conjugate import Batch
from elmbench.solver.factor import CHOLESKY_LIMIT
from elmbench.solver.ridge import Ridge
from elmbench.solver.spectrum import Spectrum
from elmbench.solver.targets import decode, encode

#: Given the rows that some candidates may still get right, and those candidates' indices,
#: says which of them are of no further interest.
Hopeless = Callable[[Bools, Ints], Bools]

CUTS = (2e-3, 1e-6)  # a coarse pass settles most candidates, and a fine one nearly all the rest
MAX_STEPS = 60
SMALLEST_CONDITION = 1e-8  # below this, float32 products of the outputs underflow
CHEAP_STEP = 100_000  # flops below which a step costs less than a look at the margins
BATCH_FLOATS = 2**24  # caps each array of a batch at 64 MB


class Population:
    """One H, whose first `n_scored` rows judge the weight vectors."""

    def __init__(self, H: Floats, y: Ints, n_classes: int, n_scored: int) -> None:
        self.ridge = Ridge(H, encode(y, n_classes))
        self.scored_labels = y[:n_scored]
        self.work: Counter[str] = Counter()  # "candidates", "direct" solves and GEMM "flops"

    @cached_property
    def spectrum(self) -> Spectrum:
        """The decomposition that serves every C."""
        return Spectrum(self.ridge, len(self.scored_labels))

    def prepare(self) -> None:
        """Decompose H now, so that the first search is not charged for it."""
        _ = self.spectrum

    def at(self, C: float) -> "Judge":
        """A fresh judge, so that no search depends on the ones before it."""
        return Judge(self, C)

    def exact_hits(self, weights: Floats, C: float) -> Bools:
        """Which scored rows one weight vector gets right, by a direct float64 solve."""
        outputs = self.ridge.H[: len(self.scored_labels)] @ self.ridge.solve(weights, C)
        return np.asarray(decode(outputs) == self.scored_labels)


class Judge:
    """Scores one search's generations at one C, each starting from the last one's mean fit."""

    def __init__(self, population: Population, C: float) -> None:
        self._population, self._C = population, C
        self._targets = np.ascontiguousarray(population.ridge.T.T, dtype=np.float32)
        self._shape = (len(self._targets), min(population.ridge.H.shape))
        self._start: Floats = np.zeros((1, *self._shape), np.float32)

    def hits(self, weights: Floats, hopeless: Hopeless | None = None) -> Bools:
        """For each row of `weights`, which scored rows its fit classifies rightly.

        A candidate that `hopeless` gives up keeps its doubtful rows counted as right.
        """
        population = self._population
        hits = np.empty((len(weights), len(population.scored_labels)), dtype=bool)
        means = weights.mean(axis=1).astype(np.float64)
        condition = self._C * means * population.spectrum.energies[0]
        pending = (condition >= SMALLEST_CONDITION) & (condition <= CHOLESKY_LIMIT)
        settled = np.zeros(len(weights), dtype=bool)
        solutions = np.zeros((len(weights), *self._shape), np.float32)
        most = max(1, BATCH_FLOATS // self._targets.size)
        for cut in CUTS:
            waiting = np.flatnonzero(pending & ~settled)
            for first in range(0, len(waiting), most):
                rows = waiting[first : first + most]
                a = np.multiply(weights[rows], self._C, dtype=np.float32)
                start = self._start if cut == CUTS[0] else solutions[rows]
                batch = Batch(population.spectrum, a, self._targets, start, cut)
                self._settle(batch, rows, hopeless, hits, settled, solutions)
                population.work["flops"] += batch.flops
        if settled.any():
            self._start = solutions[settled].mean(axis=0, keepdims=True)
        direct = np.flatnonzero(~settled)
        for candidate in direct:
            hits[candidate] = population.exact_hits(weights[candidate], self._C)
        population.work["candidates"] += len(weights)
        population.work["direct"] += len(direct)
        return hits

    def _settle(
        self,
        batch: Batch,
        rows: Ints,
        hopeless: Hopeless | None,
        hits: Bools,
        settled: Bools,
        solutions: Floats,
    ) -> None:
        """Iterate until each candidate is settled or stuck, filling in the last three arrays."""
        stride = 2 if batch.step_flops < CHEAP_STEP else 1
        for steps in range(stride, MAX_STEPS + 1, stride):
            for _ in range(stride):
                batch.step()
            margins, error = self._margins(batch.outputs), batch.error()
            possible = ~(margins < -error)
            doubtful = possible & ~(margins > error)  # written so that a NaN is in doubt
            done = ~doubtful.any(axis=1)
            if hopeless is not None:
                done |= hopeless(possible, rows)
            improvable = (doubtful & (error > 1.5 * batch.floor)).any(axis=1)
            going_on = improvable & ~done & (steps + stride <= MAX_STEPS)
            if not going_on.all():
                hits[rows], settled[rows] = possible, done
                solutions[rows, :, : batch.x.shape[2]] = batch.x
                if not going_on.any():
                    return
                batch.keep(going_on)
                rows = rows[going_on]

    def _margins(self, outputs: Floats) -> Floats:
        """How far each scored output may move before right turns wrong; negative if wrong."""
        labels = self._population.scored_labels
        signs = self._targets[:, : len(labels)]
        if len(signs) == 1:
            return np.asarray(outputs[:, 0] * signs[0])
        own = outputs[:, labels, np.arange(len(labels))]
        rival = np.where(signs > 0, -np.inf, outputs).max(axis=1)
        return np.asarray((own - rival) / 2)
