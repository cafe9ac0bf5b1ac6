"""The columns that say which rows belong together, and in what order they came."""

import re
from collections.abc import Collection

import numpy as np

from elmbench.arrays import Bools, Floats
from elmbench.datasets.dataset import Grouping
from elmbench.datasets.readers import numbers
from elmbench.datasets.readers.column_types import filled_cells, is_dates
from elmbench.datasets.readers.dates import parse_dates
from elmbench.datasets.readers.decimal_mark import decimal_mark
from elmbench.datasets.readers.levels import read_levels, skeleton
from elmbench.datasets.readers.options import ReadOptions, option
from elmbench.datasets.readers.table import RawColumn, Table
from elmbench.errors import InputError, listing

MOST_UNDATED = 0.2  # of the rows, for a column that nobody named as the time

_BIRTH = re.compile(r"(?i)birth|born|(?<![a-z])dob(?![a-z])")
_CLOCK = re.compile(r"\d\d?:\d\d")


def read_group(table: Table, column: RawColumn, missing: numbers.Missing, asked: bool) -> Grouping:
    """A row without a value stands alone. If the user `asked` for the column, it is an error."""
    # P07 and p07 are surely one patient; and if not, keeping them together does no harm.
    levels = {c: v and skeleton(v) for c, v in read_levels(table, column, missing).items()}
    keys = np.array([levels[cell] or "" for cell in column.cells], dtype=object)
    if asked:
        _refuse_gaps(table, column, keys == "", "group")
    for row in np.flatnonzero(keys == ""):
        keys[row] = f"\t{table.file}:{row}"
    return Grouping(column.name, False, keys, inferred=not asked)


def read_time(
    table: Table, column: RawColumn, options: ReadOptions, missing: numbers.Missing, asked: bool
) -> Grouping:
    """Likewise, but a row without a value counts as among the earliest, so is never tested."""
    keys = _times(table, column, options, missing)
    if asked:
        _refuse_gaps(table, column, np.isnan(keys), "time")
    return _in_time(column, keys, inferred=not asked)


def _in_time(column: RawColumn, keys: Floats, inferred: bool) -> Grouping:
    earliest = np.fmin.reduce(keys, initial=np.inf)
    return Grouping(column.name, True, np.nan_to_num(keys, nan=earliest), inferred)


def find_time(
    table: Table,
    dated: list[RawColumn],
    ignored: Collection[RawColumn],
    options: ReadOptions,
    missing: numbers.Missing,
) -> Grouping | None:
    """The one column of dates or, of several, the first that the file is sorted by."""
    dated = [raw for raw in dated if _could_order(raw, missing)]
    wanted = [raw for raw in dated if raw not in ignored]
    readable: dict[RawColumn, Floats] = {}
    for raw in wanted or dated:
        try:
            readable[raw] = _times(table, raw, options, missing)
        except InputError as error:
            if wanted == [raw]:
                raise InputError(f"{error}; {option('time', False)} does without it") from None
    chosen = [raw for raw, times in readable.items() if len(wanted or dated) == 1 or _sorted(times)]
    if not chosen and wanted:
        raise InputError(
            f"{table.file}: {listing(repr(raw.name) for raw in wanted)} hold dates, and the rows "
            f"are sorted by none; name the one that orders them with {option('time')}, "
            f"or give {option('time', False)}"
        )
    return _in_time(chosen[0], readable[chosen[0]], inferred=True) if chosen else None


def _times(
    table: Table, column: RawColumn, options: ReadOptions, missing: numbers.Missing
) -> Floats:
    if options.date_format or is_dates(column, missing):
        return parse_dates(table, column, missing, options.date_format, None)[0]
    mark = options.decimal or decimal_mark(table, [column], None, []) or "."
    return numbers.parse_numbers(table, column, mark, None, missing)


def _could_order(column: RawColumn, missing: numbers.Missing) -> bool:
    """A birthday, a time of day and a date that most rows lack do not say when a row came."""
    filled = filled_cells(column, missing)
    undated = 1 - filled.total() / len(column.cells)
    return not (
        _BIRTH.search(column.heading) or undated > MOST_UNDATED or _CLOCK.match(next(iter(filled)))
    )


def _sorted(times: Floats) -> bool:
    steps = np.diff(times[~np.isnan(times)])
    return bool(steps.any() and ((steps >= 0).all() or (steps <= 0).all()))


def _refuse_gaps(table: Table, column: RawColumn, gaps: Bools, kind: str) -> None:
    """A row without a value could stand on either side of a split."""
    if gaps.any():
        cause = f"the {kind} {column.name!r} is missing ({gaps.sum()} rows in all)"
        raise table.error(
            column, column.cells[int(gaps.argmax())], f"{cause}; fill it in or remove such rows"
        )
