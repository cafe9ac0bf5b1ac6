"""Finds the table in a file, a folder or an archive, and the format that parses it."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path, PurePosixPath

from elmbench.errors import InputError, listing
from elmbench.reading.formats import arrow, labelled
from elmbench.reading.formats.delimited import parse_delimited, parse_in_parts
from elmbench.reading.formats.keel import is_keel, parse_keel
from elmbench.reading.formats.libsvm import is_libsvm, parse_libsvm
from elmbench.reading.formats.workbook import parse_workbook
from elmbench.reading.limits import MAX_LINE_BYTES, check_bytes, check_memory, check_size
from elmbench.reading.options import LAYOUT, declared, option
from elmbench.reading.sources import (
    Member,
    count_lines,
    holds_files,
    joined,
    kind_of,
    member_at,
    members_of,
    utf8_blocks,
)
from elmbench.reading.table import RawTable, Reading

TABLE_KINDS = (".dat", ".arff", ".csv", ".tsv", ".xlsx", ".parquet", ".feather", ".dta", ".sav")
_LAYOUT_OPTIONS = [key for key in declared(LAYOUT) if key != "header"]
_SPLIT_NAME = re.compile(r"(?i)(?<![a-z])(train|test|val|dev)(?:id|idation|ing)?(?![a-z])")


@dataclass(frozen=True)
class Format:
    """A kind of file that holds a table."""

    name: str
    parse: Callable[[bytes, Reading], RawTable]
    start: bytes = b""  # a pattern for its first bytes; none for text, which comes as UTF-8
    options: Collection[str] = ()  # those of the _LAYOUT_OPTIONS that it honours
    header: bool | None = True  # whether it names its columns; None if the user may say


def _refuse_old_excel(content: bytes, reading: Reading) -> RawTable:
    raise InputError(f"{reading.file}: an old or encrypted Excel file; save it as .xlsx or CSV")


def _refuse_model(content: bytes, reading: Reading) -> RawTable:
    cause = "holds NumPy arrays, as a model or an .npz file does, and no table"
    raise InputError(f"{reading.file}: {cause}; if it is a model, it may be truncated or damaged")


_OF_SHEETS = ("sheet", "skip_rows", "skip_footer")
_PARQUET = Format("Parquet", arrow.parse_parquet, rb"PAR1[\x00-\x08\x15-\x1f]")
_FORMATS = (
    Format("Excel", _refuse_old_excel, rb"\xd0\xcf\x11\xe0", _OF_SHEETS, None),
    Format("model", _refuse_model, rb"(?s)PK\x03\x04.{26}\w+\.npy", _LAYOUT_OPTIONS, None),
    Format("Excel", parse_workbook, rb"PK\x03\x04", _OF_SHEETS, None),
    _PARQUET,
    Format("Feather", arrow.parse_feather, rb"ARROW1\0|FEA1\0"),
    # Before Stata 13: the format's number, the byte order and the type of file.
    Format("Stata", labelled.parse_stata, rb"<stata_dta>|[\x66-\x73][\x00-\x02]\x01"),
    Format("SPSS", labelled.parse_spss, rb"\$FL[23]@", options=("encoding",)),
)
_KEEL = Format("KEEL or ARFF", parse_keel, options=("encoding",))
_LIBSVM = Format("LIBSVM", parse_libsvm, options=("encoding",), header=False)
_DELIMITED = Format("delimited", parse_delimited, b"", {*_LAYOUT_OPTIONS} - {"sheet"}, None)


def read_table(reading: Reading) -> RawTable:
    """Parse one table, whatever its format. A folder or an archive must hold only one."""
    (table,) = _read(reading, in_parts=False)
    return table


def read_in_parts(reading: Reading) -> Iterator[RawTable]:
    """Parse one table, but give a long delimited text, of any length, as several tables."""
    return _read(reading, in_parts=True)


def files_of_table(path: Path) -> list[Path]:
    """Give the files on the disk that `read_table` reads: the path, or some of a folder's."""
    if not path.is_dir():
        return [path]
    with members_of(path) as members:
        names = _parquet_parts(members, str(path)) or [_only_table(members, path)]
    return [path / name for name in names]


def parse_table(blocks: Iterable[bytes], reading: Reading) -> RawTable:
    """Parse the table that these bytes make up."""
    (table,) = _parse(iter(blocks), reading, in_parts=False)
    return table


def refuse_idle_options(
    reading: Reading, name: str, honoured: Collection[str] = (), header: bool | None = False
) -> None:
    """Refuse an option on a file's layout that this format would pass over."""
    options = reading.options
    idle = [key for key in _LAYOUT_OPTIONS if getattr(options, key) and key not in honoured]
    idle += ["header"] * (header is not None and options.header not in (None, header))
    if idle and not reading.shares_options:
        raise InputError(f"{reading.file}: {option(idle[0])} does not apply to {name} files")


def _read(reading: Reading, in_parts: bool) -> Iterator[RawTable]:
    path = Path(reading.file)
    if not holds_files(path):
        yield from _parse_member(member_at(path), reading, in_parts)
        return
    with members_of(path) as members:
        if parts := _parquet_parts(members, reading.file):
            refuse_idle_options(reading, _PARQUET.name, header=True)
            yield arrow.parse_parquet_parts(parts, reading)
        else:
            yield from _parse_member(members[_only_table(members, path)], reading, in_parts)


def _parse_member(member: Member, reading: Reading, in_parts: bool) -> Iterator[RawTable]:
    if not in_parts:
        check_bytes(member.file, member.size)
        check_memory(member.file, 2 * member.size)
    return _parse(member.blocks(), replace(reading, file=member.file), in_parts)


def _parse(blocks: Iterator[bytes], reading: Reading, in_parts: bool) -> Iterator[RawTable]:
    """Find the format of the blocks, and yield their table, whole or in parts.

    The content decides the format, since a .dat or .txt file may have any of them.
    """
    file, notes = reading.file, list[str]()
    start = list(islice(blocks, 2))
    blocks = chain(start, blocks)
    form = next((known for known in _FORMATS if start and re.match(known.start, start[0])), None)
    if form is None:
        texts = utf8_blocks(blocks, file, reading.options.encoding, notes)
        form = _text_format(first := next(texts, b""), reading)
        blocks = chain([first], texts)
    refuse_idle_options(reading, form.name, form.options, form.header)
    if in_parts and form is _DELIMITED and len(start) > 1:
        tables = parse_in_parts(blocks, reading)
    else:
        content = joined(blocks if form.start else _counting_lines(blocks, file), file)
        tables = iter([form.parse(content, reading)])
    for table in tables:
        table.notes[:0] = notes
        yield table


def _text_format(block: bytes, reading: Reading) -> Format:
    start = block.decode()
    if is_keel(start) or kind_of(Path(reading.file)) == ".arff":
        return _KEEL
    return _LIBSVM if is_libsvm(start) and not reading.options.separator else _DELIMITED


def _counting_lines(blocks: Iterable[bytes], file: str) -> Iterator[bytes]:
    """Pass the blocks on, and refuse them once they have too many lines or too long a line."""
    n_lines = unbroken = 0
    for block in blocks:
        more = count_lines(block)
        n_lines, unbroken = n_lines + more, 0 if more else unbroken + len(block)
        check_size(file, n_lines, 1)
        check_bytes(f"{file}:{n_lines + 1}: the line", unbroken, MAX_LINE_BYTES)
        yield block


def _parquet_parts(members: Mapping[str, Member], where: str) -> dict[str, Member]:
    """Give the parts of one Parquet table in their order, or none if the files are not that."""
    names = [name for name in members if not re.search(r"(^|/)_", name)]  # such as _SUCCESS
    tables = [name for name in names if kind_of(Path(name)) in TABLE_KINDS]
    if not tables or any(kind_of(Path(name)) != ".parquet" for name in tables):
        return {}
    found = (_SPLIT_NAME.search(PurePosixPath(name).name) for name in tables)
    if len({match and match[1].lower() for match in found}) > 1:
        cause = f"its files seem to be different sets of rows ({listing(tables, 5)})"
        raise InputError(f"{where}: {cause}; name one of them, and not the folder")
    tables.sort(key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(20), name))
    return {name: members[name] for name in tables}


def _only_table(names: Collection[str], where: Path) -> str:
    tables = [name for name in names if kind_of(Path(name)) in TABLE_KINDS] or list(names)
    if len(tables) != 1:
        raise InputError(
            f"{where}: expected KEEL folds (NAME-5-1tra.dat, NAME-5-1tst.dat, ...), the parts of "
            f"a Parquet table or a single data file, found {listing(tables, 5) or 'none'}"
        )
    return tables[0]
