"""The default model keeps no rare level, and no value of a single row."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from elmbench import AutoWELMClassifier, load_model
from elmbench.model import model_file


def people(n, rows_each, seed=0):
    rng = np.random.default_rng(seed)
    who = np.arange(n).repeat(rows_each)
    income = rng.lognormal(10, 1, n).round(2)[who]
    frame = pd.DataFrame({"name": [f"Anna {chr(97 + n % 26)}{n}x" for n in who], "income": income})
    town = np.where(who < 4, "Tinyton", np.array(["Bath", "York"])[who % 2])
    frame = frame.assign(town=town, lab=rng.uniform(size=len(who)).round(6))
    return frame.assign(label=(rng.random(n) < 0.3)[who] * 1)


def fitted(elmbench, frame, *options):
    frame.to_csv("t.csv", index=False)
    answer = elmbench("fit", "t.csv", "--out=m", "--folds=2", "--nominal=name", *options)
    assert answer.code == 0, answer.err
    with np.load("m") as arrays:
        return answer, arrays["description"].tobytes().decode(), dict(arrays)


@pytest.mark.filterwarnings("ignore:.* of the rows are flagged", "ignore:.* has shifted")
@pytest.mark.parametrize(("rows_each", "options"), [(1, ()), (7, ("--group=name",))])
def test_no_level_of_fewer_than_five_rows_or_groups_is_kept(elmbench, rows_each, options):
    frame = people(129, rows_each)
    answer, text, _ = fitted(elmbench, frame, *options)
    assert ("Anna" in text, "Tinyton" in text, "York" in text) == (False, False, True)
    assert "are not saved, in 'name', 'town'" in answer.err
    with pytest.warns(UserWarning, match="rare or not seen in training"):
        risks = load_model("m").predict_proba(frame.assign(income=2e4, lab=0.5, town="York"))
    assert np.ptp(risks[:, 1]) < 1e-9


def test_no_number_of_a_single_row_can_be_read_back(elmbench):
    frame = people(129, 1)  # so that every quantile would fall on a row
    frame.loc[5, "income"] = 9_876_543.21
    _, text, arrays = fitted(elmbench, frame)
    preparation = model_file.load(Path("m")).preparation
    held = np.concatenate([own.ravel() for own in arrays.values() if own.dtype.kind == "f"])
    for place, name in ((1, "income"), (3, "lab")):
        (own,) = np.flatnonzero(preparation.source == place)
        unscaled = held / preparation.factor[own] + preparation.centre[own]
        for numbers in (held, unscaled):
            assert not np.isclose(numbers[:, None], frame[name].to_numpy(), 1e-12, 0).any()
    assert preparation.ranges[1][1] < frame.income.max() / 4
    assert "9876543" not in text + json.dumps(preparation.ranges)


@pytest.mark.filterwarnings("ignore:column 'job' has levels that were rare")
def test_pooling_rare_levels_costs_nothing():
    rng = np.random.default_rng(0)
    job = np.where(rng.random(4000) < 0.6, rng.integers(8, size=4000), rng.integers(8, 900, 4000))
    chances = np.where(job < 2, 0.6, np.where(job < 8, 0.03, 0.25))
    X, y = pd.DataFrame({"job": [f"as a {n}x" for n in job]}), rng.random(4000) < chances
    model = AutoWELMClassifier(random_state=0).fit(X[:700].assign(x=rng.normal(size=700)), y[:700])
    found = roc_auc_score(y[700:], model.predict_proba(X[700:].assign(x=0.0))[:, 1])
    assert found > roc_auc_score(y[700:], chances[700:]) - 0.02


def test_a_class_of_four_rows_at_the_end_of_a_range_is_still_found():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": np.append(rng.normal(size=150), [8, 9, 10, 11]), "b": rng.random(154)})
    model = AutoWELMClassifier(random_state=0).fit(X, X.a > 5)
    assert model.predict(pd.DataFrame({"a": [0, 2, 7, 20], "b": 0.5})).tolist() == [0, 0, 1, 1]
