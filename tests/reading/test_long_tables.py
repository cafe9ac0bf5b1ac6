"""The short cuts for long tables give what the long way gives."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from support import write

from elmbench.datasets.arrangement import arranged_for_folds
from elmbench.datasets.copies import find_copies, row_codes
from elmbench.datasets.dataset import Dataset, Grouping
from elmbench.datasets.files import load
from elmbench.errors import InputError
from elmbench.reading.formats import delimited
from elmbench.reading.options import ReadOptions
from elmbench.reading.table import Reading
from elmbench.seeds import Seeds

LONG = 120_000


@pytest.mark.parametrize("seed", range(30))
def test_rows_start_and_end_where_the_csv_module_says(monkeypatch, seed):
    monkeypatch.setattr(delimited, "_AT_ONCE", 40)
    rng = np.random.default_rng(seed)
    cells = ["1", "", "é", '"a, b"', '"say ""hi"", ok"', '""', ' "a,b"', '5" pipe', '"two\nlines"']
    cells = cells[: 6 + seed % 4]
    text = "".join(",".join(rng.choice(cells, rng.integers(5))) + "\n" for _ in range(60))
    rows = delimited.TextRows(text.encode(), ",", '"', Reading("t", ReadOptions()), 1)
    reader = csv.reader(io.StringIO(text), skipinitialspace=True)
    expected = [(reader.line_num - "".join(row).count("\n"), row) for row in reader]
    assert rows.widths.tolist() == [len(row) for _, row in expected]
    assert [(line, rows.cells(n)) for n, line in enumerate(rows.lines)] == expected


def test_pandas_quick_ways_change_no_value(tmp_path, monkeypatch):
    n = 300_000  # so that pandas settles the types of several chunks
    late = np.arange(n) > 100
    frame = pd.DataFrame(
        {
            "code": np.where(late, np.where(np.arange(n) % 2, "007", "7"), "none yet"),
            "flag": np.where(late, "TRUE", "false"),
            "x": np.where(np.arange(n) == n - 9, "n/a", "0.25"),
            "label": np.where(np.arange(n) % 9, "01", "1"),
        }
    )
    path, options = (
        write(tmp_path / "t.csv", frame.to_csv(index=False)),
        ReadOptions(nominal=("code",)),
    )
    expected = load(path, options).checksum
    monkeypatch.setattr(delimited, "_PART_SIZE", 1000)
    assert load(path, options).checksum == expected
    frame.loc[n - 9, "x"] = "0.2S"
    with pytest.raises(InputError, match=f"t.csv:{n - 7}: column 'x': '0.2S'"):
        load(write(path, frame.to_csv(index=False)), options)


def test_rows_are_told_apart_as_numpy_tells_them():
    X = np.random.default_rng(0).choice([0.0, 1.0, -1.0, 2.0, 1e-300], size=(5000, 5))
    assert (
        row_codes(X).tolist()
        == pd.factorize(np.unique(X, axis=0, return_inverse=True)[1].ravel())[0].tolist()
    )
    assert row_codes(np.array([[0.0, np.nan], [-0.0, -np.nan]])).tolist() == [0, 0]


def test_copies_are_found_in_a_long_table_and_chance_twins_are_not():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(LONG, 4)).round(3)
    keys = find_copies(np.vstack([X, X[:50]])).keys
    assert (keys[-50:].tolist(), len(set(keys))) == (keys[:50].tolist(), LONG)
    assert find_copies(rng.integers(40, size=(LONG, 4)).astype(float)) is None


@pytest.mark.parametrize("rate", [0.002, 0.3])
@pytest.mark.parametrize("alike", [True, False])
def test_small_groups_are_found_in_a_long_table(rate, alike):
    rng = np.random.default_rng(0)
    owners = rng.permutation(LONG) // 3
    traits = rng.normal(size=(LONG, 4))[owners] * alike + rng.normal(size=(LONG, 4)) / 100
    X = np.column_stack([traits, rng.integers(18, 90, LONG), rng.permutation(LONG)[owners] + 1000])
    data = Dataset.numeric(X, rng.random(LONG)[owners] < rate, ("no", "yes"))
    assert arranged_for_folds(data, ReadOptions(), 5, Seeds(())).layout.group == "x6"


def test_a_long_table_whose_rare_rows_are_one_groups_is_still_refused():
    owners = np.arange(LONG) // 400
    data = Dataset.numeric(
        np.random.default_rng(0).normal(size=(LONG, 2)), owners == 7, ("no", "yes")
    )
    with pytest.raises(InputError, match="cannot be split by patient"):
        arranged_for_folds(
            data.grouped(Grouping("patient", False, owners, True)), ReadOptions(), 5, Seeds(())
        )
