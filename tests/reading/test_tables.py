"""CSV and workbooks as people save them."""

import csv
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from support import read_file as read
from support import write

from elmbench.datasets.files import load
from elmbench.errors import InputError
from elmbench.reading.sources import read_bytes

CLEAN = (
    "größe,n,colour,state\n1.5,1200,red,good\n-0.25,7,blue,bad\n3.125,,red,good\n4,9,blue,good\n"
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
X = [[1.5, 1200, 1], [-0.25, 7, 0], [3.125, np.nan, 1], [4, 9, 0]]


def assert_clean(data):
    np.testing.assert_array_equal(data.X, X)
    assert [data.classes[k] for k in data.y] == ["good", "bad", "good", "good"]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        EUROPEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace(",,", ",N/A,"),
        CLEAN.replace("1200", '"1,200"').replace("-0", "−0"),
        CLEAN.replace("1.5", '"1,5"').replace("-0.25", '"-0,25"').replace("3.125", '"3,125"'),
        EUROPEAN.replace("1200", "1.200"),
        EUROPEAN.replace("1200", "1\u00a0200"),
        "sep=;\n" + EUROPEAN,
        "Survey, spring 2020\n\n" + CLEAN,
        "Survey;;;\nExported;2020-01-01;;\n" + EUROPEAN,
        CLEAN.replace("3.125", "größe,n,colour,state\n3.125"),
        "".join(f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_forms_of_one_table(tmp_path, content):
    data = read(tmp_path, content)
    assert_clean(data)
    assert [column.name for column in data.columns] == ["größe", "n", "colour"]


def test_a_file_without_a_header_keeps_its_first_row(tmp_path):
    data = read(tmp_path, CLEAN.partition("\n")[2])
    assert_clean(data)
    assert "the first row is data" in data.notes[0]


@pytest.mark.parametrize("header", ["2019,2020,state", "0,1,2"])
def test_numbers_can_be_names(tmp_path, header):
    assert len(read(tmp_path, f"{header}\n5,6,1\n7,8,0\n9,9,1\n").y) == 3


def test_the_class_is_found_by_name_or_option(tmp_path):
    assert read(tmp_path, CLEAN.replace("colour", "Class")).classes == ("blue", "red")
    assert len(read(tmp_path, CLEAN, ignore=("gro\u0308ße",)).columns) == 2
    data = read(tmp_path, CLEAN, target="COLOUR", ignore=("größe",), nominal=("n",))
    assert [(c.name, c.levels) for c in data.columns] == [
        ("n", ("7", "9", "1200")),
        ("state", ("bad", "good")),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("3.125", "3.l25"), "t.csv:4: column 'größe': '3.l25' is not a number"),
        (CLEAN.replace("1.5", "1.5 kg"), "t.csv:2: column 'größe': '1.5 kg' is not a number"),
        (CLEAN.replace("1.5", "1_5"), "t.csv:2: column 'größe'"),
        (CLEAN.replace("3.125", "#DIV/0!"), "t.csv:4: column 'größe'"),
        (EUROPEAN.replace("\n4;", "\n4.5;"), "t.csv:5: column 'größe': '4.5' is not a number with"),
        ("a;b\n1.234;x\n2.500;y\n", "t.csv:2: column 'a': '1.234' may be a fraction or thousands"),
        (CLEAN.replace("-0.25", "-0,25"), "t.csv:3: 5 values, but line 1 has 4 columns"),
        (CLEAN.replace("7,blue,", ""), "t.csv:3: 2 values, but line 1 has 4 columns"),
        (CLEAN.replace("bad", '"bad'), "t.csv:3: a quote is not closed"),
        (CLEAN + "8.375,1216,,\n", "t.csv:6: the class 'state' is missing"),
        (
            CLEAN + "1,1,red,Good\n",
            "t.csv:6: column 'state': 'Good' and 'good' differ only in case",
        ),
        (CLEAN + "1,1,red,good.\n", "t.csv:6: column 'state': 'good.' and 'good' differ only"),
        (CLEAN.replace("colour,state", "label,class"), "the class could be 'label' or 'class'"),
        ("a,b\n" + "".join(f"{n % 3},{n / 7:.2f}\n" for n in range(30)), "'b' looks continuous"),
        ("a,b\n" + "".join(f"row{n},{n % 2}\n" for n in range(30)), "'a' looks like an identifier"),
        ("a,b\n", "has no data rows"),
        ("\n\n", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary data"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old or encrypted Excel"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "truncated or corrupt"),
    ],
)
def test_doubt_is_an_error_with_its_place(tmp_path, content, message):
    with pytest.raises(InputError) as error:
        read(tmp_path, content)
    assert message in str(error.value)


def test_the_decimal_option_settles_an_ambiguous_file(tmp_path):
    values = [read(tmp_path, "a;b\n1.234;x\n2.500;y\n", decimal=mark).X[0, 0] for mark in ".,"]
    assert values == [1.234, 1234]


def test_a_numeric_identifier_is_pointed_out(tmp_path):
    rows = "".join(f"{100 + 7 * n},{n % 5},{n % 2}\n" for n in range(30))
    (note,) = read(tmp_path, "patient_id,dose,class\n" + rows).notes
    assert "'patient_id' looks like an identifier" in note


def test_a_test_file_is_read_by_the_training_files_names_and_types(tmp_path):
    test = write(tmp_path / "test.csv", "state,colour,n,größe\nugly,green,1,2\ngood,red,3,4\n")
    loaded = load(write(tmp_path / "train.csv", CLEAN), test=test)
    data, (split,) = loaded.data, loaded.splits
    assert data.X[split.test].tolist() == [[2, 1, 2], [4, 3, 1]]
    assert [data.classes[k] for k in data.y[split.test]] == ["ugly", "good"]


def test_limits(tmp_path):
    with pytest.raises(InputError, match="larger than the limit"):
        read_bytes(write(tmp_path / "big.gz", gzip.compress(bytes(2**21))), 2**20)
    with pytest.raises(InputError, match="columns or more exceed the limit of 100,000"):
        read(tmp_path, ("1," * 100_000 + "a\n") * 2)


def workbook(**sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


SHEET = [
    ["Survey"],
    [],
    [None, "größe", "n", "colour", "state"],
    [None, 1.5, 1200, "red", "good"],
    [None, -0.25, "7", "blue", "bad"],
    [None, 3.125, None, "red ", "good"],
    [None, 4, 9, "blue", "good"],
]


def test_workbook(tmp_path):
    content = workbook(
        cover=[["Exported today"]], first=SHEET, second=[["a", "b"], [1.234, "x"], [2, "y"]]
    )
    data = read(tmp_path, content, "t.xlsx")
    assert_clean(data)
    assert "read the sheet 'first'" in data.notes[0]
    assert read(tmp_path, content, "t.xlsx", sheet="second").X.tolist() == [[1.234], [2]]
    with pytest.raises(InputError, match="did you mean 'second'"):
        read(tmp_path, content, "t.xlsx", sheet="secnd")
    with pytest.raises(InputError, match=r"t\.xlsx:8: cell B8 has a formula but no stored result"):
        read(tmp_path, workbook(first=[*SHEET, [None, "=1+1", 2, "red", "bad"]]), "t.xlsx")
    with pytest.raises(InputError, match=r"not a readable \.xlsx"):
        read(tmp_path, content[:-40], "t.xlsx")


def test_an_archive_with_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", CLEAN)
        archive.writestr("__MACOSX/._t.csv", "junk")
    assert_clean(load(tmp_path / "t.zip").data)


@pytest.mark.parametrize("name", ["colon.csv.gz", "heart.csv", "diabetes.csv"])
def test_real_files_agree_with_pandas(real_data, name):
    path = real_data("genes") / name
    data, frame = load(path).data, pd.read_csv(path)
    np.testing.assert_allclose(data.X, frame.iloc[:, :-1], rtol=1e-14)
    assert [data.classes[k] for k in data.y] == frame["class"].tolist()


values = st.floats(-1e12, 1e12) | st.integers(-999, 999).map(float) | st.just(np.nan)
words = st.text("abcé ,;'\"%{\\", max_size=5).map(lambda middle: f"w{middle}x".replace("  ", " "))
tables = st.lists(st.tuples(values, words), min_size=1, max_size=8)
fresh_file_each_time = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def assert_round_trip(data, rows):
    np.testing.assert_array_equal(data.X[:, 0], [value for value, _ in rows])
    assert [data.classes[k] for k in data.y] == [word for _, word in rows]


def with_anchor(rows):
    """A row that settles the decimal mark, and gives a second class."""
    return [*rows, (0.5, "other")]


@fresh_file_each_time
@given(
    tables.map(with_anchor),
    st.sampled_from(",;\t"),
    st.booleans(),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_csv_round_trip(tmp_path, rows, separator, decimal_comma, encoding):
    text = io.StringIO()
    cells = [(repr(v).replace(".", "," if decimal_comma else "."), word) for v, word in rows]
    csv.writer(text, delimiter=separator).writerows([("value", "class"), *cells])
    assert_round_trip(read(tmp_path, text.getvalue().encode(encoding)), rows)


@fresh_file_each_time
@given(tables.map(with_anchor))
def test_arff_round_trip(tmp_path, rows):
    def quoted(word):
        return "'" + word.replace("\\", "\\\\").replace("'", "\\'") + "'"

    header = (
        f"@attribute v numeric\n@attribute c {{{','.join({quoted(w) for _, w in rows})}}}\n@data\n"
    )
    body = "\n".join(f"{'?' if np.isnan(v) else repr(v)},{quoted(word)}" for v, word in rows)
    assert_round_trip(read(tmp_path, header + body, "t.arff"), rows)


@settings(fresh_file_each_time, max_examples=20)
@given(tables.map(with_anchor))
def test_workbook_round_trip(tmp_path, rows):
    rows = [(float(f"{value:.15g}"), word) for value, word in rows]  # all that Excel keeps
    sheet = [["value", "class"], *([None if np.isnan(v) else v, word] for v, word in rows)]
    assert_round_trip(read(tmp_path, workbook(data=sheet), "t.xlsx"), rows)


@settings(fresh_file_each_time, max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [
                *",;\t\n\n\r\"'%{}? .1a",
                "@attribute a real\n",
                "@attribute c {a,1}\n",
                "@data\n",
                "@output ",
            ]
        ),
        max_size=25,
    )
)
def test_any_text_gives_data_or_a_clear_error(tmp_path, pieces):
    try:
        outcome = len(read(tmp_path, "".join(pieces)).classes) > 1
    except InputError as error:
        outcome = "t.csv" in str(error)
    assert outcome
