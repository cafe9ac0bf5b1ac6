"""Finds the table among the rows of a text or a sheet: its titles, its header and its end."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, zip_longest
from typing import Any, Protocol

import numpy as np
import pandas as pd

from elmbench.arrays import Ints
from elmbench.errors import InputError, listing
from elmbench.reading.cells import (
    all_plain,
    counts_up,
    is_missing_number,
    is_word,
    looks_like_date,
    looks_numeric,
    marks_of,
    plain_number,
    respellings,
    text_of,
)
from elmbench.reading.limits import check_size
from elmbench.reading.options import option
from elmbench.reading.schema import Layout, Schema
from elmbench.reading.table import (
    SAMPLE,
    Mentions,
    RawTable,
    Reading,
    folded,
    footer_advice,
    numbered,
    unique_names,
)

MOST_TITLES = 50
SHORTEST_COUNT = 5  # rows from which 0, 1, 2, ... is no accident

Row = list[str]


def count_titles(rows: Sequence[Row], last_rows: Sequence[Row]) -> int:
    """Count the title rows: leading ones with fewer cells filled than the header below them."""
    usual = Counter(map(n_filled, last_rows)).most_common(1)[0][0]
    width = max(usual, n_filled(last_rows[-1]))
    has_numbers_below = any(map(looks_numeric, last_rows[-1]))
    for index, cells in enumerate(rows[:-1][:MOST_TITLES]):
        below = rows[index + 1]
        is_thin = n_filled(cells) == 1 < width or 2 * n_filled(cells) < width
        under_header = n_filled(cells) < n_filled(below) == sum(map(is_word, below))
        is_comment = cells[0].startswith(("# ", "//")) and all(map(is_word, filter(None, below)))
        if not (is_thin or is_comment or (under_header and has_numbers_below)):
            return index
        if n_filled(cells) > 1 and not any(map(is_word, cells)):
            return index  # numbers alone: a row of data with gaps
        if not under_header and _fits(cells, rows[index + 1 :]):
            return index
    return 0


def is_data(first: Row, below: Sequence[Row], recurs: Callable[[int, str], bool]) -> bool:
    """Say whether the first row looks like the rest. `recurs` says if a column repeats a cell."""
    over_words, has_numbers = [], any(map(looks_numeric, first))
    for n, cell in enumerate(first):
        values = _values(below, n)
        if _mostly_numbers(values):
            if is_word(cell) and not recurs(n, cell):
                return False
        elif values:
            over_words.append(_is_like(cell, values, has_numbers) or recurs(n, cell))
    if over_words:
        return 2 * sum(over_words) >= len(over_words)
    counted = [str(n) for n in range(len(first) + 1)]  # as pandas names unnamed columns
    return bool(below) and first not in (counted[:-1], counted[1:], ["", *counted[:-2]])


def _is_like(cell: str, values: list[str], beside_numbers: bool) -> bool:
    """Say whether the cell is a date over dates or, beside numbers, a code (P001) over codes."""
    if looks_like_date(cell):
        return 2 * sum(map(looks_like_date, values)) >= len(values)
    shape = re.sub(r"\d", "0", cell)
    return beside_numbers and "00" in shape and shape == re.sub(r"\d", "0", values[0])


def units_in(cells: Row, below: Sequence[Row]) -> list[str]:
    """Give the cells of a row that look like units: its words and dashes over numbers.

    There are none if the row has a number, or anything that the rows below it have.
    """
    units = []
    for n, cell in enumerate(cells):
        values = _values(below, n)
        if cell in values or (looks_numeric(cell) and cell != "1"):  # 1 is a ratio's unit
            return []
        if (is_word(cell) or cell == "-") and _mostly_numbers(values):
            units.append(cell)
    return units if len(cells) > 1 else []


def find_header(rows: Sequence[Row], schema: Schema) -> int | None:
    """Find the first row that names all the schema's inputs."""
    wanted = set(map(folded, _input_names(schema)))
    for index, cells in enumerate(rows[: MOST_TITLES + 1]):
        names = unique_names(" ".join(cell.split()) for cell in cells)
        if wanted <= {folded(name or numbered(n)) for n, name in enumerate(names)} and (
            schema.layout.header or wanted <= set(map(folded, names))
        ):
            return index
    return None


def _input_names(schema: Schema) -> list[str]:
    """Give the names of the schema's inputs, in the training file's order.

    A date is there once, and only if a part of it is used.
    """
    places = {name: place for place, name in enumerate(schema.layout.names)}
    names = dict.fromkeys(column.name for column in schema.columns if column.part != "unused")
    return sorted(names, key=lambda name: places.get(name, 0))


def n_filled(cells: Row) -> int:
    """Count the cells that hold something."""
    return len(cells) - cells.count("")


def _values(rows: Sequence[Row], n: int) -> list[str]:
    return [row[n] for row in rows[:SAMPLE] if n < len(row) and not is_missing_number(row[n])]


def _mostly_numbers(cells: list[str]) -> bool:
    if not cells or all_plain(cells, ".") is not None:
        return bool(cells)
    return 2 * sum(map(looks_numeric, cells)) >= len(cells)


def _fits(cells: Row, below: Sequence[Row]) -> bool:
    """Say whether a thin row is data with gaps: it has every column, and values that fit them."""
    if len(cells) != len(below[0]) or (not cells[-1] and n_filled(cells) == 1):
        return False
    columns = ((cell, _values(below, n)) for n, cell in enumerate(cells) if cell)
    return all(
        cell in values or (_mostly_numbers(values) and not is_word(cell))
        for cell, values in columns
    )


def names_by_position(
    file: str, width: int, cells_at: Callable[[int], list[str]], schema: Schema, notes: list[str]
) -> list[str]:
    """Name the columns of a file that has no header, by their places in the training file.

    It may have all the training file's columns, all but the class, or the inputs alone. Row numbers
    may stand before them. `cells_at` gives the first cells of a column.
    """
    inputs = _input_names(schema)
    names = list(schema.layout.names) or _unrecorded_names(inputs, schema.target, width)
    forms = [names, [name for name in names if name != schema.target], inputs]
    by_width = {len(form): form for form in reversed(forms)}
    first = [plain_number(cell) for cell in cells_at(0)]
    indexed = None not in first and len(first) > 1 and counts_up(np.array(first))
    matched, after_index = by_width.get(width), by_width.get(width - 1) if indexed else None
    if (
        matched
        and schema.target in matched
        and not _are_classes(cells_at(matched.index(schema.target)), schema)
    ):
        matched = None
    elif matched and after_index and matched[0] in inputs and len(first) >= SHORTEST_COUNT:
        raise InputError(
            f"{file}: its first column counts the rows, so it may be an index or the input "
            f"{matched[0]!r}; remove it, or add a header that names the inputs"
        )
    if matched:
        return matched
    if after_index:
        notes.append("the first column numbers the rows, and is left out")
        return ["row number", *after_index]
    raise InputError(
        f"{file}: has no header, and its {width} columns are neither the training file's "
        f"{len(names)} with the class {schema.target!r} nor its {len(inputs)} inputs; "
        "remove the others, or add a header that names the inputs"
    )


def _unrecorded_names(inputs: list[str], target: str, width: int) -> list[str]:
    """Work out the training file's column names, where the schema has no record of them.

    That is so for arrays and for models of format 1, whose names of unnamed columns tell their
    places.
    """
    wanted = {*inputs, target}
    for size in range(len(wanted), max(width, len(wanted)) + 2):
        if wanted <= set(names := list(map(numbered, range(size)))):
            return list(map(numbered, range(width))) if width > size + 1 else names
    return [*inputs, target]


def _are_classes(cells: list[str], schema: Schema) -> bool:
    """Say whether the cells may be the class column.

    Gaps, or one word in every row, are a placeholder for classes that are not known yet.
    """
    found = {cell for cell in cells if not is_missing_number(cell)}
    placeholder = len(found) == 1 and (len(cells) > 1 or not looks_numeric(min(found)))
    known = found & set(schema.classes) or respellings(found, schema.classes)
    return not found or placeholder or 2 * sum(cell in known for cell in cells) >= len(cells) / 2


class Rows(Protocol):
    """The rows of a text or a sheet, numbered from 0. Few of them are ever looked at singly."""

    separator: str | None
    lines: Ints  # on which each starts
    widths: Ints  # how many cells each has

    def cells(self, row: int) -> Row:
        """Give the row's cells as clean text."""

    def maybe_empty(self) -> Iterable[int]:
        """Give the rows that have cells but nothing in them, and perhaps others too."""

    def maybe_holding(self, words: Sequence[str]) -> Iterable[int]:
        """Give the rows in which these cells follow one another, and perhaps others too."""


class Region:
    """The table within a text or a sheet: its header and the rows under it.

    `body` numbers the rows of data, and `head` holds the first cells of each column.
    """

    body: Ints

    def __init__(self, rows: Rows, reading: Reading) -> None:
        self._notes, self._repeats, self._named = list[str](), Mentions(), set[int]()
        empty = self._take(rows, reading)
        if not len(self.body):
            raise InputError(f"{reading.file}: is empty")
        top = [rows.cells(row) for row in self.body[: MOST_TITLES + SAMPLE + 1]]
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
        """Go on to the next part of the file, which has these columns. Its `body` may be empty."""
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
        """Make the table from a frame of the body, which has a column for each heading.

        Empty columns without a heading are left out.
        """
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
        """Count the rows that are titles, and say whether the next is a header."""
        rows, options, schema = self._rows, self._reading.options, self._reading.schema
        by_names = schema and options.header is not False
        if schema and by_names and (index := find_header(top, schema)) is not None:
            return index, True
        last_rows = (top + [rows.cells(row) for row in self.body[len(top) :][-SAMPLE:]])[-SAMPLE:]
        start = count_titles(top, last_rows) if options.skip_rows is None else 0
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
        looks_like_data = is_data(first, top[start + 1 :], recurs)
        if schema and looks_like_data:
            raise InputError(
                f"{self._reading.file}: has no header, but the training file had one; if its "
                f"columns are in the same order, give {option('header', False)}"
            )
        return start, not looks_like_data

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
        """Say whether the rows start with names that have no heading, as R's write.table has it."""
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
        """Give the headings of a table that has no header."""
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
        return names_by_position(self._reading.file, width, cells_at, schema, self._notes)

    def _as_units(self, top: list[Row]) -> InputError | None:
        """Make the error for a fault in the first row, if that looks like a row of units."""
        if not (self._has_header and top and (found := units_in(top[0], top[1:]))):
            return None
        line = self._rows.lines[self.body[0]]
        units = listing(found, 4)
        return InputError(
            f"{self._reading.file}:{line}: this looks like a row of units or names ({units}) and "
            f"not of data; delete it, or skip it and the header with {option('skip_rows', line)} "
            f"and {option('header', False)}"
        )

    def _check_widths(self) -> None:
        """Refuse a row with too few or too many cells.

        Empty cells at the end of a row may be left out or added.
        """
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
        """Choose the empty rows to keep. A blank line is a row only in a table of one column."""
        if not self._reading.keep_empty_rows:
            return empty[:0]
        widths = self._rows.widths[empty]
        is_row = widths > 1
        if len(self.headings) == 1:
            is_row = (widths > 0) | (empty < self.body.max(initial=0)) | self._reading.goes_on
        return np.asarray(empty[is_row & (empty > self._first)])
