"""Scores, from a method's model to a table."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from support import SMALL_SETTINGS, blobs, run, split_of, table_of, write, write_keel

from elmbench import load_results
from elmbench.datasets.splits import k_fold
from elmbench.fitting.fold import Fold, training_set
from elmbench.fitting.grids import expand
from elmbench.fitting.scoring import score_cells, validate_cells
from elmbench.methods import Method
from elmbench.methods.cs_svm import KernelMachine
from elmbench.methods.estimator import method_for
from elmbench.methods.linear import Softmax
from elmbench.methods.welm import WELM1
from elmbench.plugins.source import MethodSource
from elmbench.ranking import per_class
from elmbench.seeds import Seeds

SEEDS = Seeds((0,))
ORACLES = {
    "roc-auc": lambda members, called, scores: sk.roc_auc_score(members, scores),
    "average-precision": lambda members, called, s: sk.average_precision_score(members, s),
    "precision": lambda members, called, _: sk.precision_score(members, called, zero_division=0),
    "recall": lambda members, called, _: sk.recall_score(members, called),
    "f-measure": lambda members, called, _: sk.f1_score(members, called),
}


def fold_of_blobs(sizes):
    X, y = blobs(sizes)
    return Fold(X[::2], y[::2], X[1::2], y[1::2], len(sizes), head=np.eye(4)[:, : len(sizes)])


@pytest.mark.parametrize("sizes", [(60, 24), (40, 30, 20)])
@pytest.mark.parametrize("name", SMALL_SETTINGS)
def test_the_fast_path_gives_the_scores_of_a_plain_fit_and_they_give_the_labels(name, sizes):
    fold = fold_of_blobs(sizes)
    cells = expand(name, MethodSource(name), SMALL_SETTINGS[name]).blocks[0].cells
    _, answers = score_cells(cells, fold, SEEDS, keep_scores=True)
    train, prepare, _ = training_set(fold, slice(None), cells[0], SEEDS)
    for cell, scores, labels in zip(cells, answers.scores, answers.predictions, strict=True):
        plain = per_class(cell.class_scores(cell.fit(train), prepare(fold.X_test)))
        assert scores == pytest.approx(plain, abs=1e-7)
        if not name.startswith(("cs-", "under-bagging", "tuned-elm", "tuned-welm")) or (
            name,
            len(sizes),
        ) == ("cs-svm", 2):
            assert np.array_equal(scores.argmax(axis=1), labels)


def test_a_sweep_answers_cells_in_any_order():
    train, X_test, _ = split_of("glass0")
    cells = [WELM1(C=C, l=l) for l in (30, 5) for C in (2.0**50, 1.0, 2.0**44)]
    for cell, outcome in zip(cells, WELM1.evaluate(cells, train, X_test), strict=True):
        assert outcome.scores == pytest.approx(cell.fit(train).scores(X_test), abs=1e-5)


@pytest.mark.parametrize("sizes", [(60, 24), (40, 30, 20)])
def test_softmax_and_the_svm_rank_as_scikit_learns(sizes):
    fold = fold_of_blobs(sizes)
    train, prepare, _ = training_set(fold, slice(None), Method(), SEEDS)
    X, cell = prepare(fold.X_test), Softmax(penalty=0.01)
    svc = SVC(gamma=0.5).fit(train.X, train.y)
    assert KernelMachine.of(svc).scores(X).squeeze() == pytest.approx(svc.decision_function(X))
    C = (2 if len(sizes) == 2 else 1) / (len(train.y) * 0.01)
    shares = LogisticRegression(C=C, tol=1e-6).fit(train.X, train.y).predict_proba(X)
    expected = [sk.roc_auc_score(fold.y_test == k, shares[:, k]) for k in range(len(sizes))]
    assert score_cells([cell], fold, SEEDS)[0].roc_auc[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("estimator", "sizes", "scorer"),
    [
        (SVC(), (60, 24), "roc_auc"),
        (GaussianNB(), (60, 24), "roc_auc"),
        (LogisticRegression(), (40, 30, 20), "roc_auc_ovr"),
    ],
)
def test_an_estimators_auc_is_its_scorers_on_test_and_on_validation(estimator, sizes, scorer):
    fold, cells = fold_of_blobs(sizes), [method_for([estimator])(scale_inputs=False)]

    def expected(X, y, X_test, y_test):
        return sk.get_scorer(scorer)(estimator.fit(X, y), X_test, y_test)

    X, y = fold.X_train, fold.y_train
    tested = score_cells(cells, fold, SEEDS)[0].roc_auc.mean()
    assert tested == pytest.approx(expected(X, y, fold.X_test, fold.y_test))
    inner = k_fold(y, 3, SEEDS.child("inner"))
    by_fold = [expected(X[s.train], y[s.train], X[s.test], y[s.test]) for s in inner]
    assert validate_cells(cells, fold, 3, SEEDS).roc_auc.mean() == pytest.approx(np.mean(by_fold))


def test_margins_between_pairs_are_not_taken_for_classes():
    cells = [method_for([SVC(decision_function_shape="ovo")])()]
    assert np.isnan(score_cells(cells, fold_of_blobs((40, 30, 20)), SEEDS)[0].roc_auc).all()


def test_a_class_that_training_lacks_ranks_at_chance():
    X, y = blobs((30, 30, 30))
    fold = Fold(X[y != 1], y[y != 1], X, y, 3)
    scored, answers = score_cells([WELM1(C=64, l=10)], fold, SEEDS, keep_scores=True)
    assert scored.roc_auc[0, 1] == 0.5
    assert np.array_equal(answers.scores[0].argmax(axis=1), answers.predictions[0])


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept")
    write_keel(folder / "first-rare.dat", *blobs((20, 70)))
    methods = "{welm-w1: {C: [2^-4, 2^10], l: [3, 20]}, bwelm: {C: 64, l: 5, rounds: 3}}"
    text = f"datasets: [first-rare.dat, haberman, new-thyroid]\nmethods: {methods}\n"
    run(folder, text + "split: {folds: 3}\ninner_folds: 2\nkeep_predictions: true")
    return folder / "out"


def by_scikit_learn(folder, metric, classes):
    rows = load_results(folder)

    def value(row):
        y, called = (
            np.array(text.split(), int) for text in (row.test_labels, row.test_predictions)
        )
        scores = np.array(row.test_scores.split(), float).reshape(len(y), -1)
        own = classes.get(row.dataset, range(3))
        return 100 * np.mean([ORACLES[metric](y == k, called == k, scores[:, k]) for k in own])

    return rows.assign(value=[value(row) for row in rows.itertuples()])


@pytest.mark.parametrize("metric", ORACLES)
def test_each_metric_shows_and_selects_as_scikit_learn_computes_it(elmbench, kept, metric):
    options = ("--metric", metric, "--select-by", metric, "--selection", "test-fold")
    common = ("report", "--results", kept, "--format", "csv", *options)
    for classes, more in [
        ({"first-rare": [0], "haberman": [1]}, ()),
        ({"haberman": [0]}, ("--positive", "negative", "--dataset", "haberman")),
    ]:
        rows, table = (
            by_scikit_learn(kept, metric, classes | {"first-rare": [0]}),
            table_of(elmbench(*common, *more).out),
        )
        best = rows.groupby(["dataset", "method", "fold"]).value.max().groupby(level=[0, 1]).mean()
        found = pd.DataFrame(table).drop(columns="average").unstack().astype(float)
        assert found.to_numpy() == pytest.approx(best[found.index].to_numpy(), abs=0.0051)


def test_a_positive_class_must_exist_and_matter(elmbench, kept):
    asked = ("report", "--results", kept, "--dataset", "haberman", "--positive")
    assert "did you mean 'positive'?" in elmbench(*asked, "postive", "--metric", "recall").refusal()
    assert "--positive goes with" in elmbench(*asked, "positive").refusal()
    assert "Recall of class 'negative'" in elmbench(*asked, "negative", "--metric", "recall").out


OWN = """
import numpy as np
from elmbench.methods import Method

class Labels:
    def predict(self, X):
        return (X[:, 0] > 0).astype(int)

class Odd(Labels):
    def scores(self, X):
        return np.zeros(3)

class Plain(Method):
    kind: str = "Labels"
    def fit(self, train):
        return globals()[self.kind]()
"""


def test_a_method_without_usable_scores_keeps_its_labels_and_is_never_chosen_by_auc(
    elmbench, tmp_path
):
    write(tmp_path / "plain.py", OWN)
    methods = '{own: {method: "plain.py:Plain", kind: [Labels, Odd]}, elm: {C: 1, l: 5}}'
    assert not run(tmp_path, f"datasets: [haberman]\nmethods: {methods}", "results/a").failures
    assert float(table_of(elmbench("report", "--format", "csv").out)["haberman"]["own"]) > 20
    for option in ("--metric", "--select-by"):
        out = elmbench("report", option, "roc-auc").out
        assert ["haberman", "n/a"] in [line.split()[:2] for line in out.splitlines()]
        assert "gives labels, but no scores" in out


@pytest.mark.parametrize(("sizes", "chosen"), [((40, 30, 1), "2^10"), ((60, 1), "2^-18")])
def test_fit_and_report_choose_alike_when_every_gmean_is_zero(elmbench, tmp_path, sizes, chosen):
    write_keel(tmp_path / "lone.dat", *blobs(sizes))
    text = "datasets: [{path: lone.dat, test: lone.dat, group: false}]\n"
    text += "methods: {elm: {C: [2^-18, 2^10], l: 10}}"
    run(tmp_path, text + "\ninner_folds: 5", "results/a")
    assert not load_results(tmp_path / "results/a").validation_gmean.any()
    assert (
        f"C = {chosen}"
        in elmbench("report", "--metric", "parameters", "--selection", "validated").out
    )
    options = ("--method", "elm", "--set", "C=2^-18,2^10", "--set", "l=10", "--out", "m")
    assert f"C = {chosen}" in elmbench("fit", "lone.dat", *options).out
