"""Summarises training rows for a saved model, which must keep nothing of a single person."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from elmbench.arrays import Bools, Floats, Ints

MISSING_LEVEL = -1.0
POOLED_LEVEL = -2.0
FEWEST_SHARING = 5  # rows or groups, behind each level and each number that a model keeps
SIZEABLE_POOL = 50  # rows, or a tenth of all, from which the pooled levels' risk can be learnt
MANY_OWNERS = 50  # from which a range's ends come from five groups instead of five rows
STAND_INS = 12


@dataclass(frozen=True)
class Pooling:
    """Replaces each rare or new level. The tuples have an entry for each of the `columns`."""

    columns: Ints
    levels: tuple[Floats, ...]  # that are kept, the commonest first; a sizeable pool is among them
    stand_ins: Floats  # (stand-in, column): levels in proportion to their rows

    @classmethod
    def fit(cls, X: Floats, y: Ints, nominal: Sequence[int], owners: Ints | None) -> "Pooling":
        """Learn which levels enough rows, or enough of their `owners`, share."""
        rare, kept, stand_ins = y != np.bincount(y).argmax(), [], []
        for values in _levels(X[:, nominal]).T:
            shared = is_shared(values, owners) & (values != POOLED_LEVEL)
            pool = np.flatnonzero(~shared)
            is_sizeable = len(pool) >= min(SIZEABLE_POOL, len(y) / 10)
            if not shared.any() or (is_sizeable and is_shared(shared, owners)[pool[0]]):
                values, shared = np.where(shared, values, POOLED_LEVEL), np.ones(len(y), dtype=bool)
            levels, sizes = np.unique(values[shared], return_counts=True)
            kept.append(levels[np.argsort(-sizes, kind="stable")])
            places = np.ceil((np.arange(STAND_INS) + 0.5) / STAND_INS * sizes.sum()) - 1
            picks = levels_by_risk(values[shared], rare[shared], places)
            stand_ins.append(np.random.default_rng(len(kept)).permutation(picks))
        return cls(np.array(nominal), tuple(kept), np.column_stack(stand_ins))

    def __call__(self, X: Floats) -> Floats:
        """Give the rows with each other level replaced by the pool, or else by the commonest."""
        X = X.astype(np.float64)
        for column, levels in zip(self.columns, self.levels, strict=True):
            other = POOLED_LEVEL if POOLED_LEVEL in levels else levels[0]
            X[~np.isin(_levels(X[:, column]), levels), column] = other
        return X

    def unknown(self, X: Floats) -> Bools:
        """Mark, as (row, column), the levels of which a model has learnt nothing."""
        found = np.zeros((len(X), len(self.columns)), dtype=bool)
        for place, (column, levels) in enumerate(zip(self.columns, self.levels, strict=True)):
            if POOLED_LEVEL not in levels:
                found[:, place] = ~np.isin(_levels(X[:, column]), levels)
        return found


def _levels(values: Floats) -> Floats:
    return np.nan_to_num(values, nan=MISSING_LEVEL)


def levels_by_risk(values: Floats, rare: Bools, places: Floats) -> Floats:
    """Sort the rows by their level's rate of the `rare` class, and give the levels at `places`."""
    levels, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    order = np.argsort(np.bincount(codes, rare) / sizes, kind="stable")
    return np.asarray(levels[order[sizes[order].cumsum().searchsorted(places, "right")]])


def is_shared(values: Floats | Bools, owners: Ints | None) -> Bools:
    """Mark the rows whose value five rows have, or five of the `owners`, or half of a few."""
    codes = np.unique(values, return_inverse=True)[1]
    if owners is None:
        return np.asarray(np.bincount(codes)[codes] >= FEWEST_SHARING)
    n_owners = int(owners.max()) + 1
    holders = np.bincount(np.unique(codes * n_owners + owners) // n_owners)
    is_wide = holders >= min(FEWEST_SHARING, n_owners // 2)
    return np.asarray((is_wide & (np.bincount(codes) >= FEWEST_SHARING))[codes])


def shared_quantiles(X: Floats, shares: Floats) -> Floats:
    """Give, as (share, column), the mean of the five values around each quantile. Gaps are last."""
    ordered, width = np.sort(X, axis=0), min(FEWEST_SHARING, len(X))
    firsts = np.clip(np.rint(shares * (len(X) - 1)).astype(int) - width // 2, 0, len(X) - width)
    runs = ordered[firsts[:, None] + np.arange(width)].astype(np.float64)
    return np.asarray(runs[:, 0] + (runs - runs[:, :1]).mean(axis=1))  # exact if they are equal


def shared_medians(X: Floats) -> Floats:
    """Give each column's middle as `shared_quantiles` does, without its gaps; 0 if it is empty."""
    half, gaps = np.array([0.5]), np.isnan(X)
    medians = shared_quantiles(X, half)[0]
    for column in np.flatnonzero(gaps.any(axis=0)):
        known = X[~gaps[:, column], column, None]
        medians[column] = shared_quantiles(known, half).item() if len(known) > 1 else 0
    return np.asarray(medians)


def shared_range(X: Floats, owners: Ints | None) -> tuple[Floats, Floats]:
    """Give each column's ends as the rounded means of its five lowest and five highest values."""
    lows = highs = X
    if owners is not None and owners.max() + 1 >= MANY_OWNERS:
        order = np.argsort(owners, kind="stable")
        starts = np.flatnonzero(np.diff(owners[order], prepend=-1))
        lows, highs = (own.reduceat(X[order], starts) for own in (np.minimum, np.maximum))
    middle = shared_quantiles(X, np.array([0.5]))[0]
    low, high = (shared_quantiles(own, np.array([end]))[0] for own, end in ((lows, 0), (highs, 1)))
    return _rounded(low, middle, lows), _rounded(high, middle, highs)


def _rounded(ends: Floats, middle: Floats, X: Floats) -> Floats:
    """Round toward the middle by up to a fiftieth, since a mean with four zeros shows the fifth."""
    distances = np.abs(ends - middle)
    is_common = ((ends == X).sum(axis=0) >= FEWEST_SHARING) | (distances <= 1e-12 * np.abs(ends))
    steps = 10 ** np.floor(np.log10(np.where(is_common, 1, distances) / 50))
    rounded = np.where(ends > middle, np.floor(ends / steps), np.ceil(ends / steps)) * steps
    return np.where(is_common, ends, rounded)
