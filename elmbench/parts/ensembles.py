"""Combines several models' answers into one, by voting, bagging, boosting or stacking."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from scipy.special import log_softmax

from elmbench.arrays import Bools, Floats, Ints
from elmbench.metrics import REJECT
from elmbench.parts.layers import Layer
from elmbench.parts.network import ByBestScore
from elmbench.parts.training import TrainingSet
from elmbench.parts.weights import row_weights, w1
from elmbench.ranking import per_class
from elmbench.saving import saved_as

SMALLEST_ERROR = 1e-10
ROWS_AT_ONCE = 1024  # since layers and trees take kilobytes a row
PULL = 2.0  # of a stack toward the usual shares, in effective rows
DAMPING = 0.002  # of a stack's slope, which would have no bound where the classes are well parted


class Voter(Protocol):
    """Any fitted model that predicts labels."""

    def predict(self, X: Floats) -> Ints: ...


class Scorer(Protocol):
    """A model with a score for each class, or for the second alone if there are two."""

    def scores(self, X: Floats) -> Floats: ...

    def scaled(self, share: float) -> Self: ...


def tally(labels: Ints, votes: Floats, n_classes: int) -> Floats:
    """Give each class's share of the votes, as (row, class), from labels as (member, row)."""
    totals = np.zeros((labels.shape[1], n_classes))
    rows = np.arange(labels.shape[1])
    for member_labels, vote in zip(labels, votes, strict=True):
        totals[rows, member_labels] += vote
    return totals / float(votes.sum())


@saved_as("committee")
@dataclass(frozen=True)
class Committee(ByBestScore):
    """Models that vote with their labels."""

    members: tuple[Voter, ...]
    votes: Floats
    n_classes: int

    def scores(self, X: Floats) -> Floats:
        """Give each class's share of the votes."""
        labels = np.array([member.predict(X) for member in self.members])
        return tally(labels, self.votes, self.n_classes)


class Ballot:
    """A running count of the answers of bagged models, so that no model need be kept."""

    def __init__(self, n_rows: int, n_classes: int) -> None:
        self._votes = np.zeros((n_rows, n_classes + 1), dtype=np.int32)  # the last for REJECT
        self._sums = np.zeros((n_rows, n_classes))

    def add(self, labels: Ints, scores: Floats | None) -> None:
        """Count one model's labels and scores. Without scores, its labels stand in for them."""
        self._votes[np.arange(len(labels)), labels] += 1
        called = labels[:, None] == np.arange(self._sums.shape[1])
        self._sums += called if scores is None else per_class(scores.reshape(len(labels), -1))

    def result(self) -> tuple[Ints, Floats]:
        """Give the labels with the most votes, and the mean scores, which settle a tie."""
        votes, scores = self._votes[:, :-1], self._sums / self._votes[0].sum()
        most = votes.max(axis=1, keepdims=True)
        labels = np.where(votes == most, scores, -np.inf).argmax(axis=1)
        return np.where(self._votes[:, -1] > most[:, 0], REJECT, labels), scores


@saved_as("bagged")
@dataclass(frozen=True)
class Bagged:
    """Models that were fitted to different samples, and answer by a `Ballot`."""

    members: tuple[Any, ...]
    n_classes: int

    def decide(self, X: Floats) -> tuple[Ints, Floats]:
        """Give the labels with the most votes, and the mean scores."""
        ballot = Ballot(len(X), self.n_classes)
        for member in self.members:
            ballot.add(member.predict(X), member.scores(X) if hasattr(member, "scores") else None)
        return ballot.result()

    def predict(self, X: Floats) -> Ints:
        """Give the labels with the most votes."""
        return self.decide(X)[0]

    def scores(self, X: Floats) -> Floats:
        """Give the members' mean scores."""
        return self.decide(X)[1]


def _by_class(values: Floats, y: Ints) -> Floats:
    """Sum the values of each class along the last axis."""
    count, n_classes = values.size // len(y), int(y.max()) + 1
    # Summed in the order of the rows, so that a batch breaks ties as a single cell does.
    places = (y + n_classes * np.arange(count)[:, None]).ravel()
    sums = np.bincount(places, weights=values.ravel())
    return np.asarray(sums, dtype=float).reshape(*values.shape[:-1], n_classes)


def class_errors(D: Floats, y: Ints, wrong: Bools) -> Floats:
    """Give the misclassified share of each class's weight, for one D or a row each for many."""
    return _by_class(D * wrong, y) / _by_class(D, y)


def vote(error: Floats) -> Floats:
    """Give a member's vote by its error e, as AdaBoost does: ½·ln((1 - e) / e)."""
    error = np.maximum(error, SMALLEST_ERROR)
    return 0.5 * np.log((1 - error) / error)


def reweigh(D: Floats, y: Ints, wrong: Bools, errors: Floats) -> Floats:
    """Update the row weights D by AdaBoost's rule within each class, whose total stays 1/m."""
    steps = vote(np.where((errors > 0) & (errors < 0.5), errors, 0.5))
    D = D * np.where(wrong, np.exp(steps)[..., y], np.exp(-steps)[..., y])
    return np.asarray(D / (errors.shape[-1] * _by_class(D, y)[..., y]))


class Boosting:
    """The state of boosting for several cells of a grid, with a row of each array for each."""

    def __init__(self, train: TrainingSet, n_cells: int, rounds: int) -> None:
        self._y = train.y
        self.D = np.tile(w1(train) / train.n_classes, (n_cells, 1))
        self.votes = np.zeros((n_cells, rounds))  # 0 where a round gave no member
        self.fits = np.zeros(n_cells, dtype=int)
        self.active = np.ones(n_cells, dtype=bool)

    def add(self, cells: Ints, round_: int, labels: Ints) -> None:
        """Weigh each cell's new member by its labels for the training rows."""
        wrong = labels != self._y
        errors = class_errors(self.D[cells], self._y, wrong)
        error = errors.mean(axis=1)
        self.fits[cells] += 1
        self.active[cells] = (error > 0) & (error < 0.5)
        # A member no better than chance is kept only if it is the first.
        self.votes[cells, round_] = np.where(error < 0.5, vote(np.minimum(error, 0.5)), round_ == 0)
        self.D[cells] = reweigh(self.D[cells], self._y, wrong, errors)


@saved_as("behind")
@dataclass(frozen=True)
class Behind:
    """A model that takes a layer's outputs as its inputs."""

    layer: Layer
    model: Scorer

    def scores(self, X: Floats) -> Floats:
        """Give the model's scores for the layer's outputs."""
        return self.model.scores(self.layer(X))

    def scaled(self, share: float) -> "Behind":
        """Give a copy whose scores are multiplied by `share`."""
        return Behind(self.layer, self.model.scaled(share))


@saved_as("blend")
@dataclass(frozen=True)
class Blend(ByBestScore):
    """A model whose scores are the sum of its members' scores and the `offsets`."""

    members: tuple[Scorer, ...]
    offsets: Floats
    low: Floats | float  # the training range, to which inputs are held
    high: Floats | float

    def scores(self, X: Floats) -> Floats:
        """Give a column for each class, or the second class's alone if there are two."""
        scores = np.empty((len(X), len(self.offsets)))
        for start in range(0, len(X), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            held = np.clip(X[rows], self.low, self.high)
            scores[rows] = self.offsets + sum(member.scores(held) for member in self.members)
        return scores


def stacked_shares(
    scores: Floats, y: Ints, usual: Floats, balance: float = 1.0, pull: float = PULL
) -> Floats:
    """Give the members' shares in a stack, summing to 1, from `scores` as (member, row, column).

    They are the slopes of a class-weighted logistic regression, kept at 0 or above and pulled
    toward the proportions of `usual`: with few rare rows they stay near those. No fit that lacks
    a class's only row knows the class, so such a row is left out.
    """
    usual, judged = np.asarray(usual / usual.sum()), np.flatnonzero(np.bincount(y) > 1)
    if len(judged) < 2:
        return usual
    rows = np.isin(y, judged)
    slopes = balanced_softmax(scores[:, rows], y[rows], usual, balance, pull)[0]
    return np.asarray(slopes / slopes.sum()) if slopes.any() else usual


def balanced_softmax(
    scores: Floats, y: Ints, usual: Floats, balance: float = 1.0, pull: float = PULL
) -> tuple[Floats, Floats]:
    """Fit a class-weighted softmax: a slope for each member, and a bias for each class in y."""
    from scipy.optimize import minimize  # here, so that `predict` starts quickly

    judged = np.unique(y)
    truth = y[:, None] == judged
    outputs = per_class(scores)[..., judged].reshape(len(usual), -1)
    weights = row_weights(y, balance)
    penalty = pull * (weights @ weights)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        slopes, biases = np.split(parameters, [len(usual)])
        logs = log_softmax((slopes @ outputs).reshape(truth.shape) + biases, axis=1)
        errors = weights[:, None] * (np.exp(logs) - truth)
        total = slopes.sum()
        strays = slopes - total * usual
        pulls = strays / (usual * len(usual))
        value = penalty * (strays @ pulls + DAMPING * total**2) - weights @ logs[truth]
        gradient = outputs @ errors.ravel() + 2 * penalty * (pulls + DAMPING * total)
        return float(value), np.append(gradient, errors.sum(axis=0))

    start = np.append(usual, np.zeros(len(judged)))
    bounds = [(0, None)] * len(usual) + [(None, None)] * len(judged)
    precise = {"ftol": 0, "gtol": 1e-8, "maxiter": 300}
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=precise)
    return found.x[: len(usual)], found.x[len(usual) :]
