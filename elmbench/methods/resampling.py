"""Any method behind a sampler, once or as a vote of several bags."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import create_model, model_validator

from elmbench.arrays import Floats
from elmbench.errors import InputError
from elmbench.methods.base import Method, Outcome, Shape, TrainingSet
from elmbench.methods.layered import Count
from elmbench.methods.outside import Blueprint, instance_of
from elmbench.methods.sampler_input import resample
from elmbench.metrics import REJECT
from elmbench.ranking import per_class

PREFIX = "resample__"


class _Resampled(Method):
    """Stands before a method among the bases of a class, so its shared work stays shared."""

    bags: Count = 1

    sampler: ClassVar[Blueprint]

    @classmethod
    def parameter_names(cls) -> list[str]:
        own = [name for name in cls.model_fields if name == "bags" or name.startswith(PREFIX)]
        return list(dict.fromkeys([*super().parameter_names(), *own]))

    @model_validator(mode="after")
    def _sampler_accepts(self) -> Self:
        self.sampler.check(self._sampler_settings())
        return self

    def _sampler_settings(self) -> dict[str, Any]:
        given = (name for name in sorted(self.model_fields_set) if name.startswith(PREFIX))
        return {name.removeprefix(PREFIX): getattr(self, name) for name in given}

    def _bag(self, train: TrainingSet, number: int) -> TrainingSet:
        """The first keeps the seeds, and so the hidden layer of the method without a sampler."""
        seeds = train.seeds.child("bag", number) if number else train.seeds
        sampler = self.sampler.build(self._sampler_settings(), seeds, "sampler")
        X, y = resample(sampler, train.X, train.y, train.origins)
        if len(np.unique(y)) < train.n_classes:
            raise ValueError(f"{type(sampler).__name__} left a class with no row")
        kept = getattr(sampler, "sample_indices_", None)  # rows that are made up have no group
        grouping = train.grouping.take(kept) if train.grouping and kept is not None else None
        return replace(train, X=X, y=y, seeds=seeds, grouping=grouping)

    @classmethod
    def evaluate(
        cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats
    ) -> Iterator[Outcome]:
        if cells[0].bags == 1:
            yield from super().evaluate(cells, cells[0]._bag(train, 0), X_test)
            return
        votes = np.zeros((len(cells), len(X_test), train.n_classes + 1), dtype=np.int32)
        sums, fits = np.zeros(votes[..., 1:].shape), np.zeros(len(cells), dtype=int)
        for number in range(cells[0].bags):
            for cell, outcome in enumerate(
                super().evaluate(cells, cells[0]._bag(train, number), X_test)
            ):
                answers = cls.checked_predictions(outcome.predictions, train.n_classes)
                votes[cell, np.arange(len(X_test)), answers] += 1
                scores = outcome.scores() if callable(outcome.scores) else outcome.scores
                called = answers[:, None] == np.arange(train.n_classes)
                sums[cell] += (
                    called if scores is None else per_class(scores.reshape(len(X_test), -1))
                )
                fits[cell] += outcome.fits
        for own, scores, count in zip(votes, sums / cells[0].bags, fits, strict=True):
            # The majority decides, and the mean scores settle a tie.
            most = own[:, :-1].max(axis=1, keepdims=True)
            labels = np.where(own[:, :-1] == most, scores, -np.inf).argmax(axis=1)
            yield Outcome(
                np.where(own[:, -1] > most[:, 0], REJECT, labels), int(count), scores=scores
            )

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Self], shape: Shape) -> float:
        return cells[0].bags * (0.005 + super().nominal_seconds(cells, shape))

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        # Oversampling may bring every class up to the largest.
        grown = replace(shape, rows=shape.rows * min(shape.classes, 4))
        tallies = 24.0 * len(cells) * shape.test_rows * shape.classes * (cells[0].bags > 1)
        return super().peak_bytes(cells, grown) + tallies


def resampled(method: type[Method], sampler: Any, classes: Mapping[str, Any]) -> type[Method]:
    """The method with `bags`, and with the sampler's parameters as resample__NAME."""
    prototype, required = instance_of(sampler)
    if not hasattr(prototype, "fit_resample"):
        raise InputError(f"{type(prototype).__name__} has no fit_resample, so is no sampler")
    blueprint = Blueprint(prototype, tuple(required), classes)
    fields: dict[str, Any] = {PREFIX + name: (Any, None) for name in blueprint.names}
    made: Any = create_model(
        method.__name__, __base__=(_Resampled, method), __config__=method.model_config, **fields
    )
    made.sampler = blueprint
    made.samplers = (type(prototype).__name__, *method.samplers)
    made.unlisted_unless_given = (*method.unlisted_unless_given, "bags", *fields)
    return made  # type: ignore[no-any-return]
