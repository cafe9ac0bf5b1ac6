"""A new aim for a saved model, from the held-out scores that it has counted."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import precision_recall_curve

from elmbench import load_model
from elmbench.model import model_file
from elmbench.model.aiming import ScoreCounts, bundled
from elmbench.model.assessment import OF_ANSWERS, Answered, assess
from elmbench.model.operating_point import Aim, operating_point

STORED = Path(__file__).parents[1] / "stored"
QUICK = ("--method=welm-w1", "--set=C=64", "--set=l=20", "--folds=3", "--jobs=1")


def table(kind, n=900):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n, 3)).round(3), columns=list("abc"))
    time = np.linspace(0, 1, n)
    log_odds = 2 * frame.a - 2.5 - 3 * (time - 0.5) * (kind == "drift")
    if kind in ("groups", "both"):
        frame["patient"] = [f"P{number}" for number in rng.permutation(n) // 4]
    if kind in ("dates", "drift", "both"):
        frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta((300 * time).astype(int), "D")
    labels = np.where(rng.random(n) < expit(log_odds), "rare", "usual")
    if kind == "classes":
        labels = np.where((labels == "usual") & (frame.b > 0), "other", labels)
    return frame.assign(label=labels)


def facts(elmbench, model):
    return json.loads(elmbench("data", "info", model, "--json").out)


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("plain", (), ("--recall", 0.63)),
        ("groups", ("--recall", 0.9), ("--precision", 0.5)),
        ("dates", ("--cost", 2), ("--recall", 1)),
        ("drift", (), ("--cost", 7)),
        ("both", (), ("--precision", 0.99)),
        ("classes", (), ("--recall", 0.8)),
    ],
)
def test_a_new_aim_is_that_of_a_new_fit(elmbench, kind, first, second):
    table(kind).to_csv("t.csv", index=False)
    elmbench("fit", "t.csv", "--out=old", *QUICK, *first)
    fitted = elmbench("fit", "t.csv", "--out=refitted", *QUICK, *second)
    labels = elmbench("predict", "refitted", "t.csv").out
    Path("t.csv").rename("elsewhere.csv")
    aimed = elmbench("aim", "old", *second, "--out=aimed")
    new, expected = facts(elmbench, "aimed"), facts(elmbench, "refitted")
    for name in ("threshold", "expected", "positive"):
        assert new[name] == expected[name]
    assert new["expected"]["recall"] != facts(elmbench, "old")["expected"]["recall"]
    assert bool(new["expected"].get("later")) == (kind == "drift")
    assert elmbench("predict", "aimed", "elsewhere.csv").out == labels
    assert ("cannot be met" in aimed.err) == ("cannot be met" in fitted.err)
    assert ("cannot be met" in aimed.err) == (kind in ("dates", "both"))


def test_what_is_stored_for_it_shows_no_row(elmbench):
    table("both", 1200).to_csv("t.csv", index=False)
    elmbench("fit", "t.csv", "--out=m", *QUICK)
    aiming = model_file.load(Path("m")).aiming
    tested = [trial.tested for trial in aiming.trials]
    for counts in (aiming.basis.counts, *tested, *(trial.basis.counts for trial in aiming.trials)):
        assert (np.diff(counts.log_odds) >= 0).all()  # so the rows' order is gone
        assert (counts.log_odds % counts.step == 0).all()
        assert np.ptp(counts.log_odds) / counts.step < 4096
    assert sum(counts.sizes.sum() for counts in tested) <= 1200
    blocks, bundles = np.concatenate([counts.units for counts in tested]).T
    assert (len(set(blocks)), 20 <= len(set(bundles)) <= 300 // 5) == (20, True)


def test_a_bundle_has_whole_groups_and_five_of_them():
    groups = np.random.default_rng(0).permutation(3000) // 7 * 13
    pairs = pd.DataFrame({"group": groups, "bundle": bundled(groups)})
    assert pairs.groupby("group").bundle.nunique().max() == 1
    assert pairs.groupby("bundle").group.nunique().min() >= 5


@pytest.mark.parametrize("seed", range(5))
def test_thresholds_on_counts_against_scikit_learn_on_the_rows(seed):
    rng = np.random.default_rng(seed)
    members = rng.random(5000) < 0.1
    log_odds = rng.normal(2 * members)
    counts = ScoreCounts.of(log_odds, members.astype(int))
    precisions, recalls, _ = precision_recall_curve(members, log_odds)
    for aim, recall in (
        (Aim("precision", 0.6), recalls[precisions >= 0.6].max()),
        (Aim("recall", 0.8), 0.8),
    ):
        point = operating_point(aim, counts.log_odds, counts.y == 1, sizes=counts.sizes)
        flagged = log_odds >= point.log_odds
        assert flagged[members].mean() == pytest.approx(recall, abs=0.01)
        assert members[flagged].mean() >= 0.6 or aim.kind == "recall"
        assert counts.share_from(point.log_odds) == flagged.mean()


def test_counted_rows_get_the_figures_and_intervals_of_the_rows_themselves():
    y, answers, sizes = np.array([[0, 0, 1, 1], [0, 1, 0, 1], [1700, 180, 25, 95]])
    counted = assess(Answered(y, answers, np.zeros((4, 2)), 0 * y, repeats=sizes), 1, [])
    rows = y.repeat(sizes), answers.repeat(sizes), np.zeros((2000, 2)), np.zeros(2000, int)
    each = assess(Answered(*rows), 1, [])
    assert (counted["rows"], counted["recall"]) == (2000, 95 / 120)
    for name in OF_ANSWERS:
        assert counted[name] == pytest.approx(each[name])
        assert counted["intervals"][name] == pytest.approx(each["intervals"][name], abs=0.015)


@pytest.mark.parametrize("name", ["format1/models/welm-w1", "format5/models/auto-welm"])
def test_an_older_model_says_to_fit_again(elmbench, name):
    model = STORED / f"{name}.model"
    assert "fit it again" in elmbench("aim", model, "--recall=0.5", "--out=m").refusal()
    assert not Path("m").exists()
    with pytest.raises(ValueError, match="fit it again"):
        load_model(model).with_aim(recall=0.5)


def test_mistakes_lose_nothing(elmbench):
    table("plain", 200).to_csv("t.csv", index=False)
    elmbench("fit", "t.csv", "--out=m", *QUICK)
    assert "one of --recall" in elmbench("aim", "m", "--out=n").refusal()
    assert "only one of" in elmbench("aim", "m", "--cost=2", "--recall=0.5", "--out=n").refusal()
    assert "overwrite an input" in elmbench("aim", "m", "--cost=2", "--out=m").refusal()
    assert "not a model" in elmbench("aim", "m", "--cost=2", "--out=t.csv").refusal()
    assert "not a model file" in elmbench("aim", "t.csv", "--cost=2", "--out=n").refusal()
