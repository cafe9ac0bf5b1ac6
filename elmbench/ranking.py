"""Computes each class's ROC AUC and average precision against the rest, for many cells at once.

The values are scikit-learn's, ties included. Its functions take a millisecond a call, which is
several times what a cell of a sweep costs.
"""

import numpy as np

from elmbench.arrays import Floats, Ints

_ONE_COLUMN = (
    "; with two classes `train.targets` has one column, so size the output weights by "
    "`train.targets.shape[1]` and not by `train.n_classes`"
)


def per_class(scores: Floats) -> Floats:
    """Give scores a column for each class, where two classes had only the second one's."""
    return np.concatenate([-scores, scores], axis=-1) if scores.shape[-1] == 1 else scores


def refuse_equal_columns(scores: Floats) -> None:
    """Raise a ValueError if the scores differ between rows, but never between the classes.

    One constant passes, since a model may rightly have learnt nothing.
    """
    if scores.ndim != 2 or scores.shape[1] < 2 or not len(scores) or scores[0, 0] != scores[0, 1]:
        return
    if (scores == scores[:, :1]).all() and (scores != scores[0, 0]).any():
        raise ValueError(
            "the method's scores are the same for every class, so its labels mean nothing"
            + _ONE_COLUMN * (scores.shape[1] == 2)
        )


def for_all_classes(scores: Floats, present: Ints, n_classes: int) -> Floats:
    """Widen the scores of the `present` classes. The rest get one constant, below all others."""
    widened = np.full((len(scores), n_classes), scores.min(initial=0) - 1)
    widened[:, present] = scores
    return widened


def ranking_metrics(y: Ints, scores: Floats) -> tuple[Floats, Floats]:
    """Give ROC AUC and average precision as (cell, class), from scores as (cell, row, column).

    Both are NaN for a class that has no row, or all the rows.
    """
    n_cells, _, n_columns = scores.shape
    auc, precision = np.full((2, n_cells, max(n_columns, 2)), np.nan)
    for column in range(n_columns):
        label = 1 if n_columns == 1 else column
        members = y == label
        if members.all() or not members.any():
            continue
        positives, others = (
            scores[:, :, column].take(np.flatnonzero(rows), axis=1) for rows in (members, ~members)
        )
        positives.sort()
        others.sort()
        below = _count_below(others, positives)
        auc[:, label] = _area(positives, others, below)
        precision[:, label] = _average_precision(positives, others.shape[1] - below)
        if n_columns == 1:  # the first class ranks the same rows backward
            auc[:, 0] = auc[:, 1]
            rivals = _count_up_to(below, others.shape[1])
            precision[:, 0] = _average_precision(others[:, ::-1], rivals[:, ::-1])
    return auc, precision


def _count_below(values: Floats, limits: Floats) -> Ints:
    """Count, for each cell, how many of its sorted `values` lie under each of its `limits`."""
    return np.array([row.searchsorted(cuts) for row, cuts in zip(values, limits, strict=True)])


def _count_up_to(positions: Ints, size: int) -> Ints:
    """Count, for each cell, how many `positions` are at most 0, 1, ..., size - 1."""
    apart = positions + (size + 1) * np.arange(len(positions))[:, None]
    counts = np.bincount(apart.ravel(), minlength=len(positions) * (size + 1))
    return counts.reshape(-1, size + 1)[:, :-1].cumsum(axis=1)


def _area(own: Floats, others: Floats, below: Ints) -> Floats:
    """Give the ROC AUC, as the share of pairs that are in the right order. A tie counts half."""
    pairs = below.sum(axis=1).astype(float)
    nearest = np.take_along_axis(others, np.minimum(below, others.shape[1] - 1), axis=1)
    for cell in np.flatnonzero((nearest == own).any(axis=1)):
        pairs[cell] = (pairs[cell] + others[cell].searchsorted(own[cell], "right").sum()) / 2
    return np.asarray(pairs / (own.shape[1] * others.shape[1]))


def _average_precision(own: Floats, rivals: Ints) -> Floats:
    """Give each cell's average precision for one class.

    `own` holds that class's scores from the worst to the best, and `rivals` counts the other rows
    that score as well as each.
    """
    size = own.shape[1]
    hits = np.arange(size, 0, -1, dtype=float)
    tied = own[:, 1:] == own[:, :-1]
    if tied.any():  # rows with one score are flagged together
        hits = np.tile(hits, (len(own), 1))
        hits[:, 1:][tied] = np.inf
        np.minimum.accumulate(hits, axis=1, out=hits)
    return np.asarray((hits / (hits + rivals)).mean(axis=1))
