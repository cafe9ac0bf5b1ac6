"""Makes a data set of whatever a path holds: one table, a train/test pair, or KEEL's folds."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from elmbench.datasets.dataset import Benchmark, Dataset, Grouping, Split
from elmbench.datasets.matrices import read_arrays
from elmbench.datasets.tables import conform, interpret
from elmbench.datasets.videos import VOCABULARY, read_shards
from elmbench.errors import InputError, listing
from elmbench.memory import room_to_grow
from elmbench.reading.cells import natural_order
from elmbench.reading.columns.inputs import new_levels
from elmbench.reading.files import parse_table, read_table, refuse_idle_options
from elmbench.reading.formats.arrays import ARRAY_KINDS
from elmbench.reading.limits import too_large_for
from elmbench.reading.options import ReadOptions
from elmbench.reading.sources import holds_files, kind_of, members_of
from elmbench.reading.table import RawTable, Reading

_FOLD_FILE = re.compile(r"(?P<name>.+)-(?P<of>\d+)-(?P<fold>\d+)(?P<part>tra|tst)\.dat", re.I)


def load(path: Path, options: ReadOptions | None = None, test: Path | None = None) -> Benchmark:
    """Read a data file, a KEEL folder or archive, or a training file with its `test` file."""
    options = options or ReadOptions()
    if test is not None:
        reading = Reading(str(path), options, shares_options=kind_of(path) != kind_of(test))
        train = read_dataset(reading)
        later = read_test(replace(reading, file=str(test), schema=train.schema))
        return _pair_up([train, _noted_as(test, later)])
    if holds_files(path) and (parts := _read_folds(path, options)):
        return _pair_up(parts)
    return _unnamed(read_dataset(Reading(str(path), options)))


def _unnamed(data: Dataset, splits: tuple[Split, ...] = ()) -> Benchmark:
    if data.grouping:
        data = replace(data, grouping=data.grouping.ranked())
    return Benchmark("", "the user's files", data, splits)


def read_dataset(reading: Reading) -> Dataset:
    """Read one file with its labels."""
    path = Path(reading.file)
    if kind_of(path) == ".tfrecord":
        refuse_idle_options(reading, "TFRecord")
        return read_shards([path], path.with_name(VOCABULARY))
    room = room_to_grow()
    try:
        found = read_arrays(reading) if kind_of(path) in ARRAY_KINDS else read_table(reading)
        return labelled(found) if isinstance(found, RawTable) else found
    except MemoryError:  # the checks beforehand know the least that it takes, and not the most
        raise too_large_for(reading.file, room) from None


def read_test(reading: Reading) -> Dataset:
    """As `read_dataset`, with a look at what the file has that the schema lacks."""
    data, schema = read_dataset(reading), reading.schema
    assert schema is not None
    strangers = [label for label in data.classes if label not in schema.classes]
    if len(strangers) == len(data.classes):
        raise InputError(
            f"{reading.file}: shares no class with the training file: it has "
            f"{listing(map(repr, strangers), 4)}, and that has "
            f"{listing(map(repr, schema.classes), 4)}"
        )
    notes = new_levels(schema, data.schema)
    if strangers:
        notes.append(f"classes not seen in training: {listing(strangers)}")
    return replace(data, notes=(*data.notes, *notes))


def _noted_as(path: Path, data: Dataset) -> Dataset:
    notes, asides = (
        [f"{path.name}: {note}" for note in own] for own in (data.notes, data.layout_notes)
    )
    return replace(data, notes=tuple(notes), layout_notes=tuple(asides))


def labelled(table: RawTable) -> Dataset:
    """By the training file's schema if there is one, and otherwise as a training file."""
    schema = table.reading.schema
    return conform(table, schema) if schema else interpret(table)


def _read_folds(path: Path, options: ReadOptions) -> list[Dataset]:
    """Read the training and test file of each of KEEL's folds, if a folder or archive has any."""
    parts: list[Dataset] = []
    with members_of(path) as members:
        for name in _fold_files(list(members), str(path)):
            reading = Reading(members[name].file, options, parts[0].schema if parts else None)
            parts.append(labelled(parse_table(members[name].blocks(), reading)))
    return parts


def _fold_files(names: Sequence[str], where: str) -> list[str]:
    """Each fold's training file, then its test file. Five folds win over other partitions."""
    matches = {n: m for n in names if (m := _FOLD_FILE.fullmatch(PurePosixPath(n).name))}
    if not matches:
        return []
    if len(stems := sorted({m["name"] for m in matches.values()})) > 1:
        raise InputError(f"{where}: holds the folds of several sets ({listing(stems, 5)})")
    counts = {int(m["of"]) for m in matches.values()}
    count = 5 if 5 in counts else min(counts)
    found = {(int(m["of"]), int(m["fold"]), m["part"].lower()): n for n, m in matches.items()}
    ordered = []
    for fold in range(1, max(count, 1) + 1):
        for part in ("tra", "tst"):
            if (count, fold, part) not in found:
                raise InputError(f"{where}: {stems[0]}-{count}-{fold}{part}.dat is missing")
            ordered.append(found[count, fold, part])
    return ordered


def _pair_up(parts: Sequence[Dataset]) -> Benchmark:
    """Join training and test parts, given in turn, under common labels and levels."""
    classes = natural_order(label for part in parts for label in part.classes)
    y = np.concatenate([np.array([classes.index(c) for c in p.classes])[p.y] for p in parts])
    X = np.concatenate([part.X for part in parts])
    ends = np.cumsum([len(part.y) for part in parts])
    rows = np.split(np.arange(len(y)), ends[:-1])
    columns = list(parts[0].columns)
    for position, column in enumerate(columns):
        if column.levels is None:
            columns[position] = replace(column, empty=bool(np.isnan(X[:, position]).all()))
            continue
        own_levels = [part.columns[position].levels or () for part in parts]
        levels = tuple(dict.fromkeys(level for own in own_levels for level in own))
        places = {level: place for place, level in enumerate(levels)}
        for own, part_rows in zip(own_levels, rows, strict=True):
            codes = np.array([*map(places.get, own), np.nan])
            old = np.nan_to_num(X[part_rows, position], nan=-1).astype(int)
            X[part_rows, position] = codes[old]
        columns[position] = replace(column, levels=levels)
    notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
    layout_notes = tuple(note for part in parts for note in part.layout_notes)
    data = replace(parts[0], X=X, y=y, columns=tuple(columns), classes=classes)
    data = replace(data, notes=notes, layout_notes=layout_notes)
    time, group = (_joined_keys(parts, place) for place in range(2))
    unknown = np.full(len(y) - ends[0], np.nan)  # only the first file's were read
    asides = tuple(replace(own, values=np.append(own.values, unknown)) for own in data.asides)
    data = replace(data, grouping=Grouping.of(time, group), asides=asides)
    return _unnamed(data, tuple(map(Split, rows[::2], rows[1::2])))


def _joined_keys(parts: Sequence[Dataset], place: int) -> Grouping | None:
    """The times or the groups. Rows of a file that lacks inferred ones count as later and new."""
    first, *_ = found = [part.grouping.parts[place] if part.grouping else None for part in parts]
    if first is None:
        return None
    if not first.inferred and not all(found):
        raise InputError(f"the test file lacks the column {first.column!r}")
    unknown = np.array([np.inf]) if first.in_time else np.array([""], dtype=object)
    keys = (
        own.named_keys if own else unknown.repeat(len(part.y))
        for own, part in zip(found, parts, strict=True)
    )
    return replace(first, keys=np.concatenate(list(keys)), names=None)
