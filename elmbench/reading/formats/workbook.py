"""Reads Excel's .xlsx workbooks with openpyxl, since pandas' reader tells nothing of formulas."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from elmbench.arrays import Ints
from elmbench.errors import InputError, listing, unknown
from elmbench.reading.cells import looks_numeric, text_of
from elmbench.reading.formats.frames import reading_as, seconds_in
from elmbench.reading.formats.layout import Region, find_header, n_filled
from elmbench.reading.limits import check_bytes, check_memory, check_size
from elmbench.reading.options import option
from elmbench.reading.table import SAMPLE, RawTable, Reading

MAX_DEPTH = 100  # of XML elements, where Excel needs about 15
MAX_ELEMENTS = 2_000_000  # in a part that is parsed whole
_PARSED_WHOLE = ("workbook", "styleSheet", "Types", "Relationships")
_MEMORY_A_BYTE = 3

#: The namespaces of Strict Open XML, and the usual ones that openpyxl knows.
_STRICT = {
    b"purl.oclc.org/ooxml/spreadsheetml/main": (
        b"schemas.openxmlformats.org/spreadsheetml/2006/main"
    ),
    b"purl.oclc.org/ooxml/officeDocument/relationships": (
        b"schemas.openxmlformats.org/officeDocument/2006/relationships"
    ),
}

MAX_PLACES = 500_000_000  # a formatted but empty cell far to the right makes its row that long
FEWEST_DATA_ROWS = 10
_ROWS_A_CHECK = 1000
_CONTROL = re.compile(r"_x00([01][0-9A-Fa-f])_")  # as Excel writes a carriage return or a tab

#: A sheet's values, from A1 to the last row and column that hold something. None is empty.
Grid = np.ndarray[Any, np.dtype[np.object_]]


class Archive:
    """A workbook that has passed the limits. Its `content` is what openpyxl is to read."""

    def __init__(self, content: bytes, file: str) -> None:
        self.content, self._zip = content, zipfile.ZipFile(io.BytesIO(content))
        if not any(name.endswith("workbook.xml") for name in self._zip.namelist()):
            cause = "a zip archive that is no .xlsx workbook"
            raise InputError(f"{file}: {cause}; save it as .xlsx or CSV, or name it .zip")
        check_bytes(file, size := sum(member.file_size for member in self._zip.infolist()))
        check_memory(file, _MEMORY_A_BYTE * size)
        for name in self._zip.namelist():
            self._check_elements(name, file)
        if any(strict in self._part("workbook.xml") for strict in _STRICT):
            self.content = self._in_usual_namespaces()
        self._book = ElementTree.fromstring(self._part("workbook.xml"))
        flags = [found.get("fullCalcOnLoad") for found in self._book.iterfind("{*}calcPr")]
        self.awaits_calculation = bool({"1", "true"} & set(flags))

    def _check_elements(self, name: str, file: str) -> None:
        """Refuse XML that is nested too deeply, or that would make too large a tree."""
        depth, count, is_whole = 0, 0, False

        def enter(tag: str, attributes: object) -> None:
            nonlocal depth, count, is_whole
            is_whole = is_whole if depth else tag.rpartition(":")[2] in _PARSED_WHOLE
            depth, count = depth + 1, count + is_whole
            if depth > MAX_DEPTH:
                raise InputError(f"{file}: {name} is nested beyond the limit of {MAX_DEPTH} levels")
            if count > MAX_ELEMENTS:
                raise InputError(f"{file}: {name} is over the limit of {MAX_ELEMENTS:,} elements")

        def leave(tag: str) -> None:
            nonlocal depth
            depth -= 1

        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = enter, leave
        with self._zip.open(name) as part, suppress(expat.ExpatError):  # as for a picture
            while block := part.read(2**20):
                parser.Parse(block)

    def _in_usual_namespaces(self) -> bytes:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name in self._zip.namelist():
                part = self._zip.read(name)
                for strict, usual in _STRICT.items():
                    part = part.replace(strict, usual)
                archive.writestr(name, part)
        return content.getvalue()

    def merged_ranges(self, sheet: str) -> Iterator[tuple[slice, slice]]:
        """Give the rows and columns of each range of merged cells."""
        from openpyxl.utils import range_boundaries

        entry = next(tag for tag in self._book.iterfind(".//{*}sheet") if tag.get("name") == sheet)
        key = next(value for name, value in entry.items() if name.endswith("}id"))
        links = ElementTree.fromstring(self._part("workbook.xml.rels"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
        pattern = rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)["']\s*/?>"""
        for found in re.findall(pattern, self._part(target)):
            left, top, right, bottom = range_boundaries(found.decode())
            yield slice(top - 1, bottom), slice(left - 1, right)

    def _part(self, ending: str) -> bytes:
        names = self._zip.namelist()
        return self._zip.read(next(n for n in names if f"/{n}".endswith(f"/{ending.lstrip('/')}")))


def parse_workbook(content: bytes, reading: Reading) -> RawTable:
    """Parse the table on the sheet asked for, or on the first that looks like data.

    The sheet's row numbers serve as line numbers.
    """
    file, options = reading.file, reading.options
    with reading_as(".xlsx", file):
        name, others, grid = _chosen_sheet(Archive(content, file), reading)
    above, end = options.skip_rows or 0, max(len(grid) - options.skip_footer, 0)
    region = Region(_SheetRows(grid[above:end], above + 1), reading)
    columns = map(_column, grid[above + region.body].T)
    table = region.table(pd.DataFrame(dict(enumerate(columns))), may_have_commas=lambda: True)
    places = {name: n for n, name in enumerate(table.layout.names)}
    for column in table.names:
        cells = grid[above + region.body, places[column]]
        if column not in table.parsed and infer_dtype(cells) == "timedelta":
            table.parsed[column] = seconds_in(pd.Series(cells, dtype=object))
            table.declared = {**table.declared, column: "duration"}
    if others and options.sheet is None:
        choice = f"choose {listing(map(repr, others), 5)} with {option('sheet')}"
        table.notes.insert(0, f"read the sheet {name!r}; {choice}")
    return table


class _SheetRows:
    def __init__(self, grid: Grid, first_line: int) -> None:
        self._grid = grid
        self.separator: str | None = None
        self.lines: Ints = first_line + np.arange(len(grid))
        self.widths = np.full(len(grid), grid.shape[1])

    def cells(self, row: int) -> list[str]:
        return list(map(_text, self._grid[row]))

    def maybe_empty(self) -> Iterable[int]:
        return (n for n, row in enumerate(self._grid) if not any(map(_text, row)))

    def maybe_holding(self, words: Sequence[str]) -> Iterable[int]:
        skipped = () if looks_numeric(words[0]) else (int, float)  # which are slow to write out
        for n, row in enumerate(self._grid):
            if words[0] in (_text(value) for value in row if type(value) not in skipped):
                yield n


def _column(values: Grid) -> pd.Series:
    """Make a column of numbers if the values are all numbers or empty, and otherwise of text."""
    if set(map(type, values)) <= {int, float, type(None)}:
        return pd.Series(values, dtype=float)
    return pd.Series(list(map(_text, values)), dtype=object)


def _text(value: Any) -> str:
    if isinstance(value, float):
        # A real number is never thousands, and a fourth decimal tells the parser so.
        return re.sub(r"^(-?[1-9]\d{0,2}\.\d{3})$", r"\g<1>0", repr(value))
    if isinstance(value, str) and "_x00" in value:
        value = _CONTROL.sub(lambda found: chr(int(found[1], 16)), value).replace("\r\n", "\n")
    return text_of(value)


def _chosen_sheet(archive: Archive, reading: Reading) -> tuple[str, list[str], Grid]:
    """Choose a sheet, and give its name, the names of the others, and its values.

    A hidden sheet must be asked for.
    """
    from openpyxl import load_workbook

    def opened(data_only: bool) -> Any:
        content = io.BytesIO(archive.content)
        return closing(load_workbook(content, read_only=True, data_only=data_only))

    file, wanted = reading.file, reading.options.sheet
    with opened(True) as results, opened(False) as book:
        names = [sheet.title for sheet in book.worksheets]
        if wanted is not None and wanted not in names:
            raise InputError(f"{file}: {unknown('sheet', wanted, names)}")
        visible = [name for name in names if book[name].sheet_state == "visible"]
        best: tuple[tuple[bool, bool], str, Grid, list[str]] | None = None
        for name in visible if wanted is None else [wanted]:
            grid = _as_written(book[name], file)
            unrun = _fill_in_results(grid, results[name], archive.awaits_calculation)
            merit = _merit(grid, reading)
            # A sheet of data gives way to none, and a glossary only to a longer sheet of data.
            longer = not best or not best[0][0] or reading.schema or len(grid) > len(best[2])
            if len(grid) and (best is None or (merit > best[0] and longer)):
                best = merit, name, grid, unrun
            if best and all(best[0]):
                break
    if best is None:
        raise InputError(f"{file}: no visible sheet holds a table; see {option('sheet')}")
    _, name, grid, unrun = best
    if unrun:
        raise InputError(
            f"{file}:{unrun[0]} has a formula but no stored result; open and save the workbook once"
        )
    _fill_merged(grid, archive.merged_ranges(name))
    return name, [other for other in names if other != name], grid


def _merit(grid: Grid, reading: Reading) -> tuple[bool, bool]:
    """Say whether a sheet has a table, and whether that is data rather than a glossary."""
    rows = [cells for row in grid[:SAMPLE] if any(cells := list(map(_text, row)))]
    if reading.schema and find_header(rows, reading.schema) is not None:
        return True, True
    full = [cells for cells in rows if n_filled(cells) > 1]
    numeric = sum(any(map(looks_numeric, cells)) for cells in full)
    by_names = reading.schema and reading.schema.layout.header
    return len(full) > 1, numeric >= FEWEST_DATA_ROWS and not by_names


def _as_written(sheet: Any, file: str) -> Grid:
    """Read a sheet's values, with formulas in the place of their results."""
    sheet.reset_dimensions()  # some programs record a wrong size
    rows, places, height, width = {}, 0, 0, 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        places += len(row) + 1
        if places > MAX_PLACES:
            raise InputError(
                f"{file}: its formatted cells span more than the limit of {MAX_PLACES:,} places; "
                "save the sheet as CSV"
            )
        if filled := len(row) - row.count(None):
            end = 0
            while filled:
                filled -= row[end] is not None
                end += 1
            if end > width or number // _ROWS_A_CHECK > height // _ROWS_A_CHECK:
                check_size(file, number, max(width, end))
            rows[number], height, width = row[:end], number, max(width, end)
    grid = np.full((height, width), None)
    for number, row in rows.items():
        grid[number - 1, : len(row)] = row
    return grid


def _fill_in_results(grid: Grid, results: Any, awaits_calculation: bool) -> list[str]:
    """Replace each formula by its stored result, and give the places of those that have none."""
    is_formula = np.vectorize(_may_be_formula, otypes=[bool])(grid)
    if not is_formula.any():
        return []
    results.reset_dimensions()
    unrun, zeros = [], []
    for n, row in enumerate(results.iter_rows(max_row=len(grid), max_col=grid.shape[1])):
        for column in np.flatnonzero(is_formula[n]):
            cell = row[column]
            place = f"{cell.row}: cell {cell.coordinate}"
            # A formula that gives "" is stored as an empty string; one never run, as nothing.
            if cell.value is None and cell.data_type != "str":
                unrun.append(place)
                grid[n, column] = 0
            else:
                grid[n, column] = cell.value
                if cell.value == 0 and awaits_calculation:
                    zeros.append((column, place))
    # Other programs store 0 for every formula, and ask for a calculation on opening.
    has_results = (is_formula & (grid != 0)).any(axis=0)
    return unrun + [place for column, place in zeros if not has_results[column]]


def _may_be_formula(value: Any) -> bool:
    return value.startswith("=") if isinstance(value, str) else "Formula" in type(value).__name__


def _fill_merged(grid: Grid, ranges: Iterable[tuple[slice, slice]]) -> None:
    """Give each merged cell its value. A title or heading is not repeated along its row."""
    ranges = [(rows, columns) for rows, columns in ranges if grid[rows, columns].size]
    for rows, columns in ranges:
        grid[rows, columns.start] = grid[rows.start, columns.start]
    filled = pd.notna(grid).sum(axis=1)
    for rows, columns in ranges:
        is_data = rows.start > filled.argmax() or {int, float} & set(map(type, grid[rows.start]))
        if is_data and filled[rows.start] > 1:
            grid[rows, columns] = grid[rows.start, columns.start]
