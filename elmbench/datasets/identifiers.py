"""Tells from its values and the classes whether a column only says which row or group it is."""

from dataclasses import dataclass

import numpy as np

from elmbench.arrays import Bools, Floats, Ints
from elmbench.reading.columns.identifiers import are_whole

FEWEST_COUNTED = 20  # different values, from which rising ones are no accident
MANY_CODES = 30
LARGE_CODE = 100  # codes start at 0, at 1, or from here
SMALL_STEP = 10  # between the values of a counter that skips few
BUNCHED = 0.4  # the correlation between the numbers of rows of adjacent values
UNEVEN = 0.15  # the share of its range by which a counter may stray from a straight line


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
        """Measure it on the values that several rows share. None means that they are too few."""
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
        """1 if the rows of each value have one class, and 0 if the value says nothing of it."""
        return 1 - self.within / self.anywhere

    def marks_groups(self, is_whole: bool) -> bool:
        """Whether a model could learn the classes by heart from this column alone.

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
    """Whether whole numbers count up, or down, through a file that is sorted by class.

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
    """Whether numbers have fractions, thin out as counts do, or bunch around common values."""
    distinct, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
    if not are_whole(distinct) or (distinct[0] < LARGE_CODE and not _is_even(distinct)):
        return True
    logs = np.log(sizes) - np.log(sizes).mean()
    bunching = (logs[1:] @ logs[:-1]) / (logs @ logs) if np.ptp(sizes) else 0
    return bool(bunching > max(BUNCHED, 3 / np.sqrt(len(sizes))))


def is_bare_code(values: Floats, rare: Bools) -> bool:
    """Whether the numbers that mark a table's groups measure nothing, and so are no input."""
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
