"""Categories of many levels, gaps and dates as signals, and the boosted trees that use them."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.preprocessing import TargetEncoder
from support import read_file

from elmbench import AutoWELMClassifier, load_model
from elmbench.datasets.preparation import Preparation
from elmbench.fitting.fold import Fold, training_set
from elmbench.methods.auto_welm import AutoWELM, candidates
from elmbench.methods.auto_welm.candidates import Trials
from elmbench.methods.auto_welm.threshold import softmax_offsets
from elmbench.parts.level_rates import PRIOR_ROWS, LevelRates
from elmbench.parts.trees import BoostedTrees, boost
from elmbench.reading.columns.dates import part_of
from elmbench.seeds import Seeds

# Some of the forty shops are too rare for a model to keep.
pytestmark = pytest.mark.filterwarnings("ignore:column 'shop' has levels")


def table(n, signal, seed=0):
    """Noise in every column but the one that `signal` names."""
    rng = np.random.default_rng(seed)
    shop = rng.integers(40, size=n)
    when = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(60 * 1440, size=n), "min")
    visits = np.where(rng.random(n) < 0.2, np.nan, rng.integers(9, size=n))
    risky = {
        "shop": shop % 5 == 0,
        "visits": np.isnan(visits),
        "hour": when.hour < 5,
        "weekday": when.day_of_week == 6,
        "late": when > "2021-02-18",
        "none": rng.random(n) < 0.2,
    }[signal]
    columns = {"x": rng.normal(size=n).round(3), "shop": [f"shop {own}" for own in shop]}
    frame = pd.DataFrame(columns | {"visits": visits, "when": when})
    return frame, np.where(rng.random(n) < np.where(risky, 0.8, 0.04), "bad", "good")


@pytest.mark.parametrize("signal", ["shop", "visits", "hour", "weekday"])
def test_a_raw_frames_signal_is_found(signal):
    model, (X, y) = AutoWELMClassifier(random_state=0), table(800, signal, seed=1)
    assert roc_auc_score(y == "bad", model.fit(*table(500, signal)).predict_proba(X)[:, 0]) > 0.82


def test_a_dates_position_in_time_is_no_input():
    model, (X, y) = AutoWELMClassifier(random_state=0), table(800, "late", seed=1)
    model.fit(*table(500, "late"))
    weeks_later = X.assign(when=X.when + pd.Timedelta(weeks=9))
    assert np.array_equal(model.predict_proba(X), model.predict_proba(weeks_later))
    assert roc_auc_score(y, model.decision_function(X)) < 0.6
    assert "of the dates in 'when', only the hour and weekday can be an input" in model.notes_


@pytest.mark.parametrize(("signal", "needed"), [("hour", True), ("shop", False)])
def test_a_file_to_predict_needs_the_date_only_if_it_helped(elmbench, tmp_path, signal, needed):
    (X, y), new = table(400, signal), table(50, signal, seed=1)[0]
    X.assign(label=y).to_csv(tmp_path / "t.csv", index=False)
    new.drop(columns="when").to_csv(tmp_path / "new.csv", index=False)
    quick = ("--method", "welm", "--set", "C=64", "--set", "l=30", "--folds", 2, "--jobs", 1)
    assert elmbench("fit", "t.csv", *quick, "--out", "m").code == 0
    assert ("when" in load_model("m").feature_names_in_) == needed
    assert ("an input is missing" in elmbench("predict", "m", "new.csv").err) == needed


@pytest.mark.parametrize(
    ("dates", "form", "parts"),
    [
        (pd.date_range("2020-01-01", periods=60, freq="31h"), "%Y-%m-%d %H:%M", "hour weekday"),
        (pd.date_range("2020-01-01", periods=60, freq="15D"), "%d.%m.%Y", "month"),
        (pd.date_range("2020-05-01", periods=60, freq="MS"), "%b-%Y", "month"),
        (pd.date_range("2020-05-01", periods=60, freq="MS"), "%B %Y", "month"),
        (pd.date_range("2020-01-01", periods=60, freq="D"), "%Y%m%d", "weekday"),
        (pd.date_range("2020-01-01", periods=60, freq="17min"), "%H:%M", "hour"),
        (pd.date_range("2020-01-01", periods=60, freq="17min"), "%Y-%m-%d %H:%M", ""),
    ],
)
def test_a_part_of_a_date_must_recur(tmp_path, dates, form, parts):
    frame = pd.DataFrame({"when": dates.strftime(form), "x": np.sin(range(60)), "y": [0, 1] * 30})
    data = read_file(tmp_path, frame.to_csv(index=False))
    known = {"hour": dates.hour, "weekday": dates.day_of_week + 1, "month": dates.month}
    found = {data.columns[n].part: data.X[:, n].tolist() for n in data.date_parts}
    assert found == {part: known[part].tolist() for part in parts.split()}


def test_parts_before_1970_and_gaps():
    days = np.array(
        [(pd.Timestamp("1969-12-30 23:00") - pd.Timestamp(0)) / pd.Timedelta("1D"), np.nan]
    )
    found = [part_of(days, part) for part in ("hour", "weekday", "month")]
    np.testing.assert_array_equal(found, [[23, np.nan], [2, np.nan], [12, np.nan]])


def test_level_rates_are_scikit_learns_target_encoding():
    rng = np.random.default_rng(0)
    X, y = rng.integers(30, size=(200, 1)) / 7, rng.integers(2, size=200)
    new = np.arange(-1, 33)[:, None] / 7
    layer = LevelRates.fit(X, y[:, None] * 1.0, np.arange(0), np.arange(1))
    expected = TargetEncoder(smooth=PRIOR_ROWS).fit(X, y).transform(new)
    assert layer(new) + y.mean() == pytest.approx(expected)


def test_a_level_is_known_again_on_a_processor_that_rounds_otherwise():
    X = np.log1p(np.arange(60.0) % 20)[:, None]
    layer = LevelRates.fit(X, (X > 1) * 1.0, np.arange(0), np.arange(1))
    for way in (-np.inf, np.inf):
        assert np.array_equal(layer(np.nextafter(X, way)), layer(X))


def test_no_label_reaches_the_held_out_score_of_its_own_row():
    """Levels of two rows are where an encoding gives a label away."""
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.permutation(600) // 2, rng.integers(25, size=600)]).astype(float)
    y = rng.integers(2, size=600)
    fold = Fold(X, y, X[:0], y[:0], 2, nominal=(0, 1))
    trials = Trials(training_set(fold, slice(None), AutoWELM(), Seeds(()))[0])
    areas = [roc_auc_score(y, own.held_out) for own in trials.trees()]
    assert areas == pytest.approx([0.5, 0.5], abs=0.08)


def test_a_row_is_given_rates_that_its_own_part_has_no_say_in():
    rng = np.random.default_rng(0)
    X, targets = rng.integers(9, size=(60, 1)) * 1.0, rng.integers(2, size=(60, 1)) * 1.0
    parts, layer = np.arange(60) % 3, LevelRates.fit(X, targets, np.arange(1), np.arange(1))
    known, flipped = np.flatnonzero(parts < 2), np.where(parts[:, None] > 0, 1 - targets, targets)
    before, after = (layer.unseen(X, own, known, parts) for own in (targets, flipped))
    assert [np.array_equal(before[parts == n], after[parts == n]) for n in range(3)] == [0, 1, 0]


def test_an_unseen_level_is_taken_for_no_other():
    X = np.repeat(np.arange(12.0), np.arange(1, 13))[:, None]
    prepare = Preparation.fit(X, np.zeros(len(X), int), [0], compact=True, bounded=True)
    (numbers,) = prepare(np.append(np.arange(13.0), np.nan)[:, None]).T[list(prepare.numbered)]
    assert (np.diff(numbers[:12]) < 0).all()
    assert numbers[1] < numbers[12] == numbers[13] < numbers[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "method", [(), ("--method", "welm-w1", "--set", "C=1024", "--set", "l=99")]
)
def test_fit_takes_a_category_of_over_a_thousand_levels(elmbench, tmp_path, method):
    rng = np.random.default_rng(0)
    job = np.where(
        rng.random(4000) < 0.45, rng.integers(10, size=4000), rng.integers(9000, size=4000)
    )
    y = rng.random(4000) < np.where(job < 3, 0.7, 0.03)
    frame = pd.DataFrame({"job": [f"as a {n}x" for n in job], "x": rng.normal(size=4000), "y": y})
    frame[:2600].to_csv(tmp_path / "t.csv", index=False)
    frame[2600:].to_csv(tmp_path / "later.csv", index=False)
    assert frame[:2600].job.nunique() > 1000
    assert elmbench("fit", "t.csv", *method, "--folds", 2, "--out", "m").code == 0
    assert json.loads(elmbench("evaluate", "m", "later.csv", "--json").out)["roc_auc"] > 0.85


def test_boosted_trees_match_scikit_learns_on_an_interaction():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 6))
    y = (rng.random(6000) < expit(3 * (X[:, 0] > 0) * X[:, 1] - 2)).astype(int)
    fitted = np.arange(3000) % 3 != np.arange(3)[:, None]
    found = boost([X[:3000]] * 3, y[:3000], fitted, ~fitted, rng)
    assert found.scores == pytest.approx(np.array([f.scores(X[:3000])[:, 0] for f in found.fits]))
    odds = y[:3000].mean() / (1 - y[:3000].mean())
    ours = expit(np.log(odds) + BoostedTrees.mean(found.fits).scores(X[3000:]))
    peer = HistGradientBoostingClassifier(max_iter=40, max_depth=3).fit(X[:3000], y[:3000])
    assert log_loss(y[3000:], ours) < 1.02 * log_loss(y[3000:], peer.predict_proba(X[3000:]))


def test_a_raw_frame_may_have_any_index_and_pandas_own_types():
    (X, y), model = table(200, "shop"), AutoWELMClassifier(random_state=0)
    expected = model.fit(X, y).predict_proba(X)
    typed = X.astype({"shop": "category", "visits": "Int64"}).set_axis(X.index[::-1] + 7)
    assert np.array_equal(model.fit(typed, pd.Series(y)).predict_proba(typed), expected)
    assert np.array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(X[:1]).round(6), expected[:1].round(6)
    )


def test_quick_layers_agree_with_exact_ones():
    X = np.random.default_rng(0).normal(size=(candidates.LONG, 5))
    fold = Fold(X, (X[:, 0] > 1) * 1, X[:0], X[:0], 2)
    train = training_set(fold, slice(None), AutoWELM(), Seeds(()))[0]
    _, *others = Trials(train).layers(candidates.recipes_for(len(X)))
    for member in (own.member for own in others):
        view, nodes, *rest = member.layer.steps
        exact = replace(member.layer, steps=(view, replace(nodes, quick=False), *rest))
        assert nodes.quick
        assert member.scores(train.X) == pytest.approx(exact(train.X) @ member.beta, abs=1e-4)


def test_the_offsets_of_many_classes_are_a_balanced_softmaxs():
    y = np.repeat([0, 1, 2], [6000, 3000, 1500])
    fair = 2 * np.eye(3)[y] + np.random.default_rng(0).normal(size=(len(y), 3))
    scores = fair + np.array([2.0, -0.5, -1.5])
    oracle = LogisticRegression(C=1e4, class_weight="balanced").fit(scores, y)
    ours = (scores + softmax_offsets(scores, y)).argmax(axis=1)
    assert (ours == oracle.predict(scores)).mean() > 0.98
