"""The kinds of hidden layer. Rows of H have about unit length, so one range of C suits all."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist

from elmbench.arrays import Floats
from elmbench.solver.activations import ACTIVATIONS, decay

JITTER = 1e-7  # keeps the kernel of equal centres positive definite

Activation = Literal["tanh", "bump"]
Kernel = Literal["gaussian", "laplacian"]


@dataclass(frozen=True)
class Inputs:
    """No nodes: the inputs themselves, for a linear member."""

    def __call__(self, Z: Floats) -> Floats:
        """H."""
        return np.asarray(Z / np.sqrt(Z.shape[1]))


@dataclass(frozen=True)
class Projections:
    """Nodes that each look along one random direction, through a point among the rows."""

    weights: Floats
    biases: Floats
    activation: Activation

    @classmethod
    def draw(
        cls,
        anchors: Floats,
        activation: Activation,
        scale: float,
        rng: np.random.Generator,
        most_inputs: int | None = None,
    ) -> "Projections":
        """A node for each anchor, on all inputs or on 1 to `most_inputs` of them."""
        weights = rng.standard_normal(anchors.shape)
        if most_inputs:
            used = rng.integers(1, most_inputs + 1, (len(anchors), 1))
            weights *= rng.permuted(np.arange(anchors.shape[1]) < used, axis=1)
        weights *= scale / np.linalg.norm(weights, axis=1, keepdims=True)
        return cls(weights, -np.vecdot(weights, anchors), activation)

    def __call__(self, Z: Floats) -> Floats:
        """H."""
        sums = Z @ self.weights.T + self.biases
        return np.asarray(ACTIVATIONS[self.activation](sums) / np.sqrt(len(self.biases)))


@dataclass(frozen=True)
class Radial:
    """Nodes that fall off with the distance from a point among the rows."""

    centres: Floats
    kernel: Kernel
    gamma: float

    @classmethod
    def around(cls, centres: Floats, kernel: Kernel, scale: float) -> "Radial":
        """At the centres' mean distance a node gives exp(-scale)."""
        return cls(
            centres, kernel, scale / (float(_distances(centres, centres, kernel).mean()) or 1)
        )

    def __call__(self, Z: Floats) -> Floats:
        """The kernel between the rows and the centres."""
        return decay(self.gamma * _distances(Z, self.centres, self.kernel))

    def mixing(self) -> Floats:
        """M such that ridge on H·M is the Nyström approximation of kernel ridge."""
        identity = np.eye(len(self.centres))
        return np.asarray(
            solve_triangular(cholesky(self(self.centres) + JITTER * identity), identity)
        )


def _distances(Z: Floats, centres: Floats, kernel: Kernel) -> Floats:
    return np.asarray(cdist(Z, centres, "sqeuclidean" if kernel == "gaussian" else "cityblock"))


Layer = Inputs | Projections | Radial
