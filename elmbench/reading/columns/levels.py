"""Reads a column of categories, or the classes."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from elmbench.arrays import Floats
from elmbench.errors import listing
from elmbench.reading.cells import MISSING_WORDS, respellings
from elmbench.reading.table import RawTable

#: The level of each different cell of a column, gaps aside.
Levels = dict[str, str]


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
    """Give them in the training file's spelling, unless this file declares the two as different."""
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
    """A note, if there are any."""
    pairs = listing((f"{found!r} as {known!r}" for found, known in changes.items()), 4)
    return [f"{what}: read {pairs}, as the training file spells it"] if changes else []


def level_codes(table: RawTable, name: str, levels: Levels, order: Sequence[str]) -> Floats:
    """For each row, the place of its level in `order`, or NaN."""
    places = {level: place for place, level in enumerate(order)}
    text = table.text(name)
    codes = [places[levels[cell]] if cell in levels else np.nan for cell in text.cells.tolist()]
    return text.spread(np.array(codes, dtype=float))
