"""What a date may tell a model: its place in a cycle, and never its position in time."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import numpy as np

from elmbench.arrays import Floats
from elmbench.errors import InputError
from elmbench.reading.columns.guesses import calendar_form
from elmbench.reading.columns.values import ISO, read_dates, read_zones, written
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
    "hour": ("time of day", "%[HIXTRcs]", r".*\d[T ]\d|\d{10}"),
    "weekday": ("day", "%[dejxDFcs]", r"\d{4}\D\d\d?\D\d|\d{8}"),
    "month": ("month", "%[mbBjxDFcs]", r"\d{4}\D?\d"),
}


def parts_of(table: RawTable, name: str, is_text: bool) -> list[Column]:
    """The inputs that a column of dates gives; none if its format is in doubt."""
    for given in (None, *_CLOCKS) if is_text else filter(None, [calendar_form(table, name)]):
        with suppress(InputError):
            days, column = read_local_days(table, Column(name, date_format=given), name)
            known = np.unique(days[~np.isnan(days)])
            return [
                replace(column, part=part, partial=bool(_lacking(table, name, column, part)))
                for part in _recurring(known, is_clock=column.date_format in _CLOCKS)
            ]
    return []


def read_local_days(table: RawTable, column: Column, name: str) -> tuple[Floats, Column]:
    """Read dates by the clock of the training file, and give the column as this file has it.

    A time is taken as written, with a zone or without. Only if training had the zone of one place
    and a time has that of another is it converted.
    """
    days, form = read_dates(table, name, column.date_format)
    zones, usual = read_zones(table, name), np.array(column.zones)
    found = tuple(zone for zone, _ in Counter(zones[~np.isnan(zones)].tolist()).most_common())
    if table.reading.schema and len(usual) and np.ptp(usual) <= _SUMMER_TIME:
        # UTC has no summer time, and nearly always stands for itself rather than for a place.
        slack = _SUMMER_TIME * usual.any() * (zones != 0)
        foreign = np.abs(zones[:, None] - usual).min(axis=1) > slack
        zones = np.where(foreign, usual[0], zones)
        note = f"column {column.name!r}: times of other zones are converted to UTC{usual[0]:+g}"
        if foreign.any() and note not in table.notes:
            table.notes.append(note)
    return days + np.nan_to_num(zones) / 24, replace(column, date_format=form, zones=found)


def read_part(table: RawTable, column: Column, name: str) -> Floats:
    """Read the hour, weekday or month. A date that does not have it is an error."""
    days, found = read_local_days(table, column, name)
    part = str(column.part)
    cell = None
    if table.reading.schema and not column.partial:
        cell = _lacking(table, name, found, part)
        if part == "hour" and _are_typed_days(table, name, days):
            cell = next(iter(table.filled(name)))
    if cell:
        cause = f"{cell!r} has no {_NEEDS[part][0]}, which the model needs; add it, or fit again"
        raise table.error(name, cell, f"column {name!r}: {cause} on dates that have none")
    return part_of(days, part)


def _are_typed_days(table: RawTable, name: str, days: Floats) -> bool:
    """Whether a sheet or a DataFrame has only midnights, which is how it holds a bare date."""
    known = days[~np.isnan(days)]
    if len(np.unique(known)) < FEWEST_VALUES or (known % 1).any():
        return False
    is_sheet = bool(table.head) and table.layout.separator is None
    return is_sheet or not isinstance(table.frame[name].dropna().iloc[0], str)


def _lacking(table: RawTable, name: str, column: Column, part: str) -> str | None:
    """Give the first cell that does not show the part, if there is one."""
    _, codes, pattern = _NEEDS[part]
    cells = iter(written(table, name))
    if column.date_format == ISO:
        return next((cell for cell in cells if not re.match(pattern, cell)), None)
    return None if re.search(codes, column.date_format or "") else next(cells, None)


def _recurring(days: Floats, is_clock: bool) -> list[Part]:
    if len(days) < FEWEST_VALUES:
        return []
    parts = [part for part, span in SPANS.items() if np.ptp(days) >= span]
    # The weekday of the first of each month is no habit, but a fingerprint of that month.
    if "weekday" in parts and np.diff(np.unique(np.floor(days))).min() > 7:
        parts.remove("weekday")
    candidates: list[Part] = ["hour"] if is_clock else parts
    return [part for part in candidates if len(np.unique(part_of(days, part))) >= FEWEST_VALUES]


def part_of(days: Floats, part: str) -> Floats:
    """The hour from 0, the weekday from 1 for Monday, or the month from 1. A gap stays one."""
    seconds = np.round(np.nan_to_num(days) * 86400).astype(np.int64)
    if part == "month":
        values = seconds.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) % 12 + 1
    else:
        values = seconds // 3600 % 24 if part == "hour" else (seconds // 86400 + 3) % 7 + 1
    return np.where(np.isnan(days), np.nan, values)
