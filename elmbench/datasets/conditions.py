"""Damages the training parts of a benchmark, for studies of robustness. Test rows stay clean."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.datasets.dataset import Benchmark, Split
from elmbench.datasets.splits import draw
from elmbench.errors import InputError
from elmbench.metrics import rarest
from elmbench.seeds import Seeds

LABEL_NOISE, IMBALANCE, MISSING_SHARE = "label_noise", "imbalance", "missing_share"
#: The conditions by their keys in a config, each with what it does to a training part.
CONDITIONS = {
    LABEL_NOISE: "that share of each class's rows has a wrong label",
    IMBALANCE: "the rare class is thinned until the largest is at least that many times its size",
    MISSING_SHARE: "each input value is missing with that chance",
}

FEWEST_RIGHT = 2  # of a class's training rows, that must keep their label


def name_under(name: str, conditions: Mapping[str, float]) -> str:
    """Name a set under these conditions, as in pima@label_noise=0.1. With none, give `name`."""
    levels = (f"{key}={conditions[key]:.12g}" for key in CONDITIONS if key in conditions)
    return "@".join([name, *levels])


@dataclass(frozen=True)
class TrainingPart:
    """One split's training rows under the benchmark's conditions. Folds count from 1.

    The draws do not depend on the level, so a higher one adds to the damage of a lower one.
    """

    benchmark: Benchmark
    fold: int

    @property
    def rows(self) -> Ints:
        """The indices of the split's training rows."""
        return self.benchmark.splits[self.fold - 1].train

    def thinned(self, ratio: float) -> Ints:
        """Give the rows left once the rare class is cut to at most 1/`ratio` of the largest."""
        data, rows = self.benchmark.data, self.rows
        rare, sizes = rarest(self.benchmark.whole_counts), np.array(data.counts(rows))
        sizes[rare] = min(sizes[rare], int(np.delete(sizes, rare).max() / ratio + 1e-9))
        return rows[draw(data.y[rows], sizes, self._rng(IMBALANCE))]

    def labels(self) -> Ints:
        """Give the labels with any label noise. A wrong one is any other class, equally likely."""
        data, share = self.benchmark.data, self.benchmark.conditions.get(LABEL_NOISE)
        y, n_classes = data.y[self.rows], len(data.classes)
        if share:
            rng = self._rng(LABEL_NOISE)
            shifts = rng.integers(1, n_classes, len(y))
            wrong = draw(y, np.rint(share * np.bincount(y)).astype(int), rng)
            y[wrong] = (y[wrong] + shifts[wrong]) % n_classes
        return y

    def inputs(self) -> Floats:
        """Give the inputs, with values removed at random if the conditions ask for that.

        Copies of a row lose the same values, since methods rely on their being equal.
        """
        data, share = self.benchmark.data, self.benchmark.conditions.get(MISSING_SHARE)
        if not share:
            return data.X[self.rows]
        copies = data.grouping and data.grouping.of_copies and data.grouping.ranked()
        keys = copies.keys[self.rows] if copies else self.rows
        draws = self._rng(MISSING_SHARE).random(data.X.shape, dtype=np.float32)[keys]
        return np.where(draws < share, np.nan, data.X[self.rows])

    def _rng(self, condition: str) -> np.random.Generator:
        return Seeds((self.benchmark.plain_name, self.fold)).rng(condition)


def at_each_level(
    plain: Benchmark, levels: Mapping[str, list[float]], inner_folds: int
) -> Iterator[Benchmark]:
    """Yield the benchmark under each combination of the levels, and `plain` where all are 0."""
    for combination in product(*levels.values()):
        conditions = {key: level for key, level in zip(levels, combination, strict=True) if level}
        yield _under(plain, conditions, inner_folds) if conditions else plain


def _under(plain: Benchmark, conditions: dict[str, float], inner_folds: int) -> Benchmark:
    if plain.extractor:
        raise InputError(
            f"`{next(iter(conditions))}` does not apply to {plain.name}, whose feature network "
            "would still learn from clean rows"
        )
    name = name_under(plain.name, conditions)
    level = replace(plain, name=name, level_of=plain.name, conditions=conditions, exhibit=None)
    if ratio := conditions.get(IMBALANCE):
        level = _thinned(level, ratio)
    _refuse_too_few(plain, level, inner_folds)
    return level


def _thinned(level: Benchmark, ratio: float) -> Benchmark:
    folds, data = list(enumerate(level.splits, 1)), level.data
    splits = tuple(Split(TrainingPart(level, n).thinned(ratio), split.test) for n, split in folds)
    if all(len(new.train) == len(old.train) for new, old in zip(splits, level.splits, strict=True)):
        note = f"its imbalance is {ratio:g} or more already, so that level removes no row"
        data = replace(data, notes=(*data.notes, note))
    return replace(level, data=data, splits=splits)


def _refuse_too_few(plain: Benchmark, level: Benchmark, inner_folds: int) -> None:
    """Refuse a level that leaves a class too few training rows.

    A class that was as small without the conditions is let through.
    """
    data = plain.data
    for fold, split in enumerate(plain.splits, 1):
        part = TrainingPart(level, fold)
        labels = part.labels()
        right = data.counts(part.rows[labels == data.y[part.rows]])
        labelled = np.bincount(labels, minlength=len(data.classes))
        needs = (
            (right, FEWEST_RIGHT, f"a class needs {FEWEST_RIGHT} with the right label"),
            (labelled, inner_folds, f"{inner_folds} inner folds need one each"),
        )
        for left, fewest, reason in needs:
            for label, has, had in zip(data.classes, left, data.counts(split.train), strict=True):
                if has < min(had, fewest):
                    raise InputError(
                        f"{level.name} leaves too few rows: {has} of the {had} of class {label!r} "
                        f"in the training part of fold {fold}, and {reason}; choose a lower level"
                    )
