"""Finding rows that were copied, as opposed to rows that are equal by chance."""

from dataclasses import replace

import numpy as np
from scipy.special import pdtrc

from elmbench.arrays import Floats, Ints
from elmbench.datasets.dataset import Grouping

LIKELY = 0.5  # chance twins of a row, from which its repeats are natural
EXCESS = 3.0  # how many times more repeats there must be than chance would give
SURPRISE = 0.01  # and how improbable that must be
COMMONPLACE = 0.1  # a row that makes up this share of a table is a default, such as all zeros
FEWEST_COMMONPLACE = 20
HUGE = 1 / 3  # of the rows, for one group


def find_copies(X: Floats) -> Grouping | None:
    """Keys that copies share; None if chance explains every repeat.

    Natural repeats come with near repeats. So the inputs are cut in two halves, and a row's chance
    of a twin follows from how many other rows agree with it on each.
    """
    rows = row_codes(X)
    copies, n = np.bincount(rows)[rows], len(X)
    if (copies == 1).all():
        return None
    columns = np.column_stack([np.unique(values, return_inverse=True)[1] for values in X.T])
    if np.log(columns.max(axis=0) + 1).sum() <= np.log(n):  # there are too few rows to be had
        return None
    twins = n * np.prod([_agreement(half, copies) for half in _halves(columns)], axis=0)
    unlikely = (twins < LIKELY) & (copies <= max(COMMONPLACE * n, FEWEST_COMMONPLACE))
    found, expected = (1 - 1 / copies[unlikely]).sum(), twins[unlikely].sum() / 2
    if round(found) < max(EXCESS * expected, 1) or pdtrc(round(found) - 1, expected) > SURPRISE:
        return None
    keys = np.where(unlikely, rows, n + np.arange(n))
    return Grouping("", False, keys, inferred=True).ranked()


def combined(group: Grouping | None, other: Grouping) -> Grouping:
    """Give what keeps the rows of both kinds of group together.

    Groups that nest are merged, under the coarser one's name. Groups that cross would merge into a
    few huge ones, so they stay two kinds.
    """
    if group is None:
        return other
    own, others = (np.bincount(part.ranked().keys) for part in (group, other))
    is_coarser = len(others) < len(own) and not other.of_copies
    both = _merged(other, group) if is_coarser else _merged(group, other)
    sizes, before = np.bincount(both.keys), others if is_coarser else own
    if 2 * len(sizes) >= len(before) and sizes.max() <= max(HUGE * sizes.sum(), before.max()):
        return replace(both, groups=group.groups)
    return replace(group, groups=combined(group.groups, other))


def _merged(group: Grouping, other: Grouping) -> Grouping:
    """Join the groups that share a key of the `other`, as copies of a row do."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    own, n = group.ranked().keys, len(group.keys)
    links = coo_array((np.ones(n), (own, n + other.ranked().keys)), shape=(2 * n, 2 * n))
    return replace(group, keys=connected_components(links, directed=False)[1][own]).ranked()


def row_codes(X: Floats | Ints) -> Ints:
    """One number for each different row, in the order of their first occurrences."""
    if X.dtype.kind == "f":
        X = np.where(np.isnan(X), np.nan, X + 0.0)  # one spelling of a gap, and of zero
    seen: dict[bytes, int] = {}
    return np.array([seen.setdefault(row.tobytes(), len(seen)) for row in X], dtype=np.intp)


def _halves(columns: Ints) -> list[Ints]:
    """About equally telling. Neighbours stay together, as the indicators of one category must."""
    shares = (np.bincount(values) / len(values) for values in columns.T)
    information = np.cumsum([-np.log(own @ own) for own in shares])
    cut = int(np.abs(information - information[-1] / 2).argmin()) + 1
    return [half for half in (columns[:, :cut], columns[:, cut:]) if half.shape[1]]


def _agreement(half: Ints, copies: Ints) -> Floats:
    """For each row, the chance that another one, which is no copy, has the same values."""

    def others(codes: Ints) -> Ints:
        return np.asarray(np.bincount(codes)[codes] - copies)

    if_independent = np.ones(len(half))
    for values in half.T:
        if_independent *= (others(values) + 1) / (len(half) - copies + 1)
    return np.asarray(np.maximum(others(row_codes(half)) / len(half), if_independent))
