"""What each column of a training file is for: the class, an input, or what parts the rows."""

from elmbench.datasets.dataset import Column, Grouping
from elmbench.datasets.readers import dates, numbers
from elmbench.datasets.readers.column_types import (
    guess_type,
    is_dates,
    is_numbered_dates,
    is_row_index,
)
from elmbench.datasets.readers.grouping import find_time, read_group, read_time
from elmbench.datasets.readers.identifiers import best_group, is_free_text, is_identifier
from elmbench.datasets.readers.options import ReadOptions, option
from elmbench.datasets.readers.table import RawColumn, Table
from elmbench.errors import InputError, listing

TARGET_NAMES = ("class", "target", "label")


class Roles:
    """Makes every guess that the options leave open, and adds it to `notes`."""

    def __init__(
        self, table: Table, options: ReadOptions, missing: numbers.Missing, notes: list[str]
    ) -> None:
        self._table, self._options, self._missing, self._notes = table, options, missing, notes
        self._ignored, self._nominal, self._numeric = (
            {column for name in getattr(options, key) for column in table.named(name, key)}
            for key in ("ignore", "nominal", "numeric")
        )
        self.forced = self._nominal | self._numeric
        given = {"group": options.group, "time": options.time}
        self._keys = {kind: table.one(name, kind) for kind, name in given.items() if name}
        dated = [r for r in table.columns if is_dates(r, missing) or is_numbered_dates(r)]
        open_columns = (r for r in table.columns if r not in self.forced and r not in dated)
        identifiers = [raw for raw in open_columns if is_identifier(raw, missing)]
        unlikely = (*self._keys.values(), *identifiers, *dated)
        aside = {raw for raw in unlikely if raw.heading.casefold() not in TARGET_NAMES}
        self.target = _choose_target(table, options, self._ignored | aside, notes)
        if self.target in self._keys.values():
            raise InputError(
                f"{table.file}: {self.target.name!r} cannot be both the class and what parts the "
                f"rows; name the class with {option('target')}"
            )
        self.dated = [raw for raw in dated if raw is not self.target]
        self._identifiers = [raw for raw in identifiers if raw is not self.target]

    def inputs(self) -> list[tuple[RawColumn, Column]]:
        """Each with its type. A nominal one comes without its levels."""
        table, notes = self._table, self._notes
        left_out = {self.target, *self._ignored, *(set(self._keys.values()) - self.forced)}
        others = [r for r in table.columns if r not in left_out and r.name not in table.unused]
        dated = [raw for raw in others if raw in self.dated and raw not in self.forced]
        pairs = [(raw, own) for raw in others if raw not in dated and (own := self._typed(raw))]
        if dated:
            notes.append(
                f"dates are no input, so left out: {listing(repr(raw.name) for raw in dated)}; "
                f"{option('numeric')} makes them a count of days, and "
                f"{option('nominal')} categories"
            )
        if not pairs:
            cause = f"has no input column besides the class {self.target.name!r}"
            advice = notes[-1] if others else f"see {option('separator')} and {option('numeric')}"
            raise InputError(f"{table.file}: {cause}; {advice}")
        return pairs

    def grouping(self) -> Grouping | None:
        """As the options name it, or else by a column of dates and an identifier that repeats."""
        table, options, missing, keys = self._table, self._options, self._missing, self._keys
        time = group = None
        if "time" in keys:
            time = read_time(table, keys["time"], options, missing, asked=True)
        elif options.time is None:
            dated = [raw for raw in self.dated if raw is not keys.get("group")]
            time = find_time(table, dated, self._ignored, options, missing)
        if "group" in keys:
            group = read_group(table, keys["group"], missing, asked=True)
        elif options.group is None and (repeating := best_group(self._identifiers, missing)):
            group = read_group(table, repeating, missing, asked=False)
        return Grouping.of(time, group)

    def _typed(self, raw: RawColumn) -> Column | None:
        """None for a column that says only which row it is."""
        is_numeric = raw in self._numeric
        if raw in self._nominal:
            return Column(raw.name, ())
        if is_numeric and is_dates(raw, self._missing):
            return Column(raw.name, date_format=dates.ISO)
        if not is_numeric and is_row_index(self._table, raw):
            which = f"column {raw.name!r}" if raw.heading else "the unnamed first column"
            keep = option("numeric", raw.name)
            self._notes.append(
                f"{which} numbers or names the rows, and is left out; {keep} keeps it"
            )
            return None
        if raw in self._identifiers:
            self._notes.append(_left_out(raw, "an identifier"))
            return None
        column = guess_type(self._table, raw, self._missing, is_numeric, self._notes)
        if column.levels is not None and is_free_text(raw, self._missing):
            self._notes.append(_left_out(raw, "an identifier or free text"))
            return None
        return column


def _left_out(raw: RawColumn, kind: str) -> str:
    numeric = raw.values is not None or all(map(numbers.looks_numeric, filter(None, raw.sample)))
    keep = option("numeric" if numeric else "nominal", raw.name)
    return f"column {raw.name!r} looks like {kind}, and is left out; {keep} keeps it"


def _choose_target(
    table: Table, options: ReadOptions, ignored: set[RawColumn], notes: list[str]
) -> RawColumn:
    if (given := options.target or table.target) is not None:
        return table.one(given, "target")
    columns = [column for column in table.columns if column not in ignored] or table.columns
    # ARFF's convention is the last attribute, whatever the others are called.
    names = ("class",) if columns[0].declared else TARGET_NAMES
    named = [column for column in columns if column.heading.casefold() in names]
    if len(named) > 1:
        choices = " or ".join(repr(column.name) for column in named)
        raise InputError(
            f"{table.file}: the class could be {choices}; name it with {option('target')}"
        )
    if not named:
        last = columns[-1].name
        notes.append(
            f"the class is taken from the last column, {last!r}; {option('target')} names another"
        )
    return (named or columns)[-1]
