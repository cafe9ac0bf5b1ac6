"""Weighted ELM: plain, boosted and with a kernel."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from elmbench.arrays import Floats
from elmbench.estimators.base import NetworkClassifier, RandomState, ScoringClassifier
from elmbench.memory import available_bytes
from elmbench.methods import Shape, TrainingSet
from elmbench.methods.base import CheapScores
from elmbench.methods.bwelm import BWELM
from elmbench.methods.kernel_welm import KernelWELM
from elmbench.methods.welm import WELM
from elmbench.workers.machine import how_many_fit

Weighting = str | Callable[[TrainingSet], ArrayLike] | None


class WELMClassifier(NetworkClassifier):
    """Weighted extreme learning machine (Zong et al. 2013). Inputs are scaled to [-1, 1].

    Parameters
    ----------
    C : float
        The weight of the training error against the size of the output weights.
    n_hidden : int
        The number of nodes.
    weighting : {"w1", "w2", "fuzzy", None} or function
        "w1" weighs a row by one over its class's size. "w2" also multiplies classes above the
        mean size by 0.618. "fuzzy" lowers W1 with the distance from the class's mean. None is
        plain ELM. A function gets a `TrainingSet`, and gives a weight for each of its rows.
    features : {"random", "direct-links", "reduced-kernel"} or function
        Random nodes, those and the inputs, or a Gaussian kernel on `n_hidden` training rows. A
        function gets a `TrainingSet` and `n_hidden`, and gives a function from rows to features.
    weight_scale : {"unit", "fan-in"}
        Input weights are U[-1, 1], or that over the square root of the number of inputs.
    activation : {"sigmoid", "tanh", "relu", "sine", "radial", "bump"}
        What a node makes of its weighted sum.
    random_state : int, RandomState or None
        Seeds the hidden layer.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = WELMClassifier(n_hidden=20, random_state=0).fit(X, y)
    >>> model.hidden_output(X).shape
    (150, 20)
    """

    def __init__(
        self,
        C: float = 1024.0,
        n_hidden: int = 100,
        weighting: Weighting = "w1",
        *,
        features: str | Callable[[TrainingSet, int], Any] = "random",
        weight_scale: str = "unit",
        activation: str = "sigmoid",
        random_state: RandomState = None,
    ) -> None:
        self.C = C
        self.n_hidden = n_hidden
        self.weighting = weighting
        self.features = features
        self.weight_scale = weight_scale
        self.activation = activation
        self.random_state = random_state

    def _method(self) -> WELM:
        return self._cell(WELM)

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit. A row with `sample_weight` 2 counts as two rows, in its class's size too."""
        rows, labels = self._checked(X, y)
        if sample_weight is None:
            return self._fit(rows, labels)
        repeats = _checked_weights(sample_weight, len(labels))
        return self._fit(rows[repeats > 0], labels[repeats > 0], repeats[repeats > 0])


def _checked_weights(given: ArrayLike, n_rows: int) -> Floats:
    weights = np.asarray(given, dtype=np.float64)
    if weights.shape not in ((), (n_rows,)):
        raise ValueError(f"sample_weight must have shape ({n_rows},), got {weights.shape}")
    if not np.isfinite(weights).all() or weights.min() < 0:
        raise ValueError("sample_weight must be finite and not negative")
    if not weights.any():
        raise ValueError("sample_weight is zero for all rows")
    return np.broadcast_to(weights, n_rows)


class BWELMClassifier(ScoringClassifier):
    """Boosting weighted ELM (Li et al. 2014). Inputs are scaled to [-1, 1].

    Parameters
    ----------
    C, n_hidden, weight_scale, activation, random_state
        As in `WELMClassifier`, for each member.
    rounds : int
        The most members; boosting stops early at a training error of 0 or of one half.
    """

    def __init__(
        self,
        C: float = 1024.0,
        n_hidden: int = 100,
        *,
        rounds: int = 10,
        weight_scale: str = "unit",
        activation: str = "sigmoid",
        random_state: RandomState = None,
    ) -> None:
        self.C = C
        self.n_hidden = n_hidden
        self.rounds = rounds
        self.weight_scale = weight_scale
        self.activation = activation
        self.random_state = random_state

    def _method(self) -> BWELM:
        return self._cell(BWELM)


class KernelWELMClassifier(ScoringClassifier):
    """Kernel weighted ELM (Zong et al. 2013). Inputs are scaled to [-1, 1].

    It holds matrices of n x n for n training rows, and refuses rows too many for that.

    Parameters
    ----------
    C : float
        The weight of the training error against the size of the fit.
    gamma : float
        The kernel is exp(-gamma·‖x - z‖²).
    weighting : {"w1", "w2", "fuzzy", None} or function
        As in `WELMClassifier`.
    random_state : object
        Nothing is random. It is here so that all the estimators take one.
    """

    def __init__(
        self,
        C: float = 1024.0,
        gamma: float = 0.5,
        weighting: Weighting = "w1",
        *,
        random_state: RandomState = None,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.weighting = weighting
        self.random_state = random_state

    def _method(self) -> KernelWELM:
        return self._cell(KernelWELM)

    def _fit_model(self, cell: KernelWELM, train: TrainingSet) -> tuple[Any, CheapScores]:
        needed = cell.peak_bytes([cell], Shape(len(train.y), train.X.shape[1], 2, 0))
        how_many_fit(f"a kernel on {len(train.y):,} rows", needed, available_bytes())
        return super()._fit_model(cell, train)
