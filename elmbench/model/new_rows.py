"""Reads a file to predict part by part, and gives the notes that reading it whole would give."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from elmbench.arrays import Bools, Floats, Ints
from elmbench.errors import InputError
from elmbench.model.importances import UNUSED, FileColumns
from elmbench.model.predictor import Predictor
from elmbench.reading.cells import natural_order, text_of
from elmbench.reading.columns import dates
from elmbench.reading.columns.date_formats import days_of
from elmbench.reading.columns.inputs import new_levels_note, read_inputs
from elmbench.reading.columns.values import describe_respellings, known_levels, read_levels
from elmbench.reading.files import read_in_parts, refuse_idle_options
from elmbench.reading.formats.arrays import ARRAY_KINDS, read_matrix
from elmbench.reading.options import ReadOptions, option
from elmbench.reading.schema import Schema
from elmbench.reading.sources import kind_of
from elmbench.reading.table import Mentions, RawTable, Reading

FAR = 2.0  # widths of the training range
MOSTLY = 0.5


@dataclass(frozen=True)
class NewRows:
    """The raw inputs of some rows to predict, and which of the rows had nothing in them."""

    X: Floats
    empty: Bools
    kept: list[str]  # the names of the columns to carry through
    cells: Callable[[str, Ints], list[str]]  # of a column in some rows, as the file has them


def in_batches(parts: Iterable[NewRows], size: int) -> Iterator[NewRows]:
    """Regroup the rows into batches of `size`.

    Otherwise a score's last digit would depend on where a part of the file ends.
    """
    waiting: list[tuple[NewRows, Ints]] = []
    room = size
    for part in parts:
        rows = np.arange(len(part.X))
        while len(rows) >= room:
            yield _joined([*waiting, (part, rows[:room])])
            waiting, rows, room = [], rows[room:], size
        if len(rows):
            waiting.append((part, rows))
            room -= len(rows)
    if waiting:
        yield _joined(waiting)


def _joined(pieces: list[tuple[NewRows, Ints]]) -> NewRows:
    owners = np.repeat(np.arange(len(pieces)), [len(rows) for _, rows in pieces])
    places = np.concatenate([rows for _, rows in pieces])

    def cells(name: str, rows: Ints) -> list[str]:
        found = np.empty(len(rows), dtype=object)
        for owner in np.unique(owners[rows]):
            in_piece = owners[rows] == owner
            found[in_piece] = pieces[owner][0].cells(name, places[rows[in_piece]])
        return list(found)

    X = np.concatenate([part.X[rows] for part, rows in pieces])
    empty = np.concatenate([part.empty[rows] for part, rows in pieces])
    return NewRows(X, empty, pieces[0][0].kept, cells)


class Oddities:
    """A tally of the columns of new rows that are far out of the training range or mostly empty."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor, self._n_rows = predictor, 0
        self._far: dict[int, tuple[int, float]] = {}  # how many values are, and the first
        self.gaps = np.zeros(len(predictor.columns), dtype=int)

    def add(self, X: Floats) -> "Oddities":
        """Add these rows to the tally."""
        self._n_rows += len(X)
        self.gaps += np.isnan(X).sum(axis=0)
        for column, (low, high) in self._predictor.preparation.ranges.items():
            values, margin = X[:, column], FAR * (high - low)
            if len(far := values[(values < low - margin) | (values > high + margin)]):
                count, first = self._far.get(column, (0, far[0]))
                self._far[column] = count + len(far), first
        return self

    def notes(self) -> list[str]:
        """Give a note on each column that is far out of range or mostly empty."""
        columns, ranges = self._predictor.columns, self._predictor.preparation.ranges
        notes = [
            f"column {columns[n].name!r} is far outside its training range of "
            f"{ranges[n][0]:g} to {ranges[n][1]:g} in {count} row(s), as with {first:g}; "
            "the nearer end is used instead"
            for n, (count, first) in sorted(self._far.items())
        ]
        shares = self.gaps / max(self._n_rows, 1)
        usual_shares = self._predictor.gaps or 0 * shares
        for column, share, usual in zip(columns, shares, usual_shares, strict=True):
            if share > MOSTLY and share > usual + MOSTLY / 2:
                notes.append(f"column {column.name!r} is empty in {share:.0%} of the rows")
        return list(dict.fromkeys(notes))


class NewFile:
    """A file to predict, which iterates over its parts. They have a row for each data row.

    Once they are read, `notes` covers them all.
    """

    def __init__(
        self, predictor: Predictor, path: Path, options: ReadOptions, keep: tuple[str, ...] = ()
    ) -> None:
        self._schema = predictor.schema
        self._reading = Reading(str(path), options, self._schema, keep_empty_rows=True, kept=keep)
        self._oddities = Oddities(predictor)
        columns, firsts = np.unique(FileColumns.of(predictor.columns).of_input, return_index=True)
        self._one_a_column = firsts[columns != UNUSED]  # of the inputs
        self._decimal = options.decimal
        self._date_formats: dict[str, str] = {}
        self._of_file: list[str] = []  # the notes on its layout, which the last part has in full
        self._of_values: dict[str, None] = {}
        self._empty, self._valueless = Mentions(), Mentions()
        self._respelt = defaultdict[str, dict[str, str]](dict)
        self._new_levels = defaultdict[str, Mentions](lambda: Mentions(distinct=True))

    def __iter__(self) -> Iterator[NewRows]:
        parts: Iterable[RawTable | Floats]
        if kind_of(Path(self._reading.file)) in ARRAY_KINDS:
            refuse_idle_options(self._reading, "array")
            parts = [read_matrix(self._reading, self._schema)]
        else:
            parts = read_in_parts(self._reading)
        for part in parts:
            rows = self._of_table(part) if isinstance(part, RawTable) else self._of_matrix(part)
            self._oddities.add(rows.X[~rows.empty])
            yield rows

    def notes(self) -> list[str]:
        """Give the notes on what was guessed or found in the parts read so far."""
        notes = [*self._of_file, *self._of_values]
        for name in dict.fromkeys(column.name for column in self._schema.columns):
            notes += describe_respellings(f"column {name!r}", self._respelt[name])
        if self._empty:
            notes.append(
                f"the row on line {self._empty.listed(5)} is empty, and has an empty label"
            )
        if self._valueless:
            notes.append(f"the row on line {self._valueless.listed(5)} has no value for any input")
        notes += self._new_level_notes()
        if gaps := self._oddities.gaps[self._one_a_column].sum():
            notes.append(f"{gaps} missing value(s) were filled as in training")
        return notes + self._oddities.notes()

    def surprises(self) -> list[str]:
        """Give only the notes on values that training did not have."""
        return self._new_level_notes() + self._oddities.notes()

    def _new_level_notes(self) -> list[str]:
        return [
            new_levels_note(column, levels.listed(12, natural_order))
            for column in self._schema.columns
            if (levels := self._new_levels.get(column.name))
        ]

    def _of_matrix(self, X: Floats) -> NewRows:
        if self._reading.kept:
            raise InputError(f"{self._reading.file}: has no named columns for --keep")
        places = {column.name: place for place, column in enumerate(self._schema.columns)}

        def cells(name: str, rows: Ints) -> list[str]:
            return [text_of(float(str(value))) for value in X[rows, places[name]]]

        return NewRows(X, np.zeros(len(X), dtype=bool), [], cells)

    def _of_table(self, table: RawTable) -> NewRows:
        self._of_file, table.notes = table.notes, []
        options = replace(table.reading.options, decimal=self._decimal)
        table.reading = replace(table.reading, options=options)
        self._look_ahead(table)
        X, found = read_inputs(table, self._schema)
        self._settle_decimal_mark(table, X, found)
        self._settle_date_formats(table, X)
        on_spelling = self._gather_levels(table, found)
        self._of_values |= dict.fromkeys(note for note in table.notes if note not in on_spelling)
        empty = np.isin(table.lines, table.empty_lines)
        self._empty.add(table.lines[empty].tolist())
        valueless = np.isnan(X)[:, self._one_a_column].all(axis=1)
        self._valueless.add(table.lines[valueless & ~empty].tolist())
        kept = (name for given in self._reading.kept for name in table.named(given, "--keep"))

        def cells(name: str, rows: Ints) -> list[str]:
            return table.cells_at(table.find(name) or name, rows)

        return NewRows(X, empty, list(dict.fromkeys(kept)), cells)

    def _settle_decimal_mark(self, table: RawTable, X: Floats, found: Schema) -> None:
        """Keep the decimal mark that this part used, if any, for the rest of the file."""
        if self._decimal or not table.reading.goes_on:
            return
        numbers = [c.levels is None and not c.date_format for c in found.columns]
        if (X[:, numbers] % 1 > 0).any():
            self._decimal = found.layout.decimal or "."
        elif table.may_have_commas():
            self._decimal = found.layout.decimal

    def _settle_date_formats(self, table: RawTable, X: Floats) -> None:
        """Fix each column's date format by its first dates, and refuse a later part in another."""
        if not (table.reading.goes_on or self._date_formats):
            return
        columns = self._schema.columns
        for place in self._one_a_column:
            column = columns[place]
            if not column.date_format or np.isnan(X[:, place]).all():
                continue
            name = table.find(column.name) or column.name
            found = dates.read_dates(table, name, column.date_format)
            form, filled = found.form, table.filled(name).cells
            if (
                len(found.texts)
                and (earlier := self._date_formats.setdefault(column.name, form)) != form
            ):
                text = found.texts.iloc[np.isnan(days_of(found.texts, earlier)).argmax()]
                odd = next(cell for cell in filled if cell.startswith(text))
                cause = (
                    f"{odd!r} does not have the format {earlier}, in which the earlier rows were "
                    f"read; if they are all like it, give {option('date_format', form)}"
                )
                raise table.error(name, odd, f"column {name!r}: {cause}")
        self._inherit(self._date_formats)

    def _look_ahead(self, table: RawTable) -> None:
        """Read on for a date that shows the order of day and month, if the first dates do not."""
        can_be_read_again = Path(self._reading.file).is_file()  # unlike a pipe
        if not (table.reading.goes_on and can_be_read_again):
            return
        open_ones = {
            (column.name, name): (column.date_format, rivals)
            for column in self._schema.columns
            if column.date_format
            and column.part != "unused"
            and column.name not in self._date_formats
            if (name := table.find(column.name))
            if len(rivals := dates.fitting_formats(table, name, column.date_format)) > 1
        }
        shown: dict[str, str] = {}
        for part in read_in_parts(self._reading) if open_ones else ():
            for (known, name), (inherited, rivals) in open_ones.items():
                if known not in shown and (
                    form := dates.format_shown(part, name, inherited, rivals)
                ):
                    shown[known] = form
            if len(shown) == len(open_ones):
                break
        self._inherit(shown)

    def _inherit(self, formats: dict[str, str]) -> None:
        """Read the further parts as if the training file's dates had these formats."""
        columns = tuple(
            replace(c, date_format=formats[c.name]) if c.date_format and c.name in formats else c
            for c in self._schema.columns
        )
        self._schema = replace(self._schema, columns=columns)

    def _gather_levels(self, table: RawTable, found: Schema) -> list[str]:
        """Add the part's new and respelt levels, and give its own notes on the latter."""
        notes = []
        for known, extended in zip(self._schema.columns, found.columns, strict=True):
            if known.levels is None or extended.levels is None:
                continue
            self._new_levels[known.name].add(islice(extended.levels, len(known.levels), None))
            if not table.notes:
                continue
            name = table.find(known.name) or known.name
            written = read_levels(table, name, words=set(known.levels))
            taken = known_levels(table, name, known.levels)
            changes = {
                level: taken[cell] for cell, level in written.items() if taken[cell] != level
            }
            self._respelt[known.name] |= changes
            notes += describe_respellings(f"column {name!r}", changes)
        return notes
