"""Computes classification scores from confusion counts.

Counts are (..., true class, predicted class), with one more column for rejected rows. Every
score but the cost and the rejection rate is taken over the accepted rows.
"""

from collections.abc import Sequence

import numpy as np

from elmbench.arrays import Floats, Ints

REJECT = -1  # the prediction of a method that declines to answer

_AT_ONCE = 2**16  # predictions counted in one call; more would leave the cache


def confusion(y: Ints, predictions: Ints, n_classes: int) -> Ints:
    """Give the confusion counts for each row of `predictions`, which is (..., sample).

    The counts have a row for each true class, a column for each predicted class, and a last column
    for the prediction `REJECT`, which is -1. Every score takes them, and keeps any leading axes.
    """
    width = n_classes + 1
    rows, size = predictions.reshape(-1, len(y)), n_classes * width
    counts = np.empty((len(rows), size), dtype=np.intp)
    step = max(1, _AT_ONCE // max(len(y), size))
    for first in range(0, len(rows), step):
        part = rows[first : first + step]
        places = np.where(part == REJECT, n_classes, part).astype(np.intp)
        places += y.astype(np.intp) * width
        places += size * np.arange(len(part))[:, None]
        counted = np.bincount(places.ravel(), minlength=len(part) * size)
        counts[first : first + step] = counted.reshape(-1, size)
    return counts.reshape(*predictions.shape[:-1], n_classes, width)


def rarest(sizes: Sequence[int]) -> int:
    """Give the index of the smallest class, and the last one among equals."""
    return len(sizes) - 1 - int(np.argmin(sizes[::-1]))


def _ratio(numerator: Floats | Ints, denominator: Floats | Ints) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(numerator / denominator)


def _right(counts: Ints) -> Ints:
    return np.diagonal(counts, axis1=-2, axis2=-1)


def recalls(counts: Ints) -> Floats:
    """Give each class's accuracy, which is NaN for a class with no accepted row."""
    return _ratio(_right(counts), counts[..., :-1].sum(axis=-1))


def precisions(counts: Ints) -> Floats:
    """Give the share of each class's predictions that are right, or 0 if it is never predicted.

    As in `recalls`, a class with no accepted row has NaN.
    """
    shares = np.nan_to_num(_ratio(_right(counts), counts[..., :-1].sum(axis=-2)))
    return np.where(np.isnan(recalls(counts)), np.nan, shares)


def f_measures(counts: Ints) -> Floats:
    """Give the harmonic mean of each class's precision and recall, with NaN as in `recalls`."""
    accepted = counts[..., :-1]
    true, predicted = accepted.sum(axis=-1), accepted.sum(axis=-2)
    return np.where(true > 0, _ratio(2 * _right(counts), true + predicted), np.nan)


def of_interest(values: Floats, rare: int) -> Floats:
    """Reduce per-class values to the `rare` class's of two, or else the mean of those defined."""
    return values[..., rare] if values.shape[-1] == 2 else _mean_of_defined(values)


def with_rejections_missed(counts: Ints) -> Ints:
    """Give counts under which a rejected row lowers its class's recall, and no precision.

    The rejections become the answers of one more class, which has no rows.
    """
    return np.pad(counts, [(0, 0)] * (counts.ndim - 2) + [(0, 1), (0, 1)])


def gmean(counts: Ints) -> Floats:
    """Give the geometric mean of the present classes' recalls (Eq. 10), or NaN with under two.

    A class that is present but wholly rejected is never predicted, and so gives 0.
    """
    present = counts.sum(axis=-1) > 0
    with np.errstate(divide="ignore"):
        logs = np.where(present, np.log(np.nan_to_num(recalls(counts))), 0)
    n_present = present.sum(axis=-1)
    return np.where(n_present > 1, np.exp(_ratio(logs.sum(axis=-1), n_present)), np.nan)


def accuracy(counts: Ints) -> Floats:
    """Give the share of right answers."""
    return _ratio(_right(counts).sum(axis=-1), counts[..., :-1].sum(axis=(-2, -1)))


def _mean_of_defined(values: Floats) -> Floats:
    return _ratio(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))


def balanced_accuracy(counts: Ints) -> Floats:
    """Give the mean accuracy of the classes present."""
    return _mean_of_defined(recalls(counts))


def f1(counts: Ints) -> Floats:
    """Give F1 averaged over the classes that are present or predicted."""
    accepted = counts[..., :-1]
    both = accepted.sum(axis=-1) + accepted.sum(axis=-2)
    return _mean_of_defined(_ratio(2 * _right(counts), both))


def mcc(counts: Ints) -> Floats:
    """Give Matthews' correlation in Gorodkin's multiclass form, or 0 if a side is constant."""
    accepted = counts[..., :-1].astype(float)
    true, predicted = accepted.sum(axis=-1), accepted.sum(axis=-2)
    total = true.sum(axis=-1)
    covariance = _right(counts).sum(axis=-1) * total - np.vecdot(true, predicted)
    variances = (total**2 - np.vecdot(true, true)) * (total**2 - np.vecdot(predicted, predicted))
    return np.where(variances > 0, _ratio(covariance, np.sqrt(variances)), 0.0)


def rejection_rate(counts: Ints) -> Floats:
    """Give the share of rows that got no answer."""
    return _ratio(counts[..., -1].sum(axis=-1), counts.sum(axis=(-2, -1)))


def average_cost(counts: Ints, costs: Floats) -> Floats:
    """Give the mean cost of a row. `costs` is laid out as the counts are, rejection last."""
    return _ratio((counts * costs).sum(axis=(-2, -1)), counts.sum(axis=(-2, -1)))
