from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC
from support import split_of

from elmbench import metrics
from elmbench.methods.costs import costs_by_label, default_costs, least_cost
from elmbench.methods.cs_svm import CSSVM
from elmbench.methods.voting import CSDELM, CSELM, DELM, VELM, dissimilarities, survivors
from elmbench.solver import encode

BINARY = np.array([[0, 1, 0.2], [5, 0, 0.2]])  # a false negative costs 5


def positive(*shares):
    return np.column_stack([1 - np.array(shares), shares])


def test_positive_from_a_sixth_of_the_votes():
    assert least_cost(positive(0.16, 1 / 6, 0.17, 0.9), BINARY).tolist() == [0, 1, 1, 1]
    assert np.array_equal(default_costs(np.array([90, 10])), BINARY)


def test_three_classes_with_an_asymmetric_matrix():
    costs = costs_by_label("abc", {"c": {"a": 10, "b": 2}, "a": {"c": 4}}, 0.2)
    assert costs[:, :3].tolist() == [[0, 1, 4], [1, 0, 1], [10, 2, 0]]
    # Expected costs of a, b, c: 2.2, 1.0, 2.6; then 0.2, 0.8, 3.4; then 8.0, 1.8, 0.8.
    shares = np.array([[0.6, 0.2, 0.2], [0.8, 0.2, 0.0], [0.2, 0.0, 0.8]])
    assert least_cost(shares, costs).tolist() == [1, 0, 2]


def test_rejection_by_margin_and_by_cost():
    assert least_cost(positive(0.48, 0.49, 0.5, 0.52), BINARY, "margin", 0.04).tolist() == [
        1,
        -1,
        -1,
        1,
    ]
    assert least_cost(positive(0.04, 0.05, 0.79, 0.8), BINARY, "cost").tolist() == [0, -1, -1, 1]
    assert least_cost(positive(0.5), BINARY, "margin", 0).tolist() == [1]


def test_dissimilarity_equals_the_pairwise_matrix():
    rng = np.random.default_rng(0)
    labels, y = rng.integers(3, size=(7, 40)), rng.integers(3, size=40)
    differ = (labels[:, None] != labels).sum(axis=2)
    both_wrong = ((labels != y)[:, None] & (labels != y)).sum(axis=2) * (1 - np.eye(7))
    assert np.array_equal(dissimilarities(labels, y, "disagreement"), differ.sum(axis=1))
    assert np.array_equal(dissimilarities(labels, y, "double-fault"), both_wrong.sum(axis=1))


def test_the_odd_member_goes_if_most_are_right_and_the_typical_one_if_not():
    labels = np.array([[0, 0, 0, 1], [0, 0, 0, 0], [1, 1, 1, 0], [0, 0, 0, 0], [0, 1, 0, 0]])
    assert survivors(labels, np.zeros(4), 0.2, "disagreement").tolist() == [0, 1, 3, 4]
    assert survivors(labels, np.ones(4), 0.2, "disagreement").tolist() == [0, 2, 3, 4]


def test_members_use_the_pseudoinverse_and_survivors_are_not_refitted():
    train, X, _ = split_of("pima")
    voters, kept = VELM(l=15, members=10).fit(train), DELM(l=15, members=10).fit(train)
    first = voters.members[0]
    np.testing.assert_allclose(
        first.beta, np.linalg.pinv(first.layer(train.X)) @ encode(train.y, 2), 1e-6
    )
    assert len(kept.members) == 8
    assert {m.beta.tobytes() for m in kept.members} < {m.beta.tobytes() for m in voters.members}
    votes = np.mean([member.predict(X) for member in voters.members], axis=0)
    assert np.array_equal(voters.predict(X), votes > 0.5)


def test_perfect_members_are_warned_of_unless_judged_on_held_out_rows():
    train, _, _ = split_of("glass0")
    with pytest.warns(UserWarning, match="elimination is arbitrary"):
        DELM(l=400, members=5).fit(train)
    assert len(DELM(l=400, members=5, held_out=0.3).fit(train).members) == 4


def test_costs_lower_the_cost_and_rejection_really_happens_with_100_voters():
    train, X, y = split_of("pima")
    train = replace(train, costs=BINARY)
    cells = [
        CSDELM(),
        CSDELM(reject="margin", delta=0.3),
        CSDELM(reject="cost"),
        CSDELM(reject="margin", delta="auto"),
    ]
    outcomes = list(CSDELM.evaluate(cells, train, X))
    answers = [DELM().fit(train).predict(X), *(outcome.predictions for outcome in outcomes)]
    counts = metrics.confusion(y, np.array(answers), 2)
    plain, costed, by_margin, by_cost, tuned = metrics.average_cost(counts, BINARY)
    assert max(by_margin, by_cost, tuned) < costed < plain
    assert (metrics.rejection_rate(counts) > 0).tolist() == [False, False, True, True, True]
    assert np.array_equal(cells[-1].fit(train).predict(X), answers[-1])
    assert len(CSELM(members=10).fit(train).committee.members) == 10


@pytest.mark.parametrize("name", ["pima", "pageblocks"])
def test_svm_arrays_predict_as_scikit_learn_does(name):
    train, X, _ = split_of(name)
    rarest = np.bincount(train.y).argmin()
    expected = SVC(C=4, class_weight={rarest: 5}).fit(train.X, train.y).predict(X)
    assert len(set(expected)) > 1
    assert np.array_equal(CSSVM(C=4, gamma=1).fit(train).predict(X), expected)
