"""From a table to a data set. A training file gives a schema, by which every file is read."""

import re
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.datasets.dataset import Column, Dataset, Grouping, Schema
from elmbench.datasets.readers import values
from elmbench.datasets.readers.calendar import read_local_days, read_part
from elmbench.datasets.readers.cells import (
    MISSING_WORDS,
    looks_numeric,
    marks_of,
    natural_order,
    skeleton,
)
from elmbench.datasets.readers.guesses import ENOUGH_TO_JUDGE, may_be_excel_days, suspected_dates
from elmbench.datasets.readers.options import option
from elmbench.datasets.readers.roles import Roles, read_group, read_time
from elmbench.datasets.readers.table import MAX_LEVELS, RawTable
from elmbench.errors import InputError, listing


def interpret(table: RawTable) -> Dataset:
    """Read a training file's columns in their roles, and note what was guessed or looks wrong."""
    roles, remarks = Roles(table), []  # remarks are the notes that a table of results prints too
    target = roles.target
    X, schema = read_inputs(table, Schema(tuple(roles.inputs()), target, (), table.layout))
    if unused := [name for name in table.unused if name != target]:
        remarks.append(f"not listed under @inputs, so left out: {listing(unused)}")
    levels = values.read_levels(table, target)
    y, classes = _read_labels(table, target, levels)
    remarks += _check_classes(table, target, levels, classes)
    for column, own in zip(schema.columns, X.T, strict=True):
        remarks += _check_input(table, column, own, column.name in roles.forced)
    _note_missing_words(table, [target, *(c.name for c in schema.columns if c.levels is not None)])
    notes = (*table.notes, *remarks), tuple(table.notes)
    data = Dataset(X, y, schema.columns, classes, target, *notes, schema.layout, tuple(roles.dated))
    asides = roles.asides({column.name for column in schema.columns if not column.part})
    data = data.grouped(roles.grouping())
    return replace(data, asides=asides, insisted=tuple(sorted(roles.forced)), doubt=roles.doubt)


def conform(table: RawTable, schema: Schema) -> Dataset:
    """Read a test file with no new guess. The data set lists only the classes that it has."""
    layout_notes = tuple(table.notes)
    X, found = read_inputs(table, schema)
    target = _column(table, schema.target, "the class is missing")
    y, classes = _read_labels(table, target, values.known_levels(table, target, schema.classes))
    data = Dataset(X, y, found.columns, classes, schema.target, tuple(table.notes), layout_notes)
    return replace(data, layout=found.layout, grouping=_known_grouping(table, schema))


def read_inputs(table: RawTable, schema: Schema) -> tuple[Floats, Schema]:
    """The schema's inputs, matched by name; and the schema with this file's layout and levels."""
    names = [
        "" if column.part == "unused" else _column(table, column.name, "an input is missing")
        for column in schema.columns
    ]
    pairs = list(zip(names, schema.columns, strict=True))
    numeric = [name for name, column in pairs if column.levels is None and not column.date_format]
    inherited = schema.layout.decimal if schema.layout.separator == table.layout.separator else None
    mark = table.reading.options.decimal or values.decimal_mark(
        table, numeric, inherited, table.notes
    )
    X, columns = np.empty((len(pairs), len(table.lines))), []
    for position, (name, column) in enumerate(pairs):
        X[position], found = _read_input(table, name, column, mark or ".")
        columns.append(found)
    layout = replace(table.layout, decimal=mark, missing=table.reading.missing.markers)
    return np.ascontiguousarray(X.T), replace(schema, columns=tuple(columns), layout=layout)


def new_levels(known: Schema, found: Schema) -> list[str]:
    """A note for each column that has levels which the training file lacks."""
    return [
        new_levels_note(old, listing(added))
        for old, new in zip(known.columns, found.columns, strict=True)
        if (added := (new.levels or ())[len(old.levels or ()) :])
    ]


def new_levels_note(column: Column, listed: str) -> str:
    """Say which of a file's levels a model does not know."""
    rare = "that were rare or " * column.pooled
    return f"column {column.name!r} has levels {rare}not seen in training: {listed}"


def _column(table: RawTable, name: str, purpose: str) -> str:
    if (found := table.find(name)) is None:
        raise table.lacks(name, purpose)
    return found


def _read_input(table: RawTable, name: str, column: Column, mark: str) -> tuple[Floats, Column]:
    """New levels come after the known ones."""
    is_training = table.reading.schema is None
    if column.levels is not None:
        levels = values.known_levels(table, name, column.levels)
        order = column.levels + natural_order(set(levels.values()) - set(column.levels))
        return values.level_codes(table, name, levels, order), replace(column, levels=order)
    if column.part == "unused":
        return np.zeros(len(table.lines)), column
    if column.part:
        return read_part(table, column, name), column
    if column.date_format:
        days, found = read_local_days(table, Column(column.name) if is_training else column, name)
        return days, found if is_training else column
    remedy = f", or list the column under {option('nominal')}" if is_training else ""
    numbers = values.read_numbers(table, name, mark, column.unit, remedy)
    bare = (cell for cell in table.sample(name) if cell and cell != "0" and marks_of(cell))
    if column.unit and not is_training and any(bare):
        table.notes.append(f"column {name!r}: bare numbers are taken to be in {column.unit}")
    return numbers, column


def _read_labels(table: RawTable, name: str, levels: values.Levels) -> tuple[Ints, tuple[str, ...]]:
    """Each row's class, and the classes. A row without one is an error."""
    if gaps := {cell: n for cell, n in table.counts(name).items() if cell not in levels}:
        first = next(iter(gaps))
        cause = f"the class {name!r} is missing ({sum(gaps.values())} rows in all)"
        advice = "label or remove such rows"
        if first and first.casefold() in MISSING_WORDS:
            advice += f", or keep {first!r} as a class with {option('missing', '?')}"
        raise table.error(name, first, f"{cause}; {advice}")
    classes = natural_order(levels.values())
    return values.level_codes(table, name, levels, classes).astype(np.intp), classes


def _known_grouping(table: RawTable, schema: Schema) -> Grouping | None:
    """By the training file's columns. Only those that the options name must be readable."""
    options, time, group = table.reading.options, None, None
    if schema.layout.group and (name := table.find(schema.layout.group)):
        group = read_group(table, name, asked=bool(options.group))
    if schema.layout.time and (name := table.find(schema.layout.time)):
        with nullcontext() if options.time else suppress(InputError):
            time = read_time(table, name, asked=bool(options.time))
    return Grouping.of(time, group)


def _check_classes(
    table: RawTable, name: str, levels: values.Levels, classes: Sequence[str]
) -> list[str]:
    advice, n_rows = f"name the class with {option('target')}", len(table.lines)
    if len(classes) < 2:
        cause = f"column {name!r} has one class only, {classes[0]!r}"
        raise InputError(f"{table.file}: {cause}; {advice}")
    if isinstance(declared := table.declared.get(name), tuple):
        empty = sorted(set(declared) - set(classes), key=declared.index)
        return [f"declared classes with no rows are left out: {listing(empty)}"] if empty else []
    all_numbers = all(map(looks_numeric, classes[: 2 * MAX_LEVELS]))
    fractions = all_numbers and any(re.search(r"[.,]\d*[1-9]", label) for label in classes)
    crowded = n_rows >= ENOUGH_TO_JUDGE and len(classes) > n_rows / 2
    if (fractions and len(classes) > 10) or crowded or len(classes) > MAX_LEVELS:
        kind = "continuous" if all_numbers else "like an identifier"
        raise InputError(
            f"{table.file}: the class column {name!r} looks {kind} ({len(classes)} "
            f"different values in {n_rows} rows); {advice}"
        )
    _refuse_near_twins(table, name, levels)
    return []


def _refuse_near_twins(table: RawTable, name: str, levels: values.Levels) -> None:
    """Yes and yes are a slip. Single letters are spared, since a and A may well differ."""
    spellings: dict[str, str] = {}
    for cell, _ in table.counts(name).most_common():
        label = levels[cell or ""]
        usual = spellings.setdefault(skeleton(label), label)
        if usual != label and len(label) > 1:
            cause = f"{label!r} and {usual!r} differ only in case or punctuation; use one spelling"
            raise table.error(name, cell, f"column {name!r}: {cause}")


def _check_input(table: RawTable, column: Column, own: Floats, forced: bool) -> list[str]:
    name, levels = column.name, column.levels or ()
    advice = f"leave it out with {option('ignore', table.heading(name) or name)}"
    if np.isnan(own[0]) and np.isnan(own).all():
        return [f"column {name!r} is empty"]
    if forced or isinstance(table.declared.get(name), tuple):
        return []
    if may_be_excel_days(name, own):
        return [f"{suspected_dates(name)}; {advice}"]
    if len(set(map(skeleton, levels))) < len(levels):
        return [f"column {name!r} has levels that differ only in case or punctuation"]
    return []


def _note_missing_words(table: RawTable, names: Iterable[str]) -> None:
    """NA may be North America, so say how it was read among categories."""
    missing = table.reading.missing
    found = [
        f"{cell!r} in column {name!r}"
        for name in names
        for cell in table.counts(name)
        if cell and cell.casefold() in MISSING_WORDS and not missing.is_named(cell)
    ]
    if table.declared or not found:
        return
    if missing.markers:
        how = f"is a category, as {option('missing')} does not name it"
    else:
        how = f"is read as missing; {option('missing', '?')} keeps it"
    table.notes.append(f"{listing(found, 4)} {how}")
