"""A new weight search: one weight for each class, rather than one for each row."""

import numpy as np

from elmbench.arrays import Floats
from elmbench.methods import SearchProblem, WeightSearch


class ClassSearch(WeightSearch):
    """Hill climbing on the logarithms of the class weights, starting from balanced classes."""

    step: float = 0.5  # a field is a parameter that a config can set or put on a grid

    def search(self, problem: SearchProblem, rng: np.random.Generator) -> Floats:
        def row_weights(logs: Floats) -> Floats:
            return np.exp(logs - logs.max(axis=-1, keepdims=True))[..., problem.y]

        best = -np.log(np.bincount(problem.y))
        best_error = np.inf
        for _ in range(self.iterations + 1):
            candidates = best + self.step * rng.normal(size=(self.population, len(best)))
            # All are solved at once. Those sure to be worse than the ceiling are dropped early.
            errors = problem.errors(row_weights(candidates), ceilings=best_error)
            if errors.min() < best_error:
                best, best_error = candidates[errors.argmin()], errors.min()
        return row_weights(best)
