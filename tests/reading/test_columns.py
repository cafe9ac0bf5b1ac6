"""Columns that are not what they seem."""

import numpy as np
import pandas as pd
import pytest
from support import read_file

from elmbench.errors import InputError

N = 30
AMOUNTS = [50 + 1.5 * (7 * n % N) for n in range(N)]
DAYS = pd.date_range("2024-01-05", periods=N)


def with_column(tmp_path, cells, heading="v", **options):
    rows = (f'"{cell}",{n % 7 / 4},{"ab"[n % 2]}\n' for n, cell in enumerate(cells))
    return read_file(tmp_path, f"{heading},x,class\n" + "".join(rows), **options)


def notes_of(data):
    return " ".join(data.notes)


@pytest.mark.parametrize(
    ("form", "unit"),
    [
        ("{}kg", "kg"),
        ("{} mg/dL", "mg/dL"),
        ("{}%", "%"),
        ("${}", "$"),
        ("EUR {}", "EUR"),
        ("{} °C", "°C"),
        ("{} kg/m2", "kg/m2"),
        ("{}\u00a0€", "€"),
    ],
)
@pytest.mark.parametrize("mark", ".,")
def test_numbers_with_one_unit_are_numbers(tmp_path, form, unit, mark):
    cells = [form.format(str(amount).replace(".", mark)) for amount in AMOUNTS]
    data = read_file(
        tmp_path, "v;class\n" + "".join(f"{c};{n % 2}\n" for n, c in enumerate([*cells, "NA"]))
    )
    np.testing.assert_array_equal(data.X[:, 0], [*AMOUNTS, np.nan])
    assert f"as numbers in {unit};" in notes_of(data)


def test_signs_thousands_and_plurals_go_with_units(tmp_path):
    assert with_column(tmp_path, ["-$1,200.50", "$3", "$-4"]).X[:, 0].tolist() == [-1200.5, 3, -4]
    assert with_column(tmp_path, ["1 year", "2 years", "0"]).X[:, 0].tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    ("odd", "cause"), [("150 lb", "is in lb"), ("150", "has no unit"), ("heavy", "is not a number")]
)
def test_mixed_units_are_refused_with_the_line(tmp_path, odd, cause):
    cells = [f"{amount} kg" for amount in AMOUNTS]
    cells[8] = odd
    with pytest.raises(InputError, match=f"t.csv:10: column 'v': '{odd}' {cause}.*--nominal"):
        with_column(tmp_path, cells)
    assert len(with_column(tmp_path, cells, nominal=("v",)).columns[0].levels) == N


@pytest.mark.parametrize(
    "levels",
    [
        ["< 10 kg", "10 - 50 kg", "> 50 kg"],
        ["10-19", "20-29", "5-9"],
        ["1st", "2nd", "3rd", "4th", "5th"],
        ["1A", "1B", "2A", "2B", "3C"],
        ["< 1 year", "1 year", "2 years", "3 years", "10+ years"],
        ["May", "June", "March"],
        ["1.2.3", "1.2.4", "2.0.1"],
    ],
)
def test_bands_and_codes_are_categories(tmp_path, levels):
    data = with_column(tmp_path, (levels * N)[:N])
    assert set(data.columns[0].levels) == set(levels)


@pytest.mark.parametrize(
    ("marker", "every"), [("<LOD", 1), ("n.d.", 1), ("inf", 9), ("#DIV/0!", 9)]
)
def test_a_refusal_names_the_marker_that_mends_it(tmp_path, marker, every):
    gaps = [n % 3 > 0 and n % every == 1 % every for n in range(N)]
    cells = [marker if gap else amount for gap, amount in zip(gaps, AMOUNTS, strict=True)]
    with pytest.raises(InputError, match=f"--missing '?{marker}"):
        with_column(tmp_path, cells)
    values = with_column(tmp_path, cells, missing=(marker,)).X[:, 0]
    np.testing.assert_array_equal(values, np.where(gaps, np.nan, AMOUNTS))


def test_a_number_can_mark_a_gap_and_a_marker_can_be_a_level(tmp_path):
    values = with_column(tmp_path, ["-999.0", "NA", "3"], missing=("-999",)).X[:, 0]
    np.testing.assert_array_equal(values, [np.nan, np.nan, 3])
    regions = ["EU", "NA", "?", "AS"]
    assert "'NA' in column 'v' is read as missing" in notes_of(with_column(tmp_path, regions))
    assert with_column(tmp_path, regions, missing=("?",)).columns[0].levels == ("AS", "EU", "NA")


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y/%m/%d %H:%M",
    ],
)
def test_a_dates_position_is_no_input_unless_the_user_says_so(tmp_path, form):
    cells = DAYS.strftime(form)
    data = with_column(tmp_path, cells)
    assert [(own.name, own.part) for own in data.columns] == [("x", None), ("v", "weekday")]
    assert "only the weekday can be an input" in notes_of(data)
    assert "dates are no input" in notes_of(with_column(tmp_path, cells[10 + np.arange(N) % 2]))
    assert with_column(tmp_path, cells, numeric=("v",)).X[:, 0].tolist() == list(
        range(19727, 19727 + N)
    )
    assert len(with_column(tmp_path, cells, nominal=("v",)).columns[0].levels) == N


def test_a_date_with_two_readings_needs_its_format(tmp_path):
    cells = ["01/02/1970", "03/01/1970"]
    with pytest.raises(InputError, match=r"t\.csv:2: .* day or the month first.*--date-format"):
        with_column(tmp_path, cells, numeric=("v",))
    assert with_column(tmp_path, cells, numeric=("v",), date_format="%d/%m/%Y").X[
        :, 0
    ].tolist() == [31, 2]


SECONDS = [1_704_412_800 + 86_400 * n for n in range(N)]
NUMBERED_DATES = [
    *((name, DAYS.strftime("%Y%m%d")) for name in ("order_date", "time", "month", "v")),
    ("timestamp", DAYS.strftime("%Y%m%d%H%M%S")),
    ("month", pd.date_range("2021-01", periods=N, freq="MS").strftime("%Y%m")),
    ("order_date", [45300 + n for n in range(N)]),
    ("when", [45300.5 + n for n in range(N)]),
    ("timestamp", [45300.25 + n for n in range(N)]),
    ("time", SECONDS),
    ("created_at", [1000 * seconds for seconds in SECONDS]),
]


@pytest.mark.parametrize("gap", [None, "", "NA", "-", "-1"])
@pytest.mark.parametrize(("heading", "cells"), NUMBERED_DATES, ids=lambda own: str(own)[:12])
def test_dates_written_as_numbers_are_the_time_and_no_input(tmp_path, heading, cells, gap):
    cells = [cell if gap is None or n != 9 else gap for n, cell in enumerate(cells)]
    data = with_column(tmp_path, cells, heading, missing=("-1",))
    as_text = [day if gap is None or n != 9 else "" for n, day in enumerate(DAYS)]
    assert (data.layout.time, data.dates, data.plain_X.shape[1]) == (heading, (heading,), 1)
    np.testing.assert_array_equal(data.grouping.keys, with_column(tmp_path, as_text).grouping.keys)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("time", [20_000_000 + 31_337 * n for n in range(N)]),
        ("v", [20_000_101, 20_100_101] * (N // 2)),
        ("time", [30_000 + 431 * n for n in range(N)]),
        ("cpu_time", SECONDS),
        ("population", SECONDS),
        ("price", [200_001 + 100 * n for n in range(N)]),
        ("month", [1 + n % 12 for n in range(N)]),
    ],
    ids=lambda own: str(own)[:12],
)
def test_measurements_of_the_size_of_dates_stay_inputs(tmp_path, heading, cells):
    data = with_column(tmp_path, cells, heading)
    assert (data.X[:, 0].tolist(), data.grouping) == (cells, None)


def test_excels_days_under_another_name_stay_with_a_note(tmp_path):
    data = with_column(tmp_path, [45300 + n // 2 for n in range(N)], "sent")
    assert (len(data.columns), "'sent' looks like dates" in notes_of(data)) == (2, True)


def test_an_identifier_that_could_be_dates_is_still_the_group(tmp_path):
    data = with_column(tmp_path, [20240101 + n % 10 for n in range(N)], "patient_id")
    assert (data.layout.group, data.layout.time) == ("patient_id", None)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("", [*range(20), *range(10)]),
        ("", [f"gene{n}" for n in range(N)]),
        ("Unnamed: 0", [7 * n % N for n in range(N)]),
        ("index", [*range(20), *range(10)]),
        ("Id", range(1, N + 1)),
    ],
)
def test_a_row_index_is_left_out(tmp_path, heading, cells):
    data = with_column(tmp_path, cells, heading)
    assert [column.name for column in data.columns] == ["x"]
    assert "is left out" in notes_of(data)


def test_what_only_resembles_an_index_stays(tmp_path):
    for heading, cells, options in [
        ("", AMOUNTS, {}),
        ("age", range(N), {}),
        ("index", [n % 4 for n in range(N)], {}),
        ("", range(N), {"numeric": ("1",)}),
    ]:
        assert with_column(tmp_path, cells, heading, **options).X[:, 0].tolist() == list(cells)
