"""Parses stored rows into arrays, and arranges one result's rows by (seed, fold, cell)."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elmbench import metrics
from elmbench.arrays import Bools, Floats, Ints
from elmbench.errors import InputError
from elmbench.migrations.results import Rows, without_rankings
from elmbench.results.manifest import DataRecord
from elmbench.results.selection import tie_order

_TEXT = re.compile(
    r"dataset|method|key|block|machine|param_.*|.*_class_.*"
    r"|.*_(confusion|rejected|predictions|labels|scores|history|evaluations)"
)
_COUNTS_AT_ONCE = 2**18  # a row has one for each pair of classes, so a whole grid may have billions


def parse(content: bytes, separator: str = ",", decimal: str = ".") -> Rows:
    """Parse a CSV of stored rows, keeping names, parameters and lists of numbers as text."""
    header = io.BytesIO(content).readline().decode("utf-8-sig")
    names = (name.strip('"') for name in re.split(f"[{separator}\r\n]", header))
    frame = pd.read_csv(
        io.BytesIO(content),
        sep=separator,
        decimal=decimal,
        dtype=dict.fromkeys(filter(_TEXT.fullmatch, names), np.dtype(object)),
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )
    if not isinstance(frame.index, pd.RangeIndex):
        raise ValueError("its rows are longer than its header")
    # Stacked on a gap, truth values would turn into numbers.
    return {n: col.to_numpy(object if col.dtype == bool else None) for n, col in frame.items()}


def count_of(rows: Rows) -> int:
    """Count the rows."""
    return len(next(iter(rows.values())))


def take(rows: Rows, which: Ints | Bools | slice) -> Rows:
    """Select rows by their indices, a mask or a slice."""
    return {name: column[which] for name, column in rows.items()}


def stacked(parts: Sequence[Rows]) -> Rows:
    """Concatenate sets of rows, with NaN where one lacks a column."""
    names = dict.fromkeys(name for part in parts for name in part)
    gaps = [np.full(count_of(part), np.nan) for part in parts]
    return {
        name: np.concatenate([part.get(name, gap) for part, gap in zip(parts, gaps, strict=True)])
        for name in names
    }


def parameters_of(rows: Rows) -> Rows:
    """Give the parameter columns, without the prefix `param_` in their names."""
    return {n.removeprefix("param_"): col for n, col in rows.items() if n.startswith("param_")}


def sequences(rows: Rows, column: str, length: int = -1, empty: float = np.nan) -> NDArray[Any]:
    """Parse a column of space-separated numbers into an array of (row, position).

    `empty` fills the rows that have no text, and sets the type of the numbers.
    """
    codes, texts = pd.factorize(rows[column])
    words = [str(text) for text in texts.tolist()]
    length = length if length >= 0 else max((len(word.split()) for word in words), default=0)
    # The last line serves the code -1, and makes the parser hold every line to its length.
    lines = [*words, f"{empty} " * max(length, 1)]
    try:
        distinct = np.loadtxt(lines, type(empty), comments=None, ndmin=2)
        return np.asarray(distinct.reshape(len(words) + 1, length)[codes])
    except ValueError:
        raise ValueError(f"{column} should hold {length} numbers in each row") from None


def confusion_counts(rows: Rows, part: str, n_classes: int) -> Iterator[tuple[Rows, Ints]]:
    """Yield batches of rows, each with its confusion counts as `elmbench.metrics` takes them."""
    step = max(1, _COUNTS_AT_ONCE // n_classes**2)
    for start in range(0, count_of(rows), step):
        batch = take(rows, slice(start, start + step))
        counts = np.zeros((count_of(batch), n_classes, n_classes + 1), dtype=int)
        accepted = sequences(batch, f"{part}_confusion", n_classes**2, empty=-1)
        counts[..., :-1] = accepted.reshape(-1, n_classes, n_classes)
        if f"{part}_rejected" in batch:
            counts[..., -1] = sequences(batch, f"{part}_rejected", n_classes, empty=0)
        if counts.min() < 0 or counts.max() >= 2**53:
            raise ValueError(f"{part}_confusion does not hold counts in every row")
        yield batch, counts


@dataclass(frozen=True)
class ResultGrid:
    """One result's rows, arranged by (seed, fold, cell).

    `rows` lists cells within folds within seeds, the cells in the order that breaks ties.
    """

    data: DataRecord
    rows: Rows
    shape: tuple[int, ...]

    @classmethod
    def of(cls, data: DataRecord, rows: Rows, seeds: list[int]) -> "ResultGrid":
        """Arrange checked rows that come in any order, equally many for each seed and fold."""
        order = tie_order(parameters_of(rows), count_of(rows))
        places = np.argsort(seeds)[np.searchsorted(sorted(seeds), rows["seed"][order])]
        order = order[np.lexsort((rows["fold"][order], places))]
        shape = len(seeds), len(data.splits), len(order) // (len(seeds) * len(data.splits))
        return cls(data, take(rows, order), shape)

    @property
    def parameters(self) -> pd.DataFrame:
        """The parameters' values, with a row for each cell."""
        cells = parameters_of(take(self.rows, slice(self.shape[-1])))
        return pd.DataFrame(cells, index=range(self.shape[-1]))

    @property
    def lacks_rankings(self) -> bool:
        """Whether some rows were stored without ROC AUC and average precision."""
        return bool(without_rankings(self.rows).any())

    def records(self) -> list[dict[str, Any]]:
        """List the rows, each as a dict from column name to value."""
        lines = zip(*(column.tolist() for column in self.rows.values()), strict=True)
        return [dict(zip(self.rows, line, strict=True)) for line in lines]

    def values(self, column: str) -> Floats:
        """Give a numeric column as (seed, fold, cell), or NaN if the rows lack it."""
        if column not in self.rows:
            return np.full(self.shape, np.nan)
        numbers = pd.to_numeric(self.rows[column], errors="coerce")
        return np.asarray(numbers, dtype=float).reshape(self.shape)

    def sequences(self, column: str, length: int = -1) -> Floats:
        """Parse a column of space-separated numbers as (seed, fold, cell, position)."""
        try:
            return sequences(self.rows, column, length).reshape(*self.shape, length)
        except (KeyError, ValueError):
            raise InputError(
                f"the column {column} for {self.data.name} is missing or damaged; "
                "run the config again with --fresh"
            ) from None

    def scored(self, score: Callable[[Ints], Floats], part: str) -> Floats:
        """Apply `score` to the confusion counts of each (seed, fold, cell). It may add an axis."""
        batches = confusion_counts(self.rows, part, len(self.data.classes))
        scores = np.concatenate([score(counts) for _, counts in batches])
        return scores.reshape(*self.shape, *scores.shape[1:])

    def pooled_counts(self) -> Ints:
        """Sum the test confusion counts over all rows."""
        batches = confusion_counts(self.rows, "test", len(self.data.classes))
        return np.asarray(sum(counts.sum(axis=0) for _, counts in batches))

    def with_folds_pooled(self, part: str) -> "ResultGrid":
        """Give a grid of one fold, with each seed's and cell's counts summed over the folds."""
        sums = self.scored(np.asarray, part).sum(axis=1)
        counts = sums.reshape(-1, *sums.shape[2:])
        rows = {f"{part}_gmean": metrics.gmean(counts)}
        for name, some in (("confusion", counts[..., :-1]), ("rejected", counts[..., -1])):
            lines = some.reshape(len(counts), -1).tolist()
            rows[f"{part}_{name}"] = np.array([" ".join(map(str, n)) for n in lines], dtype=object)
        return ResultGrid(self.data, rows, (self.shape[0], 1, self.shape[2]))

    def rankings(self, part: str, name: str) -> Floats:
        """Give `roc_auc` or `average_precision` as (seed, fold, cell, class)."""
        size = len(self.data.classes)
        if self.lacks_rankings:  # a mean over the other rows would pass for one over all
            return np.full((*self.shape, size), np.nan)
        if f"{part}_class_{name}" in self.rows:
            return self.sequences(f"{part}_class_{name}", size)
        return np.repeat(self.values(f"{part}_{name}")[..., None], size, axis=-1)

    def with_seeds(self, seeds: list[int]) -> "ResultGrid":
        """Narrow the grid to some of its seeds."""
        rows = take(self.rows, np.isin(self.rows["seed"], seeds))
        return ResultGrid(self.data, rows, (len(seeds), *self.shape[1:]))

    def with_cells(self, cells: Ints) -> "ResultGrid":
        """Narrow the grid to the cells whose indices `cells` has, as (seed, fold, position)."""
        starts = np.arange(cells[..., 0].size).reshape(*cells.shape[:2], 1) * self.shape[-1]
        return ResultGrid(self.data, take(self.rows, (starts + cells).ravel()), cells.shape)

    def chosen(self, cells: Ints) -> "ResultGrid":
        """Narrow the grid to the one cell that `cells` gives for each (seed, fold)."""
        return self.with_cells(cells[..., None])
