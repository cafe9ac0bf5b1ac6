"""Defines weighted ELM with a Gaussian kernel (Zong et al. 2013)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from elmbench.arrays import Floats
from elmbench.methods import slots
from elmbench.methods.base import FLOPS, Method, Outcome, Positive, Shape, in_groups
from elmbench.methods.layered import FULL_GRID, TradeOff
from elmbench.parts.layers import Radial
from elmbench.parts.network import Network
from elmbench.parts.training import HeldOut, TrainingSet
from elmbench.parts.weights import BY_CLASS_ALONE, WEIGHTINGS, checked_weights
from elmbench.solver import decode
from elmbench.solver.kernel_ridge import KernelRidge


class KernelWELM(Method):
    """Weighted ELM with the kernel exp(-gamma·‖x - z‖²) in place of random nodes."""

    C: TradeOff
    gamma: Positive
    weighting: str | None = "w1"

    slot_functions: ClassVar[Mapping[str, Mapping[str | None, Callable[..., Any]]]] = {
        "weighting": WEIGHTINGS
    }
    grid: ClassVar[Mapping[str, Sequence[Any]]] = {
        "C": FULL_GRID["C"],
        "gamma": [2.0**power for power in range(-10, 7, 2)],
    }
    fit_grid: ClassVar[Mapping[str, list[Any]]] = {
        "C": [2.0**power for power in range(0, 17, 2)],
        "gamma": [2.0**-5, 2.0**-2, 2.0],
    }
    shared = ("C",)
    divisible = False

    def _posed(self, train: TrainingSet) -> tuple[Radial, KernelRidge]:
        """Build a layer with a node on every training row, and the ridge problem for any C."""
        layer = Radial(train.X, "gaussian", self.gamma)
        weights = checked_weights(slots.call(self, "weighting", train), train)
        return layer, KernelRidge(layer(train.X), train.targets, weights)

    def fit(self, train: TrainingSet) -> Network:
        """Solve the kernel ridge problem. Nothing is random, so the seed has no effect."""
        layer, ridge = self._posed(train)
        return Network(layer, ridge.alphas([self.C])[:, 0])

    def fit_with_held_out(self, train: TrainingSet) -> tuple[Network, HeldOut | None]:
        """Fit, and give leave-one-out scores too.

        There are none if they would leak across a group or through a weight.
        """
        if train.grouping or slots.function_in(self, "weighting") not in BY_CLASS_ALONE:
            return self.fit(train), None
        layer, ridge = self._posed(train)
        held_out = HeldOut(np.arange(len(train.y)), ridge.left_out(self.C))
        return Network(layer, ridge.alphas([self.C])[:, 0]), held_out

    def keeps_rows(self) -> bool:
        """Say that the model holds training rows, as the centres of its nodes."""
        return True

    @classmethod
    def evaluate(
        cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats
    ) -> Iterator[Outcome]:
        """Solve for all the C of one gamma together, unless the weights depend on C."""

        def solved(own: Sequence[Self]) -> Iterator[Outcome]:
            layer, ridge = own[0]._posed(train)
            outputs = np.tensordot(layer(X_test), ridge.alphas([cell.C for cell in own]), axes=1)
            return (Outcome(decode(scores), scores=scores) for scores in outputs.transpose(1, 0, 2))

        takes_C = "C" in slots.arguments_of(slots.function_in(cells[0], "weighting"), "weighting")
        return in_groups(cells, lambda cell: takes_C and cell.C, solved)

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the time of the kernel matrix and its decomposition."""
        kernel = (shape.rows + shape.test_rows) * shape.rows * (10 * shape.inputs + 200)
        return (kernel + 4 * shape.rows**3 + 3e7) / FLOPS

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the memory of four n x n matrices, and of the test rows' kernel."""
        return 8.0 * shape.rows * 4 * (shape.rows + shape.test_rows + len(cells) * shape.outputs)
