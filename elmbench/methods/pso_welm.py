"""Defines PSO-WELM, the particle-swarm baseline of Ri et al. (2018)."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from elmbench.arrays import Floats, Ints
from elmbench.methods.base import Share
from elmbench.methods.search import SearchProblem, WeightSearch

Acceleration = Annotated[float, Field(ge=0, le=1e3)]


class PSOWELM(WeightSearch):
    """Weighted ELM with weights found by particle swarm optimisation."""

    iterations: Annotated[int, Field(ge=0)] = 50
    c1: Acceleration = 2.0
    c2: Acceleration = 2.0
    inertia_start: Share = 0.9
    inertia_end: Share = 0.4

    fit_grid: ClassVar[Mapping[str, list[Any]]] = {"C": [1.0, 2.0**6], "l": [30, 110]}

    def search(self, problem: SearchProblem, rng: np.random.Generator) -> Floats:
        """Give the best weights that the swarm finds.

        A best position changes only on strict improvement, after the whole swarm has moved.
        """
        from elmbench.solver.loops.moves import fly

        problem.until_zero = True
        x = problem.first_population(self.population, rng)
        v = 0.1 * x
        personal, personal_errors = x.copy(), problem.errors(x)
        best, best_error = x[personal_errors.argmin()].copy(), personal_errors.min()
        for iteration in range(1, self.iterations + 1):
            if best_error == 0:
                # Nothing can improve on it, but Eq. 19 counts the skipped generations too.
                problem.fits += self.population * (self.iterations + 1 - iteration)
                break
            u = _uniform((2, *x.shape), rng)
            fly(x, v, personal, best, self.inertia(iteration), self.c1, self.c2, u)
            # In the last generation, only a new best of all matters.
            to_beat = personal_errors if iteration < self.iterations else best_error
            errors = problem.errors(x, ceilings=to_beat - 1e-10)
            better = errors < personal_errors
            personal[better], personal_errors[better] = x[better], errors[better]
            if errors.min() < best_error:
                best, best_error = x[errors.argmin()].copy(), errors.min()
        return np.asarray(best)

    def inertia(self, iteration: int) -> float:
        """Give the inertia ω, which falls linearly and reaches its end at the last iteration."""
        fall = self.inertia_start - self.inertia_end
        return self.inertia_start - fall * iteration / self.iterations


def _uniform(shape: tuple[int, ...], rng: np.random.Generator) -> Ints:
    """Draw uniform integers below 2^16, which is much faster than rng.random, and fine enough."""
    size = math.prod(shape)
    return rng.bit_generator.random_raw(size // 4 + 1).view(np.uint16)[:size].reshape(shape)
