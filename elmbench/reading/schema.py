"""Describes what is kept of a training file, so that later files are read in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from elmbench.arrays import Ints
from elmbench.saving import saved_as


@saved_as("column")
@dataclass(frozen=True)
class Column:
    """An input column. A nominal one has `levels`, and its values in X are indices into them."""

    name: str
    levels: tuple[str, ...] | None = None
    unit: str | None = None  # what stands beside each number in the file
    date_format: str | None = None  # set if the numbers are read from dates: as days, or a `part`
    part: Literal["hour", "weekday", "month", "unused"] | None = None
    zones: tuple[float, ...] = ()  # of the dates, in hours ahead of UTC, the commonest first
    partial: bool = False  # whether some dates lacked the `part`, as midnight may lack its time
    pooled: bool = False  # whether it had further levels, which were too rare to be kept
    empty: bool = False  # whether the training file had no value in it, so that its type is open


def in_use(columns: Sequence[Column], used: Ints) -> tuple[Column, ...]:
    """Give the columns, with each part of a date that is not among the `used` marked unused.

    A file to predict may then lack a date of which no part is used.
    """
    return tuple(
        replace(column, part="unused") if column.part and place not in used else column
        for place, column in enumerate(columns)
    )


@saved_as("layout")
@dataclass(frozen=True)
class Layout:
    """How a file was arranged and written, as far as a later file must follow it."""

    names: tuple[str, ...] = ()  # of every column in order, "" for an empty one; none if unknown
    header: bool = True
    separator: str | None = None
    decimal: str | None = None  # if the user or the values said which
    missing: tuple[str, ...] = ()
    group: str | None = None  # the column of the grouping, which is no input
    time: str | None = None


@dataclass(frozen=True)
class Schema:
    """The inputs, class column, classes and layout of a training file.

    A test file or one to predict is read by it, with no new guess.
    """

    columns: tuple[Column, ...]
    target: str
    classes: tuple[str, ...]
    layout: Layout
