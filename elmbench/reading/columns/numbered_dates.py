"""Recognises dates that are written as numbers: 20240131, Excel's days and Unix times."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from elmbench.arrays import Bools, Floats
from elmbench.reading.cells import plain_number
from elmbench.reading.columns.date_formats import DAY, days_of, without_strays
from elmbench.reading.columns.identifiers import (
    FEW,
    NEARLY_ALL,
    are_whole,
    named_as_identifier,
    words_of,
)
from elmbench.reading.table import SAMPLE, RawTable

FEWEST_DAYS = 3  # different ones, from which 20240131 and the like are no accident
LONGEST_SPAN = 3653  # days, within which numbers of the size of dates are no accident

_DATE_NAME = re.compile(r"(?i)date|\bday\b|timestamp")
_TIME_WORDS = {
    "at",
    "day",
    "dt",
    "epoch",
    "month",
    "period",
    "time",
    "ts",
    "unix",
    "when",
    "yyyymm",
}
_MOMENTS = (["at"], ["dt"], ["ts"], ["when"])  # last words of a name that no duration has
_CALENDAR_FORMS = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}  # by their digits
_WITH_MONTHS = _CALENDAR_FORMS | {6: "%Y%m"}
_EXCEL_DAYS = (25_000, 55_000)  # 1968 to 2050
_UNIX_SECONDS = (9e8, 2.2e9)  # 1998 to 2039
_UNIX_UNITS = (1, 1e3, 1e6, 1e9)  # in a second
_EXCEL_1970 = 25_569
_EXCEL_LAST, _UNIX_LAST = 2_958_465, 253_402_214_400  # 9999-12-31


def is_numbered_dates(table: RawTable, name: str) -> bool:
    """Whether it holds dates as numbers.

    Days of the calendar, such as 20240131, speak for themselves. Months such as 202401, Excel's day
    numbers and Unix times could be measurements, so they need a name that says otherwise.
    """
    if table.declared.get(name) == "duration":
        return False
    values = table.numbers(name)
    if values is None:  # it has gaps or words
        values = np.array(list(map(plain_number, table.filled_sample(name))), dtype=float)
    if not (values > _EXCEL_DAYS[0]).any():  # which settles it for most columns, and at once
        return False
    heading, words = table.heading(name), set(words_of(table.heading(name)))
    called_date = bool(_DATE_NAME.search(heading)) or words_of(heading)[-1:] in _MOMENTS
    if called_date or words & _TIME_WORDS:
        values = _without_placeholders(values)
    values = values[np.isfinite(values) & ~np.isin(values, table.reading.missing.values)]
    if called_date and (_within(values, *_EXCEL_DAYS) or _within(values, 1900_01_01, 2100_12_31)):
        return True
    if not (called_date or words & _TIME_WORDS):
        return _on_calendar(values, _CALENDAR_FORMS, FEWEST_DAYS) and not named_as_identifier(
            table, name
        )
    # A mere mention of time, as in cpu_time, may be a duration.
    is_moment = called_date or words <= _TIME_WORDS or words & {"at", "epoch", "unix"}
    return bool(is_moment and _unix_unit(values)) or _on_calendar(values, _WITH_MONTHS, 1)


def run_like_dates(values: Floats) -> bool:
    """Whether numbers are dates under any name.

    Unix times crowd into a few years of their range, or are whole minutes. Excel's days and months
    such as 202401 are in order, repeat, and leave out few.
    """
    if values[0] < _EXCEL_DAYS[0]:  # which settles it for most columns
        return False
    values = _without_placeholders(values.astype(float))
    values = values[~np.isnan(values)]
    unit = _unix_unit(values)
    if not (unit or _within(values, *_EXCEL_DAYS) or _within(values, 1900_01, 2100_12)):
        return False
    distinct, steps = np.unique(values), np.diff(values)
    if len(distinct) < FEW:
        return False
    if unit:
        span = np.ptp(values) / unit / DAY
        return bool(span >= 1 and (span <= LONGEST_SPAN or not (values % (60 * unit)).any()))
    days, is_sorted = np.unique(np.floor(distinct)), (steps >= 0).all() or (steps <= 0).all()
    if len(days) < FEW or 2 * len(days) > len(values) or np.median(np.diff(days)) > 1:
        return False
    if _within(values, *_EXCEL_DAYS):  # as postcodes may be, but they have no time of day
        return bool(np.ptp(days) <= LONGEST_SPAN and (is_sorted or not are_whole(distinct)))
    return bool(is_sorted and np.ptp(days) > FEW) and _on_calendar(values, {6: "%Y%m"}, FEW)


def calendar_form(table: RawTable, name: str) -> str | None:
    """Give the format of dates such as 20240131, by their number of digits."""
    digits = Counter(len(cell.removesuffix(".0")) for cell in table.filled_sample(name))
    return _CALENDAR_FORMS.get(max(digits, key=digits.__getitem__, default=0))


def _unix_unit(values: Floats) -> float | None:
    """Give the units a second, if the values can be Unix times."""
    ends = np.array([values.min(), values.max()]) if len(values) else values
    return next((own for own in _UNIX_UNITS if _within(ends / own, *_UNIX_SECONDS)), None)


def _without_placeholders(values: Floats) -> Floats:
    """Make gaps of 0, -1 and the numbers that stand for 9999-12-31."""
    placeholders = np.isin(values, (0, -1, 9999_12, 9999_12_31, 9999_99_99))
    if (values >= _EXCEL_LAST).any():
        placeholders |= np.floor(values) == _EXCEL_LAST
        for unit in _UNIX_UNITS:
            placeholders |= np.abs(values / unit - _UNIX_LAST) <= 2 * DAY
    return np.where(placeholders, np.nan, values)


def counted_days(numbers: Floats) -> Floats:
    """Turn Excel's day numbers and Unix times into days since 1970, and other numbers into NaN."""
    days = np.where(_is_between(numbers, *_EXCEL_DAYS), numbers - _EXCEL_1970, np.nan)
    for unit in _UNIX_UNITS:
        days = np.where(_is_between(numbers / unit, *_UNIX_SECONDS), numbers / unit / DAY, days)
    return days


def _is_between(values: Floats, low: float, high: float) -> Bools:
    return (low <= values) & (values <= high)


def dates_in_order(values: Floats) -> Floats:
    """Do as `numbers_as_days` to numbers that are dates, and make gaps of the placeholders."""
    values = _without_placeholders(values)
    known = values[~np.isnan(values)]
    for digits, form in _WITH_MONTHS.items():
        if _on_calendar(known, {digits: form}, 1):
            distinct = np.unique(known)
            # The years alone show a stray, and spare the parsing.
            years = distinct // 10 ** (digits - 4)
            kept = distinct[np.isfinite(without_strays(365.25 * (years - 1970)))]
            return numbers_as_days(np.where(_is_between(values, kept[0], kept[-1]), values, np.nan))
    return without_strays(numbers_as_days(values))


def numbers_as_days(values: Floats) -> Floats:
    """Rescale Unix times and the like, so that the moments of one day share their whole part."""
    known = values[~np.isnan(values)]
    for digits in (12, 14):
        if _within(known, 1900 * 10 ** (digits - 4), 2101 * 10 ** (digits - 4)) and _on_calendar(
            known, {digits: _CALENDAR_FORMS[digits]}, 1
        ):
            return np.asarray(values / 10 ** (digits - 8))
    return values / (unit * DAY) if (unit := _unix_unit(known)) else values


def may_be_excel_days(name: str, values: Floats) -> bool:
    """Whether an input is of their size, and is named after time or rises from row to row."""
    if values[0] < _EXCEL_DAYS[0] or not _within(values := values[~np.isnan(values)], *_EXCEL_DAYS):
        return False
    rising = values[0] < values[-1] and (np.diff(values) >= 0).all() and are_whole(values)
    return bool(rising or re.search(r"(?i)day|time", name))


def suspected_dates(name: str) -> str:
    """Give the start of the note on an input that `may_be_excel_days`."""
    return f"column {name!r} looks like dates written as numbers"


def _within(values: Floats, low: float, high: float) -> bool:
    return bool(len(values) and low <= values.min() and values.max() <= high)


def _on_calendar(values: Floats, forms: dict[int, str], fewest: int) -> bool:
    """Whether nearly all are dates from 1900 to 2100. The rest may be slips, or stand for gaps."""
    sample = values[:: max(1, len(values) // SAMPLE)].tolist()
    cells = [str(value).removesuffix(".0") for value in sample]
    for digits, form in forms.items():
        shaped = [cell for cell in cells if len(cell) == digits and "1900" <= cell[:4] <= "2100"]
        if shaped and len(shaped) >= NEARLY_ALL * len(cells):
            days = days_of(pd.Series(shaped), form)
            days = days[np.isfinite(days)]
            return len(days) >= NEARLY_ALL * len(cells) and len(set(days)) >= fewest
    return False
