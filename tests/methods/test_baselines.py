import numpy as np
import pytest
from scipy.special import softmax
from support import split_of

from elmbench import metrics
from elmbench.fitting.grids import expand
from elmbench.methods import Shape, TrainingSet
from elmbench.methods.bwelm import BWELM
from elmbench.methods.linear import Softmax
from elmbench.methods.welm import ELM, WELM1, RandomWELM
from elmbench.parts import ensembles
from elmbench.parts.weights import balanced, equal, w1, w2
from elmbench.plugins.source import MethodSource
from elmbench.seeds import Seeds
from elmbench.solver import reweighted


def test_weighting_schemes():
    y = np.array([0, 0, 0, 0, 1, 2, 2, 2, 3, 3, 3, 3])  # the mean size is 3
    train, first = TrainingSet(np.zeros((12, 1)), y, 4, Seeds(())), [0, 4, 5, 8]
    assert w1(train)[first] == pytest.approx([1 / 4, 1, 1 / 3, 1 / 4])
    assert w2(train)[first] == pytest.approx([0.618 / 4, 1, 1 / 3, 0.618 / 4])
    assert equal(train).tolist() == [1] * 12


def test_weighting_rescues_the_rare_class():
    train, X, y = split_of("yeast4")
    plain, weighted = (
        metrics.gmean(metrics.confusion(y, method(C=64, l=50).fit(train).predict(X), 2))
        for method in (ELM, WELM1)
    )
    assert plain < 0.5 < 0.75 < weighted


@pytest.mark.parametrize("name", ["ecoli1", "new-thyroid"])
def test_softmax_minimises_the_stated_objective(name):
    train, _, _ = split_of(name)
    model = Softmax(penalty=0.01).fit(train)
    weights, biases = model.weights, model.biases
    if train.n_classes == 2:
        weights, biases = np.hstack([-weights, weights]) / 2, np.hstack([-biases, biases]) / 2
    slack = softmax(train.X @ weights + biases, axis=1) - np.eye(train.n_classes)[train.y]
    assert np.abs(train.X.T @ slack / len(slack) + 0.01 * weights).max() < 1e-5
    assert np.abs(slack.mean(axis=0)).max() < 1e-5
    assert np.abs(weights).max() > 0.5


@pytest.mark.parametrize("name", ["ecoli1", "new-thyroid"])
def test_softmax_with_class_weights_and_standard_inputs_minimises_its_objective(name):
    train, _, _ = split_of(name)
    model = Softmax(penalty=0.01, balanced=True, scaling="standard").fit(train)
    weights, biases = model.weights, model.biases
    if train.n_classes == 2:
        weights, biases = np.hstack([-weights, weights]) / 2, np.hstack([-biases, biases]) / 2
    slack = softmax(train.X @ weights + biases, axis=1) - np.eye(train.n_classes)[train.y]
    slack *= (balanced(train.y) / train.n_classes)[:, None]
    spread = train.X.std(axis=0)
    standard = (train.X - train.X.mean(axis=0)) / spread
    assert np.abs(standard.T @ slack + 0.01 * weights * spread[:, None]).max() < 1e-5
    assert np.abs(slack.sum(axis=0)).max() < 1e-5


def test_a_random_weight_for_each_class_is_a_weighted_fit():
    train, _, _ = split_of("ecoli1")
    model = RandomWELM(C=4, l=10, per="class").fit(train)
    H = model.layer(train.X)
    pulls = H * (train.targets - H @ model.beta)
    by_class = np.column_stack([4 * pulls[train.y == k].sum(axis=0) for k in (0, 1)])
    weights, *_ = np.linalg.lstsq(by_class, model.beta[:, 0])
    assert by_class @ weights == pytest.approx(model.beta[:, 0], abs=1e-6)
    assert 0 < weights.min() < weights.max() < 1


def test_boosting_update():
    y = np.array([0, 0, 0, 0, 1, 1, 2, 2])
    wrong = np.array([1, 0, 0, 0, 0, 0, 1, 0], dtype=bool)
    D = balanced(y) / 3
    errors = ensembles.class_errors(D, y, wrong)
    assert errors == pytest.approx([0.25, 0, 0.5])
    # Class 0's wrong row gets half of its class's third. Errors of 0 and of a half change nothing.
    assert ensembles.reweigh(D, y, wrong, errors) == pytest.approx(
        [1 / 6, *[1 / 18] * 3, *[1 / 6] * 4]
    )
    assert ensembles.vote(np.array(0.25)) == pytest.approx(np.log(3) / 2)


def test_boosting_starts_as_w1_and_draws_fresh_layers():
    train, X, _ = split_of("pima")
    committee = BWELM(C=2048, l=40).fit(train)
    plain = WELM1(C=1024, l=40).fit(train)  # D is W1 over the two classes
    np.testing.assert_allclose(committee.members[0].scores(X), plain.scores(X), atol=1e-8)
    assert len({member.layer.biases[0] for member in committee.members}) > 2


@pytest.mark.parametrize(("name", "C", "vote"), [("iris0", 2.0**20, 11.513), ("glass1", 1e-9, 1)])
def test_boosting_stops_when_perfect_or_useless(name, C, vote):
    committee = BWELM(C=C, l=1 if vote == 1 else 30).fit(split_of(name)[0])
    assert committee.votes.tolist() == pytest.approx([vote], abs=1e-3)


@pytest.mark.parametrize("data", ["glass0", "new-thyroid"])
@pytest.mark.parametrize("name", ["elm", "welm-w1", "welm-w2", "bwelm", "pso-welm", "de-welm"])
def test_shared_work_gives_what_each_cell_gives_alone(name, data):
    train, X, _ = split_of(data)
    searches = {"population": 8, "iterations": 3} if name in ("pso-welm", "de-welm") else {}
    grid = expand(name, MethodSource(name), {"C": [0.25, 64, 2**30], "l": [10, 200]} | searches)
    distinct = set()
    for block in grid.blocks:
        outcomes = grid.method.evaluate(block.cells, train, X)
        for cell, outcome in zip(block.cells, outcomes, strict=True):
            assert np.array_equal(outcome.predictions, cell.fit(train).predict(X))
            distinct.add(tuple(outcome.predictions))
    assert len(distinct) > 2


@pytest.mark.parametrize("data", ["glass0", "haberman", "pageblocks"])
def test_bwelm_boosts_a_whole_grid_in_one_task_as_it_boosts_each_cell(data, monkeypatch):
    monkeypatch.setattr(reweighted, "costs", lambda *_: (1.0, 0.0))
    train, X, _ = split_of(data)
    settings = {"C": [2**-10, 64, 2**20, 2**44], "l": [3, 40, 200], "rounds": [2, 6]}
    grid = expand("bwelm", MethodSource("bwelm"), settings)
    (block,) = grid.cut_for(Shape(*train.X.shape, train.n_classes, len(X)))
    for cell, outcome in zip(block.cells, BWELM.evaluate(block.cells, train, X), strict=True):
        committee = cell.fit(train)
        assert outcome.scores == pytest.approx(committee.scores(X))
        assert outcome.fits - len(committee.members) in (0, 1)


def test_bwelms_blocks_are_joined_only_as_far_as_memory_allows():
    grid = expand("bwelm", MethodSource("bwelm"), {"l": list(range(2, 18)), "rounds": 1})
    small, large = (grid.cut_for(Shape(rows, 5, 2, rows // 4)) for rows in (1000, 100_000))
    assert 1 == len(small) < len(large) < len(grid.blocks)
