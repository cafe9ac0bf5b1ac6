"""Finds a table's groups, its time and its counters from the values, whatever the names say."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from elmbench.arrays import Bools, Floats, Ints
from elmbench.datasets.copies import combined, row_codes
from elmbench.datasets.dataset import Aside, Dataset, Grouping
from elmbench.datasets.evidence import (
    Agreement,
    Evidence,
    Neighbours,
    codes_of,
    is_bare_code,
    is_class_counter,
    is_measured,
)
from elmbench.datasets.splits import LONG
from elmbench.datasets.tables import MOST_UNDATED
from elmbench.reading.cells import GAP
from elmbench.reading.columns.date_formats import dates_in_order, run_like_dates, suspected_dates
from elmbench.reading.columns.identifiers import ENOUGH_TO_JUDGE, are_whole, sounds_measured
from elmbench.reading.options import ReadOptions, option

FEWEST_GROUPS = 8  # with fewer values, a column is a category
MANY_GROUPS = 12  # with fewer, the rows of one value must be nearly all alike
FEW_NUMBERS = 30  # the same, for an input of numbers
COMMONPLACE = 0.2  # a value in this share of the rows is a default, such as 0, and marks no group
COARSE = 0.06  # a quantity with one value in this share of the rows marks none either
FEWEST_SHARED = 0.2  # of some class's rows, that must share their value with another row
MOST_CANDIDATES = 24
MOST_ORDERINGS = 3
STRETCH = 0.02  # the share of the times within which rows count as close in time

MOST_ROUNDS = 3  # columns that may be found to mark groups


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A column that may mark the groups or the time."""

    name: str
    values: Floats
    ordered: bool
    is_input: bool

    @cached_property
    def codes(self) -> Ints:
        return codes_of(self.values)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes + 1)[1:]

    @cached_property
    def marks(self) -> Ints:
        """The codes, with a gap for a value that is so common as to be a default, such as 0."""
        n_rows, sizes = self.sizes.sum(), np.append(self.sizes, 0)[self.codes]
        most = min(COMMONPLACE * n_rows, max(n_rows / 20, 5 * n_rows / max(len(self.sizes), 1)))
        return np.where(sizes > most, GAP, self.codes)

    @cached_property
    def shared(self) -> Bools:
        """A mask of the rows that share their value with a few others."""
        return np.asarray((np.append(self.sizes, 0)[self.codes] > 1) & (self.marks != GAP))

    @property
    def reach(self) -> int:
        """The number of values on either side that count as close in time."""
        return max(1, round(STRETCH * len(self.sizes)))

    @cached_property
    def is_whole(self) -> bool:
        return self.ordered and are_whole(self.values)


class ColumnSearch:
    """Looks through one table's columns, and remembers which rows are kept together so far."""

    def __init__(self, data: Dataset, counters: list[str]) -> None:
        self._data, self._counters = data, counters
        self.rare: Bools = data.y != np.bincount(data.y).argmax()
        inputs = [
            _Candidate(column.name, values, column.levels is None, is_input=True)
            for column, values in zip(data.columns, data.X.T, strict=True)
            if not column.part
        ]
        #: The inputs that are plain numbers, by name.
        self.numbers = {column.name: column.values for column in inputs if column.ordered}
        asides = [_Candidate(a.name, a.values, a.kind != "text", False) for a in data.asides]
        self._columns = {column.name: column for column in (*asides, *inputs)}
        self._taken: set[str] = set()
        self._together = [row_codes(data.plain_X)]  # copies have a rule of their own
        for part in filter(None, data.grouping.parts if data.grouping else ()):
            self.keep_together(data.by_day(part) if part.in_time else part)

    def defaults_of(self, name: str) -> Floats:
        """Give a column's values that stand for nobody, as 0 or -1 may for a guest."""
        column = self._columns[name]
        return np.unique(
            column.values[(column.marks == GAP) & (column.values <= 0) & column.ordered]
        )

    def keep_together(self, group: Grouping) -> None:
        """Take no more evidence from rows that share one of these keys."""
        self._taken.add(group.column)
        self._together.append(group.ranked().keys)

    def group(self, has_one: bool) -> str | None:
        """Name the column whose rows of one value give away each other's class most, if any."""
        open_ones = (column for column in self._repeating if column.name not in self._taken)
        merits = {column: merit for column in open_ones if (merit := self._merit(column, has_one))}
        # A patient's age marks her rows as well as her ID does, so the finest of the best is taken.
        best = [column for column, merit in merits.items() if merit >= 0.9 * max(merits.values())]
        best.sort(key=lambda column: (len(column.sizes), not column.is_input, column.is_whole))
        return best[-1].name if best else None

    def _merit(self, own: _Candidate, has_one: bool) -> float:
        """Say how well a column marks groups, or 0 if it does not."""
        is_number = own.ordered and own.is_input
        is_quantity = is_number and is_measured(own.values)
        # Near copies share counts and amounts too, but only a fine one can stand in for an ID.
        if is_quantity and own.sizes.max() > COARSE * own.sizes.sum():
            return 0.0
        evidence = self._evidence(own)
        is_learnt = own.is_input and own.shared.mean() >= 0.5
        matters = evidence.are_alike or (is_learnt and self._may_be_learnt(own))
        agreement = self._agreement(own) if matters else None
        purity, n_values = agreement.purity if agreement else 0, len(own.sizes)
        leaks = evidence.leaks or (evidence.are_alike and evidence.same >= 0.5 and purity >= 0.5)
        # The more a column is like a measurement or a category, the more it must prove.
        if n_values < (FEW_NUMBERS if is_number else MANY_GROUPS):
            leaks &= evidence.same >= 0.9 and (purity >= 0.5 or n_values >= MANY_GROUPS)
        elif is_quantity:
            leaks = evidence.leaks_plainly
        elif evidence.are_alike and n_values >= FEW_NUMBERS and purity >= 0.25:
            leaks = leaks or evidence.sureness >= 2.5  # as where two kinds of group share the blame
        elif has_one:
            leaks = evidence.leaks_plainly
        if leaks:
            return 1 + evidence.gain
        if own.name in self._counters:
            return 0.5
        if is_learnt and agreement and agreement.marks_groups(own.is_whole):
            return agreement.purity / 2
        return 0.0

    def ordering(self) -> str | None:
        """Name a column that the file is sorted by, if rows close in it leak their class."""
        ordering = [
            column for column in self._columns.values() if column.ordered and _orders(column.values)
        ]
        for column in sorted(ordering, key=lambda column: len(column.sizes))[:MOST_ORDERINGS]:
            if (
                len(column.sizes) >= ENOUGH_TO_JUDGE
                and self._evidence(column, column.reach).leaks_plainly
            ):
                return column.name
        return None

    def leaks_across_values(self, name: str) -> bool:
        """Say whether rows close in this column leak their class even if their values differ.

        That is so for times, and not for identifiers.
        """
        column = self._columns[name]
        together = [*self._together, column.codes]
        return self._neighbours.evidence(name, column.marks, True, column.reach, together).leaks

    def gappy_date(self) -> str | None:
        """Name a date that has too many gaps to be the time, if its days repeat."""
        dates = (self._columns[aside.name] for aside in self._data.asides if aside.kind == "date")
        return next((date.name for date in dates if _has_many_gaps(date)), None)

    def with_gaps_filled(self, part: Grouping) -> Grouping:
        """Give each row without a value the key of its nearest row, if such rows are alike."""
        part = replace(part, groups=part.groups and self.with_gaps_filled(part.groups))
        column = self._columns.get(part.column)
        if column is None or not (gaps := column.codes == GAP).any() or not column.shared.any():
            return part
        if not self._neighbours.evidence(column.name, column.codes, column.ordered).are_alike:
            return part
        keys = part.keys.copy()
        keys[gaps] = keys[self._neighbours.nearest(column.name, gaps)]
        return replace(part, keys=keys)

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self._data)

    def _evidence(self, own: _Candidate, reach: int = 0) -> Evidence:
        return self._neighbours.evidence(own.name, own.marks, own.ordered, reach, self._together)

    @cached_property
    def _repeating(self) -> list[_Candidate]:
        """The columns with many repeated values, or if too many, the most telling of the class."""
        found = list(self._with_repeats())
        if len(found) > MOST_CANDIDATES:
            found.sort(
                key=lambda column: -agreed.purity if (agreed := self._agreement(column)) else -1
            )
        return found[:MOST_CANDIDATES]

    def _with_repeats(self) -> Iterator[_Candidate]:
        for column in self._columns.values():
            if (
                column.name not in self._taken
                and self._may_leak(column)
                and len(column.sizes) >= FEWEST_GROUPS
            ):
                kinds = self.rare[column.codes != GAP], self.rare[column.shared]
                known, shared = (np.bincount(kind, minlength=2) for kind in kinds)
                if ((shared >= FEWEST_SHARED * known) & (shared >= FEWEST_GROUPS)).any():
                    yield column

    def _may_be_learnt(self, own: _Candidate) -> bool:
        """Rule out a long table's column if its values are far from having one class each."""
        if len(self.rare) <= LONG:
            return True
        roughly = Agreement.of(own.codes[own.shared], self.rare[own.shared])
        return bool(roughly and roughly.purity >= FEWEST_SHARED / 2)

    def _may_leak(self, own: _Candidate) -> bool:
        """Rule out a long table's column at a glance, if hardly two rare rows share a value."""
        if len(self.rare) <= LONG:
            return True
        values = own.values[self.rare]
        known = values[~np.isnan(values)]
        sizes = np.unique(known, return_counts=True)[1]
        is_shared = (sizes > 1) & (sizes <= COMMONPLACE * len(known))
        return bool(sizes[is_shared].sum() >= FEWEST_SHARED / 2 * len(known))

    def _agreement(self, own: _Candidate) -> Agreement | None:
        """Measure class agreement on one row of each value in each group that is kept already."""
        rows = np.flatnonzero(own.shared)
        for keys in self._together:
            pairs = keys[rows] * len(own.sizes) + own.codes[rows]
            rows = rows[~pd.Series(pairs).duplicated()]
        return Agreement.of(own.codes[rows], self.rare[rows])


def _orders(values: Floats) -> bool:
    starts = values[:100], values  # which settles it for nearly every column, and at once
    return all(not (run[1:] < run[:-1]).any() or not (run[1:] > run[:-1]).any() for run in starts)


def _has_many_gaps(own: _Candidate) -> bool:
    dated = own.codes != GAP
    return bool(0.5 <= dated.mean() < 1 - MOST_UNDATED and own.shared[dated].mean() >= 0.5)


def with_findings(data: Dataset, options: ReadOptions, judged: Ints | None = None) -> Dataset:
    """Add the groups and the time that the values show, and leave out the inputs that are codes.

    If only the `judged` rows may be looked at, the findings still apply to all.
    """
    rows = slice(None) if judged is None else judged
    if len(data.y[rows]) < ENOUGH_TO_JUDGE:
        return data
    for name in (counters := _counters(data, rows)):
        data = _without(data, name, "counts through rows that are sorted by class")
    data = _with_numbered_dates(data, rows, options)
    if options.group is False and options.time is False:
        return data
    time, group = data.grouping.parts if data.grouping else (None, None)
    search = ColumnSearch(data if judged is None else data.take(judged), counters)
    if options.group is None:
        group = _with_found_groups(data, rows, search, group)
    if options.time is None and time is None:
        time, group = _with_found_time(data, rows, search, group, options.group is None)
        if time:
            data = _without(data, time.column, "gives the order in time")
    for name in (layer.column for layer in _layers(group) if layer.inferred):
        if name in search.numbers and is_bare_code(search.numbers[name], search.rare):
            data = _without(data, name, "looks like an identifier")
    if judged is None:
        time, group = (part and search.with_gaps_filled(part) for part in (time, group))
    return data.grouped(Grouping.of(time, group))


def _counters(data: Dataset, rows: Ints | slice) -> list[str]:
    """Name the inputs that count through a file which is sorted by class."""
    y = data.y[rows]
    if np.count_nonzero(np.diff(y)) >= len(data.classes):
        return []
    return [
        column.name
        for column, values in zip(data.columns, data.X[rows].T, strict=True)
        if column.levels is None
        and not (column.unit or column.part)
        and is_class_counter(values, y, sounds_measured(column.name))
    ]


def _with_numbered_dates(data: Dataset, rows: Ints | slice, options: ReadOptions) -> Dataset:
    """Leave out the inputs that can only be dates, and take the latest for the time if none is."""
    found = {
        column.name: dates_in_order(values.astype(float))
        for column, values in zip(data.columns, data.X.T, strict=True)
        if column.levels is None
        and not (column.unit or column.date_format or column.name in data.dates)
        and run_like_dates(values[rows])
    }
    if not found:
        return data
    settled = tuple(map(suspected_dates, found))
    data = replace(data, notes=tuple(note for note in data.notes if not note.startswith(settled)))
    for name in found:
        data = _without(data, name, "holds dates written as numbers")
    asides = [aside for aside in data.asides if aside.name not in found]
    asides += [Aside(name, np.floor(days), "date") for name, days in found.items()]
    data = replace(data, asides=tuple(asides), dates=(*data.dates, *found))
    time, group = data.grouping.parts if data.grouping else (None, None)
    whole = [name for name, days in found.items() if np.isnan(days).mean() <= MOST_UNDATED]
    if time is None and options.time is None and whole:
        name = max(whole, key=lambda name: np.nanmean(found[name][rows]))
        time = Grouping.by_time(name, found[name], inferred=True)
    return data.grouped(Grouping.of(time, group))


def _without(data: Dataset, name: str, reason: str) -> Dataset:
    """Leave out an input, unless the user has asked for it or it is the only one."""
    names = {column.name for column in data.columns if not column.part}
    if name in data.insisted or name not in names or len(names) == 1:
        return data
    keep = f"; {option('numeric', name)} keeps it" * bool(data.layout.names)
    return data.without(name).noting(f"column {name!r} {reason}, and is left out{keep}")


def _grouping(name: str, values: Floats) -> Grouping:
    """Group the rows by these values. Each row without a value is a group by itself."""
    codes = codes_of(values)
    keys = np.where(codes == GAP, len(codes) + np.arange(len(codes)), codes)
    return Grouping(name, False, keys, inferred=True)


def _layers(group: Grouping | None) -> list[Grouping]:
    return [group, *_layers(group.groups)] if group else []


def _with_found_groups(
    data: Dataset, rows: Ints | slice, search: ColumnSearch, group: Grouping | None
) -> Grouping | None:
    """Add group columns until none leaks the class beyond what is kept together already."""
    for _ in range(MOST_ROUNDS):
        if not (name := search.group(has_one=group is not None)):
            break
        values = data.values_of(name)
        found = _grouping(name, np.where(np.isin(values, search.defaults_of(name)), np.nan, values))
        search.keep_together(found.take(rows))
        group = combined(group, found)
    return group


def _with_found_time(
    data: Dataset, rows: Ints | slice, search: ColumnSearch, group: Grouping | None, may_group: bool
) -> tuple[Grouping | None, Grouping | None]:
    """Give the time and the groups, for a table that has no date to order its rows."""
    name = search.ordering()
    if name and search.leaks_across_values(name):
        times = np.nan_to_num(data.values_of(name), nan=np.inf)  # as a test file's unread ones
        times[rows] = data.values_of(name)[rows]
        others = group.groups if group and group.column == name else group
        return Grouping.by_time(name, times, inferred=True), others
    if may_group and (name := name or (None if group else search.gappy_date())):
        return None, combined(group, _grouping(name, data.values_of(name)))
    return None, group
