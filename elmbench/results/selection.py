"""Chooses a cell of the grid by one of the three selection rules, for `report` and `fit` alike."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from elmbench import metrics
from elmbench.arrays import Floats, Ints

_FIRST_IN_TIES = ("l", "C")


def choose(rule: str, merits: Floats, gmean_counts: Ints | None = None) -> Ints:
    """Choose cells as `best_cells` does. If the merits are Gmeans, pass their confusion counts."""
    if gmean_counts is None or gmean_counts.shape[-2] == 2:
        return best_cells(rule, merits)
    return best_cells(rule, merits, metrics.balanced_accuracy(gmean_counts))


def best_cells(rule: str, merits: Floats, balanced_accuracy: Floats | None = None) -> Ints:
    """Choose a cell for each (seed, fold), from merits as (seed, fold, cell): higher is better.

    The merits are validation scores for `validated` and test scores otherwise. An undefined merit
    never wins, and a tie goes to the earliest cell. A class that no cell gets right makes every
    Gmean 0, yet the other classes still matter, so `balanced_accuracy` then decides. Give none
    with two classes: there it would only reward the cell that never predicts the missed one.
    """

    def compared(values: Floats) -> Floats:
        values = mean_of_defined(values, axis=1)[:, None] if rule == "test-mean" else values
        # Rounded, so that the order of a sum cannot break a tie.
        return np.asarray(np.nan_to_num(values.round(9), nan=-np.inf))

    ranked = compared(merits)
    if balanced_accuracy is not None:
        instead = compared(100 * balanced_accuracy)
        ranked = np.where(ranked.max(axis=-1, keepdims=True) == 0, instead, ranked)
    return np.broadcast_to(ranked.argmax(axis=-1), merits.shape[:2])


def tie_order(parameters: Mapping[str, ArrayLike], n_cells: int) -> Ints:
    """Give the indices of the cells in the order that breaks ties.

    The fewest nodes come first, then the smallest C, then the other parameters by name, rising.
    """
    names = [*_FIRST_IN_TIES, *sorted(set(parameters) - set(_FIRST_IN_TIES))]
    keys = [np.asarray(parameters[name]) for name in names if name in parameters]
    keys = [key if key.dtype.kind in "biuf" else key.astype(str) for key in keys]
    return np.lexsort(keys[::-1]) if keys else np.arange(n_cells)


def mean_of_defined(values: Floats, axis: int | tuple[int, ...] | None = None) -> Floats:
    """Average the values that are not NaN. Where there are none, give NaN without a warning."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis=axis) / (~np.isnan(values)).sum(axis=axis))
