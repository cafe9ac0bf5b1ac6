"""Reading whatever a path holds: one table, a train/test pair, or KEEL's folds."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePosixPath

import numpy as np

from elmbench.datasets.dataset import Benchmark, Dataset, Grouping, Split
from elmbench.datasets.readers import text
from elmbench.datasets.readers.arrays import ARRAY_KINDS, read_arrays
from elmbench.datasets.readers.cells import natural_order
from elmbench.datasets.readers.delimited import parse_delimited, parse_in_parts
from elmbench.datasets.readers.frames import pandas_format, parse_with_pandas
from elmbench.datasets.readers.keel import is_keel, parse_keel
from elmbench.datasets.readers.libsvm import is_libsvm, parse_libsvm
from elmbench.datasets.readers.options import ReadOptions
from elmbench.datasets.readers.schema import conform, interpret, new_levels
from elmbench.datasets.readers.table import MAX_LINES, RawTable, Reading, check_size
from elmbench.datasets.readers.tfrecord import VOCABULARY, read_shards
from elmbench.datasets.readers.workbook import parse_workbook
from elmbench.errors import InputError, describe, listing

_FOLD_FILE = re.compile(r"(?P<name>.+)-(?P<of>\d+)-(?P<fold>\d+)(?P<part>tra|tst)\.dat", re.I)
_OLD_EXCEL, _ZIP = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"  # how they start
TABLE_KINDS = (".dat", ".arff", ".csv", ".tsv", ".xlsx", ".parquet", ".feather", ".dta", ".sav")

#: The files of a folder or archive: for each name, how to call it in messages and read it.
Members = dict[str, tuple[str, Callable[[], bytes]]]


def load(path: Path, options: ReadOptions | None = None, test: Path | None = None) -> Benchmark:
    """Read a data file, a KEEL folder or archive, or a training file with its `test` file."""
    options = options or ReadOptions()
    if test is not None:
        train = read_dataset(Reading(str(path), options))
        return _pair_up(
            [train, _noted_as(test, read_test(Reading(str(test), options, train.schema)))]
        )
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if file.is_file())
        members: Members = {f.name: (str(f), partial(text.read_bytes, f)) for f in files}
        return _load_members(members, str(path), options)
    if text.kind_of(path) == ".zip":
        return _load_members(_archive_members(path), str(path), options)
    return _unnamed(read_dataset(Reading(str(path), options)))


def _unnamed(data: Dataset, splits: tuple[Split, ...] = ()) -> Benchmark:
    if data.grouping:
        data = replace(data, grouping=data.grouping.ranked())
    return Benchmark("", "the user's files", data, splits)


def read_dataset(reading: Reading) -> Dataset:
    """Read one file with its labels."""
    path = Path(reading.file)
    if text.kind_of(path) == ".tfrecord":
        return read_shards([path], path.with_name(VOCABULARY))
    found = read_arrays(reading) if text.kind_of(path) in ARRAY_KINDS else read_table(reading)
    return labelled(found) if isinstance(found, RawTable) else found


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


def read_table(reading: Reading) -> RawTable:
    """Parse one table, whatever its format. An archive must hold just that."""
    path = Path(reading.file)
    if text.kind_of(path) != ".zip":
        return parse_table(text.read_bytes(path), reading)
    members = _archive_members(path)
    file, read = members[_only_table(_visible(members), reading.file)]
    return parse_table(read(), replace(reading, file=file))


def read_in_parts(reading: Reading) -> Iterator[RawTable]:
    """As `read_table`. A long delimited text comes as several tables, and may have any length."""
    path = Path(reading.file)
    if text.kind_of(path) != ".zip":
        yield from _parse_blocks(text.read_blocks(path), reading)
        return
    with _opened_archive(path) as archive:
        name = _only_table(_visible(archive.namelist()), reading.file)
        blocks = _member_blocks(archive, path, name)
        yield from _parse_blocks(blocks, replace(reading, file=f"{path}/{name}"))


def _parse_blocks(blocks: Iterator[bytes], reading: Reading) -> Iterator[RawTable]:
    start, file, encoding = list(islice(blocks, 2)), reading.file, reading.options.encoding
    blocks = chain(start, blocks)
    if (
        len(start) < 2
        or start[0].startswith((_OLD_EXCEL, _ZIP))
        or pandas_format(start[0])
        or _text_parser(next(text.decode_blocks(start, file, encoding, [])), reading)
        is not parse_delimited
    ):
        yield parse_table(text.joined(blocks, file), reading)
        return
    notes: list[str] = []
    for table in parse_in_parts(text.decode_blocks(blocks, file, encoding, notes), reading):
        table.notes[:0] = notes
        yield table


def parse_table(content: bytes, reading: Reading) -> RawTable:
    """The content decides the format, since a .dat or .txt file may be any of them."""
    file = reading.file
    if content.startswith(_OLD_EXCEL):
        raise InputError(f"{file}: an old or encrypted Excel file; save it as .xlsx or CSV")
    if content.startswith(_ZIP):
        return parse_workbook(content, reading)
    if form := pandas_format(content):
        return parse_with_pandas(content, form, reading)
    if len(content) > MAX_LINES:
        check_size(
            file, max((content.count(end) for end in b"\n\r" if end in content), default=1), 1
        )
    decoded, notes = text.decode(content, file, reading.options.encoding)
    del content
    if "\r" in decoded:
        decoded = decoded.replace("\r\n", "\n").replace("\r", "\n")
    table = _text_parser(decoded, reading)(decoded, reading)
    table.notes[:0] = notes
    return table


def _text_parser(start: str, reading: Reading) -> Callable[[str, Reading], RawTable]:
    if is_keel(start) or text.kind_of(Path(reading.file)) == ".arff":
        return parse_keel
    return parse_libsvm if is_libsvm(start) and not reading.options.separator else parse_delimited


def _archive_members(path: Path) -> Members:
    def read(name: str) -> bytes:
        return text.joined(_member_blocks(archive, path, name), f"{path}/{name}")

    archive = _archive(io.BytesIO(text.read_bytes(path)), path)
    return {name: (f"{path}/{name}", partial(read, name)) for name in archive.namelist()}


def _opened_archive(path: Path) -> zipfile.ZipFile:
    """Left on the disk, unless it is a pipe or was compressed once more."""
    in_place = path.is_file() and path.suffix.lower() == ".zip"
    return _archive(path if in_place else io.BytesIO(text.read_bytes(path)), path)


def _archive(source: Path | io.BytesIO, path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(source)
    except zipfile.BadZipFile:
        raise InputError(f"{path}: not a zip archive, or a truncated one") from None


def _member_blocks(archive: zipfile.ZipFile, path: Path, name: str) -> Iterator[bytes]:
    try:
        yield from text.blocks_of(archive.open(name))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path}: cannot unpack {name} ({describe(error)})") from None


def _load_members(members: Members, where: str, options: ReadOptions) -> Benchmark:
    visible = _visible(members)
    names = _fold_files(visible, where) or [_only_table(visible, where)]
    parts: list[Dataset] = []
    for name in names:
        file, read = members[name]
        reading = Reading(file, options, parts[0].schema if parts else None)
        parts.append(labelled(parse_table(read(), reading)))
    return _unnamed(parts[0]) if len(parts) == 1 else _pair_up(parts)


def _visible(members: Iterable[str]) -> list[str]:
    return sorted(name for name in members if not PurePosixPath(name).name.startswith("."))


def _only_table(names: Sequence[str], where: str) -> str:
    tables = [name for name in names if text.kind_of(Path(name)) in TABLE_KINDS]
    tables = tables or [name for name in names if not name.endswith("/")]
    if len(tables) != 1:
        raise InputError(
            f"{where}: expected KEEL folds (NAME-5-1tra.dat, NAME-5-1tst.dat, ...) or a "
            f"single data file, found {listing(tables, 5) or 'neither'}"
        )
    return tables[0]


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
    unknown = np.array([np.inf] if first.in_time else [""], dtype=first.keys.dtype)
    keys = (
        own.keys if own else unknown.repeat(len(p.y)) for own, p in zip(found, parts, strict=True)
    )
    return replace(first, keys=np.concatenate(list(keys)))
