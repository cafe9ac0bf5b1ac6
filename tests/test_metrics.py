import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.metrics import geometric_mean_score
from sklearn import metrics as sk

from elmbench import metrics

pairs = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=40).filter(
    lambda rows: len({true for true, _ in rows}) > 1
)


@given(pairs)
def test_scores_equal_the_libraries(rows):
    y, predicted = np.array(rows).T
    counts = metrics.confusion(y, predicted, 4)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        expected = {
            metrics.gmean: geometric_mean_score(y, predicted, labels=np.unique(y)),
            metrics.accuracy: sk.accuracy_score(y, predicted),
            metrics.balanced_accuracy: sk.balanced_accuracy_score(y, predicted),
            metrics.f1: sk.f1_score(y, predicted, average="macro"),
            metrics.mcc: sk.matthews_corrcoef(y, predicted),
        }
    assert np.array_equal(counts[:, :-1], sk.confusion_matrix(y, predicted, labels=range(4)))
    for score, value in expected.items():
        assert score(counts) == pytest.approx(value, abs=1e-12)


def test_gmean_of_one_class_is_undefined_not_one():
    assert np.isnan(metrics.gmean(metrics.confusion(np.array([1, 1]), np.array([1, 1]), 2)))


def test_rejections_are_costed_and_left_out_of_gmean():
    y = np.array([0, 0, 0, 0, 1, 1, 1, 1])
    counts = metrics.confusion(y, np.array([0, 0, 1, -1, 1, 0, -1, -1]), 2)
    assert counts.tolist() == [[2, 1, 1], [1, 1, 2]]
    assert metrics.gmean(counts) == pytest.approx(np.sqrt(2 / 3 * 1 / 2))
    assert metrics.rejection_rate(counts) == 3 / 8
    costs = np.array([[0, 1, 0.2], [5, 0, 0.2]])
    assert metrics.average_cost(counts, costs) == pytest.approx((1 + 5 + 3 * 0.2) / 8)


def test_rejecting_a_whole_class_does_not_raise_gmean():
    counts = metrics.confusion(np.array([0, 1, 2]), np.array([0, 1, -1]), 3)
    assert metrics.gmean(counts) == 0
