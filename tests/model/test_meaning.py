"""New rows are read as the training rows were meant, and a new category is an ordinary one."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from elmbench import AutoWELMClassifier, load_model

WELM = ("--method=welm-w1", "--set=C=4096", "--set=l=60")
STORED = Path(__file__).parents[1] / "stored/format5-raw"


def shifts(n, seed=0):
    rng = np.random.default_rng(seed)
    when = pd.Timestamp(2024, 1, 1) + pd.to_timedelta(rng.integers(60 * 1440, size=n), "min")
    member = rng.random(n) < 0.4
    bad = rng.random(n) < np.where((when.hour < 6) & ~member, 0.9, 0.03)
    return pd.DataFrame({"when": when, "x": rng.normal(size=n), "member": member, "label": bad})


def fit(elmbench, frame, *options):
    frame.to_csv("train.csv", index=False)
    answer = elmbench("fit", "train.csv", "--out=m", "--folds=2", "--jobs=1", *options)
    assert answer.code == 0, answer.err


def predict(elmbench, frame, model="m"):
    frame.to_csv("new.csv", index=False)
    return elmbench("predict", model, "new.csv", "--probabilities")


def written(frame, form):
    return frame.assign(when=frame.when.dt.strftime(form))


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%d/%m/%Y %H:%M"])
@pytest.mark.parametrize("zone", ["", "+09:00"])
def test_a_clock_time_is_the_same_with_a_zone_or_without(elmbench, form, zone):
    fit(elmbench, written(shifts(400), form + zone), *WELM)
    new = shifts(100, 1)
    expected = predict(elmbench, written(new, form + zone)).out
    assert expected.count("\nTrue") > 5
    for other in ("", "+10:00", "+0900") if zone else ("Z", "+09:00", " -0330", " UTC"):
        assert predict(elmbench, written(new, form + other)).out == expected


def test_a_time_in_the_zone_of_another_place_is_converted(elmbench):
    def in_tokyo(frame):
        return frame.assign(when=frame.when.dt.tz_localize("+09:00"))

    fit(elmbench, in_tokyo(shifts(400)), *WELM)
    new = in_tokyo(shifts(100, 1))
    answer = predict(elmbench, new.assign(when=new.when.dt.tz_convert("UTC")))
    assert (answer.out, "converted to UTC+9" in answer.err) == (predict(elmbench, new).out, True)


def test_an_earlier_model_still_reads_a_zoned_time_in_utc(elmbench):
    rows, model = (
        pd.read_csv(STORED / "rows.csv", parse_dates=["when"]),
        STORED / "models/auto-welm.model",
    )
    moved = rows.assign(when=rows.when.dt.tz_localize("UTC").dt.tz_convert("+01:00"))
    assert predict(elmbench, moved, model).out == predict(elmbench, rows, model).out != ""


def test_a_date_without_the_time_that_the_model_needs_is_an_error(elmbench):
    fit(elmbench, shifts(400), *WELM)
    new = shifts(30, 1)
    one = written(new, "%Y-%m-%d %H:%M")
    one.loc[7, "when"] = "2024-01-05"
    assert (
        "new.csv:9: column 'when': '2024-01-05' has no time of day"
        in predict(elmbench, one).refusal()
    )
    assert "no time of day" in predict(elmbench, written(new, "%d %b %Y")).refusal()
    days = new.assign(when=new.when.dt.normalize())
    days.to_excel("new.xlsx", index=False)
    assert "no time of day" in elmbench("predict", "m", "new.xlsx").refusal()
    with pytest.raises(ValueError, match="no time of day"):
        load_model("m").predict(days)
    assert predict(elmbench, written(days, "%Y-%m-%d %H:%M")).code == 0


def test_midnight_may_lack_its_time_if_it_did_in_training(elmbench):
    train = written(shifts(400), "%Y-%m-%d %H:%M")
    train.loc[3, "when"] = "2024-01-05"
    fit(elmbench, train, *WELM)
    assert ("when" in load_model("m").feature_names_in_, predict(elmbench, train).code) == (True, 0)


@pytest.mark.parametrize("kinds", [(bool, int), (bool, float), (int, bool)])
def test_true_and_false_are_one_and_zero(elmbench, kinds):
    trained, given = ({"member": kind, "label": kind} for kind in kinds)
    fit(elmbench, shifts(400).astype(trained), *WELM)
    new, answers = shifts(100, 1), []
    for frame in (new.astype(trained), new.astype(given)):
        answers.append((predict(elmbench, frame).out, elmbench("evaluate", "m", "new.csv").out))
        answers.append(load_model("m").predict_proba(frame).tolist())
    assert answers[:2] == answers[2:]
    assert all(answers[0])


def towns(n=400):
    rng = np.random.default_rng(0)
    town = rng.choice(["Bath", "Leeds", "York"], n, p=[0.5, 0.3, 0.2])
    label = rng.random(n) < np.where(town == "Bath", 0.5, 0.06)
    return pd.DataFrame({"town": town, "x": rng.normal(size=n), "label": label})


@pytest.mark.parametrize(
    "method",
    [
        (),
        *(("--method=welm-w1", "--set=C=2^20", "--set=l=30", f"--seed={n}") for n in range(3)),
        ("--method=softmax",),
        ("--method=kernel-welm", "--set=C=1024", "--set=gamma=2"),
        ("--method=cs-d-elm", "--set=members=9"),
    ],
    ids=" ".join,
)
def test_a_new_category_gets_an_ordinary_risk(elmbench, method):
    train = towns()
    fit(elmbench, train, *method)
    for town in ("Hull", None):
        risks = pd.read_csv(io.StringIO(predict(elmbench, train.assign(town=town)).out)).p_True
        assert risks.mean() == pytest.approx(train.label.mean(), abs=0.05)


def test_so_it_does_in_the_estimator():
    X, y = towns().drop(columns="label"), towns().label
    model = AutoWELMClassifier(random_state=0).fit(X, y)
    new = X.assign(town="Hull")
    with pytest.warns(UserWarning, match="'town' has levels not seen in training: Hull"):
        risks, labels, scores = (
            model.predict_proba(new),
            model.predict(new),
            model.decision_function(new),
        )
    assert risks[:, 1].mean() == pytest.approx(y.mean(), abs=0.05)
    assert np.array_equal(labels, scores > 0)
