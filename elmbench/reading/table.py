"""Defines what every format is parsed into: a DataFrame, with the line that each row came from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd

from elmbench.arrays import Floats, Ints
from elmbench.errors import InputError, listing, unknown
from elmbench.reading.cells import ColumnText, Missing, all_plain, clean, renumbered, text_of
from elmbench.reading.options import ReadOptions, option
from elmbench.reading.schema import Layout, Schema

#: The type that a file gives a column. A tuple is a category with just these levels.
Declared = Literal["numeric", "date", "duration", "category", "text"] | tuple[str, ...]
Found = TypeVar("Found")

SAMPLE = 200  # rows that a guess looks at
LONGEST_FOOTER = 5
MOST_MENTIONS = 100_000


@dataclass(frozen=True)
class Reading:
    """A file to read, with its options and whatever else is known beforehand."""

    file: str
    options: ReadOptions
    schema: Schema | None = None
    keep_empty_rows: bool = False  # so that each row gets its line of `predict`
    kept: tuple[str, ...] = ()  # columns that are wanted as they are written
    goes_on: bool = False  # whether the table is a part of the file that others follow
    shares_options: bool = False  # with a file of another format, which may need more of them

    @cached_property
    def missing(self) -> Missing:
        """The markers of a gap that are given now, with those given for the training file."""
        inherited = self.schema.layout.missing if self.schema else ()
        return Missing(tuple(dict.fromkeys([*inherited, *self.options.missing])))


def remembered(find: Callable[..., Found]) -> Callable[..., Found]:
    """Cache a function's results on the table that is its first argument."""

    @wraps(find)
    def once(table: "RawTable", *arguments: Any) -> Found:
        if (key := (find, *arguments)) not in table.memory:
            table.memory[key] = find(table, *arguments)
        found: Found = table.memory[key]
        return found

    return once


@dataclass(eq=False)
class RawTable:
    """A file's columns before any has a role or a type. Each is known by its unique name."""

    reading: Reading
    frame: pd.DataFrame  # its index is the line on which each row starts
    layout: Layout = field(default_factory=Layout)
    notes: list[str] = field(default_factory=list)  # on each guess, from whoever makes it
    headings: Mapping[str, str] = field(default_factory=dict)  # if repeated or empty in the file

    # What a format may say of its columns.
    declared: Mapping[str, Declared] = field(default_factory=dict)
    has_attributes: bool = False  # as in KEEL and ARFF, whose text is exact and never guessed at
    target: str | None = None
    unused: tuple[str, ...] = ()  # declared, but neither input nor output

    # What a person's table may hold, in text or a sheet.
    head: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the text of the first rows
    #: Whether commas may be decimal marks, so that 1.234 proves nothing.
    may_have_commas: Callable[[], bool] = lambda: False
    empty_lines: Sequence[int] = ()  # the rows with nothing in them
    units_error: InputError | None = None  # the true cause of any fault in the first row

    # If the frame's numbers stand for text or labels: the decimal mark, and a column as written.
    decimal: str | None = None
    as_written: Callable[[str], pd.Series] | None = None

    def __post_init__(self) -> None:
        if not len(self.frame):
            raise InputError(f"{self.file}: has no data rows")
        self.names: list[str] = self.frame.columns.tolist()
        self.lines = self.frame.index.to_numpy()
        #: The columns that the frame has as numbers, with NaN for a gap.
        self.parsed: dict[str, Floats] = {
            name: series.to_numpy(float, na_value=np.nan)
            for name, series in self.frame.items()
            if series.dtype.kind in "fiu"
        }
        self.memory: dict[tuple[Any, ...], Any] = {}  # see `remembered`

    @property
    def file(self) -> str:
        """The file's name in messages."""
        return self.reading.file

    def heading(self, name: str) -> str:
        """Give the column's name as the file has it."""
        return self.headings.get(name, name)

    def numbers(self, name: str, mark: str | None = None) -> Floats | None:
        """Give the values, if they came as numbers or each cell is a plain number by `mark`."""
        if name in self.parsed and (mark is None or self.decimal in (None, mark)):
            return self.parsed[name]
        return self._plain_numbers(name, mark or ".")

    @remembered
    def _plain_numbers(self, name: str, mark: str) -> Floats | None:
        if all_plain(self.sample(name), mark) is None and name not in self.parsed:
            return None
        text = self.text(name)
        values = all_plain(text.cells.tolist(), mark) if text.codes.min() >= 0 else None
        return None if values is None else text.spread(values)

    @remembered
    def text(self, name: str) -> ColumnText:
        """Give the column as text. For a column of numbers, that may take a second reading."""
        return ColumnText.of(self._written(name), is_clean=self.has_attributes)

    @remembered
    def filled(self, name: str) -> ColumnText:
        """Give the column as text, with a gap for each cell that would be one among numbers."""
        text = self.text(name)
        return text.only(~self.reading.missing.among_all(text.cells))

    @remembered
    def codes(self, name: str) -> Ints:
        """Number the different values, and give -1 for a gap, with no second reading."""
        if (values := self.parsed.get(name)) is None:
            return self.filled(name).codes
        exact = self.frame[name]  # as floats, long whole numbers would merge
        codes, distinct = pd.factorize(exact if exact.dtype.kind in "iu" else values)
        kept = ~np.isin(np.asarray(distinct, dtype=float), self.reading.missing.values)
        return renumbered(codes, kept)

    @remembered
    def sizes(self, name: str) -> Ints:
        """Count the rows of each distinct value of the column, in the order of `codes`."""
        return np.bincount(self.codes(name) + 1)[1:]

    def is_empty(self, name: str) -> bool:
        """Say whether the column has nothing but gaps."""
        if (values := self.parsed.get(name)) is None:
            return not self.filled_sample(name)
        marked = self.reading.missing.values
        is_gap = np.isnan(values[0]) or values[0] in marked
        return bool(is_gap and (np.isnan(values) | np.isin(values, marked)).all())

    def cells_at(self, name: str, rows: Ints) -> list[str]:
        """Give the text of some rows, which is empty for a gap."""
        values = self._written(name).iloc[rows].astype(object)
        cells = values.where(values.notna(), None).tolist()
        if self.has_attributes:  # whose text is clean already, and may have padding in quotes
            return [cell or "" for cell in cells]
        return list(map(text_of, cells))

    @remembered
    def sample(self, name: str) -> Sequence[str]:
        """Give some cells that are quick to get, from all over the column if it is text."""
        if name in self.parsed:
            return self.head.get(name, ())
        n_rows = len(self.lines)
        return self.cells_at(name, np.arange(0, n_rows, max(1, n_rows // SAMPLE)))

    @remembered
    def filled_sample(self, name: str) -> list[str]:
        """Give the column's `sample` without gaps or, if that leaves none, some other values."""
        missing = self.reading.missing
        if cells := [cell for cell in self.sample(name) if not missing.among_numbers(cell)]:
            return cells
        rows = np.flatnonzero(self.codes(name) >= 0)
        return self.cells_at(name, rows[:: max(1, len(rows) // (10 * SAMPLE))])

    def _written(self, name: str) -> pd.Series:
        return (
            self.as_written(name) if name in self.parsed and self.as_written else self.frame[name]
        )

    @cached_property
    def _by_heading(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in self.names:
            for spelling in {folded(self.heading(name)), folded(name)}:
                found[spelling].append(name)
        return found

    def find(self, name: str) -> str | None:
        """Find the column of that name, or the only one that differs from it in case or spacing."""
        near = self._by_heading.get(folded(name), [])
        if name in near:
            return name
        return near[0] if len(near) == 1 else None

    def named(self, given: str, purpose: str) -> list[str]:
        """Find the columns that a user means: those with this heading, or the one so numbered.

        Numbers count from 1. It is an error if there is no such column.
        """
        near = self._by_heading.get(folded(given), [])
        if found := [name for name in near if given in (self.heading(name), name)] or near:
            return found
        order = self.layout.names or self.names
        if given.isdecimal() and 0 < int(given) <= len(order) and order[int(given) - 1]:
            return [order[int(given) - 1]]
        raise self.lacks(given, purpose)

    def one(self, given: str, purpose: str) -> str:
        """Find the column that a user means, as `named` does, and refuse several."""
        first, *others = self.named(given, purpose)
        if others:
            cause = f"several columns are called {given!r}; give the number of one instead"
            raise InputError(f"{self.file}: {purpose}: {cause}")
        return first

    def lacks(self, name: str, purpose: str) -> InputError:
        """Make the error for a column that is not there."""
        return InputError(f"{self.file}: {purpose}: {unknown('column', name, self.names)}")

    def error(self, name: str, cell: str, cause: str) -> InputError:
        """Make an error that names the line where the cell first stands."""
        return self.error_at(self.text(name).first_row(cell), cause)

    def error_at(self, row: int, cause: str) -> InputError:
        """Make an error that names the row's line."""
        if self.units_error and row == 0:
            return self.units_error
        may_be_footer = self.head and not self.reading.goes_on
        advice = footer_advice(*self.lines[[row, 0, -1]]) if may_be_footer else ""
        return InputError(f"{self.file}:{self.lines[row]}: {cause}{advice}")

    def note(self, note: str) -> None:
        """Add a note, unless it has been made."""
        if note not in self.notes:
            self.notes.append(note)


class Mentions:
    """The items that a note lists, gathered from the parts of a file in bounded memory."""

    def __init__(self, distinct: bool = False) -> None:
        self._distinct, self._items, self._beyond = distinct, dict[str, None](), 0

    def __bool__(self) -> bool:
        return bool(self._items)

    def add(self, items: Iterable[object]) -> None:
        """Keep the items. Beyond MOST_MENTIONS, they are only counted."""
        for item in map(str, items):
            if len(self._items) < MOST_MENTIONS:
                self._items[item] = None
            elif item not in self._items:
                self._beyond += 1

    def listed(self, most: int, order: Callable[[Iterable[str]], Sequence[str]] = list) -> str:
        """List the first `most` items, and say how many more there are.

        Items that may recur cannot be counted without keeping them, so past MOST_MENTIONS their
        count is a lower bound.
        """
        items = order(self._items)
        if not self._beyond:
            return listing(items, most)
        rest = len(items) - most
        count = f"over {rest}" if self._distinct else rest + self._beyond
        return f"{listing(items[:most], most)} and {count} more"


def footer_advice(line: int, first: int, last: int) -> str:
    """Suggest skipping a footer if the line is among the last of a longer table, or give ""."""
    count = last - line + 1
    if count > LONGEST_FOOTER or line - first < count:
        return ""
    return f". If it is a footer, skip it with {option('skip_footer', count)}"


def folded(name: str) -> str:
    """Normalise a column's name, so that case, spacing and enclosing single quotes do not count."""
    return " ".join(clean(name).casefold().split()).strip("'")


def numbered(position: int) -> str:
    """Make a name for the unnamed column at this position."""
    return f"column {position + 1}"


def unique_names(headings: Iterable[str]) -> list[str]:
    """Number repeated names as pandas does: a, a.1, a.2. Empty ones stay empty."""
    headings = list(headings)
    taken, repeats, names = set(headings), Counter[str](), []
    for heading in headings:
        name = heading
        while heading and repeats[heading] and name in taken:
            name = f"{heading}.{repeats[heading]}"
            repeats[heading] += name in taken
        repeats[heading] += 1
        taken.add(name)
        names.append(name)
    return names
