"""Tells whether an input of a training file holds numbers or categories."""

import re
from collections import Counter

import numpy as np

from elmbench.reading.cells import (
    marks_of,
    matching,
    plain_number,
    seconds_of,
    split_unit,
    unit_key,
)
from elmbench.reading.columns.identifiers import FEW, NEARLY_ALL, sounds_measured
from elmbench.reading.columns.values import SECONDS
from elmbench.reading.options import option
from elmbench.reading.schema import Column
from elmbench.reading.table import RawTable

SHORTEST_CODE = 3  # digits; months and hours are padded to two
LONG_CODE = 4  # digits, from which text of one length is a code with no leading zero too

_NO_AMOUNT = r"^(?:[a-z]|[A-Z](?:[0-9a-z]|[A-Z]{3}))"  # unlike 5 kg, US$5 and EUR 5


def guess_type(table: RawTable, name: str, forced: bool) -> Column:
    """Take the type that the file declares, or else guess it. `forced` says that it is numeric.

    Mostly numbers means numeric, so that a typo is an error rather than a category. A nominal
    column comes without its levels.
    """
    numeric, nominal, declared = Column(name), Column(name, ()), table.declared.get(name)
    if holds_durations(table, name):
        return Column(name, unit=SECONDS)
    if (declared == "category" or isinstance(declared, tuple)) and not forced:
        return nominal
    if declared == "numeric" and name in table.parsed:
        return numeric
    if not forced and declared != "numeric" and _holds_codes(table, name):
        keep = option("numeric", name)
        table.note(f"column {name!r} holds codes, and is read as categories; {keep} overrules that")
        return nominal
    if table.numbers(name) is None:
        sample = table.filled_sample(name)
        if 2 * sum(bool(marks_of(cell)) for cell in sample) < len(sample):
            return _of_words_or_units(table, name, forced or declared == "numeric")
    if declared == "text" and not forced and len(table.sizes(name)):
        table.note(
            f"column {name!r} is stored as text, but holds numbers and is read as such; "
            f"{option('nominal', name)} makes it categories"
        )
    return numeric


def holds_durations(table: RawTable, name: str) -> bool:
    """Say whether the column is declared as durations, or mostly has text like 3 days 04:05:06."""
    if name in table.parsed or table.declared.get(name, "text") != "text":
        return table.declared.get(name) == "duration"
    sample = table.filled_sample(name)
    return any(":" in cell and "day" in cell for cell in sample) and (
        2 * sum(seconds_of(cell) is not None for cell in sample) > len(sample)
    )


def _holds_codes(table: RawTable, name: str) -> bool:
    """Say whether the column holds strings of digits, such as postcodes, rather than amounts."""
    sample = [cell for cell in table.sample(name) if cell.isdecimal()]
    is_text, widths = table.declared.get(name) == "text", set(map(len, sample))
    if not sample or (not is_text and max(widths) < SHORTEST_CODE):
        return False
    # Then only a smaller number further down can have a leading zero; spare the second reading.
    smallest = float("1".ljust(max(widths), "0"))
    is_unpadded = name in table.parsed and not any(map(_is_padded, sample))
    if is_unpadded and (len(widths) > 1 or np.nanmin(table.parsed[name]) >= smallest):
        return False
    cells = table.filled(name).cells
    if matching(cells, r"[^0-9]").any():
        return False
    is_padded, lengths = matching(cells, "^0.").any(), cells.str.len()
    if is_text and is_padded:
        return True
    if not (is_padded or is_text) or sounds_measured(table.heading(name)):
        return False
    if is_text:
        repeats = len(cells) <= NEARLY_ALL * table.sizes(name).sum()
        return bool(repeats and lengths.min() == lengths.max() >= LONG_CODE)
    # An amount that is padded to a fixed width has zeros to spare, and 0830 is a time of day.
    are_clocks = len(cells) > FEW and matching(cells, r"^(?:[01]\d|2[0-4])[0-5]\d$").all()
    return not (are_clocks or np.mean(matching(cells, "^00.")) > 0.5)


def _is_padded(digits: str) -> bool:
    return digits[0] == "0" and len(digits) > 1


def _of_words_or_units(table: RawTable, name: str, forced: bool) -> Column:
    text = table.filled(name)
    maybe = ~matching(text.cells, _NO_AMOUNT)
    if not (forced or maybe.any()):
        return Column(name, ())
    filled = text.counts
    units = {cell: parts[1] for cell in text.cells[maybe].tolist() if (parts := split_unit(cell))}
    if forced or 2 * sum(filled[cell] for cell in units) >= filled.total():
        unit = _unit(table, name, filled, units, forced)
        if unit is not None:
            if unit:
                table.notes.append(
                    f"column {name!r} is read as numbers in {unit}; "
                    f"{option('nominal')} would make it categories"
                )
            return Column(name, unit=unit or None)
    else:
        _refuse_censored(table, name, filled, units)
    if 5 * len(units) >= len(filled):
        table.notes.append(
            f"column {name!r} has numbers among its words, and is read as categories"
        )
    return Column(name, ())


def _unit(
    table: RawTable, name: str, filled: Counter[str], units: dict[str, str], forced: bool
) -> str | None:
    """Find the unit that most values have. Give None for codes like 1A and 2B, or a few bands."""
    kinds = Counter(unit_key(unit) for unit in units.values() if unit)
    if not kinds:
        return ""
    ((usual, count),) = kinds.most_common(1)
    uniform = count == len(filled)
    few_and_repeated = len(filled) <= FEW and filled.total() >= 2 * len(filled)
    varied = len(kinds) > 3 and 2 * count <= len(filled)
    if not (uniform or forced) and (few_and_repeated or varied):
        return None
    unit = next(unit for unit in units.values() if unit and unit_key(unit) == usual)
    for cell, cell_unit in units.items():
        if not cell_unit and plain_number(cell) != 0:
            cause = f"{cell!r} has no unit, but others are in {unit}; use one unit"
            remedy = f"or read it as categories with {option('nominal', name)}"
            raise table.error(name, cell, f"column {name!r}: {cause}, {remedy}")
    return unit


def _refuse_censored(
    table: RawTable, name: str, filled: Counter[str], units: dict[str, str]
) -> None:
    """Refuse to read measurements as categories when most of them are one word, such as <LOD."""
    words = [cell for cell in filled if cell not in units]
    fractions = any(re.search(r"\d[.,]\d", cell) for cell in units)
    if len(units) > len(words) and (fractions or len(units) > FEW):
        word = max(words, key=filled.__getitem__)
        cause = (
            f"column {name!r} has {len(units)} different numbers, but {word!r} in "
            f"{filled[word]} rows; mark that with {option('missing', word)}, "
            f"or read the column as categories with {option('nominal', name)}"
        )
        raise table.error(name, word, cause)
