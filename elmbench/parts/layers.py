"""Defines the layers, which map rows to the columns of the hidden-layer matrix H.

They hold only arrays, numbers and other layers, so that they can be saved.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist

from elmbench.arrays import Floats, Ints
from elmbench.datasets.preparation import shared_quantiles
from elmbench.errors import unknown
from elmbench.saving import saved_as
from elmbench.solver import thin_svd

Layer = Callable[[Floats], Floats]
Activation = Literal["sigmoid", "tanh", "relu", "sine", "radial", "bump"]
Kernel = Literal["gaussian", "laplacian"]

JITTER = 1e-7  # keeps the kernel of equal centres positive definite

QUANTILES = np.linspace(0, 1, 65)
SAVED_SLACK = 1e-14
SHRINKAGE = 0.1  # of the mean variance, added in every direction before whitening


def _decay(exponents: Floats) -> Floats:
    """Compute exp(-x) in place. A cap keeps products clear of subnormals, which are slow."""
    np.minimum(exponents, 100.0 if exponents.dtype == np.float64 else 40.0, out=exponents)
    return np.exp(np.negative(exponents, out=exponents), out=exponents)


def _sigmoid(sums: Floats) -> Floats:
    # In place with np.exp: several times faster than scipy's expit, which is not vectorised.
    np.maximum(sums, -100.0, out=sums)
    np.negative(sums, out=sums)
    np.exp(sums, out=sums)
    sums += 1
    return np.reciprocal(sums, out=sums)


#: What a node makes of its weighted sum. Each may overwrite its argument.
ACTIVATIONS: dict[str, Layer] = {
    "sigmoid": _sigmoid,
    "tanh": lambda sums: np.tanh(sums, out=sums),
    "relu": lambda sums: np.maximum(sums, 0, out=sums),
    "sine": lambda sums: np.sin(sums, out=sums),
    "radial": lambda sums: _decay(sums * sums),
    "bump": lambda sums: 2 * _decay(sums * sums / 2),
}


@saved_as("layer")
@dataclass(frozen=True)
class HiddenLayer:
    """A layer whose nodes each apply the activation to a weighted sum, by a row of `weights`."""

    weights: Floats
    biases: Floats
    activation: str = "sigmoid"
    quick: bool = False  # whether the activation is taken in float32, which is 4 times faster

    def __post_init__(self) -> None:
        if self.activation not in ACTIVATIONS:
            raise ValueError(unknown("activation", self.activation, ACTIVATIONS))

    @classmethod
    def draw(
        cls,
        rng: np.random.Generator,
        n_inputs: int,
        n_nodes: int,
        *,
        fan_in: bool = False,
        lowest_bias: float = 0.0,
        activation: str = "sigmoid",
    ) -> "HiddenLayer":
        """Draw weights U[-1, 1], over √n_inputs if `fan_in`, and biases U[lowest_bias, 1]."""
        # Node by node, so that a layer is the start of any larger one from the same seed.
        draws = rng.random((n_nodes, n_inputs + 1))
        weights = 2 * draws[:, :-1] - 1
        if fan_in:
            weights /= np.sqrt(n_inputs)
        return cls(weights, lowest_bias + (1 - lowest_bias) * draws[:, -1], activation)

    @classmethod
    def through(
        cls,
        anchors: Floats,
        activation: Activation,
        scale: float,
        rng: np.random.Generator,
        most_inputs: int | None = None,
    ) -> "HiddenLayer":
        """Draw a node for each anchor, whose weighted sum is 0 at that anchor.

        A node uses all the inputs, or 1 to `most_inputs` of them if that is given.
        """
        weights = rng.standard_normal(anchors.shape)
        if most_inputs:
            used = rng.integers(1, most_inputs + 1, (len(anchors), 1))
            weights *= rng.permuted(np.arange(anchors.shape[1]) < used, axis=1)
        weights *= scale / np.linalg.norm(weights, axis=1, keepdims=True)
        return cls(weights, -np.vecdot(weights, anchors), activation)

    def __call__(self, X: Floats) -> Floats:
        """Give the nodes' outputs, with a row per sample and a column per node."""
        sums: Floats = X @ self.weights.T
        sums += self.biases
        return ACTIVATIONS[self.activation](sums.astype(np.float32) if self.quick else sums)


@saved_as("radial")
@dataclass(frozen=True)
class Radial:
    """A layer whose nodes each fall off with the distance from a centre."""

    centres: Floats
    kernel: Kernel
    gamma: float
    quick: bool = False  # whether squared distances come from a product, whose 0 is not exact

    @classmethod
    def around(cls, centres: Floats, kernel: Kernel, scale: float) -> "Radial":
        """Make nodes at these centres that give exp(-scale) at the centres' mean distance."""
        usual = float(_distances(centres, centres, kernel).mean()) or 1
        return cls(centres, kernel, scale / usual)

    def __call__(self, X: Floats) -> Floats:
        """Give the kernel between the rows and the centres."""
        if not (self.quick and self.kernel == "gaussian"):
            return _decay(self.gamma * _distances(X, self.centres, self.kernel))
        exponents = X @ (-2 * self.gamma * self.centres.T)
        exponents += self.gamma * np.vecdot(X, X)[:, None]
        exponents += self.gamma * np.vecdot(self.centres, self.centres)
        return _decay(exponents)

    def mixing(self) -> Floats:
        """Give M such that ridge on H·M is the Nyström approximation of kernel ridge."""
        identity = np.eye(len(self.centres))
        return np.asarray(
            solve_triangular(cholesky(self(self.centres) + JITTER * identity), identity)
        )


def _distances(X: Floats, centres: Floats, kernel: Kernel) -> Floats:
    return np.asarray(cdist(X, centres, "sqeuclidean" if kernel == "gaussian" else "cityblock"))


@saved_as("chain")
@dataclass(frozen=True)
class Chain:
    """A layer that applies its `steps` in turn. With none, it gives the inputs themselves."""

    steps: tuple[Layer, ...] = ()

    def __call__(self, X: Floats) -> Floats:
        for step in self.steps:
            X = step(X)
        return X


@saved_as("joined")
@dataclass(frozen=True)
class Joined:
    """A layer that gives the outputs of several layers side by side."""

    layers: tuple[Layer, ...]

    def __call__(self, X: Floats) -> Floats:
        return np.hstack([layer(X) for layer in self.layers])


@saved_as("chosen")
@dataclass(frozen=True)
class Chosen:
    """A layer that keeps only some of the columns."""

    columns: Ints

    def __call__(self, X: Floats) -> Floats:
        return X[:, self.columns]


@saved_as("shrunk")
@dataclass(frozen=True)
class Shrunk:
    """A layer that divides by the root of its width, so that one range of C suits any width."""

    def __call__(self, X: Floats) -> Floats:
        return np.asarray(X / np.sqrt(X.shape[1], dtype=np.float64))


@saved_as("unit-rows")
@dataclass(frozen=True)
class UnitRows:
    """A layer that scales each row to length 1. A row of zeros stays as it is."""

    def __call__(self, X: Floats) -> Floats:
        lengths = np.linalg.norm(X, axis=1, keepdims=True)
        return np.asarray(X / np.where(lengths > 0, lengths, 1))


@saved_as("standardised")
@dataclass(frozen=True)
class Standardised:
    """A layer that gives each input mean 0 and variance 1. A constant one becomes 0."""

    centre: Floats
    factor: Floats

    @classmethod
    def fit(cls, X: Floats) -> "Standardised":
        """Learn the means and deviations."""
        spread = X.std(axis=0)
        return cls(X.mean(axis=0), 1 / np.where(spread > 1e-12, spread, np.inf))

    def __call__(self, X: Floats) -> Floats:
        """Standardise these rows."""
        return (X - self.centre) * self.factor


@saved_as("ranked")
@dataclass(frozen=True)
class Ranked:
    """A layer that gives each input's rank among the training rows, which tames long tails."""

    knots: Floats  # (input, quantile)
    slack: float = 0.0  # within which a value ties with a knot, as it must on another processor

    @classmethod
    def fit(cls, X: Floats, anonymous: bool = False) -> "Ranked":
        """Learn the quantiles. If `anonymous`, none is the value of a single row."""
        if anonymous:
            return cls(shared_quantiles(X, QUANTILES).T, SAVED_SLACK)
        return cls(np.quantile(X, QUANTILES, axis=0).T)

    def __call__(self, X: Floats) -> Floats:
        """Give centred ranks, with variance 1 where no values tie."""
        levels = np.linspace(-np.sqrt(3), np.sqrt(3), self.knots.shape[1])
        # Read upward and downward, so that tied values get the middle of their ranks.
        columns = [
            np.interp(values + self.slack, knots, levels)
            - np.interp(self.slack - values, -knots[::-1], levels)
            for values, knots in zip(X.T, self.knots, strict=True)
        ]
        return np.asarray(np.column_stack(columns) / 2)


@saved_as("whitened")
@dataclass(frozen=True)
class Whitened:
    """A layer that standardises and mostly decorrelates the inputs, to a mean variance of 1."""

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
        """Whiten these rows, without rotating the axes."""
        Z = self.standardised(X)
        return self.base * Z + (Z @ self.directions.T * self.gains) @ self.directions
