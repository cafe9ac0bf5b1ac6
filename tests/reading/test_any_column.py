"""Whatever a column holds, it gives a table or a one-line error.

`ELMBENCH_FUZZ=20000` tries that many tables instead of a few hundred.
"""

import datetime
import os
import warnings
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from elmbench.datasets.arrangement import arranged_for_folds
from elmbench.datasets.tables import conform, interpret
from elmbench.errors import InputError
from elmbench.reading.files import parse_table
from elmbench.reading.formats.frames import frame_table
from elmbench.reading.options import ReadOptions
from elmbench.reading.table import Reading
from elmbench.seeds import Seeds

BATCHES = 8
COUNT = int(os.environ.get("ELMBENCH_FUZZ", 400))
NAMES = [
    "own",
    "date",
    "time",
    "created_at",
    "month",
    "id",
    "patient_id",
    "zip",
    "amount",
    "dob",
    "",
]
FORMS = [
    *("%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M+05:30", "%Y-%m"),
    *("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%b-%y", "%b-%d", "%d-%b-%y", "%B %d, %Y", "%H:%M"),
    *(
        "%Y%m%d",
        "%Y%m",
        "%Y%m%d%H%M%S",
        "%I:%M %p",
        "%a %b %d %H:%M:%S EST %Y",
        "%Y/%m/%d",
        "%d%b%Y",
    ),
]
ODD_TEXT = [
    *(
        "9999-12-31",
        "0001-01-01",
        "0000-00-00",
        "31/12/9999",
        "20244-01-01",
        "202-01-01",
        "99991231",
    ),
    *("1677-09-21", "2262-04-12", "2024-02-30", "9999-12-31T23:59:59.999999999-12:00", "Jan-00"),
    *("2024-01-01 00:00:00.123456789", "2024-01-01 25:00", "24:00", "now", "NaT", "Sept-20", "May"),
    *("", " ", "NA", "?", "-", "0", "-1", "007", "1e400", "-inf", "nan", "1,5", "1.234", "1,234"),
    *(
        "$5",
        "5 kg",
        "5%",
        "٣",
        "²",
        "True",
        "9" * 30,
        "9" * 500,
        "3 days",
        "-1 days +23:00:00",
        "é",
    ),
    *(
        "253402300799",
        "2958465",
        "45322.5",
        "1706693400",
        "1" * 3000 + "x",
        "a\nb",
        '"',
        "%d",
        "\\",
    ),
]
ODD_OBJECTS = [
    *(
        None,
        np.nan,
        pd.NaT,
        pd.NA,
        np.inf,
        -1,
        0,
        10**30,
        10**400,
        True,
        1j,
        b"\xff",
        [1],
        {"a": 1},
    ),
    *(datetime.date.max, datetime.datetime.min, datetime.timedelta.max, datetime.time(1, 2)),
    *(pd.Timestamp.max, pd.Timestamp("2024", tz="Asia/Tokyo"), Decimal("NaN"), Decimal("1e400")),
]
DTYPES = [
    *("category", "string", object, "Int64", "Float64", "float32", "float16", "uint64", "boolean"),
    *("datetime64[s]", "datetime64[us]", "datetime64[ms, Europe/Berlin]", "timedelta64[s]"),
    *("timestamp[us][pyarrow]", "date32[pyarrow]", "duration[s][pyarrow]", "string[pyarrow]"),
    *("int64[pyarrow]", "period[M]", "Sparse[float]"),
]
OPTIONS = [
    *[{}] * 6,
    *({key: ("1",)} for key in ("numeric", "nominal", "ignore")),
    *({key: "1"} for key in ("time", "group", "target")),
    *({"date_format": form} for form in ("%d/%m/%Y", "%Y%m%d", "%z", "%", "%d%d", "mixed")),
    {"missing": ("0", "none")},
    {"decimal": ","},
]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def plain_values(rng, n):
    start, step = pick(rng, [-3e9, 0, 9.5e8, 1.7e9]), pick(rng, [0, 1, 3600, 86400, 3e6, 2e7])
    seconds = (start + step * rng.integers(n, size=n)).astype(np.int64)
    moments, form = pd.to_datetime(seconds, unit="s"), pick(rng, FORMS)
    kinds = [
        *[lambda: moments.strftime(form)] * 8,
        *(lambda: moments, lambda: moments.date, lambda: moments.time),
        lambda: moments.tz_localize("UTC").tz_convert("America/New_York"),
        lambda: seconds * pick(rng, [1, 1000, 10**9]),
        lambda: seconds / 86400 + 25569,
        lambda: moments - moments[0],
        lambda: rng.normal(size=n),
        lambda: rng.integers(pick(rng, [2, 1000]), size=n),
        lambda: [Decimal(int(own)) / 8 for own in seconds],
        lambda: map(pick(rng, ["{:05}", "P{:03}", "${}.50", "{} days"]).format, seconds % 997),
        lambda: [pick(rng, ODD_TEXT)] * n,
        lambda: [None] * n,
    ]
    return list(pick(rng, kinds)())


def any_column(rng, n):
    values = plain_values(rng, n)
    for _ in range(pick(rng, [0, 1, 1, 3])):
        odd = pick(rng, pick(rng, [ODD_TEXT, ODD_TEXT, ODD_OBJECTS]))
        for row in pick(rng, [[0], [n - 1], range(0, n, 2)]):
            values[row] = odd
    column = pd.Series(values, dtype=object)
    with (
        suppress(Exception),
        warnings.catch_warnings(action="ignore"),
    ):  # most types do not suit most values
        column = column.astype(pick(rng, DTYPES)) if rng.random() < 0.5 else column.infer_objects()
    return column


def any_table(rng, names, reading):
    n = pick(rng, [1, 3, 30, 30])
    columns = [any_column(rng, n), any_column(rng, n), np.sin(range(n)), np.arange(n) % 3 == 0]
    frame = pd.DataFrame(dict(enumerate(columns))).set_axis([*names, "x", "label"], axis=1)
    if rng.random() < 0.5:
        with suppress(NotImplementedError, OverflowError):  # in pandas, which cannot write them all
            content = frame.to_csv(index=False).encode()
            return lambda: parse_table([content], reading)
    return lambda: frame_table(frame, reading)


def read_any(seed):
    rng = np.random.default_rng(seed)
    names, options = [pick(rng, NAMES), pick(rng, NAMES)], ReadOptions(**pick(rng, OPTIONS))
    data = interpret(any_table(rng, names, Reading("t", options))())
    assert not np.isinf(data.X).any()
    assert data.grouping is None or np.isfinite(data.grouping.keys).all()
    arranged_for_folds(data, options, 2, Seeds(()), strict=False)
    # The same seed often gives the later file columns of the same kinds.
    again = np.random.default_rng(seed) if seed % 2 else rng
    if seed % 2:
        pick(again, NAMES), pick(again, NAMES), pick(again, OPTIONS)
    later = conform(any_table(again, names, Reading("new", options, data.schema))(), data.schema)
    assert not np.isinf(later.X).any()


@pytest.mark.parametrize("batch", range(BATCHES))
def test_every_column_gives_a_table_or_a_one_line_error(batch):
    refusals = []
    for seed in range(batch, COUNT, BATCHES):
        try:
            read_any(seed)
        except InputError as error:
            refusals.append(str(error))
        except Exception as error:
            error.add_note(f"in read_any({seed})")
            raise
    assert [own for own in refusals if "\n" in own or not own.startswith(("t:", "new:"))] == []
    assert len(refusals) < 0.9 * COUNT / BATCHES
