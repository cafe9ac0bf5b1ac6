"""Kernel WELM, activations, samplers and boosters."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from scipy.special import expit
from sklearn.kernel_ridge import KernelRidge
from support import class_weights, plan_of, run, split_of, write

from elmbench import KernelWELMClassifier, load_results
from elmbench.methods import TrainingSet
from elmbench.methods.kernel_welm import KernelWELM
from elmbench.methods.welm import ELM
from elmbench.solver import encode

SAMPLER = "resample: imblearn.over_sampling.SMOTE"
UNDER = "resample: imblearn.under_sampling.RandomUnderSampler"


def cells_of(folder, entry, data="glass0"):
    plan = plan_of(folder, f"datasets: [{data}]\nmethods:\n  m: {{{entry}}}")
    return [block.cells for block in plan.grids[0].blocks]


@pytest.mark.parametrize("weighting", ["w1", "w2", None])
@pytest.mark.parametrize("name", ["glass0", "new-thyroid"])
def test_kernel_welm_is_weighted_kernel_ridge(name, weighting):
    train, X_test, _ = split_of(name)
    cells = [KernelWELM(C=C, gamma=0.7, weighting=weighting) for C in (2.0**-8, 16.0, 2.0**20)]
    T, weights = encode(train.y, train.n_classes), class_weights(train.y, weighting)
    for cell, outcome in zip(cells, KernelWELM.evaluate(cells, train, X_test), strict=True):
        ridge = KernelRidge(alpha=1 / cell.C, kernel="rbf", gamma=0.7)
        expected = ridge.fit(train.X, T, weights).predict(X_test)
        assert outcome.scores == pytest.approx(expected.reshape(len(X_test), -1), abs=1e-6)
        without_first = ridge.fit(train.X[1:], T[1:], weights[1:]).predict(train.X[:1])
        assert cell.fit_with_held_out(train)[1].scores[0] == pytest.approx(
            without_first.ravel(), abs=1e-6
        )


def test_a_kernel_that_cannot_fit_in_memory_is_refused_up_front(elmbench, tmp_path):
    X, y = np.zeros((400_000, 1)), np.arange(400_000) % 2
    np.savez(tmp_path / "big.npz", X=X, y=y)
    answer = elmbench(
        "run", write(tmp_path / "c.yaml", "datasets: [big.npz]\nmethods: [kernel-welm]")
    )
    assert (answer.code, "GB are available" in answer.err) == (2, True)
    with pytest.raises(ValueError, match="400,000 rows needs about"):
        KernelWELMClassifier().fit(X, y)


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("sigmoid", expit),
        ("tanh", np.tanh),
        ("relu", lambda z: z * (z > 0)),
        ("sine", np.sin),
        ("radial", lambda z: np.exp(-z * z)),
    ],
)
def test_an_activation_changes_only_the_function(name, function):
    train = split_of("glass0")[0]
    plain = ELM(C=1, l=9).layer(train)
    H = ELM(C=1, l=9, activation=name).layer(train)(train.X)
    assert pytest.approx(function(train.X @ plain.weights.T + plain.biases)) == H


def test_a_sampler_keeps_the_sweep_and_the_layer(tmp_path):
    blocks = cells_of(
        tmp_path, f"method: elm, C: [1, 64], l: [5, 9], {SAMPLER}, resample__k_neighbors: [1, 3]"
    )
    assert [len(cells) for cells in blocks] == [4, 4]
    train, X_test, _ = split_of("glass0")
    sampler = SMOTE(k_neighbors=3, random_state=train.seeds.integer("sampler", "random_state"))
    expected = ELM(C=64, l=9).fit(
        TrainingSet(*sampler.fit_resample(train.X, train.y), 2, train.seeds)
    )
    *_, last = type(blocks[1][0]).evaluate(blocks[1], train, X_test)
    assert last.scores == pytest.approx(expected.scores(X_test))
    assert not last.standalone


def test_bags_vote(tmp_path):
    ((cell,),) = cells_of(tmp_path, f"method: elm, C: 64, l: 9, {UNDER}, bags: 5")
    train, X_test, _ = split_of("glass0")
    bags = [cell._bag(train, number) for number in range(5)]
    assert {tuple(np.bincount(bag.y)) for bag in bags} == {(56, 56)}
    votes = np.mean([ELM(C=64, l=9).fit(bag).predict(X_test) for bag in bags], axis=0)
    (outcome,) = type(cell).evaluate([cell], train, X_test)
    assert (outcome.predictions.tolist(), outcome.fits) == ((votes > 0.5).tolist(), 5)
    assert len(set(votes)) > 2


@pytest.mark.slow
def test_samplers_nested_estimators_and_required_arguments_from_yaml(tmp_path):
    text = f"""
datasets: [glass0]
split: {{folds: 2}}
inner_folds: 2
methods:
  trees: {{method: sklearn.tree.DecisionTreeClassifier, max_depth: [1, 3], {UNDER}, bags: [1, 3]}}
  nc:
    <<: {{method: elm, C: 64, l: 9, activation: [tanh, sigmoid]}}
    resample: imblearn.over_sampling.SMOTENC
    resample__categorical_features: [[0]]
  boost:
    method: sklearn.ensemble.AdaBoostClassifier
    estimator: {{class: sklearn.tree.DecisionTreeClassifier}}
    estimator__max_depth: [1, 2]
    n_estimators: 3
  vote:
    method: sklearn.ensemble.VotingClassifier
    estimators:
      - [[a, {{class: sklearn.naive_bayes.GaussianNB}}], [b, {{class: sklearn.svm.SVC, C: 3}}]]
"""
    assert not run(tmp_path, text).failures
    rows = load_results(tmp_path / "out")
    assert rows.groupby("method", sort=False).test_confusion.nunique().min() > 1
    assert rows.groupby("method", sort=False).size().tolist() == [8, 4, 4, 2]
    assert set(rows.query("method == 'trees'").test_fits) == {1, 3}
    assert run(tmp_path, text).computed == 0


BOOSTERS = {
    "lightgbm.LGBMClassifier, n_estimators: 5, feature_fraction: 0.5, extra_trees: true": "n_jobs",
    "xgboost.XGBClassifier, n_estimators: 5, subsample: 0.5": "n_jobs",
    "catboost.CatBoostClassifier, iterations: 5, auto_class_weights: Balanced": "thread_count",
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("entry", BOOSTERS, ids=lambda entry: entry.split(".")[0])
@pytest.mark.parametrize("name", ["glass0", "new-thyroid"])
def test_boosters_take_their_parameters_a_seed_and_one_thread(tmp_path, monkeypatch, entry, name):
    monkeypatch.chdir(tmp_path)
    ((cell,),) = cells_of(tmp_path, f"method: {entry}")
    train, X_test, y_test = split_of(name)
    first, again, other = (
        cell.fit(TrainingSet(train.X, train.y, train.n_classes, train.seeds.child(seed)))
        for seed in (0, 0, 1)
    )
    assert (first.predict(X_test) == y_test).mean() > 0.6
    assert np.array_equal(first.scores(X_test), again.scores(X_test))
    assert not np.array_equal(first.scores(X_test), other.scores(X_test))
    assert first.estimator.get_params()[BOOSTERS[entry]] == 1
    assert [file.name for file in tmp_path.iterdir()] == ["config.yaml"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("method: lightgbm.LGBMClassifier, scale_pos_wieght: 2", "did you mean 'scale_pos_weight'"),
        ("method: xgboost.XGBClassifier, max_dept: 2", "did you mean 'max_depth'"),
        ("method: catboost.CatBoostClassifier, iteratons: 2", "did you mean 'iterations'"),
        (
            f"method: elm, {SAMPLER}, resample__k_neighbours: 2",
            "did you mean 'resample__k_neighbors'",
        ),
        (
            f"method: elm, C: 1, l: 5, {SAMPLER}, resample__k_neighbors: 0",
            "'k_neighbors' parameter",
        ),
        (f"method: elm, C: 1, l: 5, {SAMPLER}NC", "without categorical_features"),
        ("method: elm, resample: sklearn.svm.SVC", "is no sampler"),
        ("method: elm, bags: 3", "needs `resample:`"),
    ],
)
def test_mistakes(tmp_path, entry, message):
    with pytest.raises(ValueError, match=message):
        cells_of(tmp_path, entry)


def test_a_failure_that_will_recur_says_where_and_why(elmbench, tmp_path):
    text = "datasets: [glass-0-4_vs_5]\ninner_folds: 3\n"
    text += "methods: {s: {method: sklearn.neighbors.KNeighborsClassifier, n_neighbors: 60}}"
    answer = elmbench("run", write(tmp_path / "c.yaml", text))
    assert answer.code == 1
    for words in ("glass-0-4_vs_5, fold 1", "in inner fold", "smallest class has", "neighbours"):
        assert words in answer.err
    assert "again" not in answer.err
