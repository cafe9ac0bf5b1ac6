"""Learns from training rows how to fill gaps, encode, select and scale the inputs.

For a saved model, it does so from summaries that keep nothing of any one row."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elmbench.arrays import Bools, Floats, Ints
from elmbench.saving import saved_as

MISSING_LEVEL = -1.0
POOLED_LEVEL = -2.0
FEWEST_SHARING = 5  # rows or groups, behind each level and each number that a model keeps
SIZEABLE_POOL = 50  # rows, or a tenth of all, from which the pooled levels' risk can be learnt
MANY_OWNERS = 50  # from which a range's ends come from five groups instead of five rows
STAND_INS = 12

ROUNDING = 1e-13  # a spread below this share of the values' size is no signal
FEW_LEVELS = 8  # up to which compact inputs have an indicator for each
MOST_INDICATORS = 1000  # up to which any others do
COMMON = 0.02  # the share of rows from which a level has its indicator all the same
FEWEST_GAPS = 5  # from which they may be a signal
SIGNIFICANT = 0.01
GAP = np.inf  # the `level` and the `fill` of an input that marks the gaps in a number


@saved_as("pooling")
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
        """Replace each level that is not kept by the pool, or else by the commonest level."""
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
        lows, highs = (extreme.reduceat(X[order], starts) for extreme in (np.minimum, np.maximum))
    middle = shared_quantiles(X, np.array([0.5]))[0]
    low, high = (
        shared_quantiles(rows, np.array([end]))[0] for rows, end in ((lows, 0), (highs, 1))
    )
    return _rounded(low, middle, lows), _rounded(high, middle, highs)


def _rounded(ends: Floats, middle: Floats, X: Floats) -> Floats:
    """Round toward the middle by up to a fiftieth, since a mean with four zeros shows the fifth."""
    distances = np.abs(ends - middle)
    is_common = ((ends == X).sum(axis=0) >= FEWEST_SHARING) | (distances <= 1e-12 * np.abs(ends))
    steps = 10 ** np.floor(np.log10(np.where(is_common, 1, distances) / 50))
    rounded = np.where(ends > middle, np.floor(ends / steps), np.ceil(ends / steps)) * steps
    return np.where(is_common, ends, rounded)


@dataclass(frozen=True)
class Origins:
    """Which of a data set's columns each model input comes from."""

    source: Ints  # an entry per model input
    nominal: tuple[int, ...]
    names: tuple[str, ...]
    numbered: tuple[int, ...] = ()  # the inputs that have a value for each level of a category
    coded: tuple[int, ...] = ()  # the inputs that hold a category's own indices of its levels


@saved_as("preparation")
@dataclass(frozen=True)
class Preparation:
    """A map from raw columns to model inputs. Each array has an entry per model input."""

    source: Ints  # the raw column it comes from
    level: Floats  # the level it indicates, or NaN if it is a number
    fill: Floats  # what replaces a missing value
    centre: Floats
    factor: Floats
    low: Floats | None = None  # the training range, before scaling, if inputs are held to it
    high: Floats | None = None
    numbered: tuple[int, ...] = ()  # the inputs that give a level's place in one of the `orders`
    orders: tuple[Floats, ...] = ()  # the levels, the commonest first
    pooling: Pooling | None = None  # applied first, if rare levels are pooled

    @classmethod
    def fit(
        cls,
        X: Floats,
        y: Ints,
        nominal: Sequence[int] = (),
        *,
        scale: bool = True,
        select: int | None = None,
        bounded: bool = False,
        anonymous: bool = False,
        owners: Ints | None = None,
        compact: bool = False,
        left_out: Sequence[int] = (),
    ) -> "Preparation":
        """Learn the map from training rows.

        A missing number becomes the median. A nominal column becomes one indicator per level
        seen, with "missing" as a level of its own. `select` keeps that many inputs, by their
        ANOVA F score. `scale` maps each input's range to [-1, 1], and a constant to 0.
        `bounded` moves later values that lie outside that range to its nearer end.

        If `anonymous`, the map keeps nothing of a single row or of one of the rows' `owners`: rare
        levels are pooled, and several rows make up each median and each end of a range.

        Too many levels give indicators for the common ones alone, and one input that numbers all
        by their frequency. `compact` does that from fewer levels, and marks the gaps in numbers.
        The raw columns in `left_out` give no input.
        """
        pooling = Pooling.fit(X, y, nominal, owners) if anonymous and len(nominal) else None
        X = pooling(X) if pooling else X
        result = _encoding(X, nominal, compact, shared_medians(X) if anonymous else _medians(X))
        if left_out:
            result = _selected(result, np.flatnonzero(~np.isin(result.source, left_out)))
        if select is not None and select < len(result.source):
            result = _selected(result, _best_inputs(result(X), y, select))
        if not (scale or bounded):
            return replace(result, pooling=pooling)
        encoded = result(X)
        low, high = encoded.min(axis=0), encoded.max(axis=0)
        if anonymous:
            numbers = np.setdiff1d(np.flatnonzero(np.isnan(result.level)), result.numbered)
            low[numbers], high[numbers] = shared_range(encoded[:, numbers], owners)
        result = replace(result, pooling=pooling)
        result = replace(result, low=low, high=high) if bounded else result
        if not scale:
            return result
        factor = np.divide(2, high - low, out=np.zeros(len(low)), where=_varies(low, high))
        return replace(result, centre=(low + high) / 2, factor=factor)

    @classmethod
    def keeping_raw(
        cls, X: Floats, nominal: Sequence[int], left_out: Sequence[int]
    ) -> "Preparation":
        """Learn a map that only scales the numbers, and leaves gaps and levels as they are."""
        source = np.setdiff1d(np.arange(X.shape[1]), left_out)
        low, high = (extreme.reduce(X).astype(float)[source] for extreme in (np.fmin, np.fmax))
        factor = np.divide(2, high - low, out=np.zeros(len(low)), where=_varies(low, high))
        is_level, none = np.isin(source, nominal), np.full(len(source), np.nan)
        centre = np.where(is_level, 0, (low + high) / 2)
        return cls(source, none, none, centre, np.where(is_level, 1, factor))

    @property
    def ranges(self) -> dict[int, tuple[float, float]]:
        """The training range of each raw numeric column that varies, if inputs are held to it."""
        if self.low is None or self.high is None:
            return {}
        places = np.flatnonzero(np.isnan(self.level) & _varies(self.low, self.high))
        places = np.setdiff1d(places, self.numbered)
        return {int(self.source[n]): (float(self.low[n]), float(self.high[n])) for n in places}

    def __call__(self, X: Floats) -> Floats:
        """Turn raw rows into model inputs, in float64."""
        X = self.pooling(X) if self.pooling else X
        inputs = X.take(self.source, axis=1).astype(np.float64, copy=False)
        np.copyto(inputs, self.fill, where=np.isnan(inputs))
        indicators = ~np.isnan(self.level)
        inputs[:, indicators] = inputs[:, indicators] == self.level[indicators]
        for place, order in zip(self.numbered, self.orders, strict=True):
            inputs[:, place] = np.log1p(_places(inputs[:, place], order))
        if self.low is not None:
            np.clip(inputs, self.low, self.high, out=inputs)
        inputs -= self.centre
        inputs *= self.factor
        return inputs


def _encoding(X: Floats, nominal: Sequence[int], compact: bool, medians: Floats) -> Preparation:
    """Learn to fill gaps and encode levels, without scaling and without looking at a label."""
    inputs: list[tuple[int, float, float]] = []  # source, level and fill
    orders: dict[int, Floats] = {}
    marked: set[bytes] = set()
    categories = set(nominal)
    for column, median in enumerate(medians.tolist()):
        if column not in categories:
            inputs.append((column, np.nan, median))
            gaps = np.isnan(X[:, column]) if compact else None
            if gaps is not None and gaps.sum() >= FEWEST_GAPS and gaps.tobytes() not in marked:
                marked.add(gaps.tobytes())
                inputs.append((column, GAP, GAP))
            continue
        levels, sizes = np.unique(
            np.nan_to_num(X[:, column], nan=MISSING_LEVEL), return_counts=True
        )
        if levels[-1] >= MOST_INDICATORS or (compact and len(levels) > FEW_LEVELS):
            orders[len(inputs)] = levels[np.argsort(-sizes, kind="stable")]
            inputs.append((column, np.nan, MISSING_LEVEL))
            levels = levels[sizes >= COMMON * len(X)]
        elif compact and len(levels) == 2:
            levels = levels[:1]
        inputs += [(column, level, MISSING_LEVEL) for level in levels.tolist()]
    source, level, fill = map(np.array, zip(*inputs, strict=True))
    unscaled = np.zeros(len(source)), np.ones(len(source)), None, None
    return Preparation(source, level, fill, *unscaled, tuple(orders), tuple(orders.values()))


def tells_of_class(values: Floats, y: Ints, keys: NDArray[Any] | None) -> bool:
    """Say whether the class rates differ between the values of a part of a date, beyond chance.

    The rows that share a value and one of the `keys`, such as a day's, are one piece of evidence.
    """
    from sklearn.feature_selection import f_classif

    values = np.nan_to_num(values, nan=MISSING_LEVEL)
    bins = (values // 3 if len(np.unique(values)) > 13 else values).astype(int)  # hours in threes
    units = np.arange(len(y)) if keys is None else np.unique(keys, return_inverse=True)[1]
    _, firsts, cells = np.unique(32 * units + bins + 1, return_index=True, return_inverse=True)
    rates = [np.bincount(cells, y == label) / np.bincount(cells) for label in np.unique(y)[1:]]
    if not rates or not 1 < len(np.unique(bins)) < len(firsts):
        return False
    with warnings.catch_warnings(action="ignore"):  # about rates that do not vary
        chances = f_classif(np.column_stack(rates), bins[firsts])[1]
    return bool((chances < SIGNIFICANT / len(rates)).any())


def _selected(whole: Preparation, kept: Ints) -> Preparation:
    old = dict(zip(whole.numbered, whole.orders, strict=True))
    orders = {place: old[before] for place, before in enumerate(kept.tolist()) if before in old}
    unscaled = np.zeros(len(kept)), np.ones(len(kept)), None, None
    source, level, fill = whole.source[kept], whole.level[kept], whole.fill[kept]
    return Preparation(source, level, fill, *unscaled, tuple(orders), tuple(orders.values()))


def _places(levels: Floats, order: Floats) -> Floats:
    """Give each level's place in the `order`. One not in it goes between the two rarest."""
    rising = np.argsort(order)
    found = rising[order.searchsorted(levels, sorter=rising).clip(max=len(order) - 1)]
    return np.where(order[found] == levels, found, len(order) - 1.5)


def _varies(low: Floats, high: Floats) -> Bools:
    """Mark the ranges that are more than rounding noise."""
    return np.asarray(high - low > np.maximum(ROUNDING * np.maximum(-low, high), 1e-200))


def has_rounding_noise(X: Floats) -> bool:
    """Say whether a column could be constant but for rounding, in some large part of the rows."""
    if X.dtype != np.float64:
        return False
    for values, median in zip(X.T, _medians(X), strict=True):
        near = values[np.abs(values - median) <= ROUNDING * abs(median)]
        if 2 * len(near) >= np.count_nonzero(~np.isnan(values)) > 0 and np.ptp(near):
            return True
    return False


def _medians(X: Floats) -> Floats:
    if not np.isnan(X).any():
        return np.asarray(np.median(X, axis=0), dtype=np.float64)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # an empty column gets 0
        return np.nan_to_num(np.nanmedian(X, axis=0)).astype(np.float64)


def _best_inputs(inputs: Floats, y: Ints, count: int) -> Ints:
    from sklearn.feature_selection import f_classif  # here, so that workers start quickly

    # f_classif subtracts sums of squares, in which a large offset swamps the variance.
    centred = inputs - np.median(inputs, axis=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # constant inputs score NaN, and rank last
        scores = np.nan_to_num(f_classif(centred, y)[0], nan=-1)
    return np.sort(np.argsort(-scores, kind="stable")[:count])
