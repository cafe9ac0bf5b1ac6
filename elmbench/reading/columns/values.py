"""A column's values, once its type is settled: numbers, dates or levels."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from elmbench.arrays import Floats
from elmbench.errors import listing
from elmbench.reading.cells import (
    LARGEST,
    TRUTHS,
    Cell,
    all_plain,
    marks_of,
    respellings,
    split_unit,
    unit_key,
    value_of,
)
from elmbench.reading.options import option
from elmbench.reading.table import SAMPLE, RawTable

ISO = "ISO8601"

_ZONED = re.compile(
    r"(?i)(?P<clock>.*\d:\d\d(?:[.,]\d+)?(?: ?[AP]M)?) ?(?=[ZUG+-])(?:Z|UTC|GMT)?"
    r"(?:(?P<sign>[+-])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?)?"
)

#: The level of each different cell of a column, gaps aside.
Levels = dict[str, str]


def decimal_mark(
    table: RawTable, names: Sequence[str], inherited: str | None, notes: list[str]
) -> str | None:
    """The mark that the values prove, or else that of a like training file, or else None.

    1,234 and 1.234 prove nothing.
    """
    proofs, doubt = _evidence((name, table.sample(name)) for name in names)
    if not proofs and (doubt or table.may_have_commas):  # the proof may be in another row
        unsure = table.decimal and table.may_have_commas
        proofs, later = _evidence(
            (name, table.counts(name)) for name in names if unsure or name not in table.parsed
        )
        doubt = later or doubt
    if proofs:
        ((mark, _),) = proofs.most_common(1)
        if mark == ",":
            notes.append(f"the decimal mark is a comma; {option('decimal')} overrules that")
        return mark
    if doubt is None or inherited:
        return inherited
    name, cell = doubt
    question = f"column {name!r}: {cell!r} may be a fraction or thousands"
    advice = 'name the decimal mark with `decimal: "."` or `decimal: ","` (or --decimal)'
    if table.may_have_commas:
        raise table.error(name, cell, f"{question}; {advice}")
    if table.layout.separator not in (",", None):
        notes.append(f"{question}, and is read as a fraction; {advice}")
    return None


def _evidence(
    columns: Iterable[tuple[str, Iterable[Cell]]],
) -> tuple[Counter[str], tuple[str, str] | None]:
    """How many cells prove each mark, and the first that could have either."""
    proofs, doubt = Counter[str](), None
    for name, cells in columns:
        for cell in dict.fromkeys(cell for cell in cells if cell and ("." in cell or "," in cell)):
            marks = marks_of(cell) or marks_of((split_unit(cell) or ("",))[0])
            if len(marks) == 1:
                proofs[marks[0]] += 1
            elif marks:
                doubt = doubt or (name, cell)
        if proofs.total() > SAMPLE:
            break
    return proofs, doubt


def read_numbers(
    table: RawTable, name: str, mark: str, unit: str | None, remedy: str = ""
) -> Floats:
    """NaN where missing. `remedy` is another way out of a fault."""
    missing = table.reading.missing
    values = table.numbers(name, mark)
    if values is None or (np.abs(values) > LARGEST).any():
        filled = written(table, name)
        distinct = all_plain(filled, mark)
        if distinct is None or (np.abs(distinct) > LARGEST).any():  # the slow way finds the line
            distinct = np.array([_number(table, name, c, mark, unit, remedy) for c in filled])
        values = table.mapped(name, dict(zip(filled, distinct.tolist(), strict=True)))
    return np.where(np.isin(values, missing.values), np.nan, values) if missing.values else values


def written(table: RawTable, name: str) -> list[str]:
    """The different cells that are no gap."""
    missing = table.reading.missing
    return [cell for cell in table.counts(name) if cell and not missing.among_numbers(cell)]


def _number(
    table: RawTable, name: str, cell: str, mark: str, unit: str | None, remedy: str
) -> float:
    if table.reading.schema and cell.casefold() in TRUTHS:  # where training had 1 and 0
        return TRUTHS[cell.casefold()]
    number, own_unit = split_unit(cell) or ("", "")
    value = value_of(number, mark)
    if own_unit and unit and unit_key(own_unit) != unit_key(unit):
        cause = f"is in {own_unit}, but the column is in {unit}; use one unit{remedy}"
    elif not number or (own_unit and not unit):
        cause = f"is not a number; correct it, or mark it with {option('missing', cell)}{remedy}"
    elif value is None:
        cause = f"is not a number with the decimal mark {mark!r}; see {option('decimal')}"
    elif abs(value) > LARGEST:
        raise table.error(name, cell, f"column {name!r}: {cell} is beyond ±{LARGEST:g}")
    else:
        return value
    raise table.error(name, cell, f"column {name!r}: {cell[:60]!r} {cause}")


def read_dates(table: RawTable, name: str, inherited: str | None) -> tuple[Floats, str]:
    """Days since 1970 in UTC, and the format. One format must fit every row, and only one way."""
    filled, given = written(table, name), table.reading.options.date_format
    clocks, zones = without_zones(filled)
    inherited = inherited and _zoneless(inherited)
    forms = [_zoneless(given), given] if given else _formats(clocks, inherited)
    readings = {form: days_of(clocks, form) - np.nan_to_num(zones) / 24 for form in forms}
    form = min(readings, key=lambda form: np.isnan(readings[form]).sum())
    if len(failed := np.flatnonzero(np.isnan(readings[form]))):
        cause = f"{filled[failed[0]]!r} is not a date like the others; see {option('date_format')}"
        raise table.error(name, filled[failed[0]], f"column {name!r}: {cause}")
    for other, days in readings.items():
        differing = np.flatnonzero(days != readings[form])
        if form not in (ISO, inherited) and len(differing) and not np.isnan(days).any():
            cause = (
                f"{filled[differing[0]]!r} may have the day or the month first; "
                f"give {option('date_format', form)} or {other}"
            )
            raise table.error(name, filled[differing[0]], f"column {name!r}: {cause}")
    return table.mapped(name, dict(zip(filled, readings[form].tolist(), strict=True))), form


def without_zones(cells: list[str]) -> tuple[list[str], Floats]:
    """Part each date from its zone, which is given in hours ahead of UTC, or NaN if it has none."""
    clocks, zones = list(cells), np.full(len(cells), np.nan)
    for place, cell in enumerate(cells):
        if ":" in cell and (found := _ZONED.fullmatch(cell)):
            hours = int(found["hours"] or 0) + int(found["minutes"] or 0) / 60
            clocks[place], zones[place] = found["clock"], -hours if found["sign"] == "-" else hours
    return clocks, zones


def read_zones(table: RawTable, name: str) -> Floats:
    """Give each row's zone, as `without_zones` does."""
    filled = written(table, name)
    return table.mapped(name, dict(zip(filled, without_zones(filled)[1].tolist(), strict=True)))


def _zoneless(form: str) -> str:
    return re.sub(r" ?(%[zZ]|(?<=%[SMf])Z)$", "", form)


def _formats(cells: list[str], inherited: str | None) -> list[str]:
    if all(re.match(r"\d{4}-\d\d", cell) for cell in cells[:1]):
        return [ISO]
    with warnings.catch_warnings(action="ignore"):  # that the day is not where it was asked for
        guesses = [guess_datetime_format(c, dayfirst=d) for c in cells[:20] for d in (False, True)]
    # pandas guesses no year of two digits, and puts the day first even after a year.
    if short := re.fullmatch(r"\d\d?([-/.])\d\d?\1\d\d( \d\d?:\d\d)?", cells[0]):
        time = " %H:%M" if short[2] else ""
        guesses += [
            short[1].join(order) + time for order in (("%m", "%d", "%y"), ("%d", "%m", "%y"))
        ]
    if month := re.fullmatch(r"[A-Za-z]{3,}([-/ ]|, )\d{4}", cells[0]):
        guesses += [f"{name}{month[1]}%Y" for name in ("%b", "%B")]  # nor a month without a day
    forms = [form for form in guesses if form and not re.match(r"%Y.%d", form)]
    return list(dict.fromkeys([*filter(None, [inherited]), *forms])) or [ISO]


def days_of(cells: list[str], form: str) -> Floats:
    """Since 1970, or NaN where a cell does not have this format."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about time zones that it does not know
            moments = pd.to_datetime(
                pd.Series(cells, dtype=object), format=form, errors="coerce", utc=True
            )
    except (ValueError, re.error):  # the format itself is faulty
        return np.full(len(cells), np.nan)
    return np.asarray((moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1), dtype=float)


def read_levels(table: RawTable, name: str) -> Levels:
    """As this file alone has them."""
    missing, declared = table.reading.missing, table.declared.get(name)
    filled = [c for c in table.counts(name) if c is not None and not missing.is_named(c)]
    if not isinstance(declared, tuple):
        # 1.0 and 1 are one level, as a spreadsheet may write either.
        return {
            cell: re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", cell)
            for cell in filled
            if declared == "text" or not missing.among_levels(cell)
        }
    spellings = {level: level for level in declared} | respellings(filled, declared)
    for cell in filled:
        if cell not in spellings:
            cause = f"{cell!r} is not among the declared values {{{listing(declared)}}}"
            raise table.error(name, cell, f"attribute {name!r}: {cause}")
    return {cell: spellings[cell] for cell in filled}


def known_levels(table: RawTable, name: str, known: Collection[str]) -> Levels:
    """In the spelling of the training file, unless this file declares the two as different."""
    levels = read_levels(table, name)
    changes = respellings(dict.fromkeys(filter(None, levels.values())), known) if known else {}
    if isinstance(declared := table.declared.get(name), tuple):
        changes = {found: to for found, to in changes.items() if to not in declared}
    table.notes += describe_respellings(f"column {name!r}", changes)
    return {cell: changes.get(level, level) for cell, level in levels.items()}


def describe_respellings(what: str, changes: dict[str, str]) -> list[str]:
    """A note, if there are any."""
    pairs = listing((f"{found!r} as {known!r}" for found, known in changes.items()), 4)
    return [f"{what}: read {pairs}, as the training file spells it"] if changes else []


def level_codes(table: RawTable, name: str, levels: Levels, order: Sequence[str]) -> Floats:
    """For each row, the place of its level in `order`, or NaN."""
    places = {level: place for place, level in enumerate(order)}
    return table.mapped(name, {cell: places[level] for cell, level in levels.items()})
