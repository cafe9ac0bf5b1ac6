"""Defines the cost-sensitive SVM baseline of Liu et al. (2016)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.methods.base import Method, Positive
from elmbench.methods.costs import costs_of
from elmbench.parts.ensembles import tally
from elmbench.parts.training import TrainingSet
from elmbench.saving import saved_as

if TYPE_CHECKING:
    from sklearn.svm import SVC


@saved_as("kernel-machine")
@dataclass(frozen=True)
class KernelMachine:
    """A fitted one-against-one SVM as plain arrays, with a column for each pair of classes."""

    vectors: Floats
    coefficients: Floats
    intercepts: Floats
    gamma: float
    pairs: Ints

    @classmethod
    def of(cls, svc: "SVC") -> "KernelMachine":
        """Convert a fitted SVC, by unpacking libsvm's layout of the coefficients."""
        pairs = np.array(list(combinations(range(len(svc.classes_)), 2)))
        owner = np.repeat(np.arange(len(svc.classes_)), svc.n_support_)
        columns = [
            svc.dual_coef_[b - 1] * (owner == a) + svc.dual_coef_[a] * (owner == b)
            for a, b in pairs
        ]
        sign = -1 if len(pairs) == 1 else 1  # scikit-learn flips the two-class case
        coefficients = sign * np.column_stack(columns)
        return cls(svc.support_vectors_, coefficients, sign * svc.intercept_, svc.gamma, pairs)

    def predict(self, X: Floats) -> Ints:
        """Give each row the class that wins the most pairs."""
        return self.decide(X)[0]

    def scores(self, X: Floats) -> Floats:
        """Give the margin for two classes, and for more the pairs that each class wins.

        The margins move those counts by under a third, to break ties.
        """
        return self.decide(X)[1]

    def decide(self, X: Floats) -> tuple[Ints, Floats]:
        """Give what `predict` and `scores` do, in one pass."""
        margins = self._margins(X)
        votes = self._votes(margins)
        if len(self.pairs) == 1:
            return votes.argmax(axis=1), -margins
        sides = np.eye(self.pairs.max() + 1)[self.pairs]
        totals = margins @ (sides[:, 0] - sides[:, 1])
        return votes.argmax(axis=1), votes + totals / (3 * (np.abs(totals) + 1))

    def _margins(self, X: Floats) -> Floats:
        distances = -2 * (X @ self.vectors.T)
        distances += np.einsum("ij,ij->i", X, X)[:, None]
        distances += np.einsum("ij,ij->i", self.vectors, self.vectors)
        kernel = np.exp(-self.gamma * np.maximum(distances, 0))
        return np.asarray(kernel @ self.coefficients + self.intercepts)

    def _votes(self, margins: Floats) -> Floats:
        winners = np.where(margins > 0, self.pairs[:, 0], self.pairs[:, 1]).T
        return len(winners) * tally(winners, np.ones(len(winners)), self.pairs.max() + 1)


class CSSVM(Method):
    """RBF support vector machine, each class weighted by the mean cost of missing it."""

    C: Positive
    gamma: Positive  # a multiple of 1 / (inputs x their variance)

    grid: ClassVar[Mapping[str, Sequence[Any]]] = {
        "C": [0.25, 1.0, 4.0, 16.0],
        "gamma": [0.25, 1.0, 4.0],
    }
    shared = ("C", "gamma")

    def fit(self, train: TrainingSet) -> KernelMachine:
        """Fit the class-weighted SVM with libsvm."""
        from sklearn.svm import SVC  # here, so that `predict` starts quickly

        costs = costs_of(train)[:, :-1]
        misses = (costs.sum(axis=1) - costs.diagonal()) / (train.n_classes - 1)
        gamma = self.gamma / float(train.X.shape[1] * train.X.var() or 1)
        weights = dict(enumerate(np.maximum(misses, 1e-9)))
        svc = SVC(C=self.C, gamma=gamma, class_weight=weights)
        return KernelMachine.of(svc.fit(train.X, train.y))

    def keeps_rows(self) -> bool:
        """Say that the model holds training rows, as its support vectors."""
        return True
