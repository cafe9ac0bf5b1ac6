"""Stratified ways to divide rows. None depends on the run's seed or on the inputs."""

import warnings

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.datasets.dataset import Split
from elmbench.errors import InputError
from elmbench.seeds import Seeds


def k_fold(y: Ints, folds: int, seeds: Seeds) -> tuple[Split, ...]:
    """Stratified folds. A class with fewer rows than folds is spread over as many as it can."""
    from sklearn.model_selection import StratifiedKFold  # here, so that workers start quickly

    if np.bincount(y).max() < folds:
        raise InputError(f"{folds} folds need a class of at least {folds} rows")
    splitter = StratifiedKFold(folds, shuffle=True, random_state=seeds.integer("folds"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # the plan tells the user of small classes
        return tuple(Split(train, test) for train, test in splitter.split(y, y))


def hold_out(y: Ints, repeats: int, test_share: float, seeds: Seeds) -> tuple[Split, ...]:
    """Repeated stratified hold-out. A class of two or more rows is on both sides."""
    sizes = np.bincount(y)
    in_test = np.minimum(np.maximum(np.rint(sizes * test_share), 1), sizes - 1).astype(int)
    splits = []
    for repeat in range(repeats):
        test = draw(y, in_test, seeds.rng("hold-out", repeat))
        splits.append(Split(np.setdiff1d(np.arange(len(y)), test), test))
    return tuple(splits)


def subsample(y: Ints, size: int, rng: np.random.Generator) -> Ints:
    """`size` row indices in the classes' proportions, with a row of each class at least."""
    sizes = np.bincount(y)
    if not np.count_nonzero(sizes) <= size <= len(y):
        raise InputError(f"cannot draw {size} of {len(y)} rows and keep every class")
    return draw(y, apportion(size, sizes.astype(float), lowest=np.minimum(sizes, 1)), rng)


def apportion(total: int, shares: Floats, lowest: Ints) -> Ints:
    """Whole numbers that sum to `total`, each at least `lowest` and near its share."""
    ideal = total * shares / shares.sum()
    counts: Ints = np.maximum(np.floor(ideal).astype(int), lowest)
    while counts.sum() < total:
        counts[np.argmax(ideal - counts)] += 1
    while counts.sum() > total:
        counts[np.argmax(np.where(counts > lowest, counts - ideal, -np.inf))] -= 1
    return counts


def draw(y: Ints, counts: Ints, rng: np.random.Generator) -> Ints:
    """Sorted indices of `counts[k]` random rows of each class k."""
    chosen = [rng.permutation(np.flatnonzero(y == k))[: max(n, 0)] for k, n in enumerate(counts)]
    return np.sort(np.concatenate(chosen))
