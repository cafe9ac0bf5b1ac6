"""How soon a small file that unpacks to too much is refused, with 2 GB of memory and with all."""

import gzip
import io
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from itertools import repeat
from pathlib import Path

import numpy as np
import pyarrow as pa
from common import introduce, measured, show
from openpyxl import Workbook
from pyarrow import feather, parquet
from scipy.io import savemat
from scipy.sparse import csc_array

CAP = 2 * 2**30
MEGABYTE = 2**20


def texts(folder: Path) -> None:
    arff = b"@attribute a real\n@attribute b real\n@data\n"
    for name, start, row, megabytes in (
        ("tiny-rows.csv", b"a,b\n", b"1,2\n", 1000),
        ("blank-rows.csv", b"a,b\n", b"\n", 1000),
        ("empty-cells.csv", b"a,b\n", b"," * 99 + b"\n", 400),
        ("one-line.csv", b"", b"1,", 400),
        ("long-cells.csv", b"a,b\n", b"1," + b"x" * 1000 + b"\n", 2500),
        ("rows.arff", arff, b"1,2\n", 1000),
    ):
        block = gzip.compress(row * (MEGABYTE // len(row)))
        (folder / f"{name}.gz").write_bytes(gzip.compress(start) + block * megabytes)


def arrow_files(folder: Path) -> None:
    zeros = pa.chunked_array([np.zeros(10**6)] * 30)
    many = pa.table({f"x{n}": zeros for n in range(11)})
    parquet.write_table(many, folder / "many-values.parquet")
    feather.write_feather(many, folder / "many-values.feather", compression="zstd")
    text = pa.table({"text": pa.chunked_array([["x" * MEGABYTE] * 100] * 30)})
    parquet.write_table(text, folder / "repeated-text.parquet", compression="zstd")
    feather.write_feather(text, folder / "repeated-text.feather", compression="zstd")


def write_archive(path: Path, parts: dict[str, Iterable[bytes]]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, blocks in parts.items():
            with archive.open(name, "w", force_zip64=True) as part:
                part.writelines(blocks)


def archives(folder: Path) -> None:
    Workbook().save(content := io.BytesIO())
    with zipfile.ZipFile(content) as book:
        parts = {name: [book.read(name)] for name in book.namelist()}
    nested = [b"<worksheet>", *repeat(b"<a>" * MEGABYTE, 70)]
    write_archive(folder / "nested.xlsx", parts | {"xl/worksheets/sheet1.xml": nested})
    styles = [b"<styleSheet>", *repeat(b"<a/>" * MEGABYTE, 50)]
    write_archive(folder / "many-styles.xlsx", parts | {"xl/styles.xml": styles})
    for name, megabytes in (("long-description", 3000), ("many-items", 200)):
        header = io.BytesIO()
        facts = {"descr": "|u1", "fortran_order": False, "shape": (megabytes * MEGABYTE,)}
        np.lib.format.write_array_header_1_0(header, facts)
        np.save(array := io.BytesIO(), np.zeros(1))
        description = [header.getvalue(), *repeat(b"[0]," * (MEGABYTE // 4), megabytes)]
        members = {"array0.npy": [array.getvalue()], "description.npy": description}
        write_archive(folder / f"{name}.model", members)
    savemat(folder / "sparse.mat", {"X": csc_array((10**8, 15)), "y": [0, 1]}, do_compression=True)


def refusal(file: Path, cap: int | None) -> str:
    done = measured([sys.executable, "-m", "elmbench", "data", "info", file], cap=cap)
    is_refused = done.code == 2 and "limit" in done.errors
    return f"{done.seconds:.1f} s, {done.megabytes:.0f} MB" if is_refused else done.errors[-99:]


if __name__ == "__main__":
    introduce()
    with tempfile.TemporaryDirectory() as scratch:
        for write in (texts, arrow_files, archives):
            write(Path(scratch))
        files = sorted(Path(scratch).iterdir())
        rows = [[file.name, refusal(file, CAP), refusal(file, None)] for file in files]
        show("Time and peak memory of a refusal", ["File", "Capped at 2 GB", "Not capped"], rows)
