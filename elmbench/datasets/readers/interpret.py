"""From a training file's table to a data set: the class, the inputs, and what looks wrong."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from elmbench.arrays import Floats
from elmbench.datasets.dataset import Column, Dataset
from elmbench.datasets.readers import dates, numbers
from elmbench.datasets.readers.column_types import (
    ENOUGH_TO_JUDGE,
)
from elmbench.datasets.readers.inputs import missing_of, read_inputs, read_labels
from elmbench.datasets.readers.levels import MAX_LEVELS, Levels, read_levels, skeleton
from elmbench.datasets.readers.options import ReadOptions, option
from elmbench.datasets.readers.roles import Roles
from elmbench.datasets.readers.table import RawColumn, Table
from elmbench.errors import InputError, listing


def interpret(table: Table, options: ReadOptions) -> Dataset:
    """Read the columns in their roles, and note what was guessed."""
    notes: list[str] = []
    asides = list(table.notes)  # advice for the user, which a table of results should not print
    missing = missing_of(options, None)
    roles = Roles(table, options, missing, asides)
    target, pairs = roles.target, roles.inputs()
    if unused := [name for name in table.unused if name != target.name]:
        notes.append(f"not listed under @inputs, so left out: {listing(unused)}")
    inputs = read_inputs(table, pairs, options, None, asides)
    levels = read_levels(table, target, missing)
    y, classes = read_labels(table, target, levels)
    _check_classes(table, target, levels, classes, notes)
    for (raw, _), column, values in zip(pairs, inputs.columns, inputs.X.T, strict=True):
        notes += _check_input(table, raw, column, values, raw in roles.forced)
    asides += _missing_words([target, *(raw for raw, c in pairs if c.levels is not None)], missing)
    data = Dataset(
        *(inputs.X, y, inputs.columns, classes, target.name, (*asides, *notes), tuple(asides)),
        layout=inputs.layout,
        dates=tuple(raw.name for raw in roles.dated),
    )
    return data.grouped(roles.grouping())


def _check_classes(
    table: Table, target: RawColumn, levels: Levels, classes: tuple[str, ...], notes: list[str]
) -> None:
    advice, n_rows = f"name the class with {option('target')}", len(table.lines)
    if len(classes) < 2:
        cause = f"column {target.name!r} has one class only, {classes[0]!r}"
        raise InputError(f"{table.file}: {cause}; {advice}")
    if isinstance(target.declared, tuple):
        if empty := sorted(set(target.declared) - set(classes), key=target.declared.index):
            notes.append(f"declared classes with no rows are left out: {listing(empty)}")
        return
    all_numbers = all(map(numbers.looks_numeric, classes[: 2 * MAX_LEVELS]))
    fractions = all_numbers and any(re.search(r"[.,]\d*[1-9]", label) for label in classes)
    crowded = n_rows >= ENOUGH_TO_JUDGE and len(classes) > n_rows / 2
    if (fractions and len(classes) > 10) or crowded or len(classes) > MAX_LEVELS:
        kind = "continuous" if all_numbers else "like an identifier"
        raise InputError(
            f"{table.file}: the class column {target.name!r} looks {kind} ({len(classes)} "
            f"different values in {n_rows} rows); {advice}"
        )
    _refuse_near_twins(table, target, levels)


def _refuse_near_twins(table: Table, target: RawColumn, levels: Levels) -> None:
    """Yes and yes are a slip. Single letters are spared, since a and A may well differ."""
    spellings: dict[str, str] = {}
    for cell, _ in target.counts.most_common():
        label = levels[cell] or ""
        usual = spellings.setdefault(skeleton(label), label)
        if usual != label and len(label) > 1:
            cause = f"{label!r} and {usual!r} differ only in case or punctuation; use one spelling"
            raise table.error(target, cell, f"column {target.name!r}: {cause}")


def _check_input(
    table: Table, raw: RawColumn, column: Column, values: Floats, forced: bool
) -> list[str]:
    advice = f"leave it out with {option('ignore', raw.heading or raw.name)}"
    if np.isnan(values[0]) and np.isnan(values).all():
        return [f"column {column.name!r} is empty"]
    if column.levels is None:
        if not forced and dates.are_numbered(column.name, values):
            return [f"column {column.name!r} looks like dates written as numbers; {advice}"]
        return []
    declared = isinstance(raw.declared, tuple) or forced
    if len(column.levels) > MAX_LEVELS:
        raise InputError(
            f"{table.file}: column {column.name!r} has {len(column.levels):,} categories, and "
            f"the limit is {MAX_LEVELS:,}; {advice}, or name it with {option('group')}"
        )
    twins = not declared and len(set(map(skeleton, column.levels))) < len(column.levels)
    return [f"column {column.name!r} has levels that differ only in case or punctuation"] * twins


def _missing_words(columns: Iterable[RawColumn], missing: numbers.Missing) -> list[str]:
    """NA may be North America, so say how it was read among categories."""
    found = Counter(
        (cell, column.name)
        for column in columns
        if column.declared is None
        for cell in column.counts
        if cell and cell.casefold() in numbers.MISSING_WORDS and not missing.is_named(cell)
    )
    where = listing((f"{cell!r} in column {name!r}" for cell, name in found), 4)
    if missing.markers:
        return [f"{where} is a category, as {option('missing')} does not name it"] * bool(found)
    return [f"{where} is read as missing; {option('missing', '?')} keeps it"] * bool(found)
