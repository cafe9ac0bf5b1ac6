"""The two fixed weighting schemes of Zong et al. (2013): Eq. 8 of Ri et al. (2018)."""

from typing import Literal

import numpy as np

from elmbench.arrays import Floats, Ints

Scheme = Literal["w1", "w2"] | None

GOLDEN_SHARE = 0.618


def class_weights(y: Ints, scheme: Scheme, repeats: Floats | None = None) -> Floats:
    """A weight for each row. `repeats` says how many times each row counts."""
    repeats = np.ones(len(y)) if repeats is None else repeats
    if scheme is None:
        return repeats
    sizes = np.bincount(y, weights=repeats)
    weights = repeats / sizes[y]
    if scheme == "w2":
        weights[sizes[y] > sizes.mean()] *= GOLDEN_SHARE
    return weights
