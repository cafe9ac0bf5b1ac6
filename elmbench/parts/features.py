"""Defines the kinds of features: functions from a training set and a size l to a layer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from elmbench.arrays import Floats
from elmbench.parts.layers import Chain, HiddenLayer, Joined, Layer, Radial
from elmbench.parts.training import TrainingSet

PROBE_ROWS = 8


def random_nodes(train: TrainingSet, l: int) -> Layer:
    """Draw the papers' hidden layer of l random nodes."""
    return train.hidden_layer(l)


def direct_links(train: TrainingSet, l: int) -> Layer:
    """Make a layer that gives l random nodes, and then the inputs themselves."""
    return Joined((train.hidden_layer(l), Chain()))


def reduced_kernel(train: TrainingSet, l: int, gamma: float | None = None) -> Layer:
    """Make nodes exp(-gamma·‖x - z‖²) for l random training rows z, or all if there are fewer."""
    rows = train.seeds.rng("centres").permutation(len(train.y))[:l]
    if gamma is None:
        gamma = 1 / (float(train.X.var(axis=0).sum()) or 1)
    elif not gamma > 0:
        raise ValueError(f"gamma must be greater than 0, got {gamma}")
    return Radial(train.X[rows], "gaussian", gamma)


#: The kinds of features, by their names in a config.
FEATURES: dict[str | None, Callable[..., Layer]] = {
    "random": random_nodes,
    "direct-links": direct_links,
    "reduced-kernel": reduced_kernel,
}

#: These learn nothing from the rows, so a fit's leave-one-out scores stay honest.
BLIND = (random_nodes, direct_links)


@dataclass(frozen=True)
class OwnLayer:
    """A user's function as a layer. What it gives is checked, and it cannot be saved."""

    function: Callable[[Floats], Any]

    def __call__(self, X: Floats) -> Floats:
        H = np.asarray(self.function(X.copy()), dtype=np.float64)
        if H.ndim != 2 or len(H) != len(X) or not H.shape[1]:
            raise ValueError(
                f"features must be a matrix with a row for each of the {len(X)} rows, "
                f"but have the shape {H.shape}"
            )
        if not np.isfinite(H).all():
            raise ValueError("features must be finite, but some are NaN or infinite")
        return H


def checked_layer(given: Any) -> Layer:
    """Make a layer of what `features` returned: a layer, a function or a fitted transformer."""
    if isinstance(given, HiddenLayer | Radial | Chain | Joined):
        return given
    if not callable(function := getattr(given, "transform", given)):
        raise ValueError(
            "features(train, l) must return a function from rows to their features, since test "
            f"rows need it too; got {type(given).__name__}"
        )
    return OwnLayer(function)


@dataclass(frozen=True)
class Nested:
    """A layer whose first `widths[l]` columns are the features of size l, in some order."""

    layer: Layer
    widths: dict[int, int]


def nested(draw: Callable[[int], Layer], sizes: Sequence[int], X: Floats) -> Nested | None:
    """Give the layer of the largest of the rising `sizes` to serve for all, or None if it cannot.

    Every smaller layer must give its first columns. All may end in the same further columns.
    """
    probe = X[np.linspace(0, len(X) - 1, PROBE_ROWS, dtype=int)]
    layer = draw(sizes[-1])
    whole = layer(probe)
    widths, shared_end = {sizes[-1]: whole.shape[1]}, None
    for l in sizes[:-1]:
        H = draw(l)(probe)
        if (width := H.shape[1]) > whole.shape[1]:
            return None
        if shared_end is None:
            shared_end = width - int(np.append(_agree(H, whole[:, :width]), False).argmin())
            whole = np.roll(whole, shared_end, axis=1)
        if width < shared_end or not _agree(np.roll(H, shared_end, 1), whole[:, :width]).all():
            return None
        widths[l] = width
    return Nested((lambda X: np.roll(layer(X), shared_end, 1)) if shared_end else layer, widths)


def _agree(H: Floats, other: Floats) -> Any:
    """Mark the columns that agree up to rounding, which may differ in a wider product."""
    return np.abs(H - other).max(axis=0) <= 1e-11 * np.abs(other).max(axis=0)
