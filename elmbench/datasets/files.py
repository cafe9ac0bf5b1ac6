"""Makes a data set of whatever a path holds: one table, a train/test pair, or KEEL's folds."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from elmbench.datasets.dataset import Benchmark, Dataset, Grouping, Split
from elmbench.datasets.media import VOCABULARY, read_shards
from elmbench.datasets.tables import conform, interpret
from elmbench.errors import InputError, listing
from elmbench.machine import room_to_grow
from elmbench.reading.cells import natural_order, respellings
from elmbench.reading.columns.inputs import new_levels
from elmbench.reading.columns.values import describe_respellings
from elmbench.reading.files import files_of_table, parse_table, read_table, refuse_idle_options
from elmbench.reading.formats.arrays import (
    ARRAY_KINDS,
    LABELS,
    dense,
    find_array,
    inputs_of,
    matrix_of,
    open_arrays,
    with_gaps,
)
from elmbench.reading.formats.frames import matrix_table
from elmbench.reading.limits import MAX_LEVELS, too_large_for
from elmbench.reading.options import ReadOptions
from elmbench.reading.schema import Layout
from elmbench.reading.sources import holds_files, kind_of, members_of
from elmbench.reading.table import RawTable, Reading

_FOLD_FILE = re.compile(r"(?P<name>.+)-(?P<of>\d+)-(?P<fold>\d+)(?P<part>tra|tst)\.dat", re.I)


def read_arrays(reading: Reading) -> Dataset | RawTable:
    """Read a file of arrays, whose matrix has a row (or column) per sample.

    Give a data set if the labels are a separate array, and a table if the matrix holds them.
    """
    path, options, schema = Path(reading.file), reading.options, reading.schema
    refuse_idle_options(reading, "array")
    arrays, target = open_arrays(path), options.target
    X = matrix_of(path, arrays)
    inside = target.isdecimal() if target else not any(name in arrays for name in LABELS)
    if inside and (target not in arrays) and (target or schema or len(arrays) == 1):
        return matrix_table(X, reading)
    if options.ignore or options.nominal or options.numeric or options.group or options.time:
        raise InputError(f"{path}: has no named columns, so no option can name one")
    name = find_array(path, arrays, (target,) if target else LABELS, "labels")
    notes: list[str] = []
    labels = _label_vector(path, name, np.squeeze(dense(path, arrays[name])), X.shape, notes)
    if len(X) != len(labels) and X.shape[1] == len(labels):
        X = np.ascontiguousarray(X.T)
        notes.append("the matrix has a column per sample")
    if len(X) != len(labels):
        raise InputError(f"{path}: {len(labels):,} labels for a matrix of shape {X.shape}")
    words = _words(path, name, labels, arrays.get(f"{name}_names"))
    if schema:
        changes = respellings(dict.fromkeys(words), schema.classes)
        words = [changes.get(word, word) for word in words]
        notes += describe_respellings(name, changes)
    classes = natural_order(words)
    if not (1 if schema else 2) <= len(classes) <= MAX_LEVELS:
        raise InputError(f"{path}: {name} has {len(classes)} classes, not 2 to {MAX_LEVELS}")
    index = {label: position for position, label in enumerate(classes)}
    X = with_gaps(X, reading)
    data = Dataset.numeric(X, np.array([index[word] for word in words]), classes, tuple(notes))
    if schema:
        X = inputs_of(path, X, schema)
        return replace(data, X=X, columns=schema.columns, target=schema.target)
    return replace(data, layout=Layout(header=False, missing=options.missing))


def _label_vector(
    path: Path, name: str, labels: Any, shape: tuple[int, ...], notes: list[str]
) -> Any:
    """Give one label for each sample, from such labels or from an indicator for each class."""
    if labels.ndim == 2 and labels.dtype.kind in "fiub":
        for indicators in (labels, labels.T):
            marked = indicators == 1
            plain = np.isin(indicators, (-1, 0, 1)).all() and len(indicators) in shape
            if plain and (marked.sum(axis=1) == 1).all():
                first = int(kind_of(path) == ".mat")  # MATLAB counts from 1
                notes.append(
                    f"{name} has an indicator for each class; they are numbered from {first}"
                )
                return marked.argmax(axis=1) + first
    if labels.ndim > 1:
        raise InputError(f"{path}: {name} must be one label a sample, but has shape {labels.shape}")
    return np.atleast_1d(labels)


def _words(path: Path, name: str, labels: Any, names: Any) -> list[str]:
    if labels.dtype.kind in "OSU":  # a MATLAB cell array holds an array for each label
        return [str(np.squeeze(label).astype(str)).strip() for label in labels]
    if labels.dtype.kind not in "fiub" or not (np.isfinite(labels) & (labels == labels // 1)).all():
        raise InputError(
            f"{path}: {name} has missing values or looks continuous; labels are whole or text"
        )
    codes = labels.astype(int)
    if names is None:
        return list(map(str, codes.tolist()))
    if np.ndim(names) != 1 or not np.isin(codes, range(len(names))).all():
        raise InputError(f"{path}: {name} must index {name}_names")
    return [str(word) for word in names.astype(str)[codes]]


def load(path: Path, options: ReadOptions | None = None, test: Path | None = None) -> Benchmark:
    """Read a data file, a KEEL folder or archive, or a training file with its `test` file."""
    options = options or ReadOptions()
    if test is not None:
        reading = Reading(str(path), options, shares_options=kind_of(path) != kind_of(test))
        train = read_dataset(reading)
        later = read_test(replace(reading, file=str(test), schema=train.schema))
        pair = _pair_up([train, _noted_as(test, later)])
        return replace(pair, files=(*_files_of(path), *_files_of(test)))
    if holds_files(path) and (folds := _read_folds(path, options)):
        files = [path / name for name in folds] if path.is_dir() else [path]
        return replace(_pair_up(list(folds.values())), files=tuple(files))
    return replace(_unnamed(read_dataset(Reading(str(path), options))), files=_files_of(path))


def _files_of(path: Path) -> tuple[Path, ...]:
    if kind_of(path) == ".tfrecord":
        return path, path.with_name(VOCABULARY)
    return tuple(files_of_table(path))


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


def read_test(reading: Reading, table: RawTable | None = None) -> Dataset:
    """Read a test file, or its `table`, and note the levels and classes that training lacked."""
    data, schema = labelled(table) if table else read_dataset(reading), reading.schema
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
        [f"{path.name}: {note}" for note in texts] for texts in (data.notes, data.layout_notes)
    )
    return replace(data, notes=tuple(notes), layout_notes=tuple(asides))


def labelled(table: RawTable) -> Dataset:
    """Make a data set of a table, by the training file's schema or else as a training file."""
    schema = table.reading.schema
    return conform(table, schema) if schema else interpret(table)


def _read_folds(path: Path, options: ReadOptions) -> dict[str, Dataset]:
    """Read the training and test file of each of KEEL's folds, if a folder or archive has any."""
    parts: dict[str, Dataset] = {}
    with members_of(path) as members:
        for name in _fold_files(list(members), str(path)):
            schema = next((first.schema for first in parts.values()), None)
            reading = Reading(members[name].file, options, schema)
            parts[name] = labelled(parse_table(members[name].blocks(), reading))
    return parts


def _fold_files(names: Sequence[str], where: str) -> list[str]:
    """List each fold's training file and then its test file, preferring five folds to others."""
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
        levels_by_part = [part.columns[position].levels or () for part in parts]
        levels = tuple(dict.fromkeys(level for known in levels_by_part for level in known))
        places = {level: place for place, level in enumerate(levels)}
        for known, part_rows in zip(levels_by_part, rows, strict=True):
            codes = np.array([*map(places.get, known), np.nan])
            old = np.nan_to_num(X[part_rows, position], nan=-1).astype(int)
            X[part_rows, position] = codes[old]
        columns[position] = replace(column, levels=levels)
    notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
    layout_notes = tuple(note for part in parts for note in part.layout_notes)
    data = replace(parts[0], X=X, y=y, columns=tuple(columns), classes=classes)
    data = replace(data, notes=notes, layout_notes=layout_notes)
    time, group = (_joined_keys(parts, place) for place in range(2))
    unknown = np.full(len(y) - ends[0], np.nan)  # only the first file's were read
    asides = tuple(replace(aside, values=np.append(aside.values, unknown)) for aside in data.asides)
    data = replace(data, grouping=Grouping.of(time, group), asides=asides)
    return _unnamed(data, tuple(map(Split, rows[::2], rows[1::2])))


def _joined_keys(parts: Sequence[Dataset], place: int) -> Grouping | None:
    """Join the files' times (`place` 0) or groups (1) into one grouping.

    The rows of a file that lacks an inferred time or group count as later and new.
    """
    first, *_ = found = [part.grouping.parts[place] if part.grouping else None for part in parts]
    if first is None:
        return None
    if not first.inferred and not all(found):
        raise InputError(f"the test file lacks the column {first.column!r}")
    unknown = np.array([np.inf]) if first.in_time else np.array([""], dtype=object)
    keys = (
        grouping.named_keys if grouping else unknown.repeat(len(part.y))
        for grouping, part in zip(found, parts, strict=True)
    )
    return replace(first, keys=np.concatenate(list(keys)), names=None)
