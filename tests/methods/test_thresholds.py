"""`threshold:`, scores that tell no class from another, and the public solve."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score
from support import blobs, plan_of, run, write

from elmbench import load_results
from elmbench.datasets.dataset import Grouping
from elmbench.methods import TrainingSet, ridge_solve
from elmbench.methods.thresholding import f1_offsets, held_out_splits
from elmbench.seeds import Seeds

OWN = """
import numpy as np
from elmbench.methods import Method
from elmbench.methods.models import Linear, Network

class Accumulate(Method):
    def fit(self, train):
        layer = train.hidden_layer(5)
        beta = np.zeros((5, train.n_classes))
        beta += layer(train.X).T @ train.targets[:, :1]
        return Network(layer, beta)

class Nothing(Method):
    def fit(self, train):
        return Linear(np.zeros((train.X.shape[1], train.n_classes)), np.zeros(train.n_classes))

class Labels(Method):
    def fit(self, train):
        return self
    def predict(self, X):
        return np.zeros(len(X), dtype=int)

class Stump(Method):
    threshold: float = 0.0
    def fit(self, train):
        return Linear(np.eye(train.X.shape[1], 1), np.array([-self.threshold]))
"""


def scores_of(folder, methods, sets="yeast4"):
    write(folder / "m.py", OWN)
    assert not run(
        folder, f"datasets: [{sets}]\ninner_folds: 0\nmethods: {methods}", jobs=1
    ).failures
    return load_results(folder / "out")


def test_a_threshold_moves_the_labels_for_its_goal_and_leaves_the_ranking(tmp_path):
    rows = scores_of(tmp_path, "{elm: {C: 64, l: 30, threshold: [null, gmean, f1]}}")
    means = rows.groupby("param_threshold")[["gmean", "f1", "roc_auc"]].mean()
    assert (means.gmean.idxmax(), means.f1.idxmax()) == ("gmean", "f1")
    assert means.gmean["gmean"] > 0.75 > 0.3 > means.gmean["null"]
    assert means.roc_auc.nunique() == 1
    plain = scores_of(tmp_path, "{elm: {C: 64, l: 30}}")
    assert plain.gmean.tolist() == rows[rows.param_threshold == "null"].gmean.tolist()


@pytest.mark.parametrize(
    "entry",
    [
        "method: sklearn.naive_bayes.GaussianNB",
        "method: bwelm, C: [1, 64], l: [5, 9], rounds: 2",
        "method: softmax, lambda: 0.01",
        "method: under-bagging, C: 1, l: 9, bags: 2",
        "method: elm, C: 1, l: 9, resample: imblearn.over_sampling.SMOTE",
    ],
)
def test_any_method_with_scores_takes_one_whatever_its_classes(tmp_path, entry):
    rows = scores_of(
        tmp_path, f"{{m: {{{entry}, threshold: gmean}}}}", "ecoli3, new-thyroid, pageblocks"
    )
    assert (rows.groupby("dataset").gmean.mean()[["ecoli3", "new-thyroid"]] > 0.6).all()


def test_the_test_rows_have_no_part_in_a_threshold(tmp_path):
    text = "datasets: [iris0]\nmethods: {elm: {C: 1, l: 9, threshold: f1}}"
    (cell,) = plan_of(tmp_path, text).grids[0].blocks[0].cells
    train, X = TrainingSet(*blobs((200, 20)), 2, Seeds(())), blobs((200, 20), seed=1)[0]
    (whole,), (half,) = (cell.evaluate([cell], train, rows) for rows in (X, X[110:]))
    assert whole.predictions[110:].tolist() == half.predictions.tolist()
    assert whole.predictions.any()


def test_held_out_rows_keep_to_their_groups_and_every_fit_knows_every_class():
    train = TrainingSet(*blobs((60, 20, 1)), 3, Seeds(()))
    keys = np.arange(81) // 4
    splits = list(held_out_splits(replace(train, grouping=Grouping("id", False, keys))))
    assert sorted(row for split in splits for row in split.test) == list(range(80))
    for split in splits:
        assert not set(keys[split.train]) & set(keys[split.test])
        assert set(train.y[split.train]) == {0, 1, 2}


@pytest.mark.parametrize("seed", range(3))
def test_no_threshold_has_a_better_f1(seed):
    X, y = blobs((200, 25), inputs=1, seed=seed)
    scores = np.c_[-X, X]
    found = f1_score(y, (scores + f1_offsets(scores, y)).argmax(axis=1), average="macro")
    assert found == pytest.approx(
        max(f1_score(y, X[:, 0] >= cut, average="macro") for cut in X[y == 1, 0])
    )


def test_a_methods_own_threshold_stays_its_own_and_mistakes_are_named(elmbench, tmp_path):
    rows = scores_of(tmp_path, "{m: {method: 'm.py:Stump', threshold: [-0.5, 0.5]}}", "iris0")
    assert set(rows.param_threshold) == {-0.5, 0.5}

    def answer(entry):
        return elmbench("run", write(tmp_path / "c.yaml", f"datasets: [iris0]\nmethods: {entry}"))

    assert "'gmean' or 'f1'" in answer("{elm: {threshold: 0.5}}").refusal()
    assert "did you mean 'threshold'" in answer("{elm: {treshold: f1}}").refusal()
    assert "gives only labels" in answer("{m: {method: 'm.py:Labels', threshold: f1}}").err


@pytest.mark.parametrize(
    "more", ["", "threshold: f1", "resample: imblearn.under_sampling.RandomUnderSampler, bags: 2"]
)
def test_scores_that_are_the_same_for_every_class_fail_and_say_why(tmp_path, more):
    write(tmp_path / "m.py", OWN)
    text = f"datasets: [ecoli3, new-thyroid]\nmethods: {{m: {{method: 'm.py:Accumulate', {more}}}}}"
    tally = run(tmp_path, text, jobs=1)
    assert (tally.computed, len(tally.failures)) == (0, 10)
    for task, failure in tally.failures:
        assert "the same for every class" in failure.cause
        assert ("`train.targets` has one column" in failure.cause) == (task.dataset == "ecoli3")


def test_fit_refuses_them_too_but_a_model_may_learn_nothing(elmbench, tmp_path):
    assert set(scores_of(tmp_path, "{m: {method: 'm.py:Nothing'}}", "iris0").gmean) == {0}
    answer = elmbench("fit", "ecoli3", "--method", "m.py:Accumulate", "--out", "m.model", "-j1")
    assert (answer.code > 0, "the same for every class" in answer.err) == (True, True)


@pytest.mark.parametrize("rows", [5, 50])
def test_the_public_solve_is_weighted_ridge_regression(rows):
    rng = np.random.default_rng(0)
    H, T, weights = rng.normal(size=(rows, 8)), rng.normal(size=(rows, 2)), rng.random(rows)
    expected = Ridge(1 / 4, fit_intercept=False).fit(H, T, weights).coef_.T
    assert ridge_solve(H.tolist(), T, weights, 4) == pytest.approx(expected)
    for bad in (
        (H, T[:, 0], weights, 4),
        (H, T, -weights, 4),
        (H, T, weights[1:], 4),
        (H, T, weights, 0),
    ):
        with pytest.raises(ValueError, match="must be"):
            ridge_solve(*bad)
