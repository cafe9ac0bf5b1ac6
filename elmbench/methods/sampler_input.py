"""Showing a sampler the data set's own columns, in which a category is one and not several."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from elmbench.arrays import Floats, Ints
from elmbench.datasets.preparation import Origins
from elmbench.errors import unknown


def resample(sampler: Any, X: Floats, y: Ints, origins: Origins | None) -> tuple[Floats, Ints]:
    """The sampler's rows, as model inputs like X. Each has a real level of every category."""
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


def _categories(given: Any, origins: Origins, shown: list[int]) -> list[int]:
    """SMOTENC's setting, from the data set's columns to the places of those that are `shown`."""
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
    """A row that was invented between levels gets those of the nearest real row of its class."""
    from sklearn.metrics import pairwise_distances_argmin

    codes = sampled[:, nominal]
    real = (codes == codes.round()) & (codes >= 0) & (codes <= table[:, nominal].max(axis=0))
    between = ~real.all(axis=1)
    for label in np.unique(labels[between]):
        rows, own = np.flatnonzero(between & (labels == label)), table[y == label]
        nearest = own[pairwise_distances_argmin(sampled[rows], own)]
        sampled[np.ix_(rows, nominal)] = nearest[:, nominal]
