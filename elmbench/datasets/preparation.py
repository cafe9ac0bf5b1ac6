"""Imputation, encoding, feature selection and scaling, all learnt from training rows alone."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from elmbench.arrays import Floats, Ints

MISSING_LEVEL = -1.0


@dataclass(frozen=True)
class Origins:
    """Which of a data set's columns each model input comes from."""

    source: Ints  # an entry per model input
    nominal: tuple[int, ...]
    names: tuple[str, ...]


@dataclass(frozen=True)
class Preparation:
    """A map from raw columns to model inputs. Each array has an entry per model input."""

    source: Ints  # the raw column it comes from
    level: Floats  # the level it indicates, or NaN if it is a number
    fill: Floats  # what replaces a missing value
    centre: Floats
    factor: Floats

    @classmethod
    def fit(
        cls,
        X: Floats,
        y: Ints,
        nominal: Sequence[int] = (),
        *,
        scale: bool = True,
        select: int | None = None,
    ) -> "Preparation":
        """Learn the map.

        A missing number becomes the median. A nominal column becomes one indicator per level
        seen, with "missing" as a level of its own. `select` keeps that many inputs, by their
        ANOVA F score. `scale` maps each input's range to [-1, 1], and a constant to 0.
        """
        levels = {c: np.unique(np.nan_to_num(X[:, c], nan=MISSING_LEVEL)) for c in nominal}
        level = np.concatenate([levels.get(c, [np.nan]) for c in range(X.shape[1])])
        widths = [len(levels[c]) if c in levels else 1 for c in range(X.shape[1])]
        source = np.repeat(np.arange(X.shape[1]), widths)
        fill = np.where(np.isnan(level), _medians(X)[source], MISSING_LEVEL)
        identity = np.zeros(len(source)), np.ones(len(source))
        result = cls(source, level, fill, *identity)
        if select is not None and select < len(source):
            kept = _best_inputs(result(X), y, select)
            result = cls(source[kept], level[kept], fill[kept], np.zeros(select), np.ones(select))
        if not scale:
            return result
        encoded = result(X)
        low, high = encoded.min(axis=0), encoded.max(axis=0)
        spread = high - low
        factor = np.divide(2, spread, out=np.zeros(len(low)), where=spread > 1e-200)
        return replace(result, centre=(low + high) / 2, factor=factor)

    def __call__(self, X: Floats) -> Floats:
        """Model inputs in float64. Values beyond the training range stay beyond [-1, 1]."""
        inputs = X.take(self.source, axis=1).astype(np.float64, copy=False)
        np.copyto(inputs, self.fill, where=np.isnan(inputs))
        indicators = ~np.isnan(self.level)
        inputs[:, indicators] = inputs[:, indicators] == self.level[indicators]
        inputs -= self.centre
        inputs *= self.factor
        return inputs


def _medians(X: Floats) -> Floats:
    if not np.isnan(X).any():
        return np.asarray(np.median(X, axis=0), dtype=np.float64)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # an empty column gets 0
        return np.nan_to_num(np.nanmedian(X, axis=0)).astype(np.float64)


def _best_inputs(inputs: Floats, y: Ints, count: int) -> Ints:
    from sklearn.feature_selection import f_classif  # here, so that workers start quickly

    # f_classif subtracts sums of squares, in which a large offset swamps the variance.
    centred = inputs - np.median(inputs, axis=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # constant inputs score NaN, and rank last
        scores = np.nan_to_num(f_classif(centred, y)[0], nan=-1)
    return np.sort(np.argsort(-scores, kind="stable")[:count])
