"""Parses the ways in which dates are written: as text, as 20240131, or as days or seconds."""

import re
import warnings
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from elmbench.arrays import Bools, Floats
from elmbench.reading.cells import matching, plain_number
from elmbench.reading.columns.identifiers import (
    FEW,
    NEARLY_ALL,
    are_whole,
    named_as_identifier,
    words_of,
)
from elmbench.reading.table import SAMPLE, RawTable

ISO = "ISO8601"
DAY = 86400  # seconds
FIRST_YEAR, LAST_YEAR = 1678, 2261  # those that pandas can always hold
FAR = np.inf  # the days of a date outside them, such as the placeholder 9999-12-31
STRAY = 15 * 365  # days between a date and all the others, from which it may be a slip
MOST_STRAYS = 3  # different days; or 2% of them, if that is more

_AT_ONCE = 2**16
_LIMITS = np.array([str(FIRST_YEAR), str(LAST_YEAR + 1)], dtype="datetime64[D]")
_ZONED = (
    r"(?i)^(.{0,40}\d:\d\d(?:[.,]\d+)?(?: ?[AP]M)?) ?"
    r"((?:Z|UTC|GMT)?[+-][01]?\d(?::?[0-5]\d)?|Z|UTC|GMT)$"
)
_OFFSET = re.compile(r"([+-])([01]?\d)(?::?([0-5]\d))?$")
_NO_DATE = re.compile(r"00(00)?([-/.]?)00\2(00)?00([ T][0:.]+)?")  # as MySQL writes it
_CLOCK = re.compile(r"([ T:]|, )\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?$", re.IGNORECASE)
_NAMED_MONTH = r"[A-Za-z]{3,9}"

#: Dates that pandas guesses no format for. {0} and {1} stand for the marks between the parts.
_UNGUESSED = {
    r"\d\d?([-/.])\d\d?(\1)\d\d": ("%m{0}%d{1}%y", "%d{0}%m{1}%y"),
    r"\d\d?([-/.])\d\d?(\1)\d{4}": ("%m{0}%d{1}%Y", "%d{0}%m{1}%Y"),
    rf"\d\d?([-/. ]?){_NAMED_MONTH}([-/. ]?)\d\d": ("%d{0}%b{1}%y",),
    rf"\d\d?([-/. ]?){_NAMED_MONTH}([-/. ]?)\d{{4}}": ("%d{0}%b{1}%Y",),
    rf"{_NAMED_MONTH}([-/ ])\d\d?([-/ ]|, )\d\d": ("%b{0}%d{1}%y",),
    rf"{_NAMED_MONTH}([-/ ])\d\d?([-/ ]|, )\d{{4}}": ("%b{0}%d{1}%Y",),
    rf"{_NAMED_MONTH}([-/ ]|, )\d{{4}}": ("%b{0}%Y",),
    rf"{_NAMED_MONTH}([-/ ]| ')\d\d": ("%b{0}%y",),
}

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


def formats_for(cells: list[str]) -> list[str]:
    """Give the formats that a column with these first cells may have, the likeliest first."""
    if starts_as_iso(cells):
        return [ISO]
    cells = [cell for cell in cells if len(cell) < 60]
    # pandas puts the day first even after a year.
    guesses = (_guess(*pair) for pair in product(cells, (False, True)))
    forms = [form for form in guesses if form and not re.match(r"%Y.%d", form)]
    forms += [form for cell in cells for form in _unguessed(cell)]
    # May is both a short and a full name.
    forms += [form.replace(*pair) for form in forms for pair in (("%b", "%B"), ("%B", "%b"))]
    return list(dict.fromkeys(forms)) or [ISO]


def starts_as_iso(cells: list[str]) -> bool:
    """Say whether the first cell has the year first, which leaves no other format."""
    return bool(cells and re.match(r"\d{4}-\d\d", cells[0]))


def _guess(cell: str, day_first: bool) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # that the day is not where it was asked for
            return guess_datetime_format(cell, dayfirst=day_first)  # type: ignore[no-any-return]
    except (ValueError, ArithmeticError, re.error):
        return None


def _unguessed(cell: str) -> list[str]:
    time = ""
    if clock := _CLOCK.search(cell):
        mark, seconds, fraction, half = clock.groups("")
        time = f"{mark}{'%I' if half else '%H'}:%M{':%S' * bool(seconds)}{'.%f' * bool(fraction)}"
        cell, time = cell[: clock.start()], time + half[:-2] + "%p" * bool(half)
    return [
        form.format(*found.groups()) + time
        for pattern, forms in _UNGUESSED.items()
        if (found := re.fullmatch(pattern, cell))
        for form in forms
    ]


def is_day_first(form: str | None) -> bool | None:
    """Say whether the day comes before the month, or None unless either leads as a number."""
    return {"%d": True, "%m": False}.get(form[:2]) if form and "%m" in form else None


def without_zone(form: str) -> str:
    """Give the format for the dates that `without_zones` leaves."""
    return re.sub(r" ?(%[zZ]|(?<=%[SMf])Z)$", "", form)


def without_zones(cells: pd.Series) -> tuple[pd.Series, Floats]:
    """Part each date from its zone, which is given in hours ahead of UTC, or NaN if it has none."""
    zones, zoned = (
        np.full(len(cells), np.nan),
        matching(cells, r"(?:[-+]\d\d?(?::?\d\d)?|[ZzCcTt])$"),
    )
    zoned[zoned] = cells[zoned].str.match(_ZONED)
    if not zoned.any():
        return cells, zones
    codes, written = pd.factorize(cells[zoned].str.replace(_ZONED, r"\2", regex=True))
    zones[zoned] = np.array(list(map(_hours_ahead, written)))[codes]
    return cells.mask(zoned, cells[zoned].str.replace(_ZONED, r"\1", regex=True)), zones


def _hours_ahead(zone: str) -> float:
    sign, hours, minutes = found.groups("0") if (found := _OFFSET.search(zone)) else "+00"
    return (int(hours) + int(minutes) / 60) * (-1 if sign == "-" else 1)


def days_of(cells: pd.Series, form: str) -> Floats:
    """Give the days since 1970: NaN where a cell does not have this format, and FAR if too far."""
    days = _parsed(cells, form)
    if (failed := np.isnan(days)).any():  # as far dates do before pandas 3
        others = cells[failed].tolist()
        in_range = pd.Series([re.sub(r"\d{4}", _near_year, cell, count=1) for cell in others])
        is_nothing = [bool(_NO_DATE.fullmatch(cell)) for cell in others]
        days[failed] = np.where(np.isfinite(_parsed(in_range, form)) | is_nothing, FAR, np.nan)
    # pandas takes any four digits for a year, and the word "now" for a date.
    days[np.asarray(cells.isin(["now", "today"]) | (np.isinf(days) & (cells.str.len() < 6)))] = (
        np.nan
    )
    return days


def _near_year(year: re.Match[str]) -> str:
    return year[0] if FIRST_YEAR <= int(year[0]) <= LAST_YEAR else "2000"


def _parsed(cells: pd.Series, form: str) -> Floats:
    if len(cells) > _AT_ONCE:  # since pandas makes an object of each
        starts = range(0, len(cells), _AT_ONCE)
        return np.concatenate([_parsed(cells.iloc[n : n + _AT_ONCE], form) for n in starts])
    try:
        with warnings.catch_warnings(action="ignore"):  # about time zones that it does not know
            moments = pd.to_datetime(cells, format=form, errors="coerce", utc=True, cache=False)
    except (ValueError, ArithmeticError, re.error):  # the format itself is faulty
        return np.full(len(cells), np.nan)
    return days_since_1970(moments.dt.tz_localize(None))


def days_since_1970(moments: pd.Series) -> Floats:
    """Convert times without a zone, and give FAR for those outside the years that are read."""
    values = moments.to_numpy()
    dates = values.astype("datetime64[D]")
    far = (dates < _LIMITS[0]) | (dates >= _LIMITS[1])
    near = np.where(far, np.datetime64("NaT"), values).astype("datetime64[ns]")
    return np.where(far, FAR, (near - np.datetime64(0, "ns")) / np.timedelta64(DAY, "s"))


def without_strays(days: Floats) -> Floats:
    """Make gaps of a few days that lie far from the rest, as 1900-01-01 or a mistyped year does."""
    known = days[np.isfinite(days)]
    if not len(known) or np.ptp(known) <= STRAY:
        return days
    distinct = np.unique(np.floor(known))
    runs = np.split(distinct, np.flatnonzero(np.diff(distinct) > STRAY) + 1)
    main = max(runs, key=lambda run: (len(run), -abs(run[0] - 2 * STRAY)))  # else nearest to 2000
    outside = np.maximum(main[0] - distinct, distinct - main[-1]) > max(np.ptp(main), STRAY)
    if outside.sum() > max(min(MOST_STRAYS, len(main)), 0.02 * len(distinct)):
        return days
    return np.where(np.isin(np.floor(days), distinct[outside]), np.nan, days)


def is_numbered_dates(table: RawTable, name: str) -> bool:
    """Say whether the column holds dates as numbers.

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
    """Say whether numbers are dates under any name.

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
    """Give the number of units in a second if the values can be Unix times, or else None."""
    ends = np.array([values.min(), values.max()]) if len(values) else values
    return next((unit for unit in _UNIX_UNITS if _within(ends / unit, *_UNIX_SECONDS)), None)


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
    """Rescale dates as `numbers_as_days` does, and make gaps of placeholders and stray dates."""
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
    """Say whether an input is in the range of Excel's dates, and is named after time or rises."""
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
    """Say whether nearly all values are dates from 1900 to 2100, on `fewest` days or more.

    The rest may be slips, or stand for gaps.
    """
    sample = values[:: max(1, len(values) // SAMPLE)].tolist()
    cells = [str(value).removesuffix(".0") for value in sample]
    for digits, form in forms.items():
        shaped = [cell for cell in cells if len(cell) == digits and "1900" <= cell[:4] <= "2100"]
        if shaped and len(shaped) >= NEARLY_ALL * len(cells):
            days = days_of(pd.Series(shaped), form)
            days = days[np.isfinite(days)]
            return len(days) >= NEARLY_ALL * len(cells) and len(set(days)) >= fewest
    return False
