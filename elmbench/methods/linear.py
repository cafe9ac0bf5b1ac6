"""Defines the linear baselines of Ri et al. (2018): Softmax, and the feature networks' heads."""

import warnings
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from elmbench.arrays import Floats
from elmbench.methods.base import Count, Method
from elmbench.parts.network import Linear
from elmbench.parts.training import TrainingSet


class _Logits(Method):
    @classmethod
    def class_scores(cls, model: Linear, X: Floats) -> Floats:
        """Give the logarithms of the class probabilities."""
        return model.log_shares(X)


class Softmax(_Logits):
    """Softmax regression: mean cross-entropy plus (λ/2)‖Θ‖², by L-BFGS."""

    penalty: Annotated[float, Field(gt=0, alias="lambda")]
    iterations: Count = 1000
    balanced: bool = False  # whether each class weighs the same in the mean
    scaling: Literal["range", "standard", "none"] = "range"

    grid: ClassVar[Mapping[str, Sequence[Any]]] = {
        "lambda": [float(f"1e{power}") for power in range(-8, 4)]
    }
    shared = ("lambda",)
    unlisted_unless_given = ("balanced", "scaling")

    def fit(self, train: TrainingSet) -> Linear:
        """Fit the regression, with no penalty on the intercept."""
        from sklearn.exceptions import ConvergenceWarning  # here, so that `predict` starts quickly
        from sklearn.linear_model import LogisticRegression
        from sklearn.preprocessing import StandardScaler

        # With two classes scikit-learn fits θ₁ - θ₀, whose squared norm is twice that of Θ.
        C = (2 if train.n_classes == 2 else 1) / (len(train.y) * self.penalty)
        weights = "balanced" if self.balanced else None
        regression = LogisticRegression(
            C=C, tol=1e-6, max_iter=self.iterations, class_weight=weights
        )
        centre, spread = 0.0, 1.0
        if self.scaling == "standard":
            scaler = StandardScaler().fit(train.X)
            centre, spread = scaler.mean_, scaler.scale_
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # recorded in the results instead
            regression.fit((train.X - centre) / spread, train.y)
        extras = {"converged": int(regression.n_iter_[0] < self.iterations)}
        slopes = regression.coef_ / spread
        return Linear(slopes.T, regression.intercept_ - (slopes * centre).sum(axis=1), extras)

    def wants_scaling(self) -> bool:
        """Decline the mapping to [-1, 1] under `scaling: none`."""
        return self.scaling != "none"

    @classmethod
    def warm_up(cls) -> None:
        """Load scikit-learn's linear models."""
        import_module("sklearn.linear_model")


class _NetworkHead(_Logits):
    def fit(self, train: TrainingSet) -> Linear:
        """Give the feature network's head as the model.

        Nothing is fitted: the head was learnt on RES_DATA, the images that trained the network.
        """
        if train.head is None:
            raise ValueError(f"needs the features of the {self.network} network")
        return Linear(train.head[:-1], train.head[-1])

    def wants_scaling(self) -> bool:
        """Decline scaling, since the head expects the features as the network gives them."""
        return False

    def planned_fits(self) -> int:
        """Count no fits, since the head is already trained."""
        return 0


class LeNet5(_NetworkHead):
    """LeNet-5's own prediction, on the data set mnist."""

    network: ClassVar[str] = "lenet-5"


class CifarNet(_NetworkHead):
    """CifarNet's own prediction, on the data set cifar10."""

    network: ClassVar[str] = "cifarnet"
