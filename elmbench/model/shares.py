"""Summarises how the training rows spread over each input, so that new rows can be compared."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from elmbench.arrays import Bools, Floats, Ints
from elmbench.datasets.dataset import Dataset
from elmbench.datasets.preparation import FEWEST_SHARING, POOLED_LEVEL, shared_quantiles
from elmbench.datasets.splits import BLOCKS, stretches
from elmbench.saving import saved_as

QUANTILES = np.array([0.005, 0.02, 0.05, *np.arange(1, 10) / 10, 0.95, 0.98, 0.995])
#: A bin for each quantile or common level, one on either side of them, and the last for gaps.
N_BINS = len(QUANTILES) + 3
# A rarer level was partly picked for being frequent in these very rows, and would seem to fall.
COMMON_SHARE, COMMON_ROWS = 0.01, 20


@saved_as("training-shares")
@dataclass(frozen=True)
class TrainingShares:
    """The share of the training rows in each bin of each input. The arrays have a row an input."""

    inputs: Ints  # the places of the inputs, which are all but the parts of dates
    is_category: Bools
    values: Floats  # that stand for the bins; NaN for the gaps and for a bin that is not used
    shares: Floats
    lowest: Floats  # of the `compared` shares, in any block of dates
    highest: Floats
    clumping: Floats  # how many rows are worth one independent row, as a group's rows are alike
    n_rows: int
    n_periods: int  # 1 for rows without a time

    @classmethod
    def of(cls, data: Dataset, ranges: dict[int, tuple[float, float]]) -> "TrainingShares":
        """Summarise the rows. No quantile goes beyond its input's anonymous range in `ranges`."""
        inputs = np.array([n for n, column in enumerate(data.columns) if not column.part], int)
        is_category = np.isin(inputs, data.nominal)
        time, group = data.grouping.parts if data.grouping else (None, None)
        periods = stretches(time.keys, BLOCKS) if time else np.zeros(len(data.y), dtype=int)
        units = [part.ranked().keys for part in (time and data.by_day(time), group) if part]
        values, shares, lowest, highest = np.zeros((4, len(inputs), N_BINS))
        clumping = np.ones(len(inputs))
        for row, (place, of_levels) in enumerate(zip(inputs.tolist(), is_category, strict=True)):
            column = data.X[:, place]
            values[row] = _levels(column) if of_levels else _quantiles(column, ranges.get(place))
            bins = _bins(column, values[row], of_levels)
            by_period = _counts(bins, periods)
            shares[row] = by_period.sum(axis=0) / len(bins)
            each = _compared(by_period / by_period.sum(axis=1, keepdims=True), of_levels)
            lowest[row], highest[row] = each.min(axis=0), each.max(axis=0)
            clumping[row] = max([1.0, *(_clumping(bins, keys, of_levels) for keys in units)])
        sizes = len(data.y), int(periods.max()) + 1
        return cls(inputs, is_category, values, shares, lowest, highest, clumping, *sizes)

    def bins(self, X: Floats, row: int) -> Ints:
        """Give the bin of each of the raw rows, for the input of this row of the arrays."""
        return _bins(X[:, self.inputs[row]], self.values[row], self.is_category[row])

    def counts(self, X: Floats) -> Ints:
        """Count raw rows as (input, bin)."""
        each = [np.bincount(self.bins(X, row), minlength=N_BINS) for row in range(len(self.inputs))]
        return np.array(each, dtype=int).reshape(-1, N_BINS)

    def compared(self, shares: Floats) -> Floats:
        """Give the shares that are tested: each level's, or those up to each quantile."""
        return np.where(self.is_category[:, None], shares, _compared(shares, of_levels=False))


def _padded(values: Sequence[float]) -> Floats:
    return np.append(values, np.full(N_BINS - len(values), np.nan))


def _levels(column: Floats) -> Floats:
    """Give a value for all other levels, and then the common ones."""
    levels, sizes = np.unique(column[column >= 0], return_counts=True)
    levels, sizes = levels[order := np.argsort(-sizes, kind="stable")], sizes[order]
    n_common = min((sizes >= max(COMMON_SHARE * len(column), COMMON_ROWS)).sum(), N_BINS - 2)
    other = levels[n_common] if n_common < len(levels) else POOLED_LEVEL
    return _padded([other, *np.sort(levels[:n_common])])


def _quantiles(column: Floats, ends: tuple[float, float] | None) -> Floats:
    """Give the different quantiles, with the first and the last once more for what lies beyond."""
    known = column[~np.isnan(column)]
    if len(known) < FEWEST_SHARING or ends is None:  # a constant cannot matter, but its gaps may
        return _padded([float(known.mean()) if len(known) >= FEWEST_SHARING else 0.0])
    distinct = np.unique(shared_quantiles(known[:, None], QUANTILES).clip(*ends))
    return _padded([distinct[0], *distinct, distinct[-1]])


def _bins(column: Floats, values: Floats, of_levels: bool) -> Ints:
    values = values[~np.isnan(values)]
    if len(values) == 1:
        bins = np.zeros(len(column), dtype=np.intp)
    elif of_levels:
        places = values[1:].searchsorted(column).clip(max=len(values) - 2)
        bins = np.where(values[1:][places] == column, places + 1, 0)
    else:  # a value goes to the nearest quantile, unless it is well beyond the last
        inner = values[1:-1]
        reach = np.diff(inner)[[0, -1]] / 2 if len(inner) > 1 else 1e-6 * np.abs(inner[[0, 0]])
        edges = [inner[0] - reach[0], *(inner[:-1] + np.diff(inner) / 2), inner[-1] + reach[1]]
        bins = np.searchsorted(edges, column) + (column == edges[0])
    return np.where(np.isnan(column), N_BINS - 1, bins)


def _counts(bins: Ints, units: Ints) -> Ints:
    size = N_BINS * (int(units.max()) + 1)
    return np.bincount(N_BINS * units + bins, minlength=size).reshape(-1, N_BINS)


def _compared(shares: Floats, of_levels: bool) -> Floats:
    if of_levels:
        return shares
    return np.concatenate([shares[..., :-1].cumsum(axis=-1), shares[..., -1:]], axis=-1)


def _clumping(bins: Ints, units: Ints, of_levels: bool) -> float:
    """Give the design effect: how much more the shares vary than independent rows' would."""
    counts = _compared(_counts(bins, units).astype(float), of_levels)
    sizes, shares = np.bincount(units), counts.sum(axis=0) / len(bins)
    independent = len(bins) * (shares * (1 - shares)).sum()
    found = np.square(counts - np.outer(sizes, shares)).sum()
    # The shares are these very units' own, which hides one unit's worth of their spread.
    hidden = 1 - np.square(sizes / len(bins)).sum()
    return float(found / independent / hidden) if independent * hidden > 1e-9 else 1.0
