"""Groups and time hold in every split that estimates or chooses."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from support import plan_of, run, write

from elmbench import load_results
from elmbench.datasets import splits
from elmbench.datasets.dataset import Grouping
from elmbench.errors import InputError
from elmbench.methods import TrainingSet, voting
from elmbench.methods.auto_welm import AutoWELM
from elmbench.seeds import Seeds

SEEDS = Seeds((0,))


def patients(n_groups=120, visits=4):
    """The inputs only tell who the patient is, and each patient's label is a coin's toss."""
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(n_groups), visits)
    X = rng.normal(size=(n_groups, 8))[who] + 0.01 * rng.normal(size=(len(who), 8))
    frame = pd.DataFrame(X.round(3)).add_prefix("x").assign(patient=[f"P{n}" for n in who])
    days = pd.Timestamp(2024, 1, 1) + pd.to_timedelta(who, "D")
    frame = frame.assign(day=days.strftime("%d/%m/%Y"), label=(rng.random(n_groups) < 0.4)[who])
    return frame.sample(frac=1, random_state=0)


@given(
    st.lists(st.tuples(st.integers(0, 1), st.integers(0, 8)), min_size=8, max_size=40),
    st.booleans(),
    st.integers(2, 4),
)
def test_no_key_stands_on_both_sides_and_time_only_goes_forward(rows, in_time, folds):
    y, keys = np.array(rows).T
    grouping = Grouping("k", in_time, keys)
    drawn = splits.inner_splits(y, folds, SEEDS, grouping)
    tested = [row for split in drawn for row in split.test]
    assert len(tested) == len(set(tested))
    assert in_time or len(tested) in (0, len(y))
    if splits.can_hold_out(y, grouping):
        drawn += splits.hold_out(y, 2, 0.3, SEEDS, grouping)
    for split in drawn:
        assert min(len(split.train), len(split.test)) > 0
        assert not set(keys[split.train]) & set(keys[split.test])
        assert not in_time or keys[split.train].max() < keys[split.test].min()


@pytest.fixture
def visits(tmp_path):
    patients().to_csv(tmp_path / "visits.csv", index=False)
    return tmp_path


@pytest.mark.slow
def test_labels_that_only_identify_the_group_score_chance(visits):
    text = """
datasets:
  - {path: visits.csv, label: leaky, group: false, time: false}
  - {path: visits.csv, label: plain}
  - {path: visits.csv, label: grouped, group: patient, time: false}
  - {path: visits.csv, label: timed, time: day, group: false}
methods: {auto-welm: {}, welm-w1: {C: [2^10, 2^20], l: 200}}
split: {folds: 3}
inner_folds: 2
"""
    assert not run(visits, text).failures
    scores = ["gmean", "roc_auc", "validation_gmean", "validation_roc_auc"]
    means = load_results(visits / "out", "validated").groupby(["dataset", "method"])[scores].mean()
    assert (means.loc["leaky"] > 0.8).all(axis=None)
    assert (means.drop("leaky") < 0.6).all(axis=None)


@pytest.mark.parametrize(
    "method", [(), ("--method", "welm-w1", "--set", "C=2^20", "--set", "l=200")]
)
@pytest.mark.parametrize(
    "option", [("--group", "patient", "--no-time"), ("--time", "day", "--no-group"), ()]
)
def test_fit_promises_chance_and_gives_flat_probabilities(elmbench, visits, method, option):
    assert elmbench("fit", "visits.csv", "--out", "m", "--folds", 3, *method, *option).code == 0
    facts = json.loads(elmbench("data", "info", "m", "--json").out)
    assert (facts["attributes"], facts["expected"]["roc_auc"] < 0.62) == (8, True)
    # Calibrated across patients, it would be sure of these rows, which it has seen.
    assert json.loads(elmbench("evaluate", "m", "visits.csv", "--json").out)["brier"] > 0.12


def test_auto_welm_judges_its_layers_across_groups():
    train, grouped = without_and_with_groups(patients())
    held_out = [AutoWELM().fit_with_held_out(own)[1] for own in (train, grouped)]
    leaky, honest = (roc_auc_score(train.y[own.rows], own.scores) for own in held_out)
    assert (leaky > 0.95, honest < 0.62) == (True, True)


def without_and_with_groups(frame):
    train = TrainingSet(frame.filter(like="x").to_numpy(), frame.label.to_numpy(int), 2, SEEDS)
    return train, replace(train, grouping=Grouping("patient", False, frame.patient.to_numpy()))


def test_the_voters_own_hold_outs_keep_to_the_groups():
    """On patients that they have seen, the members are all right, and so need not reject."""
    train, grouped = without_and_with_groups(patients(30))
    voters = voting.DELM(l=40, members=5, held_out=0.3)
    with pytest.warns(UserWarning, match="right on all the rows that judge them"):
        voters.fit(train)
    voters.fit(grouped)  # a warning would be an error
    wary = voting.CSELM(l=80, members=9, reject="margin", delta="auto")
    trusting, doubting = (wary.fit(own).delta for own in without_and_with_groups(patients(60)))
    assert trusting < doubting


def benchmark(folder, keys):
    return plan_of(folder, f"datasets: [{{{keys}}}]\nmethods: [softmax]").benchmarks[0]


def test_repeated_folds_start_with_the_plain_ones(tmp_path):
    plain, repeated = (
        benchmark(tmp_path, f"name: iris0, split: {{folds: 3{more}}}").splits
        for more in ("", ", repeats: 4")
    )
    tests = [tuple(split.test) for split in repeated]
    assert (tests[:3], len(set(tests))) == ([tuple(split.test) for split in plain], 12)
    assert np.bincount(np.concatenate(tests)).tolist() == [4] * 150


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("group: true", "must name a column, or be false"),
        ("group: patiant", "did you mean 'patient'"),
        ("group: label", "both the class and"),
        ("time: patient", "'P.*' is not a number"),
        ("time: day, split: {repeats: 2}", "`repeats` does not apply"),
        (
            "group: patient, time: false, split: {folds: 200}",
            "200 different values of 'patient', not 120",
        ),
        ("group: patient, test: visits.csv", "120 value.s. of 'patient' are in both"),
        ("time: day, test: visits.csv", "some test rows are earlier"),
        ("group: patient, test: bare.csv", "lacks the column 'patient'"),
        ("group: patient, test: gappy.csv", "gappy.csv:2: the group 'patient' is missing"),
    ],
)
def test_mistakes(visits, keys, message):
    frame = patients()
    write(visits / "bare.csv", frame.drop(columns="patient").to_csv(index=False))
    write(visits / "gappy.csv", frame.assign(patient="").to_csv(index=False))
    with pytest.raises(InputError, match=message):
        benchmark(visits, f"path: visits.csv, {keys}")
