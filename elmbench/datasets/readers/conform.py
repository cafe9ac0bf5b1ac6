"""Reading a test file, or a file to predict, by the schema of the training file."""

from contextlib import nullcontext, suppress
from dataclasses import replace

from elmbench.datasets.dataset import Dataset, Grouping, Schema
from elmbench.datasets.readers.grouping import read_group, read_time
from elmbench.datasets.readers.inputs import Inputs, missing_of, read_inputs, read_labels
from elmbench.datasets.readers.levels import known_levels, read_levels
from elmbench.datasets.readers.options import ReadOptions
from elmbench.datasets.readers.table import RawColumn, Table
from elmbench.errors import InputError, listing


def conform_inputs(table: Table, options: ReadOptions, schema: Schema, notes: list[str]) -> Inputs:
    """The schema's inputs, matched by name. Other columns are passed over."""
    pairs = [(_column(table, c.name, "an input is missing"), c) for c in schema.columns]
    return read_inputs(table, pairs, options, schema, notes)


def conform(table: Table, options: ReadOptions, schema: Schema) -> Dataset:
    """The inputs and the class. The data set lists only the classes that it has."""
    notes: list[str] = []
    inputs = conform_inputs(table, options, schema, notes)
    target = _column(table, schema.target, "the class is missing")
    levels = read_levels(table, target, missing_of(options, schema))
    y, classes = read_labels(table, target, known_levels(target, levels, schema.classes, notes))
    data = Dataset(inputs.X, y, inputs.columns, classes, schema.target, (*table.notes, *notes))
    grouping = _grouping(table, options, schema)
    return replace(data, layout_notes=table.notes, layout=inputs.layout, grouping=grouping)


def _grouping(table: Table, options: ReadOptions, schema: Schema) -> Grouping | None:
    """By the training file's columns. Only those that the options name must be readable."""
    missing, time, group = missing_of(options, schema), None, None
    if schema.layout.group and (column := table.find(schema.layout.group)):
        group = read_group(table, column, missing, asked=bool(options.group))
    if schema.layout.time and (column := table.find(schema.layout.time)):
        with nullcontext() if options.time else suppress(InputError):
            time = read_time(table, column, options, missing, asked=bool(options.time))
    return Grouping.of(time, group)


def new_levels(schema: Schema, found: Inputs | Dataset) -> list[str]:
    """A note for each column that has levels which the training file lacks."""
    return [
        f"column {known.name!r} has levels not seen in training: {listing(new)}"
        for known, column in zip(schema.columns, found.columns, strict=True)
        if (new := (column.levels or ())[len(known.levels or ()) :])
    ]


def _column(table: Table, name: str, purpose: str) -> RawColumn:
    if (column := table.find(name)) is None:
        raise table.lacks(name, purpose)
    return column
