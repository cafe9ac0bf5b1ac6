"""What a date may tell a model: its place in a cycle, and never its position in time."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from elmbench.arrays import Floats
from elmbench.errors import InputError
from elmbench.reading.column_text import matching
from elmbench.reading.columns.date_formats import DAY, ISO, without_strays
from elmbench.reading.columns.dates import Dates, read_dates
from elmbench.reading.columns.numbered_dates import calendar_form
from elmbench.reading.schema import Column
from elmbench.reading.table import RawTable

Part = Literal["hour", "weekday", "month"]

#: Days that the dates must span. Within less than two cycles, a part would say how late a row is.
SPANS: dict[Part, float] = {"hour": 2, "weekday": 14, "month": 730}
FEWEST_VALUES = 3  # summer time alone gives midnight two hours
_CLOCKS = ("%H:%M", "%H:%M:%S")
_SUMMER_TIME = 1  # hours by which the zones of one place differ

#: What a part is taken from: its name, its codes in a format, and its pattern in an ISO date.
_NEEDS = {
    "hour": ("time of day", "%[HIXTRcs]", r"\d[T ]\d|^\d{10}"),
    "weekday": ("day", "%[dejxDFcs]", r"^\d{4}\D\d\d?\D\d|^\d{8}"),
    "month": ("month", "%[mbBjxDFcs]", r"^\d{4}\D?\d"),
}


def parts_of(table: RawTable, name: str, is_text: bool) -> list[Column]:
    """The inputs that a column of dates gives; none if its format is in doubt."""
    for given in (None, *_CLOCKS) if is_text else filter(None, [calendar_form(table, name)]):
        with suppress(InputError):
            days, column = read_local_days(table, Column(name, date_format=given), name)
            known = np.unique(without_strays(days[~np.isnan(days)]))
            known, dates = known[~np.isnan(known)], read_dates(table, name, given)
            return [
                replace(column, part=part, partial=bool(_lacking(dates, part)))
                for part in _recurring(known, is_clock=column.date_format in _CLOCKS)
            ]
    return []


def read_local_days(table: RawTable, column: Column, name: str) -> tuple[Floats, Column]:
    """Read dates by the clock of the training file, and give the column as this file has it.

    A time is taken as written, with a zone or without. Only if training had the zone of one place
    and a time has that of another is it converted.
    """
    dates = read_dates(table, name, column.date_format)
    if np.isnan(dates.zones).all():
        return dates.days, replace(column, date_format=dates.form, zones=())
    zones, usual = dates.zones, np.array(column.zones)
    counts = pd.Series(zones).value_counts(sort=False).sort_values(ascending=False, kind="stable")
    found = tuple(counts.index.tolist())
    if table.reading.schema and len(usual) and np.ptp(usual) <= _SUMMER_TIME:
        # UTC has no summer time, and nearly always stands for itself rather than for a place.
        slack = _SUMMER_TIME * usual.any() * (zones != 0)
        foreign = np.abs(zones[:, None] - usual).min(axis=1) > slack
        zones = np.where(foreign, usual[0], zones)
        if foreign.any():
            zone = f"UTC{usual[0]:+g}"
            table.note(f"column {column.name!r}: times of other zones are converted to {zone}")
    local = dates.days + np.nan_to_num(zones) / 24
    return local, replace(column, date_format=dates.form, zones=found)


def read_part(table: RawTable, column: Column, name: str) -> Floats:
    """Read the hour, weekday or month. A date that does not have it is an error."""
    days, part = read_local_days(table, column, name)[0], str(column.part)
    if table.reading.schema and not column.partial:
        dates, row = read_dates(table, name, column.date_format), None
        if text := _lacking(dates, part):
            filled = table.filled(name)
            row = filled.first_row(next(own for own in filled.cells if own.startswith(text)))
        elif part == "hour" and _are_bare_days(table, name, dates, days):
            row = int(np.isfinite(days).argmax())
        if row is not None:
            (cell,) = table.cells_at(name, np.array([row]))
            cause = f"{cell!r} has no {_NEEDS[part][0]}, which the model needs"
            advice = "add it, or fit again on dates that have none"
            raise table.error_at(row, f"column {name!r}: {cause}; {advice}")
    return part_of(days, part)


def _are_bare_days(table: RawTable, name: str, dates: Dates, days: Floats) -> bool:
    """Whether it has only midnights, where that is how a date without a time is stored."""
    known, is_typed = days[~np.isnan(days)], table.declared.get(name) == "date"
    if not len(known) or (known % 1).any():
        return False
    if dates.has_numbers and not is_typed:
        return True
    is_sheet = bool(table.head) and table.layout.separator is None
    is_stored_so = is_sheet or (is_typed and not table.has_attributes)
    return is_stored_so and len(np.unique(known)) >= FEWEST_VALUES


def _lacking(dates: Dates, part: str) -> str | None:
    """Give the first text that does not show the part, if there is one."""
    _, codes, pattern = _NEEDS[part]
    if dates.form == ISO:
        short = dates.texts[dates.texts.str.len() < len("2024-01-31 09")]
        return next(iter(short[~matching(short, pattern)]), None)
    return None if re.search(codes, dates.form) else next(iter(dates.texts), None)


def _recurring(days: Floats, is_clock: bool) -> list[Part]:
    if len(days) < FEWEST_VALUES:
        return []
    parts = [part for part, span in SPANS.items() if np.ptp(days) >= span]
    # The weekday of the first of each month is no habit, but a fingerprint of that month.
    if "weekday" in parts and np.diff(np.unique(np.floor(days))).min() > 7:
        parts.remove("weekday")
    candidates: list[Part] = ["hour"] if is_clock else parts
    return [part for part in candidates if len(pd.unique(part_of(days, part))) >= FEWEST_VALUES]


def part_of(days: Floats, part: str) -> Floats:
    """The hour from 0, the weekday from 1 for Monday, or the month from 1. A gap stays one."""
    seconds = np.round(np.nan_to_num(days) * DAY).astype(np.int64)
    if part == "month":
        values = seconds.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) % 12 + 1
    else:
        values = seconds // 3600 % 24 if part == "hour" else (seconds // DAY + 3) % 7 + 1
    return np.where(np.isnan(days), np.nan, values)
