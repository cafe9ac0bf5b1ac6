"""A file past a limit, or too large for the memory, is refused before it is unpacked."""

import gzip
import io
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from openpyxl import Workbook
from pyarrow import feather, parquet
from support import read_file, write

from elmbench.datasets.files import load
from elmbench.errors import InputError
from elmbench.reading import limits
from elmbench.reading.formats.arrow import feather_size, parquet_size

MODEL = Path(__file__).parents[1] / "stored" / "format5" / "models" / "auto-welm.model"
MEGABYTE = 2**20


def repeated(start, row, megabytes):
    return gzip.compress(start) + gzip.compress(row * (MEGABYTE // len(row))) * megabytes


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(limits, "room_to_grow", lambda: 100 * MEGABYTE)


@pytest.mark.parametrize(
    ("row", "megabytes", "cause"),
    [
        (b"1,2\n", 170, "lines or more exceed the limit of 40,000,000"),
        (b"\n", 50, "lines or more exceed the limit of 40,000,000"),
        (b"1,", 1, "columns or more exceed the limit of 100,000"),
        (b"1,", 50, ":2: the line is larger than the limit of 32 MB"),
    ],
)
def test_text_beyond_the_limits_is_refused(tmp_path, monkeypatch, row, megabytes, cause):
    monkeypatch.setattr(limits, "room_to_grow", lambda: np.inf)
    with pytest.raises(InputError, match=cause):
        read_file(tmp_path, repeated(b"a,b\n", row, megabytes), "t.csv.gz")


def test_the_fields_usual_tables_are_within_the_limits(monkeypatch):
    monkeypatch.setattr(limits, "room_to_grow", lambda: 8 * 2**30)
    for shape in ((6_000_000, 11), (600_000, 400), (750_000, 400)):
        limits.check_size("t", *shape)
    with pytest.raises(InputError, match="300,000,400 values or more exceed"):
        limits.check_size("t", 750_001, 400)


@pytest.mark.usefixtures("little_memory")
@pytest.mark.parametrize("start", [b"a,b\n", b"@attribute a real\n@attribute b real\n@data\n"])
def test_text_that_will_not_fit_in_memory_is_refused(tmp_path, start):
    with pytest.raises(InputError, match="more memory than the limit of 100 MB that is free"):
        read_file(tmp_path, repeated(start, b"1,2\n", 5), "t.txt.gz")


LONG_TEXT = pa.DictionaryArray.from_arrays(np.zeros(3000, np.int32), ["x" * MEGABYTE])
ZEROS = pa.chunked_array([np.zeros(10**5)] * 20)
WRITERS = {
    "repeated text": lambda to: parquet.write_table(
        pa.table({"a": LONG_TEXT}), to, store_schema=False
    ),
    "text in lists": lambda to: parquet.write_table(
        pa.table({"a": pa.ListArray.from_arrays([0, 3000], LONG_TEXT)}), to, store_schema=False
    ),
    "shared starts": lambda to: parquet.write_table(
        pa.table({"a": pa.chunked_array([["x" * 2**14] * 100] * 100)}),
        to,
        use_dictionary=False,
        column_encoding="DELTA_BYTE_ARRAY",
    ),
    "many numbers": lambda to: parquet.write_table(pa.table(dict.fromkeys("abc", ZEROS)), to),
    "feather of numbers": lambda to: feather.write_feather(
        pa.table(dict.fromkeys("abc", ZEROS)), to
    ),
    "feather of text": lambda to: feather.write_feather(
        pa.table({"a": pa.chunked_array([["x" * MEGABYTE]] * 100)}), to, compression="zstd"
    ),
}


@pytest.mark.usefixtures("little_memory")
@pytest.mark.parametrize("name", WRITERS)
def test_parquet_and_feather_are_measured_before_they_are_unpacked(tmp_path, monkeypatch, name):
    WRITERS[name](str(tmp_path / "t"))
    monkeypatch.delattr(parquet.ParquetFile, "read")
    monkeypatch.delattr(feather, "read_table")
    with pytest.raises(InputError, match="than the limit of"):
        load(tmp_path / "t")


@pytest.mark.parametrize("compression", ["uncompressed", "lz4", "zstd"])
@pytest.mark.parametrize("writer", ["pyarrow", "polars"])
def test_the_measure_is_what_pyarrow_then_finds(tmp_path, writer, compression):
    rows, path = np.arange(5000), tmp_path / "t"
    table = pa.table({"a": rows / 7, "b": [f"a longer word {n}" for n in rows], "label": rows % 2})
    table = table.append_column("c", pa.array(["x", "y"] * 2500).dictionary_encode())
    if writer == "polars":
        pl.from_arrow(table).write_ipc(path, compression=compression)
    else:
        feather.write_feather(table, path, compression=compression, chunksize=1500)
    size = feather_size(path.read_bytes())
    feather.write_feather(feather.read_table(path), tmp_path / "plain", compression="uncompressed")
    unpacked = (tmp_path / "plain").stat().st_size
    assert (size.rows, size.values) == (5000, 20_000)
    assert size.n_bytes == pytest.approx(unpacked, rel=0.05)
    assert load(path).data.X[:, 0].tolist() == (rows / 7).tolist()
    parquet.write_table(table, path)
    assert parquet_size(parquet.read_metadata(path)).values == 20_000


def with_part(source, name, content):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(new := io.BytesIO(), "w", 8) as archive:
        for own in old.namelist():
            archive.writestr(own, content if own == name else old.read(own))
    return new.getvalue()


@pytest.mark.parametrize("part", ["xl/worksheets/sheet1.xml", "xl/workbook.xml", "xl/styles.xml"])
def test_a_deeply_nested_workbook_is_refused_in_little_memory(tmp_path, part):
    Workbook().save(book := io.BytesIO())
    path = write(tmp_path / "t.xlsx", with_part(book, part, b"<a>" * 5_000_000))
    tracemalloc.start()
    with pytest.raises(InputError, match=f"{part} is nested beyond the limit"):
        load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * MEGABYTE


@pytest.mark.parametrize(("item", "count"), [(b"[", 2_000_000), (b"0,", 6_000_000), (b" ", 2**28)])
def test_a_model_with_a_huge_description_is_refused(elmbench, tmp_path, item, count):
    np.save(array := io.BytesIO(), np.frombuffer(item * count, np.uint8))
    write(tmp_path / "m", with_part(MODEL, "description.npy", array.getvalue()))
    assert "the limit of" in elmbench("data", "info", "m").refusal()


def test_a_truncated_model_is_not_called_a_workbook(elmbench, tmp_path):
    write(tmp_path / "m", MODEL.read_bytes()[:5000])
    refusal = elmbench("data", "info", "m").refusal()
    assert ("truncated" in refusal, "model" in refusal, "workbook" in refusal) == (
        True,
        True,
        False,
    )
