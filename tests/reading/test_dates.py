"""Dates in every usual form are read, and a placeholder among them orders no row."""

import numpy as np
import pandas as pd
import pytest
from support import read_file, write

from elmbench.datasets.files import load
from elmbench.errors import InputError
from elmbench.reading.options import ReadOptions

N = 60
DAYS = pd.date_range("2020-05-01", periods=N, freq="9D")
MOMENTS = DAYS + pd.to_timedelta(np.arange(N) * 67 % 1440, "min")
EPOCH, ONE_DAY = pd.Timestamp(0), pd.Timedelta(days=1)
EXCEL_DAYS = (MOMENTS - pd.Timestamp("1899-12-30")) / ONE_DAY


def csv(**columns):
    frame = pd.DataFrame(columns | {"x": np.sin(range(N)).round(3), "label": [0, 0, 1] * 20})
    return frame.to_csv(index=False)


def days_read(folder, cells, **options):
    return read_file(folder, csv(when=cells), numeric=("when",), **options).X[:, 0]


@pytest.mark.parametrize(
    "form",
    [
        *("%d-%b-%y", "%d %B %y", "%d%b%Y", "%b %d, %y", "%b %d, %Y", "%d/%m/%y", "%d-%b-%Y"),
        *("%d-%b-%y %H:%M", "%m/%d/%y %I:%M:%S %p", "%m/%d/%Y %I:%M %p", "%d%b%Y:%H:%M:%S"),
    ],
)
def test_a_format_is_found(tmp_path, form):
    expected = ((MOMENTS if "%M" in form else DAYS) - EPOCH) / ONE_DAY
    assert days_read(tmp_path, MOMENTS.strftime(form)) == pytest.approx(expected, abs=1e-9)


def test_jan_20_is_a_month_and_a_year_unless_it_may_be_a_day(tmp_path):
    months = pd.date_range("2019-05-01", periods=N, freq="MS")
    assert days_read(tmp_path, months.strftime("%b-%y")).tolist() == [*(months - EPOCH).days]
    with pytest.raises(InputError, match="'May-01' may have a year or a day after its month"):
        days_read(tmp_path, DAYS.strftime("%b-%d"))


PLACEHOLDERS = [
    *(("%Y-%m-%d", own) for own in ("9999-12-31", "0001-01-01", "0000-00-00", "0202-06-01")),
    *(("%Y-%m-%d", own) for own in ("2999-12-31", "2099-12-31", "2202-06-01", "1900-01-01")),
    ("%Y-%m-%d %H:%M:%S", "9999-12-31 23:59:59.9999999"),
    ("%d/%m/%Y", "31/12/9999"),
    ("%d/%m/%Y", "01/01/1970"),
    *(("%Y%m%d", own) for own in ("99991231", "20991231", "0")),
    *(("%s", own) for own in ("253402300799", "0")),
]


@pytest.mark.parametrize(("form", "placeholder"), PLACEHOLDERS)
@pytest.mark.parametrize("row", [0, 30])
def test_a_placeholder_orders_no_row_and_stretches_no_span(tmp_path, form, placeholder, row):
    seconds = (DAYS - EPOCH).days * 86400
    cells = list(map(str, seconds if form == "%s" else DAYS.strftime(form)))
    odd, gappy = (
        read_file(tmp_path, csv(date=[*cells[:row], own, *cells[row + 1 :]]))
        for own in (placeholder, "")
    )
    assert (odd.layout.time, odd.grouping.keys[row]) == ("date", 0)
    assert odd.grouping.keys.tolist() == gappy.grouping.keys.tolist()
    assert [column.part for column in odd.columns] == [column.part for column in gappy.columns]


def test_an_end_date_that_is_mostly_open_is_not_the_time(tmp_path):
    ends = np.where(np.arange(N) % 3, "9999-12-31", (DAYS + 30 * ONE_DAY).strftime("%Y-%m-%d"))
    assert read_file(tmp_path, csv(start=DAYS, end=ends)).layout.time == "start"


def test_dates_that_are_only_few_and_far_apart_all_order_the_rows(tmp_path):
    cells = np.repeat(["1950-04-01", "1970-04-01", "1990-04-01", "2010-04-01"], 15)
    assert read_file(tmp_path, csv(date=cells)).grouping.keys[::15].tolist() == [0, 1, 2, 3]


def test_unix_times_over_many_years_order_the_rows(tmp_path):
    seconds = np.linspace(946_684_800, 1_700_000_000, N).astype(int)
    assert read_file(tmp_path, csv(time=seconds)).grouping.keys.tolist() == list(range(N))


@pytest.mark.parametrize(
    "first", [DAYS.strftime("%m/%d/%Y"), DAYS.strftime("%d-%b-%y"), [f"P{n:03}" for n in range(N)]]
)
def test_a_first_row_with_a_date_or_a_code_and_numbers_is_data(tmp_path, first):
    assert len(read_file(tmp_path, csv(first=first).split("\n", 1)[1]).y) == N


def test_one_columns_order_of_day_and_month_settles_anothers(tmp_path):
    firsts = pd.date_range("2020-01-01", periods=N, freq="MS")
    content = csv(when=firsts.strftime("%d/%m/%Y"), other=DAYS.strftime("%d/%m/%Y"))
    data = read_file(tmp_path, content, numeric=("when",))
    assert data.X[:, 0].tolist() == [*(firsts - EPOCH).days]


def later_inputs(folder, trained, later):
    paths = (
        write(folder / name, csv(own=own)) for name, own in (("a.csv", trained), ("b.csv", later))
    )
    return np.split(load(next(paths), ReadOptions(), next(paths)).data.X, 2)


@pytest.mark.parametrize(
    "later",
    [
        EXCEL_DAYS,
        (MOMENTS - EPOCH) // pd.Timedelta(seconds=1),
        MOMENTS.strftime("%Y%m%d%H%M"),
        np.where(np.arange(N) % 2, EXCEL_DAYS.astype(str), MOMENTS.astype(str)),
    ],
    ids=["Excel", "Unix", "digits", "some of each"],
)
def test_a_later_file_may_have_numbers_for_its_dates(tmp_path, later):
    trained, found = later_inputs(tmp_path, MOMENTS, later)
    assert (trained.shape[1], found.tolist()) == (2, trained.tolist())


def test_but_whole_days_do_not_give_an_hour(tmp_path):
    with pytest.raises(InputError, match=r"b\.csv:2: column 'own': '43952' has no time of day"):
        later_inputs(tmp_path, MOMENTS, EXCEL_DAYS.astype(int))


@pytest.mark.parametrize("form", ["${:.2f}", "${:,.2f}", "{:.2f} €", "{:.2f} kg", "{:.2f}kg"])
def test_a_later_file_may_have_a_unit_that_training_lacked(tmp_path, form):
    amounts = 1963.06 + 11 * np.arange(N)
    trained, found = later_inputs(tmp_path, amounts.round(2), list(map(form.format, amounts)))
    assert found.tolist() == trained.tolist()


@pytest.mark.parametrize(("cell", "cause"), [("1O", "is not a number"), ("5%", "a share of 1")])
def test_but_not_a_typo_or_a_percentage(tmp_path, cell, cause):
    with pytest.raises(InputError, match=cause):
        later_inputs(tmp_path, np.arange(N) / 7, [cell] * N)
