"""Points near training rows to place nodes on, so that a model does not give its rows away."""

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.methods.auto_welm.inputs import Standardised
from elmbench.seeds import Seeds

MIXED = 5  # a row and its four nearest
MOST_INPUTS = 256  # by which nearness is judged


class Mixtures:
    """Random convex combinations of a row and its nearest different rows.

    Those may be of any class. Mixing within a class would tell a node the label of a row that is
    later held out, which with many inputs inflates the held-out scores and so the threshold.
    """

    def __init__(self, X: Floats, seeds: Seeds) -> None:
        from sklearn.neighbors import NearestNeighbors  # here, so that `predict` starts quickly

        some = X[:, seeds.rng("mixtures").permutation(X.shape[1])[:MOST_INPUTS]]
        Z, firsts, self._places = np.unique(
            Standardised.fit(some)(some), axis=0, return_index=True, return_inverse=True
        )
        # On a grid of values many rows are equally near, and rounding must not pick among them.
        Z += 1e-4 * seeds.rng("ties").standard_normal(Z.shape)
        finder = NearestNeighbors(n_neighbors=min(MIXED, len(Z)), algorithm="brute").fit(Z)
        self._X, self._neighbours = X, np.sort(firsts[finder.kneighbors(Z)[1]], axis=1)

    def near(self, rows: Ints, rng: np.random.Generator) -> Floats:
        """One for each of the rows."""
        neighbours = self._neighbours[self._places.ravel()[rows]]
        shares = rng.dirichlet(np.ones(neighbours.shape[1]), len(rows))
        return np.asarray(np.einsum("rk,rki->ri", shares, self._X[neighbours]))
