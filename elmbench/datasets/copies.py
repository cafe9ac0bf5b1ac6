"""Finds rows that were copied, as opposed to rows that are equal by chance."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elmbench.arrays import Floats, Ints
from elmbench.datasets.dataset import Grouping, ranks_of
from elmbench.seeds import Seeds

LIKELY = 0.5  # chance twins of a row, from which its repeats are natural
EXCESS = 3.0  # how many times more repeats there must be than chance would give
SURPRISE = 0.01  # and how improbable that must be
COMMONPLACE = 0.1  # a row that makes up this share of a table is a default, such as all zeros
FEWEST_COMMONPLACE = 20
HUGE = 1 / 3  # of the rows, for one group
VALUES_AT_ONCE = 2**16
MOST_COMPARED = 100_000  # rows without a copy


def find_copies(X: Floats) -> Grouping | None:
    """Give a grouping in which copies share a key, or None if chance explains every repeat.

    Natural repeats come with near repeats. So the inputs are cut in two halves, and a row's chance
    of a twin follows from how many other rows agree with it on each.
    """
    rows = row_codes(X)
    copies, n = np.bincount(rows)[rows], len(X)
    if (copies == 1).all():
        return None
    # In a long table, an even sample of the rows without a copy stands for them all.
    single = np.flatnonzero(copies == 1)
    step = len(single) // MOST_COMPARED + 1
    used = np.sort(np.append(np.flatnonzero(copies > 1), single[::step]))
    copies, weights = copies[used], np.where(copies[used] == 1, step, 1)
    columns = np.column_stack([np.unique(values[used], return_inverse=True)[1] for values in X.T])
    if np.log(columns.max(axis=0) + 1).sum() <= np.log(n):  # too few distinct rows can exist
        return None
    halves = _halves(columns, weights)
    twins = n * np.prod([_agreement(half, copies, weights) for half in halves], axis=0)
    unlikely = (twins < LIKELY) & (copies <= max(COMMONPLACE * n, FEWEST_COMMONPLACE))
    found, expected = (1 - 1 / copies[unlikely]).sum(), (weights * twins)[unlikely].sum() / 2
    from scipy.special import pdtrc  # here, since most tables never get so far

    if round(found) < max(EXCESS * expected, 1) or pdtrc(round(found) - 1, expected) > SURPRISE:
        return None
    keys = n + np.arange(n)
    keys[used[unlikely]] = rows[used[unlikely]]
    return Grouping("", False, keys, inferred=True).ranked()


def combined(group: Grouping | None, other: Grouping) -> Grouping:
    """Give a grouping that keeps the rows of both kinds of group together.

    Groups that nest are merged, under the coarser one's name. Groups that cross would merge into a
    few huge ones, so they stay two kinds.
    """
    if group is None:
        return other
    group_sizes, other_sizes = (np.bincount(part.ranked().keys) for part in (group, other))
    is_coarser = len(other_sizes) < len(group_sizes) and not other.of_copies
    both = _merged(other, group) if is_coarser else _merged(group, other)
    sizes, before = np.bincount(both.keys), other_sizes if is_coarser else group_sizes
    if 2 * len(sizes) >= len(before) and sizes.max() <= max(HUGE * sizes.sum(), before.max()):
        return replace(both, groups=group.groups)
    return replace(group, groups=combined(group.groups, other))


def _merged(group: Grouping, other: Grouping) -> Grouping:
    """Join the groups that share a key of the `other`, as copies of a row do."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    group_keys, other_keys = ranks_of(group.keys), ranks_of(other.keys)
    rows, n = np.flatnonzero(np.bincount(other_keys)[other_keys] > 1), group_keys.max() + 1
    ends = group_keys[rows], n + ranks_of(other_keys[rows])
    links = coo_array((np.ones(len(rows)), ends), shape=(n + len(rows), n + len(rows)))
    return replace(group, keys=connected_components(links, directed=False)[1][group_keys]).ranked()


def row_codes(X: Floats | Ints) -> Ints:
    """Number the different rows in the order of their first occurrences."""
    hashes, step = np.zeros(len(X), dtype=np.uint64), max(1, VALUES_AT_ONCE // max(X.shape[1], 1))
    factors = Seeds(("rows",)).rng().integers(2**63, size=X.shape[1], dtype=np.uint64) * 2 + 1
    for start in range(0, len(X), step):
        bits = _bits(X[start : start + step])
        hashes[start : start + step] = (bits ^ (bits >> 32)) @ factors
    in_order = np.sort(hashes)
    suspects = np.flatnonzero(pd.Series(hashes).isin(in_order[1:][np.diff(in_order) == 0]))
    firsts, seen = np.arange(len(X)), dict[bytes, int]()
    # Only the rows whose hashes repeat are compared.
    pairs = zip(_bits(X[suspects]), suspects.tolist(), strict=True)
    firsts[suspects] = [seen.setdefault(row.tobytes(), place) for row, place in pairs]
    return ranks_of(firsts)


def _bits(X: Floats | Ints) -> NDArray[np.uint64]:
    """Give the values' bits, with one bit pattern for every NaN and one for both zeros."""
    return np.where(np.isnan(X), np.nan, X.astype(float) + 0.0).view(np.uint64)


def _halves(columns: Ints, weights: Ints) -> list[Ints]:
    """Cut the columns into two halves that hold about equal information.

    Adjacent columns stay together, as the indicators of one category must.
    """
    shares = (np.bincount(values, weights) / weights.sum() for values in columns.T)
    information = np.cumsum([-np.log(share @ share) for share in shares])
    cut = int(np.abs(information - information[-1] / 2).argmin()) + 1
    return [half for half in (columns[:, :cut], columns[:, cut:]) if half.shape[1]]


def _agreement(half: Ints, copies: Ints, weights: Ints) -> Floats:
    """Give, for each row, the chance that another one, which is no copy, has the same values."""

    def others(codes: Ints) -> Floats:
        return np.asarray(np.bincount(codes, weights)[codes] - copies * weights)

    n, if_independent = weights.sum(), np.ones(len(half))
    for values in half.T:
        if_independent *= (others(values) + 1) / (n - copies + 1)
    return np.asarray(np.maximum(others(row_codes(half)) / n, if_independent))
