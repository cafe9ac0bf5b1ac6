"""Finds and reads the columns of dates, and makes inputs of their hour, weekday and month."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from elmbench.arrays import Bools, Floats
from elmbench.errors import InputError
from elmbench.reading.cells import looks_like_date, matching, plain_number
from elmbench.reading.columns.date_formats import (
    DAY,
    FAR,
    FIRST_YEAR,
    ISO,
    LAST_YEAR,
    calendar_form,
    counted_days,
    days_of,
    days_since_1970,
    formats_for,
    is_day_first,
    starts_as_iso,
    without_strays,
    without_zone,
    without_zones,
)
from elmbench.reading.columns.kinds import holds_durations
from elmbench.reading.options import option
from elmbench.reading.schema import Column
from elmbench.reading.table import SAMPLE, RawTable, remembered

GUESSED_FROM = 20  # cells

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


@dataclass(frozen=True)
class Dates:
    """A column of dates. Its arrays have an entry for each row."""

    days: Floats  # since 1970 in UTC; NaN for a gap or a placeholder
    zones: Floats  # in hours ahead of UTC; NaN for none
    form: str
    texts: pd.Series  # the different dates that were text, without their zones
    has_numbers: bool  # whether any date came as one of Excel's day numbers or a Unix time


@dataclass(frozen=True)
class _Cells:
    """The different cells of a column of dates."""

    clocks: pd.Series  # those that are text, without their zones
    zones: Floats  # of those
    counted: Floats  # for every cell its days if it is a number, or else NaN


def is_dates(table: RawTable, name: str) -> bool:
    """Say whether the column is declared as dates, or mostly holds them in some format of text."""
    declared = table.declared.get(name)
    if declared == "date" or table.has_attributes or name in table.parsed:
        return declared == "date"
    sample = table.filled_sample(name)
    shaped = list(filter(looks_like_date, sample))
    if 2 * len(shaped) < len(sample) or not shaped or holds_durations(table, name):
        return False
    cells = pd.Series(shaped)
    forms = ("mixed", *formats_for(shaped[:1]))
    return any(2 * (~np.isnan(days_of(cells, form))).sum() >= len(sample) for form in forms)


@remembered
def read_dates(table: RawTable, name: str, inherited: str | None) -> Dates:
    """Read a column of dates. One format must fit every row, and only one way."""
    values = table.frame[name]
    if isinstance(values.dtype, pd.DatetimeTZDtype | np.dtypes.DateTime64DType):
        days, zones = _typed_days(values)
        texts, form, has_numbers = pd.Series([], dtype=str), ISO, False
    else:
        cells, filled = _cells(table, name), table.filled(name)
        form = _format(table, name, inherited)
        cell_days, cell_zones = cells.counted.copy(), np.full(len(cells.counted), np.nan)
        is_text = np.isnan(cells.counted)
        cell_days[is_text], cell_zones[is_text] = _days(table, name, form), cells.zones
        days, zones = filled.spread(cell_days), filled.spread(cell_zones)
        texts = cells.clocks[cell_days[is_text] != FAR]
        has_numbers = not is_text.all()
    if (far := days == FAR).any():
        (cell,) = table.cells_at(name, np.flatnonzero(far)[:1])
        table.note(
            f"column {name!r}: a date outside the years {FIRST_YEAR} to {LAST_YEAR}, such as "
            f"{cell!r}, is taken for a placeholder and read as missing"
        )
    return Dates(np.where(far, np.nan, days), zones, form, texts, has_numbers)


def _typed_days(values: pd.Series) -> tuple[Floats, Floats]:
    if values.dt.tz is None:
        return days_since_1970(values), np.full(len(values), np.nan)
    days = days_since_1970(values.dt.tz_convert(None))
    local = days_since_1970(values.mask(days == FAR).dt.tz_localize(None))
    return days, np.round(24 * 60 * (local - np.nan_to_num(days, posinf=0))) / 60


@remembered
def _cells(table: RawTable, name: str) -> _Cells:
    """Sort the column's distinct cells into text, parted from its zones, and numbers.

    In a file to predict, a date may be a number where the training file had text.
    """
    cells = table.filled(name).cells
    counted = np.full(len(cells), np.nan)
    if table.reading.schema and (numeric := matching(cells, r"^\d+(?:[.,]\d+)?$")).any():
        numbers = [plain_number(cell.replace(",", ".")) for cell in cells[numeric].tolist()]
        counted[numeric] = counted_days(np.array(numbers, dtype=float))
        cells = cells[np.isnan(counted)].reset_index(drop=True)
    return _Cells(*without_zones(cells), counted)


@remembered
def _days(table: RawTable, name: str, form: str) -> Floats:
    cells = _cells(table, name)
    return days_of(cells.clocks, form) - np.nan_to_num(cells.zones) / 24


def _failures(table: RawTable, name: str, inherited: str | None) -> dict[str, Bools]:
    """Mark the cells that each likely format does not fit. Most formats are ruled out on a few."""
    clocks, given = _cells(table, name).clocks, table.reading.options.date_format
    if table.declared.get(name) == "date" and not table.has_attributes:
        forms = [ISO]
    elif given:
        forms = [without_zone(given), given]
    else:
        forms = formats_for(first := clocks[:GUESSED_FROM].tolist())
        if inherited and not starts_as_iso(first):
            forms = [without_zone(inherited), *forms]
    some = clocks[:: max(1, len(clocks) // SAMPLE)]
    misses = {form: np.isnan(days_of(some, form)).sum() for form in forms}
    best = (form for form in misses if misses[form] == min(misses.values()))
    return {form: np.isnan(_days(table, name, form)) for form in best}


@remembered
def fitting_formats(table: RawTable, name: str, inherited: str | None) -> list[str]:
    """Give the formats that fit every cell. There are several only if they give different dates."""
    if table.frame[name].dtype.kind == "M":
        return [ISO]
    fits: list[str] = []
    for form, failed in _failures(table, name, inherited).items():
        days = _days(table, name, form)
        if not (failed.any() or any((days == _days(table, name, fit)).all() for fit in fits)):
            fits.append(form)
    return fits


def _format(table: RawTable, name: str, inherited: str | None) -> str:
    cells, fits = _cells(table, name), fitting_formats(table, name, inherited)

    def first_cell(marked: Bools) -> str:
        return str(table.filled(name).cells[np.isnan(cells.counted)].iloc[marked.argmax()])

    if not fits:
        failed = min(_failures(table, name, inherited).values(), key=np.count_nonzero)
        cell = first_cell(failed)
        cause = f"{cell[:60]!r} is not a date like the others; see {option('date_format')}"
        raise table.error(name, cell, f"column {name!r}: {cause}")
    if not (table.reading.options.date_format or inherited):
        _refuse_day_or_year(table, name, fits[0])
    if len(fits) == 1:
        return fits[0]
    if form := format_shown(table, name, inherited, fits):
        return form
    if fits[0] in (ISO, inherited and without_zone(inherited)):
        return fits[0]
    cell = first_cell(_days(table, name, fits[0]) != _days(table, name, fits[1]))
    cause = f"{cell!r} may have the day or the month first"
    advice = f"give {option('date_format', fits[0])} or {fits[1]}"
    raise table.error(name, cell, f"column {name!r}: {cause}; {advice}")


def _refuse_day_or_year(table: RawTable, name: str, form: str) -> None:
    """Refuse dates such as Jan-20 if the number may be a day, or note that it is read as a year.

    Excel writes January 2020 that way. But more such numbers than months may be days.
    """
    clocks = _cells(table, name).clocks
    if not re.fullmatch(r"%[bB][-/ ]%y", form):
        return
    numbers, months = clocks.str[-2:].astype(int), clocks.str[:3].nunique()
    other = form.replace("%y", "%d")
    if numbers.between(1, 31).all() and numbers.nunique() > months:
        cause = f"{clocks.iloc[0]!r} may have a year or a day after its month"
        advice = f"give {option('date_format', form)} or {other}"
        raise table.error_at(0, f"column {name!r}: {cause}; {advice}")
    table.note(
        f"column {name!r}: {clocks.iloc[0]!r} is read as a month and a year; "
        f"{option('date_format', other)} overrules that"
    )


def format_shown(
    table: RawTable, name: str, inherited: str | None, rivals: list[str]
) -> str | None:
    """Choose among `rivals` by the order of day and month that the table's dates prove, if any.

    Where the training file settled the order, only columns that had the same order there count.
    """
    usual, schema = is_day_first(inherited), table.reading.schema
    if schema and usual is not None:
        alike = (
            column.name for column in schema.columns if is_day_first(column.date_format) is usual
        )
        witnesses = {name, *filter(None, map(table.find, alike))}
    else:
        witnesses = {other for other in table.names if other == name or is_dates(table, other)}
    proofs = (fitting_formats(table, witness, None) for witness in witnesses)
    orders = {is_day_first(fits[0]) for fits in proofs if len(fits) == 1} - {None}
    return next((form for form in rivals if {is_day_first(form)} == orders), None)


def parts_of(table: RawTable, name: str, is_text: bool) -> list[Column]:
    """Give the inputs that a column of dates yields, or none if its format is in doubt."""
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
            row = filled.first_row(next(cell for cell in filled.cells if cell.startswith(text)))
        elif part == "hour" and _are_bare_days(table, name, dates, days):
            row = int(np.isfinite(days).argmax())
        if row is not None:
            (cell,) = table.cells_at(name, np.array([row]))
            cause = f"{cell!r} has no {_NEEDS[part][0]}, which the model needs"
            advice = "add it, or fit again on dates that have none"
            raise table.error_at(row, f"column {name!r}: {cause}; {advice}")
    return part_of(days, part)


def _are_bare_days(table: RawTable, name: str, dates: Dates, days: Floats) -> bool:
    """Say whether all dates are midnights, where that is how the file stores a bare day."""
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
    """Give the hour from 0, the weekday from 1 for Monday, or the month from 1. A gap stays one."""
    seconds = np.round(np.nan_to_num(days) * DAY).astype(np.int64)
    if part == "month":
        values = seconds.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) % 12 + 1
    else:
        values = seconds // 3600 % 24 if part == "hour" else (seconds // DAY + 3) % 7 + 1
    return np.where(np.isnan(days), np.nan, values)
