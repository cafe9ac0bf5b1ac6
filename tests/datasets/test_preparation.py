import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import SelectKBest
from sklearn.preprocessing import MinMaxScaler
from support import blobs

from elmbench.datasets import splits
from elmbench.datasets.preparation import Preparation
from elmbench.seeds import Seeds

NAN = np.nan


def test_scaling_equals_scikit_learns_and_a_constant_becomes_zero():
    X, y = blobs()
    other = 3 * blobs(seed=1)[0]
    np.testing.assert_allclose(
        Preparation.fit(X, y)(other), MinMaxScaler((-1, 1)).fit(X).transform(other)
    )
    X[:, 1] = 7
    assert not Preparation.fit(X, y)(other)[:, 1].any()


def test_gaps_and_levels_follow_the_training_rows():
    train = np.array([[1, 0, NAN], [2, 2, NAN], [10, NAN, NAN], [NAN, 0, NAN]])
    prepare = Preparation.fit(train, np.array([0, 0, 1, 1]), nominal=[1], scale=False)
    test = np.array([[NAN, 2, NAN], [50, 1, 4], [3, NAN, NAN]])
    # Columns: the number, then missing, level 0, level 2, then the empty column.
    assert prepare(test).tolist() == [[2, 0, 0, 1, 0], [50, 0, 0, 0, 4], [3, 1, 0, 0, 0]]


def test_selection_equals_scikit_learns():
    X, y = blobs(inputs=40)
    expected = SelectKBest(k=5).fit(X, y).transform(X)
    assert np.array_equal(Preparation.fit(X, y, scale=False, select=5)(X), expected)


sizes = st.lists(st.integers(1, 30), min_size=2, max_size=4).filter(lambda sizes: max(sizes) >= 5)


@given(sizes)
def test_folds_partition_the_rows_and_spread_each_class(sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    folds = splits.k_fold(y, 5, Seeds((0,)))
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(y)))
    assert all(sorted([*fold.train, *fold.test]) == list(range(len(y))) for fold in folds)
    counts = np.array([np.bincount(y[fold.test], minlength=len(sizes)) for fold in folds])
    assert np.ptp(counts, axis=0).max() <= 1


@given(sizes)
def test_hold_out_is_stratified_and_trains_on_every_class(sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    for split in splits.hold_out(y, 3, 0.3, Seeds((0,))):
        assert sorted([*split.train, *split.test]) == list(range(len(y)))
        assert set(y[split.train]) == set(y)
        held = np.bincount(y[split.test], minlength=len(sizes))
        assert np.abs(held - 0.3 * np.array(sizes)).max() < 1


@given(sizes, st.data())
def test_subsample_is_exact_and_keeps_every_class(sizes, data):
    y = np.repeat(np.arange(len(sizes)), sizes)
    size = data.draw(st.integers(len(sizes), len(y)))
    rows = splits.subsample(y, size, np.random.default_rng(0))
    assert (len(set(rows)), set(y[rows])) == (size, set(y))
