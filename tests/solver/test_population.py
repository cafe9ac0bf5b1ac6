"""The population solver's labels, against scikit-learn's."""

import numpy as np
import pytest
from scipy.stats import gmean
from sklearn.linear_model import Ridge
from support import class_weights, split_of

from elmbench.methods.pso_welm import PSOWELM
from elmbench.parts.layers import HiddenLayer
from elmbench.parts.weights import balanced
from elmbench.solver import Population, decode, encode, iteration
from elmbench.solver.population import Judge


def population_of(name, l):
    train, _, _ = split_of(name)
    order = np.random.default_rng(0).permutation(len(train.y))
    H = HiddenLayer.draw(np.random.default_rng(1), train.X.shape[1], l)(train.X[order])
    return Population(H, train.y[order], train.n_classes, len(H) // 2), H, train.y[order]


def candidates(y, seed=0):
    """Uniform, clipped as DE's are, mostly zero, W1, W2, and all zero."""
    uniform = np.random.default_rng(seed).random((9, len(y)))
    special = [balanced(y), class_weights(y, "w2"), np.zeros(len(y))]
    clipped, sparse = (3 * uniform[3:7] - 1).clip(0, 1), uniform[7:] * (uniform[7:] > 0.8)
    return np.concatenate([uniform[:3], clipped, sparse, special], dtype=np.float32)


def oracle_hits(H, y, weights, C):
    T, half = encode(y, y.max() + 1), len(y) // 2
    if not weights.any():
        return y[:half] == 0
    ridge = Ridge(alpha=1 / C, fit_intercept=False, solver="svd")
    ridge.fit(H, T, sample_weight=weights.astype(float))
    return decode(ridge.predict(H[:half]).reshape(half, -1)) == y[:half]


@pytest.mark.parametrize(("name", "l"), [("glass2", 210), ("haberman", 10), ("pageblocks", 110)])
@pytest.mark.parametrize("power", [-18, -6, 0, 6, 12, 14, 18, 20, 30, 50])
def test_labels_equal_weighted_ridge(name, l, power):
    population, H, y = population_of(name, l)
    judge = population.at(2.0**power)
    for generation in range(2):  # the second starts from the first one's fits
        weights = candidates(y, generation)
        expected = np.array([oracle_hits(H, y, row, 2.0**power) for row in weights])
        assert 0 < expected.mean() < 1
        assert np.array_equal(judge.hits(weights), expected)


def test_iterates_at_the_papers_C_and_solves_directly_where_it_cannot_vouch():
    direct = {}
    for power in (4, 16, 30):
        population, _, y = population_of("pima", 110)
        population.at(2.0**power).hits(candidates(y)[:7])
        direct[power] = population.work["direct"]
    assert direct == {4: 0, 16: 0, 30: 7}


def test_a_row_on_the_boundary_is_left_to_the_direct_solve():
    population, H, y = population_of("pima", 30)
    weights = candidates(y)[:1]
    weights[0, 0] = 0
    beta = population.ridge.solve(weights[0], 1.0)[:, 0]
    H[0] -= (H[0] @ beta - 1e-9) * beta / (beta @ beta)  # far below what float32 can resolve
    population = Population(H, y, 2, len(y) // 2)
    assert population.at(1.0).hits(weights)[0, 0] == (y[0] == 1)
    assert population.work["direct"] == 1


def test_too_few_steps_never_give_wrong_labels(monkeypatch):
    monkeypatch.setattr(iteration, "MOST_STEPS", 2)
    population, H, y = population_of("glass2", 210)
    weights = candidates(y)[:9]
    expected = [oracle_hits(H, y, row, 4096.0) for row in weights]
    assert np.array_equal(population.at(4096.0).hits(weights), expected)
    assert population.work["direct"] > 0


def test_giving_up_saves_work_and_only_ever_flatters():
    population, _, y = population_of("pima", 210)
    weights = candidates(y)[:9]
    exact = population.at(64.0).hits(weights)
    full = population.work["flops"]
    hopeful = population.at(64.0).hits(weights, np.array([0.0] + [0.99] * 8))
    assert population.work["flops"] - full < full / 2
    assert np.array_equal(hopeful[0], exact[0])
    assert (hopeful >= exact).all()


def test_large_populations_are_solved_in_batches(monkeypatch):
    population, _, y = population_of("pageblocks", 50)
    whole = population.at(4.0).hits(candidates(y))
    monkeypatch.setattr(iteration, "BATCH_FLOATS", 2 * 5 * len(y))
    assert np.array_equal(population.at(4.0).hits(candidates(y)), whole)


@pytest.mark.parametrize("power", [4, 30])
def test_stopping_at_a_perfect_candidate_changes_nothing_before_it(power):
    population, _, y = population_of("iris0", 40)
    weights = np.concatenate([(y == 0)[None], candidates(y)[:9]], dtype=np.float32)
    whole = population.at(2.0**power).hits(weights)
    assert whole.all(axis=1)[:3].tolist() == [False, True, True]
    assert np.array_equal(population.at(2.0**power).hits(weights, None, True)[:2], whole[:2])


def test_nothing_is_solved_after_a_perfect_first_candidate():
    population, _, y = population_of("iris0", 40)
    assert population.at(2.0**30).hits(candidates(y)[:9], until_perfect=True)[0].all()
    assert population.work["direct"] == 1


@pytest.mark.parametrize("name", ["haberman", "ecoli1", "pageblocks"])
@pytest.mark.parametrize("power", [16, 32, 48])
def test_a_whole_swarm_at_large_C_goes_the_way_of_exact_solves(name, power, monkeypatch):
    train, _, _ = split_of(name)
    cell = PSOWELM(C=2**power, l=30 if power > 16 else 120, population=8, iterations=6)
    fast = cell.find(train)
    monkeypatch.setattr(
        Judge,
        "hits",
        lambda judge, weights, *_: np.array(
            [judge._population.exact_hits(row, cell.C) for row in weights]
        ),
    )
    exact = cell.find(train)
    assert fast.history == exact.history
    assert np.array_equal(fast.weights, exact.weights)


@pytest.mark.parametrize(
    ("name", "l", "power"), [("haberman", 110, 14), ("pageblocks", 40, 18), ("yeast4", 40, 10)]
)
def test_a_swarm_that_leaves_few_rows_any_weight_is_judged_exactly(name, l, power, monkeypatch):
    quick, decisions = Judge.hits, []

    def audited(judge, weights, wanted, until_perfect):
        labels = judge._population.scored_labels
        exact = np.array([judge._population.exact_hits(row, judge._C) for row in weights])
        found = quick(judge, weights, wanted)
        for hits, truth, least in zip(found, exact, wanted, strict=True):
            gmeans = [gmean([h[labels == k].mean() for k in set(labels)]) for h in (hits, truth)]
            decisions.append(max(gmeans) < least or np.array_equal(hits, truth))
        return exact

    monkeypatch.setattr(Judge, "hits", audited)
    found = PSOWELM(C=2**power, l=l, population=30, iterations=30).find(split_of(name)[0])
    assert found.weights.mean() ** 2 < np.mean(found.weights**2) / 2
    assert len(decisions) == 930
    assert all(decisions)


def test_directions_follow_a_gathered_swarm_and_save_work(monkeypatch):
    work = []
    monkeypatch.setattr(iteration, "FACTORED_STEPS", np.inf)  # so that no factor seems to pay
    for patience in (np.inf, 1):
        monkeypatch.setattr(iteration, "PATIENCE", patience)
        population, H, y = population_of("pima", 60)
        rng = np.random.default_rng(0)
        centre, judge = rng.random(len(y)) ** 12, population.at(2.0**10)
        for _ in range(6):
            weights = centre * rng.uniform(0.5, 1.5, (8, len(y)))
            hits = judge.hits(weights)
        assert np.array_equal(hits, [oracle_hits(H, y, row, 2.0**10) for row in weights])
        work.append(population.work["flops"])
    assert work[1] < 0.7 * work[0]


@pytest.mark.parametrize("name", ["yeast4", "pageblocks"])
def test_factors_of_their_own_save_candidates_that_weigh_different_rows_work(name, monkeypatch):
    work = []
    for steps in (iteration.FACTORED_STEPS, np.inf):
        monkeypatch.setattr(iteration, "FACTORED_STEPS", steps)
        population, H, y = population_of(name, 60)
        rng, judge = np.random.default_rng(0), population.at(2.0**10)
        usual = rng.random(len(y)) < 0.2
        for _ in range(2):
            weights = (usual ^ (rng.random((12, len(y))) < 0.05)).astype(np.float32)
            hits = judge.hits(weights)
        assert np.array_equal(hits, [oracle_hits(H, y, row, 2.0**10) for row in weights])
        work.append(population.work)
    assert work[0]["factors"] > work[1]["factors"] == 0
    assert work[0]["flops"] < 0.7 * work[1]["flops"]


@pytest.mark.parametrize("rows", [3, 12, 40])
def test_a_candidate_with_fewer_rows_than_directions_is_judged_exactly(rows):
    population, H, y = population_of("yeast4", 50)
    weights = np.zeros((20, len(y)), np.float32)
    weights[:, :rows] = 1
    weights = np.random.default_rng(0).permuted(weights, axis=1)
    C = 2.0**17 * len(y) / rows
    assert np.array_equal(
        population.at(C).hits(weights), [oracle_hits(H, y, w, C) for w in weights]
    )


@pytest.mark.parametrize("name", ["haberman", "pageblocks"])
def test_a_near_tie_at_a_large_C_is_left_to_the_direct_solve(name):
    population, H, y = population_of(name, 110)
    weights, C = candidates(y)[:1], 2.0**20
    weights[0, 0] = 0
    beta = population.ridge.solve(weights[0], C)
    outputs, found = H[0] @ beta, []
    first, second = np.argsort(-outputs)[:2] if len(outputs) > 1 else (0, 0)
    across = beta[:, first] - beta[:, second] * (first != second)
    for margin in (1e-11, -1e-11):  # far below the tolerance of the iteration
        H[0] -= (H[0] @ across - margin) * across / (across @ across)
        y[0] = decode(H[:1] @ beta)[0]  # its weight is 0, so this changes no fit
        moved = Population(H, y, y.max() + 1, len(y) // 2)
        found.append(moved.at(C).hits(weights)[0, 0])
    assert found == [True, True]
