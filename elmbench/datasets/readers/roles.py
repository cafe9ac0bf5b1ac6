"""What each column of a training file is for: the class, an input, the time or the group."""

import re
from contextlib import suppress

import numpy as np

from elmbench.arrays import Bools, Floats
from elmbench.datasets.dataset import Aside, Column, Grouping
from elmbench.datasets.readers import guesses
from elmbench.datasets.readers.calendar import parts_of
from elmbench.datasets.readers.cells import looks_numeric, skeleton
from elmbench.datasets.readers.options import TARGET_NAMES, option
from elmbench.datasets.readers.table import RawTable
from elmbench.datasets.readers.values import (
    ISO,
    decimal_mark,
    read_dates,
    read_levels,
    read_numbers,
    read_zones,
    written,
)
from elmbench.errors import InputError, listing

MOST_UNDATED = 0.2  # of the rows, for a column that nobody named as the time

_BIRTH = re.compile(r"(?i)birth|born|(?<![a-z])dob(?![a-z])")
_CLOCK = re.compile(r"\d\d?:\d\d")


class Roles:
    """Makes every guess that the options leave open, and adds it to the table's notes."""

    def __init__(self, table: RawTable) -> None:
        self._table, options = table, table.reading.options
        self._ignored, self._nominal, self._numeric = (
            {name for given in getattr(options, key) for name in table.named(given, key)}
            for key in ("ignore", "nominal", "numeric")
        )
        self.forced = self._nominal | self._numeric
        self.doubt = ""  # why `grouping` could not settle the time or the group
        given = {"group": options.group, "time": options.time}
        self._keys = {kind: table.one(name, kind) for kind, name in given.items() if name}
        dated = [
            name
            for name in table.names
            if guesses.is_dates(table, name) or guesses.is_numbered_dates(table, name)
        ]
        open_names = (name for name in table.names if name not in self.forced and name not in dated)
        identifiers = [name for name in open_names if guesses.is_identifier(table, name)]
        unlikely = (*self._keys.values(), *identifiers, *dated)
        aside = {name for name in unlikely if table.heading(name).casefold() not in TARGET_NAMES}
        self.target = _choose_target(table, self._ignored | aside)
        if self.target in self._keys.values():
            raise InputError(
                f"{table.file}: {self.target!r} cannot be both the class and what parts the "
                f"rows; name the class with {option('target')}"
            )
        self.dated = [name for name in dated if name != self.target]
        self._identifiers = [name for name in identifiers if name != self.target]

    def inputs(self) -> list[Column]:
        """Each with its type. A nominal one comes without its levels."""
        table, keys = self._table, set(self._keys.values()) - self.forced
        left_out = {self.target, *self._ignored, *keys, *table.unused}
        others = [name for name in table.names if name not in left_out]
        dated = [name for name in others if name in self.dated and name not in self.forced]
        columns = [own for name in others if name not in dated and (own := self._typed(name))]
        parts = self._date_parts()
        for name in dict.fromkeys(column.name for column in parts):
            words = " and ".join(str(column.part) for column in parts if column.name == name)
            table.notes.append(f"of the dates in {name!r}, only the {words} can be an input")
        if dated := [name for name in dated if all(column.name != name for column in parts)]:
            table.notes.append(
                f"dates are no input, so left out: {listing(map(repr, dated))}; "
                f"{option('numeric')} makes them a count of days, and "
                f"{option('nominal')} categories"
            )
        if not columns:
            cause = f"has no input column besides the class {self.target!r}"
            advice = f"see {option('separator')} and {option('numeric')}"
            raise InputError(f"{table.file}: {cause}; {table.notes[-1] if others else advice}")
        return columns + parts

    def _date_parts(self) -> list[Column]:
        table, spared = self._table, {*self._ignored, *self.forced, self._keys.get("group")}
        names = (name for name in self.dated if name not in spared and name not in table.unused)
        return [
            column
            for name in names
            if not _BIRTH.search(table.heading(name))
            for column in parts_of(table, name, guesses.is_dates(table, name))
        ]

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
        if "time" in self._keys:
            return read_time(self._table, self._keys["time"], asked=True)
        return self._find_time() if self._table.reading.options.time is None else None

    def _group(self) -> Grouping | None:
        table = self._table
        if "group" in self._keys:
            return read_group(table, self._keys["group"], asked=True)
        if table.reading.options.group is None:
            name = guesses.best_group(table, self._identifiers)
            return read_group(table, name, asked=False) if name else None
        return None

    def asides(self, inputs: set[str]) -> tuple[Aside, ...]:
        """Read the dates, and the columns that are neither `inputs` nor the class, for splits."""
        table, options = self._table, self._table.reading.options
        if options.group is False and options.time is False:
            return ()
        used = {self.target, *inputs} - set(self.dated)
        names = (name for name in table.names if name not in used)
        return tuple(_aside(table, name, name in self.dated) for name in names)

    def _typed(self, name: str) -> Column | None:
        """None for a column that says only which row it is."""
        table, is_numeric = self._table, name in self._numeric
        if name in self._nominal:
            return Column(name, ())
        if is_numeric and guesses.is_dates(table, name):
            return Column(name, date_format=ISO)
        if not is_numeric and guesses.is_row_index(table, name):
            which = f"column {name!r}" if table.heading(name) else "the unnamed first column"
            keep = option("numeric", name)
            table.notes.append(
                f"{which} numbers or names the rows, and is left out; {keep} keeps it"
            )
            return None
        if name in self._identifiers:
            table.notes.append(_left_out(table, name, "an identifier"))
            return None
        column = guesses.guess_type(table, name, is_numeric)
        if column.levels is not None and guesses.is_free_text(table, name):
            table.notes.append(_left_out(table, name, "an identifier or free text"))
            return None
        return column

    def _find_time(self) -> Grouping | None:
        """Of several dates, take one that is never before the others, or else a sorted one."""
        table = self._table
        dated = [n for n in self.dated if n != self._keys.get("group") and _could_order(table, n)]
        wanted = [name for name in dated if name not in self._ignored]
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


def _left_out(table: RawTable, name: str, kind: str) -> str:
    numeric = name in table.parsed or all(map(looks_numeric, filter(None, table.sample(name))))
    keep = option("numeric" if numeric else "nominal", name)
    return f"column {name!r} looks like {kind}, and is left out; {keep} keeps it"


def _choose_target(table: RawTable, ignored: set[str]) -> str:
    if (given := table.reading.options.target or table.target) is not None:
        return table.one(given, "target")
    names = [name for name in table.names if name not in ignored] or table.names
    # ARFF's convention is the last attribute, whatever the others are called.
    usual = ("class",) if table.declared else TARGET_NAMES
    named = [name for name in names if table.heading(name).casefold() in usual]
    if len(named) > 1:
        choices = " or ".join(map(repr, named))
        raise InputError(
            f"{table.file}: the class could be {choices}; name it with {option('target')}"
        )
    if not named:
        table.notes.append(
            f"the class is taken from the last column, {names[-1]!r}; "
            f"{option('target')} names another"
        )
    return (named or names)[-1]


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
    return not (_BIRTH.search(table.heading(name)) or _CLOCK.match(next(iter(filled))))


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
