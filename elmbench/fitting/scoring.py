"""Fits and scores cells on one split. Test labels are used for counting and nothing else."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from elmbench import metrics
from elmbench.arrays import Floats, Ints
from elmbench.datasets.splits import validation_splits
from elmbench.errors import describe
from elmbench.fitting.fold import Fold, training_set
from elmbench.machine import cpu_seconds
from elmbench.methods import Method, Outcome
from elmbench.ranking import for_all_classes, per_class, ranking_metrics, refuse_equal_columns
from elmbench.results.rows import Answers, Scored
from elmbench.results.selection import mean_of_defined
from elmbench.seeds import Seeds

SCORES_AT_ONCE = 2**18  # a sweep's scores can be gigabytes, so they are ranked as they come


def score_cells(
    cells: Sequence[Method], fold: Fold, seeds: Seeds, keep_scores: bool = False
) -> tuple[Scored, Answers]:
    """Fit on the training part and score on the test part."""
    with _placed("on the training part", fold.y_train):
        return _score(cells, fold, slice(None), fold.X_test, fold.y_test, seeds, keep_scores)


def validate_cells(cells: Sequence[Method], fold: Fold, inner_folds: int, seeds: Seeds) -> Scored:
    """Pool the out-of-fold predictions of a cross-validation within the training part.

    The scores of different fits have no common scale, so their rankings are averaged instead.
    """
    parts = []
    splits = validation_splits(fold.y_train, inner_folds, seeds.child("inner"), fold.grouping)
    for number, split in enumerate(splits, 1):
        X, y = fold.X_train[split.test], fold.y_train[split.test]
        # The outer seeds again: a cell is validated on the hidden layer that it is tested on.
        with _placed(f"in inner fold {number}", fold.y_train[split.train]):
            parts.append(_score(cells, fold, split.train, X, y, seeds, keep_scores=False)[0])
    return Scored(
        np.sum([part.counts for part in parts], axis=0),
        np.sum([part.fits for part in parts], axis=0),
        np.sum([part.seconds for part in parts], axis=0),
        mean_of_defined(np.array([part.roc_auc for part in parts]), axis=0),
        mean_of_defined(np.array([part.average_precision for part in parts]), axis=0),
    )


@contextmanager
def _placed(where: str, y: Ints) -> Iterator[None]:
    """Add to an error where it arose. Too small a class is the usual cause."""
    try:
        yield
    except Exception as error:
        sizes = np.bincount(y)
        error.add_note(f"{where}, whose smallest class has {sizes[sizes > 0].min()} rows")
        if "n_neighbors" in str(error):
            error.add_note("give the sampler or the estimator fewer neighbours than that")
        raise


def _score(
    cells: Sequence[Method],
    fold: Fold,
    rows: Ints | slice,
    X: Floats,
    y: Ints,
    seeds: Seeds,
    keep_scores: bool,
) -> tuple[Scored, Answers]:
    cells[0].warm_up()
    start = cpu_seconds()
    train, prepare, present = training_set(fold, rows, cells[0], seeds)
    if train.n_classes == 1:
        outcomes = iter([Outcome(np.zeros(len(y), dtype=int), fits=0)] * len(cells))
    else:
        outcomes = iter(type(cells[0]).evaluate(cells, train, prepare(X)))
    ranker = _Ranker(y, present, fold.n_classes, len(cells), keep_scores)
    found = _columns(ranker.watching(outcomes), len(cells))
    labels, fits, claimed, predicting, extras, standalone = found
    common = max(cpu_seconds() - start - ranker.seconds - sum(claimed), 0)
    predictions = np.array(labels)
    if predictions.shape != (len(cells), len(y)):
        raise ValueError(f"expected {len(y)} predictions for each of {len(cells)} cells")
    predictions = cells[0].checked_predictions(predictions, train.n_classes)
    if train.n_classes < fold.n_classes:
        predictions = np.append(present, metrics.REJECT)[predictions]
    counts = metrics.confusion(y, predictions, fold.n_classes)
    seconds = np.array(claimed) + common / len(cells)
    alone = np.where(np.array(standalone) | (len(cells) == 1), np.array(claimed) + common, np.nan)
    scored = Scored(counts, np.array(fits), seconds, ranker.roc_auc, ranker.average_precision)
    return scored, Answers(y, predictions, ranker.kept, predicting, alone, extras)


def _columns(outcomes: Iterator[Outcome], n_cells: int) -> list[Any]:
    """Give each field of the outcomes for all the cells, and drop the scores."""
    fields = [
        (o.predictions, o.fits, o.seconds, o.predict_seconds, o.extras, o.standalone)
        for o in outcomes
    ]
    if len(fields) != n_cells:
        raise ValueError(f"expected an outcome for each of {n_cells} cells, got {len(fields)}")
    return list(zip(*fields, strict=True))


class _Ranker:
    """A collector that turns outcomes' scores into ROC AUC and average precision, in batches."""

    def __init__(self, y: Ints, present: Ints, n_classes: int, n_cells: int, keep: bool) -> None:
        self.roc_auc, self.average_precision = np.full((2, n_cells, n_classes), np.nan)
        self.kept: list[Floats | None] = [None] * n_cells
        self.seconds = 0.0  # spent here, and so not the method's
        self._y, self._present, self._n_classes, self._keep = y, present, n_classes, keep
        self._batch: dict[int, Floats] = {}
        self._width = 0

    def watching(self, outcomes: Iterator[Outcome]) -> Iterator[Outcome]:
        for cell, outcome in enumerate(outcomes):
            if cell < len(self.kept) and (scores := self._scores_of(outcome)) is not None:
                full = len(self._batch) * scores.size >= SCORES_AT_ONCE
                if full or scores.shape[1] != self._width:
                    self._rank()
                self._batch[cell], self._width = scores, scores.shape[1]
            yield outcome
        self._rank()

    def _scores_of(self, outcome: Outcome) -> Floats | None:
        """Give an outcome's checked scores, or None if it has no usable ones.

        Scores are optional, so faulty ones cost a method only its AUC, unless they show that its
        labels are worthless too.
        """
        try:
            start = cpu_seconds()
            scores = outcome.given_scores()
            self.seconds += cpu_seconds() - start
            if scores is None:
                return None
            all_nan = scores.size and np.isnan(scores.flat[0]) and np.isnan(scores).all()
            scores = scores if all_nan else self._shaped(scores)
        except Exception as error:
            warnings.warn(f"a method's scores are left out ({describe(error)})", stacklevel=1)
            return None
        if all_nan:
            raise ValueError("the method's outputs are all NaN, so its labels mean nothing")
        refuse_equal_columns(scores)
        if len(self._present) < self._n_classes:
            return for_all_classes(per_class(scores), self._present, self._n_classes)
        return scores

    def _shaped(self, scores: Floats) -> Floats:
        scores = scores[:, None] if scores.ndim == 1 else scores
        shape = len(self._y), len(self._present)
        if scores.shape != shape and (scores.shape, shape[1]) != ((shape[0], 1), 2):
            raise ValueError("expected a row for each test row and a column for each class")
        return scores

    def _rank(self) -> None:
        if not self._batch:
            return
        start = cpu_seconds()
        cells = np.array(list(self._batch))
        # Class by class in memory, which is how they are read.
        scores = np.array([cell_scores.T for cell_scores in self._batch.values()]).transpose(
            0, 2, 1
        )
        self._batch = {}
        if not (usable := ~np.isnan(scores.min(axis=(1, 2)))).all():
            warnings.warn("a method's scores are left out (some are NaN)", stacklevel=1)
            cells, scores = cells[usable], scores[usable]
        if len(cells):
            self.roc_auc[cells], self.average_precision[cells] = ranking_metrics(self._y, scores)
        if self._keep:
            for cell, cell_scores in zip(cells, per_class(scores), strict=True):
                self.kept[cell] = cell_scores
        self.seconds += cpu_seconds() - start
