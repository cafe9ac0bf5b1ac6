"""Puts a sampler or a chain of them before any method, once or as a vote of several bags."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import create_model, model_validator
from sklearn.pipeline import make_pipeline

from elmbench.arrays import Floats
from elmbench.errors import InputError
from elmbench.methods.base import CheapScores, Count, Method, Outcome, Shape, in_groups
from elmbench.methods.outside import Blueprint, instance_of, required_in
from elmbench.methods.samplers import resample
from elmbench.methods.thresholding import Thresholded
from elmbench.parts.ensembles import Bagged, Ballot
from elmbench.parts.training import TrainingSet
from elmbench.ranking import refuse_equal_columns
from elmbench.seeds import Seeds

PREFIX = "resample__"


@dataclass(frozen=True)
class _Bag(TrainingSet):
    """Training rows that have been resampled, and so must not be again."""


class Resampling(Method):
    """A mixin that resamples the training rows before a method sees them.

    It comes before the method among the bases of a class, so that the method's cells still share
    their work.
    """

    bags: Count = 1

    timed_by_trials = True

    def sampler_settings(self) -> dict[str, Any]:
        """Give the parameters that decide the samples."""
        return {}

    def make_samplers(self, seeds: Seeds) -> list[Any]:
        """Make the samplers of one bag, in the order in which they get the rows."""
        raise NotImplementedError

    def _bag(self, train: TrainingSet, number: int) -> TrainingSet:
        """Resample the training rows for the bag of this number.

        The first bag keeps the seeds, and so the hidden layer of the method without a sampler.
        """
        seeds = train.seeds.child("bag", number) if number else train.seeds
        for sampler in self.make_samplers(seeds):
            train = _sampled(train, sampler)
        return _Bag(**vars(replace(train, seeds=seeds)))

    def fit(self, train: TrainingSet) -> Any:
        """Fit the method to each bag, and let the fits vote if there are several."""
        fit = super().fit
        if isinstance(train, _Bag):  # a method's `evaluate` may come back here
            return fit(train)
        members = tuple(fit(self._bag(train, number)) for number in range(self.bags))
        return Bagged(members, train.n_classes) if self.bags > 1 else members[0]

    def fit_with_held_out(self, train: TrainingSet) -> tuple[Any, CheapScores]:
        """Fit, and offer no held-out scores, since a row that is left out lives on in samples."""
        return self.fit(train), None

    @classmethod
    def evaluate(
        cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats
    ) -> Iterator[Outcome]:
        """Evaluate together the cells that get the same bags."""
        return in_groups(
            cells,
            lambda cell: (cell.bags, repr(cell.sampler_settings())),
            lambda group: cls._on_same_bags(group, train, X_test),
        )

    @classmethod
    def _on_same_bags(
        cls, cells: Sequence[Self], train: TrainingSet, X_test: Floats
    ) -> Iterator[Outcome]:
        if cells[0].bags == 1:
            yield from super().evaluate(cells, cells[0]._bag(train, 0), X_test)
            return
        ballots = [Ballot(len(X_test), train.n_classes) for _ in cells]
        fits = np.zeros(len(cells), dtype=int)
        for number in range(cells[0].bags):
            outcomes = super().evaluate(cells, cells[0]._bag(train, number), X_test)
            for place, outcome in enumerate(outcomes):
                if (scores := outcome.given_scores()) is not None:
                    refuse_equal_columns(scores)
                labels = cls.checked_predictions(outcome.predictions, train.n_classes)
                ballots[place].add(labels, scores)
                fits[place] += outcome.fits
        for ballot, count in zip(ballots, fits, strict=True):
            labels, scores = ballot.result()
            yield Outcome(labels, int(count), scores=scores)

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the method's time for each bag, with a little for the sampler."""
        return cells[0].bags * (0.005 + super().nominal_seconds(cells, shape))

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        """Estimate the memory if every class grows to the largest, and that of the votes."""
        grown = replace(shape, rows=shape.rows * min(shape.classes, 4))
        tallies = 24.0 * len(cells) * shape.test_rows * shape.classes * (cells[0].bags > 1)
        return super().peak_bytes(cells, grown) + tallies


class _Configured(Resampling):
    """Resampling by the samplers that a config names."""

    sampler: ClassVar[Blueprint]
    chained: ClassVar[bool]  # whether that is a pipeline of the samplers that the config lists

    @classmethod
    def parameter_names(cls) -> list[str]:
        added = [name for name in cls.model_fields if name == "bags" or name.startswith(PREFIX)]
        return list(dict.fromkeys([*super().parameter_names(), *added]))

    @model_validator(mode="after")
    def _sampler_accepts(self) -> Self:
        self.sampler.check(self.sampler_settings())
        return self

    def sampler_settings(self) -> dict[str, Any]:
        given = (name for name in sorted(self.model_fields_set) if name.startswith(PREFIX))
        return {name.removeprefix(PREFIX): getattr(self, name) for name in given}

    def make_samplers(self, seeds: Seeds) -> list[Any]:
        built = self.sampler.build(self.sampler_settings(), seeds, "sampler")
        return list(built.named_steps.values()) if self.chained else [built]


def _sampled(train: TrainingSet, sampler: Any) -> TrainingSet:
    X, y = resample(sampler, train.X, train.y, train.origins)
    if len(np.unique(y)) < train.n_classes:
        raise ValueError(f"{type(sampler).__name__} left a class with no row")
    kept = getattr(sampler, "sample_indices_", None)  # rows that are made up have no group
    grouping = train.grouping.take(kept) if train.grouping and kept is not None else None
    return replace(train, X=X, y=y, grouping=grouping)


def resampled(
    method: type[Method], parts: Sequence[Any], classes: Mapping[str, Any]
) -> type[Method]:
    """Derive a method that resamples first, with the samplers' settings as parameters.

    It gains `bags`, and resample__NAME or, in a chain, resample__step__NAME.
    """
    if issubclass(method, Resampling):
        raise InputError("this method has a sampler already; give `resample` to `elm` instead")
    if issubclass(method, Thresholded):  # whose held-out rows would be made-up ones
        raise InputError("give `resample` and `threshold` to `elm` or `welm-w1` instead")
    instances = [instance_of(part) for part in parts]
    samplers = [sampler for sampler, _ in instances]
    for sampler in samplers:
        if not hasattr(sampler, "fit_resample"):
            raise InputError(f"{type(sampler).__name__} has no fit_resample, so is no sampler")
    if chained := len(samplers) > 1:
        chain = make_pipeline(*samplers)  # which only names and holds them
        blueprint = Blueprint(chain, required_in(chain, instances), classes)
        names = [name for name in blueprint.names if "__" in name]
    else:
        blueprint = Blueprint(samplers[0], tuple(instances[0][1]), classes)
        names = blueprint.names
    added: dict[str, Any] = {PREFIX + name: (Any, None) for name in names}
    made: Any = create_model(
        method.__name__, __base__=(_Configured, method), __config__=method.model_config, **added
    )
    made.sampler = blueprint
    made.compact_inputs = False  # a sampler would invent rows between two levels' numbers
    made.raw_inputs = False
    made.samplers = (*(type(sampler).__name__ for sampler in samplers), *method.samplers)
    made.unlisted_unless_given = (*method.unlisted_unless_given, "bags", *added)
    made.chained = chained
    return made  # type: ignore[no-any-return]
