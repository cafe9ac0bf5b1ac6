"""Finds a table's groups, its time and its counters from the values, whatever they are called."""

from dataclasses import replace

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.datasets.column_search import ColumnSearch
from elmbench.datasets.copies import combined
from elmbench.datasets.dataset import Aside, Dataset, Grouping
from elmbench.datasets.identifiers import is_bare_code, is_class_counter
from elmbench.datasets.keys import MOST_UNDATED
from elmbench.datasets.neighbours import codes_of
from elmbench.reading.column_text import GAP
from elmbench.reading.columns.identifiers import ENOUGH_TO_JUDGE, sounds_measured
from elmbench.reading.columns.numbered_dates import dates_in_order, run_like_dates, suspected_dates
from elmbench.reading.options import ReadOptions, option

MOST_ROUNDS = 3  # columns that may be found to mark groups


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
    for name in (own.column for own in _layers(group) if own.inferred):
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
    asides = [own for own in data.asides if own.name not in found]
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
    """Give each row without a value a key of its own."""
    codes = codes_of(values)
    keys = np.where(codes == GAP, len(codes) + np.arange(len(codes)), codes)
    return Grouping(name, False, keys, inferred=True)


def _layers(group: Grouping | None) -> list[Grouping]:
    return [group, *_layers(group.groups)] if group else []


def _with_found_groups(
    data: Dataset, rows: Ints | slice, search: ColumnSearch, group: Grouping | None
) -> Grouping | None:
    """Add columns until none gives away a class beyond what is kept together already."""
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
