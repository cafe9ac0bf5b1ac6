"""Sets the threshold of any method that has scores, on held-out rows of the training part."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import create_model

from elmbench import metrics
from elmbench.arrays import Floats, Ints
from elmbench.datasets.dataset import Split
from elmbench.datasets.splits import inner_splits
from elmbench.methods.auto_welm.threshold import CANDIDATES, ROUNDS, best_offsets
from elmbench.methods.base import Method, Outcome, Shape
from elmbench.parts.training import TrainingSet
from elmbench.ranking import per_class

FOLDS = 3


def f1_offsets(scores: Floats, y: Ints) -> Floats:
    """Find what to add to each class's scores for the best macro F1, one class at a time."""
    n_classes = scores.shape[1]
    offsets = np.zeros(n_classes)
    judged = [metrics.rarest(np.bincount(y).tolist())] if n_classes == 2 else np.unique(y).tolist()
    for label in judged * (1 if n_classes == 2 else ROUNDS):
        rest = np.where(np.arange(n_classes) == label, -np.inf, scores + offsets)
        leads = scores[:, label] + offsets[label] - rest.max(axis=1)
        # A best threshold lies just under one of the class's rows: halfway to the next score.
        distinct = np.unique(np.append(leads, leads.min() - 1))
        lowest = np.quantile(leads[y == label], np.linspace(0, 1, CANDIDATES), method="nearest")
        places = np.unique(np.searchsorted(distinct, lowest))
        cuts = np.append(0, (distinct[places] + distinct[places - 1]) / 2)
        labels = np.where(leads > cuts[:, None], label, rest.argmax(axis=1))
        offsets[label] -= cuts[metrics.f1(metrics.confusion(y, labels, n_classes)).argmax()]
    return offsets


_OFFSETS: dict[str, Callable[[Floats, Ints], Floats]] = {"gmean": best_offsets, "f1": f1_offsets}


def held_out_splits(train: TrainingSet) -> Iterator[Split]:
    """Yield folds of the training rows that keep to their grouping, and train on every class.

    A class that a fold's training part would lack goes into it whole, and is not judged there.
    """
    for split in inner_splits(train.y, FOLDS, train.seeds.child("threshold"), train.grouping):
        lacking = np.flatnonzero(~np.isin(train.y, train.y[split.train]))
        if len(test := np.setdiff1d(split.test, lacking)):
            yield Split(np.union1d(split.train, lacking), test)


class Thresholded(Method):
    """A mixin that answers by the method's scores plus offsets, and leaves the scores as they are.

    It comes first among the bases of a class, so that no held-out row is one that a sampler made.
    """

    threshold: Literal["gmean", "f1"] | None = None

    timed_by_trials = True

    @classmethod
    def parameter_names(cls) -> list[str]:
        return list(dict.fromkeys([*super().parameter_names(), "threshold"]))

    @classmethod
    def evaluate(
        cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats
    ) -> Iterator[Outcome]:
        splits = list(held_out_splits(train)) if any(cell.threshold for cell in cells) else []
        held_out: list[list[Floats]] = [[] for _ in cells]
        fits = np.zeros(len(cells), dtype=int)
        for split in splits:
            outcomes = super().evaluate(cells, train.take(split.train), train.X[split.test])
            for place, outcome in enumerate(outcomes):
                held_out[place].append(_scores_of(outcome))
                fits[place] += outcome.fits
        y = train.y[[row for split in splits for row in split.test]]
        can_judge = np.count_nonzero(np.bincount(y) > 1) > 1
        for place, outcome in enumerate(super().evaluate(cells, train, X_test)):
            if not ((goal := cells[place].threshold) and can_judge):
                yield outcome
                continue
            scores = _scores_of(outcome)
            offsets = _OFFSETS[goal](_comparable(np.concatenate(held_out[place])), y)
            rejected = cls.checked_predictions(outcome.predictions, train.n_classes) < 0
            best = (_comparable(scores) + offsets).argmax(axis=1)
            yield replace(
                outcome,
                predictions=np.where(rejected, metrics.REJECT, best),
                scores=scores,
                fits=outcome.fits + int(fits[place]),
                standalone=False,
            )

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Self], shape: Shape) -> float:
        if not any(cell.threshold for cell in cells):
            return super().nominal_seconds(cells, shape)
        searches = len(cells) * (5e-4 + 1e-6 * shape.rows) * shape.outputs**2
        return FOLDS * super().nominal_seconds(cells, shape) + searches

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        return super().peak_bytes(cells, shape) + 16.0 * len(cells) * shape.rows * shape.classes


def _scores_of(outcome: Outcome) -> Floats:
    if (scores := outcome.given_scores()) is None:
        raise ValueError(
            "`threshold` needs a method that has scores, and this one gives only labels"
        )
    if np.isnan(scores).any():
        raise ValueError("`threshold` needs scores, and some of this method's are NaN")
    return scores.reshape(len(scores), -1)


def _comparable(scores: Floats) -> Floats:
    """Give finite scores with a column for each class, where a log may have been infinite."""
    finite = scores[np.isfinite(scores)]
    return per_class(scores.clip(finite.min(initial=0) - 1, finite.max(initial=0) + 1))


def thresholded(method: type[Method]) -> type[Method]:
    """Derive a method that has the parameter `threshold`."""
    made: Any = create_model(
        method.__name__, __base__=(Thresholded, method), __config__=method.model_config
    )
    made.unlisted_unless_given = (*method.unlisted_unless_given, "threshold")
    return made  # type: ignore[no-any-return]
