"""Makes the lines that `predict` writes: each row's answer, its probabilities and its reasons."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from elmbench.arrays import Bools, Floats, Ints
from elmbench.datasets.preparation import (
    MISSING_LEVEL,
    Preparation,
    levels_by_risk,
    shared_quantiles,
)
from elmbench.metrics import REJECT
from elmbench.model.drift import Watch
from elmbench.model.importances import VALUES_AT_ONCE, FileColumns, Swaps
from elmbench.model.new_rows import NewRows, in_batches
from elmbench.model.predictor import ROWS_AT_ONCE, Predictor

SHARES = np.array([1, 3, 5]) / 6  # the middle of each third of the rows
LEVELS_TRIED = 12  # where the model does not say which are common
SLIGHTEST = 0.01  # in log-odds; a rise of under 1% in the odds is no reason
LARGEST_RISE = 700  # whose exponential is still a float
NO_REASON = -1

GAP = "(missing)"  # in a reason, for a cell with nothing in it

Lines = list[Sequence[str]]


def usual_values(X: Floats, nominal: Sequence[int], rare: Bools) -> Floats:
    """Give a few typical values of each input, missing ones included.

    Each input is sorted alone, so the values make up no training row. Levels are sorted by their
    rate of the `rare` class, so that those taken span the risks.
    """
    places = SHARES * (len(X) - 1)
    usual = shared_quantiles(X, SHARES)
    for column in nominal:
        usual[:, column] = levels_by_risk(X[:, column], rare, places)
    return np.asarray(usual, dtype=float)


def _from_preparation(preparation: Preparation, n_inputs: int) -> Floats:
    """Make usual values for a model that stores none: a number's median, a category's levels."""
    usual = np.full((LEVELS_TRIED, n_inputs), np.nan)  # a gap is filled with the median
    is_level = np.isfinite(preparation.level) & (preparation.level != MISSING_LEVEL)
    for column in np.unique(preparation.source[is_level]):
        levels = preparation.level[is_level & (preparation.source == column)]
        usual[:, column] = levels[np.arange(LEVELS_TRIED) * len(levels) // LEVELS_TRIED]
    return usual


class Reasons:
    """A finder of the columns that raise a row's score, compared with their usual values.

    A row's reasons depend on that row and the model alone.
    """

    def __init__(self, predictor: Predictor) -> None:
        self.columns = FileColumns.of(predictor.columns)
        self._rank, usual = predictor.rankings, predictor.usual_values
        if usual is None:
            usual = _from_preparation(predictor.preparation, len(predictor.columns))
        self._usual, self._has_odds = usual, predictor.calibration is not None
        # Equal values are tried once, and count as often as they occur.
        trials = []
        for column in range(len(self.columns.names)):
            values = np.nan_to_num(usual[:, self.columns.of_input == column], nan=np.inf)
            _, donors, sizes = np.unique(values, axis=0, return_index=True, return_counts=True)
            trials += [(column, *pair) for pair in zip(donors, sizes, strict=True)]
        self._tried, self._donors, sizes = np.array(trials).T
        self._shares = sizes / len(usual)

    def strongest(
        self, X: Floats, rankings: Floats, answers: Ints, positive: int | None, count: int
    ) -> tuple[Ints, Floats]:
        """Give the `count` columns that most raise each row's odds, and by what factors.

        The odds are those of the class `positive`, or else of the row's answer. NO_REASON and NaN
        fill the places that are left.
        """
        labels = np.where(answers == REJECT, rankings.argmax(axis=1), answers)
        if positive is not None:
            labels[:] = positive
        found, factors = np.full((len(X), count), NO_REASON), np.full((len(X), count), np.nan)
        step = max(1, VALUES_AT_ONCE // (len(self._tried) * rankings.shape[1]))
        for first in range(0, len(X), step):
            rows = slice(first, first + step)
            rises = self._rises(X[rows], rankings[rows], labels[rows])
            order = np.argsort(-rises, axis=1, kind="stable")[:, :count]
            rises = np.take_along_axis(rises, order, axis=1).clip(max=LARGEST_RISE)
            found[rows, : order.shape[1]] = np.where(rises >= SLIGHTEST, order, NO_REASON)
            factors[rows, : order.shape[1]] = np.where(rises >= SLIGHTEST, np.exp(rises), np.nan)
        # Without a calibration, the scores are no log-odds.
        return found, factors if self._has_odds else np.full_like(factors, np.nan)

    def worded(self, found: Ints, cell: Callable[[int, int], str]) -> list[list[str]]:
        """Write the reasons as (place, row). `cell` gives a row's text in a column."""
        names = self.columns.names
        return [
            [
                "" if column == NO_REASON else f"{names[column]} = {cell(row, column) or GAP}"
                for row, column in enumerate(columns)
            ]
            for columns in found.T.tolist()
        ]

    def _rises(self, X: Floats, rankings: Floats, labels: Ints) -> Floats:
        """Give how far each value raises its label's odds over usual values, as (row, column)."""
        rows = np.arange(len(X)).repeat(len(self._tried))
        swaps = Swaps(rows, np.tile(self._tried, len(X)), np.tile(self._donors, len(X)))
        scores = swaps.scores(self._rank, X, rankings, self._usual, self.columns)
        falls = rankings[rows, labels[rows]] - scores[np.arange(len(rows)), labels[rows]]
        starts = np.flatnonzero(np.diff(self._tried, prepend=-1))
        return np.add.reduceat(falls.reshape(len(X), -1) * self._shares, starts, axis=1)


def reason_headings(count: int) -> list[str]:
    """Name the columns of the reasons, and then those of their factors on the odds."""
    return [f"{kind}_{n + 1}" for kind in ("reason", "odds") for n in range(count)]


@dataclass(frozen=True)
class _Batch:
    """Scored rows, with the text that their lines need."""

    X: Floats
    empty: Bools
    answers: Ints
    scores: Floats
    rankings: Floats
    cells: NDArray[np.object_]  # the kept columns, and then any that a reason may quote

    @classmethod
    def joined(cls, batches: Sequence["_Batch"]) -> "_Batch":
        return cls(*(np.concatenate([getattr(b, f.name) for b in batches]) for f in fields(cls)))

    def take(self, rows: Ints | slice) -> "_Batch":
        return _Batch(*(getattr(self, field.name)[rows] for field in fields(self)))


class Predictions:
    """The lines of `predict`'s output, made batch by batch.

    Each row is scored once, however much is asked of it, but for the trials behind reasons.
    """

    def __init__(
        self, predictor: Predictor, probabilities: bool, reasons: int, positive: int | None
    ) -> None:
        """Set what the lines hold. Reasons are for the class `positive`, or else a row's label."""
        self._predictor, self._probabilities, self._positive = predictor, probabilities, positive
        self._n_reasons, self._reasons = reasons, Reasons(predictor) if reasons else None
        self._kept: list[str] = []
        width = len(predictor.columns) + len(predictor.classes) + reasons
        self._size = int(np.clip(VALUES_AT_ONCE // width, 1, ROWS_AT_ONCE))
        self.rejected, self.watch = 0, Watch(predictor)

    def of_all(self, parts: Iterable[NewRows]) -> Iterator[Lines]:
        """Yield the header, and then a line for each row."""
        for number, (part, batch) in enumerate(self._scored(parts)):
            if not number:
                yield [self._header()]
            yield self._lines(self._with_cells(batch, part, np.arange(len(part.X))))

    def of_likeliest(self, parts: Iterable[NewRows], count: int) -> Iterator[Lines]:
        """Yield the header, and the lines of the `count` rows likeliest to be of the class.

        Ties keep the file's order.
        """
        found: list[_Batch] = []
        bar = -np.inf  # which a row must pass, once there are enough
        for part, batch in self._scored(parts):
            order = self._likeliest(batch, count)
            order = order[~batch.empty[order] & (batch.rankings[order, self._positive] > bar)]
            if len(order) or not found:
                found.append(self._with_cells(batch, part, order))
            if sum(len(held.X) for held in found) >= 2 * count:
                found = [self._best(found, count)]
                bar = found[0].rankings[:, self._positive].min()
        best = self._best(found, count)
        yield [self._header()]
        for first in range(0, len(best.X), self._size):
            yield self._lines(best.take(slice(first, first + self._size)))

    def _best(self, batches: Sequence[_Batch], count: int) -> _Batch:
        batch = _Batch.joined(batches)
        return batch.take(self._likeliest(batch, count))

    def _likeliest(self, batch: _Batch, count: int) -> Ints:
        risks = np.where(batch.empty, -np.inf, batch.rankings[:, self._positive])
        return np.argsort(-risks, kind="stable")[:count]

    def _scored(self, parts: Iterable[NewRows]) -> Iterator[tuple[NewRows, _Batch]]:
        for part in in_batches(parts, self._size):
            found, no_cells = self._predictor.scored(part.X), np.empty((len(part.X), 0), object)
            self._kept = part.kept
            self.watch.add(part.X[~part.empty], found.answers[~part.empty])
            self.rejected += int(((found.answers == REJECT) & ~part.empty).sum())
            yield (
                part,
                _Batch(part.X, part.empty, found.answers, found.scores, found.rankings, no_cells),
            )

    def _with_cells(self, batch: _Batch, part: NewRows, rows: Ints) -> _Batch:
        names = [*self._kept, *(self._reasons.columns.names if self._reasons else ())]
        cells = np.empty((len(rows), len(names)), dtype=object)
        for place, name in enumerate(names):
            cells[:, place] = part.cells(name, rows)
        return replace(batch.take(rows), cells=cells)

    def _header(self) -> list[str]:
        target = self._predictor.target
        header = [*self._kept, f"predicted {target}" if target in self._kept else target]
        if self._probabilities:
            header += [f"p_{label}" for label in self._predictor.classes]
        return header + reason_headings(self._n_reasons)

    def _lines(self, batch: _Batch) -> Lines:
        labels = np.array([*self._predictor.classes, ""], dtype=object)
        columns = [labels[batch.answers].tolist()]
        if self._probabilities:
            for shares in self._predictor.probabilities(batch.scores).T:
                columns.append([f"{share:.8g}" for share in shares.tolist()])
        if self._reasons:
            columns += self._reason_columns(self._reasons, batch)
        for row in np.flatnonzero(batch.empty).tolist():
            for column in columns:
                column[row] = ""
        return list(zip(*batch.cells[:, : len(self._kept)].T.tolist(), *columns, strict=True))

    def _reason_columns(self, reasons: Reasons, batch: _Batch) -> list[list[str]]:
        asked = batch.X, batch.rankings, batch.answers, self._positive, self._n_reasons
        (found, factors), cells = reasons.strongest(*asked), batch.cells[:, len(self._kept) :]
        amounts = [["" if x != x else f"{x:.3g}" for x in place] for place in factors.T.tolist()]
        return reasons.worded(found, lambda row, column: cells[row, column]) + amounts
