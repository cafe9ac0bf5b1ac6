"""Turns class indices into ±1 targets, and outputs back into class indices."""

import numpy as np

from elmbench.arrays import Floats, Ints


def encode(y: Ints, n_classes: int) -> Floats:
    """Make targets of +1 for the true class and -1 elsewhere.

    Two classes need only the second one's column.
    """
    targets = np.where(y[:, None] == np.arange(n_classes), 1.0, -1.0)
    return targets[:, 1:] if n_classes == 2 else targets


def decode(scores: Floats) -> Ints:
    """Choose the class with the largest output along the last axis (Eq. 5).

    A single column decides by its sign. A tie goes to the lowest index.
    """
    if scores.shape[-1] == 1:
        return (scores[..., 0] > 0).astype(np.intp)
    return np.asarray(scores.argmax(axis=-1))


def margins(scores: Floats) -> Floats:
    """Measure how far each answer of `decode` is from being another."""
    if scores.shape[-1] == 1:
        return np.asarray(np.abs(scores[..., 0]))
    ordered = np.sort(scores, axis=-1)
    return np.asarray(ordered[..., -1] - ordered[..., -2])
