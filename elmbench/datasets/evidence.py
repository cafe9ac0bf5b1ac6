"""Measures what a column's values give away: which row it is, or the class of rows like it.

Rows of one patient or one day are each other's nearest neighbours in the other columns. Neighbours
also share a measurement that goes with those columns, but then they share the values next to it
just as often. And a likeness matters only if the nearest row with another value tells the class
less well.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from elmbench.arrays import Bools, Floats, Ints
from elmbench.datasets.dataset import Dataset
from elmbench.datasets.splits import draw
from elmbench.reading.cells import GAP
from elmbench.reading.columns.identifiers import are_whole
from elmbench.seeds import Seeds

FEWEST_COUNTED = 20  # different values, from which rising ones are no accident
MANY_CODES = 30
LARGE_CODE = 100  # codes start at 0, at 1, or from here
SMALL_STEP = 10  # between the values of a counter that skips few
BUNCHED = 0.4  # the correlation between the numbers of rows of adjacent values
UNEVEN = 0.15  # the share of its range by which a counter may stray from a straight line

MOST_COLUMNS = 100  # that nearness is judged by
MOST_ASKED = 600  # rows whose neighbours are looked up
MOST_SEARCHED = 2500  # rows among which they are looked for
DRAWN_A_VALUE = 4  # further rows, since a sample of a long table would lack a row's few mates
MOST_RANKED = 100_000  # values, among which a number's rank is taken
LEVEL_COORDINATES = 3


@dataclass(frozen=True)
class Agreement:
    """How often two rows differ in class, by how their values in one column are related."""

    within: float  # if they have the same value
    beside: float  # if they have adjacent values
    anywhere: float
    n_values: int
    n_rows: int
    changes: float  # how often the class changes along the rising values

    @classmethod
    def of(cls, codes: Ints, rare: Bools) -> "Agreement | None":
        """Measure the agreement on the values that several rows share. Give None if too few do."""
        sizes, hits = np.bincount(codes), np.bincount(codes, rare)
        sizes, hits = sizes[sizes > 1], hits[sizes > 1]
        if len(sizes) < 2 or not 0 < hits.sum() < sizes.sum():
            return None
        rates, rate = hits / sizes, hits.sum() / sizes.sum()
        pairs = rates[1:] * (1 - rates[:-1]) + rates[:-1] * (1 - rates[1:])
        return cls(
            within=float((2 * hits * (sizes - hits) / (sizes - 1)).sum() / sizes.sum()),
            beside=float(np.average(pairs, weights=sizes[1:] + sizes[:-1])),
            anywhere=float(2 * rate * (1 - rate)),
            n_values=len(sizes),
            n_rows=int(sizes.sum()),
            changes=float(np.abs(np.diff(rates)).sum()),
        )

    @property
    def purity(self) -> float:
        """A score that is 1 if each value's rows have one class, and 0 if values say nothing."""
        return 1 - self.within / self.anywhere

    def marks_groups(self, is_whole: bool) -> bool:
        """Say whether a model could learn the classes by heart from this column alone.

        The class follows a measurement smoothly, and jumps from one whole-numbered code to the
        next. Any other column must have many small levels of nearly one class each.
        """
        if self.changes < 8 or self.beside < self.anywhere / 2:
            return False
        jumps = 1 - self.within / min(self.beside, self.anywhere)
        if jumps * np.sqrt((self.n_rows - self.n_values) * min(1, 5 * self.anywhere)) < 6:
            return False
        if is_whole:
            return jumps >= (0.75 if self.n_values < 50 else 0.3)
        return self.purity >= 0.9 and self.n_values >= max(MANY_CODES, self.n_rows / 20)


def is_class_counter(values: Floats, y: Ints, may_be_measured: bool) -> bool:
    """Say whether whole numbers count up, or down, through a file that is sorted by class.

    A file that is sorted by an amount which decides the class looks much the same, but amounts are
    spread unevenly. If the column `may_be_measured`, it must also be distinct and skip few numbers.
    """
    known = ~np.isnan(values)
    runs = np.split(values[known], np.flatnonzero(np.diff(y[known])) + 1)
    if not 1 < len(runs) == len(np.unique(y[known])) or not are_whole(values):
        return False
    steps = np.concatenate([np.diff(run) for run in runs])
    way = np.sign(steps.sum())
    steps = way * steps
    if (steps < 0).any() or np.count_nonzero(steps) < FEWEST_COUNTED:
        return False
    if steps.all() and np.median(steps) <= (SMALL_STEP if not may_be_measured else 3):
        return True
    goes_on = (way * np.diff([end for run in runs for end in run[[0, -1]]])[1::2] > 0).all()
    return bool(goes_on and not may_be_measured and _is_even(np.unique(max(runs, key=len))))


def _is_even(rising: Floats) -> bool:
    line = np.linspace(rising[0], rising[-1], len(rising))
    allowed = max(UNEVEN, 1.5 / np.sqrt(len(rising)))  # a few values stray further by chance
    return bool(np.abs(rising - line).max() <= allowed * np.ptp(rising))


def is_measured(values: Floats) -> bool:
    """Say whether numbers have fractions, thin out as counts do, or bunch around common values."""
    distinct, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
    if not are_whole(distinct) or (distinct[0] < LARGE_CODE and not _is_even(distinct)):
        return True
    logs = np.log(sizes) - np.log(sizes).mean()
    bunching = (logs[1:] @ logs[:-1]) / (logs @ logs) if np.ptp(sizes) else 0
    return bool(bunching > max(BUNCHED, 3 / np.sqrt(len(sizes))))


def is_bare_code(values: Floats, rare: Bools) -> bool:
    """Say whether the numbers that mark a table's groups measure nothing, and so are no input."""
    known = ~np.isnan(values)
    distinct, codes = np.unique(values[known], return_inverse=True)
    counts_many = distinct[0] <= 1 and len(distinct) >= MANY_CODES
    if is_measured(values) or not (counts_many or distinct[0] >= LARGE_CODE):  # unlike an age
        return False
    rates = np.bincount(codes, rare[known]) / np.bincount(codes)
    if np.median(np.diff(distinct)) == 1 or not rates.std():
        return True
    trend = np.corrcoef(np.arange(len(rates)), rates)[0, 1] * np.sqrt(len(rates))
    is_cut = np.count_nonzero(np.diff(rates)) == 1  # as when the cases were numbered first
    return bool(abs(trend) < 3 or is_cut) and _is_even(distinct)


@dataclass(frozen=True)
class Evidence:
    """What the nearest neighbours say of one column. Each class weighs the same."""

    same: float  # the share of rows whose nearest neighbour has their value
    usual: float  # the share to expect if the column were only a measurement or a category
    gain: float  # how much more often that neighbour has their class than the nearest stranger
    sureness: float  # the gain in standard errors

    @property
    def are_alike(self) -> bool:
        """Whether rows with one value resemble each other."""
        return self.same >= max(0.1, 4 * self.usual)

    @property
    def leaks(self) -> bool:
        """Whether rows with one value resemble each other enough to give away their class."""
        return self.are_alike and self.gain >= 0.05 and self.sureness >= 2.5

    @property
    def leaks_plainly(self) -> bool:
        """Whether the column gives away the class of a large part of the rows."""
        return self.leaks and self.same >= 0.4 and self.gain >= 0.1


def codes_of(values: Floats) -> Ints:
    """Number the different values in rising order, and give a missing one the code GAP."""
    return np.asarray(pd.factorize(values, sort=True)[0])


def _shares_below(in_order: Floats, values: Floats) -> Floats:
    """Give each value's mean rank as a share, or a half for a gap, along a new last axis."""
    ranks = (in_order.searchsorted(values) + in_order.searchsorted(values, "right") + 1) / 2
    shares = np.where(np.isnan(values), 0.5, ranks / max(len(in_order), 1))
    return shares.astype(np.float32)[..., None]


class Neighbours:
    """Compares the rows of one table. Each number counts by its rank, and a category as a whole."""

    def __init__(self, data: Dataset) -> None:
        self._data, self._rng = data, Seeds(("neighbours",)).rng()
        plain = [place for place, column in enumerate(data.columns) if not column.part]
        chosen = np.sort(self._rng.permutation(plain)[:MOST_COLUMNS]).tolist()
        self._scales = [self._scale(place) for place in chosen]
        widths = [
            1 if data.columns[place].levels is None else LEVEL_COORDINATES for place in chosen
        ]
        self._places = chosen
        self._names = np.repeat([data.columns[place].name for place in chosen], widths)
        sizes = np.bincount(data.y)
        self._asked = draw(data.y, sizes.clip(max=max(MOST_ASKED // len(sizes), 1)), self._rng)
        self._searched = self._rng.permutation(len(data.y))[:MOST_SEARCHED]

    def evidence(
        self, name: str, codes: Ints, ordered: bool, reach: int = 0, together: Sequence[Ints] = ()
    ) -> Evidence:
        """Judge the column `name`. Rows whose codes are within `reach` count as having one value.

        Rows with equal keys in any of `together` stay on one side anyway, so they are passed over.
        """
        has_value = codes[self._asked] != GAP
        asked = self._asked[has_value]
        if not len(asked) or (self._names == name).all():
            return Evidence(0.0, 1.0, 0.0, 0.0)
        rows, distances = self._around(name, codes, has_value)
        steps = np.abs(codes[rows] - codes[asked, None])
        distances[(rows == asked[:, None]) | (codes[rows] == GAP)] = np.inf
        for keys in together:
            distances[keys[rows] == keys[asked, None]] = np.inf
        each, mates, y = np.arange(len(asked)), steps <= reach, self._data.y
        nearest = distances.argmin(axis=1)
        by_chance = (mates & np.isfinite(distances)).mean(axis=1)
        distances[mates] = np.inf
        stranger = distances.argmin(axis=1)
        step = steps[each, nearest]
        beside = ordered * ((step > reach) & (step <= 5 * reach + 2)) / 4
        told, told_apart = (y[rows[each, found]] == y[asked] for found in (nearest, stranger))
        weights = 1 / np.bincount(y[asked])[y[asked]]
        weights /= weights.sum()
        gains = weights * (told.astype(int) - told_apart)
        # A value that only one class's rows are alike in is a trait of that class, and no group.
        classes = (y[asked] == label for label in np.unique(y[asked]))
        each_same = [(step[mask] <= reach).mean() for mask in classes if np.median(by_chance[mask])]
        return Evidence(
            same=float(min(weights @ (step <= reach), 1.5 * min(each_same, default=1))),
            usual=float(max(weights @ by_chance, weights @ beside)),
            gain=float(gains.sum()),
            sureness=float(gains.sum() / max(np.linalg.norm(gains), 1e-12)),
        )

    def nearest(self, name: str, wanted: Bools) -> Ints:
        """For each `wanted` row, find the nearest of the others by all columns but `name`."""
        from scipy.spatial import KDTree

        points, others = self._points(slice(None))[:, self._names != name], np.flatnonzero(~wanted)
        return np.asarray(others[KDTree(points[others]).query(points[wanted], eps=0.5, p=1)[1]])

    def _scale(self, place: int) -> Callable[[Floats], Floats]:
        """Give a function that turns a column's values into coordinates."""
        values = self._data.X[:, place]
        if self._data.columns[place].levels is None:
            some = values[:: len(values) // MOST_RANKED + 1]
            return partial(_shares_below, np.sort(some[~np.isnan(some)]))
        # Two levels are then half as far apart, on average, as the ends of a column of numbers.
        levels = np.sort(pd.unique(values[~np.isnan(values)]))
        corners = self._rng.random((len(levels) + 1, LEVEL_COORDINATES), dtype=np.float32) / 2
        return lambda codes: corners[levels.searchsorted(codes)]

    def _points(self, rows: Ints | slice) -> Floats:
        X, pairs = self._data.X[rows], zip(self._scales, self._places, strict=True)
        return np.concatenate([scale(X[..., place]) for scale, place in pairs], axis=-1)

    @cached_property
    def _all_points(self) -> Floats:
        return self._points(slice(None))

    @cached_property
    def _ends(self) -> tuple[Floats, Floats]:
        return self._points(self._asked), self._points(self._searched)

    @cached_property
    def _distances(self) -> Floats:
        return self._between(slice(None))

    def _between(self, columns: Bools | slice) -> Floats:
        """Give the city-block distances. Loading SciPy's `cdist` would take longer than this."""
        asked, searched = (points[:, columns].astype(float) for points in self._ends)
        along = searched.T.copy()
        return np.array([np.abs(along - row[:, None]).sum(axis=0) for row in asked], np.float32)

    def _around(self, name: str, codes: Ints, has_value: Bools) -> tuple[Ints, Floats]:
        """Give the rows that each asked row is compared with, and their distances from it."""
        excluded, asked = self._names == name, self._asked[has_value]
        distances = self._distances
        if excluded.any():
            # Rounded, so that equally near rows stay so, and the shuffled order picks among them.
            distances = (distances - self._between(excluded)).round(4)
        rows = np.broadcast_to(self._searched, (len(asked), len(self._searched)))
        if len(self._searched) == len(codes):
            return rows, distances[has_value]
        drawn = self._with_near_values(codes, asked)
        # A short table has fewer rows than are drawn, so each row is worked out once.
        points = self._all_points[drawn] if len(codes) < drawn.size else self._points(drawn)
        apart = np.abs(points - self._ends[0][has_value][:, None])[..., ~excluded].sum(axis=2)
        return np.hstack([rows, drawn]), np.hstack([distances[has_value], apart + 1e-4])

    def _with_near_values(self, codes: Ints, asked: Ints) -> Ints:
        """Draw a few rows of each asked row's value, and of the two values on either side."""
        sizes = np.bincount(codes + 1)
        values = (codes[asked, None, None] + np.arange(-2, 3)[:, None]) % (len(sizes) - 1) + 1
        wanted = np.bincount(values.ravel(), minlength=len(sizes)) > 0
        rows, sizes = np.flatnonzero(wanted[codes + 1]), sizes * wanted
        places = (wanted.cumsum() - 1).astype(np.uint16)  # which NumPy sorts in one pass
        order = rows[np.argsort(places[codes[rows] + 1], kind="stable")]
        starts = sizes.cumsum() - sizes
        turns = self._rng.integers(len(codes), size=values.shape) + np.arange(DRAWN_A_VALUE)
        places = starts[values] + turns % sizes[values].clip(1)  # a code may have no row
        drawn = order.take(places, mode="wrap").reshape(len(asked), -1)
        return self._rng.permuted(drawn, axis=1)
