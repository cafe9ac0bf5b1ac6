"""Applies one sampler to training rows, whatever their categories and however small a class."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from elmbench.arrays import Floats, Ints
from elmbench.datasets.preparation import Origins
from elmbench.errors import unknown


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
        sampled, labels = fit_resample(sampler, X, y)
        return np.asarray(sampled, dtype=float), np.asarray(labels)
    table, levels = X[:, firsts], {}
    for place in np.flatnonzero(nominal).tolist():
        indicators = X[:, origins.source == columns[place]]
        levels[place], codes = np.unique(indicators, axis=0, return_inverse=True)
        table[:, place] = codes.ravel()
    sampled, labels = fit_resample(sampler, table, y)
    sampled, labels = np.array(sampled, dtype=float), np.asarray(labels)
    _mend_levels(sampled, labels, table, y, np.flatnonzero(nominal))
    parts = [
        levels[place][values.astype(int)] if nominal[place] else values[:, None]
        for place, values in enumerate(sampled.T)
    ]
    return np.hstack(parts), labels


def fit_resample(sampler: Any, X: Floats, y: Ints) -> tuple[Any, Any]:
    """Call the sampler. One of SMOTE's kind takes fewer neighbours for a class that has too few."""
    if type(sampler).__module__.startswith("imblearn.combine."):  # SMOTE, and then a cleaning
        from imblearn.over_sampling import SMOTE

        settings = {key: getattr(sampler, key) for key in ("sampling_strategy", "random_state")}
        if grown := _small_classes_grown(sampler.smote or SMOTE(**settings), X, y):
            idle = SMOTE(sampling_strategy={})
            sampler, (X, y) = clone(sampler).set_params(smote=idle, sampling_strategy={}), grown
    return _small_classes_grown(sampler, X, y) or sampler.fit_resample(X, y)


def as_step(sampler: Any) -> Any:
    """Wrap a sampler as a step of imbalanced-learn's pipeline that goes through `fit_resample`."""
    from imblearn import FunctionSampler

    return FunctionSampler(func=partial(fit_resample, sampler), validate=False)


def _small_classes_grown(sampler: Any, X: Floats, y: Ints) -> tuple[Floats, Ints] | None:
    """Oversample each class with as many neighbours as it has, and a class of one row by copies.

    Give None if the sampler is not of SMOTE's kind, or has enough neighbours for every class.
    """
    if not type(sampler).__module__.startswith("imblearn.over_sampling."):
        return None
    from imblearn.over_sampling import RandomOverSampler
    from imblearn.utils import check_sampling_strategy

    name = "k_neighbors" if hasattr(sampler, "k_neighbors") else "n_neighbors"
    if not isinstance(wanted := getattr(sampler, name, None), int):
        return None
    sizes, targets = np.bincount(y), dict[int, dict[int, int]]()
    added = check_sampling_strategy(sampler.sampling_strategy, y, "over-sampling")
    for label in filter(added.get, added):
        neighbours = min(wanted, int(sizes[label]) - 1)
        targets.setdefault(neighbours, {})[label] = sizes[label] + added[label]
    if set(targets) <= {wanted}:
        return None
    parts = [(X, y)]
    for neighbours, strategy in targets.items():
        each = (
            clone(sampler).set_params(**{name: neighbours}) if neighbours else RandomOverSampler()
        )
        each.set_params(sampling_strategy=strategy, random_state=sampler.random_state)
        rows, labels = each.fit_resample(X, y)
        parts.append((rows[len(y) :], labels[len(y) :]))
    return np.vstack([rows for rows, _ in parts]), np.concatenate([labels for _, labels in parts])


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
