"""Reads Parquet and Feather through pyarrow, once it is known that they will fit."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

import pandas as pd

from elmbench.errors import InputError, listing
from elmbench.reading.formats.arrow_sizes import (
    Size,
    feather_size,
    parquet_size,
    parquet_text_bytes,
    text_bytes,
)
from elmbench.reading.formats.frames import frame_table, reading_as
from elmbench.reading.limits import check_bytes
from elmbench.reading.sources import Member, joined
from elmbench.reading.table import RawTable, Reading

_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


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
    whole.declared = {name: own for name, own in whole.declared.items() if name not in partitions}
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
    """Convert it with its categories, and with an index that has a name as a column."""
    described = (table.schema.pandas_metadata or {}).get("columns", ())
    frame = table.to_pandas(use_threads=False)
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    # Parquet keeps only categories of text as such.
    categories = {own["name"] for own in described if own["pandas_type"] == "categorical"}
    lost = [name for name in frame.columns if str(name) in categories]
    return frame.astype(dict.fromkeys(lost, "category")) if lost else frame
