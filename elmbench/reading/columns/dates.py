"""Finds the columns of dates, settles the format of each, and reads it."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from elmbench.arrays import Bools, Floats
from elmbench.reading.cells import looks_like_date, plain_number
from elmbench.reading.column_text import matching
from elmbench.reading.columns.date_formats import (
    FAR,
    FIRST_YEAR,
    ISO,
    LAST_YEAR,
    days_of,
    days_since_1970,
    formats_for,
    is_day_first,
    starts_as_iso,
    without_zone,
    without_zones,
)
from elmbench.reading.columns.kinds import holds_durations
from elmbench.reading.columns.numbered_dates import counted_days
from elmbench.reading.options import option
from elmbench.reading.table import SAMPLE, RawTable, remembered

GUESSED_FROM = 20  # cells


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
    """Whether the column is declared as dates, or mostly holds them in some format of text."""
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
        own_days, own_zones = cells.counted.copy(), np.full(len(cells.counted), np.nan)
        is_text = np.isnan(cells.counted)
        own_days[is_text], own_zones[is_text] = _days(table, name, form), cells.zones
        days, zones = filled.spread(own_days), filled.spread(own_zones)
        texts = cells.clocks[own_days[is_text] != FAR]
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
    """In a file to predict, a date may be a number where the training file had text."""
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
        if not (failed.any() or any((days == _days(table, name, own)).all() for own in fits)):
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
    """Excel writes January 2020 as Jan-20. But more such numbers than months may be days."""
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
        alike = (own.name for own in schema.columns if is_day_first(own.date_format) is usual)
        witnesses = {name, *filter(None, map(table.find, alike))}
    else:
        witnesses = {own for own in table.names if own == name or is_dates(table, own)}
    proofs = (fitting_formats(table, own, None) for own in witnesses)
    orders = {is_day_first(fits[0]) for fits in proofs if len(fits) == 1} - {None}
    return next((form for form in rivals if {is_day_first(form)} == orders), None)
