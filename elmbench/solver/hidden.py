"""The random sigmoid layer."""

from dataclasses import dataclass

import numpy as np

from elmbench.arrays import Floats


@dataclass(frozen=True)
class HiddenLayer:
    """Sigmoid nodes, one a row of `weights`."""

    weights: Floats
    biases: Floats

    @classmethod
    def draw(
        cls,
        rng: np.random.Generator,
        n_inputs: int,
        n_nodes: int,
        *,
        fan_in: bool = False,
        lowest_bias: float = 0.0,
    ) -> "HiddenLayer":
        """Weights U[-1, 1], divided by √n_inputs if `fan_in`; biases U[lowest_bias, 1]."""
        # Node by node, so that a layer is the start of any larger one from the same seed.
        draws = rng.random((n_nodes, n_inputs + 1))
        weights = 2 * draws[:, :-1] - 1
        if fan_in:
            weights /= np.sqrt(n_inputs)
        return cls(weights, lowest_bias + (1 - lowest_bias) * draws[:, -1])

    def __call__(self, X: Floats) -> Floats:
        """H, a row per sample and a column per node."""
        # In place with np.exp: several times faster than scipy's expit, which is not vectorised.
        H: Floats = X @ -self.weights.T
        H -= self.biases
        # The cap keeps products of saturated outputs clear of subnormal numbers, which are slow.
        np.minimum(H, 100.0, out=H)
        np.exp(H, out=H)
        H += 1
        np.reciprocal(H, out=H)
        return H
