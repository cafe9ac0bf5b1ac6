"""Finds the columns that a model leans on, and those that give the class away on their own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from elmbench.arrays import Bools, Floats, Ints
from elmbench.model.assessment import CONFIDENCE, Answered, Ranking, resamples
from elmbench.reading.schema import Column
from elmbench.results.selection import mean_of_defined
from elmbench.saving import saved_as
from elmbench.seeds import Seeds

Ranker = Callable[[Floats], Floats]  # from raw rows to what ranks them, as (row, class)

UNUSED = -1
VALUES_AT_ONCE = 2**19
MOST_ROWS = 10_000  # of `evaluate`, which shuffles a shorter file up to MOST_SHUFFLES times
MOST_SHUFFLES = 5

# `fit` screens columns on a few rows, and measures the best of them on more.
SCREENED, SCREENING_ROWS = 60, 120
MEASURED, MEASURING_ROWS = 8, 2000
RESAMPLES = 100
WIDE = 200  # inputs, beyond which it takes fewer rows, since each costs more
FEWEST_ROWS = 0.1  # as a share of the usual number

ROC_AUC = 0.97  # from which a column is named
PRECISION_GAIN = 0.85  # or this share of the way from the class's rate to an average precision of 1
FALSE_ALARMS = 0.01  # the chance of naming one of all the columns, if they are noise
MOST_ROWS_FOR_LEAKS = 10_000
MOST_INPUTS = 300
MOST_CLASSES = 8  # the rarest
FEW_VALUES = 32  # up to which each number is a level of its own
BINS = 8  # for a class's rows, and as many for the others


@dataclass(frozen=True)
class FileColumns:
    """The columns of the file that a model reads. One may give several inputs, as a date does."""

    names: list[str]
    of_input: Ints  # for each input, its place among the names, or UNUSED

    @classmethod
    def of(cls, inputs: Sequence[Column]) -> "FileColumns":
        """Group the inputs by the column that they come from, which is their name."""
        places: dict[str, int] = {}
        of_input = [
            UNUSED if column.part == "unused" else places.setdefault(column.name, len(places))
            for column in inputs
        ]
        return cls(list(places), np.array(of_input))


@dataclass(frozen=True)
class Swaps:
    """Rows that each take one column's value from a donor. The arrays have an entry a swap."""

    rows: Ints
    columns: Ints
    donors: Ints

    def scores(
        self, rank: Ranker, X: Floats, usual: Floats, donors: Floats, columns: FileColumns
    ) -> Floats:
        """Give the scores as (swap, class). A swap that changes nothing keeps the `usual` ones."""
        scores, step = usual[self.rows], max(1, VALUES_AT_ONCE // X.shape[1])
        for first in range(0, len(scores), step):
            part = slice(first, first + step)
            old, swapped = X[self.rows[part]], columns.of_input == self.columns[part, None]
            new = np.where(swapped, donors[self.donors[part]], old)
            changed = ((new != old) & ~(np.isnan(new) & np.isnan(old))).any(axis=1)
            if changed.any():
                scores[part][changed] = rank(new[changed])
        return scores


def stratified(strata: Ints, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Sample about `size` rows evenly over the strata, and give how many each stands for."""
    parts = sorted((np.flatnonzero(strata == stratum) for stratum in np.unique(strata)), key=len)
    weights = np.zeros(len(strata))
    for done, rows in enumerate(parts):
        taken = min(len(rows), max(1, size // (len(parts) - done)))
        weights[rng.choice(rows, taken, replace=False)] = len(rows) / taken
        size -= taken
    return np.flatnonzero(weights), weights[weights > 0]


class Shuffling:
    """Permutation importances: the average precision that is lost when a column is shuffled.

    `rankers` has, for each value of `answered.fit`, the model that has not seen those rows.
    """

    def __init__(
        self,
        X: Floats,
        columns: FileColumns,
        answered: Answered,
        rankers: Sequence[Ranker],
        positive: int | None,
        units: Ints | None = None,
    ) -> None:
        """Keep the labelled rows. Those that share one of the `units` are resampled together."""
        self._units = np.arange(len(X)) if units is None else units
        self._X, self._columns, self._answered, self._rankers = X, columns, answered, rankers
        self._positive, self._rng = positive, Seeds(("shuffling",)).rng()
        self._labels = np.unique(answered.y).tolist() if positive is None else [positive]

    def of_all(self) -> dict[str, float | None]:
        """Give every column's loss, the largest first; None if the rows have only one class."""
        everything = np.arange(len(self._columns.names))
        return self._named(everything, self._losses(everything, MOST_ROWS)[0])

    def of_the_best(self, candidates: Ints) -> tuple[dict[str, float], dict[str, float]]:
        """Give the losses of the few that matter most, and half of each one's 95% interval.

        A loss within that margin is left out. The cost is bounded, and the likeliest
        `candidates` come first.
        """
        share = np.clip(WIDE / self._X.shape[1], FEWEST_ROWS, 1)
        chosen = candidates[:SCREENED]
        if len(chosen) > MEASURED:
            moves = self._moves(chosen, int(share * SCREENING_ROWS))
            chosen = chosen[np.argsort(-moves, kind="stable")[:MEASURED]]
        losses, *resampled = self._losses(chosen, int(share * MEASURING_ROWS), RESAMPLES)
        spreads = np.sqrt(mean_of_defined(np.square(resampled - losses), axis=0))
        margins = self._named(chosen, ndtri((1 + CONFIDENCE) / 2) * spreads)
        named = self._named(chosen, losses).items()
        found = {name: loss for name, loss in named if loss and loss > (margins[name] or 0)}
        return found, {name: margins[name] or 0.0 for name in found}

    def _named(self, chosen: Ints, losses: Floats) -> dict[str, float | None]:
        return {
            self._columns.names[chosen[n]]: None if np.isnan(losses[n]) else float(losses[n])
            for n in np.argsort(-losses, kind="stable")
        }

    def _moves(self, chosen: Ints, size: int) -> Floats:
        """Measure how far shuffling each column moves the scores.

        That takes far fewer rows to tell than a loss of average precision does.
        """
        rows, _ = self._sample(size)
        moves = self._shuffled(rows, chosen, self._donors()) - self._answered.scores[rows]
        return np.asarray(np.square(moves[..., self._labels]).mean(axis=(1, 2)))

    def _losses(self, chosen: Ints, size: int, n_resamples: int = 0) -> Floats:
        """Give the columns' losses on the rows, and then on each of some resamples of them."""
        rows, weights = self._sample(size)
        y, units = self._answered.y[rows], np.unique(self._units[rows], return_inverse=True)[1]
        weights *= self._answered.weights[rows]
        weights = weights * np.vstack([np.ones(len(rows)), *resamples(units, n_resamples)])

        def precision(scores: Floats) -> Floats:
            each = [Ranking(scores[:, k], y == k).areas(weights)[1] for k in self._labels]
            return mean_of_defined(np.array(each), axis=0)

        usual = precision(self._answered.scores[rows])
        n_shuffles = min(MOST_SHUFFLES, max(1, size // len(rows)))
        losses = np.zeros((n_shuffles, len(chosen), len(weights)))
        for shuffle_losses in losses:
            donors = self._donors()
            for first in range(0, len(chosen), MEASURED):  # in one call, since each has a cost
                part = slice(first, first + MEASURED)
                shuffled = self._shuffled(rows, chosen[part], donors)
                shuffle_losses[part] = [usual - precision(scores) for scores in shuffled]
        return np.asarray(losses.mean(axis=0).T)

    def _sample(self, size: int) -> tuple[Ints, Floats]:
        """Sample about `size` rows, and give their weights.

        Average precision depends most on the class's rows and on the others that rank high, so each
        of those is a stratum.
        """
        y, positive = self._answered.y, self._positive
        if positive is None:
            return stratified(y, size, self._rng)
        strata = (y == positive).astype(np.intp)
        order = np.argsort(-self._answered.scores[:, positive], kind="stable")
        strata[order[strata[order] == 0][: max(size // 4, int(strata.sum()))]] = 2
        return stratified(strata, size, self._rng)

    def _donors(self) -> Ints:
        """Draw a permutation that keeps each row among those of its own fit."""
        fit = self._answered.fit
        donors = np.empty(len(fit), dtype=np.intp)
        donors[np.argsort(fit, kind="stable")] = np.lexsort((self._rng.random(len(fit)), fit))
        return donors

    def _shuffled(self, rows: Ints, chosen: Ints, donors: Ints) -> Floats:
        """Give the rows' scores with each chosen column shuffled, as (column, row, class)."""
        usual = self._answered.scores
        scores = np.empty((len(chosen), len(rows), usual.shape[1]))
        for fit, rank in enumerate(self._rankers):
            in_fit = self._answered.fit[rows] == fit
            again = np.tile(rows[in_fit], len(chosen))
            swaps = Swaps(again, chosen.repeat(in_fit.sum()), donors[again])
            found = swaps.scores(rank, self._X, usual, self._X, self._columns)
            scores[:, in_fit] = found.reshape(len(chosen), in_fit.sum(), usual.shape[1])
        return scores


@saved_as("leak")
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
    """Give the leaks, and the file's columns in the order of how well each predicts alone."""
    rows, weights = stratified(answered.y, MOST_ROWS_FOR_LEAKS, Seeds(("leaks",)).rng())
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
            found = Leak(name, label, *(float(area[0]) for area in ranking.areas(weights[None])))
            best[column] = max(best[column], found.roc_auc)
            if _is_leak(found, members, weights, len(inputs) * len(labels)):
                leaks[name] = max(leaks.get(name, found), found, key=lambda leak: leak.roc_auc)
    worst_first = sorted(leaks.values(), key=lambda leak: -leak.roc_auc)
    return tuple(worst_first), np.argsort(-best, kind="stable")


def _worth_a_look(X: Floats, inputs: Sequence[Column], y: Ints, labels: list[int]) -> Ints:
    """Choose the inputs to test for leaks, which is all of them unless the table is wide.

    In a wide one, they are categories and the inputs whose values, spread or gaps follow a class.
    """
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
    """Give each row a bin: a level, a range of numbers, or the one for missing values."""
    distinct, codes = np.unique(values, return_inverse=True)
    if is_category or len(distinct) <= FEW_VALUES:
        return codes
    gaps, edges = np.isnan(values), []
    for rows in (members, ~members):
        if len(ordered := np.sort(codes[rows & ~gaps])):
            edges += [*ordered[len(ordered) * np.arange(BINS) // BINS], ordered[-1] + 1]
    return np.where(gaps, len(edges) + 1, np.sort(edges).searchsorted(codes, "right"))


def _held_out_rates(bins: Ints, members: Bools, weights: Floats, fit: Ints) -> Floats:
    """Give the class's rate in each row's bin, among the rows of the other folds."""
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
