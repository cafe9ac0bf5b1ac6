"""Other programs' ways of writing a table, and the options that overrule each guess."""

import bz2
import io
import json
import lzma
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from openpyxl.styles import Font
from scipy.io import savemat
from scipy.sparse import csc_array
from sklearn.datasets import dump_svmlight_file
from support import blobs, plan_of, read_file, write

from elmbench.datasets.catalogue import Catalogue
from elmbench.datasets.files import load
from elmbench.datasets.keel_sets import OTHER_SETS
from elmbench.errors import InputError
from elmbench.reading import limits
from elmbench.reading.options import ReadOptions

X, Y = blobs((16, 8), inputs=2)
X = X.round(2)
FRAME = pd.DataFrame(X, columns=["load", "heat"]).assign(state=np.array(["ok", "fault"])[Y])
CSV = FRAME.to_csv(index=False)
ROWS = CSV.partition("\n")[2]
ARFF = (
    "@relation r\n@attribute load real\n@attribute heat real\n@attribute state {ok,fault}\n@data\n"
)


def assert_whole(data, labels=FRAME.state):
    np.testing.assert_array_equal(data.X, X)
    assert [data.classes[k] for k in data.y] == list(labels)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (FRAME.to_csv(index=False, quotechar="'", quoting=1), {}),
        (FRAME.to_csv(sep=" ", index_label=False, quoting=2), {}),
        (FRAME.rename(index=lambda n: f"pump{n}").to_csv(sep="\t", index_label=False), {}),
        (FRAME.rename(index=lambda n: n + 1).to_csv(index_label=False), {}),
        (FRAME.to_csv(header=False), {}),
        (
            FRAME.assign(a="x", b="y")
            .set_axis([*FRAME, "part", "part"], axis=1)
            .to_csv(index=False),
            {"ignore": ("part",)},
        ),
        (CSV.replace("heat", "load"), {}),
        (FRAME[["state", "load", "heat"]].to_csv(index=False, header=False), {"target": "1"}),
        (CSV.replace(",", ":"), {"separator": ":"}),
        (CSV.replace(",", "\t"), {"separator": "tab"}),
        (CSV.replace(",", "§"), {"separator": "§"}),
        ("made,by,me\n\n" + CSV, {"skip_rows": 2}),
        (CSV + "\nsum,of,all\r\n\n", {"skip_footer": 1}),
        (CSV + "\r\nsum,of,all\r\nend", {"skip_footer": 3}),
        ("5,7,ok\n" + ROWS, {"header": True}),
        (CSV.replace("load", "нагрузка").encode("cp1251"), {"encoding": "cp1251"}),
        (CSV.replace("load", "负载").encode("gb18030"), {"encoding": "gb18030"}),
        (CSV.encode("utf-16-be"), {}),
        (CSV.encode("utf-32"), {}),
        (bz2.compress(CSV.encode(), 1), {}),
        (lzma.compress(CSV.encode()), {}),
        (ARFF + ROWS.replace(",", " "), {}),
        (ARFF.replace("ok,", "ok ") + ROWS.replace(",ok", " 'ok'"), {}),
        (ARFF + ROWS.replace("ok", "ok, {1}"), {}),
        (
            ARFF.replace("@attribute load", "@attribute d date 'yyyy-MM-dd'\n@attribute load")
            + "".join(f"2020-01-01,{row}\n" for row in ROWS.split()),
            {},
        ),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
def test_dialects_give_the_clean_table(tmp_path, content, options):
    assert_whole(read_file(tmp_path, content, **options))


def test_a_file_that_was_unpacked_but_not_renamed(tmp_path):
    assert_whole(read_file(tmp_path, CSV, "t.csv.gz"))


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (CSV.replace("ok", "décédé").encode("cp1252"), "--encoding"),
        (CSV.replace(",", "|"), "--separator"),
        (CSV.replace("ok", "'ok'"), "--quote"),
        (ROWS, "--header"),
        ("2019,2020,state\n" + ROWS, "--no-header"),
        ("Survey\n" + CSV, "--skip-rows"),
        (CSV.replace(",", ";").replace(".", ","), "--decimal"),
        ("a\tclass\n1.032\tx\n5.517\ty\n", "may be a fraction or thousands"),
        (ARFF + ROWS, "--target"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_each_guess_is_noted_with_its_option(tmp_path, content, note):
    assert note in " ".join(read_file(tmp_path, content).notes)


@pytest.mark.parametrize(
    "labels", [("décédé", "guéri"), ("ÉTÉ", "ÄÖÜ"), ("да", "нет"), ("是", "😀")]
)
def test_utf_8_is_utf_8_however_it_looks(tmp_path, labels):
    data = read_file(tmp_path, CSV.replace("ok", labels[0]).replace("fault", labels[1]))
    assert set(data.classes) == set(labels)


@pytest.mark.parametrize("label", ["\u2212ok", "ok\u2122", "5 \u20ac", "\u2713"])
def test_one_odd_sign_does_not_hide_utf_8(tmp_path, label):
    assert label in read_file(tmp_path, CSV + f"1,2,{label}\n").classes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV + ",,\n4.1,1.2,\n", "--skip-footer 1"),
        (CSV + "Source: us\nPage 1\n", "--skip-footer 2"),
        (
            CSV.replace("ok", "異常なし").replace("fault", "停止中、").encode("shift_jis"),
            "--encoding",
        ),
        (CSV.replace(",", ":"), "--separator"),
        (ARFF + ROWS.replace("ok", "ok,{2}"), "t.csv:6: instance weights"),
        (ARFF + "1,,2,ok\n" + ROWS, "4 values, but 3 attributes"),
        ("1 2:1 1:3\n0 1:2\n", "not valid LIBSVM"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_refusal_names_its_remedy(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_file(tmp_path, content)


@pytest.mark.parametrize("first", ["1.5,,,,,ok", ",,,,,ok", "<LOD,1,1,1,1,ok"])
def test_a_first_row_with_gaps_is_data(tmp_path, first):
    rows = [f"{n / 8},1,2,3,4,{'ok' if n % 2 else 'bad'}" for n in range(1, 9)]
    content = "\n".join([first, *rows, "<LOD,1,1,1,1,bad"])
    assert len(read_file(tmp_path, content, missing=("<LOD",)).y) == 10


def test_the_options_are_config_keys_and_flags(elmbench, tmp_path):
    content = "x\n" + ROWS.replace(",", ":") + "-1:5:ök\nend"
    write(tmp_path / "t.txt", content.encode("cp850"))
    keys = (
        "encoding: cp850, separator: ':', header: false, skip_rows: 1, skip_footer: 1, missing: -1"
    )
    data = (
        plan_of(tmp_path, f"datasets: [{{path: t.txt, {keys}}}]\nmethods: [elm]").benchmarks[0].data
    )
    flags = "--encoding cp850 --separator : --no-header --skip-rows 1 --skip-footer 1 --missing -1"
    facts = json.loads(elmbench("data", "info", "t.txt", "--json", *flags.split()).out)
    assert (facts["classes"], facts["columns"][0]["missing"]) == (
        {"fault": 8, "ok": 16, "ök": 1},
        1,
    )
    assert (data.counts(), np.isnan(data.X).sum()) == ([8, 16, 1], 1)
    assert "unknown encoding" in elmbench("data", "info", "t.txt", "--encoding", "rot13").refusal()
    assert "one character" in elmbench("data", "info", "t.txt", "--separator", "::").refusal()


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm_whatever_its_suffix_and_with_a_narrower_test_file(tmp_path, zero_based):
    for name, rows in (("train.txt", X), ("test", X * [0, 1]), ("narrow", X * [1, 0])):
        dump_svmlight_file(
            rows, 2 * Y - 1, str(tmp_path / name), zero_based=zero_based, comment="c"
        )
    assert_whole(load(tmp_path / "train.txt").data, map(str, 2 * Y - 1))
    for name, kept in (("test", [0, 1]), ("narrow", [1, 0])):
        np.testing.assert_array_equal(
            load(tmp_path / "train.txt", test=tmp_path / name).data.X[24:], X * kept
        )


@pytest.mark.parametrize(
    ("arrays", "target", "first"),
    [
        ({"pumps": np.column_stack([Y, X])}, "1", 0),
        ({"data": np.column_stack([X, Y])}, None, 0),
        ({"X": X, "Y": np.eye(2)[Y]}, None, 1),
        ({"X": X.T, "Y": 2 * np.eye(2)[Y].T - 1}, None, 1),
        ({"X": csc_array(X), "y": Y}, None, 0),
    ],
)
def test_matlabs_ways_to_keep_labels(tmp_path, arrays, target, first):
    savemat(tmp_path / "t.mat", arrays)
    assert_whole(load(tmp_path / "t.mat", ReadOptions(target)).data, map(str, Y + first))


def test_a_workbook_with_a_glossary_dates_and_far_formatting(tmp_path):
    book = Workbook()
    for row in [("load", "in kN"), ("heat", "in K"), ("state", "the outcome")]:
        book.active.append(row)
    sheet = book.create_sheet("Readings")
    for row in [("day", *FRAME), *((pd.Timestamp(2024, 1, 1), *r) for r in FRAME.to_numpy())]:
        sheet.append(row)
    sheet["XFD900"].font = Font(bold=True)
    book.save(content := io.BytesIO())
    data = read_file(tmp_path, content.getvalue(), "t.xlsx")
    assert_whole(data)
    assert (data.dates, "'Readings'" in data.notes[0]) == (("day",), True)


def test_sparse_files_are_measured_before_they_are_made_dense(tmp_path):
    savemat(tmp_path / "t.mat", {"X": csc_array((10**9, 1000)), "y": [0, 1]}, do_compression=True)
    with pytest.raises(InputError, match="over the limit of 4 GB"):
        load(tmp_path / "t.mat")
    with pytest.raises(InputError, match=f"limit of {limits.MAX_COLUMNS:,}"):
        read_file(tmp_path, "1 2000000000:1\n0 1:1\n")


ODD_CELLS = [
    "",
    "NA",
    "-",
    "inf",
    "1e200",
    "True",
    " 2 ",
    '"1,5"',
    '"a\nb"',
    "1,2",
    "x",
    "0x1F",
    "1_0",
    "0.1234567890123456789",
]
ODD_LINES = ["", ",,,", "a,n,k,class", "1,2", "\r"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    st.dictionaries(
        st.tuples(st.integers(0, 29), st.integers(0, 3)), st.sampled_from(ODD_CELLS), max_size=2
    ),
    st.dictionaries(st.integers(0, 29), st.sampled_from(ODD_LINES), max_size=1),
    st.sampled_from(["a,n,k,class\n", "Title\n\na,n,k,class\n"]),
    st.sampled_from([{}, {"nominal": ("2",)}, {"missing": ("inf", "x", "3")}]),
)
def test_an_odd_row_is_read_the_same_near_the_top_and_far_down(
    tmp_path, cells, lines, top, options
):
    rows = [[f"{n / 7:.17g}", str(n % 5), "uv"[n % 2], str(n % 3)] for n in range(330)]
    for (row, column), cell in cells.items():
        rows[row][column] = cell
    text = [lines.get(n, ",".join(row)) + "\r\n" for n, row in enumerate(rows)]

    def outcome(before):
        arranged = [*text[30 : 30 + before], *text[:30], *text[30 + before :]]
        try:
            data = read_file(tmp_path, top + "".join(arranged), **options)
        except InputError as error:
            line, cause = re.search(r"csv:(\d+): (.*)", str(error)).groups()
            return int(line) - before, cause
        return sorted(map(bytes, np.column_stack([data.X, data.y]))), data.columns, data.classes

    assert outcome(5) == outcome(290)


@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}, {"quoting": 1}])
def test_every_digit_of_a_long_file_counts(tmp_path, dialect):
    rows = np.random.default_rng(0).normal(size=(20_000, 3))
    rows[-5, 1] = np.nan
    frame = pd.DataFrame(rows).add_prefix("x").assign(label=np.arange(len(rows)) % 2)
    np.testing.assert_array_equal(read_file(tmp_path, frame.to_csv(**dialect)).X, rows)


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ('"1,2",ok', "t.csv:404: 2 values, but line 1 has 3"),
        ("1,2,ok,3", "t.csv:404: 4 values, but line 1 has 3"),
        ("1,2o,ok", "t.csv:404: column 'heat': '2o' is not a number"),
        ('1,2,"o', "t.csv:404: a quote is not closed"),
    ],
)
def test_a_fault_far_down_has_its_line_after_blank_and_broken_lines(tmp_path, last, message):
    content = 'load,heat,state\n\n1,2,"two\nlines"\n' + "1,2,ok\n" * 399 + last
    with pytest.raises(InputError, match=message):
        read_file(tmp_path, content)


def test_a_proof_of_thousands_far_down_counts(tmp_path):
    content = "n;m;class\n" + "7;1;a\n8;2;b\n" * 200 + "1.200;3;a\n"
    with pytest.raises(InputError, match=r"t\.csv:402: .* a fraction or thousands"):
        read_file(tmp_path, content)
    assert read_file(tmp_path, content + "9;0,5;b").X[-2:].tolist() == [[1200, 3], [9, 0.5]]


def test_labels_and_ids_that_look_like_numbers_keep_their_spelling(tmp_path):
    rows = (f"{n / 8},0{n % 2},{10**19 + n // 2}\n" for n in range(60))
    data = read_file(tmp_path, "x,state,patient_id\n" + "".join(rows))
    assert (data.classes, len(set(data.grouping.keys))) == (("00", "01"), 30)


@pytest.mark.parametrize("units", ["kN,°C,", "[kN],-,-", "1,m/s,text", "kN,K", "-,-,"])
def test_a_row_of_units_is_named_with_a_remedy_that_works(tmp_path, units):
    content = "Survey\n" + CSV.replace("\n", f"\n{units}\n", 1)
    with pytest.raises(InputError, match=r"t\.csv:3: .* row of units.*--skip-rows 3.*--no-header"):
        read_file(tmp_path, content)
    assert_whole(read_file(tmp_path, content, skip_rows=3, header=False))


def test_the_other_packaged_tables_have_their_published_sizes(tmp_path):
    sizes = {
        "abalone": (4177, 8, 28), "ada": (4147, 48, 2), "cm1": (498, 21, 2), "ecoli": (336, 7, 8),
        "fertility": (100, 9, 2), "german": (1000, 24, 2), "glass": (214, 9, 6),
        "hepatitis": (155, 19, 2), "hiva": (3845, 1617, 2), "hypothyroid": (3163, 25, 2),
        "kc1": (2109, 21, 2), "pc1": (1109, 21, 2), "satimage": (6435, 36, 6),
        "spectf": (267, 44, 2), "sylva": (13086, 216, 2), "vehicle": (846, 18, 4),
        "yeast": (1484, 8, 10),
    }  # fmt: skip
    found = {name: Catalogue(tmp_path, official=False).load(name).data for name in OTHER_SETS}
    assert {name: (*data.X.shape, len(data.classes)) for name, data in found.items()} == sizes
    assert found["hypothyroid"].counts() == [151, 3012]


def test_tabular_files_have_names_and_a_configs_own_folder_wins(tmp_path):
    for name in ("data/tabular/pumps.csv", "data/tabular/pima.csv", "yeast/own.csv"):
        write(tmp_path / name, CSV)
    text = "datasets: [pumps, tabular/pima, pima, yeast, kc1]\nmethods: [elm]"
    benchmarks = plan_of(tmp_path, text, tmp_path / "data").benchmarks
    assert [len(benchmark.data.y) for benchmark in benchmarks] == [24, 24, 768, 24, 2109]


def test_prose_with_commas_may_run_over_lines_but_rows_may_not(tmp_path):
    prose = '1,"Dear all,\nred, green, blue, and grey\nare late",ok\n'
    rows = "".join(f"{n},note {n % 3},{['ok', 'fault'][n % 2]}\n" for n in range(8))
    assert len(read_file(tmp_path, f"x,text,state\n{prose}{rows}").y) == 9
    stray = rows.replace("note 1", '"note 1', 1).replace("4,note 1", '4,note 1"')
    for text in (stray, stray.replace(",", ", ")):
        with pytest.raises(InputError, match=r"t\.csv:3: a quote is not closed"):
            read_file(tmp_path, f"x,text,state\n{text}", separator=",")
