"""Gives the methods of the three papers, and their baselines, as scikit-learn classifiers."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from elmbench.arrays import Bools, Floats, Ints
from elmbench.estimators.base import (
    MethodClassifier,
    NetworkClassifier,
    RandomState,
    ScoringClassifier,
)
from elmbench.machine import available_bytes, how_many_fit
from elmbench.methods import Method, Shape, TrainingSet, WeightSearch
from elmbench.methods.base import CheapScores
from elmbench.methods.bwelm import BWELM
from elmbench.methods.costs import REJECTION_COST, costs_by_label, default_costs, least_cost
from elmbench.methods.de_welm import DEWELM
from elmbench.methods.kernel_welm import KernelWELM
from elmbench.methods.pso_welm import PSOWELM
from elmbench.methods.sparse import EASRC
from elmbench.methods.voting import CSDELM
from elmbench.methods.welm import WELM
from elmbench.metrics import REJECT
from elmbench.parts.network import Network

Weighting = str | Callable[[TrainingSet], ArrayLike] | None


def _default(method: type[Method], parameter: str) -> Any:
    """Give the value that a method's parameter has unless a config names one."""
    return method.model_fields[parameter].default


@dataclass(repr=False, eq=False)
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

    C: float = 1024.0
    n_hidden: int = 100
    weighting: Weighting = _default(WELM, "weighting")
    _: KW_ONLY
    features: str | Callable[[TrainingSet, int], Any] = _default(WELM, "features")
    weight_scale: str = _default(WELM, "weight_scale")
    activation: str = _default(WELM, "activation")
    random_state: RandomState = None

    def _method(self) -> WELM:
        return self._cell(WELM)

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to the rows X and their labels y.

        A row with `sample_weight` 2 counts as two rows, in its class's size too.
        """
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


@dataclass(repr=False, eq=False)
class BWELMClassifier(ScoringClassifier):
    """Boosting weighted ELM (Li et al. 2014). Inputs are scaled to [-1, 1].

    Parameters
    ----------
    C, n_hidden, weight_scale, activation, random_state
        As in `WELMClassifier`, for each member.
    rounds : int
        The most members; boosting stops early at a training error of 0 or of one half.
    """

    C: float = 1024.0
    n_hidden: int = 100
    _: KW_ONLY
    rounds: int = _default(BWELM, "rounds")
    weight_scale: str = _default(BWELM, "weight_scale")
    activation: str = _default(BWELM, "activation")
    random_state: RandomState = None

    def _method(self) -> BWELM:
        return self._cell(BWELM)


@dataclass(repr=False, eq=False)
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

    C: float = 1024.0
    gamma: float = 0.5
    weighting: Weighting = _default(KernelWELM, "weighting")
    _: KW_ONLY
    random_state: RandomState = None

    def _method(self) -> KernelWELM:
        return self._cell(KernelWELM)

    def _fit_model(self, cell: KernelWELM, train: TrainingSet) -> tuple[Any, CheapScores]:
        needed = cell.peak_bytes([cell], Shape(len(train.y), train.X.shape[1], 2, 0))
        how_many_fit(f"a kernel on {len(train.y):,} rows", needed, available_bytes())
        return super()._fit_model(cell, train)


class _SearchClassifier(NetworkClassifier):
    def _fit_model(self, cell: WeightSearch, train: TrainingSet) -> tuple[Network, None]:
        found = cell.find(train)
        self.weights_, self.history_ = found.weights, np.array(found.history)
        return found.network, None


@dataclass(repr=False, eq=False)
class DEWELMClassifier(_SearchClassifier):
    """DE-WELM (Ri et al. 2018): weights by differential evolution. Inputs are scaled to [-1, 1].

    Parameters
    ----------
    C, n_hidden, weight_scale, activation
        As in `WELMClassifier`.
    population, iterations, F, CR
        The paper's NP, R_max, scaling factor and crossover rate.
    bounds : {"clip", "min-max"}
        How a trial vector returns to [0, 1].
    fit_on : {"all", "rest", "validation"}
        The rows that a candidate is fitted on; it is always scored on the validation half.
    schemes : {"unscaled", "max-1"}
        How W1 and W2 enter the first population.
    random_state : int, RandomState or None
        Seeds the hidden layer, the validation half and the search.

    Attributes
    ----------
    weights_ : ndarray
        The weight found for each training row.
    history_ : ndarray
        The best Gmean on the validation half, at the start and after each iteration.
    """

    C: float = 16.0
    n_hidden: int = 110
    _: KW_ONLY
    population: int = _default(DEWELM, "population")
    iterations: int = _default(DEWELM, "iterations")
    F: float = _default(DEWELM, "F")
    CR: float = _default(DEWELM, "CR")
    bounds: str = _default(DEWELM, "bounds")
    fit_on: str = _default(DEWELM, "fit_on")
    schemes: str = _default(DEWELM, "schemes")
    weight_scale: str = _default(DEWELM, "weight_scale")
    activation: str = _default(DEWELM, "activation")
    random_state: RandomState = None

    def _method(self) -> DEWELM:
        return self._cell(DEWELM)


@dataclass(repr=False, eq=False)
class PSOWELMClassifier(_SearchClassifier):
    """PSO-WELM: weights by particle swarm optimisation. Inputs are scaled to [-1, 1].

    Parameters
    ----------
    c1, c2 : float
        The pull toward a particle's own best and toward the swarm's.
    inertia_start, inertia_end : float
        The inertia falls in a straight line between these.
    C, n_hidden, population, iterations, fit_on, schemes, weight_scale, activation, random_state
        As in `DEWELMClassifier`, whose attributes it also has.
    """

    C: float = 16.0
    n_hidden: int = 110
    _: KW_ONLY
    population: int = _default(PSOWELM, "population")
    iterations: int = _default(PSOWELM, "iterations")
    c1: float = _default(PSOWELM, "c1")
    c2: float = _default(PSOWELM, "c2")
    inertia_start: float = _default(PSOWELM, "inertia_start")
    inertia_end: float = _default(PSOWELM, "inertia_end")
    fit_on: str = _default(PSOWELM, "fit_on")
    schemes: str = _default(PSOWELM, "schemes")
    weight_scale: str = _default(PSOWELM, "weight_scale")
    activation: str = _default(PSOWELM, "activation")
    random_state: RandomState = None

    def _method(self) -> PSOWELM:
        return self._cell(PSOWELM)


@dataclass(repr=False, eq=False)
class CSDELMClassifier(MethodClassifier):
    """Cost-sensitive dissimilar ELM (Liu et al. 2016). Inputs are scaled to [-1, 1].

    Parameters
    ----------
    n_hidden, members : int
        The nodes of each voting ELM, and how many ELMs there are before elimination.
    costs : mapping or None
        `costs[true][predicted]` by label; errors left out cost 1. With None, missing the rarest
        class costs 5. That default is elmbench's, not the paper's.
    rejection_cost : float
        The cost of giving no answer.
    reject : {"none", "margin", "cost"}
        Reject never, when the two largest shares of the votes differ by less than `delta`, or
        when that is expected to cost least.
    delta : float or "auto"
        "auto" chooses it on the training rows.
    reject_label : object
        What `predict` gives for a rejected row.
    eliminate, dissimilarity, held_out
        The share of members to drop, "disagreement" or "double-fault", and the share of rows
        kept from fitting to judge the members on.
    weight_scale, activation, random_state
        As in `WELMClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = CSDELMClassifier(costs={0: {1: 10}}, reject="cost", random_state=0).fit(X, y)
    >>> answers = model.predict(X)
    >>> bool((model.rejected(X) == [answer is None for answer in answers]).all())
    True
    """

    n_hidden: int = 30
    members: int = _default(CSDELM, "members")
    _: KW_ONLY
    costs: Mapping[Any, Mapping[Any, float]] | None = None
    rejection_cost: float = REJECTION_COST
    reject: str = _default(CSDELM, "reject")
    delta: float | str = _default(CSDELM, "delta")
    reject_label: object = None
    eliminate: float = _default(CSDELM, "eliminate")
    dissimilarity: str = _default(CSDELM, "dissimilarity")
    held_out: float = _default(CSDELM, "held_out")
    weight_scale: str = _default(CSDELM, "weight_scale")
    activation: str = _default(CSDELM, "activation")
    random_state: RandomState = None

    def _method(self) -> CSDELM:
        return self._cell(CSDELM, "costs", "rejection_cost", "reject_label")

    def _costs(self, y: Ints) -> Floats:
        if self.costs is None:
            costs = default_costs(np.bincount(y), self.rejection_cost)
        elif isinstance(self.costs, Mapping):
            costs = costs_by_label(self.classes_.tolist(), self.costs, self.rejection_cost)
        else:
            raise ValueError("costs must be a mapping: {true label: {predicted label: cost}}")
        if not (np.isfinite(costs).all() and costs.min() >= 0):
            raise ValueError("costs must be finite and not negative")
        return costs

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Give each row the label with the least expected cost, or `reject_label`."""
        shares, model = self.vote_shares(X), self.model_
        answers = least_cost(shares, model.costs, model.rule, model.delta)
        if model.rule == "none":
            return np.asarray(self.classes_[answers])
        same_kind = np.asarray(self.reject_label).dtype.kind == self.classes_.dtype.kind
        labels = [*self.classes_.tolist(), self.reject_label]
        return np.array(labels, dtype=None if same_kind else object)[answers]

    def rejected(self, X: ArrayLike) -> Bools:
        """Mark the rows that get no answer."""
        inputs = self._inputs(X)
        return np.asarray(self.model_.predict(inputs) == REJECT)

    def vote_shares(self, X: ArrayLike) -> Floats:
        """Give each class's share of the surviving members' votes."""
        inputs = self._inputs(X)
        return np.asarray(self.model_.committee.scores(inputs))


@dataclass(repr=False, eq=False)
class EASRCClassifier(MethodClassifier):
    """EA-SRC (Cao et al. 2016): an ELM, with sparse representation where it is unsure.

    Rows are scaled to unit length, which suits images and other many-dimensional data.

    Parameters
    ----------
    n_hidden : int
        The number of nodes.
    gate : float
        A query goes to SRC when the ELM's two largest outputs are at most this far apart.
    top_classes : int or None
        How many classes SRC chooses among; None is half of them, and at least two.
    tau, gap : float
        The weight of the ℓ1 norm, and the relative duality gap at which its solver stops.
    lowest_log_lambda, highest_log_lambda : float
        The range of ln λ that leave-one-out error chooses from.
    weight_scale, activation, random_state
        As in `WELMClassifier`.
    """

    n_hidden: int = 1000
    _: KW_ONLY
    gate: float = _default(EASRC, "gate")
    top_classes: int | None = _default(EASRC, "top_classes")
    tau: float = _default(EASRC, "tau")
    gap: float = _default(EASRC, "gap")
    lowest_log_lambda: float = _default(EASRC, "lowest_log_lambda")
    highest_log_lambda: float = _default(EASRC, "highest_log_lambda")
    weight_scale: str = _default(EASRC, "weight_scale")
    activation: str = _default(EASRC, "activation")
    random_state: RandomState = None

    def _method(self) -> EASRC:
        return self._cell(EASRC)

    def sent_to_src(self, X: ArrayLike) -> Bools:
        """Mark the rows that the gate passes to SRC."""
        inputs = self._inputs(X)
        return np.asarray(self.model_.route(inputs)[1])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # unit length discards one of the checks' two inputs
        return tags
