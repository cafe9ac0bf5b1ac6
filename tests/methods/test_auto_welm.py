"""auto-welm's parts against scikit-learn and worked cases, and the whole on real data."""

import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from imblearn.metrics import geometric_mean_score
from scipy.linalg import fractional_matrix_power
from scipy.stats import norm, rankdata
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from support import blobs, split_of

from elmbench import AutoWELMClassifier
from elmbench.datasets.dataset import Grouping
from elmbench.methods import TrainingSet, auto_welm
from elmbench.methods.auto_welm import AutoWELM, candidates
from elmbench.methods.auto_welm.candidates import RECIPES
from elmbench.methods.auto_welm.threshold import best_offsets
from elmbench.methods.welm import WELM1
from elmbench.parts.ensembles import stacked_shares
from elmbench.parts.layers import (
    SHRINKAGE,
    Chain,
    HiddenLayer,
    Radial,
    Ranked,
    Shrunk,
    Standardised,
    Whitened,
)
from elmbench.parts.trees import Forest, grow
from elmbench.parts.weights import balanced
from elmbench.seeds import Seeds
from elmbench.solver import decode, solve


def training(X, y):
    return TrainingSet(X, y, y.max() + 1, Seeds(("test",)))


@pytest.mark.parametrize("inputs", [4, 90])
def test_whitening_is_the_inverse_root_of_the_shrunken_correlations(inputs):
    X, _ = blobs((30, 10), inputs)
    matrix = fractional_matrix_power(np.corrcoef(X.T) + SHRINKAGE * np.eye(inputs), -0.5)
    expected = (X - X.mean(axis=0)) / X.std(axis=0) @ matrix.real
    np.testing.assert_allclose(Whitened.fit(X)(X), expected / expected.std(), atol=1e-8)


def test_ranks_ignore_outliers_and_give_ties_their_middle():
    X = np.column_stack([np.exp(np.arange(65.0)), np.arange(65) // 13, np.ones(65)])
    view = Ranked.fit(X)
    np.testing.assert_allclose(view(X), (rankdata(X, axis=0) - 33) / 32 * 3**0.5, atol=1e-12)
    assert view(np.array([[1e99, -5, 1]]))[0] == pytest.approx([3**0.5, -(3**0.5), 0])


@pytest.mark.parametrize("inputs", [2, 9])
def test_sparse_nodes_pass_through_their_anchors(inputs):
    anchors, _ = blobs((200,), inputs)
    layer = HiddenLayer.through(anchors, "tanh", 2.0, np.random.default_rng(0), most_inputs=3)
    assert set(np.count_nonzero(layer.weights, axis=1)) == set(range(1, min(inputs, 3) + 1))
    assert layer.weights.any(axis=0).all()
    np.testing.assert_allclose(np.diag(layer(anchors)), 0, atol=1e-12)


@pytest.mark.parametrize(("kernel", "theirs"), [("gaussian", "rbf"), ("laplacian", "laplacian")])
def test_a_radial_layer_on_all_rows_is_kernel_ridge(kernel, theirs):
    (X, y), new = blobs(), blobs(seed=1)[0]
    layer, weights = Radial.around(X, kernel, 2.0), balanced(y)
    beta = layer.mixing() @ solve(layer(X) @ layer.mixing(), y[:, None] * 1.0, weights, 50)
    oracle = KernelRidge(alpha=1 / 50, kernel=theirs, gamma=layer.gamma).fit(X, y, weights)
    np.testing.assert_allclose((layer(new) @ beta)[:, 0], oracle.predict(new), atol=1e-4)


@pytest.mark.parametrize("balance", [1.0, 0.5])
def test_a_candidate_is_ridge_with_an_intercept_refitted_without_each_row(balance):
    X, y = blobs((20, 8))
    view, weights, t = Standardised.fit(X), np.where(y, 8, 20) ** -balance, 2.0 * y - 1
    weights /= weights.sum()
    nodes = HiddenLayer.through(view(X), "bump", 1.0, np.random.default_rng(0))
    layer = Chain((view, nodes, Shrunk()))
    found = candidates.blend_over_c(layer, training(X, y), weights, balance, Cs=[300.0])
    H = layer(X)

    def ridge(rows):
        return Ridge(alpha=1 / 300).fit(H[rows], t[rows], weights[rows])

    refitted = [ridge(np.arange(28) != row).predict(H[[row]]) for row in range(28)]
    np.testing.assert_allclose(found.held_out, refitted, atol=0.01)
    fitted = H @ found.member.beta + found.intercept
    np.testing.assert_allclose(fitted[:, 0], ridge(slice(None)).predict(H), atol=0.01)


ODD, EVEN = np.arange(1, 28, 2), np.arange(0, 28, 2)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_forest_votes_as_scikit_learns_trees_do(n_classes):
    rng = np.random.default_rng(0)
    # Few values give equal rows of unlike classes, and so leaves with a split vote.
    X, y = rng.integers(4, size=(120, 3)) / 3, rng.integers(n_classes, size=120)
    trees = grow(X, y, 4, seed=0) + grow(X[y > 0], y[y > 0], 3, seed=1)
    new = np.vstack([X, rng.uniform(-1, 2, (50, 3))])
    shares = np.zeros((len(new), n_classes))
    for tree in trees:
        shares[:, tree.classes_] += tree.predict_proba(new) / len(trees)
    forest = Forest.of(trees, n_classes)
    assert len(forest.votes) > n_classes
    np.testing.assert_allclose(forest.scores(new), 2 * shares[:, n_classes == 2 :] - 1, atol=1e-12)
    assert np.array_equal(*forest.scores(np.array([[1e300] * 3, [2.0] * 3])))


def test_a_tree_that_runs_in_a_circle_is_refused():
    forest = Forest.of(grow(*blobs(), 1, seed=0), 2)
    with pytest.raises(ValueError, match="before its parent"):
        replace(forest, children=np.zeros_like(forest.children))


def noisy_members(sizes, noises):
    y = np.repeat(np.arange(len(sizes)), sizes)
    rng = np.random.default_rng(0)
    return np.array([y + noise * rng.normal(size=len(y)) for noise in noises])[..., None], y


def test_with_many_rows_the_stack_is_balanced_logistic_regression():
    scores, y = noisy_members((9000, 3000), [1, 2, 3])
    oracle = LogisticRegression(C=1e6, class_weight="balanced").fit(scores[..., 0].T, y).coef_[0]
    shares = stacked_shares(scores, y, np.ones(3))
    assert shares == pytest.approx(oracle / oracle.sum(), abs=0.005)
    scores[2] *= -1
    assert stacked_shares(scores, y, np.ones(3))[2] == 0


def test_with_few_rare_rows_the_shares_stay_nearer_the_usual_ones():
    usual = np.array([1.0, 3.0])
    lone, few, many = (
        stacked_shares(*noisy_members((300, rare), [0.5, 1]), usual)[0] for rare in (1, 3, 300)
    )
    assert 0.25 == lone < few < many


def test_members_far_behind_are_pruned():
    assert auto_welm.pruned(np.array([3, 0.01, 1])) == pytest.approx([0.75, 0, 0.25])


def test_no_member_finds_skill_in_wide_noise():
    X, y = np.random.default_rng(0).normal(size=(120, 1000)), np.arange(120) % 2
    trials = candidates.Trials(training(X, y))
    found = [*trials.layers(RECIPES), *trials.trees()]
    assert max(roc_auc_score(y, own.held_out) for own in found) < 0.68
    assert len(found) == len(RECIPES) + 2


def test_a_wide_table_gives_a_small_model_that_finds_the_relevant_inputs():
    X = np.random.default_rng(0).normal(size=(400, 2000))
    y = np.arange(400) % 4 // 3
    X[:, -2:] += 3 * y[:, None]
    model = AutoWELM().fit(training(X[:100], y[:100]))
    assert geometric_mean_score(y[100:], model.predict(X[100:])) > 0.9
    assert len(pickle.dumps(model)) < 6e6


@pytest.mark.parametrize("grouping", [None, "groups", "time"])
def test_a_long_table_is_thinned_but_scored_at_its_own_class_rates(grouping):
    class Brief(AutoWELM):
        most_rows = 150

    X, y = blobs((900, 300, 20))
    keys = np.random.default_rng(0).integers(30, size=len(y))
    train = replace(training(X, y), grouping=grouping and Grouping("k", grouping == "time", keys))
    sample, fitted = auto_welm.thinned(train, 150)
    assert np.bincount(sample.y).tolist() == [65, 65, 20]
    model, held_out = Brief().fit_with_held_out(train)
    assert np.bincount(y[held_out.rows]) / len(held_out.rows) == pytest.approx(
        np.bincount(y) / len(y), abs=0.05
    )
    assert geometric_mean_score(y[held_out.rows], decode(held_out.scores)) > 0.6
    # The other rows are new to the model, unless it has seen their group or their time.
    unfitted = ~np.isin(held_out.rows, fitted)
    assert unfitted.sum() == (0 if grouping else len(y) - 150)
    np.testing.assert_allclose(held_out.scores[unfitted], model.scores(X[held_out.rows[unfitted]]))


def test_in_time_the_trees_learn_from_the_latest_rows_too():
    X, y = blobs((60, 60))
    late = np.arange(120) % 6 == 5
    X[late] += 50
    train = replace(training(X, y), grouping=Grouping("day", True, np.arange(120) % 6))
    forest, _ = candidates.Trials(train).trees()
    assert decode(forest.member.scores(X[late])).tolist() == y[late].tolist()


def test_scoring_takes_no_more_memory_for_more_rows():
    model, peaks = AutoWELM().fit(training(*blobs())), []
    for rows in (1500, 6000):
        X, _ = blobs((rows,))
        tracemalloc.start()
        scores = model.scores(X)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
    np.testing.assert_allclose(scores[-3:], model.scores(X[-3:]))


def gaussian_scores(mean, rows):
    return mean + norm.ppf((np.arange(rows) + 0.5) / rows)


def test_the_threshold_lies_midway_between_like_classes_whatever_their_sizes():
    scores = np.concatenate([gaussian_scores(4, 5000), gaussian_scores(6, 500)])[:, None]
    y = np.repeat([0, 1], [5000, 500])
    (offset,) = best_offsets(scores, y)
    assert offset == pytest.approx(-5, abs=0.07)
    assert best_offsets(-scores, 1 - y) == pytest.approx([-offset])
    assert best_offsets(scores / 1000, y) == pytest.approx([offset / 1000])


def test_offsets_undo_a_bias_among_three_classes():
    y = np.repeat([0, 1, 2], [900, 300, 300])
    fair = 2 * np.eye(3)[y] + np.random.default_rng(0).normal(size=(len(y), 3))
    bias = np.array([2.0, -0.5, -1.5])
    assert best_offsets(fair + bias, y) == pytest.approx(-bias, abs=0.2)


def test_a_class_of_one_row_does_not_pull_the_threshold():
    assert best_offsets(np.array([[-1.0], [-0.9], [-0.8], [-1.0]]), np.array([0, 0, 0, 1])) == [0]


@pytest.mark.parametrize("name", ["bupa", "abalone9-18", "ionosphere", "balance"])
def test_beats_an_untuned_welm_on_real_data(name):
    train, X, y = split_of(name)
    ours, plain = (m.fit(train).predict(X) for m in (AutoWELM(), WELM1(C=1, l=100)))
    assert geometric_mean_score(y, ours) > max(geometric_mean_score(y, plain), 0.6)


def test_the_blend_follows_the_data():
    X = np.random.default_rng(0).uniform(-1, 1, (700, 2))
    y = (np.sin(5 * X[:, 0]) * np.sin(5 * X[:, 1]) > 0.4).astype(int)
    model = AutoWELM().fit(training(X[:400], y[:400]))
    assert geometric_mean_score(y[400:], decode(model.scores(X[400:]))) > 0.9
    assert all(len(member.beta) > 2 for member in model.members if hasattr(member, "beta"))


def test_only_the_seed_changes_a_fit():
    train = training(*blobs((300, 40)))
    first, again, other = (
        AutoWELM().fit(replace(train, seeds=Seeds((seed,)))).scores(train.X) for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[0.0], [1.0]], [0, 1]),
        ([[0, 7], [0, 7], [0, 7], [1e12, 7], [1e12, 7]], [0, 0, 0, 1, 1]),
        ([[0.0], [0.1], [0.2], [5.0], [5.1], [9.0]], [0, 0, 0, 1, 1, 2]),
        (10 * np.repeat(np.eye(2, 3000), 3, axis=0), [0, 0, 0, 1, 1, 1]),
    ],
    ids=["two rows", "copies and a constant", "a class of one", "wide"],
)
def test_awkward_data_is_learnt(X, y):
    assert AutoWELMClassifier(random_state=0).fit(X, y).predict(X).tolist() == y


def test_constant_inputs_give_finite_scores():
    model = AutoWELMClassifier(random_state=0).fit(np.ones((9, 2)), [0] * 6 + [1] * 3)
    assert np.isfinite(model.decision_function([[1, 1], [0, 5]])).all()
