"""What a user's own table is split by, unasked: copies, identifiers and dates."""

import uuid

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import plan_of

from elmbench.datasets import splits
from elmbench.datasets.copies import find_copies
from elmbench.datasets.dataset import Grouping
from elmbench.errors import InputError
from elmbench.seeds import Seeds

N = 300
ROWS = np.arange(N)
DAYS = pd.date_range("2024-01-01", periods=N)


def rng():
    return np.random.default_rng(0)


def table(**columns):
    frame = pd.DataFrame(rng().normal(size=(N, 3)).round(3), columns=list("abc"))
    return frame.assign(**{"label": (ROWS % 7 == 0).astype(int)} | columns)


def planned(folder, frame, keys=""):
    frame.to_csv(folder / "t.csv", index=False)
    return plan_of(folder, f"datasets: [{{path: t.csv, {keys}}}]\nmethods: [softmax]").benchmarks[0]


def inputs_of(benchmark):
    return [column.name for column in benchmark.data.columns]


def assert_apart(keys, drawn):
    assert drawn
    for split in drawn:
        assert not set(keys[split.train]) & set(keys[split.test])


COPIED = {
    "every row twice": np.tile(ROWS, 2),
    "one row twice": np.append(ROWS, 5),
    "rare rows oversampled": np.concatenate([ROWS, np.tile(ROWS[::49], 40)]),
}


@pytest.mark.parametrize("rows", COPIED.values(), ids=COPIED)
@pytest.mark.parametrize("keys", ["", "split: {repeats: 3}"])
def test_copies_stay_on_one_side_of_outer_and_inner_splits(tmp_path, rows, keys):
    frame = table(flag=ROWS % 50 == 0, gap=np.where(ROWS % 3, np.nan, 1)).iloc[rows]
    found = planned(tmp_path, frame.assign(id=np.arange(len(rows))), keys)
    assert_apart(rows, found.splits)
    train = found.data.take(found.splits[0].train)
    inner = splits.validation_splits(train.y, 3, Seeds(()), train.grouping)
    assert_apart(rows[found.splits[0].train], inner)
    assert all(train.y[split.test].any() for split in inner)
    assert planned(tmp_path, frame, "group: false").data.grouping is None


def natural_tables():
    draw = rng()
    hidden = draw.normal(size=(1000, 1))
    yield "five yes/no", draw.random((1000, 5)) < 0.5
    yield "five yes/no in few rows", draw.random((30, 5)) < 0.5
    yield "five rare and related", hidden + draw.normal(size=(1000, 5)) > 2
    yield "twenty yes/no", draw.random((2000, 20)) < 0.5
    yield "one-hot", np.hstack([np.eye(5)[draw.integers(5, size=1000)] for _ in range(4)])
    yield "sparse counts", draw.poisson(0.2, (2000, 10))
    yield "rounded", draw.normal(size=(1000, 2)).round(1)


@pytest.mark.parametrize(("name", "X"), list(natural_tables()), ids=lambda own: str(own)[:24])
def test_rows_that_repeat_by_nature_are_no_copies(name, X):
    assert len(np.unique(X, axis=0)) < len(X)
    assert find_copies(X.astype(float)) is None


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("customer_id", 5000 + 3 * ROWS),
        ("account", 10**9 + 977 * ROWS),
        ("Account Number", rng().choice(10**8, N, replace=False)),
        ("acctNo", 40 * ROWS),
        ("id", [f"{n}-{'XY'[n % 2]}" for n in ROWS]),
        ("invoice_no", [f"{'C' if n % 9 == 0 else ''}{536000 + n}" for n in ROWS]),
        ("token", [uuid.UUID(int=(int(n) + 7) ** 41 % 2**128).hex for n in ROWS]),
        ("remark", [f"said word {n} again" for n in ROWS]),
        ("whatever", 700 + rng().permutation(N)),
    ],
    ids=lambda own: str(own)[:12],
)
def test_an_identifier_is_no_input_and_no_class(tmp_path, name, values):
    found = planned(tmp_path, table(**{name: values}))
    assert (inputs_of(found), found.data.grouping) == (list("abc"), None)
    assert any(f"{name!r} looks like an identifier" in note for note in found.data.notes)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("amount", np.sort(rng().choice(10**5, N, replace=False))),
        ("amount", 100 + ROWS),
        ("x", np.sort(rng().choice(10**4, N, replace=False))),
        ("paid", ROWS % 40),
        ("visit_number", ROWS % 15),
        ("number_of_claims", ROWS % 30),
        ("region_id", ROWS % 20),
        ("account_balance", rng().choice(10**5, N, replace=False)),
        ("customer", np.where(ROWS % 2, "new", "old")),
        ("product", [f"SKU{n % 30:03}" for n in ROWS]),
    ],
    ids=lambda own: str(own)[:12],
)
def test_an_amount_or_a_category_is_an_input(tmp_path, name, values):
    found = planned(tmp_path, table(**{name: values}))
    assert (inputs_of(found), found.data.grouping) == ([*"abc", name], None)


@pytest.mark.parametrize(
    ("name", "keys"), [("id", ""), ("PatientID", "ignore: PatientID"), ("who", ""), ("patient", "")]
)
def test_an_identifier_that_repeats_is_the_group(tmp_path, name, keys):
    who = rng().integers(60, size=N)
    values = pd.Series([f"P{n:03}" for n in who] if name == "who" else who, dtype=object)
    frame = table(visit_id=ROWS + 9, **{name: values.where(ROWS > 1)})
    found = planned(tmp_path, frame.rename(columns={"label": "ill"}), keys)
    assert (inputs_of(found), found.data.target) == (list("abc"), "ill")
    assert_apart(np.where(ROWS > 1, who, -1 - ROWS), found.splits)
    assert sum("--no-group" in note for note in found.data.notes) == 1


def test_the_one_date_or_the_one_that_the_file_is_sorted_by_is_the_time(tmp_path):
    mixed = rng().permutation(DAYS)
    assert planned(tmp_path, table(day=mixed, birth_date=mixed)).data.layout.time == "day"
    assert planned(tmp_path, table(due=mixed, sent=DAYS[::-1])).data.layout.time == "sent"
    unsorted = table(due=mixed, sent=mixed[::-1])
    with pytest.raises(InputError, match=r"'due', 'sent' hold dates.*--time.*--no-time"):
        planned(tmp_path, unsorted)
    assert planned(tmp_path, unsorted, "time: false").data.grouping is None
    assert planned(tmp_path, unsorted, "ignore: due").data.layout.time == "sent"


@pytest.mark.parametrize("who", [ROWS // 4, ROWS % 20], ids=["short stays", "a panel"])
@pytest.mark.parametrize("keys", ["", "group: user, time: day"])
def test_group_and_time_hold_together(tmp_path, who, keys):
    found = planned(tmp_path, table(user=who, day=DAYS), keys)
    assert_apart(who, found.splits)
    assert [split.train.max() < split.test.min() for split in found.splits] == [True] * 5
    assert sum(len(split.test) for split in found.splits) > N / 3


@given(st.lists(st.tuples(*[st.integers(0, top) for top in (1, 6, 5)]), min_size=8, max_size=40))
def test_no_split_in_time_has_a_group_on_both_sides_or_an_empty_side(rows):
    y, times, groups = np.array(rows).T
    grouping = Grouping("t", True, times, groups=Grouping("g", False, groups))
    drawn = splits.inner_splits(y, 3, Seeds(()), grouping)
    for split in drawn:
        assert times[split.train].max() < times[split.test].min()
        assert not set(groups[split.train]) & set(groups[split.test])
    assert splits.validation_splits(y, 3, Seeds(()), grouping)


@pytest.mark.parametrize(
    ("days", "label", "folds"),
    [(DAYS[ROWS // 5], (ROWS < 50) & (ROWS // 5 % 3 > 0), 5), (DAYS[ROWS % 3], ROWS % 7 == 0, 3)],
    ids=["early events", "three dates"],
)
def test_where_time_order_fails_each_dates_rows_stay_together(tmp_path, days, label, folds):
    found = planned(
        tmp_path, table(day=days + pd.to_timedelta(ROWS % 5 * (folds > 3), "h"), label=label)
    )
    assert_apart(days, found.splits)
    assert len(found.splits) == folds
    assert any("cannot be split in time by day, since" in note for note in found.data.notes)


@pytest.mark.parametrize(
    ("columns", "way_out"),
    [
        ({"user": ROWS // 20, "label": ROWS < 20}, "group"),
        ({"day": DAYS[ROWS // 20], "label": ROWS < 20}, "time"),
        ({"day": DAYS[(ROWS > 250) * 1], "label": (ROWS > 270) | (ROWS % 50 == 0)}, "time"),
        ({"a": rng().permutation(DAYS), "b": DAYS[ROWS * 7 % N]}, "time"),
    ],
)
def test_rows_are_never_shuffled_for_want_of_a_split(elmbench, tmp_path, columns, way_out):
    with pytest.raises(InputError, match=f"--no-{way_out}"):
        planned(tmp_path, table(**columns))
    assert f"--no-{way_out}" in elmbench("fit", "t.csv", "--out", "m").refusal()
    described = elmbench("data", "info", "t.csv")
    assert (described.code, f"--no-{way_out}" in described.out) == (0, True)
    assert planned(tmp_path, table(**columns), f"{way_out}: false").data.grouping is None


def test_what_was_asked_for_is_never_given_up(tmp_path):
    found = planned(tmp_path, table(user=ROWS // 20, label=ROWS < 10), "group: user")
    assert found.data.layout.group == "user"


@pytest.mark.parametrize("days", [DAYS[ROWS * 0], DAYS[(ROWS > 290) * 1]])
def test_a_date_that_hardly_varies_and_tells_nothing_is_no_time(tmp_path, days):
    assert planned(tmp_path, table(exported=days)).data.grouping is None


def test_a_date_that_is_never_before_the_others_is_the_time(tmp_path):
    claims = DAYS + pd.to_timedelta(rng().integers(200, size=N), "D")
    frame = table(policy=DAYS, claim=claims, exported=pd.Timestamp(2030, 1, 1))
    for rows in (frame, frame.sample(frac=1, random_state=0)):
        assert planned(tmp_path, rows).data.layout.time == "claim"


def test_no_split_in_time_cuts_through_a_day(tmp_path):
    moments = DAYS[ROWS // 7] + pd.to_timedelta(ROWS % 7 * 3, "h")
    for values in (moments, moments.as_unit("s").asi8, moments.strftime("%Y%m%d%H%M")):
        assert_apart(ROWS // 7, planned(tmp_path, table(created_at=values)).splits)


def test_of_nested_identifiers_the_coarser_is_the_group(tmp_path):
    found = planned(tmp_path, table(transaction_id=ROWS // 2, customer_id=ROWS // 10))
    assert found.data.layout.group == "customer_id"
    assert_apart(ROWS // 10, found.splits)


def test_copies_that_link_all_the_groups_leave_them_apart(tmp_path):
    rows = (ROWS + 1) // 2  # each user's last row is the next user's first
    frame = table().iloc[rows].assign(user=ROWS // 10)
    found = planned(tmp_path, frame)
    assert_apart(rows, found.splits)
    assert_apart(ROWS // 10, found.splits)


def test_a_test_file_stays_as_it_is_and_what_it_shares_is_named(tmp_path):
    frame = table(user=ROWS // 3)
    frame[-50:].to_csv(tmp_path / "test.csv", index=False)
    found = planned(tmp_path, frame[:-40], "test: test.csv")
    assert (len(found.splits[0].test), found.data.layout.group) == (50, "user")
    notes = " ".join(found.data.notes)
    assert ("4 value(s) of 'user'" in notes, "10 test row(s) are copies" in notes) == (True, True)
    frame[-40:].drop(columns="user").to_csv(tmp_path / "test.csv", index=False)
    assert planned(tmp_path, frame[:-40], "test: test.csv").data.layout.group == "user"


def test_named_sets_keep_their_folds_though_they_have_copies(tmp_path):
    (found,) = plan_of(tmp_path, "datasets: [yeast4]\nmethods: [softmax]").benchmarks
    assert (find_copies(found.data.X) is not None, found.data.grouping) == (True, None)


def test_only_a_set_with_rounding_noise_is_computed_again(tmp_path):
    for name, values in (("noisy", np.where(ROWS % 2, 0.3, 0.1 + 0.2)), ("clean", 0.3)):
        table(k=values).to_csv(tmp_path / f"{name}.csv", index=False)
    runs = plan_of(tmp_path, "datasets: [noisy.csv, clean.csv]\nmethods: [softmax]").groups
    assert [bool(run.identity.revised) for run in runs] == [True, False]
