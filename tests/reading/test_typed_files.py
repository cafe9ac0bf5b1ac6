"""Workbooks, Parquet, Feather, Stata and SPSS give what the same table gives as a CSV."""

import io
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from openpyxl import Workbook
from support import read_file, write

from elmbench.datasets.files import load
from elmbench.errors import InputError

N = 24
ROWS = np.arange(N)
FRAME = pd.DataFrame(
    {
        "day": pd.date_range("2024-01-01", periods=N),
        "dose": np.where(ROWS == 3, np.nan, 1.001 + ROWS / 8).round(3),
        "visits": ROWS % 4,
        "size": pd.Categorical(np.array(["small", "large"])[ROWS // 6 % 2]),
        "label": (ROWS % 3 == 0).astype(int),
    }
)
WRITERS = {
    "t.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "t.parquet": lambda frame, path: frame.to_parquet(path),
    "indexed.parquet": lambda frame, path: frame.set_index("day").to_parquet(path),
    "nullable.parquet": lambda frame, path: frame.convert_dtypes().to_parquet(path),
    "t.feather": lambda frame, path: frame.to_feather(path),
    "old.dta": lambda frame, path: frame.to_stata(path, write_index=False, version=114),
    "t.dta": lambda frame, path: frame.to_stata(path, write_index=False, version=118),
    "t.sav": lambda frame, path: pyreadstat.write_sav(frame, path),
}


def written(folder, name, frame=FRAME):
    WRITERS[name](frame, folder / name)
    return folder / name


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_data_of_the_csv(tmp_path, name):
    text = write(tmp_path / "t.csv", FRAME.to_csv(index=False))
    path = written(tmp_path, name)
    found = load(path)
    assert (found.checksum, found.data.columns) == (load(text).checksum, load(text).data.columns)
    assert load(text, test=path).checksum == load(text, test=text).checksum


@pytest.mark.parametrize("name", ["t.parquet", "t.dta", "t.sav"])
def test_a_fault_has_its_row_and_a_damaged_file_its_format(tmp_path, name):
    path = written(tmp_path, name, FRAME.assign(label=FRAME.label.where(ROWS != 4)))
    with pytest.raises(InputError, match=f"{name}:5: the class 'label' is missing"):
        load(path)
    with pytest.raises(InputError, match=r"not a readable (Parquet|Stata|SPSS) file"):
        read_file(tmp_path, path.read_bytes()[:150], name)


def test_a_missing_package_is_named(tmp_path):
    script = (
        "import sys; sys.modules.update(pyarrow=None, fastparquet=None, pyreadstat=None)\n"
        "from elmbench.__main__ import main; main()"
    )
    for name, package in (("t.parquet", "pyarrow"), ("t.sav", "pyreadstat")):
        command = [sys.executable, "-c", script, "data", "info", written(tmp_path, name)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert (done.returncode, f"pip install {package}" in done.stderr) == (2, True)


def test_text_that_starts_like_parquet_is_text(tmp_path):
    assert read_file(tmp_path, "PAR1,class\n1,a\n2,b\n").columns[0].name == "PAR1"


def sheet_of(book, name, rows, merged=()):
    sheet = book.create_sheet(name)
    for row in rows:
        sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    return sheet


def read_book(folder, book, **options):
    book.save(content := io.BytesIO())
    return read_file(folder, content.getvalue(), "t.xlsx", **options)


def test_each_merged_cell_has_its_value_but_titles_stay_titles(tmp_path):
    rows = [
        ["Survey"],
        ["site", "Readings", None, "class"],
        [None, "low", "high"],
        ["north", 1, 2, "a"],
        [None, 3, None, "b"],
        ["south", 4, None, None],
        [None, None, None, "a"],
    ]
    merged = ["A1:D1", "A2:A3", "B2:C2", "D2:D3", "A4:A5", "B5:C5", "D5:D6", "A6:A9", "B6:C7"]
    sheet_of(book := Workbook(), "Data", rows, merged)
    data = read_book(tmp_path, book, skip_rows=2)
    assert [column.name for column in data.columns] == ["site", "low", "high"]
    assert data.X.tolist() == [[0, 1, 2], [0, 3, 3], [1, 4, 4], [1, 4, 4]]
    assert data.y.tolist() == [0, 1, 1, 0]
    assert read_book(tmp_path, book).X.tolist() == data.X.tolist()


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_on_request(tmp_path, state):
    book = Workbook()
    for name, size in (("Old", 30), ("Data", 4)):
        sheet_of(book, name, [["x", "class"], *([n / 4, n % 2] for n in range(size))])
    book["Old"].sheet_state = state
    assert [len(read_book(tmp_path, book, sheet=name).y) for name in (None, "Old")] == [4, 30]


def with_formulas(folder, results, on_load=True):
    book = xlsxwriter.Workbook(folder / "t.xlsx")
    book.calc_on_load = on_load
    book.add_worksheet("Summary").write_formula("A1", "=SUM(Data!A:A)")
    sheet = book.add_worksheet("Data")
    sheet.write_row(0, 0, ["x", "twice", "class"])
    for n, result in enumerate(results, 1):
        sheet.write_row(n, 0, [n / 4, None, n % 2])
        sheet.write_formula(n, 1, f"=2*A{n + 1}", None, result)
    book.close()
    return folder / "t.xlsx"


def test_zeros_in_the_place_of_results_are_refused_but_true_zeros_are_read(tmp_path):
    with pytest.raises(InputError, match=r"t\.xlsx:2: cell B2 has a formula but no stored result"):
        load(with_formulas(tmp_path, [0, 0, 0]))
    assert load(with_formulas(tmp_path, [0, 1, 2])).data.X[:, 1].tolist() == [0, 1, 2]
    assert load(with_formulas(tmp_path, [0, 0], on_load=False)).data.X[:, 1].tolist() == [0, 0]


def test_a_carriage_return_in_a_cell_is_padding(tmp_path):
    frame = FRAME.assign(size=["north\r", "north", "south"] * 8)
    frame.to_excel(tmp_path / "t.xlsx", index=False, engine="xlsxwriter")
    assert load(tmp_path / "t.xlsx").data.columns[2].levels == ("north", "south")


def test_strict_open_xml_is_read(tmp_path):
    usual = written(tmp_path, "t.xlsx")
    with zipfile.ZipFile(usual) as old, zipfile.ZipFile(tmp_path / "strict.xlsx", "w") as new:
        for name in old.namelist():
            part = old.read(name)
            for kind in (b"spreadsheetml", b"officeDocument"):
                prefix = b"schemas.openxmlformats.org/%s/2006" % kind
                part = part.replace(prefix, b"purl.oclc.org/ooxml/%s" % kind)
            new.writestr(name, part)
    assert load(tmp_path / "strict.xlsx").checksum == load(usual).checksum


def test_a_sheet_with_a_filter_is_read(tmp_path):
    with pd.ExcelWriter(tmp_path / "filtered.xlsx", engine="xlsxwriter") as writer:
        FRAME.to_excel(writer, index=False)
        writer.sheets["Sheet1"].autofilter(0, 0, N, 4)
        writer.sheets["Sheet1"].filter_column(3, "x == sm*")
    assert load(tmp_path / "filtered.xlsx").checksum == load(written(tmp_path, "t.xlsx")).checksum
