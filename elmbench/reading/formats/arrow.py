"""Reads Parquet and Feather through pyarrow, after measuring what a file will unpack to."""

import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd

from elmbench.errors import InputError, listing
from elmbench.reading.formats.frames import frame_table, reading_as
from elmbench.reading.limits import check_bytes, check_size
from elmbench.reading.sources import Member, joined
from elmbench.reading.table import RawTable, Reading

_VALUE_BYTES = 26  # in pyarrow, in the frame and among the inputs
_ROWS_AT_ONCE = 128

_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Size:
    """The rows, values and unpacked bytes of a file. Each item of a list counts as a value."""

    rows: int = 0
    values: int = 0
    n_bytes: int = 0

    def __add__(self, other: "Size") -> "Size":
        return Size(
            self.rows + other.rows, self.values + other.values, self.n_bytes + other.n_bytes
        )

    def check(self, file: str) -> None:
        """Refuse the file if this size is past a limit, or would not fit in memory."""
        width = -(-self.values // max(self.rows, 1))
        check_bytes(file, self.n_bytes - 8 * self.values)  # numbers have their own limit
        check_size(file, self.rows, width, _VALUE_BYTES, 2 * max(self.n_bytes - 8 * self.values, 0))


def parquet_size(metadata: Any) -> Size:
    """Add up the sizes that a Parquet file's footer declares."""
    size = Size(metadata.num_rows)
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for place in range(group.num_columns):
            chunk, width = group.column(place), metadata.schema.column(place).length
            n_bytes = max(chunk.total_uncompressed_size, chunk.num_values * width)
            size += Size(0, chunk.num_values, n_bytes)
    return size


def parquet_text_bytes(content: bytes) -> Iterator[int]:
    """Give, piece by piece, the length of the text that is stored once and repeated in reading."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    plain = ParquetFile(pa.BufferReader(content))
    metadata, paths = plain.metadata, [column.path for column in plain.schema]
    coded = ParquetFile(pa.BufferReader(content), metadata=metadata, read_dictionary=paths)
    for number in range(metadata.num_row_groups):
        for place, path in enumerate(paths):
            chunk = metadata.row_group(number).column(place)
            if chunk.physical_type != "BYTE_ARRAY":
                continue
            if "DELTA_BYTE_ARRAY" in chunk.encodings:  # a value repeats the start of the last
                batches = plain.iter_batches(_ROWS_AT_ONCE, [number], [path], use_threads=False)
                yield from (batch.nbytes for batch in batches)
            elif chunk.has_dictionary_page:
                table = coded.read_row_group(number, [path], use_threads=False)
                yield sum(text_bytes(array) for column in table.columns for array in column.chunks)


def text_bytes(array: Any) -> int:
    """Give the length of an array's text, with each repeat written out."""
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = array.type
    if pa.types.is_dictionary(kind):
        if "string" not in str(kind.value_type) and "binary" not in str(kind.value_type):
            return 0
        lengths = _lengths(array.dictionary)
        return int(lengths[pc.drop_null(array.indices).to_numpy()].sum())
    if pa.types.is_struct(kind):
        return sum(map(text_bytes, array.flatten()))
    if pa.types.is_nested(kind) and hasattr(array, "values"):
        return text_bytes(array.values)
    return int(_lengths(array).sum()) if str(kind).endswith(("string", "binary", "_view")) else 0


def _lengths(texts: Any) -> Any:
    import pyarrow.compute as pc

    if str(texts.type).endswith("_view"):  # 16 bytes for each, which start with its length
        views = np.frombuffer(texts.buffers()[1] or b"", np.uint32)
        return views[4 * texts.offset :: 4][: len(texts)].astype(np.int64)
    return pc.binary_length(texts).fill_null(0).to_numpy().astype(np.int64)


def feather_size(content: bytes) -> Size:
    """Add up the sizes that each batch's header declares, which pyarrow has no call for.

    The headers are FlatBuffers, laid out as Arrow's File.fbs and Message.fbs say.
    """

    def number(form: str, at: int) -> int:
        return int(struct.unpack_from(f"<{form}", content, at)[0])

    def field(table: int, index: int) -> int:
        offsets = table - number("i", table)
        is_listed = 4 + 2 * index < number("H", offsets)
        return (
            table + offset if is_listed and (offset := number("H", offsets + 4 + 2 * index)) else 0
        )

    def followed(at: int) -> int:
        return at + number("I", at)

    def items(at: int, width: int) -> range:
        first = at and followed(at) + 4
        return range(first, at and first + width * number("I", first - 4), width)

    footer, size = followed(len(content) - 10 - number("i", len(content) - 10)), Size()
    for is_dictionary, blocks in ((True, field(footer, 2)), (False, field(footer, 3))):
        for block in items(blocks, 24):
            start = number("q", block)
            body = start + number("i", block + 8)
            batch = followed(field(followed(start + (8 if number("i", start) == -1 else 4)), 2))
            batch = followed(field(batch, 1)) if is_dictionary else batch
            n_bytes = 0
            for buffer in items(field(batch, 2), 16):
                length = number("q", buffer + 8)
                if length and field(batch, 3):  # compressed, so it starts with its true length
                    length = max(length, number("q", body + number("q", buffer)))
                n_bytes += length
            values = sum(number("q", node) for node in items(field(batch, 1), 16))
            rows = number("q", field(batch, 0)) if field(batch, 0) else 0
            size += Size(0, 0, n_bytes) if is_dictionary else Size(rows, values, n_bytes)
    return size


def parse_parquet(content: bytes, reading: Reading) -> RawTable:
    """Read one Parquet file."""
    with reading_as("Parquet", reading.file):
        frame = _frame(*_parquet_tables({reading.file: content}, reading.file))
    return frame_table(frame, reading)


def parse_parquet_parts(parts: Mapping[str, Member], reading: Reading) -> RawTable:
    """Read the files of a folder as one table. A subfolder such as year=2024 gives a column."""
    file = reading.file
    check_bytes(file, sum(part.size for part in parts.values()))
    contents = {part.file: joined(part.blocks(), part.file) for part in parts.values()}
    with reading_as("Parquet", file):
        import pyarrow as pa

        tables = list(map(_with_partitions, _parquet_tables(contents, file), parts))
        for name, table in zip(parts, tables, strict=True):
            if odd := sorted({*table.column_names} ^ {*tables[0].column_names}):
                cause = (
                    f"{name} and {next(iter(parts))} differ in their columns ({listing(odd, 4)})"
                )
                raise InputError(f"{file}: is not one table, since {cause}")
        frame = _frame(pa.concat_tables(tables, promote_options="permissive"))
    whole = frame_table(frame, reading)
    folders = (folder for name in parts for folder in PurePosixPath(name).parent.parts)
    partitions = {unquote(folder.partition("=")[0]) for folder in folders if "=" in folder}
    whole.declared = {name: kind for name, kind in whole.declared.items() if name not in partitions}
    if len(parts) > 1:
        whole.notes.insert(0, f"its {len(parts)} Parquet files are read as one table")
    return whole


def parse_feather(content: bytes, reading: Reading) -> RawTable:
    """Read either version of Feather. The first is never compressed."""
    file = reading.file
    with reading_as("Feather", file):
        import pyarrow as pa
        from pyarrow import feather

        if content.startswith(b"ARROW1"):
            feather_size(content).check(file)
        table = feather.read_table(pa.BufferReader(content), use_threads=False)
        texts = sum(text_bytes(chunk) for column in table.columns for chunk in column.chunks)
        Size(table.num_rows, table.num_rows * table.num_columns, texts).check(file)
        frame = _frame(table)
    return frame_table(frame, reading)


def _parquet_tables(contents: Mapping[str, bytes], where: str) -> list[Any]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    files, size = [], Size()
    for name, content in contents.items():
        with reading_as("Parquet", name):
            # Spark's times would overflow in nanoseconds, and 9999-12-31 become a day in 1816.
            files.append(ParquetFile(pa.BufferReader(content), coerce_int96_timestamp_unit="us"))
            size += parquet_size(files[-1].metadata)
    size.check(where)
    texts = 0
    for content in contents.values():
        for more in parquet_text_bytes(content):
            Size(size.rows, size.values, max(size.n_bytes, texts := texts + more)).check(where)
    return [file.read(use_threads=False) for file in files]


def _with_partitions(table: Any, name: str) -> Any:
    import pyarrow as pa

    for folder in PurePosixPath(name).parent.parts:
        key, equals, value = map(unquote, folder.partition("="))
        if equals and key not in table.column_names:
            cell = pa.scalar(None if value == _NO_PARTITION else value, pa.string())
            table = table.append_column(key, pa.repeat(cell, table.num_rows))
    return table


def _frame(table: Any) -> pd.DataFrame:
    """Convert a pyarrow table to pandas, keeping its categories and any named index as a column."""
    described = (table.schema.pandas_metadata or {}).get("columns", ())
    frame = table.to_pandas(use_threads=False)
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    # Parquet keeps only categories of text as such.
    categories = {entry["name"] for entry in described if entry["pandas_type"] == "categorical"}
    lost = [name for name in frame.columns if str(name) in categories]
    return frame.astype(dict.fromkeys(lost, "category")) if lost else frame
