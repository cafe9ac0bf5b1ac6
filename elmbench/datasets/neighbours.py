"""Measures whether the rows that share a column's value give away each other's class.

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
from elmbench.reading.column_text import GAP
from elmbench.seeds import Seeds

MOST_COLUMNS = 100  # that nearness is judged by
MOST_ASKED = 600  # rows whose neighbours are looked up
MOST_SEARCHED = 2500  # rows among which they are looked for
DRAWN_A_VALUE = 4  # further rows, since a sample of a long table would lack a row's few mates
MOST_RANKED = 100_000  # values, among which a number's rank is taken
LEVEL_COORDINATES = 3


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
        """Whether that resemblance gives away their class."""
        return self.are_alike and self.gain >= 0.05 and self.sureness >= 2.5

    @property
    def leaks_plainly(self) -> bool:
        """Whether it does so for a large part of the rows."""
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
        each_same = [(step[own] <= reach).mean() for own in classes if np.median(by_chance[own])]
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
        """Give what turns a column's values into coordinates."""
        values = self._data.X[:, place]
        if self._data.columns[place].levels is None:
            some = values[:: len(values) // MOST_RANKED + 1]
            return partial(_shares_below, np.sort(some[~np.isnan(some)]))
        # Two levels are then half as far apart, on average, as the ends of a column of numbers.
        levels = np.sort(pd.unique(values[~np.isnan(values)]))
        corners = self._rng.random((len(levels) + 1, LEVEL_COORDINATES), dtype=np.float32) / 2
        return lambda own: corners[levels.searchsorted(own)]

    def _points(self, rows: Ints | slice) -> Floats:
        X, pairs = self._data.X[rows], zip(self._scales, self._places, strict=True)
        return np.concatenate([scale(X[..., place]) for scale, place in pairs], axis=-1)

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
        own, asked = self._names == name, self._asked[has_value]
        distances = self._distances
        if own.any():
            # Rounded, so that equally near rows stay so, and the shuffled order picks among them.
            distances = (distances - self._between(own)).round(4)
        rows = np.broadcast_to(self._searched, (len(asked), len(self._searched)))
        if len(self._searched) == len(codes):
            return rows, distances[has_value]
        drawn = self._with_near_values(codes, asked)
        apart = np.abs(self._points(drawn) - self._points(asked)[:, None])[..., ~own].sum(axis=2)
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
