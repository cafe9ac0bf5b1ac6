"""Why a row's risk is high: by how much it falls when a column takes its usual values instead."""

from collections.abc import Sequence

import numpy as np

from elmbench.arrays import Bools, Floats, Ints
from elmbench.datasets.anonymity import MISSING_LEVEL, levels_by_risk, shared_quantiles
from elmbench.datasets.preparation import Preparation
from elmbench.deployment.importances import VALUES_AT_ONCE, FileColumns, Swaps
from elmbench.deployment.predictor import Predictor

SHARES = np.array([1, 3, 5]) / 6  # the middle of each third of the rows
LEVELS_TRIED = 12  # where the model does not say which are common
SLIGHTEST = 0.01  # in log-odds; a rise of under 1% in the odds is no reason
NO_REASON = -1


def usual_values(X: Floats, nominal: Sequence[int], rare: Bools) -> Floats:
    """A few for each input, gaps included. Each input is sorted alone, so they make up no row.

    Levels are sorted by their rate of the `rare` class, so that those taken span the risks.
    """
    places = SHARES * (len(X) - 1)
    usual = shared_quantiles(X, SHARES)
    for column in nominal:
        usual[:, column] = levels_by_risk(X[:, column], rare, places)
    return np.asarray(usual, dtype=float)


def _from_preparation(preparation: Preparation, n_inputs: int) -> Floats:
    """For a model that stores no usual values: the median of a number, and a category's levels."""
    usual = np.full((LEVELS_TRIED, n_inputs), np.nan)  # a gap is filled with the median
    is_level = np.isfinite(preparation.level) & (preparation.level != MISSING_LEVEL)
    for column in np.unique(preparation.source[is_level]):
        levels = preparation.level[is_level & (preparation.source == column)]
        usual[:, column] = levels[np.arange(LEVELS_TRIED) * len(levels) // LEVELS_TRIED]
    return usual


class Reasons:
    """A row's reasons depend on that row and the model alone."""

    def __init__(self, predictor: Predictor) -> None:
        self.columns = FileColumns.of(predictor.columns)
        self._rank, usual = predictor.rankings, predictor.usual_values
        if usual is None:
            usual = _from_preparation(predictor.preparation, len(predictor.columns))
        self._usual = usual
        # Equal values are tried once, and count as often as they occur.
        trials = []
        for column in range(len(self.columns.names)):
            own = np.nan_to_num(usual[:, self.columns.of_input == column], nan=np.inf)
            _, donors, sizes = np.unique(own, axis=0, return_index=True, return_counts=True)
            trials += [(column, *pair) for pair in zip(donors, sizes, strict=True)]
        self._tried, self._donors, sizes = np.array(trials).T
        self._shares = sizes / len(usual)

    def strongest(self, X: Floats, rankings: Floats, labels: Ints, count: int) -> Ints:
        """For each row, the columns that raise the odds of its label most; then NO_REASON."""
        found = np.full((len(X), count), NO_REASON)
        step = max(1, VALUES_AT_ONCE // (len(self._tried) * rankings.shape[1]))
        for first in range(0, len(X), step):
            rows = slice(first, first + step)
            rises = self._rises(X[rows], rankings[rows], labels[rows])
            order = np.argsort(-rises, axis=1, kind="stable")[:, :count]
            raising = np.take_along_axis(rises, order, axis=1) >= SLIGHTEST
            found[rows, : order.shape[1]] = np.where(raising, order, NO_REASON)
        return found

    def _rises(self, X: Floats, rankings: Floats, labels: Ints) -> Floats:
        """As (row, column)."""
        rows = np.arange(len(X)).repeat(len(self._tried))
        swaps = Swaps(rows, np.tile(self._tried, len(X)), np.tile(self._donors, len(X)))
        scores = swaps.scores(self._rank, X, rankings, self._usual, self.columns)
        falls = rankings[rows, labels[rows]] - scores[np.arange(len(rows)), labels[rows]]
        starts = np.flatnonzero(np.diff(self._tried, prepend=-1))
        return np.add.reduceat(falls.reshape(len(X), -1) * self._shares, starts, axis=1)
