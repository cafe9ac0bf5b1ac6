"""Cost matrices: (true class, predicted class), with a last column for rejection."""

import numpy as np

from elmbench.arrays import Floats, Ints

RARE_CLASS_COST = 5.0
REJECTION_COST = 0.2


def default_costs(sizes: Ints, rejection: float = REJECTION_COST) -> Floats:
    """Missing the rarest class costs 5 and any other error 1. These are not a paper's values."""
    errors = 1 - np.eye(len(sizes))
    errors[np.argmin(sizes)] *= RARE_CLASS_COST
    return np.column_stack([errors, np.full(len(sizes), rejection)])
