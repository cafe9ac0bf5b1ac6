"""Holds one split's rows, and prepares the training set that a method may see of them."""

from dataclasses import dataclass, replace

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.datasets.conditions import TrainingPart
from elmbench.datasets.dataset import Benchmark, Grouping, Split
from elmbench.datasets.preparation import Origins, Preparation, tells_of_class
from elmbench.methods import Method, TrainingSet
from elmbench.seeds import Seeds


@dataclass(frozen=True)
class Fold:
    """One split's raw rows, and how they are to be prepared."""

    X_train: Floats
    y_train: Ints
    X_test: Floats
    y_test: Ints
    n_classes: int
    nominal: tuple[int, ...] = ()
    select_features: int | None = None
    costs: Floats | None = None
    head: Floats | None = None
    grouping: Grouping | None = None  # of the training rows
    names: tuple[str, ...] = ()  # of the columns
    anonymous: bool = False  # whether the model is to be saved, and so must keep nothing of one row
    repeats: Floats | None = None  # how many times each training row counts, if not once
    date_parts: tuple[int, ...] = ()
    stands_for: Floats | None = None  # by class, the rows of a longer table behind each row
    draft: bool = False  # whether its fit only serves to estimate another, and so may be lighter

    def within(self, split: Split) -> "Fold":
        """Give a split of the training part as a fold of its own."""
        X, y = self.X_train, self.y_train
        return replace(
            self,
            X_train=X[split.train],
            y_train=y[split.train],
            X_test=X[split.test],
            y_test=y[split.test],
            grouping=self.grouping.take(split.train) if self.grouping else None,
            repeats=None if self.repeats is None else self.repeats[split.train],
        )


def fold_of(benchmark: Benchmark, fold: int) -> Fold:
    """Give the rows of one of the benchmark's splits. Folds count from 1, as KEEL's do."""
    data, split = benchmark.data, benchmark.splits[fold - 1]
    train = TrainingPart(benchmark, fold)
    return Fold(
        *(train.inputs(), train.labels(), data.X[split.test], data.y[split.test]),
        n_classes=len(data.classes),
        nominal=data.nominal,
        select_features=benchmark.select_features,
        costs=benchmark.costs,
        head=benchmark.head,
        grouping=data.grouping.take(split.train) if data.grouping else None,
        names=tuple(column.name for column in data.columns),
        date_parts=data.date_parts,
    )


def training_set(
    fold: Fold, rows: Ints | slice, cell: Method, seeds: Seeds
) -> tuple[TrainingSet, Preparation, Ints]:
    """Prepare the training `rows` for a cell.

    Give the training set, its preparation, and the classes that its indices stand for. Classes with
    no row are left out, so that no method can predict them.
    """
    X = fold.X_train[rows]
    present, y = np.unique(fold.y_train[rows], return_inverse=True)
    grouping = fold.grouping.take(rows) if fold.grouping else None
    keys = grouping.keys if grouping else None
    left_out = [n for n in fold.date_parts if not tells_of_class(X[:, n], y, keys)]
    coded: tuple[int, ...] = ()
    if cell.raw_inputs and not fold.select_features:
        prepare = Preparation.keeping_raw(X, fold.nominal, left_out)
        coded = tuple(np.flatnonzero(np.isin(prepare.source, fold.nominal)).tolist())
    else:
        prepare = Preparation.fit(
            X,
            y,
            fold.nominal,
            scale=cell.wants_scaling(),
            select=fold.select_features,
            bounded=fold.anonymous,
            anonymous=fold.anonymous,
            owners=grouping.owners if grouping and fold.anonymous else None,
            compact=cell.compact_inputs,
            left_out=left_out,
        )
    costs = None if fold.costs is None else fold.costs[np.ix_(present, np.append(present, -1))]
    head = None if fold.head is None else fold.head[:, present]
    origins = Origins(prepare.source, fold.nominal, fold.names, prepare.numbered, coded)
    repeats = None if fold.repeats is None else fold.repeats[rows]
    train = TrainingSet(prepare(X), y, len(present), seeds, costs, head, grouping, origins, repeats)
    return replace(train, anonymous=fold.anonymous, draft=fold.draft), prepare, present
