"""Computes how a score that is chosen on test data grows with the number of cells tried."""

import numpy as np

from elmbench.arrays import Floats
from elmbench.errors import NotApplicableError
from elmbench.report.view import View
from elmbench.results.measures import Measure
from elmbench.results.selection import mean_of_defined


def expected_best(merits: Floats) -> Floats:
    """Give the expected largest of 1, 2, ... of the merits, drawn at random without replacement."""
    falling, size = -np.sort(-merits), len(merits)
    # For each merit, the chance that no better one has been drawn so far.
    none_better, expected = np.ones(size), []
    for drawn in range(size):
        none_better *= np.maximum(1 - np.arange(size) / (size - drawn), 0)
        expected.append(-np.diff(none_better, append=0) @ falling)
    return np.array(expected)


def best_of(view: View, method: str, measure: Measure) -> Floats:
    """Give a method's average over the data sets under test-mean, with 1, 2, ... of its cells."""
    curves = []
    for result in view.runs_of(method):
        if (grid := result.grid()) is None:
            raise NotApplicableError(
                f"{method} on {result.record.dataset} is incomplete: {view.unfinished()}"
            )
        by_seed = measure.sign * mean_of_defined(view.scoring(measure).of(grid, "test"), axis=1)
        curves.append(measure.sign * np.mean([expected_best(cells) for cells in by_seed], axis=0))
    return np.asarray(np.mean(curves, axis=0))
