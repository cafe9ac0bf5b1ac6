"""From a table to a data set. A training file gives a schema, by which every file is read."""

import re
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.datasets.dataset import Dataset, Grouping
from elmbench.datasets.keys import Keys, read_group, read_time
from elmbench.errors import InputError, listing
from elmbench.reading.cells import MISSING_WORDS, looks_numeric, natural_order, skeleton
from elmbench.reading.columns.identifiers import ENOUGH_TO_JUDGE
from elmbench.reading.columns.inputs import read_inputs, required
from elmbench.reading.columns.levels import Levels, known_levels, level_codes, read_levels
from elmbench.reading.columns.numbered_dates import may_be_excel_days, suspected_dates
from elmbench.reading.columns.roles import Roles
from elmbench.reading.limits import MAX_LEVELS
from elmbench.reading.options import option
from elmbench.reading.schema import Column, Schema
from elmbench.reading.table import RawTable


def interpret(table: RawTable) -> Dataset:
    """Read a training file's columns in their roles, and note what was guessed or looks wrong."""
    roles, remarks = Roles(table), []  # remarks are the notes that a table of results prints too
    target = roles.target
    X, schema = read_inputs(table, Schema(tuple(roles.inputs()), target, (), table.layout))
    if unused := [name for name in table.unused if name != target]:
        remarks.append(f"not listed under @inputs, so left out: {listing(unused)}")
    levels = read_levels(table, target)
    y, classes = _read_labels(table, target, levels)
    remarks += _check_classes(table, target, levels, classes)
    for column, own in zip(schema.columns, X.T, strict=True):
        remarks += _check_input(table, column, own, column.name in roles.forced)
    _note_missing_words(table, [target, *(c.name for c in schema.columns if c.levels is not None)])
    notes = (*table.notes, *remarks), tuple(table.notes)
    data = Dataset(X, y, schema.columns, classes, target, *notes, schema.layout, tuple(roles.dated))
    keys = Keys(table, roles)
    asides = keys.asides({column.name for column in schema.columns if not column.part})
    data = data.grouped(keys.grouping())
    return replace(data, asides=asides, insisted=tuple(sorted(roles.forced)), doubt=keys.doubt)


def conform(table: RawTable, schema: Schema) -> Dataset:
    """Read a test file with no new guess. The data set lists only the classes that it has."""
    layout_notes = tuple(table.notes)
    X, found = read_inputs(table, schema)
    target = required(table, schema.target, "the class is missing")
    y, classes = _read_labels(table, target, known_levels(table, target, schema.classes))
    data = Dataset(X, y, found.columns, classes, schema.target, tuple(table.notes), layout_notes)
    return replace(data, layout=found.layout, grouping=_known_grouping(table, schema))


def _read_labels(table: RawTable, name: str, levels: Levels) -> tuple[Ints, tuple[str, ...]]:
    """Each row's class, and the classes. A row without one is an error."""
    classes = natural_order(levels.values())
    codes = level_codes(table, name, levels, classes)
    if len(gaps := np.flatnonzero(np.isnan(codes))):
        (first,) = table.cells_at(name, gaps[:1])
        cause = f"the class {name!r} is missing ({len(gaps)} rows in all)"
        advice = "label or remove such rows"
        if first.casefold() in MISSING_WORDS:
            advice += f", or keep {first!r} as a class with {option('missing', '?')}"
        raise table.error_at(gaps[0], f"{cause}; {advice}")
    return codes.astype(np.intp), classes


def _known_grouping(table: RawTable, schema: Schema) -> Grouping | None:
    """By the training file's columns. Only those that the options name must be readable."""
    options, time, group = table.reading.options, None, None
    if schema.layout.group and (name := table.find(schema.layout.group)):
        group = read_group(table, name, asked=bool(options.group))
    if schema.layout.time and (name := table.find(schema.layout.time)):
        with nullcontext() if options.time else suppress(InputError):
            time = read_time(table, name, asked=bool(options.time))
    return Grouping.of(time, group)


def _check_classes(table: RawTable, name: str, levels: Levels, classes: Sequence[str]) -> list[str]:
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


def _refuse_near_twins(table: RawTable, name: str, levels: Levels) -> None:
    """Yes and yes are a slip. Single letters are spared, since a and A may well differ."""
    spellings: dict[str, str] = {}
    for cell, _ in table.text(name).counts.most_common():
        label = levels[cell]
        usual = spellings.setdefault(skeleton(label), label)
        if usual != label and len(label) > 1:
            cause = f"{label!r} and {usual!r} differ only in case or punctuation; use one spelling"
            raise table.error(name, cell, f"column {name!r}: {cause}")


def _check_input(table: RawTable, column: Column, own: Floats, forced: bool) -> list[str]:
    name, levels = column.name, column.levels or ()
    advice = f"leave it out with {option('ignore', table.heading(name) or name)}"
    if np.isnan(own[0]) and np.isnan(own).all():
        return [f"column {name!r} is empty"]
    if forced or column.unit or isinstance(table.declared.get(name), tuple):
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
        if table.declared.get(name) not in ("text", "category")
        for cell in table.text(name).counts
        if cell.casefold() in MISSING_WORDS and not missing.is_named(cell)
    ]
    if table.has_attributes or not found:
        return
    if missing.markers:
        how = f"is a category, as {option('missing')} does not name it"
    else:
        how = f"is read as missing; {option('missing', '?')} keeps it"
    table.notes.append(f"{listing(found, 4)} {how}")
