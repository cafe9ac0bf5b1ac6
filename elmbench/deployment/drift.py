"""Tells whether a table in time order drifts, and how later rows then fare.

Blocks of dates estimate the saved model well, since their fits see every season. But they also see
the future, so they miss drift. A fit on the earlier half does not, but it may lack a season and
then look bad for no fault of the saved model. So the blocks give the estimate, and the earlier
half widens its intervals if there is evidence of drift.
"""

from typing import Any

import numpy as np
from scipy.special import expit, stdtr

from elmbench.arrays import Bools, Floats, Ints
from elmbench.datasets.dataset import Dataset, Split
from elmbench.datasets.splits import BLOCKS, can_hold_out, hold_out, stretches
from elmbench.deployment.assessment import Ranking, resamples
from elmbench.seeds import Seeds

FALSE_ALARMS = 0.01  # the chance of a false trend: in the rate, in the score, or in any input
MOST_INPUTS = 30  # whose effect is followed through time
SURE = 3.5  # standard errors, by which the fit on the earlier half must rank worse
SLIGHT, STEEP = 0.03, 0.1  # losses of ROC AUC: on the same rows, and against earlier rows
RESAMPLES = 100


def forward_split(data: Dataset) -> tuple[Split, ...]:
    """Give the split of the earlier from the later half, if the rows have a time and allow it."""
    time = data.grouping
    if not (time and time.in_blocks and can_hold_out(data.y, time)):
        return ()
    splits = hold_out(data.y, 1, 0.5, Seeds(()), time)
    return tuple(own for own in splits if len(np.unique(data.y[own.train])) == len(data.classes))


def periods_of(data: Dataset) -> Ints:
    """Number each row's block of dates, from the earliest."""
    assert data.grouping is not None
    return stretches(data.grouping.keys, BLOCKS)


def has_trend(X: Floats, members: Bools, log_odds: Floats, periods: Ints) -> bool:
    """Whether the class's rate, or the effect of an input or of the score, moves with time.

    This is the score test for a logistic regression's slopes on time, given held-out `log_odds`.
    A season that the inputs explain leaves no trend in the errors.
    """
    from scipy.stats import rankdata

    n_periods, chances = periods.max() + 1, expit(log_odds)
    errors, weights = members - chances, chances * (1 - chances)
    if n_periods < 4:
        return False
    ranks = rankdata(np.column_stack([log_odds, np.nan_to_num(X[:, :MOST_INPUTS])]), axis=0)
    effects = np.column_stack([np.ones(len(X)), ranks / len(X)])
    effects[:, 1:] -= np.average(effects[:, 1:], axis=0, weights=weights)
    trends = effects * (periods - np.average(periods, weights=weights))[:, None]
    # What a constant error of the model would explain is no trend.
    roots = np.sqrt(weights)[:, None]
    trends -= effects @ np.linalg.lstsq(roots * effects, roots * trends, rcond=None)[0]
    sums, variances = (
        np.array([np.bincount(periods, own) for own in terms.T])
        for terms in (trends * errors[:, None], trends**2 * weights[:, None])
    )
    used = variances.sum(axis=1) > 1e-9
    sums, variances = sums[used], variances[used]
    total, variance = sums.sum(axis=1), variances.sum(axis=1)
    # Rows of one period may err together, as on a stormy day, which makes a trend less sure.
    strays = sums - variances * (total / variance)[:, None]
    spread = np.sqrt(np.maximum(variance, np.square(strays).sum(axis=1)))
    chance = 2 * stdtr(2 * n_periods, -np.abs(total) / spread)
    tries = np.where(np.flatnonzero(used) < 2, 1, used[2:].sum())
    return bool((chance * tries < FALSE_ALARMS).any())


def ranks_worse(members: Bools, scores: Floats, others: Floats, least: float) -> bool:
    """Whether `scores` have a lower ROC AUC than `others`, by `least` and beyond chance.

    Each is NaN for the rows that it is not judged on.
    """
    weights = np.vstack([np.ones(len(members)), *resamples(np.arange(len(members)), RESAMPLES)])

    def areas(own: Floats) -> Floats:
        rows = ~np.isnan(own)
        return Ranking(own[rows], members[rows]).areas(weights[:, rows])[0]

    losses = areas(others) - areas(scores)
    known = losses[~np.isnan(losses)]
    return bool(len(known) > 1 and losses[0] > max(SURE * known.std(), least))


def drifts(data: Dataset, label: int, in_blocks: Floats, forward: Floats) -> bool:
    """Whether the rows' held-out log-odds of a class show drift. A row without any has NaN.

    Those `in_blocks` are from the cross-validation, and those `forward` from the earlier half.
    """
    periods, members, scored = periods_of(data), data.y == label, ~np.isnan(in_blocks)
    numbers = np.delete(data.X[scored], data.nominal + data.date_parts, axis=1)
    if has_trend(numbers, members[scored], in_blocks[scored], periods[scored]):
        return True
    ahead, last = ~np.isnan(forward), np.where(is_late(periods), forward, np.nan)
    on_same_rows, earlier = (np.where(rows, in_blocks, np.nan) for rows in (ahead, ~ahead))
    return ranks_worse(members, np.where(scored, forward, np.nan), on_same_rows, SLIGHT) or (
        ranks_worse(members, last, earlier, STEEP)
    )


def is_late(periods: Ints) -> Bools:
    """Mark the last quarter of the periods."""
    return np.asarray(periods >= 0.75 * periods.max())


def carried_on(expected: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """Give the `later` intervals as they would be if each figure moved as far once more."""
    return {
        "intervals": {
            name: np.clip(np.add(ends, later[name] - expected[name]), 0, 1).tolist()
            for name, ends in later["intervals"].items()
            if expected[name] is not None
        }
    }
