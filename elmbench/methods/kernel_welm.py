"""Weighted ELM with a Gaussian kernel (Zong et al. 2013)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from elmbench.arrays import Floats, Ints
from elmbench.methods.base import FLOPS, HeldOut, Method, Outcome, Shape, TrainingSet
from elmbench.methods.layered import FULL_GRID
from elmbench.methods.weighting import Scheme, class_weights
from elmbench.solver import decode, encode
from elmbench.solver.kernel_ridge import KernelRidge, gaussian_kernel


@dataclass(frozen=True)
class KernelNetwork:
    """A node on every training row."""

    rows: Floats
    alpha: Floats
    gamma: float

    def scores(self, X: Floats) -> Floats:
        """A column per class, or the second class's alone if there are two."""
        return gaussian_kernel(X, self.rows, self.gamma) @ self.alpha

    def predict(self, X: Floats) -> Ints:
        """The class with the largest score."""
        return decode(self.scores(X))


class KernelWELM(Method):
    """Weighted ELM with the kernel exp(-gamma·‖x - z‖²) in place of random nodes."""

    C: Annotated[float, Field(ge=1e-30, le=1e30)]
    gamma: Annotated[float, Field(gt=0)]
    weighting: Scheme = "w1"

    grid: ClassVar[Mapping[str, Sequence[Any]]] = {
        "C": FULL_GRID["C"],
        "gamma": [2.0**power for power in range(-10, 7, 2)],
    }
    fit_grid: ClassVar[Mapping[str, list[Any]]] = {
        "C": [2.0**power for power in range(0, 17, 2)],
        "gamma": [2.0**-5, 2.0**-2, 2.0],
    }
    keeps_rows = True
    shared = ("C",)
    divisible = False

    def _ridge(self, train: TrainingSet) -> KernelRidge:
        K, targets = gaussian_kernel(train.X, train.X, self.gamma), encode(train.y, train.n_classes)
        return KernelRidge(K, targets, class_weights(train.y, self.weighting))

    def fit(self, train: TrainingSet) -> KernelNetwork:
        """Nothing is random, so every seed gives the same."""
        return self._network(train, self._ridge(train))

    def fit_with_held_out(self, train: TrainingSet) -> tuple[KernelNetwork, HeldOut | None]:
        """With leave-one-out scores, unless they would leak across a group."""
        ridge = self._ridge(train)
        held_out = (
            None if train.grouping else HeldOut(np.arange(len(train.y)), ridge.left_out(self.C))
        )
        return self._network(train, ridge), held_out

    def _network(self, train: TrainingSet, ridge: KernelRidge) -> KernelNetwork:
        return KernelNetwork(train.X, ridge.alphas([self.C])[:, 0], self.gamma)

    @classmethod
    def evaluate(
        cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats
    ) -> Iterator[Outcome]:
        """All the C of one gamma."""
        alphas = cells[0]._ridge(train).alphas([cell.C for cell in cells])
        outputs = np.tensordot(gaussian_kernel(X_test, train.X, cells[0].gamma), alphas, axes=1)
        for scores in outputs.transpose(1, 0, 2):
            yield Outcome(decode(scores), scores=scores)

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Self], shape: Shape) -> float:
        """The kernel and its decomposition."""
        kernel = (shape.rows + shape.test_rows) * shape.rows * (10 * shape.inputs + 200)
        return (kernel + 4 * shape.rows**3 + 3e7) / FLOPS

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Four matrices of n x n, and the test rows' kernel."""
        return 8.0 * shape.rows * 4 * (shape.rows + shape.test_rows + len(cells) * shape.outputs)
