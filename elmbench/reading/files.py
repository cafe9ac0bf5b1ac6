"""Finds the table in a file or an archive, and the format that parses it."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePosixPath

from elmbench.errors import InputError, describe, listing
from elmbench.reading.formats import text
from elmbench.reading.formats.delimited import parse_delimited, parse_in_parts
from elmbench.reading.formats.frames import pandas_format, parse_with_pandas
from elmbench.reading.formats.keel import is_keel, parse_keel
from elmbench.reading.formats.libsvm import is_libsvm, parse_libsvm
from elmbench.reading.formats.workbook import parse_workbook
from elmbench.reading.table import MAX_LINES, RawTable, Reading, check_size

_OLD_EXCEL, _ZIP = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"  # how they start
TABLE_KINDS = (".dat", ".arff", ".csv", ".tsv", ".xlsx", ".parquet", ".feather", ".dta", ".sav")

#: The files of a folder or archive: for each name, how to call it in messages and read it.
Members = dict[str, tuple[str, Callable[[], bytes]]]


def read_table(reading: Reading) -> RawTable:
    """Parse one table, whatever its format. An archive must hold just that."""
    path = Path(reading.file)
    if text.kind_of(path) != ".zip":
        return parse_table(text.read_bytes(path), reading)
    members = archive_members(path)
    file, read = members[only_table(visible(members), reading.file)]
    return parse_table(read(), replace(reading, file=file))


def read_in_parts(reading: Reading) -> Iterator[RawTable]:
    """As `read_table`. A long delimited text comes as several tables, and may have any length."""
    path = Path(reading.file)
    if text.kind_of(path) != ".zip":
        yield from _parse_blocks(text.read_blocks(path), reading)
        return
    with _opened_archive(path) as archive:
        name = only_table(visible(archive.namelist()), reading.file)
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


def archive_members(path: Path) -> Members:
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


def visible(members: Iterable[str]) -> list[str]:
    return sorted(name for name in members if not PurePosixPath(name).name.startswith("."))


def only_table(names: Sequence[str], where: str) -> str:
    tables = [name for name in names if text.kind_of(Path(name)) in TABLE_KINDS]
    tables = tables or [name for name in names if not name.endswith("/")]
    if len(tables) != 1:
        raise InputError(
            f"{where}: expected KEEL folds (NAME-5-1tra.dat, NAME-5-1tst.dat, ...) or a "
            f"single data file, found {listing(tables, 5) or 'neither'}"
        )
    return tables[0]
