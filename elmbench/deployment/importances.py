"""Which of a file's columns a model leans on: the average precision lost by shuffling each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from elmbench.arrays import Floats, Ints
from elmbench.deployment.assessment import CONFIDENCE, Answered, Ranking, resamples
from elmbench.reading.schema import Column
from elmbench.results.selection import mean_of_defined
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


@dataclass(frozen=True)
class FileColumns:
    """The columns of the file that a model reads. One may give several inputs, as a date does."""

    names: list[str]
    of_input: Ints  # for each input, its place among the names, or UNUSED

    @classmethod
    def of(cls, inputs: Sequence[Column]) -> "FileColumns":
        """Inputs with one name are one column."""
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
        """As (swap, class). A swap that changes nothing keeps the row's `usual` scores."""
        scores, step = usual[self.rows], max(1, VALUES_AT_ONCE // X.shape[1])
        for first in range(0, len(scores), step):
            part = slice(first, first + step)
            own, swapped = X[self.rows[part]], columns.of_input == self.columns[part, None]
            new = np.where(swapped, donors[self.donors[part]], own)
            changed = ((new != own) & ~(np.isnan(new) & np.isnan(own))).any(axis=1)
            if changed.any():
                scores[part][changed] = rank(new[changed])
        return scores


def stratified(strata: Ints, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """About `size` rows, spread evenly over the strata, and how many rows each stands for."""
    parts = sorted((np.flatnonzero(strata == own) for own in np.unique(strata)), key=len)
    weights = np.zeros(len(strata))
    for done, rows in enumerate(parts):
        taken = min(len(rows), max(1, size // (len(parts) - done)))
        weights[rng.choice(rows, taken, replace=False)] = len(rows) / taken
        size -= taken
    return np.flatnonzero(weights), weights[weights > 0]


class Shuffling:
    """Labelled rows, and for each of `answered.fit` the model that has not seen them."""

    def __init__(
        self,
        X: Floats,
        columns: FileColumns,
        answered: Answered,
        rankers: Sequence[Ranker],
        positive: int | None,
        units: Ints | None = None,
    ) -> None:
        """The rows of one of the `units` are one piece of evidence."""
        self._units = np.arange(len(X)) if units is None else units
        self._X, self._columns, self._answered, self._rankers = X, columns, answered, rankers
        self._positive, self._rng = positive, Seeds(("shuffling",)).rng()
        self._labels = np.unique(answered.y).tolist() if positive is None else [positive]

    def of_all(self) -> dict[str, float | None]:
        """Every column's loss, the largest first. None if the rows have only one class."""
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
        """How far shuffling each column moves the scores, which takes far fewer rows to tell."""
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
        for own in losses:
            donors = self._donors()
            for n in range(len(chosen)):
                own[n] = usual - precision(self._shuffled(rows, chosen[[n]], donors)[0])
        return np.asarray(losses.mean(axis=0).T)

    def _sample(self, size: int) -> tuple[Ints, Floats]:
        """Average precision turns on the class's rows and on the others that rank high."""
        y, positive = self._answered.y, self._positive
        if positive is None:
            return stratified(y, size, self._rng)
        strata = (y == positive).astype(np.intp)
        order = np.argsort(-self._answered.scores[:, positive], kind="stable")
        strata[order[strata[order] == 0][: max(size // 4, int(strata.sum()))]] = 2
        return stratified(strata, size, self._rng)

    def _donors(self) -> Ints:
        """A permutation that keeps each row among those of its own fit."""
        fit = self._answered.fit
        donors = np.empty(len(fit), dtype=np.intp)
        donors[np.argsort(fit, kind="stable")] = np.lexsort((self._rng.random(len(fit)), fit))
        return donors

    def _shuffled(self, rows: Ints, chosen: Ints, donors: Ints) -> Floats:
        """The rows' scores as (column, row, class)."""
        usual = self._answered.scores
        scores = np.empty((len(chosen), len(rows), usual.shape[1]))
        for fit, rank in enumerate(self._rankers):
            own = self._answered.fit[rows] == fit
            again = np.tile(rows[own], len(chosen))
            swaps = Swaps(again, chosen.repeat(own.sum()), donors[again])
            found = swaps.scores(rank, self._X, usual, self._X, self._columns)
            scores[:, own] = found.reshape(len(chosen), own.sum(), usual.shape[1])
        return scores
