"""Which rows of a text or a sheet are the table. Only titles and empty rows are left out."""

from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from typing import Any, Protocol

import numpy as np
import pandas as pd

from elmbench.arrays import Ints
from elmbench.errors import InputError, listing
from elmbench.reading.cells import is_word, looks_numeric, marks_of
from elmbench.reading.column_text import text_of
from elmbench.reading.formats import header
from elmbench.reading.formats.header import Row
from elmbench.reading.limits import check_size
from elmbench.reading.options import option
from elmbench.reading.schema import Layout
from elmbench.reading.table import (
    SAMPLE,
    Mentions,
    RawTable,
    Reading,
    footer_advice,
    numbered,
    unique_names,
)


class Rows(Protocol):
    """The rows of a text or a sheet, numbered from 0. Few of them are ever looked at singly."""

    separator: str | None
    lines: Ints  # on which each starts
    widths: Ints  # how many cells each has

    def cells(self, row: int) -> Row:
        """As clean text."""

    def maybe_empty(self) -> Iterable[int]:
        """At least the rows that have cells, but nothing in them."""

    def maybe_holding(self, words: Sequence[str]) -> Iterable[int]:
        """At least the rows in which these cells follow one another."""


class Region:
    """The header and the rows under it. `body` is the rows of data, and `head` their first."""

    body: Ints

    def __init__(self, rows: Rows, reading: Reading) -> None:
        self._notes, self._repeats, self._named = list[str](), Mentions(), set[int]()
        empty = self._take(rows, reading)
        if not len(self.body):
            raise InputError(f"{reading.file}: is empty")
        top = [rows.cells(row) for row in self.body[: header.MOST_TITLES + SAMPLE + 1]]
        start, self._has_header = self._find_start(top)
        if start == len(top):
            raise InputError(f"{reading.file}: has no data rows")
        if start:
            titles = listing(rows.lines[self.body[:start]], 5)
            self._notes.append(
                f"skipped as titles: line {titles}; {option('skip_rows')} overrules that"
            )
        self._first, self.body = self.body[start], self.body[start + self._has_header :]
        self._first_line = rows.lines[self._first]
        top, self._header = top[start + self._has_header :], top[start]
        self._drop_repeated_headers()
        self.headings = self._under_header() if self._has_header else self._by_place(top)
        top = [cells for cells in top if not (self._has_header and cells == self._header)]
        self._units_error = self._as_units(top)
        models = [self.headings] if any(self.headings) else top[:SAMPLE]
        places = range(len(self.headings), 0, -1)
        self._needed = next((n for n in places if any(any(c[n - 1 : n]) for c in models)), 0)
        self._check_widths()
        if not (start or self._has_header):
            self._first = -1  # even an empty first row is data
        self._finish(top, empty)
        if not len(self.body):
            raise InputError(f"{reading.file}: has no data rows")

    def move_on(self, rows: Rows, reading: Reading) -> None:
        """To the next part of the file, which has these columns. Its `body` may be empty."""
        empty = self._take(rows, reading)
        self._first, self._units_error = -1, None
        self._drop_repeated_headers()
        self._check_widths()
        self._finish([rows.cells(row) for row in self.body[:SAMPLE]], empty)

    def _take(self, rows: Rows, reading: Reading) -> Ints:
        """Start with all the rows that hold something as the body, and give the others."""
        self._rows, self._reading = rows, reading
        is_empty = rows.widths == 0
        check_size(reading.file, int((~is_empty).sum()), int(rows.widths.max(initial=0)))
        is_empty[[row for row in rows.maybe_empty() if not any(rows.cells(row))]] = True
        self.body = np.flatnonzero(~is_empty)
        return np.flatnonzero(is_empty)

    def _finish(self, top: list[Row], empty: Ints) -> None:
        self._empty = self._kept(empty)
        if len(self._empty):
            self.body = np.union1d(self.body, self._empty)
        columns = zip_longest(self.headings, *top, fillvalue="")
        self.head = [cells[1:] for cells in islice(columns, len(self.headings))]

    def table(self, frame: pd.DataFrame, **facts: Any) -> RawTable:
        """From a frame of the body with a column for each heading. Empty columns are left out."""
        self._named |= {
            n
            for n, heading in enumerate(self.headings)
            if heading or any(self.head[n]) or any(map(text_of, frame[n]))
        }
        given = [
            heading or (numbered(n) if n in self._named else "")
            for n, heading in enumerate(self.headings)
        ]
        notes = list(self._notes)
        if self._repeats:
            notes.append(f"the header is repeated on line {self._repeats.listed(5)}")
        names = unique_names(given)
        places = {name: n for n, name in enumerate(names) if name}
        if repeated := [name for name, n in places.items() if self.headings[n] not in ("", name)]:
            notes.append(f"repeated column names are numbered: {listing(repeated, 5)}")
        if len(places) < frame.shape[1]:
            frame = frame[list(places.values())]
        frame.columns, frame.index = list(places), self._rows.lines[self.body]
        n_places = max(places.values(), default=-1) + 1
        return RawTable(
            self._reading,
            frame,
            Layout(tuple(names[:n_places]), self._has_header, self._rows.separator),
            notes,
            {name: self.headings[n] for name, n in places.items()},
            head={name: self.head[n] for name, n in places.items()},
            empty_lines=self._rows.lines[self._empty].tolist(),
            units_error=self._units_error,
            **facts,
        )

    def _find_start(self, top: list[Row]) -> tuple[int, bool]:
        """How many rows are titles, and whether the next is a header."""
        rows, options, schema = self._rows, self._reading.options, self._reading.schema
        by_names = schema and options.header is not False
        if schema and by_names and (index := header.find_header(top, schema)) is not None:
            return index, True
        last_rows = (top + [rows.cells(row) for row in self.body[len(top) :][-SAMPLE:]])[-SAMPLE:]
        start = header.count_titles(top, last_rows) if options.skip_rows is None else 0
        if options.header is not None:
            return start, options.header
        first = top[start]

        def recurs(n: int, cell: str) -> bool:
            later = (rows.cells(r) for r in rows.maybe_holding([cell]) if r > self.body[start])
            return any(
                cells[n : n + 1] == [cell] and cells != first and any(cells) for cells in later
            )

        if schema and not schema.layout.header:
            # Only words where the training file had numbers show a header.
            numbers = [c for c in schema.columns if c.levels is None and not c.date_format]
            could_be = len(first) - len(numbers)
            return start + (sum(map(is_word, first)) > could_be), False
        is_data = header.is_data(first, top[start + 1 :], recurs)
        if schema and is_data:
            raise InputError(
                f"{self._reading.file}: has no header, but the training file had one; if its "
                f"columns are in the same order, give {option('header', False)}"
            )
        return start, not is_data

    def _drop_repeated_headers(self) -> None:
        rows, words = self._rows, list(filter(None, self._header))
        if self._has_header and not all(map(looks_numeric, words)):
            found = (row for row in rows.maybe_holding(words[:5]) if row > self._first)
            if repeats := sorted({row for row in found if rows.cells(row) == self._header}):
                self._repeats.add(rows.lines[repeats])
                self.body = np.setdiff1d(self.body, repeats)

    def _under_header(self) -> list[str]:
        cells = self._header
        guessed = self._reading.options.header is None and not self._reading.schema
        if guessed and any(map(marks_of, cells)):
            self._notes.append(
                f"line {self._first_line} is taken as the header, although it holds "
                f"numbers; {option('header', False)} overrules that"
            )
        headings = [" ".join(cell.split()) for cell in cells]
        return ["", *headings] if self._has_row_names(len(cells)) else headings

    def _has_row_names(self, width: int) -> bool:
        """R's write.table gives the column of row names no place in the header."""
        if not len(self.body) or (self._rows.widths[self.body] != width + 1).any():
            return False
        names, ends = zip(
            *(self._rows.cells(row)[::width] for row in self.body.tolist()), strict=True
        )
        if len(set(names)) < len(names) or not any(ends):
            return False
        if not all(name.isdecimal() for name in names):
            return not any(map(looks_numeric, names[:SAMPLE]))
        # Between commas, whole numbers might be the first halves of numbers with decimal commas.
        return self._rows.separator != "," or names == tuple(str(n + 1) for n in range(len(names)))

    def _by_place(self, top: list[Row]) -> list[str]:
        """The headings of a table that has no header."""
        schema, width = self._reading.schema, len(top[0])
        if not schema:
            if self._reading.options.header is None:
                self._notes.append(
                    "the first row is data, so the columns are named by number; "
                    f"{option('header', True)} overrules that"
                )
            return [""] * width

        def cells_at(n: int) -> list[str]:
            return [cells[n] if n < len(cells) else "" for cells in top]

        most = len(schema.layout.names) or len(schema.columns) + 1
        while width > most and not any(cells_at(width - 1)):
            width -= 1
        return header.names_by_position(self._reading.file, width, cells_at, schema, self._notes)

    def _as_units(self, top: list[Row]) -> InputError | None:
        """What to say if the first row causes a fault, and looks like units under the header."""
        if not (self._has_header and top and (found := header.units_in(top[0], top[1:]))):
            return None
        line = self._rows.lines[self.body[0]]
        units = listing(found, 4)
        return InputError(
            f"{self._reading.file}:{line}: this looks like a row of units or names ({units}) and "
            f"not of data; delete it, or skip it and the header with {option('skip_rows', line)} "
            f"and {option('header', False)}"
        )

    def _check_widths(self) -> None:
        """Empty cells at the end of a row may be left out or added."""
        rows, width, needed = self._rows, len(self.headings), self._needed
        widths = rows.widths[self.body]
        for index in np.flatnonzero((widths < needed) | (widths > width)).tolist():
            if widths[index] >= needed and not any(rows.cells(self.body[index])[width:]):
                continue
            if self._units_error and index == 0 and widths[0] < needed:
                raise self._units_error
            line, first = rows.lines[self.body[[index, 0]]]
            last = rows.lines[rows.widths > 0][-1]
            advice = "" if self._reading.goes_on else footer_advice(line, first, last)
            if not advice and index < 2 and self._first >= 0 and rows.separator:
                advice = f". See {option('separator')}, {option('quote')} and {option('skip_rows')}"
            raise InputError(
                f"{self._reading.file}:{line}: {widths[index]} values, but line "
                f"{self._first_line} has {needed} columns{advice}"
            )

    def _kept(self, empty: Ints) -> Ints:
        """The empty rows to keep. A bare line is a row only where there is nothing to separate."""
        if not self._reading.keep_empty_rows:
            return empty[:0]
        widths = self._rows.widths[empty]
        is_row = widths > 1
        if len(self.headings) == 1:
            is_row = (widths > 0) | (empty < self.body.max(initial=0)) | self._reading.goes_on
        return np.asarray(empty[is_row & (empty > self._first)])
