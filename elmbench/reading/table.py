"""What every format is parsed into: a DataFrame, with the lines that its rows came from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from elmbench.arrays import Floats, Ints
from elmbench.errors import InputError, listing, unknown
from elmbench.reading.cells import Cell, Missing, all_plain, clean
from elmbench.reading.options import ReadOptions, option
from elmbench.reading.schema import Layout, Schema

#: How a header declares a column: as numbers, as dates, as these levels, or as any text.
Declared = Literal["numeric", "date", "text"] | tuple[str, ...]

MAX_CELLS = 20_000_000
MAX_LINES = 10_000_000
MAX_COLUMNS = 100_000
MAX_LEVELS = 1000
SAMPLE = 200  # rows that a guess looks at
LONGEST_FOOTER = 5
MOST_MENTIONS = 100_000


@dataclass(frozen=True)
class Reading:
    """One file, and what is known before it is read."""

    file: str
    options: ReadOptions
    schema: Schema | None = None
    keep_empty_rows: bool = False  # so that each row gets its line of `predict`
    kept: tuple[str, ...] = ()  # columns that are wanted as they are written
    goes_on: bool = False  # whether the table is a part of the file that others follow

    @cached_property
    def missing(self) -> Missing:
        """The markers given now, and those given for the training file."""
        inherited = self.schema.layout.missing if self.schema else ()
        return Missing(tuple(dict.fromkeys([*inherited, *self.options.missing])))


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
    target: str | None = None
    unused: tuple[str, ...] = ()  # declared, but neither input nor output

    # What a person's table may hold, in text or a sheet.
    head: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the text of the first rows
    may_have_commas: bool = False  # as decimal marks, so that 1.234 proves nothing
    empty_lines: Sequence[int] = ()  # the rows with nothing in them
    units_error: InputError | None = None  # the true cause of any fault in the first row

    # If the frame's numbers were parsed from text: by which mark, and a column's text.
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
        self._coded: dict[str, tuple[Ints, list[Cell]]] = {}
        self._counts: dict[str, Counter[Cell]] = {}

    @property
    def file(self) -> str:
        """Its name in messages."""
        return self.reading.file

    def heading(self, name: str) -> str:
        """The name as the file has it."""
        return self.headings.get(name, name)

    def numbers(self, name: str, mark: str | None = None) -> Floats | None:
        """The values, if pandas has parsed them or each cell is a plain number by `mark`."""
        if name in self.parsed and (mark is None or self.decimal in (None, mark)):
            return self.parsed[name]
        codes, cells = self._text(name)
        values = all_plain(cells, mark or ".")
        return None if values is None else values[codes]

    def cells(self, name: str, step: int = 1) -> list[Cell]:
        """The text of each row. For a column of numbers, that may take a second reading."""
        codes, cells = self._text(name)
        return [cells[code] for code in codes[::step].tolist()]

    def cells_at(self, name: str, rows: Ints) -> list[str]:
        """The text of some rows, which is empty for a gap."""
        values = self._written(name).iloc[rows].to_numpy(object, na_value=None).tolist()
        if self.declared:  # whose text is clean already, and may have padding in quotes
            return [value if isinstance(value, str) else text_of(value) for value in values]
        return list(map(text_of, values))

    def counts(self, name: str) -> Counter[Cell]:
        """Of each different cell, in the order of their first rows."""
        if name not in self._counts:
            codes, cells = self._text(name)
            self._counts[name] = counts = Counter[Cell]()
            for cell, size in zip(cells, np.bincount(codes).tolist(), strict=True):
                counts[cell] += size
        return self._counts[name]

    def sample(self, name: str) -> Sequence[Cell]:
        """Some cells that are quick to get, from all over the column if it is text."""
        if name in self.parsed:
            return self.head.get(name, ())
        return self.cells(name, step=max(1, len(self.lines) // SAMPLE))

    def filled(self, name: str) -> Counter[str]:
        """How often each value occurs, gaps aside."""
        missing = self.reading.missing
        if (values := self.parsed.get(name)) is not None:
            gaps = np.isnan(values) | np.isin(values, missing.values)
            distinct, sizes = np.unique(values[~gaps], return_counts=True)
            words = (f"{value:.17g}" for value in distinct.tolist())
            return Counter(dict(zip(words, sizes.tolist(), strict=True)))
        counts = self.counts(name).items()
        return Counter({cell: n for cell, n in counts if cell and not missing.among_numbers(cell)})

    def mapped(self, name: str, values: Mapping[Any, float]) -> Floats:
        """For each row the value of its cell, or NaN."""
        codes, cells = self._text(name)
        return np.array([values.get(cell, np.nan) for cell in cells], dtype=float)[codes]

    def _text(self, name: str) -> tuple[Ints, list[Cell]]:
        """The column's different values as text, and for each row which it has."""
        if name not in self._coded:
            series = self._written(name)
            try:
                codes, distinct = pd.factorize(series.to_numpy(object), use_na_sentinel=False)
            except TypeError:  # lists and the like, which cannot be hashed
                codes, distinct = pd.factorize(series.map(str).to_numpy(object))
            values = np.where(pd.isna(distinct), np.array(None), distinct).tolist()
            self._coded[name] = codes, values if self.declared else list(map(text_of, values))
        return self._coded[name]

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
        """The column of that name, or the only one that differs from it in case or spacing."""
        near = self._by_heading.get(folded(name), [])
        if name in near:
            return name
        return near[0] if len(near) == 1 else None

    def named(self, given: str, purpose: str) -> list[str]:
        """What a user means: the columns with this heading, or the one with this number from 1."""
        near = self._by_heading.get(folded(given), [])
        if found := [name for name in near if given in (self.heading(name), name)] or near:
            return found
        order = self.layout.names or self.names
        if given.isdecimal() and 0 < int(given) <= len(order) and order[int(given) - 1]:
            return [order[int(given) - 1]]
        raise self.lacks(given, purpose)

    def one(self, given: str, purpose: str) -> str:
        """As `named`, where it must be a single column."""
        first, *others = self.named(given, purpose)
        if others:
            cause = f"several columns are called {given!r}; give the number of one instead"
            raise InputError(f"{self.file}: {purpose}: {cause}")
        return first

    def lacks(self, name: str, purpose: str) -> InputError:
        """The error for a column that is not there."""
        return InputError(f"{self.file}: {purpose}: {unknown('column', name, self.names)}")

    def error(self, name: str, cell: Cell, cause: str) -> InputError:
        """An error that names the line where the cell first stands."""
        row = self.cells(name).index(cell)
        if self.units_error and row == 0:
            return self.units_error
        may_be_footer = self.head and not self.reading.goes_on
        advice = footer_advice(*self.lines[[row, 0, -1]]) if may_be_footer else ""
        return InputError(f"{self.file}:{self.lines[row]}: {cause}{advice}")


class Mentions:
    """What a note lists, gathered from the parts of a file in bounded memory."""

    def __init__(self, distinct: bool = False) -> None:
        self._distinct, self._items, self._beyond = distinct, dict[str, None](), 0

    def __bool__(self) -> bool:
        return bool(self._items)

    def add(self, items: Iterable[object]) -> None:
        """Beyond MOST_MENTIONS, they are only counted."""
        for item in map(str, items):
            if len(self._items) < MOST_MENTIONS:
                self._items[item] = None
            elif item not in self._items:
                self._beyond += 1

    def listed(self, most: int, order: Callable[[Iterable[str]], Sequence[str]] = list) -> str:
        """As `listing`. Items that may recur cannot be counted without keeping them."""
        items = order(self._items)
        if not self._beyond:
            return listing(items, most)
        rest = len(items) - most
        count = f"over {rest}" if self._distinct else rest + self._beyond
        return f"{listing(items[:most], most)} and {count} more"


def text_of(value: object) -> str:
    """A value as a clean cell, which is empty for a gap."""
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    return "" if value is None else clean(str(value))


def footer_advice(line: int, first: int, last: int) -> str:
    """For a fault in one of the last rows of a longer table."""
    count = last - line + 1
    if count > LONGEST_FOOTER or line - first < count:
        return ""
    return f". If it is a footer, skip it with {option('skip_footer', count)}"


def folded(name: str) -> str:
    """What two spellings of a column's name have in common."""
    return " ".join(clean(name).casefold().split()).strip("'")


def numbered(position: int) -> str:
    """The name of a column that has none."""
    return f"column {position + 1}"


def unique_names(headings: Iterable[str]) -> list[str]:
    """A repeated name is numbered as pandas does it: a, a.1, a.2. Empty ones stay empty."""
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


def check_size(file: str, n_rows: int, n_columns: int) -> None:
    """Refuse a table whose cells would not fit comfortably in memory as text."""
    sizes = (
        (n_rows, MAX_LINES, "lines"),
        (n_columns, MAX_COLUMNS, "columns"),
        (n_rows * n_columns, MAX_CELLS, "cells"),
    )
    for size, limit, unit in sizes:
        if size > limit:
            raise InputError(
                f"{file}: its {size:,} {unit} or more exceed the limit of {limit:,}; "
                "save the data as .npz, with arrays X and y"
            )
