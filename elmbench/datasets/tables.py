"""Makes a data set of a table: its inputs, its classes, and the time and group of each row.

A training file gives a schema, by which every later file is read."""

import re
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from elmbench.arrays import Bools, Floats, Ints
from elmbench.datasets.dataset import Aside, Dataset, Grouping
from elmbench.errors import InputError, listing
from elmbench.reading.cells import (
    GAP,
    MISSING_WORDS,
    ColumnText,
    changed,
    looks_numeric,
    matching,
    natural_order,
    skeleton,
)
from elmbench.reading.columns.date_formats import (
    dates_in_order,
    is_numbered_dates,
    may_be_excel_days,
    numbers_as_days,
    suspected_dates,
    without_strays,
)
from elmbench.reading.columns.dates import is_dates, read_dates
from elmbench.reading.columns.identifiers import ENOUGH_TO_JUDGE, best_group
from elmbench.reading.columns.inputs import read_inputs, required
from elmbench.reading.columns.kinds import holds_durations
from elmbench.reading.columns.roles import BIRTH, Roles
from elmbench.reading.columns.values import (
    SECONDS,
    Levels,
    decimal_mark,
    known_levels,
    level_codes,
    read_levels,
    read_numbers,
)
from elmbench.reading.limits import MAX_LEVELS
from elmbench.reading.options import option
from elmbench.reading.schema import Column, Schema
from elmbench.reading.table import RawTable, remembered

MOST_UNDATED = 0.2  # of the rows, for a column that nobody named as the time

_PLAIN_KEY = r"^(?:[0-9A-Za-z_-]{5,}|[0-9]+)$"  # which is no gap, and has one spelling
_CLOCK = re.compile(r"\d\d?:\d\d")


class Keys:
    """Finds the time and the group of a training table, as far as its columns' roles show them."""

    def __init__(self, table: RawTable, roles: Roles) -> None:
        self._table, self._roles = table, roles
        self.doubt = ""  # why `grouping` could not settle the time or the group

    def grouping(self) -> Grouping | None:
        """Read the time and group that the options name, or else a date and a repeating ID.

        What stands in the way becomes the `doubt`, since it matters only once the rows are split.
        """
        parts: list[Grouping | None] = []
        for read in (self._time, self._group):
            try:
                parts.append(read())
            except InputError as error:
                self.doubt = self.doubt or str(error)
                parts.append(None)
        return Grouping.of(*parts)

    def _time(self) -> Grouping | None:
        if "time" in self._roles.keys:
            return read_time(self._table, self._roles.keys["time"], asked=True)
        return self._find_time() if self._table.reading.options.time is None else None

    def _group(self) -> Grouping | None:
        table = self._table
        if "group" in self._roles.keys:
            return read_group(table, self._roles.keys["group"], asked=True)
        if table.reading.options.group is None:
            name = best_group(table, self._roles.identifiers)
            return read_group(table, name, asked=False) if name else None
        return None

    def asides(self, inputs: set[str]) -> tuple[Aside, ...]:
        """Read the dates, and the columns that are neither `inputs` nor the class, for splits."""
        table, options = self._table, self._table.reading.options
        if options.group is False and options.time is False:
            return ()
        used = {self._roles.target, *inputs} - set(self._roles.dated)
        names = (name for name in table.names if name not in used)
        return tuple(_aside(table, name, name in self._roles.dated) for name in names)

    def _find_time(self) -> Grouping | None:
        """Choose a date as the time: one that is never before the others, or else a sorted one."""
        table = self._table
        dated = [
            n
            for n in self._roles.dated
            if n != self._roles.keys.get("group") and _could_order(table, n)
        ]
        wanted = [name for name in dated if name not in self._roles.ignored]
        readable: dict[str, Floats] = {}
        for name in wanted or dated:
            try:
                readable[name] = _times(table, name)
            except InputError as error:
                if wanted == [name]:
                    raise InputError(f"{error}; {option('time', False)} does without it") from None
        for name in [name for name, times in readable.items() if _are_placeholders(times)]:
            del readable[name]
            dated.remove(name)
        wanted = [name for name in wanted if name in dated]
        latest = [
            name
            for name, times in readable.items()
            if len(readable) == len(wanted or dated)
            and not any(_is_ever_before(times, others) for others in readable.values())
        ]
        for name in latest or [name for name, times in readable.items() if _is_sorted(times)]:
            return Grouping.by_time(name, readable[name], inferred=True)
        if wanted:
            raise InputError(
                f"{table.file}: {listing(map(repr, wanted))} hold dates, but none is always the "
                f"latest, and the rows are sorted by none; name the one that orders them with "
                f"{option('time')}, or give {option('time', False)}"
            )
        return None


def read_group(table: RawTable, name: str, asked: bool) -> Grouping:
    """Read the groups. A row without one stands alone, or is an error if the user `asked`."""
    keys, names = _ranked_keys(table, name)
    if asked:
        _refuse_gaps(table, name, keys == GAP, "group")
    # Such rows come first, in the order of the names that they get.
    alone = np.flatnonzero(keys == GAP)
    alone = alone[np.argsort(alone.astype(str), kind="stable")]
    keys += len(alone)
    keys[alone] = np.arange(len(alone))
    lone_names = pd.Index(f"\t{table.file}:" + pd.Series(alone).astype(str))
    return Grouping(name, False, keys, inferred=not asked, names=lone_names.append(names))


def _ranked_keys(table: RawTable, name: str) -> tuple[Ints, pd.Index]:
    """Give each row's place among the sorted keys, or GAP, and those keys."""
    text = _text_of_keys(table, name)
    is_special = table.has_attributes or bool(table.reading.missing.markers)
    odd = is_special | ~matching(text.cells, _PLAIN_KEY)
    levels = read_levels(table, name, text.cells[odd].tolist())
    # P07 and p07 are surely one patient; and if not, keeping them together does no harm.
    cells = changed(
        text.cells, odd, lambda cell: skeleton(levels.get(cell, "")) or None
    ).str.lower()
    places = cells.rank(method="dense").to_numpy(float, na_value=0).astype(np.intp) - 1
    examples = np.zeros(places.max(initial=GAP) + 2, dtype=np.intp)
    examples[places] = np.arange(len(places))
    return np.append(places, GAP)[text.codes], pd.Index(cells.iloc[examples[:-1]])


def _text_of_keys(table: RawTable, name: str) -> ColumnText:
    """Give the column's text. Plain whole numbers are written out again, and not read again."""
    values, first = table.frame[name], table.head.get(name, ())
    are_plain = first and not any(re.match(r"\+|0.", cell) for cell in first)
    if values.dtype.kind == "i" and are_plain:
        return ColumnText.of(values, is_clean=True)
    return table.text(name)


def read_time(table: RawTable, name: str, asked: bool) -> Grouping:
    """Read the time. A row without one counts as among the earliest, and so is never tested."""
    keys = _times(table, name)
    if asked:
        has_only_placeholders = np.isnan(keys).all()
        _refuse_gaps(table, name, has_only_placeholders | (table.codes(name) == GAP), "time")
    return Grouping.by_time(name, keys, inferred=not asked)


@remembered
def _times(table: RawTable, name: str) -> Floats:
    """Read a column as days if it holds dates, with gaps for placeholders, or else as numbers."""
    options, is_duration = table.reading.options, holds_durations(table, name)
    if is_dates(table, name) or (options.date_format and not is_duration):
        dates = read_dates(table, name, None)
        # All in one zone, so that the order is true and days end at about the local midnight.
        zone = np.nanmedian(dates.zones) if np.isfinite(dates.zones).any() else 0
        all_times, times = dates.days, without_strays(dates.days + zone / 24)
    else:
        mark = options.decimal or decimal_mark(table, [name], None, []) or "."
        all_times = read_numbers(table, name, mark, SECONDS if is_duration else None)
        times = (dates_in_order if is_numbered_dates(table, name) else numbers_as_days)(all_times)
    if len(strays := np.flatnonzero(np.isnan(times) & ~np.isnan(all_times))):
        (cell,) = table.cells_at(name, strays[:1])
        table.note(f"column {name!r}: {cell!r} lies far from the other dates, so it orders no row")
    return times


def _aside(table: RawTable, name: str, is_dated: bool) -> Aside:
    if is_dated:
        with suppress(InputError):  # equal dates are still equal as text
            return Aside(name, np.floor(_times(table, name)), "date")
    missing, numbers = table.reading.missing, table.numbers(name)
    if numbers is not None and not (np.abs(numbers) > 2**53).any():  # longer codes would collide
        return Aside(name, np.where(np.isin(numbers, missing.values), np.nan, numbers), "number")
    codes = table.codes(name)
    return Aside(name, np.where(codes == GAP, np.nan, codes), "text")


def _could_order(table: RawTable, name: str) -> bool:
    """Say whether a date column could tell when each row came.

    A birthday, a time of day, a constant and a date with many gaps cannot.
    """
    sizes = table.sizes(name)
    if len(sizes) < 2 or 1 - sizes.sum() / len(table.lines) > MOST_UNDATED:
        return False
    is_clock = name not in table.parsed and _CLOCK.match(table.filled_sample(name)[0])
    return not (BIRTH.search(table.heading(name)) or is_clock)


def _are_placeholders(times: Floats) -> bool:
    """Say whether placeholder dates leave too few rows with a real date, or only one date."""
    gaps = np.isnan(times)
    return bool(gaps.mean() > MOST_UNDATED or (gaps.any() and not np.ptp(times[~gaps])))


def _is_ever_before(times: Floats, others: Floats) -> bool:
    """Say whether any row's time is before its time in `others`.

    A date without a time of day is not before the other moments of its day.
    """
    return bool((times < (others if (times % 1 > 0).any() else np.floor(others))).any())


def _is_sorted(times: Floats) -> bool:
    steps = np.diff(times[~np.isnan(times)])
    return bool(steps.any() and ((steps >= 0).all() or (steps <= 0).all()))


def _refuse_gaps(table: RawTable, name: str, gaps: Bools, kind: str) -> None:
    """Refuse a row without a group or time, since it could stand on either side of a split."""
    if gaps.any():
        cause = f"the {kind} {name!r} is missing ({gaps.sum()} rows in all)"
        raise table.error_at(int(gaps.argmax()), f"{cause}; fill it in or remove such rows")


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
    for column, values in zip(schema.columns, X.T, strict=True):
        remarks += _check_input(table, column, values, column.name in roles.forced)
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
    """Give each row's class index, and the classes. Refuse a row without a class."""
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
    """Read a test file's time and group from the columns that the training file used.

    Only those that the options name must be readable.
    """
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
    """Refuse labels that differ only in case or punctuation, such as Yes and yes.

    Single letters are spared, since a and A may well differ.
    """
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
    """Note how a word such as NA was read among categories, since it may mean North America."""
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
