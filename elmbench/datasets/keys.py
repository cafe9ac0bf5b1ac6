"""Reads what keeps a table's rows apart or together in a split: its time and its groups."""

import re
from contextlib import suppress

import numpy as np

from elmbench.arrays import Bools, Floats
from elmbench.datasets.dataset import Aside, Grouping
from elmbench.errors import InputError, listing
from elmbench.reading.cells import skeleton
from elmbench.reading.columns import guesses
from elmbench.reading.columns.roles import BIRTH, Roles
from elmbench.reading.columns.values import (
    decimal_mark,
    read_dates,
    read_levels,
    read_numbers,
    read_zones,
    written,
)
from elmbench.reading.options import option
from elmbench.reading.table import RawTable

MOST_UNDATED = 0.2  # of the rows, for a column that nobody named as the time

_CLOCK = re.compile(r"\d\d?:\d\d")


class Keys:
    """Finds the time and the group of a training table, as far as its columns' roles show them."""

    def __init__(self, table: RawTable, roles: Roles) -> None:
        self._table, self._roles = table, roles
        self.doubt = ""  # why `grouping` could not settle the time or the group

    def grouping(self) -> Grouping | None:
        """As the options name it, or else by a column of dates and an identifier that repeats.

        What stands in the way becomes the `doubt`, since it matters only once the rows are split.
        """
        parts: list[Grouping | None] = []
        for read in (self._time, self._group):
            try:
                parts.append(read())
            except InputError as error:
                self.doubt = self.doubt or str(error)
                parts.append(None)
        return Grouping.of(*parts)

    def _time(self) -> Grouping | None:
        if "time" in self._roles.keys:
            return read_time(self._table, self._roles.keys["time"], asked=True)
        return self._find_time() if self._table.reading.options.time is None else None

    def _group(self) -> Grouping | None:
        table = self._table
        if "group" in self._roles.keys:
            return read_group(table, self._roles.keys["group"], asked=True)
        if table.reading.options.group is None:
            name = guesses.best_group(table, self._roles.identifiers)
            return read_group(table, name, asked=False) if name else None
        return None

    def asides(self, inputs: set[str]) -> tuple[Aside, ...]:
        """Read the dates, and the columns that are neither `inputs` nor the class, for splits."""
        table, options = self._table, self._table.reading.options
        if options.group is False and options.time is False:
            return ()
        used = {self._roles.target, *inputs} - set(self._roles.dated)
        names = (name for name in table.names if name not in used)
        return tuple(_aside(table, name, name in self._roles.dated) for name in names)

    def _find_time(self) -> Grouping | None:
        """Of several dates, take one that is never before the others, or else a sorted one."""
        table = self._table
        dated = [
            n
            for n in self._roles.dated
            if n != self._roles.keys.get("group") and _could_order(table, n)
        ]
        wanted = [name for name in dated if name not in self._roles.ignored]
        readable: dict[str, Floats] = {}
        for name in wanted or dated:
            try:
                readable[name] = _times(table, name)
            except InputError as error:
                if wanted == [name]:
                    raise InputError(f"{error}; {option('time', False)} does without it") from None
        latest = [
            name
            for name, times in readable.items()
            if len(readable) == len(wanted or dated)
            and not any(_is_ever_before(times, others) for others in readable.values())
        ]
        for name in latest or [name for name, times in readable.items() if _is_sorted(times)]:
            return Grouping.by_time(name, readable[name], inferred=True)
        if wanted:
            raise InputError(
                f"{table.file}: {listing(map(repr, wanted))} hold dates, but none is always the "
                f"latest, and the rows are sorted by none; name the one that orders them with "
                f"{option('time')}, or give {option('time', False)}"
            )
        return None


def read_group(table: RawTable, name: str, asked: bool) -> Grouping:
    """A row without a value stands alone. If the user `asked` for the column, it is an error."""
    # P07 and p07 are surely one patient; and if not, keeping them together does no harm.
    levels = {cell: skeleton(level) for cell, level in read_levels(table, name).items()}
    keys = np.array([levels.get(cell or "", "") for cell in table.cells(name)], dtype=object)
    if asked:
        _refuse_gaps(table, name, keys == "", "group")
    for row in np.flatnonzero(keys == ""):
        keys[row] = f"\t{table.file}:{row}"
    return Grouping(name, False, keys, inferred=not asked)


def read_time(table: RawTable, name: str, asked: bool) -> Grouping:
    """Likewise, but a row without a value counts as among the earliest, so is never tested."""
    keys = _times(table, name)
    if asked:
        _refuse_gaps(table, name, np.isnan(keys), "time")
    return Grouping.by_time(name, keys, inferred=not asked)


def _times(table: RawTable, name: str) -> Floats:
    """Read a column as days if it holds dates, and otherwise as the numbers that it has."""
    options = table.reading.options
    if options.date_format or guesses.is_dates(table, name):
        # All in one zone, so that the order is true and days end at about the local midnight.
        zone = np.nanmedian(zones) if np.isfinite(zones := read_zones(table, name)).any() else 0
        return read_dates(table, name, None)[0] + zone / 24
    mark = options.decimal or decimal_mark(table, [name], None, []) or "."
    return guesses.numbers_as_days(read_numbers(table, name, mark, None))


def _aside(table: RawTable, name: str, is_dated: bool) -> Aside:
    if is_dated:
        with suppress(InputError):  # equal dates are still equal as text
            return Aside(name, np.floor(_times(table, name)), "date")
    missing, numbers = table.reading.missing, table.numbers(name)
    if numbers is not None and not (np.abs(numbers) > 2**53).any():  # longer codes would collide
        return Aside(name, np.where(np.isin(numbers, missing.values), np.nan, numbers), "number")
    cells = sorted(written(table, name))
    return Aside(name, table.mapped(name, {cell: n for n, cell in enumerate(cells)}), "text")


def _could_order(table: RawTable, name: str) -> bool:
    """A birthday, a time of day, a constant and a gappy date do not say when a row came."""
    filled = table.filled(name)
    if len(filled) < 2 or 1 - filled.total() / len(table.lines) > MOST_UNDATED:
        return False
    return not (BIRTH.search(table.heading(name)) or _CLOCK.match(next(iter(filled))))


def _is_ever_before(times: Floats, others: Floats) -> bool:
    """A date without a time of day is not before the other moments of its day."""
    return bool((times < (others if (times % 1 > 0).any() else np.floor(others))).any())


def _is_sorted(times: Floats) -> bool:
    steps = np.diff(times[~np.isnan(times)])
    return bool(steps.any() and ((steps >= 0).all() or (steps <= 0).all()))


def _refuse_gaps(table: RawTable, name: str, gaps: Bools, kind: str) -> None:
    """A row without a value could stand on either side of a split."""
    if gaps.any():
        cause = f"the {kind} {name!r} is missing ({gaps.sum()} rows in all)"
        cell = table.cells(name)[int(gaps.argmax())]
        raise table.error(name, cell, f"{cause}; fill it in or remove such rows")
