"""Reads a table's inputs by a schema, with no guess at their types."""

from dataclasses import replace

import numpy as np

from elmbench.arrays import Floats
from elmbench.errors import InputError, listing
from elmbench.reading.cells import marks_of, natural_order
from elmbench.reading.columns.dates import read_local_days, read_part
from elmbench.reading.columns.values import decimal_mark, known_levels, level_codes, read_numbers
from elmbench.reading.limits import check_memory
from elmbench.reading.options import option
from elmbench.reading.schema import Column, Schema
from elmbench.reading.table import RawTable

_AT_ONCE, _FEWEST_ROWS = 2**17, 2**10  # values and rows


def read_inputs(table: RawTable, schema: Schema) -> tuple[Floats, Schema]:
    """Read the schema's inputs, matched by name.

    Give their matrix, and the schema with this file's layout and levels.
    """
    names = [
        "" if column.part == "unused" else required(table, column.name, "an input is missing")
        for column in schema.columns
    ]
    pairs = list(zip(names, schema.columns, strict=True))
    numeric = [
        name
        for name, column in pairs
        if not (column.levels is not None or column.date_format or column.empty)
    ]
    inherited = schema.layout.decimal if schema.layout.separator == table.layout.separator else None
    mark = table.reading.options.decimal or decimal_mark(table, numeric, inherited, table.notes)
    values, columns = zip(*(_read_input(table, *pair, mark or ".") for pair in pairs), strict=True)
    check_memory(table.file, 8 * len(pairs) * len(table.lines))
    X, step = np.empty((len(table.lines), len(pairs))), max(_AT_ONCE // len(pairs), _FEWEST_ROWS)
    for start in range(0, len(X), step):  # so that a long table is not held a third time
        X[start : start + step] = np.transpose([column[start : start + step] for column in values])
    layout = replace(table.layout, decimal=mark, missing=table.reading.missing.markers)
    return X, replace(schema, columns=columns, layout=layout)


def new_levels(known: Schema, found: Schema) -> list[str]:
    """Make a note for each column that has levels which the training file lacks."""
    return [
        new_levels_note(old, listing(added))
        for old, new in zip(known.columns, found.columns, strict=True)
        if (added := (new.levels or ())[len(old.levels or ()) :])
    ]


def new_levels_note(column: Column, listed: str) -> str:
    """Say which of a file's levels a model does not know."""
    rare = "that were rare or " * column.pooled
    return f"column {column.name!r} has levels {rare}not seen in training: {listed}"


def required(table: RawTable, name: str, purpose: str) -> str:
    """Give the table's name for a column that it must have."""
    if (found := table.find(name)) is None:
        raise table.lacks(name, purpose)
    return found


def _read_input(table: RawTable, name: str, column: Column, mark: str) -> tuple[Floats, Column]:
    """Read one input, and give its values and its column, with new levels after the known ones."""
    is_training = table.reading.schema is None
    if column.levels is not None:
        levels = known_levels(table, name, column.levels)
        order = column.levels + natural_order(set(levels.values()) - set(column.levels))
        return level_codes(table, name, levels, order), replace(column, levels=order)
    if column.part == "unused":
        return np.zeros(len(table.lines)), column
    if column.part:
        return read_part(table, column, name), column
    if column.date_format:
        days, found = read_local_days(table, Column(column.name) if is_training else column, name)
        return days, found if is_training else column
    if column.empty:
        return _whatever_numbers(table, name, mark), column
    remedy = f", or list the column under {option('nominal')}" if is_training else ""
    numbers = read_numbers(table, name, mark, column.unit, remedy)
    bare = (cell for cell in table.sample(name) if cell and cell != "0" and marks_of(cell))
    if column.unit and not is_training and any(bare):
        table.notes.append(f"column {name!r}: bare numbers are taken to be in {column.unit}")
    return numbers, column


def _whatever_numbers(table: RawTable, name: str, mark: str) -> Floats:
    """Read a column that was empty in training. Nothing was learnt of it, so anything may come."""
    try:
        return read_numbers(table, name, mark, None)
    except InputError:
        table.note(f"column {name!r} was empty in training, so its values are passed over")
        return np.full(len(table.lines), np.nan)
