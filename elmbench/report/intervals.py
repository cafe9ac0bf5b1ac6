"""Gives mean ranks and mean gains their 95% intervals, by a Bayesian bootstrap over families.

A few families cannot show how odd the next one may be, so each end of an interval allows for one
more family, which lies far out on that side. Every data set draws its own random numbers from a
seed, so the luck of the seeds is part of the scatter between the families.
"""

from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from elmbench.arrays import Floats

ALPHA = 0.05
DRAWS = 10_000
#: The further family's gain is this many times as far from the mean as the farthest one seen.
SURPRISE = 4
FEW = 6  # under this many families, their weights alone leave an interval too narrow


class Interval(NamedTuple):
    """The ends of a 95% interval."""

    low: float
    high: float


@lru_cache(maxsize=4)
def dirichlet_weights(count: int, first: float = 1.0) -> Floats:
    """Draw the weights of an imagined observation and `count` real ones, the same every time."""
    return np.random.default_rng(0).dirichlet([first] + [1.0] * count, DRAWS)


def by_size(gains: Floats) -> Floats:
    """Sort gains by their size, so that no draw depends on the order of data sets or methods."""
    return gains[np.argsort(np.abs(gains))]


def rank_intervals(ranks: Floats, families: Sequence[str] | None = None) -> list[Interval]:
    """Give an interval for the mean of each column of ranks. The further family is first or last.

    With `families`, the rows are data sets, and those of one family rise and fall together.
    """
    _, family = np.unique(families or range(len(ranks)), return_inverse=True)
    sizes, weights = np.bincount(family), dirichlet_weights(int(family.max()) + 1)
    intervals, further = [], sizes.mean()
    for column in ranks.T:
        sums = np.bincount(family, column)
        order = np.lexsort((sizes, sums))  # so that the order of the data sets does not matter
        total = weights @ np.append(further, sizes[order])
        ends = [
            np.quantile(weights @ np.append(further * rank, sums[order]) / total, share)
            for rank, share in ((1, ALPHA / 2), (ranks.shape[1], 1 - ALPHA / 2))
        ]
        intervals.append(Interval(*map(float, ends)))
    return intervals


def gain_interval(gains: Floats, largest_surprise: float, seed_error: float = 0) -> Interval:
    """Give an interval for the mean of the families' gains, never narrower than seeds make it.

    Student's interval is too narrow here, since a method now and then fails on a whole family. The
    further family lies at most `largest_surprise` from the mean, unless a real one lies beyond.
    """
    from scipy import stats  # which is slow to import, and no table of scores needs

    gains = by_size(gains)
    mean, t = gains.mean(), stats.t.isf(ALPHA / 2, len(gains) - 1)
    surprise = min(SURPRISE * np.abs(gains - mean).max(), largest_surprise)
    weights, tail = dirichlet_weights(len(gains)), NormalDist().cdf(-t)
    low = np.quantile(weights @ np.append(min(gains.min(), mean - surprise), gains), tail)
    high = np.quantile(weights @ np.append(max(gains.max(), mean + surprise), gains), 1 - tail)
    error = max(seed_error, stats.sem(gains) if len(gains) < FEW else 0)
    return Interval(float(min(low, mean - t * error)), float(max(high, mean + t * error)))
