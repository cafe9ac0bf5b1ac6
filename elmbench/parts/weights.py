"""Defines the weightings: functions from a training set to a weight for each of its rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.parts.training import TrainingSet

GOLDEN_SHARE = 0.618


def equal(train: TrainingSet) -> Floats:
    """Weigh every row 1, as the plain ELM does."""
    return np.ones(len(train.y))


def w1(train: TrainingSet) -> Floats:
    """Weigh the rows so that each class sums to 1 (Zong et al. 2013; Eq. 8 of Ri et al. 2018)."""
    return 1 / train.class_sizes[train.y]


def w2(train: TrainingSet) -> Floats:
    """Weigh the rows as W1 does, except that a class above the mean size sums to 0.618."""
    sizes = train.class_sizes
    return w1(train) * np.where(sizes > sizes.mean(), GOLDEN_SHARE, 1)[train.y]


def fuzzy(train: TrainingSet, delta: float = 1e-6) -> Floats:
    """Multiply W1 by a membership that falls from 1 at the class's mean to about 0 at its edge."""
    memberships = np.empty(len(train.y))
    for label in range(train.n_classes):
        rows = train.y == label
        repeats = None if train.repeats is None else train.repeats[rows]
        centre = np.average(train.X[rows], axis=0, weights=repeats)
        distances = np.linalg.norm(train.X[rows] - centre, axis=1)
        memberships[rows] = 1 - distances / (distances.max() + delta)
    return w1(train) * memberships


#: The weightings, by their names in a config.
WEIGHTINGS: dict[str | None, Callable[..., Floats]] = {
    None: equal,
    "w1": w1,
    "w2": w2,
    "fuzzy": fuzzy,
}

#: These tell a fit nothing about a row's inputs, so its leave-one-out scores stay honest.
BY_CLASS_ALONE = (equal, w1, w2)


def balanced(y: Ints) -> Floats:
    """Give the W1 weights from labels alone, without a training set."""
    return 1 / np.bincount(y)[y]


def row_weights(y: Ints, balance: float = 1.0) -> Floats:
    """Give weights that sum to 1, equal for all classes at `balance` 1 and for all rows at 0."""
    weights = balanced(y) ** balance
    return np.asarray(weights / weights.sum())


def checked_weights(given: Any, train: TrainingSet) -> Floats:
    """Refuse a weighting's result unless it is valid, and multiply it by the rows' `repeats`."""
    weights, n_rows = np.asarray(given, dtype=np.float64), len(train.y)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"the weighting must give one number for each of the {n_rows} rows, but gave "
            + ("nothing" if given is None else f"the shape {weights.shape}")
        )
    if len(wrong := weights[~(np.isfinite(weights) & (weights >= 0))]):
        raise ValueError(f"weights must be finite and not negative, but one is {wrong[0]:g}")
    if not weights.any():
        raise ValueError("the weighting gave every row a weight of 0")
    return weights if train.repeats is None else weights * train.repeats
