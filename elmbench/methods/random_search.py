"""Random search for WELM's weights: the control that shows what DE's evolution adds."""

import numpy as np

from elmbench.arrays import Floats
from elmbench.methods.de_welm import DEWELM
from elmbench.methods.search import SearchProblem, WeightSearch


class RandomSearch(WeightSearch):
    """Weighted ELM with the best of as many uniform weight vectors as DE-WELM tries."""

    grid = DEWELM.grid
    fit_grid = DEWELM.fit_grid

    def search(self, problem: SearchProblem, rng: np.random.Generator) -> Floats:
        """DE's first population and its rule for ties, but every later vector is drawn afresh."""
        W = problem.first_population(self.population, rng)
        errors = problem.errors(W)
        best, best_error = W[errors.argmin()], errors.min()
        for _ in range(self.iterations):
            W = rng.random(W.shape, dtype=np.float32)
            errors = problem.errors(W, ceilings=best_error)
            if errors.min() <= best_error:
                best, best_error = W[errors.argmin()], errors.min()
        return np.asarray(best)
