"""Encodes a category of many levels by the rate of each class among the rows of each level."""

from dataclasses import dataclass

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.saving import saved_as

PRIOR_ROWS = 20.0  # at the overall rates, added to every level
ROUNDING = 1e-12  # a level's value is a logarithm, whose last digit depends on the processor


@saved_as("level-rates")
@dataclass(frozen=True)
class LevelRates:
    """A layer that gives the `kept` inputs, and then the class rates of some columns' levels."""

    kept: Ints
    columns: Ints
    levels: tuple[Floats, ...]  # of each column, the values that stand for its levels, rising
    rates: tuple[Floats, ...]  # of each column, (level, class), and a last row for any other value

    @classmethod
    def fit(cls, X: Floats, targets: Floats, kept: Ints, columns: Ints) -> "LevelRates":
        """Learn each level's class rates from `targets` of 0 or 1.

        The rates would leak the classes of these rows, so only other rows may be given them.
        """
        overall, levels, rates = targets.mean(axis=0), [], []
        for values in X.T[columns]:
            distinct, places, sizes = np.unique(values, return_inverse=True, return_counts=True)
            hits = np.column_stack([np.bincount(places, target) for target in targets.T])
            shrunk = (hits + PRIOR_ROWS * overall) / (sizes[:, None] + PRIOR_ROWS)
            levels.append(distinct)
            rates.append(np.vstack([shrunk, overall]) - overall)
        return cls(kept, columns, tuple(levels), tuple(rates))

    def __call__(self, X: Floats) -> Floats:
        parts = [X[:, self.kept]]
        for values, levels, rates in zip(X.T[self.columns], self.levels, self.rates, strict=True):
            places = levels.searchsorted(values - ROUNDING).clip(max=len(levels) - 1)
            parts.append(rates[np.where(np.abs(levels[places] - values) <= ROUNDING, places, -1)])
        return np.hstack(parts)

    def unseen(self, X: Floats, targets: Floats, known: Ints, parts: Ints) -> Floats:
        """Give the layer's outputs, with rates learnt from `known` rows of the other `parts`."""

        def learnt_from(rows: Ints) -> "LevelRates":
            return LevelRates.fit(X[rows], targets[rows], self.kept, self.columns)

        found = learnt_from(known)(X)
        for part in np.unique(parts[known]):
            inside, others = known[parts[known] == part], known[parts[known] != part]
            found[inside, len(self.kept) :] = 0
            if len(others):
                found[inside] = learnt_from(others)(X[inside])
        return found
