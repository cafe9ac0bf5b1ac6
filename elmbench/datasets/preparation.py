"""Imputation, encoding, feature selection and scaling, all learnt from training rows alone."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from elmbench.arrays import Bools, Floats, Ints

MISSING_LEVEL = -1.0
ROUNDING = 1e-13  # a spread below this share of the values' size is no signal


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
    low: Floats | None = None  # the training range, before scaling, if inputs are held to it
    high: Floats | None = None

    @classmethod
    def fit(
        cls,
        X: Floats,
        y: Ints,
        nominal: Sequence[int] = (),
        *,
        scale: bool = True,
        select: int | None = None,
        bounded: bool = False,
    ) -> "Preparation":
        """Learn the map.

        A missing number becomes the median. A nominal column becomes one indicator per level
        seen, with "missing" as a level of its own. `select` keeps that many inputs, by their
        ANOVA F score. `scale` maps each input's range to [-1, 1], and a constant to 0.
        `bounded` moves later values that lie outside that range to its nearer end.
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
        if not (scale or bounded):
            return result
        encoded = result(X)
        low, high = encoded.min(axis=0), encoded.max(axis=0)
        result = replace(result, low=low, high=high) if bounded else result
        if not scale:
            return result
        factor = np.divide(2, high - low, out=np.zeros(len(low)), where=_varies(low, high))
        return replace(result, centre=(low + high) / 2, factor=factor)

    @property
    def ranges(self) -> dict[int, tuple[float, float]]:
        """Of the raw columns of numbers that vary, if inputs are held to them."""
        if self.low is None or self.high is None:
            return {}
        places = np.flatnonzero(np.isnan(self.level) & _varies(self.low, self.high))
        return {int(self.source[n]): (float(self.low[n]), float(self.high[n])) for n in places}

    def __call__(self, X: Floats) -> Floats:
        """Model inputs in float64."""
        inputs = X.take(self.source, axis=1).astype(np.float64, copy=False)
        np.copyto(inputs, self.fill, where=np.isnan(inputs))
        indicators = ~np.isnan(self.level)
        inputs[:, indicators] = inputs[:, indicators] == self.level[indicators]
        if self.low is not None:
            np.clip(inputs, self.low, self.high, out=inputs)
        inputs -= self.centre
        inputs *= self.factor
        return inputs


def _varies(low: Floats, high: Floats) -> Bools:
    """Whether a range is more than rounding noise."""
    return np.asarray(high - low > np.maximum(ROUNDING * np.maximum(-low, high), 1e-200))


def has_rounding_noise(X: Floats) -> bool:
    """Whether a column could be constant but for rounding, in some large part of the rows."""
    if X.dtype != np.float64:
        return False
    for values, median in zip(X.T, _medians(X), strict=True):
        near = values[np.abs(values - median) <= ROUNDING * abs(median)]
        if 2 * len(near) >= np.count_nonzero(~np.isnan(values)) > 0 and np.ptp(near):
            return True
    return False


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
