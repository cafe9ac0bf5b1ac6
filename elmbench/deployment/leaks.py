"""Columns that part the classes almost alone, as one does that was filled in after the event."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from elmbench.arrays import Bools, Floats, Ints
from elmbench.deployment.assessment import Answered, Ranking
from elmbench.deployment.importances import UNUSED, FileColumns, stratified
from elmbench.reading.schema import Column
from elmbench.seeds import Seeds

ROC_AUC = 0.97  # from which a column is named
PRECISION_GAIN = 0.85  # or this share of the way from the class's rate to an average precision of 1
FALSE_ALARMS = 0.01  # the chance of naming one of all the columns, if they are noise
MOST_ROWS = 10_000
MOST_INPUTS = 300
MOST_CLASSES = 8  # the rarest
FEW_VALUES = 32  # up to which each number is a level of its own
BINS = 8  # for a class's rows, and as many for the others


@dataclass(frozen=True)
class Leak:
    """How well one column alone tells one class from the rest, on held-out rows."""

    column: str
    label: int
    roc_auc: float
    average_precision: float


def alone(
    X: Floats, inputs: Sequence[Column], answered: Answered, positive: int | None
) -> tuple[tuple[Leak, ...], Ints]:
    """The leaks, and the file's columns in the order of what each can do alone."""
    rows, weights = stratified(answered.y, MOST_ROWS, Seeds(("leaks",)).rng())
    weights *= answered.weights[rows]
    X, y, fit, columns = X[rows], answered.y[rows], answered.fit[rows], FileColumns.of(inputs)
    present, sizes = np.unique(answered.y, return_counts=True)
    labels = present[sizes.argsort(kind="stable")][:MOST_CLASSES].tolist()
    labels = labels if positive is None else [positive]
    labels = [label for label in labels if 0 < (y == label).sum() < len(y)]
    best, leaks = np.zeros(len(columns.names)), dict[str, Leak]()
    for place in _worth_a_look(X, inputs, y, labels).tolist():
        name, column = inputs[place].name, columns.of_input[place]
        if column == UNUSED:
            continue
        for label in labels:
            members = y == label
            bins = _bins(X[:, place], members, inputs[place].levels is not None)
            ranking = Ranking(_held_out_rates(bins, members, weights, fit), members)
            found = Leak(name, label, *(float(own[0]) for own in ranking.areas(weights[None])))
            best[column] = max(best[column], found.roc_auc)
            if _is_leak(found, members, weights, len(inputs) * len(labels)):
                leaks[name] = max(leaks.get(name, found), found, key=lambda leak: leak.roc_auc)
    worst_first = sorted(leaks.values(), key=lambda leak: -leak.roc_auc)
    return tuple(worst_first), np.argsort(-best, kind="stable")


def _worth_a_look(X: Floats, inputs: Sequence[Column], y: Ints, labels: list[int]) -> Ints:
    """In a wide table, categories and the inputs whose values, spread or gaps follow a class."""
    if len(inputs) <= MOST_INPUTS or not labels:
        return np.arange(len(inputs))
    classes, gaps = _unit_columns(np.equal.outer(y, labels).astype(float)), np.isnan(X)
    means = np.nansum(X, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
    centred = np.where(gaps, 0, X - means)
    views = centred, np.abs(centred), gaps.astype(float)
    ties = np.max([np.abs(classes.T @ _unit_columns(view)) for view in views], axis=(0, 1))
    order = np.argsort(-ties, kind="stable")
    # The order of a category's levels means nothing, so it may leak and yet not correlate.
    categories = [place for place in order.tolist() if len(inputs[place].levels or ()) > 2]
    return np.union1d(order[:MOST_INPUTS], np.array(categories[:MOST_INPUTS], dtype=np.intp))


def _unit_columns(values: Floats) -> Floats:
    centred = values - values.mean(axis=0)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300))


def _bins(values: Floats, members: Bools, is_category: bool) -> Ints:
    """A level or a range of numbers for each row. The gaps have a bin of their own."""
    distinct, codes = np.unique(values, return_inverse=True)
    if is_category or len(distinct) <= FEW_VALUES:
        return codes
    gaps, edges = np.isnan(values), []
    for rows in (members, ~members):
        if len(own := np.sort(codes[rows & ~gaps])):
            edges += [*own[len(own) * np.arange(BINS) // BINS], own[-1] + 1]
    return np.where(gaps, len(edges) + 1, np.sort(edges).searchsorted(codes, "right"))


def _held_out_rates(bins: Ints, members: Bools, weights: Floats, fit: Ints) -> Floats:
    """The class's rate in each row's bin, among the rows of the other folds."""
    cells = bins * (fit.max() + 1) + fit

    def elsewhere(counts: Floats) -> Floats:
        return np.asarray(np.bincount(bins, counts)[bins] - np.bincount(cells, counts)[cells])

    rate = np.average(members, weights=weights)  # which a bin with no other rows gets
    return np.asarray((elsewhere(weights * members) + rate) / (elsewhere(weights) + 1))


def _is_leak(found: Leak, members: Bools, weights: Floats, tries: int) -> bool:
    rate = np.average(members, weights=weights)
    gain = (found.average_precision - rate) / (1 - rate)
    # Among many columns, one parts a handful of rows by chance. This is Mann and Whitney's test.
    n, m = len(members), int(members.sum())
    z = (found.roc_auc - 0.5) / np.sqrt((n + 1) / (12 * m * (n - m)))
    beyond_chance = z > np.sqrt(2 * np.log(tries / FALSE_ALARMS))
    return bool(beyond_chance and (found.roc_auc >= ROC_AUC or gain >= PRECISION_GAIN))
