"""What a column of a training file holds: numbers, categories, dates or the rows' numbers."""

import re
from collections import Counter

import numpy as np

from elmbench.arrays import Floats
from elmbench.datasets.dataset import Column
from elmbench.datasets.readers import dates, numbers
from elmbench.datasets.readers.options import option
from elmbench.datasets.readers.table import RawColumn, Table

ENOUGH_TO_JUDGE = 20  # with fewer rows, all-different values are no sign of an identifier
FEW = 12  # different values, which may well be categories whatever they look like

ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|index|row|uuid)|unnamed.*|no\.?|#)|.*[a-z]I[Dd]")
_UNNAMED = re.compile(r"|Unnamed: ?\d+(\.\d+)*|\.\.\.\d+")
_INDEX_NAME = re.compile(r"(?i)index|idx|level_0|row[ _.]?(|id|no|num|number|names?)|no\.?|#")


def filled_cells(column: RawColumn, missing: numbers.Missing) -> Counter[str]:
    """How often each value occurs."""
    if column.values is not None and not missing.markers:  # its text may be slow to get
        values, sizes = np.unique(column.values[~np.isnan(column.values)], return_counts=True)
        words = (f"{value:.17g}" for value in values.tolist())
        return Counter(dict(zip(words, sizes.tolist(), strict=True)))
    counts = column.counts.items()
    return Counter({cell: n for cell, n in counts if cell and not missing.among_numbers(cell)})


def is_dates(column: RawColumn, missing: numbers.Missing) -> bool:
    """Mostly dates means dates."""
    if column.declared is not None or _is_plain(column):
        return column.declared == "date"
    return dates.share_of_dates(list(_filled(column, missing).elements())) >= 0.5


def is_numbered_dates(column: RawColumn) -> bool:
    """Whether it is called a date, and holds Excel's day numbers or ones like 20240131."""
    values = _whole_numbers(column) if re.search(r"(?i)date|\bday\b", column.heading) else None
    return values is not None and dates.are_numbered(column.heading, values)


def is_row_index(table: Table, column: RawColumn) -> bool:
    """Whether it only numbers or names the rows, as pandas and R write them out."""
    first = column is table.columns[0]
    unnamed = (
        table.layout.header and _UNNAMED.fullmatch(column.heading) and (first or column.heading)
    )
    named_so = _INDEX_NAME.fullmatch(column.heading)
    might_be = first and (not table.layout.header or column.heading == "X")
    if column.declared or not (
        unnamed or named_so or might_be or ID_NAME.fullmatch(column.heading)
    ):
        return False
    values = _whole_numbers(column)
    if values is None:
        names = not any(cell is None or numbers.looks_numeric(cell) for cell in column.sample)
        return bool(unnamed and names and len(column.counts) == len(table.lines))
    if unnamed or len(values) < ENOUGH_TO_JUDGE:
        return bool(unnamed)
    if named_so:  # shuffled, filtered or joined rows keep their old numbers
        return len(np.unique(values)) == len(values) or (np.diff(values) == 1).mean() > 0.8
    return counts_up(values)


def counts_up(values: Floats) -> bool:
    """0, 1, 2, ... or 1, 2, 3, ..."""
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def _whole_numbers(column: RawColumn) -> Floats | None:
    if column.values is not None:
        return column.values if (column.values == np.abs(column.values).round()).all() else None
    if all(cell and cell.isascii() and cell.isdecimal() for cell in column.cells):
        return np.array(column.cells, dtype=float)
    return None


def guess_type(
    table: Table, column: RawColumn, missing: numbers.Missing, forced: bool, notes: list[str]
) -> Column:
    """Mostly numbers means numeric, so that a typo is an error rather than a category.

    A nominal column comes without its levels. `forced` says that it is numeric.
    """
    numeric, nominal = Column(column.name), Column(column.name, ())
    if column.declared not in (None, "numeric") and not forced:
        return nominal
    if _is_plain(column):
        return numeric
    sample = _filled(column, missing)
    if 2 * sum(n for cell, n in sample.items() if numbers.marks_of(cell)) >= sample.total():
        return numeric
    filled = filled_cells(column, missing)
    units = {cell: parts[1] for cell in filled if (parts := numbers.split_unit(cell))}
    forced = forced or column.declared == "numeric"
    if forced or 2 * sum(filled[cell] for cell in units) >= sum(filled.values()):
        unit = _unit(table, column, filled, units, forced)
        if unit is not None:
            if unit:
                notes.append(
                    f"column {column.name!r} is read as numbers in {unit}; "
                    f"{option('nominal')} would make it categories"
                )
            return Column(column.name, unit=unit or None)
    else:
        _refuse_censored(table, column, filled, units)
    if 5 * len(units) >= len(filled):
        notes.append(
            f"column {column.name!r} has numbers among its words, and is read as categories"
        )
    return nominal


def _is_plain(column: RawColumn) -> bool:
    return column.values is not None or numbers.all_plain(column.sample, ".") is not None


def _filled(column: RawColumn, missing: numbers.Missing) -> Counter[str]:
    for cells in (column.sample, column.cells):  # the sample may miss the few values there are
        counts = Counter(cells).items()
        if filled := {cell: n for cell, n in counts if cell and not missing.among_numbers(cell)}:
            return Counter(filled)
    return Counter()


def _unit(
    table: Table, column: RawColumn, filled: dict[str, int], units: dict[str, str], forced: bool
) -> str | None:
    """The unit that most values have; None for codes like 1A and 2B, or a few bands."""
    kinds = Counter(numbers.unit_key(unit) for unit in units.values() if unit)
    if not kinds:
        return ""
    ((usual, count),) = kinds.most_common(1)
    uniform = count == len(filled)
    few_and_repeated = len(filled) <= FEW and sum(filled.values()) >= 2 * len(filled)
    varied = len(kinds) > 3 and 2 * count <= len(filled)
    if not (uniform or forced) and (few_and_repeated or varied):
        return None
    unit = next(unit for unit in units.values() if unit and numbers.unit_key(unit) == usual)
    for cell, own in units.items():
        if not own and numbers.plain_number(cell) != 0:
            cause = f"{cell!r} has no unit, but others are in {unit}; use one unit"
            remedy = f"or read it as categories with {option('nominal', column.name)}"
            raise table.error(column, cell, f"column {column.name!r}: {cause}, {remedy}")
    return unit


def _refuse_censored(
    table: Table, column: RawColumn, filled: dict[str, int], units: dict[str, str]
) -> None:
    """Measurements of which most are one word, such as <LOD, are no categories."""
    words = [cell for cell in filled if cell not in units]
    fractions = any(re.search(r"\d[.,]\d", cell) for cell in units)
    if len(units) > len(words) and (fractions or len(units) > FEW):
        word = max(words, key=filled.__getitem__)
        cause = (
            f"column {column.name!r} has {len(units)} different numbers, but {word!r} in "
            f"{filled[word]} rows; mark that with {option('missing', word)}, "
            f"or read the column as categories with {option('nominal', column.name)}"
        )
        raise table.error(column, word, cause)
