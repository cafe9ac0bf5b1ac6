"""New rows against the training rows, and the promise against what is found."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import precision_score, recall_score

import elmbench as package
from elmbench.model import model_file
from elmbench.model.assessment import Answered, assess
from elmbench.model.drift import Watch
from elmbench.model.evaluating import judged
from elmbench.reading import sources

QUICK = {"method": "softmax", "set": {"lambda": 1e-4}, "folds": 3, "jobs": 1, "recall": 0.8}


def table(n, year, days=(0, 365), kind="seasons"):
    rng = np.random.default_rng(year)
    day, who = np.sort(rng.integers(*days, size=n)), rng.permutation(n) // 25
    temp = 12 - 10 * np.cos(2 * np.pi * day / 365) + rng.normal(0, 2, n)
    load, idle = rng.normal(size=(2, n))
    site = rng.choice(["north", "south", "east"], n)
    frame = pd.DataFrame({"temp": temp, "load": load, "idle": idle, "on": rng.integers(2, size=n)})
    if kind == "groups":
        frame["temp"] = temp = 12 + 7 * rng.normal(size=n)[who]
        frame["machine"] = [f"M{year}-{number}" for number in who]
    else:
        frame["date"] = pd.Timestamp(2000 + year, 1, 1) + pd.to_timedelta(day, "D")
    log_odds = 1.5 * load + 0.15 * temp + 1.5 * (site == "east") + 1.5 * frame.on - 6.5
    numbers = frame.select_dtypes("float").round(3)
    return frame.assign(**numbers, site=site, failed=(rng.random(n) < expit(log_odds)).astype(int))


@pytest.fixture(scope="module")
def model():
    return package.fit(table(3000, 0), **QUICK)


@pytest.fixture
def command(model, elmbench):
    model.save("m")

    def call(name, rows, *options):
        rows.to_csv("new.csv", index=False)
        return elmbench(name, "m", "new.csv", *options)

    return call


def said(model, rows):
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.predict(rows)
    return " ".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    ("name", "change", "sign"),
    [
        ("load", lambda values: values / 60, "against -1."),
        ("temp", lambda values: 1.8 * values + 32, "mostly 3"),
        ("on", lambda values: values / 100, "mostly 0 to 0.01"),
        ("site", lambda values: values.replace("east", "north"), "% 'north', against 3"),
        ("load", lambda values: values.mask(values.index % 2 == 0), "50% empty, against 0%"),
    ],
)
def test_a_shifted_column_is_named_and_no_other(command, model, name, change, sign):
    rows = table(800, 1)
    rows = rows.assign(**{name: change(rows[name])})
    answer = command("evaluate", rows, "--json")
    assert json.loads(answer.out)["drift"] == [name]
    for text in (answer.err, command("predict", rows).err, "Warning: " + said(model, rows)):
        assert f"column {name!r} has shifted" in text
        assert sign in text


def test_a_column_that_the_model_does_without_is_not_named(command):
    rows = table(800, 1)
    answer = command("evaluate", rows.assign(idle=rows.idle / 60), "--json")
    assert (json.loads(answer.out)["drift"], "Warning" in answer.err) == ([], False)


def test_flags_far_from_the_promise_are_a_warning(command):
    rows = table(800, 1)
    answer = command("evaluate", rows.assign(load=rows.load - 2), "--json")
    assert "% of the rows are flagged, where" in answer.err.splitlines()[-1]
    assert answer.err.splitlines()[-1].startswith("Warning")
    assert json.loads(answer.out)["kept"] is False


def test_a_season_is_a_note_and_no_warning(command, model):
    summer = table(1000, 1, days=(170, 200))
    err = command("predict", summer).err
    assert "Note: column 'temp' differs from the training rows as a whole" in err
    assert "the training file's own had" in err
    assert ("Warning" in err, said(model, summer)) == (False, "")


@pytest.mark.parametrize(("kind", "group"), [("seasons", None), ("groups", "machine")])
def test_rows_of_the_training_law_get_no_warning_however_many(kind, group):
    model = package.fit(table(1000, 0, kind=kind), group=group, **QUICK)
    sizes = [1, 3, 10, 50, 200, 1000, 5000] * 4 + [50_000]
    texts = [said(model, table(n, year, kind=kind)) for year, n in enumerate(sizes, 1)]
    assert sum("shifted" in text or "flagged" in text for text in texts) <= 1


def test_the_verdict_does_not_depend_on_how_a_file_is_cut(command, model, monkeypatch, tmp_path):
    rows = table(5000, 1).assign(load=lambda rows: rows.load / 60)
    whole = command("predict", rows)
    monkeypatch.setattr(sources, "BLOCK_BYTES", 2**14)
    assert command("predict", rows) == whole
    predictor = model_file.load(tmp_path / "m")
    X = np.random.default_rng(0).normal(size=(3000, len(predictor.columns))).round().clip(0, 1)
    in_parts = Watch(predictor)
    for part in np.array_split(X, 7):
        in_parts.add(part, np.zeros(len(part)))
    assert in_parts.drift() == Watch(predictor).add(X, np.zeros(len(X))).drift()
    assert in_parts.drift().columns


def test_promised_stands_beside_found(command, model):
    out = command("evaluate", table(3000, 1)).out
    (line,) = (line for line in out.splitlines() if line.startswith("recall"))
    found = model.evaluate(table(3000, 1))
    assert line.split()[1::4] == [
        f"{100 * each['recall']:.1f}%" for each in (model.expected, found)
    ]
    assert (found["kept"], "The promise is kept" in out) == (True, True)


def test_there_is_no_telling_from_few_rows_training_rows_or_another_class(model):
    assert model.evaluate(table(30, 1))["kept"] is None
    assert model.evaluate(table(3000, 1), positive=0)["kept"] is None
    assert model.evaluate(table(300, 1).query("failed == 0"))["kept"] is None
    with pytest.warns(UserWarning, match="training rows"):
        assert model.evaluate(table(3000, 0))["kept"] is None


@pytest.mark.parametrize(("recall", "kept"), [(0.95, True), (0.71, True), (0.69, False)])
def test_chance_on_both_sides_is_allowed_for(recall, kept):
    promised = {"recall": 0.8, "intervals": {"recall": [0.72, 0.86]}}
    found = {"recall": recall, "intervals": {"recall": [recall - 0.06, recall + 0.06]}}
    assert judged(promised, found, 100, 300)[0] is kept  # by a margin of √(8² + 6²) = 10 points


@pytest.mark.parametrize(("missed", "kept"), [(1, None), (2, None), (3, False)])
def test_a_miss_or_two_break_no_promise(missed, kept):
    y = np.repeat([0, 1], [500, missed])
    found = assess(Answered(y, 0 * y, np.zeros((len(y), 2)), 0 * y), 1, [])
    promised = {"recall": 0.83, "intervals": {"recall": [0.8, 0.86]}}
    assert judged(promised, found, missed, 0)[0] is kept
    assert found["intervals"]["flagged"] == pytest.approx([0, 0.0076], abs=1e-4)  # Wilson's


@pytest.mark.parametrize(
    ("by", "keys"),
    [
        ("day", lambda rows: rows.date.dt.strftime("%Y-%m-%d")),
        ("week", lambda rows: rows.date.map(lambda d: "{}-W{:02}".format(*d.isocalendar()))),
        ("month", lambda rows: rows.date.dt.strftime("%Y-%m")),
        ("quarter", lambda rows: rows.date.map(lambda d: f"{d.year}-Q{d.quarter}")),
        ("year", lambda rows: rows.date.dt.year.astype(str)),
        ("site", lambda rows: rows.site),
        ("region", lambda rows: rows.region.fillna("(missing)")),
    ],
)
def test_each_period_has_the_figures_of_its_rows(command, model, by, keys):
    rows = table(400, 4, days=(360, 372) if by == "day" else (340, 400))
    rows["region"] = np.random.default_rng(0).choice(["007", "=x", None], len(rows))
    periods = json.loads(command("evaluate", rows, "--json", "--by", by).out)["periods"]
    parts = dict(list(rows.assign(flag=model.predict(rows)).groupby(keys(rows))))
    assert sorted(period["period"] for period in periods) == sorted(parts)
    for period in periods:
        part = parts[period["period"]]
        assert (period["rows"], period["flagged"]) == (len(part), pytest.approx(part.flag.mean()))
        if part.failed.any():
            assert period["recall"] == pytest.approx(recall_score(part.failed, part.flag))
            precision = precision_score(part.failed, part.flag, zero_division=0)
            assert period["precision"] == pytest.approx(precision)


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%Y%m%d", "%Y-%m-%dT23:30:00-08:00"])
def test_periods_follow_the_dates_as_they_are_written(command, form):
    rows = table(200, 1, days=(20, 45))
    written = rows.assign(date=rows.date.dt.strftime(form))
    periods = json.loads(command("evaluate", written, "--json", "--by=month").out)["periods"]
    assert [period["rows"] for period in periods] == rows.groupby(
        rows.date.dt.month
    ).size().tolist()


def test_a_mistaken_by_is_named(command):
    rows = table(2500, 1)
    assert "'site'" in command("evaluate", rows, "--by=sit").refusal()
    assert "limit is 2,000" in command("evaluate", rows.assign(n=rows.index), "--by=n").refusal()
    undated = rows.drop(columns="date")
    assert "needs a column of dates" in command("evaluate", undated, "--by=month").refusal()
    by_column = command("evaluate", undated.assign(month=rows.date.dt.month), "--by=month").out
    assert [line.split()[0] for line in by_column.splitlines()[-12:]] == list(
        map(str, range(1, 13))
    )
