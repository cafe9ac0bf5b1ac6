"""Layers that learn to rescale the inputs, for nodes to be drawn on."""

from dataclasses import dataclass

import numpy as np

from elmbench.arrays import Floats
from elmbench.datasets.anonymity import shared_quantiles
from elmbench.solver import thin_svd

QUANTILES = np.linspace(0, 1, 65)
SAVED_SLACK = 1e-14
SHRINKAGE = 0.1  # of the mean variance, added in every direction before whitening


@dataclass(frozen=True)
class Standardised:
    """Each input with mean 0 and variance 1; a constant one becomes 0."""

    centre: Floats
    factor: Floats

    @classmethod
    def fit(cls, X: Floats) -> "Standardised":
        """Learn the means and deviations."""
        spread = X.std(axis=0)
        return cls(X.mean(axis=0), 1 / np.where(spread > 1e-12, spread, np.inf))

    def __call__(self, X: Floats) -> Floats:
        """The view of these rows."""
        return (X - self.centre) * self.factor


@dataclass(frozen=True)
class Ranked:
    """Each input as its rank among the training rows, which tames long tails."""

    knots: Floats  # (input, quantile)
    slack: float = 0.0  # within which a value ties with a knot, as it must on another processor

    @classmethod
    def fit(cls, X: Floats, anonymous: bool = False) -> "Ranked":
        """Learn the quantiles. If `anonymous`, none is the value of a single row."""
        if anonymous:
            return cls(shared_quantiles(X, QUANTILES).T, SAVED_SLACK)
        return cls(np.quantile(X, QUANTILES, axis=0).T)

    def __call__(self, X: Floats) -> Floats:
        """Centred ranks, with variance 1 where no values tie."""
        levels = np.linspace(-np.sqrt(3), np.sqrt(3), self.knots.shape[1])
        # Read upward and downward, so that tied values get the middle of their ranks.
        columns = [
            np.interp(values + self.slack, knots, levels)
            - np.interp(self.slack - values, -knots[::-1], levels)
            for values, knots in zip(X.T, self.knots, strict=True)
        ]
        return np.asarray(np.column_stack(columns) / 2)


@dataclass(frozen=True)
class Whitened:
    """Standardised inputs with their correlations mostly removed, and a mean variance of 1."""

    standardised: Standardised
    directions: Floats  # at most one a training row, so thousands of inputs cost little
    gains: Floats  # of each direction, beyond `base`
    base: float

    @classmethod
    def fit(cls, X: Floats) -> "Whitened":
        """Learn the principal directions and their variances."""
        standardised = Standardised.fit(X)
        _, s, directions = thin_svd(standardised(X))
        variances = s * s / len(X)
        if not variances.any():
            return cls(standardised, directions, variances, 0.0)
        floor = SHRINKAGE * variances.sum() / X.shape[1]
        unit = np.sqrt(X.shape[1] / (variances / (variances + floor)).sum())
        base = float(unit / np.sqrt(floor))
        return cls(standardised, directions, unit / np.sqrt(variances + floor) - base, base)

    def __call__(self, X: Floats) -> Floats:
        """The view of these rows. The axes are not rotated."""
        Z = self.standardised(X)
        return self.base * Z + (Z @ self.directions.T * self.gains) @ self.directions
