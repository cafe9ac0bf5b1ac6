"""Tests the differences between two methods' scores, and those among many."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from elmbench.arrays import Floats
from elmbench.report.intervals import ALPHA, Interval, by_size, dirichlet_weights

PRIOR = 0.5  # the weight of the signed-rank test's imagined tie, as in Benavoli et al. (2017)


class Chances(NamedTuple):
    """The probabilities that the first of two methods is worse, level or better."""

    worse: float
    equal: float
    better: float


def holm(p_values: list[float]) -> list[float]:
    """Adjust p-values by Holm's step-down method."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(
        np.array(p_values)[order] * np.arange(len(order), 0, -1)
    )
    return [min(float(value), 1.0) for value in adjusted]


def signed_ranks(differences: Floats) -> Floats:
    """Rank the differences that are not 0 by their size, and give each rank its sign."""
    differences = differences[differences != 0]
    return np.asarray(np.sign(differences) * stats.rankdata(np.abs(differences)))


def wilcoxon(differences: Floats) -> float:
    """Give the exact two-sided p of the signed-rank test. Zeros are dropped; ties share a rank.

    SciPy picks an exact or an approximate method by its version and by whether there are ties.
    """
    signed = signed_ranks(differences)
    ranks = np.rint(2 * np.abs(signed)).astype(int)  # doubled, to be whole
    smaller = min(ranks[signed > 0].sum(), ranks[signed < 0].sum())
    chances = np.zeros(smaller + 1)  # of each sum of ranks, if every sign is a coin's toss
    chances[0] = 1
    for rank in ranks:
        chances[rank:] += chances[: max(len(chances) - rank, 0)].copy()
        chances /= 2
    return min(2 * float(chances.sum()), 1.0)


def iman_davenport(chi_squared: float, blocks: int, methods: int) -> tuple[float, float]:
    """Convert Friedman's statistic to an F, which is less conservative, with its p-value."""
    room = blocks * (methods - 1) - chi_squared
    F = (blocks - 1) * chi_squared / room if room > 1e-9 else np.inf
    return F, float(stats.f.sf(F, methods - 1, (methods - 1) * (blocks - 1)))


def nemenyi_distance(blocks: int, methods: int) -> float:
    """Compute how far apart two mean ranks must be to differ at the level `ALPHA`."""
    q = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / np.sqrt(2)
    return float(q * np.sqrt(methods * (methods + 1) / (6 * blocks)))


def _corrected_variance(differences: Floats, test_over_train: float) -> float:
    return float(differences.var(ddof=1) * (1 / len(differences) + test_over_train))


def corrected_t_test(differences: Floats, test_over_train: float) -> float:
    """Give the p of Nadeau and Bengio's t-test, which allows for splits sharing training rows."""
    variance = _corrected_variance(differences, test_over_train)
    if variance == 0:
        return float(differences.mean() == 0)
    return float(2 * stats.t.sf(abs(differences.mean()) / np.sqrt(variance), len(differences) - 1))


def corrected_interval(differences: Floats, test_over_train: float, seed_error: float) -> Interval:
    """Give the interval of that t-test, with a standard error of at least `seed_error`."""
    error = max(np.sqrt(_corrected_variance(differences, test_over_train)), seed_error)
    reach = stats.t.isf(ALPHA / 2, len(differences) - 1) * error
    return Interval(float(differences.mean() - reach), float(differences.mean() + reach))


def bayesian_t_test(differences: Floats, test_over_train: float, margin: float) -> Chances:
    """Give the chances that the mean difference is below, within or above ±`margin`.

    It is the Bayesian form of the corrected t-test (Corani and Benavoli 2015).
    """
    error = max(np.sqrt(_corrected_variance(differences, test_over_train)), 1e-12)
    belief = stats.t(len(differences) - 1, differences.mean(), error)
    worse, better = float(belief.cdf(-margin)), float(belief.sf(margin))
    return Chances(worse, max(1 - worse - better, 0), better)


def bayesian_signed_rank(differences: Floats, margin: float) -> Chances:
    """Give the chances that a new difference most likely lies below, within or above ±`margin`.

    It is the test of Benavoli et al. (2017), which takes the mean of each pair of differences.
    """
    known = np.append(0, by_size(differences))
    means = (known[:, None] + known) / 2
    weights = dirichlet_weights(len(differences), PRIOR)
    below, above = (
        ((weights @ np.heaviside(side * means - margin, 0.5)) * weights).sum(axis=1)
        for side in (-1, 1)
    )
    likeliest = np.argmax([below, 1 - below - above, above], axis=0)
    return Chances(*(np.bincount(likeliest, minlength=3) / len(weights)).tolist())
