"""What a file or a DataFrame declares is believed, and only undeclared text is guessed at."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import feather, parquet
from support import read_file, write

from elmbench.datasets.files import load
from elmbench.errors import InputError
from elmbench.reading.options import ReadOptions

N = 60
ROWS = np.arange(N)
ZIPS = np.array(["02116", "00501", "10001", "94110"])[ROWS % 4]
STAYS = pd.to_timedelta(3600 * ROWS**2 + 7, "s")
SAVERS = {
    "parquet": lambda frame, path: frame.to_parquet(path),
    "feather": lambda frame, path: frame.to_feather(path),
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}


def saved(folder, values, kind="parquet", name="t"):
    frame = pd.DataFrame({"own": values, "x": np.sin(ROWS).round(3), "label": (ROWS % 5 == 0) * 1})
    SAVERS[kind](frame, path := folder / f"{name}.{kind}")
    return path


def first_input(path, test=None, **options):
    benchmark = load(path, ReadOptions(**options), test)
    return benchmark.data.columns[0], benchmark.data.X[-N:, 0]


@pytest.mark.parametrize("kind", ["parquet", "feather", "csv"])
@pytest.mark.parametrize("stays", [STAYS, pd.Series(STAYS.to_pytimedelta(), dtype=object)])
def test_a_duration_is_a_number_of_seconds(tmp_path, kind, stays):
    column, values = first_input(saved(tmp_path, stays, kind))
    assert (column.name, column.unit, values.tolist()) == (
        "own",
        "seconds",
        [*STAYS.total_seconds()],
    )


def test_so_is_one_in_a_sheet(tmp_path):
    from openpyxl import Workbook

    (book := Workbook()).active.append(["own", "label"])
    for row, stay in enumerate(STAYS.to_pytimedelta()):
        book.active.append([stay, row % 2])
    book.save(tmp_path / "t.xlsx")
    assert first_input(tmp_path / "t.xlsx")[1] == pytest.approx(STAYS.total_seconds())


def test_a_later_files_durations_take_the_training_files_unit(tmp_path):
    typed, days = saved(tmp_path, STAYS), saved(tmp_path, [f"{n} days" for n in ROWS], "csv", "d")
    assert first_input(days, typed)[1] == pytest.approx(STAYS / pd.Timedelta(days=1))
    assert first_input(typed, days)[1].tolist() == (86400 * ROWS).tolist()
    with pytest.raises(InputError, match="holds durations, where the training file had bare"):
        load(saved(tmp_path, ROWS / 7, "csv"), test=typed)


@pytest.mark.parametrize("kind", ["parquet", "feather"])
@pytest.mark.parametrize(
    "levels", [(10, 20, 30), (0.5, 1, 2), ("1 kg", "2 kg", "3 kg"), ("EU", "NA", "US")]
)
def test_a_categorical_is_a_category_whatever_its_values(tmp_path, kind, levels):
    column, values = first_input(saved(tmp_path, pd.Categorical(levels * 20), kind))
    assert (column.levels, values.tolist()) == (tuple(map(str, levels)), (ROWS % 3).tolist())


@pytest.mark.parametrize("kind", SAVERS)
def test_digits_with_a_leading_zero_are_a_code(tmp_path, kind):
    path = saved(tmp_path, ZIPS, kind)
    assert first_input(path)[0].levels == ("00501", "02116", "10001", "94110")
    assert first_input(path, numeric=("own",))[1].tolist() == ZIPS.astype(int).tolist()
    without_zeros = saved(tmp_path, ZIPS.astype(int), "csv", "new")
    assert first_input(path, without_zeros)[1].tolist() == first_input(path)[1].tolist()


def test_even_if_the_first_zero_is_far_down(tmp_path):
    rows = [f"{'02116' if n > 900 else 10001 + n % 3},{n % 2}\n" for n in range(999)]
    assert read_file(tmp_path, "".join(["zip,label\n", *rows])).columns[0].levels[0] == "02116"


@pytest.mark.parametrize(
    "cells",
    [
        [f"{n % 12 + 1:02}" for n in ROWS],
        [f"{n % 24:02}{n:02}" for n in ROWS],
        [f"{37 * n**2:09}" for n in ROWS],
        [f"{n / 8:07.3f}" for n in ROWS],
    ],
    ids=["months", "times of day", "padded amounts", "fractions"],
)
def test_but_padded_numbers_in_a_text_file_stay_numbers(tmp_path, cells):
    assert first_input(saved(tmp_path, cells, "csv"))[1].tolist() == list(map(float, cells))


def test_declared_text_is_numbers_only_if_it_looks_like_amounts(tmp_path):
    data = load(saved(tmp_path, [f"{n / 8}" for n in ROWS])).data
    assert data.X[:, 0].tolist() == (ROWS / 8).tolist()
    assert "is stored as text, but holds numbers" in data.notes[0]
    assert first_input(saved(tmp_path, ["10001", "94110"] * 30))[0].levels == ("10001", "94110")


def test_the_word_na_means_in_every_file_what_it_meant_in_training(tmp_path):
    regions = ["EU", "NA", None] * 20
    typed, text = saved(tmp_path, regions), saved(tmp_path, regions, "csv")
    np.testing.assert_array_equal(first_input(typed, text)[1][:3], [0, 1, np.nan])
    np.testing.assert_array_equal(first_input(text, typed)[1][:3], [0, np.nan, np.nan])


def test_a_decimal_is_a_number_whatever_mark_the_text_beside_it_has(tmp_path):
    columns = {"own": [Decimal("1.234"), None] * 30, "text": ["0,5"] * N, "label": ROWS % 2}
    parquet.write_table(pa.table(columns), tmp_path / "t.parquet")
    np.testing.assert_array_equal(
        load(tmp_path / "t.parquet").data.X[:2], [[1.234, 0.5], [np.nan, 0.5]]
    )


@pytest.mark.parametrize("kind", ["parquet", "csv"])
@pytest.mark.parametrize("later", [["red"] * N, STAYS, pd.date_range("2024", periods=N), ROWS > 5])
def test_a_column_that_was_empty_in_training_may_hold_anything(tmp_path, kind, later):
    path = saved(tmp_path, [None] * N, kind)
    data = load(path, test=saved(tmp_path, later, kind, "new")).data
    assert data.X[N:, 1].tolist() == data.X[:N, 1].tolist()


def test_and_a_model_gives_the_same_answers_whatever_it_holds(elmbench, tmp_path):
    quick = ("--method", "elm", "--set", "C=64", "--set", "l=8", "--folds", 2, "--jobs", 1)
    assert elmbench("fit", saved(tmp_path, [None] * N, "csv"), *quick, "--out", "m").code == 0
    answers = {
        elmbench("predict", "m", saved(tmp_path, values, "csv"), "--probabilities").out
        for values in ([None] * N, ["red"] * N, ROWS * 1e6)
    }
    assert [answer.count("\n") for answer in answers] == [N + 1]


def labelled(folder, kind, codes, labels, name="t", column="own"):
    frame = pd.DataFrame({"own": ROWS % 3, "x": np.sin(ROWS), "label": ROWS % 2} | {column: codes})
    if kind == "dta":
        frame.to_stata(folder / f"{name}.dta", write_index=False, value_labels={column: labels})
    else:
        pyreadstat.write_sav(frame, folder / f"{name}.sav", variable_value_labels={column: labels})
    return folder / f"{name}.{kind}"


@pytest.mark.parametrize("kind", ["dta", "sav"])
class TestValueLabels:
    @pytest.mark.parametrize("labels", [{0: "None"}, {4: "4 or more"}, {0: "Poor", 4: "Good"}])
    def test_a_few_leave_the_numbers(self, tmp_path, kind, labels):
        column, values = first_input(labelled(tmp_path, kind, ROWS % 5, labels))
        assert (column.levels, values.tolist()) == (None, (ROWS % 5).tolist())

    def test_those_that_cover_the_values_make_a_category(self, tmp_path, kind):
        path = labelled(tmp_path, kind, ROWS % 4, {0: "NA", 1: "None", 2: "Other", 3: "Other"})
        column, values = first_input(path)
        assert (column.levels, values[:4].tolist()) == (("NA", "None", "Other"), [0, 1, 2, 2])
        assert first_input(path, numeric=("own",))[1].tolist() == (ROWS % 4).tolist()

    @pytest.mark.parametrize("marker", ["Refused", "9"])
    def test_a_gap_is_marked_by_its_label_or_its_code(self, tmp_path, kind, marker):
        path = labelled(tmp_path, kind, ROWS % 10, {9: "Refused"})
        assert np.isnan(first_input(path, missing=(marker,))[1]).tolist() == [*(ROWS % 10 == 9)]

    def test_a_later_file_is_read_as_the_training_file_was(self, tmp_path, kind):
        labels = {0: "Poor", 1: "Fair"}
        partly, wholly = (labelled(tmp_path, kind, ROWS % n, labels, f"t{n}") for n in (3, 2))
        assert first_input(partly, wholly)[1].tolist() == (ROWS % 2).tolist()
        column, values = first_input(wholly, partly)
        assert (column.levels, values[:3].tolist()) == (("Fair", "Poor", "2"), [1, 0, 2])

    def test_the_classes_may_be_codes_in_training_and_labels_later(self, tmp_path, kind):
        later = labelled(tmp_path, kind, ROWS % 2, {0: "well", 1: "ill"}, column="label")
        assert load(later).data.classes == ("ill", "well")
        assert load(saved(tmp_path, ROWS % 3), test=later).data.classes == ("0", "1")


@pytest.mark.parametrize("names", ["part-0000{}-a1b2.snappy.parquet", "part.{}.parquet"])
def test_a_folder_of_parquet_parts_is_one_table(tmp_path, names):
    whole = saved(tmp_path, pd.Categorical(ROWS % 3))
    write(tmp_path / "parts" / "_SUCCESS", "")
    write(tmp_path / "parts" / ".part.crc", "crc")
    for number in range(12):
        rows = pd.read_parquet(whole).astype({"own": "category"})[5 * number : 5 * number + 5]
        rows.to_parquet(tmp_path / "parts" / names.format(number))
    assert load(tmp_path / "parts").checksum == load(whole).checksum
    assert load(whole, test=tmp_path / "parts").checksum == load(whole, test=whole).checksum


def test_its_partitions_are_columns(tmp_path):
    frame = pd.read_parquet(saved(tmp_path, ["a b/c", "d"] * 30)).assign(year=2020 + ROWS % 3)
    frame.to_parquet(tmp_path / "parts", partition_cols=["own", "year", "label"])
    data = load(tmp_path / "parts").data
    assert [column.levels for column in data.columns] == [None, ("a b/c", "d"), None]
    expected = zip(frame.x, ROWS % 2, frame.year, frame.label, strict=True)
    assert sorted(zip(*data.X.T, data.y, strict=True)) == sorted(expected)


def test_files_that_are_not_parts_of_one_table_are_refused(tmp_path):
    for name in ("train", "test"):
        saved(tmp_path, ROWS / 7, name=name)
    with pytest.raises(InputError, match="different sets of rows"):
        load(tmp_path)
    (tmp_path / "train.parquet").rename(tmp_path / "a.parquet")
    pd.read_parquet(tmp_path / "test.parquet").assign(more=1).to_parquet(tmp_path / "b.parquet")
    (tmp_path / "test.parquet").unlink()
    with pytest.raises(InputError, match=r"differ in their columns \(more\)"):
        load(tmp_path)


@pytest.mark.filterwarnings("ignore:Feather V1")
def test_the_first_version_of_feather_is_read(tmp_path):
    path = saved(tmp_path, ROWS / 7, "feather")
    feather.write_feather(pd.read_feather(path), tmp_path / "old.feather", version=1)
    assert load(tmp_path / "old.feather").checksum == load(path).checksum


def test_sparks_last_day_does_not_wrap_around(tmp_path):
    days = [datetime.datetime(2024, 1, 1 + n % 28) for n in range(N - 1)]
    table = pa.table({"own": [*days, datetime.datetime(9999, 12, 31)], "label": ROWS % 2})
    parquet.write_table(table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    values = first_input(tmp_path / "t.parquet", numeric=("own",))[1]
    np.testing.assert_array_equal(values[[0, -1]], [19723, np.nan])


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("sav", {"skip_footer": 1}),
        ("dta", {"skip_rows": 1}),
        ("parquet", {"header": False}),
        ("feather", {"separator": ";"}),
        ("xlsx", {"encoding": "cp1251"}),
        ("csv", {"sheet": "Data"}),
    ],
)
def test_an_option_that_a_format_would_pass_over_is_refused(tmp_path, kind, options):
    path = (
        saved(tmp_path, ROWS / 7, kind)
        if kind in SAVERS
        else labelled(tmp_path, kind, ROWS, {0: "No"})
    )
    with pytest.raises(InputError, match=f"`{next(iter(options))}:`.* does not apply to"):
        load(path, ReadOptions(**options))


def test_unless_the_other_file_of_a_pair_may_need_it(tmp_path):
    typed, text = saved(tmp_path, ROWS / 7), saved(tmp_path, ROWS / 7, "csv")
    assert len(load(text, ReadOptions(separator=","), typed).data.y) == 2 * N
