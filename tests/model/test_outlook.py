"""What `fit` says to expect, and its warnings: seasons, drift, chance and the training rows."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from elmbench.model.estimate import has_trend
from elmbench.model.sketch import Sketch
from elmbench.reading.schema import Column

WELM = ("--method=welm-w1", "--set=C=64", "--set=l=30", "--jobs=1")


def year(law, n, number, seed=0):
    rng = np.random.default_rng([seed, number])
    days, X = np.sort(rng.integers(365, size=n)), rng.normal(size=(n, 3))
    t = number + days / 365
    if law == "seasons":
        X[:, 0] = -1.3 * np.cos(2 * np.pi * t) + 0.4 * X[:, 0]
    log_odds = {
        "seasons": 1.8 * X[:, 0] + 1.2 * X[:, 1] - 4,
        "a new cause": 2.5 * np.where(t < 0.7, X[:, 0], X[:, 1]) - 4,
        "rarer": 2 * X[:, 0] - 2.5 - 2.5 * np.minimum(t, 1),
        "noise": 0 * t - 2,
    }[law]
    frame = pd.DataFrame(X.round(2), columns=["a", "b", "idle"])
    dates = pd.Timestamp(2021 + number, 1, 1) + pd.to_timedelta(days, "D")
    return frame.assign(date=dates, label=(rng.random(n) < expit(log_odds)) * 1)


def fit(elmbench, frame, *options):
    frame.to_csv("train.csv", index=False)
    answer = elmbench("fit", "train.csv", "--out=m", *options)
    assert answer.code == 0, answer.err
    return answer, json.loads(elmbench("data", "info", "m", "--json").out)


def evaluate(elmbench, frame):
    frame.to_csv("test.csv", index=False)
    return elmbench("evaluate", "m", "test.csv", "--json")


def assert_held(facts, found, names=("recall", "precision")):
    for name in names:
        low, high = facts["expected"]["intervals"][name]
        assert low <= json.loads(found.out)[name] <= high, name


@pytest.mark.parametrize("method", [WELM, pytest.param((), marks=pytest.mark.slow)])
def test_the_figures_hold_in_the_next_year_of_a_seasonal_table(elmbench, method):
    answer, facts = fit(elmbench, year("seasons", 1900, 0), "--recall=0.8", *method)
    found = evaluate(elmbench, year("seasons", 15_000, 1))
    assert_held(facts, found, ("recall", "precision", "flagged", "average_precision"))
    assert np.ptp(facts["expected"]["intervals"]["precision"]) < 0.2
    assert (set(facts["importances"]), "Warning" in answer.err) == ({"a", "b"}, False)
    listed = next(line for line in answer.out.splitlines() if line.startswith("--recall 0.25"))
    assert float(listed.split()[3].rstrip("%")) == pytest.approx(25, abs=8)


@pytest.mark.parametrize("law", ["a new cause", "rarer"])
def test_drift_is_named_and_covered(elmbench, law):
    answer, facts = fit(elmbench, year(law, 2500, 0), "--recall=0.8", *WELM)
    assert "later periods by 'date' do worse" in answer.err
    assert "do worse" in elmbench("data", "info", "m").out
    assert facts["expected"]["later"]["precision"] < facts["expected"]["precision"]
    assert_held(facts, evaluate(elmbench, year(law, 15_000, 1)))


def test_stormy_periods_are_seldom_taken_for_a_trend():
    rng, periods, alarms = np.random.default_rng(0), np.arange(2000) // 100, 0
    for _ in range(100):
        X = rng.normal(size=(2000, 4))
        members = rng.random(2000) < expit(X[:, 0] - 2.5 + 0.7 * rng.normal(size=20)[periods])
        alarms += has_trend(X, members, X[:, 0] - 2.3, periods)
    assert alarms <= 8


def test_a_model_no_better_than_chance_says_so_and_names_what_it_left_out(elmbench):
    frame = year("noise", 500, 0).drop(columns="date")
    remarks = [f"{'smoke' if own else 'fine'} in run {n}" for n, own in enumerate(frame.label)]
    answer, _ = fit(elmbench, frame.assign(remark=remarks), *WELM)
    for text in (answer.err, elmbench("data", "info", "m").out):
        (warning,) = (line for line in text.splitlines() if "no better than chance" in line)
        assert "'remark'" in warning


def test_evaluate_warns_of_the_training_rows_and_of_no_others(elmbench):
    train, fresh = year("seasons", 800, 0), year("seasons", 800, 1)
    fit(elmbench, train, *WELM)
    shuffled = train.sample(frac=1, random_state=0)
    for rows in (train, shuffled[:300], shuffled[train.columns[::-1]], pd.concat([train, fresh])):
        assert "the model's training rows" in evaluate(elmbench, rows).err
    assert "Warning" not in evaluate(elmbench, fresh).err


@pytest.mark.parametrize("values", [2, 6, 12, 10**6])
def test_new_rows_that_equal_training_rows_by_nature_are_not_taken_for_them(values):
    rng, columns = np.random.default_rng(0), [Column("c")] * 4
    for size in (30, 1000):
        train = rng.integers(values, size=(size, 4)) * 1.0
        sketch = Sketch.of(train, columns, None)
        assert sketch.share_known(train[::-1], columns) == 1
        for n in (5, 500, 20_000):
            assert sketch.share_known(rng.integers(values, size=(n, 4)) * 1.0, columns) == 0
    assert values < 12 or sketch.matching < 0.75
