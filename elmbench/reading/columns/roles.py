"""Settles what each column of a training file is for: class, input, time or group."""

import re
from dataclasses import replace

from elmbench.errors import InputError, listing
from elmbench.reading.cells import looks_numeric
from elmbench.reading.columns.date_formats import ISO, is_numbered_dates
from elmbench.reading.columns.dates import is_dates, parts_of
from elmbench.reading.columns.identifiers import is_free_text, is_identifier, is_row_index
from elmbench.reading.columns.kinds import guess_type
from elmbench.reading.options import TARGET_NAMES, option
from elmbench.reading.schema import Column
from elmbench.reading.table import RawTable

BIRTH = re.compile(r"(?i)birth|born|(?<![a-z])dob(?![a-z])")


class Roles:
    """The roles of a training file's columns.

    It makes every guess that the options leave open, and adds it to the table's notes.
    """

    def __init__(self, table: RawTable) -> None:
        self._table, options = table, table.reading.options
        self.ignored, self._nominal, self._numeric = (
            {name for given in getattr(options, key) for name in table.named(given, key)}
            for key in ("ignore", "nominal", "numeric")
        )
        self.forced = self._nominal | self._numeric
        given = {"group": options.group, "time": options.time}
        self.keys = {kind: table.one(name, kind) for kind, name in given.items() if name}
        dated = [
            name for name in table.names if is_dates(table, name) or is_numbered_dates(table, name)
        ]
        open_names = (name for name in table.names if name not in self.forced and name not in dated)
        identifiers = [name for name in open_names if is_identifier(table, name)]
        unlikely = (*self.keys.values(), *identifiers, *dated)
        aside = {name for name in unlikely if table.heading(name).casefold() not in TARGET_NAMES}
        self.target = _choose_target(table, self.ignored | aside)
        if self.target in self.keys.values():
            raise InputError(
                f"{table.file}: {self.target!r} cannot be both the class and what parts the "
                f"rows; name the class with {option('target')}"
            )
        self.dated = [name for name in dated if name != self.target]
        self.identifiers = [name for name in identifiers if name != self.target]

    def inputs(self) -> list[Column]:
        """Give the input columns, each with its type. A nominal one comes without its levels."""
        table, keys = self._table, set(self.keys.values()) - self.forced
        left_out = {self.target, *self.ignored, *keys, *table.unused}
        others = [name for name in table.names if name not in left_out]
        dated = [name for name in others if name in self.dated and name not in self.forced]
        columns = [column for name in others if name not in dated and (column := self._typed(name))]
        parts = self._date_parts()
        for name in dict.fromkeys(column.name for column in parts):
            words = " and ".join(str(column.part) for column in parts if column.name == name)
            table.notes.append(f"of the dates in {name!r}, only the {words} can be an input")
        if dated := [name for name in dated if all(column.name != name for column in parts)]:
            table.notes.append(
                f"dates are no input, so left out: {listing(map(repr, dated))}; "
                f"{option('numeric')} makes them a count of days, and "
                f"{option('nominal')} categories"
            )
        if not columns:
            cause = f"has no input column besides the class {self.target!r}"
            advice = f"see {option('separator' if table.layout.separator else 'ignore')}"
            raise InputError(f"{table.file}: {cause}; {table.notes[-1] if others else advice}")
        return columns + parts

    def _date_parts(self) -> list[Column]:
        table, spared = self._table, {*self.ignored, *self.forced, self.keys.get("group")}
        names = (name for name in self.dated if name not in spared and name not in table.unused)
        return [
            column
            for name in names
            if not BIRTH.search(table.heading(name))
            for column in parts_of(table, name, is_dates(table, name))
        ]

    def _typed(self, name: str) -> Column | None:
        """Give the column with its type, or None for a row index, an identifier or free text."""
        table, is_numeric = self._table, name in self._numeric
        if name in self._nominal:
            return Column(name, ())
        if is_numeric and is_dates(table, name):
            return Column(name, date_format=ISO)
        if not is_numeric and is_row_index(table, name):
            which = f"column {name!r}" if table.heading(name) else "the unnamed first column"
            keep = option("numeric", name)
            table.notes.append(
                f"{which} numbers or names the rows, and is left out; {keep} keeps it"
            )
            return None
        if name in self.identifiers:
            table.notes.append(_left_out(table, name, "an identifier"))
            return None
        column = guess_type(table, name, is_numeric)
        if column.levels is None and table.is_empty(name):
            return replace(column, empty=True)
        if column.levels is not None and is_free_text(table, name):
            table.notes.append(_left_out(table, name, "an identifier or free text"))
            return None
        return column


def _left_out(table: RawTable, name: str, kind: str) -> str:
    numeric = name in table.parsed or all(map(looks_numeric, table.filled_sample(name)))
    keep = option("numeric" if numeric else "nominal", name)
    return f"column {name!r} looks like {kind}, and is left out; {keep} keeps it"


def _choose_target(table: RawTable, ignored: set[str]) -> str:
    if (given := table.reading.options.target or table.target) is not None:
        return table.one(given, "target")
    names = [name for name in table.names if name not in ignored] or table.names
    # ARFF's convention is the last attribute, whatever the others are called.
    usual = ("class",) if table.has_attributes else TARGET_NAMES
    named = [name for name in names if table.heading(name).casefold() in usual]
    if len(named) > 1:
        choices = " or ".join(map(repr, named))
        raise InputError(
            f"{table.file}: the class could be {choices}; name it with {option('target')}"
        )
    if not named:
        table.notes.append(
            f"the class is taken from the last column, {names[-1]!r}; "
            f"{option('target')} names another"
        )
    return (named or names)[-1]
