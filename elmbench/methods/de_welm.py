"""Defines DE-WELM (Algorithm 1 of Ri et al. 2018) and a random search.

The random search is the control that shows what evolution adds.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from elmbench.arrays import Bools, Floats, Ints
from elmbench.methods.base import Share
from elmbench.methods.search import SearchProblem, WeightSearch

Bounds = Literal["clip", "min-max"]


class DEWELM(WeightSearch):
    """Weighted ELM with weights found by differential evolution."""

    F: Annotated[float, Field(gt=0, le=1e3)] = 1.0
    CR: Share = 0.8
    bounds: Bounds = "clip"

    traces_convergence = True

    #: Eq. 18.
    grid: ClassVar[Mapping[str, Sequence[Any]]] = {
        "C": [2.0**power for power in range(-6, 7, 2)],
        "l": list(range(10, 911, 100)),
    }

    fit_grid = WeightSearch.fit_grid

    def search(self, problem: SearchProblem, rng: np.random.Generator) -> Floats:
        """Evolve the weights by Algorithm 1, from step 2.

        Step 1, scaling and drawing the validation half Ω_vd, is common to all searches.
        """
        from elmbench.solver.loops.moves import mutate_and_cross

        # Initial stage
        W = problem.first_population(self.population, rng)
        errors = problem.errors(W)
        best, best_error = W[errors.argmin()].copy(), errors.min()
        # Update stage
        for left in reversed(range(self.iterations)):
            partners, taken = draw_partners(len(W), rng), draw_crossover(W.shape, self.CR, rng)
            U = renormalise(mutate_and_cross(W, best, *partners, self.F, taken), self.bounds)
            # In the last generation, only a new best of all matters.
            trial_errors = problem.errors(U, ceilings=errors if left else best_error)
            select(W, errors, U, trial_errors)
            if trial_errors.min() <= best_error:
                best, best_error = U[trial_errors.argmin()].copy(), trial_errors.min()
        return np.asarray(best)


def draw_partners(size: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Draw r1 and r2 of Eq. 13: for each i, two indices that differ from it and each other."""
    first, second = rng.integers(1, size, size), rng.integers(1, size - 1, size)
    second += second >= first
    return (np.arange(size) + first) % size, (np.arange(size) + second) % size


def draw_crossover(shape: tuple[int, ...], CR: float, rng: np.random.Generator) -> Bools:
    """Mark where Eq. 14 takes the mutant's entry: with probability CR, and always at j_rand."""
    # Sixteen random bits an entry are four times faster than a float each.
    size, n = shape
    draws = rng.bit_generator.random_raw(size * n // 4 + 1).view(np.uint16)
    taken = draws[: size * n].reshape(shape) < round(CR * 2**16)
    taken[np.arange(size), rng.integers(n, size=size)] = True
    return np.asarray(taken)


def renormalise(U: Floats, bounds: Bounds) -> Floats:
    """Bring trial vectors back into [0, 1]. A vector already inside is left as it is."""
    if bounds == "min-max":
        low, high = U.min(axis=1, keepdims=True), U.max(axis=1, keepdims=True)
        stretch = ((low < 0) | (high > 1)) & (high > low)
        U = (U - low * stretch) / np.where(stretch, high - low, 1)
    return U.clip(0, 1)


def select(W: Floats, errors: Floats, U: Floats, trial_errors: Floats) -> None:
    """Replace each target by its trial vector unless that is worse (Eq. 16), in place."""
    winners = trial_errors <= errors
    W[winners], errors[winners] = U[winners], trial_errors[winners]


class RandomSearch(WeightSearch):
    """Weighted ELM with the best of as many uniform weight vectors as DE-WELM tries."""

    grid = DEWELM.grid
    fit_grid = DEWELM.fit_grid

    def search(self, problem: SearchProblem, rng: np.random.Generator) -> Floats:
        """Give the best of DE's first population and of fresh uniform vectors after it.

        Ties are settled as in DE.
        """
        W = problem.first_population(self.population, rng)
        errors = problem.errors(W)
        best, best_error = W[errors.argmin()], errors.min()
        for _ in range(self.iterations):
            W = rng.random(W.shape, dtype=np.float32)
            errors = problem.errors(W, ceilings=best_error)
            if errors.min() <= best_error:
                best, best_error = W[errors.argmin()], errors.min()
        return np.asarray(best)
