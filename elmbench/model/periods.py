"""Parts the rows of a table by the period of their date, or by the value of a column."""

import numpy as np
import pandas as pd

from elmbench.arrays import Floats, Ints
from elmbench.errors import InputError, listing
from elmbench.reading.cells import natural_order
from elmbench.reading.columns.date_formats import calendar_form, is_numbered_dates
from elmbench.reading.columns.dates import is_dates, read_dates
from elmbench.reading.options import flag
from elmbench.reading.schema import Schema
from elmbench.reading.table import RawTable

PERIODS = ("day", "week", "month", "quarter", "year")
MOST_PARTS = 2000
NO_VALUE = "(missing)"


def rows_by(table: RawTable, schema: Schema, by: str) -> dict[str, Ints]:
    """Give the rows of each period or value, in order. Rows that have none come last."""
    dated = _date_column(table, schema) if by in PERIODS else None
    if dated:
        if table.find(by) not in (None, dated):
            table.note(
                f"the periods are those of {dated!r}, and not the values of the column {by!r}"
            )
        labels = _period_labels(_days(table, dated, schema), by)
        order = sorted(set(labels) - {NO_VALUE})
    elif by in PERIODS and not table.find(by):
        raise InputError(f"{table.file}: {flag('by', by)} needs a column of dates, and it has none")
    else:
        name = table.one(by, flag("by"))
        cells = np.array(table.cells_at(name, np.arange(len(table.lines))), dtype=object)
        labels = np.where(table.codes(name) < 0, NO_VALUE, cells).tolist()
        order = list(natural_order(set(labels) - {NO_VALUE}))
    if len(order) > MOST_PARTS:
        raise InputError(
            f"{table.file}: {flag('by', by)} gives {len(order):,} parts, and the limit is "
            f"{MOST_PARTS:,}; choose a longer period, or a column with fewer values"
        )
    rows = pd.Series(labels).groupby(np.array(labels, dtype=object)).indices
    return {label: rows[label] for label in (*order, NO_VALUE) if label in rows}


def _date_column(table: RawTable, schema: Schema) -> str | None:
    """Find the dates that ordered the training rows or, failing that, the table's only dates."""

    def holds_dates(name: str) -> bool:
        return is_dates(table, name) or is_numbered_dates(table, name)

    if schema.layout.time and (name := table.find(schema.layout.time)) and holds_dates(name):
        return name
    found = list(filter(holds_dates, table.names))
    if len(found) > 1:
        raise InputError(
            f"{table.file}: has several columns of dates ({listing(map(repr, found))}), and the "
            f"model was not fitted by one of them; fit it with {flag('time', found[0])}"
        )
    return found[0] if found else None


def _days(table: RawTable, name: str, schema: Schema) -> Floats:
    """Read dates as days since 1970, each by its own clock."""
    numbered = None if is_dates(table, name) else calendar_form(table, name)
    known = (column.date_format for column in schema.columns if table.find(column.name) == name)
    dates = read_dates(table, name, next(known, numbered))
    return dates.days + np.nan_to_num(dates.zones) / 24


def _period_labels(days: Floats, period: str) -> list[str]:
    """Name each day's period so that the names sort in time. A week is ISO's, from Monday."""
    distinct, places = np.unique(np.floor(days + 1e-9), return_inverse=True)
    dates = pd.to_datetime(distinct, unit="D")
    if period == "quarter":
        names = dates.to_period("Q").strftime("%Y-Q%q")
    else:
        forms = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}
        names = dates.strftime(forms[period])
    return list(np.where(np.isnan(distinct), NO_VALUE, np.array(names, dtype=object))[places])
