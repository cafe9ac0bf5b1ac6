"""Estimates the time of a method whose costs elmbench does not know, by trying some of its tasks.

The time is taken to be a factor for the block of cells times one for the data set. So blocks are
tried on one data set, and then one block on several data sets.
"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from elmbench.arrays import Ints
from elmbench.datasets.dataset import Benchmark
from elmbench.datasets.splits import subsample
from elmbench.fitting.fold import Fold, fold_of
from elmbench.fitting.scoring import score_cells, validate_cells
from elmbench.methods import Method, Shape
from elmbench.run.plan import Plan, TaskGroup
from elmbench.run.task import Task
from elmbench.seeds import Seeds

SEEDS = Seeds(("calibration",))
FIRST_ROWS = 400  # of a trial, which doubles them until it has all or takes `LONG_ENOUGH` seconds
LONG_ENOUGH = 0.5
STEEPEST = 3  # the power of the rows that time is taken to grow by, at most
FEWEST_TRIALS, MOST_TRIALS = 6, 40  # of blocks, and of data sets
PATIENCE = 2.0  # seconds of either kind of trial, after which it stops at the fewest


@dataclass(frozen=True)
class _Trial:
    """The time of one fit and test of some cells on a whole split, and the rows that showed it."""

    seconds: float
    fold: Fold
    seconds_on_fold: float


def seconds_by_trials(plan: Plan, tasks: Sequence[Task]) -> float:
    """Estimate the seconds that these tasks of one method take, their inner folds included."""
    groups = sorted({id(g): g for g in map(plan.group_of, tasks)}.values(), key=_size)
    middle = groups[len(groups) // 2]
    blocks = [block.cells for block in middle.blocks]
    by_block = {n: _try(middle, blocks[n]) for n in _while_patient(len(blocks), shuffled=True)}
    tried = sorted(by_block, key=lambda n: by_block[n].seconds)
    seconds = [by_block[n].seconds for n in tried]
    typical = tried[evenly(seconds, 1)[0]]  # half of all time goes to longer blocks
    cells, trial = blocks[typical], by_block[typical]
    whole_grid = len(blocks) * float(np.mean(seconds)) / trial.seconds

    by_set = {
        n: trial.seconds if groups[n] is middle else _try(groups[n], cells).seconds
        for n in _while_patient(len(groups), shuffled=False)
    }
    known, sizes = sorted(by_set), np.log([_size(group) for group in groups])
    each = np.exp(np.interp(sizes, sizes[known], np.log([by_set[n] for n in known])))
    each[known] = [by_set[n] for n in known]
    left = Counter(task.pair for task in tasks)
    splits = [left[group.pair] / len(group.blocks) for group in groups]

    validation = 0.0
    if folds := middle.inner_folds:
        start = time.perf_counter()
        validate_cells(cells, trial.fold, folds, SEEDS)
        validation = (time.perf_counter() - start) / trial.seconds_on_fold
    return float(each @ splits) * whole_grid * (1 + validation)


def _size(group: TaskGroup) -> float:
    """Give a measure of a data set's size, which goes more by its rows than by its inputs."""
    return group.shape.rows * float(np.sqrt(group.shape.inputs))


def _while_patient(count: int, shuffled: bool) -> Iterator[int]:
    """Yield indices below `count`, until the work on them has used up the patience.

    Unless they are shuffled, the last and the first come first, and the others fill the widest gap.
    """
    order = SEEDS.rng("order").permutation(count).tolist()
    if not shuffled:
        order = [count - 1]
        while len(order) < min(count, MOST_TRIALS):
            order.append(int(np.abs(np.arange(count)[:, None] - order).min(axis=1).argmax()))
    start = time.perf_counter()
    for done, index in enumerate(order[:MOST_TRIALS]):
        if done >= FEWEST_TRIALS and time.perf_counter() - start > PATIENCE:
            return
        yield index


def _try(group: TaskGroup, cells: Sequence[Method]) -> _Trial:
    """Time the cells on more and more rows, and follow that growth up to the whole split.

    It takes the time that passes, since a user's method may wait, or work in other threads.
    """
    whole, rows, before = group.shape, FIRST_ROWS, None
    while True:
        rows = whole.rows if 1.5 * rows >= whole.rows else rows
        part = replace(whole, rows=rows, test_rows=-(-whole.test_rows * rows // whole.rows))
        fold = sample_fold(group.benchmark, 1, part)
        start = time.perf_counter()
        score_cells(cells, fold, SEEDS, group.config.keep_predictions)
        seconds = max(time.perf_counter() - start, 1e-6)
        if rows == whole.rows:
            return _Trial(seconds, fold, seconds)
        if before and seconds > LONG_ENOUGH:
            power = np.clip(np.log2(seconds / before), 0, STEEPEST)
            return _Trial(float(seconds * (whole.rows / rows) ** power), fold, seconds)
        rows, before = 2 * rows, seconds


def evenly(costs: Sequence[float], count: int) -> Ints:
    """Give the indices in the middle of `count` equal shares of the total cost."""
    totals = np.cumsum(costs)
    return np.asarray(np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1]))


def sample_fold(benchmark: Benchmark, number: int, shape: Shape) -> Fold:
    """Give a sample of this shape from one of the benchmark's splits."""
    rows, test_rows = shape.rows, shape.test_rows
    fold, rng = fold_of(benchmark, number), SEEDS.rng()
    train = subsample(fold.y_train, min(rows, len(fold.y_train)), rng)
    X, X_test, head = fold.X_train[train], fold.X_test[:test_rows], fold.head
    if extractor := benchmark.extractor:
        # Training the network would take minutes, so a random map stands in for its features.
        projection = rng.normal(size=(X.shape[1], extractor.width))
        X, X_test = X @ projection, X_test @ projection
        head = np.zeros((extractor.width + 1, fold.n_classes))
    y, y_test = fold.y_train[train], fold.y_test[:test_rows]
    smaller = replace(fold, X_train=X, y_train=y, X_test=X_test, y_test=y_test, head=head)
    return replace(smaller, grouping=fold.grouping.take(train) if fold.grouping else None)
