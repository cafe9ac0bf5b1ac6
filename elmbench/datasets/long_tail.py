"""Class sizes with a given total and imbalance, and disjoint samples of them."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import brentq

from elmbench.arrays import Ints
from elmbench.datasets.splits import apportion

# Sizes fall with rank as (1 - rank / last)^1.25. This bend gives about the 58 and 95 rows that
# the paper names for CIFAR-10's two smallest classes.
BEND = 1.25


def falling_sizes(total: int, ratio: float, n_classes: int) -> Ints:
    """Sizes from largest to smallest that sum to `total`, the last over the first near `ratio`."""
    fall = np.linspace(1, 0, n_classes) ** BEND
    ideal = total / (ratio + (1 - ratio) * fall).sum()
    near = np.arange(round(0.97 * ideal), round(1.03 * ideal) + 1)
    largest = int(near[np.argmin(np.abs(np.rint(near * ratio) / near - ratio))])
    smallest = max(1, round(largest * ratio))
    above = total - largest - smallest * (n_classes - 1)
    middle = smallest + apportion(above, fall[1:-1], lowest=np.zeros(n_classes - 2, dtype=int))
    return np.array([largest, *middle, smallest])


def natural_sizes(available: Ints, total: int, ratio: float) -> Ints:
    """Sizes in the data's own proportions, capped and floored toward `ratio`."""
    caps = np.arange(1, available.max() + 1)
    least_cap = caps[np.searchsorted(np.minimum(available, caps[:, None]).sum(axis=1), total)]
    cap = max(least_cap, min(available.max() * total // available.sum(), available.min() // ratio))
    floor = max(1, round(cap * ratio))

    def sizes(share: float) -> Ints:
        return np.asarray(np.minimum(available, np.clip(share * available, floor, cap)))

    share = brentq(lambda share: sizes(share).sum() - total, 0, 1)
    return apportion(total, sizes(share).astype(float), lowest=np.floor(sizes(share)).astype(int))


def disjoint_samples(y: Ints, parts: Sequence[Ints], rng: np.random.Generator) -> list[Ints]:
    """For each part, shuffled indices of `part[k]` rows of each class k. No row is used twice."""
    ends = np.cumsum(parts, axis=0)
    by_class = [
        np.split(rng.permutation(np.flatnonzero(y == k)), ends[:, k]) for k in range(ends.shape[1])
    ]
    return [rng.permutation(np.concatenate([c[p] for c in by_class])) for p in range(len(parts))]
