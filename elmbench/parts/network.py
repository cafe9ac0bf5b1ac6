"""Defines the fitted network, a layer and then β, and the ways to fit it by Eq. 7."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax

from elmbench.arrays import Floats, Ints
from elmbench.parts.features import Nested
from elmbench.parts.layers import Layer
from elmbench.parts.training import HeldOut, TrainingSet
from elmbench.saving import saved_as
from elmbench.solver import LeaveOneOut, decode, solve, sweep
from elmbench.solver.ridge import cholesky_is_sound


class ByBestScore:
    """A base for the fitted models that answer with the class of the largest score."""

    def scores(self, X: Floats) -> Floats:
        """Give a column for each class, or the second class's alone if there are two."""
        raise NotImplementedError

    def predict(self, X: Floats) -> Ints:
        """Give the class with the largest score (Eq. 5). A tie goes to the lowest index."""
        return decode(self.scores(X))

    def decide(self, X: Floats) -> tuple[Ints, Floats]:
        """Give what `predict` and `scores` do, in one pass."""
        scores = self.scores(X)
        return decode(scores), scores


@saved_as("network")
@dataclass(frozen=True)
class Network(ByBestScore):
    """A layer and its output weights β (Eq. 4)."""

    layer: Layer
    beta: Floats
    extras: Mapping[str, Any] = field(default_factory=dict)

    def scores(self, X: Floats) -> Floats:
        """Give a column for each class, or the second class's alone if there are two."""
        return self.layer(X) @ self.beta

    def scaled(self, share: float) -> "Network":
        """Give a copy whose scores are multiplied by `share`."""
        return replace(self, beta=share * self.beta)


@saved_as("linear")
@dataclass(frozen=True)
class Linear(ByBestScore):
    """A model whose scores are linear in the inputs."""

    weights: Floats
    biases: Floats
    extras: Mapping[str, Any] = field(default_factory=dict)

    def scores(self, X: Floats) -> Floats:
        """Give a column for each class, or the second class's alone if there are two."""
        return X @ self.weights + self.biases

    def log_shares(self, X: Floats) -> Floats:
        """Give the log-softmax of the scores, which unlike the logits compares between rows.

        The single column of two classes is given as it is.
        """
        logits = self.scores(X)
        return logits if logits.shape[1] == 1 else np.asarray(log_softmax(logits, axis=1))


def ridge_solve(H: ArrayLike, T: ArrayLike, weights: ArrayLike, C: float) -> Floats:
    """Solve β = (I/C + HᵀWH)⁻¹HᵀWT, as every built-in ELM does. W has `weights` on its diagonal.

    β has a row for each column of H, and a column for each of T's. It is sound for any number of
    rows, for zero weights and at any C.
    """
    H, T, weights = (np.asarray(array, dtype=float) for array in (H, T, weights))
    if H.ndim != 2 or T.ndim != 2 or len(T) != len(H) or weights.shape != (len(H),):
        raise ValueError(
            "H and T must be matrices with a row for each of the weights, but the shapes are "
            f"{H.shape}, {T.shape} and {weights.shape}"
        )
    if not all(np.isfinite(array).all() for array in (H, T, weights)) or (weights < 0).any():
        raise ValueError("H, T and the weights must be finite, and no weight may be negative")
    if not 0 < C < np.inf:
        raise ValueError(f"C must be positive and finite, got {C}")
    return solve(H, T, weights, C)


def fit_network(layer: Layer, train: TrainingSet, weights: Floats, C: float) -> Network:
    """Fit the output weights for this layer, by one weighted ridge solve."""
    return Network(layer, solve(layer(train.X), train.targets, weights, C))


def left_out(layer: Layer, train: TrainingSet, weights: Floats, C: float) -> HeldOut | None:
    """Give exact leave-one-out scores, or None if they would leak across a group or be noise."""
    H = layer(train.X)
    energy = float(np.einsum("ij,ij,i->", H, H, weights))
    if not (train.allows_leave_one_out and cholesky_is_sound(energy, C)):
        return None
    fits = LeaveOneOut(H, train.targets, weights, [C])
    return HeldOut(np.arange(len(H)), fits.outputs(train.copies)[0])


def swept(
    features: Nested,
    train: TrainingSet,
    weights: Floats,
    X_test: Floats,
    cells: Sequence[tuple[float, int]],
) -> Iterator[tuple[Ints, Floats]]:
    """Yield the test labels and scores of each (C, l) in turn, from one factorisation per C."""
    widths = sorted({features.widths[l] for _, l in cells})
    places = {l: widths.index(features.widths[l]) for l in {l for _, l in cells}}
    H, H_test, Cs = features.layer(train.X), features.layer(X_test), [C for C, _ in cells]
    outputs = sweep(H, train.targets, weights, H_test, Cs, widths, smallest_first=True)
    compact = np.min_scalar_type(-train.n_classes - 1)
    last_use = {C: index for index, C in enumerate(Cs)}
    # A grid comes with C rising, so only one C's outputs are held at a time.
    ready: dict[float, tuple[Ints, Floats]] = {}
    for index, (C, l) in enumerate(cells):
        while C not in ready:
            solved, scores = next(outputs)
            ready[solved] = decode(scores).astype(compact), scores
        labels, scores = ready.pop(C) if last_use[C] == index else ready[C]
        yield labels[places[l]], scores[places[l]]
