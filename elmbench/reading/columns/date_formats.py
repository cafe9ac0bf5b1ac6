"""Parses dates that are written as text, in the same way under every version of pandas."""

import re
import warnings
from itertools import product

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from elmbench.arrays import Floats
from elmbench.reading.column_text import matching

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
    """Whether the first cell has the year first, which leaves no other format."""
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
    """Say which comes first in a format that starts with the day or the month as a number."""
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
