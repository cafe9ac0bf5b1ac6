"""Puts a sampler or a chain of them before any method, once or as a vote of several bags."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import create_model, model_validator
from sklearn.pipeline import make_pipeline

from elmbench.arrays import Floats, Ints
from elmbench.datasets.preparation import Origins
from elmbench.errors import InputError, unknown
from elmbench.methods.base import Count, Method, Outcome, Shape
from elmbench.methods.outside import Blueprint, instance_of, required_in
from elmbench.parts.ensembles import Ballot
from elmbench.parts.training import TrainingSet

PREFIX = "resample__"


class _Resampled(Method):
    """A mixin that resamples the training rows before a method sees them.

    It comes before the method among the bases of a class, so that the method's cells still share
    their work.
    """

    bags: Count = 1

    sampler: ClassVar[Blueprint]
    chained: ClassVar[bool]  # whether that is a pipeline of the samplers that the config lists

    @classmethod
    def parameter_names(cls) -> list[str]:
        added = [name for name in cls.model_fields if name == "bags" or name.startswith(PREFIX)]
        return list(dict.fromkeys([*super().parameter_names(), *added]))

    @model_validator(mode="after")
    def _sampler_accepts(self) -> Self:
        self.sampler.check(self._sampler_settings())
        return self

    def _sampler_settings(self) -> dict[str, Any]:
        given = (name for name in sorted(self.model_fields_set) if name.startswith(PREFIX))
        return {name.removeprefix(PREFIX): getattr(self, name) for name in given}

    def _bag(self, train: TrainingSet, number: int) -> TrainingSet:
        """Resample the training rows for the bag of this number.

        The first bag keeps the seeds, and so the hidden layer of the method without a sampler.
        """
        seeds = train.seeds.child("bag", number) if number else train.seeds
        built = self.sampler.build(self._sampler_settings(), seeds, "sampler")
        for sampler in built.named_steps.values() if self.chained else [built]:
            train = _sampled(train, sampler)
        return replace(train, seeds=seeds)

    @classmethod
    def evaluate(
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
                scores = outcome.scores() if callable(outcome.scores) else outcome.scores
                labels = cls.checked_predictions(outcome.predictions, train.n_classes)
                ballots[place].add(labels, scores)
                fits[place] += outcome.fits
        for ballot, count in zip(ballots, fits, strict=True):
            labels, scores = ballot.result()
            yield Outcome(labels, int(count), scores=scores)

    @classmethod
    def nominal_seconds(cls, cells: Sequence[Self], shape: Shape) -> float:
        return cells[0].bags * (0.005 + super().nominal_seconds(cells, shape))

    @classmethod
    def peak_bytes(cls, cells: Sequence[Self], shape: Shape) -> float:
        # Oversampling may bring every class up to the largest.
        grown = replace(shape, rows=shape.rows * min(shape.classes, 4))
        tallies = 24.0 * len(cells) * shape.test_rows * shape.classes * (cells[0].bags > 1)
        return super().peak_bytes(cells, grown) + tallies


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
    fields: dict[str, Any] = {PREFIX + name: (Any, None) for name in names}
    made: Any = create_model(
        method.__name__, __base__=(_Resampled, method), __config__=method.model_config, **fields
    )
    made.sampler = blueprint
    made.compact_inputs = False  # a sampler would invent rows between two levels' numbers
    made.samplers = (*(type(sampler).__name__ for sampler in samplers), *method.samplers)
    made.unlisted_unless_given = (*method.unlisted_unless_given, "bags", *fields)
    made.chained = chained
    return made  # type: ignore[no-any-return]


def resample(sampler: Any, X: Floats, y: Ints, origins: Origins | None) -> tuple[Floats, Ints]:
    """Resample the model inputs X, so that each new row has a real level of every category.

    The sampler sees the data set's own columns, in which a category is one and not several.
    """
    origins = origins or Origins(np.arange(X.shape[1]), (), ())
    columns, firsts = np.unique(origins.source, return_index=True)
    if (given := sampler.get_params().get("categorical_features")) is not None:
        sampler.set_params(categorical_features=_categories(given, origins, columns.tolist()))
    nominal = np.isin(columns, origins.nominal)
    if not nominal.any():
        sampled, labels = sampler.fit_resample(X, y)
        return np.asarray(sampled, dtype=float), np.asarray(labels)
    table, levels = X[:, firsts], {}
    for place in np.flatnonzero(nominal).tolist():
        indicators = X[:, origins.source == columns[place]]
        levels[place], codes = np.unique(indicators, axis=0, return_inverse=True)
        table[:, place] = codes.ravel()
    sampled, labels = sampler.fit_resample(table, y)
    sampled, labels = np.array(sampled, dtype=float), np.asarray(labels)
    _mend_levels(sampled, labels, table, y, np.flatnonzero(nominal))
    parts = [
        levels[place][values.astype(int)] if nominal[place] else values[:, None]
        for place, values in enumerate(sampled.T)
    ]
    return np.hstack(parts), labels


def origins_after(transformer: Any, X: Floats, result: Any, origins: Origins) -> Origins | None:
    """Trace a fitted transformer's outputs to the data set's columns, or give None.

    They can be traced only if its categories are still categories. That holds if it only drops
    inputs or maps each by itself, as a selector or a scaler does.
    """
    places = {f"x{place}": place for place in range(X.shape[1])}
    try:
        kept = np.array([places[name] for name in transformer.get_feature_names_out()], dtype=int)
    except (AttributeError, KeyError):  # it does not say, or it makes inputs of its own
        return None
    if not isinstance(result, np.ndarray) or (np.diff(kept) <= 0).any():
        return None
    source = origins.source[kept]
    for column in np.intersect1d(source, origins.nominal):
        before = X[:, origins.source == column]
        both = np.hstack([before, result[:, source == column]])
        if len(np.unique(both, axis=0)) > len(np.unique(before, axis=0)):  # as after Normalizer
            return None
    return Origins(source, origins.nominal, origins.names)


def _categories(given: Any, origins: Origins, shown: list[int]) -> list[int]:
    """Convert SMOTENC's `categorical_features` to positions among the `shown` columns."""
    if isinstance(given, str):
        given = origins.nominal if given == "auto" else [given]
    given = np.atleast_1d(np.asarray(given, dtype=object)).tolist()
    if given and all(isinstance(item, bool) for item in given):
        given = np.flatnonzero(given).tolist()
    names = origins.names or [str(place) for place in range(max(shown) + 1)]
    wanted = [_position(item, names) for item in given]
    return [shown.index(column) for column in wanted if column in shown]


def _position(column: Any, names: Sequence[str]) -> int:
    if isinstance(column, str):
        if column not in names:
            raise ValueError(f"categorical_features: {unknown('column', column, names)}")
        return names.index(column)
    if not -len(names) <= column < len(names):
        raise ValueError(f"categorical_features: positions run from 0 to {len(names) - 1}")
    return int(column % len(names))


def _mend_levels(sampled: Floats, labels: Ints, table: Floats, y: Ints, nominal: Ints) -> None:
    """Give each synthetic row between levels the levels of the nearest real row of its class."""
    from sklearn.metrics import pairwise_distances_argmin

    codes = sampled[:, nominal]
    real = (codes == codes.round()) & (codes >= 0) & (codes <= table[:, nominal].max(axis=0))
    between = ~real.all(axis=1)
    for label in np.unique(labels[between]):
        rows, class_rows = np.flatnonzero(between & (labels == label)), table[y == label]
        nearest = class_rows[pairwise_distances_argmin(sampled[rows], class_rows)]
        sampled[np.ix_(rows, nominal)] = nearest[:, nominal]
