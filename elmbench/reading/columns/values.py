"""Reads the values of a column: numbers with their decimal mark and unit, or categories."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from elmbench.arrays import Floats
from elmbench.errors import listing
from elmbench.reading.cells import (
    LARGEST,
    MISSING_WORDS,
    TRUTHS,
    all_plain,
    is_currency,
    marks_of,
    respellings,
    seconds_of,
    split_unit,
    unit_key,
    value_of,
)
from elmbench.reading.options import option
from elmbench.reading.table import SAMPLE, RawTable

SECONDS = "seconds"  # the unit of a column of durations
FEWEST_WITH_UNIT = 3  # different cells, from which letters after each number are no typo

_SECONDS_IN = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86400),
    "week": 7 * 86400,
}

#: The level of each different cell of a column, gaps aside.
Levels = dict[str, str]


def decimal_mark(
    table: RawTable, names: Sequence[str], inherited: str | None, notes: list[str]
) -> str | None:
    """Find the decimal mark that the values prove, or else give the `inherited` one, or None.

    1,234 and 1.234 prove nothing.
    """
    proofs, doubt = _evidence((name, table.sample(name)) for name in names)
    if not proofs and (doubt or table.may_have_commas()):  # the proof may be in another row
        unsure = table.decimal and table.may_have_commas()
        proofs, later = _evidence(
            (name, table.text(name).cells) for name in names if unsure or name not in table.parsed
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
    advice = f'name the decimal mark, "." or ",", with {option("decimal")}'
    if table.may_have_commas():
        raise table.error(name, cell, f"{question}; {advice}")
    if table.layout.separator not in (",", None):
        notes.append(f"{question}, and is read as a fraction; {advice}")
    return None


def _evidence(
    columns: Iterable[tuple[str, Iterable[str]]],
) -> tuple[Counter[str], tuple[str, str] | None]:
    """Count the cells that prove each decimal mark, and find the first that could have either."""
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
    """Give each row's number in the `unit`, or NaN. `remedy` is another way out of a fault."""
    missing, values = table.reading.missing, table.numbers(name, mark)
    if values is not None and table.declared.get(name) == "duration":
        return values / _seconds_in(table, name, unit)
    if values is None or (np.abs(values) > LARGEST).any():
        filled = table.filled(name)
        cells = filled.cells.tolist()
        distinct = all_plain(cells, mark)
        if distinct is None or (np.abs(distinct) > LARGEST).any():  # the slow way finds the line
            if table.reading.schema and not unit:
                unit = _new_unit(table, name, cells)
            distinct = np.array([_number(table, name, c, mark, unit, remedy) for c in cells])
        values = filled.spread(distinct)
    return np.where(np.isin(values, missing.values), np.nan, values) if missing.values else values


def _seconds_in(table: RawTable, name: str, unit: str | None) -> float:
    if length := _SECONDS_IN.get(unit_key(unit or "")):
        return length
    had = f"numbers in {unit}" if unit else "bare numbers"
    cause = f"column {name!r} holds durations, where the training file had {had}"
    raise table.error_at(0, f"{cause}; turn them into such numbers")


def _new_unit(table: RawTable, name: str, cells: list[str]) -> str | None:
    """Give the unit of a later file's numbers, where those of the training file had none."""
    units = {cell: parts[1] for cell in cells if (parts := split_unit(cell)) and parts[1]}
    if not units:
        return None
    cell, unit = next(iter(units.items()))
    if unit in ("%", "‰"):
        cause = (
            f"{cell!r} may be meant as a share of 1 or not, since the training file had no {unit}"
        )
        raise table.error(name, cell, f"column {name!r}: {cause}; write it as that file does")
    # As in a training file, only 0 may go without it. Nor must the typo 1O pass for a 1 in O.
    is_plain = len(units) >= FEWEST_WITH_UNIT or cell.endswith(f" {unit}") or unit[0] == "°"
    if not (is_currency(unit) or (is_plain and len(units) >= len({*cells} - {"0"}))):
        return None
    table.note(f"column {name!r}: the training file's bare numbers are taken to be in {unit}")
    return unit


def _number(
    table: RawTable, name: str, cell: str, mark: str, unit: str | None, remedy: str
) -> float:
    if table.reading.schema and cell.casefold() in TRUTHS:  # where training had 1 and 0
        return TRUTHS[cell.casefold()]
    takes_durations = unit == SECONDS or (unit and table.reading.schema)
    length = _SECONDS_IN.get(unit_key(unit or "")) if takes_durations else None
    if length and (seconds := seconds_of(cell)) is not None:
        return seconds / length
    number, cell_unit = split_unit(cell) or ("", "")
    value = value_of(number, mark)
    if cell_unit and unit and unit_key(cell_unit) != unit_key(unit):
        cause = f"is in {cell_unit}, but the column is in {unit}; use one unit{remedy}"
    elif not number or (cell_unit and not unit):
        cause = f"is not a number; correct it, or mark it with {option('missing', cell)}{remedy}"
    elif value is None:
        cause = f"is not a number with the decimal mark {mark!r}; see {option('decimal')}"
    elif abs(value) > LARGEST:
        raise table.error(name, cell, f"column {name!r}: {cell} is beyond ±{LARGEST:g}")
    else:
        return value
    raise table.error(name, cell, f"column {name!r}: {cell[:60]!r} {cause}")


def read_levels(
    table: RawTable, name: str, cells: Iterable[str] | None = None, words: Collection[str] = ()
) -> Levels:
    """Give the levels of some `cells` or of all, as this file alone has them.

    A word such as NA is a gap, unless the file declares a category or it is among the `words`.
    """
    missing, declared = table.reading.missing, table.declared.get(name)
    cells = table.text(name).cells.tolist() if cells is None else cells
    filled = [cell for cell in cells if not missing.is_named(cell)]
    if not isinstance(declared, tuple):
        is_category = declared == "category" and (table.has_attributes or not table.reading.schema)
        # 1.0 and 1 are one level, as a spreadsheet may write either.
        return {
            cell: re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", cell)
            for cell in filled
            if is_category or cell in words or not missing.among_levels(cell)
        }
    spellings = {level: level for level in declared} | respellings(filled, declared)
    for cell in filled:
        if cell not in spellings:
            cause = f"{cell!r} is not among the declared values {{{listing(declared)}}}"
            raise table.error(name, cell, f"attribute {name!r}: {cause}")
    return {cell: spellings[cell] for cell in filled}


def known_levels(table: RawTable, name: str, known: Collection[str]) -> Levels:
    """Give the level of each cell, in the training file's spelling.

    A spelling is kept if this file declares the two as different levels.
    """
    words = set(known)
    if table.declared.get(name) == "text" and not table.reading.schema:
        # A format that has gaps of its own means NA as a word. But pandas writes a gap as nan.
        cells = table.text(name).cells
        words = set(cells[cells.str.lower().isin(MISSING_WORDS - {"nan"})].tolist())
    levels = read_levels(table, name, words=words)
    changes = respellings(dict.fromkeys(filter(None, levels.values())), known) if known else {}
    if isinstance(declared := table.declared.get(name), tuple):
        changes = {found: to for found, to in changes.items() if to not in declared}
    table.notes += describe_respellings(f"column {name!r}", changes)
    return {cell: changes.get(level, level) for cell, level in levels.items()}


def describe_respellings(what: str, changes: dict[str, str]) -> list[str]:
    """Make a note of the labels that were read in another spelling, if there are any."""
    pairs = listing((f"{found!r} as {known!r}" for found, known in changes.items()), 4)
    return [f"{what}: read {pairs}, as the training file spells it"] if changes else []


def level_codes(table: RawTable, name: str, levels: Levels, order: Sequence[str]) -> Floats:
    """Give each row the place of its level in `order`, or NaN."""
    places = {level: place for place, level in enumerate(order)}
    text = table.text(name)
    codes = [places[levels[cell]] if cell in levels else np.nan for cell in text.cells.tolist()]
    return text.spread(np.array(codes, dtype=float))
