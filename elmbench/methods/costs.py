"""Builds cost matrices and picks the answers of least cost.

A matrix is (true class, predicted class), with a last column for rejection.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.errors import InputError, unknown
from elmbench.metrics import REJECT
from elmbench.parts.training import TrainingSet
from elmbench.solver import margins

Rejection = Literal["none", "margin", "cost"]

RARE_CLASS_COST = 5.0
REJECTION_COST = 0.2


def default_costs(sizes: Ints, rejection: float = REJECTION_COST) -> Floats:
    """Build costs in which missing the rarest class costs 5, and any other error 1.

    These are not a paper's values.
    """
    errors = 1 - np.eye(len(sizes))
    errors[np.argmin(sizes)] *= RARE_CLASS_COST
    return np.column_stack([errors, np.full(len(sizes), rejection)])


def least_cost(shares: Floats, costs: Floats, rule: Rejection = "none", delta: float = 0) -> Ints:
    """Give the answer of least expected cost, or REJECT, for each row of class probabilities.

    The rule "margin" rejects when the two largest shares differ by less than `delta`. The rule
    "cost" rejects when that is expected to cost less than any class.
    """
    # Rounded, since shares of votes often land exactly on a boundary.
    risks = (shares @ costs).round(12)
    # A tie goes to the class that costs most to miss, and then to the lowest index.
    order = np.argsort(-costs[:, :-1].sum(axis=1), kind="stable")
    answers: Ints = order[risks[:, order].argmin(axis=1)]
    if rule == "margin":
        answers[margins(shares).round(12) < delta] = REJECT
    elif rule == "cost":
        answers[risks[:, -1] < risks[:, :-1].min(axis=1)] = REJECT
    return answers


def costs_of(train: TrainingSet) -> Floats:
    """Give the experiment's costs, or else the defaults for the training rows' classes."""
    return default_costs(np.bincount(train.y)) if train.costs is None else train.costs


def costs_by_label(
    classes: Sequence[Any], matrix: Mapping[Any, Mapping[Any, float]], rejection: float
) -> Floats:
    """Build a cost matrix from `matrix[true][predicted]`.

    Errors that are left out cost 1, and right answers 0.
    """
    costs = np.column_stack([1 - np.eye(len(classes)), np.full(len(classes), rejection)])
    for true, row in matrix.items():
        for label in (true, *row):
            if label not in classes:
                raise InputError(f"costs: {unknown('class', label, map(str, classes))}")
        for predicted, cost in row.items():
            costs[classes.index(true), classes.index(predicted)] = cost
    return costs
